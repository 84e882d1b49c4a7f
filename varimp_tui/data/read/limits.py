"""How large a table may be. Past a limit comes a refusal, before the system would kill the process."""

from varimp_tui.core.errors import DataError
from varimp_tui.core.resources import free_memory

MOST_ROWS = 100_000_000
MOST_COLUMNS = 250_000
LONGEST_LINE = 64_000_000
# Between a sheet's table and whatever lies outside it.
MOST_EMPTY_CELLS = 1_000_000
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
