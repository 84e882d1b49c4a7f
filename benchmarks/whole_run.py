"""The `varimp run` command from start to exit, in wall time, beside an earlier release and ranger; and a stop.

    git worktree add /tmp/before 2ea3bcf
    python benchmarks/whole_run.py --data ../shared/data --before /tmp/before [--only Tower Concrete]

Each figure is the median of three runs, and the sides take turns. The whole takes about a quarter of an hour, on every
CPU. Needs `Rscript` with ranger.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from forest import table, with_ranger
from forest_scaling import write_table

from varimp_tui.core.resources import granted_cpus

NOW = Path(__file__).parents[1]
FIRST = "The first run on a machine"


def start(checkout: Path, *words: str, cache: str = "") -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "varimp_tui", "run", *words, "--json"]
    environment = {**os.environ, "XDG_CACHE_HOME": cache} if cache else None
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=checkout, env=environment, text=True, **pipes)


def timed(checkout: Path, words: tuple[str, ...], is_first: bool = False) -> tuple[float, dict]:
    with tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        printed, _ = start(checkout, *words, cache=cache * is_first).communicate()
        seconds, report = time.perf_counter() - began, json.loads(printed)
    assert report["status"] == "finished", report
    return seconds, report


def ranger_seconds(data: Path) -> float:
    rows, began = table("tower", data), time.perf_counter()
    with_ranger(rows, 1000, granted_cpus())
    return time.perf_counter() - began


def stop_during(stage: str, *words: str) -> None:
    process = start(NOW, *words)
    next(line for line in process.stderr if line.startswith(f"{stage}: "))
    began = time.perf_counter()
    process.send_signal(signal.SIGINT)
    status = json.loads(process.communicate()[0])["status"]
    print(f"Ctrl-C during Tower's {stage} stage: {status} after {time.perf_counter() - began:.1f} s")


def describe_tower(report: dict) -> None:
    shares, search = report["importance"]["forest.shuffle"], report["symbolic"]
    print(f"Tower's forest: RMSE {report['forest']['rmse']:.2f}, {max(shares, key=lambda x: shares[x]['share'])} first")
    print(f"Tower's formula: held-out RMSE {search['rmse']:.1f}, {search['chosen']['size']} nodes")
    print(f"Tower's best five: {report['subsets'][4]}")


def cases(data: Path, folder: Path) -> dict[str, tuple[str, ...]]:
    files = {
        "Six rows": (write_table(6, 5, folder), "y"),
        "Concrete": (data / "real/concrete.csv", "strength"),
        "Abalone": (data / "real/abalone.csv", "rings"),
        "200 × 2,000": (write_table(200, 2000, folder), "y"),
        "Tower": (data / "case/tower.csv", "towerResponse"),
        "200 × 20,000": (write_table(200, 20_000, folder), "y"),
        "Diamonds": (data / "regress/diamonds.csv", "price"),
        "Ames": (data / "regress/ames.csv", "price"),
    }
    return {FIRST: ("linear",)} | {name: (str(path), "--target", target) for name, (path, target) in files.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder with case/, real/ and regress/")
    parser.add_argument("--before", type=Path, help="a checkout of the release to compare with")
    parser.add_argument("--only", nargs="+", metavar="ROW")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    data, sides = options.data.resolve(), [NOW, *filter(None, [options.before])]
    print("| What | Seconds | Before | Times as fast | Stages, which overlap |\n|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["VARIMP_RUNS"] = f"{folder}/runs"
        for side in sides:
            timed(side, ("linear",))
        for name, words in cases(data, Path(folder)).items():
            if options.only and name not in options.only:
                continue
            turns = [[timed(side, words, name == FIRST) for side in sides] for _ in range(options.runs)]
            now, before = (median(turn[side][0] for turn in turns) for side in (0, -1))
            stages = ", ".join(f"{stage} {spent:.1f}" for stage, spent in turns[0][0][1]["seconds"].items())
            print(f"| {name} | {now:.1f} | {before:.1f} | {before / now:.2f} | {stages} |", flush=True)
            if name == "Tower":
                ranger = median(ranger_seconds(data) for _ in range(options.runs))
                print(f"ranger on Tower, 1000 trees and their permutation importance: {ranger:.1f} s")
                describe_tower(turns[0][0][1])
                for stage in ("symbolic", "verdict"):
                    stop_during(stage, *words)


if __name__ == "__main__":
    main()
