"""The thesis's search on the thesis's own marks, and whether --guide helps either search.

    python benchmarks/thesis_search.py --data DATA [--only presence tower guide]

`presence` takes a minute, `tower` two minutes a seed on two cores, and `guide` about eight.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import varimp_tui as varimp
from varimp_tui.core.results.importance import ranking
from varimp_tui.core.results.report import Report

# Tables with many inputs, where the choice of which to try should matter.
GUIDED = ("case/tower", "real/communities_crime", "real/concrete", "newton-noisy", "newton-proxies", "linear-weak")


def searched(table: str, data: Path, **settings: object) -> Report:
    if "/" not in table:
        return varimp.analyze(table, methods="symbolic", **settings).report
    with (path := data / f"{table}.csv").open() as file:
        return varimp.analyze(path, file.readline().strip().split(",")[-1], methods="symbolic", **settings).report


def presence(data: Path, seeds: range) -> None:
    shares = [searched(f"linear@{seed}", data, algorithm="thesis").importance["symbolic.fitness"] for seed in seeds]
    graded = sum(
        min(one["x1"].share, one["x2"].share) > one["x3"].share > one["x4"].share > one["x5"].share for one in shares
    )
    means = ", ".join(f"{np.mean([one[f'x{n}'].share for one in shares]):.0f}%" for n in range(1, 5))
    print(f"linear: x1 to x4 get {means}; graded in {graded} of {len(seeds)} draws")
    reports = [searched(f"newton-spurious@{seed}", data, algorithm="thesis") for seed in seeds]
    first = sum(set(ranking(one.importance["symbolic.fitness"])[:3]) == {"m1", "m2", "r"} for one in reports)
    exact = sum(one.symbolic.chosen.error < 1e-10 for one in reports)
    print(f"newton-spurious: the drivers lead in {first}, and the law is exact in {exact}")


def tower(data: Path, seeds: range) -> None:
    for seed in seeds:
        began = time.perf_counter()
        report = searched("case/tower", data, algorithm="thesis", holdout=0.1, seed=seed)
        errors = f"test RMSE {report.holdout['symbolic'].rmse:.1f}, out of fold {report.symbolic.rmse:.1f}"
        leading = " ".join(ranking(report.importance["symbolic.fitness"])[:5])
        print(f"Tower, seed {seed}: {errors}, {time.perf_counter() - began:.0f} s; {leading}", flush=True)


def guide(data: Path, seeds: range) -> None:
    """Held-out 1 − R² with guidance over that without, on equal work. Errors below 1e-4 count as equal."""
    for algorithm, cascades in ("fast", 4), ("thesis", 8):
        logs = []
        for table in GUIDED:
            for seed in seeds:
                given = {"algorithm": algorithm, "cascades": cascades, "seed": seed}
                errors = [1 - searched(table, data, guide=on, **given).symbolic.r2 for on in (True, False)]
                logs.append(np.log(max(errors[0], 1e-4) / max(errors[1], 1e-4)))
        better, worse = np.sum(np.array(logs) < 0), np.sum(np.array(logs) > 0)
        tally = f"better in {better}, worse in {worse} of {len(logs)}"
        print(f"--guide, {algorithm}: median ratio {np.exp(np.median(logs)):.2f}; {tally}", flush=True)


def main() -> None:
    parts = {"presence": (presence, 10), "tower": (tower, 3), "guide": (guide, 4)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder with case/ and real/")
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    options = parser.parse_args()
    for name in options.only:
        part, seeds = parts[name]
        part(options.data, range(1, seeds + 1))


if __name__ == "__main__":
    main()
