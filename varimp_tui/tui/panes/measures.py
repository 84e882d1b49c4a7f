"""The importance measures: two side by side, every method in one table, and each on its own."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from varimp_tui.core.results.importance import measure
from varimp_tui.core.results.report import Report, headline_measures
from varimp_tui.tui.actions import action
from varimp_tui.tui.panes.shown import ResultPane
from varimp_tui.tui.widgets.rows import Column, Rows
from varimp_tui.tui.widgets.view import View
from varimp_tui.views.layout import lines as layout
from varimp_tui.views.page.blocks import Blocks
from varimp_tui.views.page.terminal import drawing
from varimp_tui.views.result.agreement import agreement_blocks, compared_measures
from varimp_tui.views.result.importance import NO_RANKING, SHARES, one_measure, side_by_side

_BOTH, _ALL = "Side by side", "Every method"


def _page_of(report: Report, name: str, cursor: int | None) -> Blocks:
    if name == _BOTH:
        return [side_by_side(report, cursor)]
    return agreement_blocks(report, cursor) if name == _ALL else one_measure(report, name, cursor)


class MeasuresPane(ResultPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("n", "scroll_inputs(1)", "Next inputs", "Show less important inputs."),
        action("p", "scroll_inputs(-1)", "Previous inputs", "Show more important inputs.", show=False),
    ]
    _page = 0

    def compose(self) -> ComposeResult:
        self._measures: Rows[str] = Rows([Column("", lambda name: measure(name).title, 4, 30)], "Measure", id="names")
        self._chart, self._note = View("Shares", fit=True, focus=False), View(focus=False, classes="footnote")
        yield Horizontal(self._measures, self._chart)
        yield self._note

    def update(self) -> None:
        report = self.report
        overviews = [_BOTH] * (len(headline_measures(report)) > 1) + [_ALL] * (len(compared_measures(report)) > 2)
        names = [*overviews, *report.importance]
        self._measures.fit_width(max((len(measure(name).title) for name in names), default=8))
        self._measures.fill(names)
        self._note.show(partial(layout.message, SHARES))

    def on_rows_moved(self) -> None:
        self._page = 0
        self.action_scroll_inputs(0)

    def action_scroll_inputs(self, direction: int) -> None:
        report, name = self.report, self._measures.current
        if name is None:
            self._chart.say(NO_RANKING)
            return
        ranked = report.importance.get(name) or report.importance[headline_measures(report)[0]]
        step, last = max(1, self._chart.size.height - 8), len(ranked) - 1
        self._page = max(0, min(self._page + direction, last // step))
        # The chart centres on its cursor.
        cursor = min(self._page * step + step // 2, last) if self._page else None
        self._chart.show(drawing(_page_of, report, name, cursor))
