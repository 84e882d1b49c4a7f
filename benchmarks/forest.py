"""The forest beside ranger and YDF: CPU seconds for a fit plus one shuffle of every input, and accuracy.

    python benchmarks/forest.py --data ../shared/data --results forest.json

All use one thread, a third of the inputs as candidates, nodes split above five rows, and two thirds of the rows in
each bag, without replacement. The whole takes about four minutes, of which varimp takes twenty seconds. Figures are
kept in `--results`, so `--tools varimp` times our side again and compares it with the peers' earlier figures.
The peers need `Rscript` with ranger, and `pip install ydf`.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.stage import run as run_forest
from varimp_tui.forest.stage import warm_up

# Trees when timing, and when comparing accuracy. On the tall table, 500 would take ranger 45 minutes.
TREES = {"small": (1000, 500), "tower": (200, 500), "wide": (200, 500), "tall": (10, 10)}
SHAPES = {"small": (500, 10), "wide": (200, 5000), "tall": (100_000, 50)}

RANGER = """
arguments <- commandArgs(TRUE); rows <- as.integer(arguments[2]); inputs <- as.integer(arguments[3])
cells <- matrix(readBin(arguments[1], "double", rows * (inputs + 1)), rows)
x <- cells[, 1:inputs]; colnames(x) <- paste0("x", 1:inputs); y <- cells[, inputs + 1]
suppressMessages(library(ranger))
spent <- system.time(fit <- ranger(
    x = x, y = y, num.trees = as.integer(arguments[4]), mtry = round(inputs / 3), min.node.size = 5, replace = FALSE,
    sample.fraction = 2 / 3, importance = "permutation", num.threads = as.integer(arguments[5]), seed = 1,
    verbose = FALSE))
cat(spent[["user.self"]] + spent[["sys.self"]], fit$prediction.error, fit$variable.importance)
"""


def friedman(rows: int, inputs: int) -> Dataset:
    """Friedman's first function with unit noise; all inputs past the fifth are noise."""
    random = np.random.default_rng(0)
    x = random.random((inputs, rows)).T
    law = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    return Dataset.of(x, law + random.normal(size=rows))


def table(name: str, folder: Path) -> Dataset:
    if name in SHAPES:
        return friedman(*SHAPES[name])
    cells = np.loadtxt(folder / "case" / "tower.csv", delimiter=",", skiprows=1)
    return Dataset.of(cells[:, :-1], cells[:, -1])


def with_varimp(data: Dataset, trees: int) -> dict:
    """The median of three runs, each of which sorts the columns anew."""
    warm_up(make_settings())
    seconds = []
    for _ in range(3):
        fresh, start = data.take(), time.process_time()
        found = run_forest(fresh, ForestSettings(trees=trees, conditional=False), SerialWork(fresh)).findings
        seconds.append(time.process_time() - start)
    scores = [score.score for score in found.importance["forest.shuffle"].values()]
    return {"seconds": statistics.median(seconds), "mse": found.forest.rmse**2, "importance": scores}


def with_ranger(data: Dataset, trees: int, threads: int = 1) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        script, cells = Path(folder, "fit.R"), Path(folder, "cells")
        script.write_text(RANGER)
        np.vstack([data.x.T, data.y]).tofile(cells)
        command = ["Rscript", script, cells, *map(str, (*data.x.shape, trees, threads))]
        seconds, mse, *scores = map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())
    return {"seconds": seconds, "mse": mse, "importance": scores}


def with_ydf(data: Dataset, trees: int) -> dict:
    """On the wide table YDF only fits, since its shuffles there take far longer than its fit."""
    import ydf

    ydf.verbose(0)
    learner = ydf.RandomForestLearner(
        label="y",
        task=ydf.Task.REGRESSION,
        num_trees=trees,
        num_candidate_attributes=round(len(data.inputs) / 3),
        min_examples=6,
        in_split_min_examples_check=False,
        max_depth=-1,
        bootstrap_size_ratio=2 / 3,
        sampling_with_replacement=False,
        compute_oob_variable_importances=len(data.inputs) < data.rows,
        num_threads=1,
    )
    columns = {**dict(zip(data.names, data.x.T, strict=True)), "y": data.y}
    start = time.process_time()
    model = learner.train(columns)
    return {"seconds": time.process_time() - start, "mse": model.self_evaluation().rmse ** 2}


TOOLS = {"varimp": with_varimp, "ranger": with_ranger, "ydf": with_ydf}


def show_speed(results: dict, tables: list[str]) -> None:
    print("| Table | Trees | varimp, s | ranger, s | YDF, s | ranger / varimp | YDF / varimp |\n" + "|---" * 7 + "|")
    ratios = []
    for name in tables:
        trees = TREES[name][0]
        ours, ranger, ydf = (results.get(f"{tool} {name} {trees}", {}).get("seconds", np.nan) for tool in TOOLS)
        ratios.append((ranger / ours, ydf / ours))
        print(f"| {name} | {trees} | {ours:.3f} | {ranger:.2f} | {ydf:.2f} | {ranger / ours:.1f} | {ydf / ours:.1f} |")
    print("| geometric mean | | | | | {:.1f} | {:.1f} |\n".format(*np.exp(np.log(ratios).mean(axis=0))))


def show_accuracy(results: dict, tables: list[str]) -> None:
    print(
        "| Table | Trees | varimp, MSE | ranger, MSE | Difference | Correlation of shuffle scores |\n"
        + "|---" * 6
        + "|"
    )
    for name in tables:
        trees = TREES[name][1]
        ours, theirs = (results.get(f"{tool} {name} {trees}") for tool in ("varimp", "ranger"))
        if ours and theirs:
            agreement = np.corrcoef(ours["importance"], theirs["importance"])[0, 1]
            errors = f"{ours['mse']:.4g} | {theirs['mse']:.4g} | {ours['mse'] / theirs['mse'] - 1:+.1%}"
            print(f"| {name} | {trees} | {errors} | {agreement:.4f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder with case/tower.csv")
    parser.add_argument("--tables", nargs="+", choices=TREES, default=list(TREES))
    parser.add_argument("--tools", nargs="*", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--only", choices=["speed", "accuracy"])
    parser.add_argument("--results", type=Path, help="a JSON file to read earlier figures from and add these to")
    options = parser.parse_args()

    results = json.loads(options.results.read_text()) if options.results and options.results.exists() else {}
    for name in options.tables:
        data, (timed, compared) = table(name, options.data), TREES[name]
        for tool in options.tools:
            counts = {timed} if options.only != "accuracy" else set()
            if options.only != "speed" and tool != "ydf":
                counts.add(compared)
            for trees in sorted(counts):
                results[f"{tool} {name} {trees}"] = TOOLS[tool](data, trees)
                if options.results:
                    options.results.write_text(json.dumps(results))
    if options.only != "accuracy":
        show_speed(results, options.tables)
    if options.only != "speed":
        show_accuracy(results, options.tables)


if __name__ == "__main__":
    main()
