"""The two questions that export a formula: in which language, and to which file."""

from collections.abc import Sequence

from textual.app import App

from varimp_tui.data.dataset import Input
from varimp_tui.data.prepare.recipe import Recipe
from varimp_tui.expression.export import export
from varimp_tui.syntax.tree import Expression
from varimp_tui.tui.dialogs import Choice, pick
from varimp_tui.tui.screens.saving import ask_to_save

# Each language, with the file name to suggest.
_OFFERS = (
    (Choice("python", "predict(columns), which needs only NumPy"), "formula.py"),
    (Choice("latex", "Mathematics for a document"), "formula.tex"),
    (Choice("c", "One function, which needs only the standard library"), "formula.c"),
    (Choice("spreadsheet", "A formula for a cell, and the cells that it reads"), "formula.txt"),
)


def ask_export(app: App[None], tree: Expression, inputs: Sequence[Input], recipe: Recipe | None) -> None:
    def ask_file(index: int) -> None:
        choice, suggestion = _OFFERS[index]
        ask_to_save(app, "Export to", suggestion, lambda: export(tree, choice.name, inputs, recipe))

    pick(app, "Export the formula as", [choice for choice, _ in _OFFERS], ask_file)
