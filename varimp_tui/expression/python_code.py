"""A formula as a Python file that needs only NumPy, and reads cells as `varimp predict` does."""

import math
from contextlib import suppress

from varimp_tui.core.settings.data import is_time_of_day
from varimp_tui.data.prepare.recipe import Recipe
from varimp_tui.expression.columns import CodeColumn, Columns
from varimp_tui.expression.operators import OPERATORS
from varimp_tui.expression.printing import Piece, signed, written
from varimp_tui.expression.tree import Apply, Constant, Expression, Leaf, Level, fold

_MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null", "?", ".", "..", "-")
_FILE = '''"""A formula exported by varimp. It needs only NumPy."""

import numpy as np

MISSING = {missing!a}


def predict(columns):
    """Predict from a mapping of column name to array. The result is NaN where the formula is undefined."""
{reading}    with np.errstate(all="ignore"):
        result = {formula}
    return np.where(np.isfinite(result), result, np.nan)
'''
# The file gets those that it calls.
_HELPERS = {
    "by_group": '''
def by_group(columns, name, fills, otherwise):
    """What fills a gap in each row: the value of its group, if the column of groups is given."""
    if name not in columns:
        return otherwise
    return np.array([fills.get(group, otherwise) for group in labels(columns[name], list(fills))], dtype=object)
''',
    "moments": '''
def moments(column, form, zero, unit):
    """Dates or times, as objects or as text, in units since zero."""
    from datetime import datetime, timezone

    def since(cell):
        if isinstance(cell, (int, float, np.number)) or gist(cell) in MISSING:
            return cell
        text = str(cell).strip()
        try:
            moment = datetime.strptime(text, form)
        except ValueError:
            moment = datetime.fromisoformat(text if unit == "D" else f"{zero} {text}")
        if moment.tzinfo:
            moment = moment.astimezone(timezone.utc).replace(tzinfo=None)
        return (np.datetime64(moment) - np.datetime64(zero)) / np.timedelta64(1, unit)

    return [since(cell) for cell in column]
''',
    "numbers": '''
def numbers(column, fill=np.nan):
    """The cells as floats, with the fill for those that are missing."""
    cells = np.asarray(column)
    if cells.dtype.kind not in "fiub":
        cells = [np.nan if gist(cell) in MISSING else cell for cell in cells]
    values = np.asarray(cells, dtype=float)
    codes = [code for code in MISSING if isinstance(code, float)]
    return np.where(np.isfinite(values) & ~np.isin(values, codes), values, fill).astype(float)
''',
    "labels": '''
def labels(column, known, fill=None):
    """The cells as they are spelt among the known labels. The fill stands for a missing cell or another label."""
    spelling = {gist(label): label for label in known}

    def label(cell):
        text = str(cell).strip()
        if cell is None or (text in ("", "nan", "<NA>") and text not in known):
            return None
        return text if text in known else spelling.get(gist(cell), text if fill is None else None)

    found = np.array([label(cell) for cell in column], dtype=object)
    return np.where(np.equal(found, None), fill, found)
''',
    "level": '''
def level(column, label):
    """1 where the column holds the label, 0 where it holds another, and NaN where it is empty."""
    return np.where(np.equal(column, None), np.nan, column == label)
''',
    "rank": '''
def rank(column, order):
    """The position of each cell in the order, or NaN."""
    return np.array([order.index(cell) if cell in order else np.nan for cell in column], dtype=float)
''',
    "gist": '''
def gist(cell):
    """A cell without the differences that people overlook: case, spacing, and 1 against 1.0."""
    text = " ".join(str(cell).casefold().split())
    try:
        return float(text) if len(text) < 16 and text != "nan" else text
    except ValueError:
        return text
''',
}


def to_python(tree: Expression, columns: Columns, recipe: Recipe | None) -> str:
    called = {"gist"}

    def call(helper: str, *arguments: str) -> str:
        called.add(helper)
        return f"{helper}({', '.join(arguments)})"

    def read(column: CodeColumn) -> str:
        cells, fills = f"columns[{column.name!a}]", [] if column.fill is None else [ascii(column.fill)]
        if recipe and column.step and column.step.group_fills:
            called.add("labels")
            by_group = dict(zip(recipe.groups, map(column.as_cell, column.step.group_fills), strict=True))
            fills = [call("by_group", "columns", ascii(recipe.impute_by), ascii(by_group), *fills)]
        if column.date_format:
            scale = ("1900-01-01", "h") if is_time_of_day(column.date_format) else ("1970-01-01", "D")
            form = column.date_format.replace("%.f", "").replace("%#z", "%z")
            cells = call("moments", cells, *map(ascii, (form, *scale)))
        arguments = [cells, ascii(list(column.levels))] if column.levels else [cells]
        return call("labels" if column.levels else "numbers", *arguments, *(f"fill={fill}" for fill in fills))

    def leaf(node: Leaf) -> Piece:
        if isinstance(node, Constant):
            return signed(repr(float(node.value)))
        column = columns[node.name]
        if isinstance(node, Level):
            return Piece(call("level", column.identifier, ascii(node.level)))
        return Piece(
            call("rank", column.identifier, ascii(list(column.levels))) if column.levels else column.identifier
        )

    formula = fold(tree, leaf, _branch).text
    reading = "".join(f"    {column.identifier} = {read(column)}\n" for column in columns.values())
    if not columns:
        reading = "    rows = len(next(iter(dict(columns).values()), [None]))\n"
        formula = f"np.full(rows, {formula})"
    missing = [*_MISSING, *map(_gist, recipe.reading.get("na", ()) if recipe else ())]
    helpers = "".join(f"\n{code}" for name, code in _HELPERS.items() if name in called)
    return _FILE.format(missing=missing, reading=reading, formula=formula) + helpers


def _branch(node: Apply, operands: list[Piece]) -> Piece:
    operator = OPERATORS[node.operator]
    if operator.symbol and all(isinstance(operand, Constant) for operand in node.operands):
        # Python's own floats raise on 1/0 and go complex on (-1)**0.5.
        operands[0] = Piece(f"np.float64({operands[0].text})")
    return written(operator, operands, call="" if operator.symbol else f"np.{operator.name}")


def _gist(word: str) -> float | str:
    with suppress(ValueError):
        if math.isfinite(number := float(word.replace(",", "."))):
            return number
    return " ".join(word.casefold().split())
