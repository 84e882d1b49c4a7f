"""How far the R² that the verdict prints lies above what its drivers give on fresh rows.

    python benchmarks/verdict_scores.py

Each table has 30 inputs, and 4,000 more rows from the same law, which the run never sees. A table whose verdict
names no driver has no such R². A table takes about five CPU seconds.
"""

import argparse

import numpy as np
from numpy.random import Generator
from verdict import FIRST_DRAW, default_run
from verdict_scenarios import chained, noisy

from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.dataset import Dataset
from varimp_tui.verdict.stage import predict

INPUTS, FRESH_ROWS = 30, 4000
# Each with the correlation of neighbouring inputs, and the noise as a share of the signal.
LAWS = (
    (lambda x: x[:6].sum(axis=0), 0.0, 0.8),
    (lambda x: x[0] * x[5] + np.sin(2 * x[10]) + x[15], 0.5, 0.5),
    (lambda x: 0.7 ** np.arange(12) @ x[:24:2], 0.8, 0.6),
    (lambda x: np.abs(x[0]) + (x[7] > 0.5) + x[14] / 2, 0.0, 1.0),
)


def excess(rng: Generator, rows: int, law: int) -> float | None:
    signal, correlation, noise = LAWS[law]
    x = chained(rng, INPUTS, rows + FRESH_ROWS, correlation)
    both = Dataset.of(x.T, noisy(rng, signal(x), noise))
    data, fresh = both.take(np.arange(rows)), both.take(np.arange(rows, both.rows))
    output = default_run(data, make_settings())
    if (predicted := predict(output, fresh)) is None:
        return None
    return output.findings.conclusion.drivers_r2 - fresh.response.accuracy(predicted).r2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[80, 300, 2000])
    parser.add_argument("--draws", type=int, default=100, help="of each size")
    options = parser.parse_args()
    print("| Rows | Tables with drivers | Printed R² less fresh R² | Standard error |\n|--:|--:|--:|--:|")
    for rows in options.rows:
        draws = range(FIRST_DRAW, FIRST_DRAW + options.draws)
        found = [excess(np.random.default_rng([draw, rows]), rows, draw % len(LAWS)) for draw in draws]
        known = [one for one in found if one is not None]
        error = np.std(known, ddof=1) / len(known) ** 0.5
        print(f"| {rows:,} | {len(known)} of {len(found)} | {np.mean(known):+.3f} | {error:.3f} |", flush=True)


if __name__ == "__main__":
    main()
