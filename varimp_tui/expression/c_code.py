"""A formula as C that needs only the standard library."""

import re
from collections.abc import Iterator
from itertools import chain

from varimp_tui.core.settings.data import is_time_of_day
from varimp_tui.data.meaning import Meaning
from varimp_tui.expression.columns import CodeColumn, Columns, Exported, Odds, trees_of
from varimp_tui.syntax.operators import OPERATORS
from varimp_tui.syntax.printing import Piece, signed, spelt_out, written
from varimp_tui.syntax.tree import Apply, Constant, Expression, Leaf, Level, fold, subtrees

_C = """/* A formula exported by varimp. The result is NaN where it is undefined, or an argument is unusable. */
#include <math.h>
{helpers}
double predict({parameters})
{{
{filling}    const double result = {formula};
    return usable && isfinite(result) ? result : NAN;
}}
"""
_C_CLASSES = """/* A model of classes exported by varimp. */
#include <math.h>
#include <stddef.h>
{helpers}
enum {{ CLASS_COUNT = {count} }};
const char *const CLASSES[CLASS_COUNT] = {{{labels}}};

/* Writes the probability of each of the CLASSES to p; NaN where a formula is undefined, or an argument unusable. */
void probabilities({parameters}
    double p[CLASS_COUNT])
{{
{filling}    double top = -INFINITY, total = 0;
    /* The log-odds of each class against the rest. */
{formulas}    for (int i = 0; i < CLASS_COUNT; i++) {{
        p[i] = usable && isfinite(p[i]) ? fmin(p[i], 0) - log1p(exp(-fabs(p[i]))) : NAN;
        top = fmax(top, p[i]);
    }}
    for (int i = 0; i < CLASS_COUNT; i++) total += p[i] = exp(p[i] - top);
    for (int i = 0; i < CLASS_COUNT; i++) p[i] /= total;
}}

/* The likeliest class, or NULL. */
const char *predict({signature})
{{
    double p[CLASS_COUNT];
    int best = 0;
    probabilities({arguments}p);
    for (int i = 1; i < CLASS_COUNT; i++) if (p[i] > p[best]) best = i;
    return isnan(p[best]) ? NULL : CLASSES[best];
}}
"""
# The file gets those that it calls. C's own fmin and fmax would give a number for NaN.
_C_HELPERS = {
    "modulo": "a - b * floor(a / b)",
    "lesser": "a < b || isnan(a) ? a : b",
    "greater": "a > b || isnan(a) ? a : b",
}
_C_HELPER = """
static double {name}(double a, double b)
{{
    return {value};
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


def to_c(model: Exported, columns: Columns) -> str:
    used = [OPERATORS[node.operator] for tree in trees_of(model) for node in subtrees(tree) if isinstance(node, Apply)]
    called = {"modulo" if operator.recipe else operator.c for operator in used}
    helpers = _C_LEVEL * any(column.levels for column in columns.values())
    helpers += "".join(_C_HELPER.format(name=name, value=value) for name, value in _C_HELPERS.items() if name in called)
    parameters = [*map(_c_parameter, columns.values())]
    signature = ",".join(parameters) or "void"
    filling = "".join(f"    {line}\n" for line in ["int usable = 1;", *chain(*map(_c_checks, columns.values()))])
    if not isinstance(model, Odds):
        return _C.format(helpers=helpers, parameters=signature, filling=filling, formula=_c(model, columns))
    places = {model.classes.index(label): tree for label, tree in model.trees.items()}
    lines = [f"    p[{place}] = {_c(tree, columns)};\n" for place, tree in sorted(places.items())]
    lines += [f"    p[{1 - place}] = -p[{place}];\n" for place in places if len(places) == 1]
    return _C_CLASSES.format(
        helpers=helpers,
        count=len(model.classes),
        labels=", ".join(map(_c_string, model.classes)),
        parameters="".join(f"{parameter}," for parameter in parameters),
        filling=filling,
        formulas="".join(lines),
        signature=signature,
        arguments="".join(f"{column.identifier}, " for column in columns.values()),
    )


def _c(tree: Expression, columns: Columns) -> str:
    def leaf(node: Leaf) -> Piece:
        if isinstance(node, Constant):
            return signed(repr(float(node.value)))
        column = columns[node.name]
        if isinstance(node, Level):
            return Piece(f"level({column.identifier}, {_c_string(node.level)})")
        tests = [f"{leaf(Level(node.name, word)).text} == 1 ? {rank}.0 : " for rank, word in enumerate(column.levels)]
        if any(column.delay):
            return Piece(f"({' + '.join(f'{weight!r}*{cell}' for weight, cell in _earlier(column))})")
        return Piece(f"({''.join(tests)}NAN)" if tests else column.identifier)

    def branch(node: Apply, operands: list[Piece]) -> Piece:
        operator = OPERATORS[node.operator]
        if operator.recipe:
            return spelt_out(operator, operands[0], "modulo", "floor")
        return written(operator, operands, call=operator.c)

    return fold(tree, leaf, branch).text


def _earlier(column: CodeColumn) -> Iterator[tuple[float, str]]:
    """The cells of a delayed column that count, with their weights."""
    for steps, weight in enumerate(column.delay.weights.tolist(), column.delay.steps):
        yield weight, f"{column.identifier}[{steps}]"


def _unit(meaning: Meaning) -> str:
    if meaning.unit:
        return ", in percent: 41 for 41%" if meaning.unit == "%" else f", in {_c_string(meaning.unit)}"
    return {"booleans": ", 0 or 1", "durations": ", in hours", "shares": ": 0.41 for 41%"}.get(meaning.holds, "")


def _c_parameter(column: CodeColumn) -> str:
    about = _c_string(column.name)
    if column.date_format:
        about += ", in hours since midnight" if is_time_of_day(column.date_format) else ", in days since 1970"
        about += " on the local clock" if column.meaning.is_local else " in UTC"
    elif not column.levels:
        about += _unit(column.meaning)
    if column.formula:
        about += f", which is {_c_string(column.formula)}"
    if any(column.delay):
        about += f": its values a step apart, the newest first, at least {column.delay.reach + 1}"
        return f"\n    const double *{column.identifier} /* {about} */"
    if column.fill_varies:
        about += "; unusable if missing, since varimp predict fills it from other columns"
    return f"\n    {'const char *' if column.levels else 'double '}{column.identifier} /* {about} */"


def _c_checks(column: CodeColumn) -> Iterator[str]:
    """Statements that fill a gap as `varimp predict` does, or else mark the row as unusable."""
    if any(column.delay):
        yield from (f"if ({cell} == {code!r}) usable = 0;" for _, cell in _earlier(column) for code in column.codes)
        return
    name, fill = column.identifier, None if column.fill_varies else column.fill
    tests = [f"!{name}", f"!*{name}"] if column.levels else [f"!isfinite({name})"]
    is_gap = " || ".join([*tests, *(f"{name} == {code!r}" for code in column.codes)])
    if fill is None:
        yield f"if ({is_gap}) usable = 0;"
    else:
        yield f"if ({is_gap}) {name} = {_c_string(fill) if isinstance(fill, str) else repr(fill)};"
    if column.levels and column.step:
        # To `varimp predict` it may be a known label in another spelling.
        is_other = " && ".join(f"level({name}, {_c_string(label)}) != 1" for label in column.levels)
        yield f"if ({is_other}) usable = 0;"
