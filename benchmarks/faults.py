"""Kill the runner or a worker at random moments, and check that every run still ends with the same result.

    python benchmarks/faults.py [--kills 30] [--cascades 14]

A trial takes about ten seconds on two cores, so the default takes about five minutes. The table is generated, and
just large enough to get worker processes.
"""

import argparse
import hashlib
import json
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from varimp_tui.api.result import result_of
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.parallel.local import LARGE_CELLS
from varimp_tui.runs.folder import RunFolder
from varimp_tui.runs.launch import create_run, start
from varimp_tui.runs.resume import resume


def make_table(inputs: int = 30) -> dict[str, np.ndarray]:
    generator = np.random.default_rng(1)
    x = generator.uniform(1, 3, (inputs, int(1.2 * LARGE_CELLS / inputs)))
    y = x[0] * x[1] + np.sin(2 * x[2]) + generator.normal(0, 0.2, x.shape[1])
    return {**{f"x{number + 1}": column for number, column in enumerate(x)}, "y": y}


def digest_of(folder: RunFolder) -> str:
    """A hash of the report and of the models' arrays."""
    report = {key: value for key, value in folder.report().to_json().items() if key not in ("id", "seconds")}
    digest = hashlib.sha256(json.dumps(report).encode())
    for stage in ("forest", "symbolic", "verdict"):
        for array in result_of(folder).stored.arrays(stage).values():
            digest.update(array.tobytes())
    return digest.hexdigest()


def kill_at(folder: RunFolder, moment: float, victim: str, chance: random.Random) -> tuple[str, int] | None:
    """Where the run was, and the processes that outlived their runner. None if there was nothing to kill."""
    runner = start(folder)
    time.sleep(moment)
    stage = next((each.name for each in folder.progress().stages if each.state == "running"), "start or end")
    hit, helpers = False, []
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(runner.pid)
        helpers = process.children(recursive=True)
        # The workers are forks of the runner.
        workers = [helper for helper in helpers if is_alive(helper) and helper.cmdline() == process.cmdline()]
        if targets := [process] if victim == "runner" else workers:
            chance.choice(targets).kill()
            hit = True
    if stage == "symbolic" and any(folder.path.glob("checkpoints/symbolic/*.npz")):
        stage = "symbolic, past a checkpoint"
    runner.wait()
    orphans = sum(map(is_alive, psutil.wait_procs(helpers, timeout=2)[1]))
    if victim == "runner":
        if folder.status() != "interrupted":
            return None
        resume(folder).wait()
    return (stage, orphans) if hit else None


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--cascades", type=int, default=14, help="enough for the search to save checkpoints")
    parser.add_argument("--seed", type=int, default=1, help="of the moments")
    options = parser.parse_args()
    settings = make_settings(target="y", workers=2, trees=200, cascades=options.cascades, holdout=0.1)
    chance, prepared = random.Random(options.seed), load(make_table(), settings)
    kills, identical, orphans = Counter[tuple[str, str]](), Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    with tempfile.TemporaryDirectory() as parent:
        for _ in range(2):  # The first may have to compile.
            undisturbed, began = create_run(prepared, settings, Path(parent)), time.perf_counter()
            start(undisturbed).wait()
            seconds = time.perf_counter() - began
        if undisturbed.status() != "finished":
            sys.exit(f"The undisturbed run did not finish: {undisturbed.report().error}")
        expected = digest_of(undisturbed)
        while kills.total() < options.kills:
            victim = "worker" if kills.total() % 3 == 2 else "runner"
            folder = create_run(prepared, settings, Path(parent))
            if hit := kill_at(folder, chance.uniform(0, seconds), victim, chance):
                case = (victim, hit[0])
                kills[case] += 1
                orphans[case] += hit[1]
                identical[case] += digest_of(folder) == expected
    print(f"An undisturbed run takes {seconds:.1f} s.\n")
    print("| Killed | During | Kills | Identical results | Processes left behind |\n|---|---|--:|--:|--:|")
    for case in sorted(kills):
        print(f"| {case[0]} | {case[1]} | {kills[case]} | {identical[case]} | {orphans[case]} |")
    print(f"| all | | {kills.total()} | {identical.total()} | {orphans.total()} |")
    return int(identical.total() < kills.total() or orphans.total() > 0)


if __name__ == "__main__":
    sys.exit(main())
