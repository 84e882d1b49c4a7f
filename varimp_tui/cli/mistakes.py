"""A mistake in a typed formula, as the shell shows it."""

from collections.abc import Iterator
from contextlib import contextmanager

from varimp_tui.core.errors import FormulaError
from varimp_tui.core.text import visible

# How much of a formula is shown on each side of a mistake.
_CONTEXT = 36


@contextmanager
def marking_mistakes(text: str) -> Iterator[None]:
    """With a mark under it."""
    try:
        yield
    except FormulaError as error:
        if error.position is None or not text.strip():
            raise
        from rich.cells import cell_len

        start = max(0, error.position - _CONTEXT)
        before = ("..." if start else "") + visible(text[start : error.position])
        after = visible(text[error.position : error.position + _CONTEXT])
        raise FormulaError(f"{error}\n  {before}{after}\n  {' ' * cell_len(before)}^", error.position) from None
