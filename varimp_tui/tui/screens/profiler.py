"""The page on which settings are moved, and the prediction follows."""

from __future__ import annotations

import re
from functools import partial
from keyword import iskeyword
from threading import Lock
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from rich.console import RenderableType
from textual.app import ComposeResult
from textual.binding import BindingType

from varimp_tui.api.decisions import goal_of, outlook_of, refuse_without_drivers, with_cautions
from varimp_tui.api.result import Result
from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import DataError, UsageError
from varimp_tui.data.names import quoted
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.decisions.optimum import optimum
from varimp_tui.decisions.profiler import Profiler
from varimp_tui.syntax.printing import name_text
from varimp_tui.tui.actions import action
from varimp_tui.tui.background import in_thread
from varimp_tui.tui.dialogs import Choice, Prompt, pick
from varimp_tui.tui.panes.shown import cause_note
from varimp_tui.tui.screens.deciding import FindingScreen, ask_for_experiments
from varimp_tui.tui.widgets.view import View
from varimp_tui.tui.workbench import WorkbenchPage
from varimp_tui.views.decisions.optimum import optimum_blocks, setting_text
from varimp_tui.views.decisions.profiler import profiler_view
from varimp_tui.views.layout.look import Look
from varimp_tui.views.page.terminal import drawing

if TYPE_CHECKING:
    from varimp_tui.core.results.decisions import Optimum
    from varimp_tui.decisions.goal import Goal

_GOAL = re.compile(r"\s*(max|min)(?:imi[sz]e)?\s+(.*?)(?:\s+(?:if|with|subject to)\s+(.*))?", re.IGNORECASE)


class Moment(NamedTuple):
    point: Array
    held: frozenset[int] = frozenset()


def profiler_of(result: Result) -> Profiler:
    refuse_without_drivers(result)
    return Profiler(outlook_of(result), result.stored.recipe)


