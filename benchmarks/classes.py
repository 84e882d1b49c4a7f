"""The probability forest beside ranger's: out-of-bag log loss, and CPU seconds for a fit and its shuffle scores.

    python benchmarks/classes.py --data ../shared/data [--tables wine spam] [--ranger matched] [--runs]

Both sides use one thread and 500 trees, and each figure is the mean over three seeds. varimp reads each table as it is,
with default settings. ranger gets the same inputs, with varimp's imputed values for the gaps that it cannot take, and
is run twice: with its own defaults, and with varimp's candidates, node size and bags. The whole takes about ten
minutes. It needs `Rscript` with ranger.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from varimp_tui import analyze
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.forest import stage

TREES, SEEDS = 500, 3

RANGER = """
arguments <- commandArgs(TRUE); numbers <- as.integer(arguments[-1]); rows <- numbers[1]; inputs <- numbers[2]
cells <- matrix(readBin(arguments[1], "double", rows * (inputs + 1)), rows)
x <- as.data.frame(cells[, 1:inputs]); y <- factor(cells[, inputs + 1])
for (column in numbers[-(1:5)]) x[[column]] <- factor(x[[column]])
if (length(numbers) == 5) x <- as.matrix(x)
suppressMessages(library(ranger))
matched <- if (numbers[5]) list(mtry = numbers[5], min.node.size = 5, replace = FALSE, sample.fraction = 2 / 3)
grow <- function(...) ranger(x = x, y = y, num.trees = numbers[3], probability = TRUE, importance = "permutation",
    respect.unordered.factors = if (is.matrix(x)) "ignore" else "order", num.threads = 1, seed = numbers[4],
    verbose = FALSE, ...)
spent <- system.time(fit <- do.call(grow, as.list(matched)))
cat(spent[["user.self"]] + spent[["sys.self"]], t(fit$predictions[, levels(y)]))
"""


def table(path: Path) -> Dataset:
    target = path.read_text().partition("\n")[0].split(",")[-1]
    return load(path, make_settings(target=target, task="classification")).data


def with_varimp(data: Dataset, seed: int) -> tuple[float, float, int]:
    fresh, start = data.take(), time.process_time()
    found = stage.run(
        fresh, ForestSettings(trees=TREES, conditional=False, seed=seed), SerialWork(fresh)
    ).findings.forest
    return time.process_time() - start, found.log_loss, found.candidates


def with_ranger(data: Dataset, seed: int, candidates: int) -> tuple[float, float]:
    """With no `candidates`, it has its defaults. Its probabilities get the same one vote of the prior as ours."""
    categories = [at + 1 for at, column in enumerate(data.inputs) if column.kind == "category"]
    with tempfile.TemporaryDirectory() as folder:
        script, cells = Path(folder, "fit.R"), Path(folder, "cells")
        script.write_text(RANGER)
        np.vstack([data.x.T, data.y]).tofile(cells)
        command = ["Rscript", script, cells, *map(str, (*data.x.shape, TREES, seed, candidates, *categories))]
        seconds, *shares = map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())
    votes = TREES * (1 / 3 if candidates else 1 / np.e)
    predicted = (np.reshape(shares, (data.rows, -1)) * votes + data.response.shares) / (votes + 1)
    return seconds, data.response.accuracy(predicted).log_loss


def whole_runs(paths: list[Path]) -> None:
    """Default runs. On Madelon, a relevant column is one that has a correlation over 0.5 to another."""
    print("| Table | Forest AUC | Formula AUC | Lasso AUC | Drivers | Of them probes |\n|---" + "|--:" * 5 + "|")
    for path in paths:
        data = table(path)
        result = analyze(path, data.target, task="classification", methods=["forest", "symbolic", "verdict", "lasso"])
        report, probes = result.report, ""
        if path.stem.startswith("madelon"):
            relevant = np.array(data.names)[(np.abs(np.corrcoef(data.x.T)) > 0.5).sum(axis=0) > 1]
            probes = str(len(set(result.drivers) - set(relevant)))
        areas = " | ".join(f"{model.auc:.3f}" for model in (report.forest, report.symbolic, report.baselines["lasso"]))
        print(f"| {path.stem} | {areas} | {len(result.drivers)} | {probes} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder with classify/*.csv, the target last")
    parser.add_argument("--tables", nargs="+")
    parser.add_argument("--ranger", nargs="*", choices=["defaults", "matched"], default=["defaults", "matched"])
    parser.add_argument("--runs", action="store_true", help="make whole runs instead, with formulas and a verdict")
    options = parser.parse_args()
    paths = sorted((options.data / "classify").glob("*.csv"))
    paths = [path for path in paths if not options.tables or path.stem in options.tables]
    if options.runs:
        whole_runs(paths)
        return

    stage.warm_up(make_settings())
    peers = "".join(f" ranger, {way}: log loss | ours against it | ranger ÷ varimp, time |" for way in options.ranger)
    print(f"| Table | Log loss | Seconds |{peers}\n|---" + "|--:" * (2 + 3 * len(options.ranger)) + "|")
    ratios = []
    for path in paths:
        data, seeds = table(path), range(1, SEEDS + 1)
        seconds, loss, candidates = np.mean([with_varimp(data, seed) for seed in seeds], axis=0)
        theirs = [
            np.mean([with_ranger(data, seed, int(candidates) * (way == "matched")) for seed in seeds], axis=0)
            for way in options.ranger
        ]
        ratios.append([(loss / other, spent / seconds) for spent, other in theirs])
        cells = "".join(f" {other:.4f} | {loss / other - 1:+.1%} | {spent / seconds:.1f} |" for spent, other in theirs)
        print(f"| {path.stem}, {data.rows:,} × {len(data.inputs):,} | {loss:.4f} | {seconds:.3f} |{cells}", flush=True)
    means = np.exp(np.log(ratios).mean(axis=0))
    print("| Geometric mean | | |" + "".join(f" | {loss - 1:+.1%} | {speed:.1f} |" for loss, speed in means))


if __name__ == "__main__":
    main()
