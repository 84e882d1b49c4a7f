"""How many fresh rows the 90% prediction intervals cover, for the drivers, the forest and the formula.

    python benchmarks/intervals.py --data DATA

Each real table is split at random until about 2,000 rows have been fresh. A split runs both engines with their
defaults, so all take about 7 minutes on two cores. The series is tested on its last tenths, each from its past.
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import varimp_tui as varimp

MODELS = ("drivers", "forest", "formula")
FRESH_ROWS, MOST_SPLITS = 2000, 12
Split = tuple[pl.DataFrame, pl.DataFrame]


def random_splits(table: pl.DataFrame, seed: int) -> Iterator[Split]:
    fresh = min(len(table) // 3, 2 * FRESH_ROWS)
    for split in range(min(-(-FRESH_ROWS // fresh), MOST_SPLITS)):
        shuffled = table.sample(fraction=1, shuffle=True, seed=seed + split)
        yield shuffled[fresh:], shuffled[:fresh]


def generated(kind: str, draw: int) -> Split:
    """`noise` is each row's deviation. A third of the groups' variance is their own, and the series drifts."""
    random, rows = np.random.default_rng(draw), 3500
    x = random.uniform(1, 3, (rows, 5))
    law = 3 * x[:, 0] + x[:, 1] ** 2
    noise = {"driver": 0.3 * x[:, 0] ** 2, "idle": 0.3 * x[:, 4] ** 2, "value": 0.01 * law**2}.get(kind, np.ones(rows))
    y, groups = law + noise * random.normal(size=rows), np.arange(rows) // 10
    if kind == "groups":
        x[:, 3], y = x[groups, 3], y + 1.5 * random.normal(size=rows)[groups]
    if kind == "series":
        y += np.cumsum(0.1 * random.normal(size=rows))
    table = pl.DataFrame(x).with_columns(batch=groups, noise=noise, y=y)
    return table[:500], table[500 : 600 if kind == "series" else None]


def row(title: str, splits: list[Split], **settings: object) -> str:
    inside, noisy = ({model: [] for model in MODELS} for _ in range(2))
    for train, fresh in splits:
        target = train.columns[-1]
        fresh = fresh.filter(pl.col(target).is_not_null())
        result = varimp.analyze(train, target, **settings)
        for model in MODELS[not result.drivers :]:
            found = result.predict_table(fresh, model, interval=0.9)
            covered = ((found["lower"] <= fresh[target]) & (fresh[target] <= found["upper"])).fill_null(False)
            inside[model] += covered.to_list()
            if "noise" in fresh.columns:
                noisy[model] += covered.filter(fresh["noise"] > fresh["noise"].quantile(0.75)).to_list()
    cells = [f"{np.mean(each[model]):.1%}" if each[model] else "" for each in (inside, noisy) for model in MODELS]
    return f"| {title} | {len(splits)} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="the folder with real/ and regress/")
    parser.add_argument("--only", nargs="+", help="file names without .csv, or driver, idle, value, groups, series")
    parser.add_argument("--seed", type=int, default=2000)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    heads = "Drivers | Forest | Formula | Noisiest quarter: drivers | Forest | Formula"
    print(f"| Table | Splits | {heads} |\n|---|{'--:|' * 7}")
    paths = (
        [path for name in ("real", "regress") for path in sorted(options.data.glob(f"{name}/*.csv"))]
        if options.data
        else []
    )
    for path in paths:
        if not options.only or path.stem in options.only:
            table = pl.read_csv(path, null_values=["NA", ""], infer_schema_length=None)
            print(row(path.stem, list(random_splits(table, options.seed))), flush=True)
    flags = {"groups": {"group_by": "batch"}, "series": {"ordered": True}}
    for kind in "driver", "idle", "value", "groups", "series":
        if not options.only or kind in options.only:
            splits = [generated(kind, options.seed + draw) for draw in range(30 if kind == "series" else 8)]
            unused = ["noise"] + ["batch"] * (kind != "groups")
            print(row(kind, splits, exclude=unused, auto_groups=False, **flags.get(kind, {})), flush=True)


if __name__ == "__main__":
    main()
