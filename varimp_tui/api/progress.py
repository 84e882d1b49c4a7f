"""Showing an analysis's progress to whoever waits for it: in a notebook, or on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live

from varimp_tui.core.results.progress import Progress
from varimp_tui.views.layout.lines import as_text
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.themes import current_look
from varimp_tui.views.result.progress import stages_view

Show = Callable[[Progress], None]
_WIDTH = 72


@contextmanager
def progress_display() -> Iterator[Show | None]:
    """It is wiped at the end. None where nobody watches, as in a log."""
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        from IPython.display import display

        output = display({"text/plain": ""}, raw=True, display_id=True)

        def show(progress: Progress) -> None:
            output.update({"text/plain": as_text(stages_view(progress, Look()), _WIDTH)}, raw=True)

        try:
            yield show
        finally:
            output.update({"text/plain": ""}, raw=True)
    elif (terminal := Console(stderr=True)).is_interactive:
        terminal.width, look = min(terminal.width, _WIDTH), current_look()
        with Live(console=terminal, auto_refresh=False, transient=True, redirect_stdout=False) as live:
            yield lambda progress: live.update(stages_view(progress, look), refresh=True)
    else:
        yield None
