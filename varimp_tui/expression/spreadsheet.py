"""A formula for the cell of a spreadsheet."""

import re
from itertools import groupby

from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.data import DateForm, is_time_of_day
from varimp_tui.core.text import visible
from varimp_tui.data.names import column_letters
from varimp_tui.expression.columns import CodeColumn, Columns, Exported, Odds, trees_of
from varimp_tui.syntax.operators import OPERATORS, Binding
from varimp_tui.syntax.printing import Piece, number_text, signed, spelt_out, written
from varimp_tui.syntax.tree import Apply, Constant, Expression, Leaf, Level, fold

# A spreadsheet's number for 1 January 1970.
_EPOCH = 25569
# Its last day. A greater number among dates is written as 20240131.
_LAST_DAY = 2958465
# Excel's limits: the characters of a formula and of a string in it, and functions within functions.
_LONGEST_FORMULA, _LONGEST_TEXT, _DEEPEST = 8192, 255, 64


def to_spreadsheet(model: Exported, columns: Columns) -> str:
    """Each formula on a line, and then a line for each cell that they read. Without delays, they are for row 2."""
    row = 2 + max((column.delay.reach for column in columns.values()), default=0)
    cells = {name: f"{column_letters(position)}{row}" for position, name in enumerate(columns)}
    formulas = [_formula(tree, cells, columns) for tree in trees_of(model)]
    legend = [f"{cells[name]} is {visible(name)}{_remark(column)}" for name, column in columns.items()]
    legend += [f"This is for row {row}. The rows must be one step apart in time, the newest last"] * (row > 2)
    if isinstance(model, Odds):
        formulas, labels = [f"1/(1+EXP(-({formula})))" for formula in formulas], [*map(visible, model.trees)]
        if len(labels) == 1:
            legend.append(f"The result is the probability of {labels[0]}")
        else:
            legend += [f"Line {line} is the chance of {label} against the rest" for line, label in enumerate(labels, 1)]
            legend.append("Divide each by their sum for the probabilities")
    if tests := [_is_usable(cells[name], column) for name, column in columns.items() if column.is_measured]:
        formulas = [f"IF({_all(tests)},{formula},NA())" for formula in formulas]
    for formula in formulas:
        _check_limits(formula)
    return "".join(f"{line}\n" for line in [*(f"={formula}" for formula in formulas), *legend])


def _check_limits(formula: str) -> None:
    """Only calls count as levels: each open bracket is noted with whether it is one's."""
    brackets, deepest = list[bool](), 0
    for found in re.finditer(r'"[^"]*"|(\w?)\(|\)', formula):
        if found[0].endswith("("):
            brackets.append(bool(found[1]))
            deepest = max(deepest, sum(brackets))
        elif found[0] == ")":
            brackets.pop()
    if len(formula) >= _LONGEST_FORMULA or deepest > _DEEPEST:
        raise UsageError(
            f"For a spreadsheet this formula has {len(formula) + 1:,} characters and {deepest} levels of functions, "
            f"and Excel takes {_LONGEST_FORMULA:,} and {_DEEPEST}. Choose a shorter one with varimp choose, or export "
            "it as Python."
        )


def _remark(column: CodeColumn) -> str:
    derived = f", which is {visible(column.formula)}" if column.formula else ""
    return (
        derived
        + _format_of(column)
        + "; a gap gives #N/A, since varimp predict fills it from other cells" * column.fill_varies
    )


def _format_of(column: CodeColumn) -> str:
    if column.levels:
        return ""
    if _is_in_digits(column) and column.date_format != "%Y%m%d":
        return ", whose dates a spreadsheet takes for plain numbers: it gives #N/A"
    if column.meaning.unit == "%" or column.meaning.holds == "shares":
        return ", as a percentage such as 41%"
    return ", as a duration such as 33:24:30" * (column.meaning.holds == "durations")


def _is_in_digits(column: CodeColumn) -> bool:
    return re.fullmatch("(%[YymdHMSjs])+", DateForm.parse(column.date_format or "").pattern) is not None


def _quantity(cell: str, column: CodeColumn) -> str:
    """A sheet counts time in days, and holds 41% as 0.41."""
    if column.date_format == "%Y%m%d":
        return (
            f"(IF({cell}>{_LAST_DAY},DATE(INT({cell}/10000),MOD(INT({cell}/100),100),MOD({cell},100)),{cell})-{_EPOCH})"
        )
    if _is_in_digits(column):
        return "NA()"
    if column.date_format:
        return f"({cell}*24)" if is_time_of_day(column.date_format) else f"({cell}-{_EPOCH})"
    meaning = column.meaning
    factor = 100 if meaning.unit == "%" else {"durations": 24, "booleans": 1}.get(meaning.holds)
    return f"({cell}*{factor})" if factor else cell


def _all(tests: list[str]) -> str:
    return f"AND({','.join(tests)})" if len(tests) > 1 else tests[0]


