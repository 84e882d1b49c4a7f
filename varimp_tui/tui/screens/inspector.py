"""The expression inspector."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from functools import cache, partial
from typing import ClassVar

from rich.console import Group
from textual import getters
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.message import Message
from textual.worker import Worker

from varimp_tui.core.errors import FormulaError, VarimpError
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.settings.base import SamplingSettings
from varimp_tui.core.settings.choices import MEANINGS
from varimp_tui.core.settings.shapes import choices_of
from varimp_tui.core.text import count
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.data.prepare.recipe import Recipe
from varimp_tui.expression.algebra import SECONDS, simplify_deeply
from varimp_tui.expression.behaviour import fit_of
from varimp_tui.expression.calculus import derive, eliminate
from varimp_tui.expression.editing import Step
from varimp_tui.expression.error_functions import ERROR_FUNCTIONS
from varimp_tui.expression.fitting.form import Form
from varimp_tui.expression.fitting.named import NamedFit
from varimp_tui.expression.fitting.signs import plain_signs
from varimp_tui.expression.importance import formula_importance
from varimp_tui.expression.refit import refit, refit_warnings
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Constant, Expression, variables
from varimp_tui.tui.actions import action
from varimp_tui.tui.background import explained, in_thread
from varimp_tui.tui.dialogs import Choice, pick
from varimp_tui.tui.page import Page
from varimp_tui.tui.screens.inspector_export import ask_export
from varimp_tui.tui.screens.inspector_field import FormulaField
from varimp_tui.tui.screens.inspector_fit import ask_groups, fitted_step, read_typed
from varimp_tui.tui.typeahead import OrderedKeys
from varimp_tui.tui.widgets.tabs import Tabs
from varimp_tui.tui.widgets.view import View
from varimp_tui.tui.workbench import Choose
from varimp_tui.views import expression as views
from varimp_tui.views.fitting import fitting_view

_EMPTY = "Type a formula and press Enter. Tab completes the names of columns and functions."
_SLOPE = "A derivative is a slope, not a prediction of the target. Response draws it, and u goes back."
_NO_DATA = "This needs data. Press o to open a table, choose its target, and come back."


class InspectorScreen(Page):
    """Take a formula apart. Derive and Eliminate act on the variable in brackets, and every change can be undone.

    Write + - * / and ^ or **. A name that is not a plain word stands in backticks, and a category's level is
    (sex == "M"). Any other name is a constant, and is fitted: Vmax*c/(K + c). Errors are measured on the rows
    shown, so after a refit they are too optimistic.
    """

    app = getters.app(OrderedKeys)
    SECTION = "inspector"
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    InspectorScreen #formula { height: 5; padding: 0 1; }
    InspectorScreen #formula View { height: 1; }
    InspectorScreen Tabs View { margin: 1 0 0 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        action("i,enter", "edit", "Edit", "Change the formula by hand."),
        action("b", "choose_groups", "By group", "Fit the named constants for each group, and test which differ."),
        action("d", "derive", "Derive", "Take the partial derivative by the chosen variable."),
        action("x", "eliminate", "Eliminate", "Strike the chosen variable out of the formula."),
        action("u,ctrl+z", "undo", "Undo", "Take back the last change."),
        action("f", "refit", "Refit", "Fit the formula's constants to the data."),
        action("s", "simplify", "Simplify", "Let SymPy look for a simpler form."),
        action("r", "evolve", "Evolve", "Start a run whose search begins from this formula."),
        action("a", "adopt", "Adopt", "Refit this formula and make it that of the run in view.", show=False),
        action("e", "export", "Export", "Write the formula as Python, LaTeX, C or a spreadsheet formula."),
        action("v", "choose_variable", "Variable", "Choose the variable to derive by or eliminate.", show=False),
        action("n", "step_variable(1)", "Next variable", "Choose the next variable.", show=False),
        action("p", "step_variable(-1)", "Previous variable", "Choose the previous variable.", show=False),
        action(
            "m",
            "choose_error",
            "Error function",
            "Measure under SSE, RMSE, 1 − R² or the scale-free 1 − r².",
            show=False,
        ),
        action(
            "L", "choose_loss", "Loss", "Choose how errors count in a refit: squared, relative or robust.", show=False
        ),
        action("U,ctrl+y", "redo", "Redo", "Make the change that was undone again.", show=False),
        action("c", "copy", "Copy", "Copy the formula to the clipboard.", show=False),
    ]

    class Evolve(Message):
        def __init__(self, formula: str) -> None:
            super().__init__()
            self.formula = formula

    def __init__(
        self, formula: str = "", data: Dataset | None = None, loss: str = "squared", recipe: Recipe | None = None
    ) -> None:
        super().__init__()
        self._data, self._recipe = data, recipe
        self._loss = loss
        self._label = data.classes[1] if data and data.classes else None
        self._steps: list[Step] = []
        self._undone: list[Step] = []
        self._variable = ""
        # The typed text that the message in the status bar is about.
        self._refused: str | None = None
        self._error = "sse"
        # Keys take effect in the order they were pressed, each on the result of the one before.
        self._turn = asyncio.Lock()
        self._stop_sympy = threading.Event()
        self._opening = formula
        self._field = FormulaField(self._inputs)
        self._facts, self._strip = View(focus=False), View(focus=False)
        self._panes = {
            name: View(fit=name in ("Fit", "Response")) for name in ("Formula", "Tree", "Measures", "Fit", "Response")
        }
        self._tabs = Tabs({name: partial(self._panes.__getitem__, name) for name in self._panes})

    def body(self) -> ComposeResult:
        with Vertical(id="formula", classes="panel"):
            yield from (self._field, self._strip, self._facts)
        yield self._tabs

    def on_mount(self) -> None:
        self.watch(self._field, "selection", self._show_strip)
        self._show()
        self.set_focus(self._field)
        if self._opening:
            self._field.value = self._opening
            self._accept("Opened", self._opening)

    def on_unmount(self) -> None:
        self._stop_sympy.set()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if (self._label and action == "choose_loss") or (action == "edit" and self.focused is self._field):
            return False
        if action == "choose_groups":
            return self._named is not None
        predicts = self._data is not None and not self._is_derivative
        return predicts or action not in ("refit", "choose_error", "choose_loss", "evolve", "adopt")

    @property
    def _is_derivative(self) -> bool:
        return bool(self._steps) and self._steps[-1].is_derivative

    @property
    def _named(self) -> NamedFit | None:
        return self._steps[-1].named if self._steps else None

    @property
    def _tree(self) -> Expression:
        if not self._steps:
            raise FormulaError("There is no formula yet. Press i to type one.")
        return self._steps[-1].tree

    def _inputs(self) -> tuple[Input, ...]:
        if self._data:
            return self._data.inputs
        return tuple(Input(name) for name in variables(self._tree)) if self._steps else ()

    def action_edit(self) -> None:
        self.set_focus(self._field)
        self._field.action_end()

    def action_leave_field(self) -> None:
        self.status.complain("")
        self.set_focus(self._panes[self._tabs.current])
        if self._steps:
            self._show_line()

    def on_input_changed(self) -> None:
        if self.focused is self._field and self._field.value != self._refused:
            self._field.point_at(None)
            self.status.complain("")
        self._show_strip()

    def on_input_submitted(self, event: FormulaField.Submitted) -> None:
        self._accept("Typed", event.value)

    def on_descendant_focus(self) -> None:
        self._show_strip()

    def _accept(self, title: str, text: str) -> None:
        try:
            typed = read_typed(text, self._data)
        except FormulaError as error:
            self._refuse(text, error)
            return
        if not self._steps:
            self._panes["Formula"].say("Typesetting…")
        self.set_focus(self._panes[self._tabs.current])
        if isinstance(typed, Form):
            self._in_turn(partial(self._fit_named, typed, self._named.report.by if self._named else None, text))
        else:
            self._in_turn(partial(self._advance, title, typed, is_derivative=False))

    def _refuse(self, text: str, error: VarimpError) -> None:
        """The text stays in the field, to be mended."""
        self.set_focus(self._field)
        self._field.value = self._refused = text
        self._field.point_at(error.position if isinstance(error, FormulaError) else None)
        self.status.complain(explained(error))

    async def _fit_named(self, form: Form, by: str | None, typed: str = "") -> None:
        assert self._data
        self.status.describe("Fitting…")
        try:
            step = await in_thread(fitted_step, self._data, form, by, self._loss)
        except VarimpError as error:
            self._show()
            if not typed:
                raise
            self._refuse(typed, error)
            return
        self._steps.append(step)
        self._undone.clear()
        self._show()
        await self._tabs.show("Fit")
        if self.focused is not self._field:
            self.set_focus(self._panes["Fit"])

    def action_choose_groups(self) -> None:
        def choose() -> None:
            if self._data and (named := self._named):
                ask_groups(
                    self.app, self._data, named, lambda by: self._in_turn(partial(self._fit_named, named.form, by))
                )

        self.app.hold_keys(self._in_turn(choose))

    def _in_turn(self, job: Callable[[], Awaitable[object] | None]) -> Worker[None]:
        """Do `job` after those before it. It cuts SymPy short, so that no key waits for seconds."""
        self._stop_sympy.set()

        async def waiting() -> None:
            async with self._turn:
                if pending := job():
                    await pending

        return self.attempt(waiting)

    async def _advance(
        self, title: str, tree: Expression, unchanged: str = "", is_derivative: bool | None = None
    ) -> None:
        """By default, the new formula is a derivative if the last one was."""
        is_derivative = self._is_derivative if is_derivative is None else is_derivative
        if self._steps and to_text(tree) == to_text(self._tree) and not (self._named and title == "Typed"):
            if unchanged:
                self.app.notify(unchanged)
        else:
            fit = await in_thread(fit_of, tree, self._data) if self._data and not is_derivative else None
            self._steps.append(Step(title, tree, fit, is_derivative))
            self._undone.clear()
        self._show()

    def _chosen(self) -> str:
        if not variables(self._tree):
            raise FormulaError("The formula has no variable left. Press u to undo.")
        return self._variable

    def action_choose_variable(self) -> None:
        def choose() -> None:
            at, names = variables(self._tree).index(self._chosen()), variables(self._tree)
            pick(self.app, "Variable", [*map(Choice, names)], lambda index: self._use_variable(names[index]), at)

        self.app.hold_keys(self._in_turn(choose))

    def action_step_variable(self, direction: int) -> None:
        def step() -> None:
            names = variables(self._tree)
            self._use_variable(names[(names.index(self._chosen()) + direction) % len(names)])

        self._in_turn(step)

    def _use_variable(self, name: str) -> None:
        self._variable = name
        self._show_strip()
        self._show_response()

    def action_derive(self) -> None:
        async def job() -> None:
            name = self._chosen()
            derivative = await in_thread(derive, self._tree, name)
            await self._advance(f"Derived by {name}", derivative, "The formula is its own derivative.", True)

        self._in_turn(job)

    def action_eliminate(self) -> None:
        async def job() -> None:
            name = self._chosen()
            rest = eliminate(self._tree, name)
            if rest == Constant(0.0):
                self.app.notify(f"Nothing is left without {name}, so the formula is 0.")
            await self._advance(f"Eliminated {name}", rest)

        self._in_turn(job)

    def action_refit(self) -> None:
        async def job() -> None:
            assert self._data
            if self._named:
                await self._fit_named(self._named.form, self._named.report.by)
                return
            fitted = await in_thread(refit, self._tree, self._data, self._loss)
            if warnings := await in_thread(refit_warnings, fitted, self._data):
                self.app.notify(" ".join(warnings), severity="warning")
            await self._advance("Refitted", plain_signs(fitted.tree), "No change of the constants fits better.")

        self._in_turn(job)

    def action_simplify(self) -> None:
        async def job() -> None:
            tree = self._tree
            self.status.describe(f"SymPy is working, for {SECONDS:g} seconds at most. Another change stops it.")
            simplest, timed_out = await in_thread(simplify_deeply, tree, self._data, SECONDS, stop)
            await self._advance("Simplified", simplest, f"No simpler form was found{' in time' * timed_out}.")

        self._in_turn(job)
        stop = self._stop_sympy = threading.Event()

    def action_undo(self) -> None:
        self._in_turn(partial(self._move, self._steps, self._undone, 1, "There is nothing to undo."))

    def action_redo(self) -> None:
        self._in_turn(partial(self._move, self._undone, self._steps, 0, "There is nothing to redo."))

    def _move(self, source: list[Step], target: list[Step], kept: int, otherwise: str) -> None:
        if len(source) <= kept:
            self.app.notify(otherwise)
        else:
            target.append(source.pop())
            self._show()

    def action_choose_error(self) -> None:
        names = list(ERROR_FUNCTIONS)

        def use(index: int) -> None:
            self._error = names[index]
            self._show_measures()
            self.attempt(self._tabs.show, "Measures")

        choices = [Choice(name, ERROR_FUNCTIONS[name].title) for name in names]
        pick(self.app, "Error function", choices, use, names.index(self._error))

    def action_choose_loss(self) -> None:
        names = choices_of(Settings.model_fields["loss"])

        def use(index: int) -> None:
            self._loss = names[index]
            self._show()

        pick(
            self.app,
            "Refit under the loss",
            [Choice(name, MEANINGS["loss"][name]) for name in names],
            use,
            names.index(self._loss),
        )

    def action_adopt(self) -> None:
        def adopt() -> None:
            self.post_message(Choose(to_text(self._tree), self._label))

        self._in_turn(adopt)

    def action_evolve(self) -> None:
        def start() -> None:
            self.post_message(self.Evolve(to_text(self._tree)))

        self._in_turn(start)

    def action_copy(self) -> None:
        def copy() -> None:
            self.app.copy_to_clipboard(to_text(self._tree))
            self.app.notify("The formula was sent to the terminal's clipboard.")

        self._in_turn(copy)

    def action_export(self) -> None:
        self._in_turn(lambda: ask_export(self.app, self._tree, self._data.inputs if self._data else (), self._recipe))

    def _show(self) -> None:
        data = self._data
        about = (
            data and f"{data.target}: errors on the {count(data.rows, 'row')} of the fit. Loss: {self._loss} (key L)."
        )
        if data and self._label:
            about = f"Log-odds of {self._label} over {count(data.rows, 'row')}. Errors are of the probabilities."
        if self._is_derivative:
            about = "A derivative is a slope, so it is not scored against the target."
        self.refresh_bindings()
        self.status.describe(about or "No data, so no errors or measures.")
        if not self._steps:
            for pane in self._panes.values():
                pane.say(_EMPTY)
            return
        steps = list(self._steps)
        tree, fit = steps[-1].tree, steps[-1].fit
        if self._variable not in variables(tree):
            self._variable = next(iter(variables(tree)), "")
        if self.focused is not self._field:
            self._show_line()
        self._show_strip()
        # The tree has one set of constants, so its error is not that of a fit by groups.
        own = None if self._named and self._named.report.by else fit
        self._facts.show(lambda look: views.facts_view(tree, own, look, steps[-2].fit if steps[1:] else None))
        self._panes["Formula"].show(
            lambda look: Group(views.mathematics_view(tree, look), "", views.steps_view(steps, look))
        )
        self._panes["Tree"].show(lambda look: views.tree_view(tree, data if fit else None, look))
        if data and fit:
            named = self._named
            self._panes["Fit"].show(
                lambda look: fitting_view(named, look, False) if named else views.fit_view(tree, fit, data, look)
            )
            self._show_measures()
            self._show_response()
        elif data:
            for name in ("Measures", "Fit"):
                self._panes[name].say(_SLOPE)
            self._show_response()
        else:
            for name in ("Measures", "Fit", "Response"):
                self._panes[name].say(_NO_DATA)

    def _show_line(self) -> None:
        self._field.value = to_text(self._named.form.tree if self._named else self._tree)
        self._field.point_at(None)
        self._field.action_home()

    def _show_strip(self) -> None:
        """What Tab offers while typing, and otherwise the variables to choose from."""
        if self.focused is self._field:
            found, current = self._field.matches()
            strip = ("tab", found.options, current)
        else:
            names = variables(self._tree) if self._steps else []
            strip = ("v", names, names.index(self._variable) if names else None)
        self._strip.show(lambda look: views.choices_view(*strip, look))

    def _show_measures(self) -> None:
        if self._data and self._steps:
            tree, error = self._tree, self._error
            # Measured when the pane is first drawn, and not again when it is resized.
            measures = cache(partial(formula_importance, tree, self._data, SamplingSettings().seed, error))
            self._panes["Measures"].show(lambda look: views.measures_view(measures(), variables(tree), error, look))

    def _show_response(self) -> None:
        tree, data, name, is_slope = self._tree, self._data, self._variable, self._is_derivative
        if data and name:
            self._panes["Response"].show(lambda look: views.response_view(tree, data, name, look, is_slope))
        elif data:
            self._panes["Response"].say("The formula has no variable.")
