"""Seconds of the verdict and the effects in a default run, and how they and the memory grow with the table.

    python benchmarks/verdict_time.py --data DATA [--before CHECKOUT]

The seconds are the run's own for those stages, on all cores, as the median of three; a checkout of another commit
takes turns with this one. Growth is on one core, of Friedman's first function among idle inputs. Takes ten minutes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from verdict import without_engines
from verdict_scenarios import friedman

from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset
from varimp_tui.effects.stage import run as run_effects

TABLES = {"real/concrete": "strength", "case/tower": "towerResponse", "regress/ames": "price"}
SHAPES = ((2000, 20), (20_000, 20), (200_000, 20), (2000, 200), (2000, 2000))


def stage_seconds(checkout: Path, path: Path, target: str) -> float:
    with tempfile.TemporaryDirectory() as runs:
        command = [sys.executable, "-m", "varimp_tui", "run", path.resolve(), "--target", target, "--json"]
        given = os.environ | {"PYTHONPATH": str(checkout), "VARIMP_RUNS": runs}
        seconds = json.loads(subprocess.run(command, cwd=runs, env=given, capture_output=True, check=True).stdout)[
            "seconds"
        ]
    return seconds.get("drivers", 0) + seconds["verdict"] + seconds["effects"]


def cost(rows: int, inputs: int) -> tuple[float, float]:
    """Seconds, and the peak of megabytes beside the table."""
    random = np.random.default_rng(0)
    x = random.uniform(size=(inputs, rows))
    y = friedman(x) + random.normal(size=rows)

    def run() -> None:
        data, settings = Dataset.of(x.T, y), make_settings()
        verdict = without_engines(data, settings)
        run_effects(data, settings, SerialWork(data), verdict, None, None)

    start = time.process_time()
    run()
    seconds = time.process_time() - start
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="the folder of real tables; without it, only growth is measured")
    parser.add_argument("--before", type=Path)
    parser.add_argument("--only", nargs="+", metavar="TABLE", help="file names without .csv, or growth")
    options = parser.parse_args()
    checkouts = [Path(__file__).resolve().parents[1], *filter(None, [options.before])]
    for name, target in TABLES.items() if options.data else ():
        if not options.only or Path(name).name in options.only:
            times = [
                [stage_seconds(each, options.data / f"{name}.csv", target) for each in checkouts] for _ in range(3)
            ]
            print(
                f"| {Path(name).name} | {' | '.join(f'{each:.2f}' for each in np.median(times, axis=0))} |", flush=True
            )
    with threadpool_limits(1):
        cost(100, 5)
        for rows, inputs in SHAPES if not options.only or "growth" in options.only else ():
            print("| {:,} × {:,} | {:.1f} s | {:.0f} MB |".format(rows, inputs, *cost(rows, inputs)), flush=True)


if __name__ == "__main__":
    main()