def _is_filled(column: CodeColumn) -> bool:
    return column.step is not None and not column.fill_varies


def _has_value(cell: str, column: CodeColumn) -> str:
    return f"OR(ISNUMBER({cell}),ISLOGICAL({cell}))" if column.meaning.holds == "booleans" else f"ISNUMBER({cell})"


def _is_number(cell: str, column: CodeColumn) -> str:
    value = _quantity(cell, column)
    if value == cell or not column.codes:
        return _all([_has_value(cell, column), *(f"{cell}<>{number_text(code).upper()}" for code in column.codes)])
    tests = [f"ROUND({value},9)<>{number_text(code).upper()}" for code in column.codes]
    return f"IF({_has_value(cell, column)},{_all(tests)},FALSE)"


def _is_usable(cell: str, column: CodeColumn) -> str:
    """Other text may be, to `varimp predict`, a number, a gap or a known label in another spelling."""
    if any(column.delay):
        return _all([_is_number(each, column) for each in _earlier(cell, column)])
    if column.levels:
        test = f"{_is_among(cell, column, list(column.levels))}>0"
    else:
        test = _has_value(cell, column) if _is_filled(column) else _is_number(cell, column)
    return f'OR({test},{cell}&""="")' if _is_filled(column) else test


def _formula(tree: Expression, cells: dict[str, str], columns: Columns) -> str:
    def leaf(node: Leaf) -> Piece:
        if isinstance(node, Constant):
            return signed(number_text(node.value).upper())
        cell, column = cells[node.name], columns[node.name]
        return Piece(_cell_level(cell, column, node.level) if isinstance(node, Level) else _cell_value(cell, column))

    def branch(node: Apply, operands: list[Piece]) -> Piece:
        operator = OPERATORS[node.operator]
        if operator.recipe:
            return spelt_out(operator, operands[0], "MOD", "INT")
        if not operator.symbol:
            return written(operator, operands, call=(operator.spreadsheet or operator.name).upper())
        if operator.binding >= Binding.SIGN and operands[-1].binding == Binding.POWER:
            # A spreadsheet reads -a^b as (-a)^b, and a^b^c as (a^b)^c.
            operands[-1] = Piece(f"({operands[-1].text})")
        return written(operator, operands, symbol="^" if operator.name == "pow" else "")

    return fold(tree, leaf, branch).text


def _cell_text(label: str) -> str:
    """In pieces, if it is longer than one string may be, or has a character that cannot be typed into one."""
    pieces = []
    for is_plain, characters in groupby(label, lambda character: visible(character) == character):
        text = "".join(characters)
        if is_plain:
            parts = (text[start : start + _LONGEST_TEXT] for start in range(0, len(text), _LONGEST_TEXT))
            pieces += ['"' + part.replace('"', '""') + '"' for part in parts]
        else:
            pieces += [f"{'CHAR' if character.isascii() else 'UNICHAR'}({ord(character)})" for character in text]
    return "&".join(pieces) or '""'


def _is_label(cell: str, column: CodeColumn, level: str) -> str:
    """A test with no wildcards, which heeds case. A sheet holds the labels true and false as Booleans."""
    folded = [each.lower() for each in column.levels]
    if level.lower() in ("true", "false") and folded.count(level.lower()) <= 1:
        return f'AND({cell}&""<>"",OR({cell}={level.upper()},LOWER({cell})="{level.lower()}"))'
    return f"EXACT({cell},{_cell_text(level)})"


def _is_among(cell: str, column: CodeColumn, levels: list[str]) -> str:
    """1 or 0."""
    return "+".join(f"1*{_is_label(cell, column, level)}" for level in levels)


def _cell_level(cell: str, column: CodeColumn, level: str) -> str:
    test = _is_label(cell, column, level)
    return f'IF(OR({test},{cell}&""=""),1,0)' if _is_filled(column) and level == column.fill else f"IF({test},1,0)"


def _earlier(cell: str, column: CodeColumn) -> list[str]:
    """The cells above this one that a delayed column reads."""
    letters = cell.rstrip("0123456789")
    return [
        f"{letters}{int(cell[len(letters) :]) - steps}" for steps in range(column.delay.steps, column.delay.reach + 1)
    ]


def _cell_value(cell: str, column: CodeColumn) -> str:
    if column.levels:
        ranks = [f"{rank}*{_cell_level(cell, column, level)}" for rank, level in enumerate(column.levels) if rank]
        return f"({'+'.join(ranks) or 0})"
    if any(column.delay):
        terms = zip(
            column.delay.weights.tolist(), (_quantity(each, column) for each in _earlier(cell, column)), strict=True
        )
        return f"({'+'.join(f'{number_text(weight).upper()}*{each}'.removeprefix('1*') for weight, each in terms)})"
    value = _quantity(cell, column)
    if column.step and _is_filled(column):
        return f"IF({_is_number(cell, column)},{value},{number_text(column.step.fill).upper()})"
    return value
