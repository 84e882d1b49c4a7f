"""Tall tables: a fit and one shuffle of every input, beside oneDAL's histogram forest, which only fits.

    python benchmarks/forest_tall.py --peer PYTHON

CPU seconds on one core, as medians of three, with each side's sorting or binning of the columns. Both have a third of
the inputs as candidates and two thirds of the rows in each bag; oneDAL draws them with replacement, and works in single
precision. `PYTHON` needs `scikit-learn-intelex`. The whole takes about three minutes.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from forest import friedman

from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest import stage

# Rows, inputs and trees.
CASES = ((60_000, 40, 20), (500_000, 30, 5))
TESTED = 20_000
ONEDAL = """
import sys, time, numpy as np
from sklearnex.ensemble import RandomForestRegressor
cells, trees, tested = np.load(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
x, y = np.ascontiguousarray(cells[:, :-1]), np.ascontiguousarray(cells[:, -1])
model = RandomForestRegressor(
    trees, max_features=round(x.shape[1] / 3), min_samples_split=6, max_samples=2 / 3, n_jobs=1, random_state=0)
began = time.process_time()
model.fit(x[tested:], y[tested:])
print(time.process_time() - began, np.mean((model.predict(x[:tested]) - y[:tested]) ** 2))
"""


def with_varimp(data: Dataset, trees: int, splits: str) -> tuple[float, float]:
    train, test = data.take(np.arange(TESTED, data.rows)), data.take(np.arange(TESTED))
    began = time.process_time()
    output = stage.run(train, ForestSettings(trees=trees, splits=splits, conditional=False), SerialWork(train))
    return time.process_time() - began, float(np.mean((stage.predict(output, test) - test.y) ** 2))


def with_onedal(python: str, cells: Path, trees: int) -> tuple[float, ...]:
    printed = subprocess.run([python, "-c", ONEDAL, cells, str(trees), str(TESTED)], capture_output=True, check=True)
    return tuple(map(float, printed.stdout.split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", required=True, metavar="PYTHON")
    python = parser.parse_args().peer
    for splits in ("binned", "exact"):
        with_varimp(friedman(100_000, 5), 1, splits)
    print("| Table | Trees | Binned, s | Exact, s | oneDAL, s | oneDAL ÷ binned | Test MSE: binned | Exact | oneDAL |")
    print("|---" * 9 + "|")
    for rows, inputs, trees in CASES:
        data = friedman(rows + TESTED, inputs)
        with tempfile.TemporaryDirectory() as folder:
            np.save(cells := Path(folder, "cells.npy"), np.column_stack([data.x, data.y]).astype(np.float32))
            turns = [
                (
                    with_varimp(data, trees, "binned"),
                    with_varimp(data, trees, "exact"),
                    with_onedal(python, cells, trees),
                )
                for _ in range(3)
            ]
        seconds = [statistics.median(turn[side][0] for turn in turns) for side in range(3)]
        figures = [*seconds, seconds[2] / seconds[0], *(error for _, error in turns[0])]
        print(f"| {rows:,} × {inputs} | {trees} | {' | '.join(f'{each:.3g}' for each in figures)} |", flush=True)


if __name__ == "__main__":
    main()
