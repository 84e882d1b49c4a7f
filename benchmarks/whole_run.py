"""The `varimp run` command from start to exit, in wall time: a first run, small tables, Tower beside ranger, a stop.

    python benchmarks/whole_run.py --data ../shared/data

Takes about six minutes, on every CPU. Needs `Rscript` with ranger.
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

from forest import table, with_ranger

from varimp_tui.core.resources import granted_cpus


def start(*words: str) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "varimp_tui", "run", *words, "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def timed(title: str, *words: str) -> dict:
    began = time.perf_counter()
    printed, said = start(*words).communicate()
    seconds, report = time.perf_counter() - began, json.loads(printed)
    stages = ", ".join(f"{stage} {spent:.1f}" for stage, spent in report["seconds"].items())
    print(f"| {title} | {seconds:.1f} | {stages}{'; compiled' * ('Compiling' in said)} |", flush=True)
    return report


def stop_during(stage: str, *words: str) -> None:
    process = start(*words)
    next(line for line in process.stderr if line.startswith(f"{stage}: ") and " 0%" not in line)
    began = time.perf_counter()
    process.send_signal(signal.SIGINT)
    status = json.loads(process.communicate()[0])["status"]
    print(f"| Ctrl-C during Tower's {stage} stage | {time.perf_counter() - began:.1f} | {status} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder with case/, real/ and regress/")
    data = parser.parse_args().data
    tower = (str(data / "case" / "tower.csv"), "--target", "towerResponse")
    print("| What | Seconds | Of which |\n|---|---:|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"VARIMP_RUNS": f"{folder}/runs", "XDG_CACHE_HOME": f"{folder}/cache"}
        timed("The first run on a machine (linear)", "linear")
        for name in ("linear", "linear-noisy", "diabetes"):
            timed(name, name)
        report = timed("Tower", *tower)
        for name, target in ("real/concrete", "strength"), ("regress/diamonds", "price"), ("regress/ames", "price"):
            timed(name.partition("/")[2], str(data / f"{name}.csv"), "--target", target)
        for stage in ("symbolic", "verdict"):
            stop_during(stage, *tower)
    rows, began = table("tower", data), time.perf_counter()
    with_ranger(rows, 1000, granted_cpus())
    print(f"| ranger on Tower: 1000 trees and their permutation importance | {time.perf_counter() - began:.1f} | |\n")
    shares, search = report["importance"]["forest.shuffle"], report["symbolic"]
    print(f"Tower's forest: RMSE {report['forest']['rmse']:.2f}, {max(shares, key=lambda x: shares[x]['share'])} first")
    print(f"Tower's formula: held-out RMSE {search['rmse']:.1f}, {search['chosen']['size']} nodes")
    print(f"Tower's best five: {report['subsets'][4]}")


if __name__ == "__main__":
    main()
