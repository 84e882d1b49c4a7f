"""The rule that picks one formula from a front."""

import math
from collections.abc import Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.tree import Apply, Constant, Expression, Level, Variable, size, subtrees

# 1 − R² of a formula that is right but for the rounding of its constants.
EXACT_AS_PRINTED = 1e-20
# Short of being exact, errors below this count as equal: more digits are not worth more nodes.
NEGLIGIBLE = 1e-10
# However many rows there are, a node must remove this share of the squared error.
_LEAST_GAIN = 0.001
# The search picks a function or a power from many, so some will fit by luck.
_FUNCTION_CHARGE = 4.0
_ARITHMETIC = ("add", "sub", "mul", "div", "neg")
# A gain of fewer standard errors than this, which leaves the typical row as it was, rests on a few rows.
_CLEAR_GAIN = 1.7
_TYPICAL_GAIN = 1.5
_MOST_ROWS = 50_000


def choose(trees: Sequence[Expression], data: Dataset) -> Expression:
    """The formula with the best balance of error and length, or a shorter one that is worse on a few rows only."""
    x, y = (values[:: math.ceil(data.rows / _MOST_ROWS)] for values in (data.x, data.y))
    losses = [_row_losses(y, evaluate(tree, x, data.inputs)) for tree in trees]
    scores = [
        _criterion(tree, float(loss.mean()), data.rows, len(data.inputs))
        for tree, loss in zip(trees, losses, strict=True)
    ]
    best = int(np.argmin(scores))
    as_good = [index for index, loss in enumerate(losses) if index == best or _is_as_good(loss, losses[best])]
    return trees[min(as_good, key=lambda index: (size(trees[index]), scores[index]))]


def _row_losses(y: Array, predicted: Array) -> Array:
    with np.errstate(all="ignore"):
        unit = np.ptp(y) or 1.0
        return ((y - predicted) / unit) ** 2 / (np.var(y / unit) or 1.0)


def _is_as_good(losses: Array, best: Array) -> bool:
    if not best.mean() > NEGLIGIBLE:
        return False
    with np.errstate(all="ignore"):
        excess = losses - best
        within_doubt = excess.mean() < _CLEAR_GAIN * excess.std() / math.sqrt(len(excess))
    return bool(within_doubt and np.median(losses) <= _TYPICAL_GAIN * np.median(best))


def _criterion(tree: Expression, error: float, rows: int, inputs: int) -> float:
    """BIC, with further charges for the nodes and for the choice among inputs and functions that the search has had."""
    nodes = list(subtrees(tree))
    numbers = sum(isinstance(node, Constant) and not (abs(node.value) <= 4 and node.value % 0.5 == 0) for node in nodes)
    uses = sum(isinstance(node, Variable | Level) for node in nodes)
    functions = sum(isinstance(node, Apply) and node.operator not in _ARITHMETIC for node in nodes)
    spare_rows = rows - numbers - uses / 2 - 1
    if not error < math.inf or (spare_rows <= 0 and uses):
        return math.inf
    charge = len(nodes) / 2 + numbers * math.log(rows) + 1.5 * uses * math.log(inputs) + _FUNCTION_CHARGE * functions
    fit = rows * math.log(EXACT_AS_PRINTED if error <= EXACT_AS_PRINTED else max(error, NEGLIGIBLE))
    return fit + max(charge * rows / max(spare_rows, 1), _LEAST_GAIN * rows * len(nodes))
