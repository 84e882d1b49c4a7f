"""A tree's values, and its two objectives (chapter 5)."""

import math

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import fused_kernel, fused_step, fused_summing_step
from varimp_tui.symbolic.kernels.elementary import function_into
from varimp_tui.symbolic.pareto_gp.layout import ADD, BLOCK, CONSTANT, DIV, MUL, SQRT, SQUARE, SUB, Rules, Table, Tree

# Below this an error is rounding, and so is a tree's variance below this share of its squared mean.
EXACT = 1e-20
_POSITIVE, _NEGATIVE = 1, 2


@fused_step
def arity(code: int) -> int:
    return 0 if code >= CONSTANT else 2 if code <= ADD else 1


@fused_step
def _combine(out: Array, code: int, left: Array, right: Array, count: int) -> None:
    if code == ADD:
        for row in range(count):
            out[row] = left[row] + right[row]
    elif code == SUB:
        for row in range(count):
            out[row] = left[row] - right[row]
    elif code == DIV:
        for row in range(count):
            out[row] = left[row] / right[row]
    elif code == SQRT:
        for row in range(count):
            out[row] = math.sqrt(left[row])
    else:
        for row in range(count):
            out[row] = left[row] * right[row]


@fused_step
def _signs(values: Array, count: int) -> int:
    positive = 0
    for row in range(count):
        positive += values[row] > 0.0
    return _POSITIVE * (positive > 0) + _NEGATIVE * (positive < count)


@fused_kernel
def evaluate(tree: Tree, table: Table, start: int, count: int, rules: Rules) -> bool:
    """Fill the first `count` of `table.values` from the rows at `start`. Says whether a denominator changed sign."""
    cells, stack, rows, has_pole = table.cells, rules.stack, len(table.y), False
    room = len(table.inputs) * rows
    for first in range(0, count, BLOCK):
        size, depth = min(BLOCK, count - first), 0
        for node in range(tree.length):
            code = tree.code[node]
            depth += 1 - arity(code)
            # No operand may share memory with the result, or the loops would not run in vector lanes.
            place = room + 2 * BLOCK * (depth - 1)
            place += BLOCK * (code < CONSTANT and stack[depth - 1] == place)
            out = cells[place:]
            if code >= 0:
                place = code * rows + start + first
            elif code == CONSTANT:
                value = tree.value[node]
                for row in range(size):
                    out[row] = value
            elif code > SQRT:
                function_into(out, code, cells[stack[depth - 1] :], size)
            else:
                left, right = cells[stack[depth - 1] :], cells[stack[depth - (code > ADD)] :]
                _combine(out, MUL if code == SQUARE else code, left, right, size)
                if code == DIV:
                    rules.signs[node] = _signs(right, size) | (rules.signs[node] if first else 0)
                    has_pole |= rules.signs[node] == _POSITIVE + _NEGATIVE
            stack[depth - 1] = place
        found, values = cells[stack[0] :], table.values[first:]
        for row in range(size):
            values[row] = found[row]
    rules.evaluated += tree.length * count
    return has_pole


@fused_summing_step
def _uncorrelated(values: Array, y: Array, weights: Array, count: int) -> float:
    """1 − the squared correlation, as the error that the best scale and offset leave, to keep a tiny one accurate."""
    mass = mean = y_mean = 0.0
    for row in range(count):
        mass += weights[row]
        mean += weights[row] * values[row]
        y_mean += weights[row] * y[row]
    mean, y_mean = mean / mass, y_mean / mass
    variance = y_variance = covariance = left = 0.0
    for row in range(count):
        variance += weights[row] * (values[row] - mean) ** 2
        y_variance += weights[row] * (y[row] - y_mean) ** 2
        covariance += weights[row] * (values[row] - mean) * (y[row] - y_mean)
    if not variance < 1e200:
        return np.inf
    if variance <= max(EXACT * mass * mean * mean, 1e-200) or y_variance == 0.0:
        return 1.0
    slope = covariance / variance
    for row in range(count):
        left += weights[row] * (y[row] - y_mean - slope * (values[row] - mean)) ** 2
    return left / y_variance


@fused_step
def _measure(tree: Tree, sizes: Array) -> int:
    """Set its complexity, and return its size. A square's exponent is a node, as it is in print."""
    tree.complexity = depth = 0
    for node in range(tree.length):
        exponents = int(tree.code[node] == SQUARE)
        size = 1 + exponents
        for _ in range(arity(tree.code[node])):
            depth -= 1
            size += sizes[depth]
        sizes[depth] = size
        tree.complexity, depth = tree.complexity + size + exponents, depth + 1
    return sizes[0]


@fused_step
def _lacking(tree: Tree, table: Table, rules: Rules) -> int:
    lacking = 0
    for required in rules.required[: rules.required_count]:
        is_used = False
        for node in range(tree.length):
            is_used |= tree.code[node] >= 0 and table.inputs[tree.code[node]] == required
        lacking += not is_used
    return lacking


@fused_kernel
def score(tree: Tree, table: Table, start: int, count: int, rules: Rules) -> None:
    """Set its complexity and its error on these rows. Each required input that it lacks adds 1 to the error."""
    if _measure(tree, rules.stack) > rules.max_length:
        tree.error = np.inf
        return
    has_pole = evaluate(tree, table, start, count, rules)
    error = _uncorrelated(table.values, table.y[start:], table.weights[start:], count)
    if has_pole and rules.rejects_poles and error > EXACT:
        error = np.inf
    # In single precision, two spellings of one formula have the same error.
    tree.error = np.float32(max(error, EXACT) + _lacking(tree, table, rules))
