"""A formula as code that stands alone. Names and labels reach the code only as escaped literals."""

from collections.abc import Sequence

from varimp_tui.core.errors import UsageError, did_you_mean
from varimp_tui.data.dataset import Input
from varimp_tui.data.prepare.recipe import Recipe
from varimp_tui.expression.c_code import to_c
from varimp_tui.expression.columns import Exported, Odds, describe_columns
from varimp_tui.expression.latex import odds_to_latex, to_latex
from varimp_tui.expression.python_code import to_python
from varimp_tui.expression.spreadsheet import to_spreadsheet

LANGUAGES = ("python", "latex", "c", "spreadsheet")


def export(model: Exported, language: str, inputs: Sequence[Input] = (), recipe: Recipe | None = None) -> str:
    """The text of a file. With `inputs` it can rank an ordinal's words, and with a run's `recipe` it fills gaps."""
    columns = describe_columns(model, inputs, recipe)
    match language:
        case "python":
            return to_python(model, columns, recipe)
        case "latex":
            return (odds_to_latex(model.trees) if isinstance(model, Odds) else to_latex(model)) + "\n"
        case "c":
            return to_c(model, columns)
        case "spreadsheet":
            return to_spreadsheet(model, columns)
    raise UsageError(f'A formula cannot be exported as "{language}".{did_you_mean(language, LANGUAGES)}')
