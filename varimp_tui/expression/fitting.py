"""Least-squares fitting of a formula's constants, by Levenberg–Marquardt."""

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.evaluation import Columns, columns_of, sensitivities, values_of
from varimp_tui.expression.tree import Apply, Constant, Expression, Leaf, apply, fold, subtrees, with_leaves

# In units of the squared singular values of a Jacobian whose columns have length 1.
_DAMPINGS = (1e-20, *(10.0**power for power in range(-10, 5)))


def refit(tree: Expression, data: Dataset, steps: int = 50) -> Expression:
    """The same shape with the constants that fit best nearby. It never fits worse than the formula did.

    Whole exponents are part of the shape. Rows on which the formula is undefined are left out.
    """
    columns = columns_of(tree, data.x, data.inputs)
    defined = np.isfinite(values_of(tree, columns, data.rows))
    problem = _Problem(tree, {leaf: column[defined] for leaf, column in columns.items()}, data.y[defined])
    if not problem.free.any() or not defined.any():
        return tree
    with np.errstate(all="ignore"):
        return problem.formula(problem.rounded(problem.solved(steps)))


def plain_signs(tree: Expression) -> Expression:
    """The formula with a + -2*b, as fitting leaves it, turned into a - 2*b. Unlike simplifying, it keeps the shape."""

    def branch(node: Apply, operands: list[Expression]) -> Expression:
        if node.operator in ("add", "sub") and (positive := _unsigned(operands[1])):
            return apply("sub" if node.operator == "add" else "add", operands[0], positive)
        return apply(node.operator, *operands)

    return fold(tree, lambda leaf: leaf, branch)


def _unsigned(term: Expression) -> Expression | None:
    """A product that begins with a negative number, without that sign; None for any other term."""
    spine = []
    while isinstance(term, Apply) and term.operator in ("mul", "div"):
        spine.append(term)
        term = term.operands[0]
    if not isinstance(term, Constant) or term.value >= 0:
        return None
    term = Constant(-term.value)
    for node in reversed(spine):
        term = apply(node.operator, term, node.operands[1])
    return term


def _free_constants(tree: Expression) -> list[bool]:
    """For each constant, from left to right, whether fitting may change it."""
    free, pending = [], [(tree, False)]
    while pending:
        node, is_exponent = pending.pop()
        if isinstance(node, Constant):
            free.append(not (is_exponent and node.value % 1 == 0))
        elif isinstance(node, Apply):
            pending += [(part, node.operator == "pow" and place == 1) for place, part in enumerate(node.operands)][::-1]
    return free


class _Problem:
    def __init__(self, tree: Expression, columns: Columns, y: Array) -> None:
        self._tree, self._columns, self._y = tree, columns, y
        self._start = np.array([node.value for node in subtrees(tree) if isinstance(node, Constant)], dtype=float)
        self.free = np.array(_free_constants(tree), dtype=bool)
        # The squared error that rounding alone leaves in an exact fit.
        self._noise = float(np.sum((4e-16 * y) ** 2))

    def formula(self, constants: Array) -> Expression:
        values = iter(constants.tolist())

        def replaced(leaf: Leaf) -> Expression:
            return Constant(next(values)) if isinstance(leaf, Constant) else leaf

        return with_leaves(self._tree, replaced)

    def _residuals(self, constants: Array) -> Array:
        return self._y - values_of(self.formula(constants), self._columns, len(self._y))

    def _jacobian(self, constants: Array) -> Array:
        nodes = sensitivities(self.formula(constants), self._columns)
        slopes = [np.broadcast_to(slope, len(self._y)) for node, _, slope in nodes if isinstance(node, Constant)]
        return np.nan_to_num(np.array(slopes)[self.free].T, nan=0.0, posinf=0.0, neginf=0.0)

    def solved(self, steps: int) -> Array:
        constants, gentlest = self._start, 0
        residuals = self._residuals(constants)
        for _ in range(steps):
            error = residuals @ residuals
            if not self._noise < error < np.inf:
                break
            jacobian = self._jacobian(constants)
            lengths = np.linalg.norm(jacobian, axis=0)
            lengths[lengths == 0] = 1.0
            left, singular, right = np.linalg.svd(jacobian / lengths, full_matrices=False)
            # Constants that repeat one another, as in 2*(3*x), leave directions that only rounding would choose.
            pull = np.where(singular > 1e-12 * singular[0], singular * (residuals @ left), 0.0)
            for level in range(gentlest, len(_DAMPINGS)):
                trial = constants.copy()
                trial[self.free] += (pull / (singular**2 + _DAMPINGS[level])) @ right / lengths
                remaining = self._residuals(trial)
                if remaining @ remaining < error and np.isfinite(trial).all():
                    constants, residuals, gentlest = trial, remaining, max(level - 2, 0)
                    break
            if residuals @ residuals > error * (1 - 1e-9):
                break
        return constants

    def rounded(self, constants: Array) -> Array:
        """10 for 9.999999999999998, where the fit is as good."""
        short = np.array([float(f"{value:.12g}") for value in constants])
        exact, rough = (np.sum(self._residuals(values) ** 2) for values in (constants, short))
        return short if rough <= max(exact, self._noise) else constants
