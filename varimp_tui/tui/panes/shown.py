"""What the panes of the Results page share."""

from dataclasses import dataclass

from textual.message import Message

from varimp_tui.api.result import Result
from varimp_tui.core.results.report import Report
from varimp_tui.runs.folder import RunFolder
from varimp_tui.tui.widgets.tabs import Pane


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


class ResultPane(Pane):
    def __init__(self, shown: Shown) -> None:
        super().__init__()
        self.shown = shown

    @property
    def report(self) -> Report:
        return self.shown.result.report
