"""The view of how each driver acts, alone and in pairs."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from rich.console import RenderableType
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from varimp_tui.api.result import Result
from varimp_tui.core.results.report import headline_measures
from varimp_tui.tui.actions import action
from varimp_tui.tui.advice import in_app
from varimp_tui.tui.panes.models import stored_forest
from varimp_tui.tui.panes.shown import Rerun, ResultPane, cause_note
from varimp_tui.tui.widgets.rows import Column, Heading, Rows
from varimp_tui.tui.widgets.view import View
from varimp_tui.views.charts.terminal import chart
from varimp_tui.views.layout.lines import message
from varimp_tui.views.layout.look import Look
from varimp_tui.views.page.blocks import Figure
from varimp_tui.views.page.terminal import drawing
from varimp_tui.views.result.curves import delayed, effect_figure, every_curve, pair_figure, response_figure
from varimp_tui.views.result.effects import aspect_title, no_effects, pair_title
from varimp_tui.views.result.fit import dependence_plot
from varimp_tui.views.result.importance import joint_ranking
from varimp_tui.views.result.status import absence

_OFFER = "Press c to run again with it as a column."


class Entry(NamedTuple):
    name: str
    title: str
    aside: str
    draw: Callable[[Look], RenderableType]
    # The value of --column that it offers.
    column: str | None = None


def _drawn(figure: Callable[..., Figure], *arguments: object) -> Callable[[Look], RenderableType]:
    return drawing(lambda: [figure(*arguments)])


@lru_cache(maxsize=64)
def _dependence(result: Result, name: str, look: Look) -> RenderableType:
    if (forest := stored_forest(result)) is None:
        return message(absence(result.report, "forest"), look)
    data = result.stored.data
    column = data.names.index(name)
    return chart(dependence_plot(*forest.partial_dependence(data, column), data, column), look)


class EffectsPane(ResultPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("c", "add_column", "Add column", "Run again with the pair's ratio or product as a further column.")
    ]

    def compose(self) -> ComposeResult:
        self._entries: Rows[Entry] = Rows([Column("", lambda entry: entry.name, 4, 60)], "Input", id="names")
        self._chart, self._note = View("Effect", fit=True, focus=False), View(focus=False, classes="footnote")
        yield Horizontal(self._entries, self._chart)
        yield self._note

    def update(self) -> None:
        result, report = self.shown.result, self.report
        drivers = [
            Entry(
                aspect_title(name, aspect),
                "Effect",
                "90% band · one scale for all",
                _drawn(effect_figure, report, name, effect, aspect),
            )
            for name, aspect, effect in every_curve(report)
        ]
        delays = [
            Entry(f"{name} (delay)", "Response in time", "", _drawn(response_figure, report, name, effect))
            for name, effect in delayed(report).items()
        ]
        pairs = [
            Entry(pair_title(pair), "Pair", "", _drawn(pair_figure, report, pair, _OFFER), pair.column)
            for pair in report.interactions or ()
        ]
        ranked = joint_ranking(report, headline_measures(report)) or report.data.inputs
        others = [
            Entry(name, "Partial dependence", "unreliable if inputs are correlated", partial(_dependence, result, name))
            for name in ranked
            if name not in (report.effects or ()) and (report.forest or not drivers)
        ]
        items: list[Entry | Heading] = [*drivers]
        for title, entries in ("Delays", delays), ("Pairs", pairs), ("Other inputs", others):
            items += [Heading(title), *entries] if entries and drivers else entries
        self._entries.fit_width(max(cell_len(entry.name) for entry in (*drivers, *delays, *pairs, *others)))
        self._entries.fill(items)
        self._note.show(partial(cause_note, result) if drivers else partial(message, in_app(no_effects(report))))

    def on_rows_moved(self) -> None:
        if entry := self._entries.current:
            self._chart.entitle(entry.title, entry.aside)
            self._chart.show(entry.draw)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool((entry := self._entries.current) and entry.column)

    def action_add_column(self) -> None:
        if (entry := self._entries.current) and entry.column:
            self.post_message(Rerun(entry.column))
