"""The two questions that export a formula: in which language, and to which file."""

from collections.abc import Sequence
from pathlib import Path

from textual.app import App

from varimp_tui.core.errors import UsageError
from varimp_tui.data.dataset import Input
from varimp_tui.expression.export import export
from varimp_tui.expression.tree import Expression
from varimp_tui.tui.background import in_thread
from varimp_tui.tui.screens.dialogs import Choice, Picker, Prompt

# Each language, with the file name to suggest.
_OFFERS = (
    (Choice("python", "predict(columns), which needs only NumPy"), "formula.py"),
    (Choice("latex", "Mathematics for a document"), "formula.tex"),
    (Choice("c", "One function, which needs only the standard library"), "formula.c"),
    (Choice("spreadsheet", "A formula for a cell, and the cells that it reads"), "formula.txt"),
)


def ask_export(app: App[None], tree: Expression, inputs: Sequence[Input]) -> None:
    def ask_file(index: int | None) -> None:
        if index is None:
            return
        choice, suggestion = _OFFERS[index]

        async def write(name: str) -> None:
            await in_thread(_write_new, name, export(tree, choice.name, inputs))
            app.notify(f"Wrote {name}.")

        app.push_screen(Prompt("Export to", suggestion, write, f"In {Path.cwd()}, unless the path says otherwise."))

    app.push_screen(Picker("Export the formula as", [choice for choice, _ in _OFFERS]), ask_file)


def _write_new(name: str, text: str) -> None:
    try:
        with Path(name).expanduser().open("x", encoding="utf-8", errors="replace") as file:
            file.write(text)
    except FileExistsError:
        raise UsageError(f'"{name}" exists already. Choose another name.') from None
