"""A formula as C that needs only the standard library."""

import re

from varimp_tui.core.settings.data import is_time_of_day
from varimp_tui.expression.columns import CodeColumn, Columns, Exported, Odds, trees_of
from varimp_tui.syntax.operators import CALENDAR, OPERATORS
from varimp_tui.syntax.printing import Piece, signed, spelt_out, written
from varimp_tui.syntax.tree import Apply, Constant, Expression, Leaf, Level, fold, subtrees

_C = """/* A formula exported by varimp. The result is NaN where it is undefined. */
#include <math.h>
{helpers}
double predict({parameters})
{{
{filling}    const double result = {formula};
    return isfinite(result) ? result : NAN;
}}
"""
_C_CLASSES = """/* A model of classes exported by varimp. */
#include <math.h>
#include <stddef.h>
{helpers}
enum {{ CLASS_COUNT = {count} }};
const char *const CLASSES[CLASS_COUNT] = {{{labels}}};

/* Writes the probability of each of the CLASSES to p; NaN where a formula is undefined. */
void probabilities({parameters}
    double p[CLASS_COUNT])
{{
{filling}    double top = -INFINITY, total = 0;
    /* The log-odds of each class against the rest. */
{formulas}    for (int i = 0; i < CLASS_COUNT; i++) {{
        p[i] = isfinite(p[i]) ? fmin(p[i], 0) - log1p(exp(-fabs(p[i]))) : NAN;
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
_C_MODULO = """
static double modulo(double a, double b)
{
    return a - b * floor(a / b);
}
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
    nodes = (node for tree in trees_of(model) for node in subtrees(tree))
    helpers = _C_LEVEL * any(column.levels for column in columns.values())
    helpers += _C_MODULO * any(isinstance(node, Apply) and node.operator in CALENDAR for node in nodes)
    parameters = [*map(_c_parameter, columns.values())]
    signature = ",".join(parameters) or "void"
    filling = "".join(_c_filling(column) for column in columns.values() if column.step)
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
        return Piece(f"({''.join(tests)}NAN)" if tests else column.identifier)

    def branch(node: Apply, operands: list[Piece]) -> Piece:
        operator = OPERATORS[node.operator]
        if operator.recipe:
            return spelt_out(operator, operands[0], "modulo", "floor")
        return written(operator, operands, call=operator.c)

    return fold(tree, leaf, branch).text


def _c_parameter(column: CodeColumn) -> str:
    about = _c_string(column.name)
    if column.date_format:
        about += ", in hours since midnight" if is_time_of_day(column.date_format) else ", in days since 1970"
    if column.formula:
        about += f", which is {_c_string(column.formula)}"
    if column.step and column.step.imputer:
        about += "; a gap gets the mean, where varimp predict imputes it"
    return f"\n    {'const char *' if column.levels else 'double '}{column.identifier} /* {about} */"


def _c_filling(column: CodeColumn) -> str:
    name, fill = column.identifier, column.fill
    if not isinstance(fill, str):
        return f"    if (!isfinite({name})) {name} = {fill!r};\n"
    unknown = " && ".join(f"level({name}, {_c_string(label)}) != 1" for label in column.levels)
    return f"    if ({unknown}) {name} = {_c_string(fill)};\n"
