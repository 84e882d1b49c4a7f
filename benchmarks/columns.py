"""Categories, gaps, weights and bounds: Ames beside ranger and scikit-learn, and what the others do to a model.

    python benchmarks/columns.py --data ../shared/data [ames levels repeats survey samples bounds]

`ames` is five-fold cross-validation with each tool's defaults and 500 trees. The peers get varimp's inputs, a blank
as a level of its own, and for a missing number the median (ranger) or NaN (scikit-learn). It needs `Rscript` with
ranger. Each part takes a few minutes.
"""

import argparse
import subprocess
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor

from varimp_tui import analyze
from varimp_tui.core.losses import root_mean_square
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.settings.symbolic import DEFAULT_OPERATORS
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.prepare.training_rows import load

TREES, SEEDS = 500, range(1, 6)

RANGER = """
arguments <- commandArgs(TRUE); numbers <- as.integer(arguments[-1]); rows <- numbers[1]; inputs <- numbers[2]
cells <- matrix(readBin(arguments[1], "double", rows * (inputs + 2)), rows)
x <- as.data.frame(cells[, 1:inputs]); y <- cells[, inputs + 1]; test <- cells[, inputs + 2] == 1
for (column in numbers[-(1:3)]) x[[column]] <- factor(x[[column]])
suppressMessages(library(ranger))
for (way in c("ignore", "order")) cat(predict(ranger(x = x[!test, ], y = y[!test], num.trees = numbers[3], seed = 1,
    respect.unordered.factors = way), x[test, ])$predictions, "")
"""


