"""A formula as code that stands alone. Names and labels reach the code only as escaped literals."""

import re
from collections.abc import Callable, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from varimp_tui.core.errors import UsageError, did_you_mean
from varimp_tui.core.text import visible
from varimp_tui.data.dataset import Input
from varimp_tui.expression.latex import to_latex
from varimp_tui.expression.operators import OPERATORS, Binding
from varimp_tui.expression.printing import Piece, number_text, signed, written
from varimp_tui.expression.tree import Apply, Constant, Expression, Leaf, Level, Variable, fold, subtrees, variables


class _Column(NamedTuple):
    name: str
    # What the code calls it.
    identifier: str
    # For an ordinal of words, which the formula uses by its rank.
    ranks: tuple[str, ...]
    labelled: bool


_Columns = dict[str, _Column]


def export(tree: Expression, language: str, inputs: Sequence[Input] = ()) -> str:
    """The text of a file. Give `inputs` so that the code can turn an ordinal's words into their ranks."""
    if language not in LANGUAGES:
        raise UsageError(f'A formula cannot be exported as "{language}".{did_you_mean(language, LANGUAGES)}')
    levels = {column.name: column.levels for column in inputs}
    categories = {node.name for node in subtrees(tree) if isinstance(node, Level)}
    columns: _Columns = {}
    for name in variables(tree):
        # The prefix keeps a name clear of every keyword, function and macro.
        identifier = "x_" + re.sub("[^A-Za-z0-9]+", "_", name).strip("_")[:40]
        while any(column.identifier == identifier for column in columns.values()):
            identifier += "_"
        ranks = levels.get(name, ())
        columns[name] = _Column(name, identifier, ranks, bool(ranks) or name in categories)
    return LANGUAGES[language](tree, columns)


_PYTHON = '''"""A formula exported by varimp. It needs only NumPy."""

import numpy as np
{helpers}

def predict(columns):
    """Predict from a mapping of column name to array. The result is NaN where the formula is undefined."""
{reading}    with np.errstate(all="ignore"):
        result = {formula}
    return np.where(np.isfinite(result), result, np.nan)
'''
_PYTHON_LEVEL = '''

def level(column, label):
    """1 where the column holds the label, 0 where it holds another, and NaN where it is empty."""

    def holds(cell):
        if cell is None or str(cell) in ("", "nan", "<NA>"):
            return np.nan
        if isinstance(cell, (bool, np.bool_)):
            return str(cell).lower() == label.lower()
        try:
            return cell.strip() == label if isinstance(cell, str) else cell == float(label)
        except ValueError:
            return str(cell) == label

    return np.array([holds(cell) for cell in column], dtype=float)
'''
_PYTHON_RANK = '''

def rank(column, labels):
    """The position of each cell among the labels, or NaN."""
    found = np.array([level(column, label) == 1 for label in labels])
    return np.where(found.any(axis=0), found.argmax(axis=0), np.nan)
'''


def _python(tree: Expression, columns: _Columns) -> str:
    def leaf(node: Leaf) -> Piece:
        if isinstance(node, Constant):
            return signed(repr(float(node.value)))
        column = columns[node.name]
        if isinstance(node, Level):
            return Piece(f"level({column.identifier}, {node.level!a})")
        return Piece(f"rank({column.identifier}, {list(column.ranks)!a})" if column.ranks else column.identifier)

    def branch(node: Apply, operands: list[Piece]) -> Piece:
        operator = OPERATORS[node.operator]
        if operator.symbol and all(isinstance(operand, Constant) for operand in node.operands):
            # Python's own floats raise on 1/0 and go complex on (-1)**0.5.
            operands[0] = Piece(f"np.float64({operands[0].text})")
        return written(operator, operands, call="" if operator.symbol else f"np.{operator.name}")

    formula = fold(tree, leaf, branch).text
    numeric = {node.name for node in subtrees(tree) if isinstance(node, Variable) and not columns[node.name].ranks}
    reading = ""
    for name, identifier, _, _ in columns.values():
        cells = f"columns[{name!a}]"
        reading += f"    {identifier} = {f'np.asarray({cells}, dtype=float)' if name in numeric else cells}\n"
    if not columns:
        reading = "    rows = len(next(iter(dict(columns).values()), [None]))\n"
        formula = f"np.full(rows, {formula})"
    helpers = _PYTHON_LEVEL * any(column.labelled for column in columns.values())
    helpers += _PYTHON_RANK * any(column.ranks for column in columns.values())
    return _PYTHON.format(helpers=helpers, reading=reading, formula=formula)


_C = """/* A formula exported by varimp. The result is NaN where it is undefined. */
#include <math.h>
{helpers}
double predict({parameters})
{{
    const double result = {formula};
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


def _c(tree: Expression, columns: _Columns) -> str:
    def leaf(node: Leaf) -> Piece:
        if isinstance(node, Constant):
            return signed(repr(float(node.value)))
        column = columns[node.name]
        if isinstance(node, Level):
            return Piece(f"level({column.identifier}, {_c_string(node.level)})")
        tests = [f"{leaf(Level(node.name, word)).text} == 1 ? {rank}.0 : " for rank, word in enumerate(column.ranks)]
        return Piece(f"({''.join(tests)}NAN)" if tests else column.identifier)

    def branch(node: Apply, operands: list[Piece]) -> Piece:
        return written(OPERATORS[node.operator], operands, call=OPERATORS[node.operator].c)

    parameters = [
        f"\n    {'const char *' if column.labelled else 'double '}{column.identifier} /* {_c_string(name)} */"
        for name, column in columns.items()
    ]
    helpers = _C_LEVEL * any(column.labelled for column in columns.values())
    return _C.format(helpers=helpers, parameters=",".join(parameters) or "void", formula=fold(tree, leaf, branch).text)


def _column_letters(position: int) -> str:
    rest, last = divmod(position, 26)
    return (_column_letters(rest - 1) if rest else "") + ascii_uppercase[last]


def _spreadsheet(tree: Expression, columns: _Columns) -> str:
    """The formula for row 2, then a line for each cell that it reads."""
    cells = {name: f"{_column_letters(position)}2" for position, name in enumerate(columns)}

    def quoted(label: str) -> str:
        return '"' + visible(label).replace('"', '""') + '"'

    def leaf(node: Leaf) -> Piece:
        if isinstance(node, Constant):
            return signed(number_text(node.value).upper())
        cell, ranks = cells[node.name], columns[node.name].ranks
        if isinstance(node, Level):
            return Piece(f"IF(EXACT({cell},{quoted(node.level)}),1,0)")
        return Piece(f"(MATCH({cell},{{{','.join(map(quoted, ranks))}}},0)-1)" if ranks else cell)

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


LANGUAGES: dict[str, Callable[[Expression, _Columns], str]] = {
    "python": _python,
    "latex": lambda tree, _: to_latex(tree) + "\n",
    "c": _c,
    "spreadsheet": _spreadsheet,
}
