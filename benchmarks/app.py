"""The app in a real pseudo-terminal: its start, how soon it answers keys during a run, and what it sends.

    python benchmarks/app.py --data ../shared/data [--only start|run] [--size 200x60]

The run is on Tower, with every CPU, and is stopped once it has been measured. Takes about a minute, with the kernels
compiled. Needs pexpect and pyte, which are in the `test` extra.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pexpect
import pyte

VARIMP = [sys.executable, "-m", "varimp_tui"]
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    def compose(self):
        yield Static("An empty app")

Empty().run()
"""
# Each key, what kind of key it is, and the text that shows it has been answered.
ROUND = [
    ("?", "open or close help", "A run is a process"),
    ("?", "open or close help", "s Stop"),
    ("1", "change page", "[Columns]"),
    ("k", "move the cursor", "› ● input   x25"),
    ("j", "move the cursor", "› ◆ target"),
    ("3", "change page", "Provisional ranking"),
]


class Terminal:
    def __init__(self, child: pexpect.spawn, columns: int, rows: int) -> None:
        self.child = child
        self._screen = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self._screen)

    def listen(self, seconds: float) -> list[tuple[float, bytes]]:
        """All that arrives in this time, with when it did."""
        chunks, end = [], time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            try:
                chunk = self.child.read_nonblocking(1 << 20, left)
            except pexpect.TIMEOUT:
                break
            chunks.append((time.perf_counter(), chunk))
        return chunks

    def arrival_of(self, text: str, patience: float = 600) -> float:
        """When the output came that put `text` on the screen. It is interpreted afterwards, as that takes time."""
        deadline, found = time.perf_counter() + patience, None
        while found is None:
            if time.perf_counter() > deadline:
                raise SystemExit("\n".join([f"Never saw {text!r} in:", *self._screen.display]))
            for moment, chunk in self.listen(0.5):
                self._stream.feed(chunk)
                if found is None and self.shows(text):
                    found = moment
            if found is None and self.shows(text):
                found = time.perf_counter()
        return found

    def shows(self, text: str) -> bool:
        return any(text in line for line in self._screen.display)

    def answer_time(self, key: str, text: str) -> float:
        began = time.perf_counter()
        self.child.send(key)
        return self.arrival_of(text) - began

    def traffic(self, seconds: int) -> list[int]:
        """The bytes of each second."""
        began, sent = time.perf_counter(), Counter[int]()
        for moment, chunk in self.listen(seconds):
            sent[int(moment - began)] += len(chunk)
            self._stream.feed(chunk)
        return [sent[second] for second in range(seconds)]


@contextmanager
def terminal(command: list[str], size: tuple[int, int]) -> Iterator[Terminal]:
    child = pexpect.spawn(command[0], command[1:], dimensions=size[::-1])
    child.delaybeforesend = None
    try:
        yield Terminal(child, *size)
    finally:
        child.close(force=True)


def seconds_until(command: list[str], text: str, size: tuple[int, int]) -> float:
    began = time.perf_counter()
    with terminal(command, size) as screen:
        screen.child.expect_exact(text.encode(), timeout=60)
        return time.perf_counter() - began


def measure_start(tower: Path, size: tuple[int, int], repeats: int) -> Iterator[tuple[str, str, str]]:
    starts = {
        "An empty Textual app": ([sys.executable, "-c", EMPTY_APP], "An empty app"),
        "First screen of `varimp`": (VARIMP, "Choose a table"),
        "First screen of `varimp tower.csv`": ([*VARIMP, str(tower)], "Studies"),
        "Tower's columns on the screen": ([*VARIMP, str(tower)], "towerResponse"),
    }
    # Interleaved, so that a drift of the machine's speed falls on all alike.
    times = [[seconds_until(*start, size) for start in starts.values()] for _ in range(repeats)]
    medians = [statistics.median(column) for column in zip(*times, strict=True)]
    for name, median in zip(starts, medians, strict=True):
        yield name, f"{median:.2f} s, {median / medians[0]:.2f}×", "at most 2×" if name.startswith("First") else ""
    log = subprocess.run([sys.executable, "-X", "importtime", *VARIMP[1:], "--help"], capture_output=True, text=True)
    modules = {line.rpartition("|")[2].strip() for line in log.stderr.splitlines()}
    heavy = sorted(modules & {"numba", "polars", "sympy", "numpy"})
    yield "Of numba, Polars, SymPy and NumPy, `varimp --help` imports", ", ".join(heavy) or "none", "none"


def measure_run(tower: Path, size: tuple[int, int], repeats: int) -> Iterator[tuple[str, str, str]]:
    command = [*VARIMP, str(tower), "--target", "towerResponse", "--methods", "forest,symbolic", "--time", "600"]
    with terminal(command, size) as screen:
        try:
            screen.arrival_of("Press r to run.")
            screen.answer_time("r", "Forest shuffle")
            busy = screen.traffic(4 * repeats)
            answers = defaultdict(list)
            for key, kind, text in ROUND * repeats:
                answers[kind].append(1000 * screen.answer_time(key, text))
        finally:
            subprocess.run([*VARIMP, "stop", "last"], capture_output=True)
        screen.arrival_of("Partial: stopped.")
        screen.traffic(3)
        idle = screen.traffic(5)
    for kind, waits in answers.items():
        figures = f"median {statistics.median(waits):.0f} ms, worst {max(waits):.0f} ms"
        yield f"During a run, a key to {kind}", figures, "at most 100 ms"
    figures = f"{statistics.mean(busy) / 1000:.1f} kB/s, worst second {max(busy) / 1000:.1f} kB"
    yield "Output during a run", figures, "under 20 kB/s"
    yield "Output in 5 idle seconds", f"{sum(idle)} bytes", "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds case/tower.csv")
    parser.add_argument("--only", choices=["start", "run"])
    parser.add_argument("--size", default="120x40", help="of the terminal")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    columns, rows = map(int, options.size.split("x"))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"VARIMP_RUNS": f"{scratch}/runs", "XDG_CONFIG_HOME": scratch}
        os.environ |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", "PYTHONUTF8": "1"}
        # Without bytecode, every start would measure the compiler.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        print(f"| At {columns}×{rows} | Measured | Aim |\n|---|---|---|")
        for part, measure in {"start": measure_start, "run": measure_run}.items():
            if options.only in (None, part):
                for row in measure(options.data / "case" / "tower.csv", (columns, rows), options.repeats):
                    print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
