"""The default prediction beside LightGBM on real tables, and the printed R² beside that of fresh rows.

    python benchmarks/prediction.py --data DATA

A third of each table is kept aside; a small table is split several times. LightGBM (the package `lightgbm`) gets the
same prepared inputs, and counts with the better of its defaults and 400 rounds of 8 leaves at 0.02. The figure is RMSE
or, for classes, log loss. Takes about 15 minutes; `--methods verdict` leaves the formulas out, and takes three.
"""

import argparse
import warnings
from pathlib import Path

import lightgbm
import numpy as np
import polars as pl

from varimp_tui import analyze
from varimp_tui.data.prepare.new_rows import apply_recipe

NUMBERS = (
    *(f"real/{name}" for name in ("abalone", "airfoil", "auto_mpg", "california_housing", "communities_crime")),
    *(f"real/{name}" for name in ("concrete", "ozone", "riboflavin", "yacht")),
    *(f"regress/{name}" for name in ("ames", "bike_daily", "diabetes", "diamonds", "schools_population")),
    "case/tower",
)
CLASSES = tuple(
    f"classify/{name}"
    for name in ("heart", "khan_genes", "madelon_tall", "mammography", "penguins", "sonar", "spam", "titanic", "wine")
)
PEER_SETTINGS = ({}, {"n_estimators": 400, "num_leaves": 8, "learning_rate": 0.02})
# The method was developed on splits below this one.
FIRST_SPLIT = 100
# A table is split until so many rows have been kept aside, but at most five times.
TEST_ROWS = 1000


def loss(observed: np.ndarray, predicted: np.ndarray) -> float:
    """Mean squared error, or log loss."""
    if predicted.ndim == 1:
        return np.mean((observed - predicted) ** 2)
    return -np.mean(np.log(np.maximum(predicted[np.arange(len(observed)), observed], 1e-15)))


def by_peer(result, fresh: pl.DataFrame) -> list[np.ndarray]:
    data, new = result.stored.data, apply_recipe(result.stored.recipe, fresh)
    x, new_x = (
        cells if gaps is None else np.where(gaps, np.nan, cells) for cells, gaps in [(data.x, data.gaps), new[:2]]
    )
    categories = [at for at, column in enumerate(data.inputs) if column.kind == "category"]
    kind = lightgbm.LGBMClassifier if data.classes else lightgbm.LGBMRegressor
    fits = [kind(**each, verbose=-1, n_jobs=1).fit(x, data.y, categorical_feature=categories) for each in PEER_SETTINGS]
    return [fit.predict_proba(new_x) if data.classes else fit.predict(new_x) for fit in fits]


def one_split(table: pl.DataFrame, split: int, settings: dict) -> list[float]:
    """Our loss, the peer's two, and the printed R² less the fresh one."""
    target, is_fresh = table.columns[-1], np.random.default_rng(split).permutation(len(table)) % 3 == 0
    result, fresh = analyze(table.filter(~is_fresh), target, progress=False, **settings), table.filter(is_fresh)
    predicted, report = result.predict_table(fresh), result.report
    if classes := report.data.classes:
        observed = np.array([classes.index(str(label)) for label in fresh[target]])
        ours, excess = predicted.select(f"p_{label}" for label in classes).to_numpy(), np.nan
    else:
        observed, ours = fresh[target].to_numpy(), predicted["prediction"].to_numpy()
        printed = report.conclusion.drivers_r2
        excess = np.nan if printed is None else printed - (1 - loss(observed, ours) / observed.var())
    return [*(loss(observed, each) for each in (ours, *by_peer(result, fresh))), excess]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of real tables")
    parser.add_argument("--only", nargs="+", metavar="TABLE", help="file names without .csv")
    parser.add_argument("--methods", nargs="+")
    parser.add_argument("--first", type=int, default=FIRST_SPLIT)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for task, names, power in ("regression", NUMBERS, 0.5), ("classification", CLASSES, 1):
        print(f"\n| {task} | varimp | LightGBM | Ratio | Printed R² less fresh R² |\n|---|--:|--:|--:|--:|")
        ratios, excesses = [], []
        for name in (name for name in names if not options.only or Path(name).name in options.only):
            table = pl.read_csv(options.data / f"{name}.csv", infer_schema_length=None, null_values=["NA", "?", ""])
            table = table.drop_nulls(table.columns[-1])
            settings = {"task": task, **({"methods": options.methods} if options.methods else {})}
            splits = range(options.first, options.first + min(5, -(-3 * TEST_ROWS // len(table))))
            found = np.array([one_split(table, split, settings) for split in splits])
            ours, *peers = found[:, :3].mean(axis=0) ** power
            ratios.append(ours / min(peers))
            excesses.append(np.nanmean(found[:, 3]))
            print(f"| {Path(name).name} | {ours:.4g} | {min(peers):.4g} | {ratios[-1]:.3f} | {excesses[-1]:+.3f} |")
        print(f"| Geometric mean | | | {np.exp(np.mean(np.log(ratios))):.3f} | {np.nanmean(excesses):+.3f} |")


if __name__ == "__main__":
    main()
