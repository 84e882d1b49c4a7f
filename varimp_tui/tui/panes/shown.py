"""What the panes of the Results page share."""

from dataclasses import dataclass

from rich.console import RenderableType
from textual.message import Message

from varimp_tui.api.result import Result
from varimp_tui.core.results.report import Report
from varimp_tui.data.designs import is_designed
from varimp_tui.runs.folder import RunFolder
from varimp_tui.tui.widgets.tabs import Pane
from varimp_tui.views.layout.lines import message
from varimp_tui.views.layout.look import Look
from varimp_tui.views.result.effects import on_cause


@dataclass
class Shown:
    folder: RunFolder
    # Replaced whenever a running run has more to report.
    result: Result


@dataclass
class Rerun(Message):
    """Asks the page to run again with this derived column."""

    column: str


@dataclass
class OpenProfiler(Message):
    """Asks the page for the profiler at a row of the run, with the cursor on this input."""

    row: int
    name: str


@dataclass
class AskWhy(Message):
    """Asks the page to say what this input does."""

    name: str


class ResultPane(Pane):
    def __init__(self, shown: Shown) -> None:
        super().__init__()
        self.shown = shown

    @property
    def report(self) -> Report:
        return self.shown.result.report


def cause_note(result: Result, look: Look) -> RenderableType:
    """Whether its effects are causes. That takes the run's rows."""
    return message(on_cause(is_designed(result.stored.data)), look)
