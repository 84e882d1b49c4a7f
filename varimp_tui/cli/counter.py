"""A count of the rows that are done, on stderr, once the work turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from varimp_tui.cli.output import tell

_QUIET_SECONDS = 2.0


@contextmanager
def counting(verb: str) -> Iterator[Callable[[int, int], None]]:
    """A terminal gets one line that is wiped at the end, and a log a line for each quarter."""
    began, shown, quarters = time.monotonic(), "", 0

    def count(done: int, rows: int) -> None:
        nonlocal shown, quarters
        if time.monotonic() - began < _QUIET_SECONDS or done == rows:
            return
        if sys.stderr.isatty():
            print(shown := f"\r{verb} {done:,} of {rows:,} rows", end="", file=sys.stderr, flush=True)
        elif 4 * done // rows >= quarters:
            quarters = 4 * done // rows + 1
            tell(f"{verb} {done:,} of {rows:,} rows")

    try:
        yield count
    finally:
        print(shown and f"\r{' ' * len(shown)}\r", end="", file=sys.stderr, flush=True)
