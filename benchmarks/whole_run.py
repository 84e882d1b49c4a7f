"""Commands from start to exit, in wall time, beside another commit and ranger; and a stop.

    git worktree add /tmp/before 1b3dfb6
    python benchmarks/whole_run.py --data ../shared/data --before /tmp/before [--only Tower Concrete]

Each figure is the median of three runs, and the sides take turns. The whole takes about twenty minutes, on every CPU.
ranger needs `Rscript`, and is left out without it.
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from statistics import median

import polars as pl
from forest import table, with_ranger

from varimp_tui.core.resources import granted_cpus

NOW = Path(__file__).parents[1]
TABLES = {
    "Six rows": ("empirical/kepler.csv", "P", 1.4),
    "Concrete": ("real/concrete.csv", "strength", 2),
    "Abalone": ("real/abalone.csv", "rings", 2),
    "Tower": ("case/tower.csv", "towerResponse", 2),
    "Ames": ("regress/ames.csv", "price", 5),
}
COLD = "With nothing compiled"
# The seconds of each thing that one command is timed for, and its report.
Timing = tuple[list[float], dict]


def start(checkout: Path, *words: str, cache: str = "", stderr: int = subprocess.PIPE) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "varimp_tui", *map(str, words)]
    environment = {**os.environ, "PYTHONPATH": str(checkout)} | ({"XDG_CACHE_HOME": cache} if cache else {})
    return subprocess.Popen(command, cwd=checkout, env=environment, text=True, stdout=subprocess.PIPE, stderr=stderr)


def run(words: list[str], checkout: Path) -> Timing:
    began = time.perf_counter()
    printed, _ = start(checkout, "run", *words, "--json").communicate()
    seconds, report = time.perf_counter() - began, json.loads(printed)
    assert report["status"] == "finished", report
    return [seconds], report


def first_run(words: list[str], checkout: Path) -> Timing:
    """Until a line names exactly the drivers of the final answer, and until the end."""
    with tempfile.TemporaryDirectory() as empty:
        began, process = (
            time.perf_counter(),
            start(checkout, "run", *words, "--json", cache=empty, stderr=subprocess.STDOUT),
        )
        lines = [(time.perf_counter() - began, line) for line in process.stdout]
        process.wait()
        seconds = time.perf_counter() - began
    opening = next(at for at, (_, line) in enumerate(lines) if line.startswith("{"))
    report = json.JSONDecoder().raw_decode("".join(line for _, line in lines[opening:]))[0]
    drivers = {name for name, judgement in report["verdict"].items() if judgement["role"] == "driver"}
    naming = (
        when
        for when, line in lines[:opening]
        if line.startswith("Drivers") and set(re.findall(r"\w+", line)) & set(report["verdict"]) == drivers
    )
    return [next(naming, lines[opening][0]), seconds], report


@cache
def run_to_explain(data: Path, folder: Path, checkout: Path) -> str:
    pl.concat([pl.read_csv(data / "case/tower.csv")] * 3).head(10_000).write_csv(folder / "new.csv")
    return run(words_for("Tower", data), checkout)[1]["id"]


def explain(data: Path, folder: Path, checkout: Path) -> Timing:
    words, began = ["explain", run_to_explain(data, folder, checkout), folder / "new.csv"], time.perf_counter()
    printed, _ = start(checkout, *words).communicate()
    assert printed.count("\n") == 10_001
    return [time.perf_counter() - began], {}


def words_for(name: str, data: Path) -> list[str]:
    path, target, _ = TABLES[name]
    return [str(data / path), "--target", target]


def ranger_seconds(data: Path) -> float:
    rows, began = table("tower", data), time.perf_counter()
    with_ranger(rows, 1000, granted_cpus())
    return time.perf_counter() - began


def stop_during(stage: str, *words: str) -> None:
    process = start(NOW, "run", *words, "--json")
    next(line for line in process.stderr if line.startswith(f"{stage}: "))
    began = time.perf_counter()
    process.send_signal(signal.SIGINT)
    status = json.loads(process.communicate()[0])["status"]
    print(f"Ctrl-C during Tower's {stage} stage: {status} after {time.perf_counter() - began:.1f} s")


def describe(report: dict) -> None:
    search = report["symbolic"]
    print(
        f"  Forest RMSE {report['forest']['rmse']:.3g}; formula {search['rmse']:.3g}, {search['chosen']['size']} nodes"
    )


def cases(data: Path, folder: Path) -> dict[str, tuple[Callable[[Path], Timing], dict[str, float]]]:
    """Each with the names of what it times, and how many times as fast each is to be."""
    found = {name: (partial(run, words_for(name, data)), {name: aim}) for name, (_, _, aim) in TABLES.items()}
    for name in "Concrete", "Tower":
        aims = {f"{COLD}, {name}: until the drivers": 6, f"{COLD}, {name}: the whole run": 1.5}
        found[f"Cold {name}"] = partial(first_run, words_for(name, data)), aims
    return found | {"Explain": (partial(explain, data, folder), {"`explain` on 10,000 rows of Tower": 20})}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder with case/, empirical/, real/, regress/")
    parser.add_argument("--before", type=Path, help="a checkout of the commit to compare with")
    parser.add_argument("--only", nargs="+", metavar="ROW", help='tables, "Cold Concrete", "Cold Tower" or Explain')
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    data, sides = options.data.resolve(), [NOW, *filter(None, [options.before])]
    print("| What | Seconds | Before | Times as fast | Aim |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["VARIMP_RUNS"] = f"{folder}/runs"
        for side in sides:
            start(side, "explain", run(["linear"], side)[1]["id"], "linear").communicate()
        for name, (timed, aims) in cases(data, Path(folder)).items():
            if options.only and name not in options.only:
                continue
            turns = [[timed(side) for side in sides] for _ in range(options.runs)]
            for place, (what, aim) in enumerate(aims.items()):
                now, before = (median(turn[side][0][place] for turn in turns) for side in (0, -1))
                missed = " missed" * (len(sides) > 1 and before / now < aim)
                print(f"| {what} | {now:.2f} | {before:.2f} | {before / now:.2f} | {aim}{missed} |", flush=True)
            for _, report in turns[0] if name in TABLES else ():
                describe(report)
            if name == "Tower":
                for stage in ("symbolic", "verdict"):
                    stop_during(stage, *words_for(name, data))
            if name == "Tower" and shutil.which("Rscript"):
                ranger = median(ranger_seconds(data) for _ in range(options.runs))
                print(f"ranger on Tower, 1000 trees and their permutation importance: {ranger:.1f} s")


if __name__ == "__main__":
    main()