class ProfilerScreen(WorkbenchPage):
    """Each curve is the prediction along one setting, with the others as they are. All are on one scale, so a flat one
    matters little here. A faint part is unlike every row of the table. In a mixture, the other parts keep the total.
    The best settings stay among combinations like the table's rows, and leave alone what is held."""

    SECTION = "results"
    BINDINGS: ClassVar[list[BindingType]] = [
        action("right,l", "nudge(1)", "Raise", "Raise the setting."),
        action("left,h", "nudge(-1)", "Lower", "Lower the setting.", show=False),
        action("down,j,tab", "select(1)", "Next", "Go to the next setting."),
        action("up,k,shift+tab", "select(-1)", "Previous", "Go to the previous setting.", show=False),
        action("b", "optimize", "Best", "Move to the best settings for the goal."),
        action("g", "goal", "Goal", "Say what to maximize or minimize, and under what conditions."),
        action("d", "details", "Details", "Show how far each of the best settings can move, and any warnings."),
        action("x", "suggest", "Trials", "Write the next experiments toward the goal to a file."),
        action("space", "hold", "Hold", "Keep the setting as it is when the best are sought, or free it."),
        action("enter", "type", "Type", "Type a value for the setting."),
        action("u", "undo", "Undo", "Take back the last change.", show=False),
        action("C", "choose_class", "Class", "Choose the class whose probability is shown.", show=False),
    ]

    def __init__(self, result: Result, profiler: Profiler, row: int | None = None, name: str = "") -> None:
        super().__init__()
        self._result, self._profiler, self._data = result, profiler, result.stored.data
        self._columns, self._label = profiler.region.columns, self._data.positive
        self._cursor = next((at for at, each in enumerate(self._columns) if self._data.names[each] == name), 0)
        self._history = [Moment(profiler.start(row))]
        # Formulas print Python's keywords in backticks, but `yield` may be typed without.
        target = self._data.target
        self._goal_text = f"maximize {target if iskeyword(target) else name_text(target)}"
        self._optimum: Optimum | None = None
        self._view, self._working = View("Profiler", fit=True, focus=False), Lock()

    def body(self) -> ComposeResult:
        note = View(focus=False, classes="footnote")
        note.show(partial(cause_note, self._result))
        yield from (self._view, note)

    def on_mount(self) -> None:
        self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        needs = {"undo": self._history[1:], "choose_class": self._data.classes[2:], "details": self._optimum}
        return bool(needs.get(action, True))

    def action_select(self, direction: int) -> None:
        self._cursor = (self._cursor + direction) % len(self._columns)
        self._show()

    def action_nudge(self, steps: int) -> None:
        point, held = self._history[-1]
        self._move(self._profiler.stepped(point, self._columns[self._cursor], steps, held))

    def action_hold(self) -> None:
        point, held = self._history[-1]
        self._history.append(Moment(point, held ^ {self._columns[self._cursor]}))
        self._show()

    def action_undo(self) -> None:
        self._history.pop()
        self._show()

    def action_type(self) -> None:
        (point, held), column = self._history[-1], self._columns[self._cursor]
        own, now = self._data.inputs[column], setting_text(self._profiler.region.place(column, point[column]))

        def use(value: float) -> None:
            self._move(self._profiler.set_to(point, column, value, held))

        async def read(typed: str) -> None:
            mistake = UsageError(f"{quoted(typed)} is no value of {quoted(own.name)}. Type one like {quoted(now)}.")
            recipe = self._result.stored.recipe
            steady = recipe.model_copy(update={"history": None, "keeps_gaps": True})
            try:
                new = await in_thread(apply_recipe, steady, {own.name: [typed.strip() or None]}, [own.name])
            except DataError:
                raise mistake from None
            if new.gaps is not None and new.gaps[0, column]:
                raise mistake
            use(new.x[0, column])

        if own.levels:
            pick(self.app, own.name, [*map(Choice, own.levels)], use, int(point[column]))
        else:
            self.app.push_screen(Prompt(own.name, now, read, select=True))

    def action_choose_class(self) -> None:
        def use(label: int) -> None:
            self._label = label
            self._goal_text = f"maximize {name_text('p_' + self._data.classes[label])}"
            self._show()

        pick(self.app, "Class", [*map(Choice, self._data.classes)], use, self._label)

    def action_goal(self) -> None:
        hint = "Such as: minimize cost/yield if purity >= 95 and temperature < 200"
        self.app.push_screen(Prompt("Goal", self._goal_text, self._optimize, hint, select=True))

    def action_optimize(self) -> None:
        self.app.hold_keys(self.attempt(self._optimize, self._goal_text))

    def action_details(self) -> None:
        if self._optimum:
            self.app.push_screen(
                FindingScreen("Best settings", drawing(optimum_blocks, self._result.report, self._optimum))
            )

    def action_suggest(self) -> None:
        ask_for_experiments(self.app, self._result, self._goal(self._goal_text))

    def _goal(self, text: str) -> Goal:
        if not (parts := _GOAL.fullmatch(text.strip())):
            raise UsageError(f"Begin with maximize or minimize, as in: maximize {name_text(self._data.target)}")
        maximize, minimize = (parts[2], None) if parts[1].lower() == "max" else (None, parts[2])
        return goal_of(self._result, maximize, minimize, [parts[3]] if parts[3] else [])

    async def _optimize(self, text: str) -> None:
        def search() -> tuple[Optimum, Array]:
            with self._working:
                region = self._profiler.region_toward(goal, *self._history[-1])
                return optimum(self._profiler.outlook, goal, region)

        goal = self._goal(text)
        with self.status.busy("Seeking the best settings…"):
            found, point = await in_thread(search)
        self._optimum = with_cautions(self._result.report, found)
        self._goal_text, self._label = text.strip(), goal.label
        self._move(point)
        if self._optimum.unmet:
            self.status.complain(self._optimum.warnings[0])

    def _move(self, point: Array) -> None:
        self._history.append(Moment(point, self._history[-1].held))
        self._show()

    def _show(self) -> None:
        (point, held), cursor, label = self._history[-1], self._cursor, self._label

        def drawn(look: Look) -> RenderableType:
            with self._working:
                return profiler_view(self._result.report, self._profiler.profile(point, held, label), cursor, look)

        self._view.show(drawn)
        self.status.describe(f"Goal: {self._goal_text}")
        self.refresh_bindings()
