"""What each worker does when, in a default run with compiled kernels. A dot is idle time.

python benchmarks/timeline.py ../shared/data/real/concrete.csv strength
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from varimp_tui.core.settings.all import Settings
from varimp_tui.parallel.kernels import compile_kernels
from varimp_tui.parallel.local import LocalExecutor
from varimp_tui.pipeline.stages import STAGES, modules_of
from varimp_tui.runs.folder import RunFolder
from varimp_tui.runs.runner import carry_out

WIDTH = 110
# In a process of its own, since workers cannot be forked from one that has used Polars.
CREATE = """
import sys
from varimp_tui.core.settings.all import Settings
from varimp_tui.data.infer.table import read_table
from varimp_tui.data.prepare.training_rows import prepare
from varimp_tui.runs.launch import create_run
settings = Settings(target=sys.argv[2] or None)
print(create_run(prepare(read_table(sys.argv[1], settings), settings), settings).path)
"""


class Recording(LocalExecutor):
    spans: list[tuple[str, str, float, float]]

    def _delegate(self, seat, job, task):
        began = time.perf_counter()
        result = super()._delegate(seat, job, task)
        name = f"{task.function.__module__.split('.')[1]}.{task.function.__name__}"
        self.spans.append((seat.name, name, began, time.perf_counter()))
        return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table")
    parser.add_argument("target", nargs="?", default="")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as runs:
        os.environ["VARIMP_RUNS"] = runs
        path = subprocess.check_output([sys.executable, "-c", CREATE, options.table, options.target], text=True)
        folder, settings = RunFolder(Path(path.strip())), Settings()
        compile_kernels(modules_of(stage for stage in STAGES if stage.wanted(settings)), settings)
        sys.setswitchinterval(0.001)
        with closing(Recording()) as executor:
            executor.spans, began = [], time.perf_counter()
            executor.fork_workers()
            carry_out(folder, executor, threading.Event())
        seconds, report = time.perf_counter() - began, folder.report()
    spent = Counter[str]()
    for _, name, start, end in executor.spans:
        spent[name] += end - start
    letters = {name: chr(ord("a") + at) for at, name in enumerate(spent)}
    for worker in sorted({span[0] for span in executor.spans}):
        line = ["."] * WIDTH
        for _, name, *ends in (span for span in executor.spans if span[0] == worker):
            first, last = (round((each - began) / seconds * WIDTH) for each in ends)
            line[first:last] = letters[name] * (last - first)
        print("".join(line))
    print(", ".join(f"{letters[name]} {name} {total:.2f}" for name, total in spent.items()))
    busy = spent.total() / seconds / executor.capacity()
    search = report.symbolic
    print(f"{seconds:.2f} s, busy {busy:.0%}. The search ended by {search.ended_by} after {search.cascades} cascades:")
    print(f"RMSE {search.rmse:.4g}, {search.chosen.formula}")


if __name__ == "__main__":
    main()
