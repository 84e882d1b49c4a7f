"""The views of a run that need its stored rows and models. Those are read, and numba loaded, only while drawing."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from varimp_tui.api.result import Result
from varimp_tui.core.text import visible
from varimp_tui.tui.actions import action
from varimp_tui.tui.background import import_alone
from varimp_tui.tui.panes.shown import ResultPane
from varimp_tui.tui.widgets.view import View
from varimp_tui.views.charts.terminal import chart
from varimp_tui.views.layout.figures import brief
from varimp_tui.views.layout.lines import message, shorten_all
from varimp_tui.views.layout.look import Look
from varimp_tui.views.page.terminal import drawing
from varimp_tui.views.result.classes import calibration_figure, confusion_table
from varimp_tui.views.result.fit import curve_figure, errors_plot, predicted_plot
from varimp_tui.views.result.status import absence

if TYPE_CHECKING:
    from varimp_tui.forest.model import Forest

_MODELS = {"forest": "Forest, out of bag", "symbolic": "Formula, on held-out folds"}
# A longer name would push its threshold off the screen.
_LONGEST_NAME = 28
_BRANCHES = re.compile(r"(?m)^[* ] [| ]*[|`]- ")
_BOX_DRAWING = str.maketrans("|`-", "│└─")


@lru_cache(maxsize=1)
def stored_forest(result: Result) -> Forest | None:
    arrays = result.stored.arrays("forest")
    return import_alone("varimp_tui.forest.model").Forest.from_arrays(arrays) if arrays else None


class FitPane(ResultPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("n,p,down,j,up,k", "switch", "Other model", "Show the other model.")
    ]
    _switched = False

    def compose(self) -> ComposeResult:
        self._predicted, self._errors = View("Predicted", fit=True), View("Errors", fit=True, focus=False)
        yield from (self._predicted, self._errors)

    def update(self) -> None:
        result = self.shown.result
        method = "symbolic" if self.report.symbolic and (self._switched or not self.report.forest) else "forest"

        def drawn(sort: bool, look: Look) -> RenderableType:
            predicted, data = result.stored.arrays(method).get("held_out"), result.stored.data
            if predicted is None:
                return message(absence(result.report, method), look)
            return chart((errors_plot if sort else predicted_plot)(data, predicted, method), look)

        self.set_class(len(self.report.data.classes or ()) > 2, "-classes")
        if self.report.data.classes:
            self._show_classes(method)
            return
        self._predicted.entitle("Predicted against observed", _MODELS[method])
        self._predicted.show(partial(drawn, False))
        self._errors.entitle("Errors, sorted by response", _MODELS[method])
        self._errors.show(partial(drawn, True))

    def _show_classes(self, method: str) -> None:
        report, classes = self.report, self.report.data.classes or []
        accuracy = report.forest if method == "forest" else report.symbolic
        self._predicted.entitle("Confusion matrix", _MODELS[method])
        self._predicted.styles.max_height = len(classes) + 3
        self._errors.entitle("Calibration", _MODELS[method])
        if accuracy is None:
            self._predicted.say(absence(report, method))
        else:
            self._predicted.show(drawing(lambda: [confusion_table(report, accuracy)]))
            self._errors.show(drawing(lambda: [calibration_figure(report, accuracy, method)]))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.report.forest and self.report.symbolic)

    def action_switch(self) -> None:
        self._switched = not self._switched
        self.update()


def _tree_text(result: Result, index: int, row: int, depth: int, look: Look) -> RenderableType:
    if (forest := stored_forest(result)) is None:
        return message(absence(result.report, "forest"), look)
    data = result.stored.data
    index, row = index % forest.tree_count, row % data.rows
    short = shorten_all(data.names, _LONGEST_NAME)
    inputs = [replace(each, name=name) for each, name in zip(data.inputs, short, strict=True)]
    lines = forest.tree_text(index, replace(data, inputs=tuple(inputs)), row, depth)
    tree = Text(_BRANCHES.sub(lambda drawn: drawn[0].replace("|-", "├─").translate(_BOX_DRAWING), lines))
    tree.highlight_regex(r"(?m)^\*.*", f"bold {look.palette.accent}")
    tree.highlight_regex(r"(?m)(?<=^[* ] )[│├└─ ]+|\.\.\. [\d,]+ more splits?$", f"not bold {look.palette.muted}")
    title = f"Tree {index + 1:,} of {forest.tree_count:,}, to depth {depth}"
    target = visible(data.classes[int(data.y[row])]) if data.classes else brief(data.y[row], 4)
    path = f"  * the path of row {row + 1:,}, whose target is {target}\n"
    return Text.assemble((title, "bold"), (path, look.palette.muted), tree, no_wrap=True, overflow="ellipsis")


class TreePane(ResultPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("n", "tree(1)", "Next tree", "Show the next tree."),
        action("p", "tree(-1)", "Previous tree", "Show the previous tree.", show=False),
        action("right_square_bracket", "row(1)", "Next row", "Follow the next row down the tree."),
        action("left_square_bracket", "row(-1)", "Previous row", "Follow the previous row.", show=False),
        action("plus,equals_sign", "depth(1)", "Deeper", "Show one more level of the tree."),
        action("minus", "depth(-1)", "Shallower", "Show one level fewer.", show=False),
    ]
    _index = 0
    _row = 0
    _depth = 2

    def compose(self) -> ComposeResult:
        self._tree = View("Tree", id="tree")
        self._curve = View("Error as trees are added", fit=True, focus=False, classes="wide-only")
        yield Horizontal(self._tree, self._curve)

    def update(self) -> None:
        self._tree.show(partial(_tree_text, self.shown.result, self._index, self._row, self._depth))
        forest = self.report.forest
        self._curve.show(drawing(lambda: [curve_figure(forest)] if forest and forest.curve else []))

    def action_tree(self, direction: int) -> None:
        self._index += direction
        self.update()

    def action_row(self, direction: int) -> None:
        self._row += direction
        self.update()

    def action_depth(self, direction: int) -> None:
        self._depth = max(1, min(self._depth + direction, 12))
        self.update()
