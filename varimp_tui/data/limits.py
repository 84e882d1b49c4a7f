"""How large a table may be. Past a limit comes a refusal, before the system would kill the process."""

import resource
from contextlib import suppress
from pathlib import Path

import psutil

from varimp_tui.core.errors import DataError

MOST_ROWS = 100_000_000
MOST_COLUMNS = 250_000
LONGEST_LINE = 64_000_000
# The table, the array made from it, and room to work on either.
COPIES = 3


class Allowance:
    """The memory that one table may take, measured before any of it is read."""

    def __init__(self) -> None:
        self.memory = free_memory()

    def check(self, rows: float = 0, columns: int = 0, size: float = 0) -> None:
        """Refuse a table of about this many rows, columns and bytes if it is too large."""
        if columns > MOST_COLUMNS:
            raise DataError(f"it has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Save fewer.")
        if rows > MOST_ROWS:
            raise DataError(f"it has about {rows:,.0f} rows, and the limit is {MOST_ROWS:,}. Take a sample.")
        needed = COPIES * max(size, 8 * rows * columns)
        if needed > self.memory:
            raise DataError(
                f"it needs {needed / 1e9:,.2f} GB of memory or more, and this process may use "
                f"{self.memory / 1e9:,.2f} GB. Take a sample of the rows, or ask for more memory."
            )


def free_memory() -> int:
    """Bytes left under the tightest of the machine's memory, its control groups and `ulimit -v`."""
    own = psutil.Process().memory_info()
    room = [psutil.virtual_memory().available, *(limit - own.rss for limit in _control_group_limits())]
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space != resource.RLIM_INFINITY:
        room.append(address_space - own.vms)
    return max(0, min(room))


def _control_group_limits(
    membership: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> list[int]:
    """Containers and schedulers may set the limit on any group above the process's own."""
    limits = []
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):
                name = "memory.limit_in_bytes" if controllers else "memory.max"
                limits.append(int((root / controllers / folder / name).read_text()))
    return limits
