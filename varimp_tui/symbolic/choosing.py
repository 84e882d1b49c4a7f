"""The rule that picks one formula from a front."""

import math
from collections.abc import Sequence

import numpy as np

from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.tree import Constant, Expression, Level, Variable, subtrees

# 1 − R² of a formula that is right but for the rounding of its constants.
EXACT_AS_PRINTED = 1e-20
# Short of being exact, errors below this count as equal: more digits are not worth more nodes.
_NEGLIGIBLE = 1e-10
# However many rows there are, a node must remove this share of the squared error.
_LEAST_GAIN = 0.001


def choose(trees: Sequence[Expression], data: Dataset) -> Expression:
    """The formula with the best balance of error and length on these rows."""
    errors = [error_of(tree, data) for tree in trees]
    return trees[best_of(trees, errors, data.rows, len(data.inputs))]


def error_of(tree: Expression, data: Dataset) -> float:
    """1 − R²; NaN if the formula is undefined on a row."""
    with np.errstate(all="ignore"):
        unit = np.ptp(data.y) or 1.0
        return float(
            np.mean(((data.y - evaluate(tree, data.x, data.inputs)) / unit) ** 2) / (np.var(data.y / unit) or 1)
        )


def best_of(trees: Sequence[Expression], errors: Sequence[float], rows: int, inputs: int) -> int:
    return int(np.argmin([criterion(tree, error, rows, inputs) for tree, error in zip(trees, errors, strict=True)]))


def criterion(tree: Expression, error: float, rows: int, inputs: int) -> float:
    """BIC, with further charges for the nodes and for the choice among inputs that the search has had."""
    nodes = list(subtrees(tree))
    numbers = sum(isinstance(node, Constant) and not (abs(node.value) <= 4 and node.value % 0.5 == 0) for node in nodes)
    uses = sum(isinstance(node, Variable | Level) for node in nodes)
    spare_rows = rows - numbers - uses / 2 - 1
    if not error < math.inf or (spare_rows <= 0 and uses):
        return math.inf
    charge = len(nodes) + numbers * math.log(rows) + 1.5 * uses * math.log(inputs)
    fit = rows * math.log(EXACT_AS_PRINTED if error <= EXACT_AS_PRINTED else max(error, _NEGLIGIBLE))
    return fit + max(charge * rows / max(spare_rows, 1), _LEAST_GAIN * rows * len(nodes))