def with_ranger(data: Dataset, gappy: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Two lines: by default, and with each category's levels in the order of their means."""
    categories = [at + 1 for at, column in enumerate(data.inputs) if column.kind == "category"]
    filled = np.where(np.isnan(gappy), np.nanmedian(gappy[~test], axis=0), gappy)
    with tempfile.TemporaryDirectory() as folder:
        script, cells = Path(folder, "fit.R"), Path(folder, "cells")
        script.write_text(RANGER)
        np.vstack([filled.T, data.y, test]).tofile(cells)
        command = ["Rscript", script, cells, *map(str, (*data.x.shape, TREES, *categories))]
        return np.array(subprocess.run(command, capture_output=True, check=True).stdout.split(), float).reshape(2, -1)


def ames(folder: Path) -> None:
    path = folder / "regress" / "ames.csv"
    data, (header, *lines) = load(path, make_settings(target="price")).data, path.read_text().splitlines(keepends=True)
    gappy, folds = np.where(data.gaps, np.nan, data.x), data.folds(5, 1)
    tools = ["varimp", "ranger", "ranger, ordered levels", "scikit-learn", "scikit-learn, a third of the inputs"]
    predicted = np.empty((len(tools), data.rows))
    for fold in range(5):
        test = folds == fold
        with tempfile.TemporaryDirectory() as scratch:
            for name, rows in (("train.csv", ~test), ("test.csv", test)):
                Path(scratch, name).write_text(header + "".join(lines[row] for row in np.flatnonzero(rows)))
            result = analyze(Path(scratch, "train.csv"), "price", methods=["forest"], trees=TREES)
            predicted[0, test] = result.predict(Path(scratch, "test.csv"))
        predicted[1:3, test] = with_ranger(data, gappy, test)
        for line, share in ((3, 1.0), (4, 1 / 3)):
            peer = RandomForestRegressor(TREES, max_features=share, random_state=1, n_jobs=-1)
            predicted[line, test] = peer.fit(gappy[~test], data.y[~test]).predict(gappy[test])
    print("| Ames | Held-out RMSE |\n|---|--:|")
    for tool, line in zip(tools, predicted, strict=True):
        print(f"| {tool} | {root_mean_square(line - data.y):,.0f} |")


def levels(folder: Path) -> None:
    """y = x1 + 0.3 x2 + noise, beside an idle category; and the same with a category that matters."""
    measures = ["forest.shuffle", "forest.gini", "forest.splits", "forest.conditional", "symbolic.fitness"]
    print(
        f"| Levels in 3,000 rows | Category | {' | '.join(measures)} | Called a driver |\n|--:|---" + "|--:" * 6 + "|"
    )
    for count in (30, 300, 1000):
        for effect in (0.0, 1.0):
            shares, drivers = [], 0
            for seed in SEEDS:
                random = np.random.default_rng(seed)
                x, codes = random.normal(size=(3, 3000)), random.integers(count, size=3000)
                y = x[0] + 0.3 * x[1] + effect * random.normal(size=count)[codes] + random.normal(size=3000)
                table = {"x1": x[0], "x2": x[1], "x3": x[2], "town": [f"t{code}" for code in codes], "y": y}
                result = analyze(table, "y", seed=seed)
                shares.append([result.report.importance[name]["town"].share for name in measures])
                drivers += "town" in result.drivers
            cells = " | ".join(f"{share:.1f}%" for share in np.mean(shares, axis=0))
            print(
                f"| {count:,} | {'matters' if effect else 'idle'} | {cells} | {drivers} of {len(SEEDS)} |", flush=True
            )


def repeats(folder: Path) -> None:
    """Weights of 1 to 5 that go with the target. Each gap is the root mean square on new rows, in target deviations."""
    print(
        "| Table | Model | Weights against repeats | Seed against seed | No weights against repeats |",
        "|---|---|--:|--:|--:|",
        sep="\n",
    )
    for name, target in (
        ("regress/diabetes", "progression"),
        ("real/concrete", "strength"),
        ("classify/heart", "HeartDisease"),
    ):
        frame = pl.read_csv(folder / f"{name}.csv", infer_schema_length=None).sample(fraction=1, shuffle=True, seed=0)
        new, table = frame.head(frame.height // 4), frame.tail(-(frame.height // 4))
        high = (table[target].rank("dense") > table[target].n_unique() / 2).to_numpy()
        counts = np.random.default_rng(0).integers(1, 3, table.height) + 3 * high
        copies = np.repeat(np.arange(table.height), counts)
        ways = [
            (table.with_columns(count=counts), {"weights": "count"}),
            # Copies of a row must share their bags and folds, or each would be tested on itself.
            (table[copies].with_columns(row=copies), {"group_by": "row"}),
            (table, {}),
        ]
        results = [
            [analyze(rows, target, methods=["forest", "symbolic"], seed=seed, **more) for seed in SEEDS]
            for rows, more in ways
        ]
        for model in ("forest", "formula"):
            column = "p_Yes" if "classify" in name else "prediction"
            weighted, repeated, plain = (
                np.array([each.predict_table(new, model)[column] for each in way]) for way in results
            )
            unit = 0.5 if "classify" in name else table[target].std()
            gaps = [
                np.sqrt(np.nanmean((one - np.roll(repeated, 1, axis=0)) ** 2)) / unit
                for one in (weighted, repeated, plain)
            ]
            print(f"| {Path(name).name} | {model} | {' | '.join(f'{gap:.3f}' for gap in gaps)} |", flush=True)


def survey(folder: Path) -> None:
    """A stratified sample of 200 schools, against the shares and the rows of all 6,194."""
    sample, population = (folder / "regress" / f"schools_{name}.csv" for name in ("survey", "population"))
    truth = pl.read_csv(population, infer_schema_length=None)["api00"].to_numpy()
    whole = analyze(population, "api00", methods=["forest"]).report.importance["forest.shuffle"]
    print("| Schools | Shuffle shares misplaced | Forest RMSE | Formula RMSE |\n|---|--:|--:|--:|")
    for way, more in (("weighted", {"weights": "pw"}), ("unweighted", {"exclude": "pw"})):
        results = [analyze(sample, "api00", methods=["forest", "symbolic"], seed=seed, **more) for seed in SEEDS]
        rankings = [result.report.importance["forest.shuffle"] for result in results]
        misplaced = np.mean([sum(abs(own[name].share - whole[name].share) for name in whole) / 2 for own in rankings])
        errors = [
            np.mean([np.sqrt(np.nanmean((result.predict(population, model) - truth) ** 2)) for result in results])
            for model in ("forest", "formula")
        ]
        print(f"| {way} | {misplaced:.1f}% | {errors[0]:.1f} | {errors[1]:.1f} |", flush=True)


def formula_error(x: np.ndarray, y: np.ndarray, new: np.ndarray, truth: np.ndarray, **settings: Any) -> float:
    """The root mean square gap between the chosen formula and the truth on new rows."""
    names = [f"x{column + 1}" for column in range(len(x))]
    table = {**dict(zip(names, x, strict=True)), "y": y}
    result = analyze(table, "y", methods=["symbolic"], workers=1, **settings)
    predicted = result.predict(dict(zip(names, new, strict=True)), "formula")
    return float(np.sqrt(np.nanmean((predicted - truth) ** 2)))


def samples(folder: Path) -> None:
    """200 of 20,000 generated rows, each weighted by the inverse of its chance. The noise has a deviation of 1."""
    designs = ("by a stratum that is an input", "by an idle column", "by the target", "by a hidden stratum")
    print("| Rows drawn | Weighted | Unweighted |\n|---|--:|--:|")
    for place, design in enumerate(designs):
        errors = []
        for seed in range(1, 9):
            random = np.random.default_rng([place, seed])
            x, (noise, hidden) = random.normal(size=(5, 20_000)), random.normal(size=(2, 20_000))
            x[4], is_hidden = x[4] > 1, hidden > 1
            truth = 2 * x[0] + 0.6 * x[1] * x[2] + 1.2 * x[4]
            y = truth + noise + (place == 3) * (is_hidden - is_hidden.mean()) * (1 + 2 * x[1])
            chances = [1 + 5 * x[4], np.exp(0.8 * x[3]), 1 + 5 * (y > 1), 1 + 9 * is_hidden][place]
            rows = random.choice(len(y), 200, replace=False, p=chances / chances.sum())
            ways = ({"weights": 1 / chances[rows]}, {})
            errors.append([formula_error(x[:, rows], y[rows], x, truth, seed=seed, **more) for more in ways])
        print(f"| {design} | {' | '.join(f'{error:.2f}' for error in np.mean(errors, axis=0))} |", flush=True)


def bounds(folder: Path) -> None:
    """300 generated rows. The last two have bounds that do not shape the formula."""
    targets: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
        "a cap on a third": lambda x, draw: np.minimum(5 * x[0] * x[1] + 3 * x[2] + draw.normal(0, 1, 300), 28),
        "a floor under most": lambda x, draw: np.maximum(4 * x[0] - 3 * x[1] - 4 + draw.normal(0, 0.3, 300), 0),
        "both, and much noise": lambda x, draw: np.clip(3 * x[0] + 2 * x[1] + draw.normal(0, 2, 300), 7, 13),
        "shares of 40": lambda x, draw: draw.binomial(40, expit(2.6 * x[0] - 1.5 * x[1] - 2.5)) / 40,
        "percentages": lambda x, draw: 100 * expit(1.4 * x[0] * x[1] - 5 + draw.normal(0, 0.2, 300)),
        "a saturation within 0 to 1": lambda x, draw: x[0] / (x[0] + x[1] ** 2) * draw.normal(1, 0.02, 300),
        "counts": lambda x, draw: 1.0 * draw.poisson(np.exp(1.5 * x[0] - 2.5)),
    }
    print("| Target | RMSE against its mean | Without min, max and logistic |\n|---|--:|--:|")
    for name, target in targets.items():
        errors = []
        for seed in SEEDS:
            random = np.random.default_rng(seed)
            x, new = random.uniform(1, 3, (2, 4, 300))
            y, truth = target(x, random), np.mean([target(new, random) for _ in range(400)], axis=0)
            ways = ({}, {"operators": [each for each in DEFAULT_OPERATORS if each not in ("min", "max", "logistic")]})
            errors.append([formula_error(x, y, new, truth, seed=seed, **more) for more in ways])
        print(f"| {name} | {' | '.join(f'{error:.2g}' for error in np.mean(errors, axis=0))} |", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (ames, levels, repeats, survey, samples, bounds)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder with regress/, real/ and classify/")
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    for name in options.parts:
        parts[name](options.data)
        print()


if __name__ == "__main__":
    main()
