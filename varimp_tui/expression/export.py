"""A formula as code that stands alone. Names and labels reach the code only as escaped literals."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from varimp_tui.core.errors import UsageError, did_you_mean
from varimp_tui.core.settings.data import is_time_of_day
from varimp_tui.core.text import visible
from varimp_tui.data.dataset import Input
from varimp_tui.data.prepare.recipe import Recipe
from varimp_tui.expression.columns import CodeColumn, Columns, describe_columns
from varimp_tui.expression.latex import to_latex
from varimp_tui.expression.operators import OPERATORS, Binding
from varimp_tui.expression.printing import Piece, number_text, signed, written
from varimp_tui.expression.python_code import to_python
from varimp_tui.expression.tree import Apply, Constant, Expression, Leaf, Level, fold

LANGUAGES = ("python", "latex", "c", "spreadsheet")
# A spreadsheet's number for 1 January 1970.
_EPOCH = 25569


def export(tree: Expression, language: str, inputs: Sequence[Input] = (), recipe: Recipe | None = None) -> str:
    """The text of a file. With `inputs` it can rank an ordinal's words, and with a run's `recipe` it fills gaps."""
    columns = describe_columns(tree, inputs, recipe)
    match language:
        case "python":
            return to_python(tree, columns, recipe)
        case "latex":
            return to_latex(tree) + "\n"
        case "c":
            return _c(tree, columns)
        case "spreadsheet":
            return _spreadsheet(tree, columns)
    raise UsageError(f'A formula cannot be exported as "{language}".{did_you_mean(language, LANGUAGES)}')


_C = """/* A formula exported by varimp. The result is NaN where it is undefined. */
#include <math.h>
{helpers}
double predict({parameters})
{{
{filling}    const double result = {formula};
    return isfinite(result) ? result : NAN;
}}
"""
_C_LEVEL = """#include <string.h>

static double level(const char *cell, const char *label)
{
    return cell && *cell ? (double)(strcmp(cell, label) == 0) : NAN;
}
"""


def _c_string(text: str) -> str:
    """Safe in a comment too: no quote, backslash, trigraph or comment mark is left as itself."""
    safe = re.sub(rb'[^ -~]|["\\?*]', lambda match: b"\\%03o" % match[0][0], text.encode(errors="replace"))
    return f'"{safe.decode()}"'


def _c(tree: Expression, columns: Columns) -> str:
    def leaf(node: Leaf) -> Piece:
        if isinstance(node, Constant):
            return signed(repr(float(node.value)))
        column = columns[node.name]
        if isinstance(node, Level):
            return Piece(f"level({column.identifier}, {_c_string(node.level)})")
        tests = [f"{leaf(Level(node.name, word)).text} == 1 ? {rank}.0 : " for rank, word in enumerate(column.levels)]
        return Piece(f"({''.join(tests)}NAN)" if tests else column.identifier)

    def branch(node: Apply, operands: list[Piece]) -> Piece:
        return written(OPERATORS[node.operator], operands, call=OPERATORS[node.operator].c)

    return _C.format(
        helpers=_C_LEVEL * any(column.levels for column in columns.values()),
        parameters=",".join(map(_c_parameter, columns.values())) or "void",
        filling="".join(_c_filling(column) for column in columns.values() if column.step),
        formula=fold(tree, leaf, branch).text,
    )


def _c_parameter(column: CodeColumn) -> str:
    about = _c_string(column.name)
    if column.date_format:
        about += ", in hours since midnight" if is_time_of_day(column.date_format) else ", in days since 1970"
    return f"\n    {'const char *' if column.levels else 'double '}{column.identifier} /* {about} */"


def _c_filling(column: CodeColumn) -> str:
    name, fill = column.identifier, column.fill
    if not isinstance(fill, str):
        return f"    if (!isfinite({name})) {name} = {fill!r};\n"
    unknown = " && ".join(f"level({name}, {_c_string(label)}) != 1" for label in column.levels)
    return f"    if ({unknown}) {name} = {_c_string(fill)};\n"


def _column_letters(position: int) -> str:
    rest, last = divmod(position, 26)
    return (_column_letters(rest - 1) if rest else "") + ascii_uppercase[last]


def _spreadsheet(tree: Expression, columns: Columns) -> str:
    """The formula for row 2, then a line for each cell that it reads."""
    cells = {name: f"{_column_letters(position)}2" for position, name in enumerate(columns)}

    def leaf(node: Leaf) -> Piece:
        if isinstance(node, Constant):
            return signed(number_text(node.value).upper())
        cell, column = cells[node.name], columns[node.name]
        return Piece(_cell_level(cell, column, node.level) if isinstance(node, Level) else _cell_value(cell, column))

    def branch(node: Apply, operands: list[Piece]) -> Piece:
        operator = OPERATORS[node.operator]
        if not operator.symbol:
            return written(operator, operands, call=(operator.spreadsheet or operator.name).upper())
        if operator.binding >= Binding.SIGN and operands[-1].binding == Binding.POWER:
            # A spreadsheet reads -a^b as (-a)^b, and a^b^c as (a^b)^c.
            operands[-1] = Piece(f"({operands[-1].text})")
        return written(operator, operands, symbol="^" if operator.name == "pow" else "")

    legend = "".join(f"{cell} is {visible(name)}\n" for name, cell in cells.items())
    return f"={fold(tree, leaf, branch).text}\n{legend}"


def _cell_text(label: str) -> str:
    return '"' + visible(label).replace('"', '""') + '"'


def _cell_level(cell: str, column: CodeColumn, level: str) -> str:
    # The level that fills gaps holds wherever no other does.
    if level == column.fill and len(column.levels) > 1:
        others = ",".join(f"EXACT({cell},{_cell_text(other)})" for other in column.levels if other != level)
        return f"IF(OR({others}),0,1)"
    return f"IF(EXACT({cell},{_cell_text(level)}),1,0)"


def _cell_value(cell: str, column: CodeColumn) -> str:
    fill = number_text(column.step.fill).upper() if column.step else None
    if column.levels:
        rank = f"MATCH({cell},{{{','.join(map(_cell_text, column.levels))}}},0)-1"
        return f"IFERROR({rank},{fill})" if fill else f"({rank})"
    value = cell
    if column.date_format:
        value = f"{cell}*24" if is_time_of_day(column.date_format) else f"{cell}-{_EPOCH}"
    # An empty cell would count as 0.
    return f"IF(ISNUMBER({cell}),{value},{fill})" if fill else value
