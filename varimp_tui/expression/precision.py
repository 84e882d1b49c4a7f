"""How well the rows fix a formula's constants: their standard errors, and the digits that these support."""

import math
from fractions import Fraction

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.expression.refit import Problem, independent
from varimp_tui.syntax.tree import Constant, Expression, Leaf, with_leaves

# Floating point fixes no constant better than this.
_FINEST = 1e-14


class Precision:
    """From the linearised fit. `inflation` multiplies the variances, for rows that are not independent."""

    def __init__(self, problem: Problem, constants: Array, inflation: float = 1.0) -> None:
        self._problem, self._constants = problem, constants
        self._places = np.flatnonzero(problem.free)
        self._own: list[int] = []
        if not len(self._places):
            return
        jacobian, self._strides = problem.jacobian(constants)
        self._basis, self._factor = np.linalg.qr(jacobian)
        self._own = independent(self._factor, constants[self._places], problem.rows - 1)
        error = max(problem.error(constants), problem.rounding)
        self._variance = inflation * problem.loss.dispersion(error, problem.rows - len(self._own))

    def errors(self) -> dict[int, float]:
        """Each constant's standard error, by its place among the formula's constants."""
        errors = zip(self._places[self._own].tolist(), self._errors(self._own).tolist(), strict=True)
        return dict(sorted(errors))

    def rounded(self) -> Expression:
        """The best known constant is rounded first, and the others make up for it.

        So a constant that is tied to another can keep more digits than its own error suggests: the fit needs them.
        """
        problem, constants, left = self._problem, self._constants, list(self._own)
        error = problem.error(constants)
        while left:
            errors = self._errors(left)
            at = int(np.argmax(np.abs(constants[self._places[left]]) / errors))
            column = left.pop(at)
            place = self._places[column]
            # Far from the optimum the linear model fails, and the rounding must be finer.
            for share in (1, 0.1, 1e-2, 1e-4):
                trial = constants.copy()
                trial[place] = _shortest(float(constants[place]), share * errors[at])
                moved = ((trial[place] - constants[place]) / errors[at]) ** 2
                for _ in range(2 if left and moved > 0 else 0):
                    misses = np.nan_to_num(problem.misfit(trial)[0]) @ self._basis
                    steps = np.linalg.lstsq(self._factor[:, left], misses)[0]
                    # A trial that overflows is turned down by its error.
                    with np.errstate(over="ignore"):
                        trial[self._places[left]] += steps * self._strides[left]
                new_error = problem.error(trial)
                if new_error <= error + (2 * moved + 1) * self._variance + 30 * problem.rounding:
                    constants, error = trial, new_error
                    break
        return problem.formula(constants)

    def _errors(self, columns: list[int]) -> Array:
        if not columns:
            return np.empty(0)
        spreads = np.linalg.norm(np.linalg.pinv(self._factor[:, columns], rcond=0.0), axis=1)
        errors = math.sqrt(self._variance) * spreads * self._strides[columns]
        return np.maximum(errors, _FINEST * np.abs(self._constants[self._places[columns]]) + 5e-324)


def with_digits(tree: Expression, digits: int) -> Expression:
    """As it reads when it is printed with so many significant digits."""

    def rounded(leaf: Leaf) -> Expression:
        is_number = isinstance(leaf, Constant) and leaf.value != math.pi
        return Constant(float(f"{leaf.value:.{digits}g}")) if isinstance(leaf, Constant) and is_number else leaf

    return with_leaves(tree, rounded)


def _shortest(value: float, error: float) -> float:
    """The value to the digit of its standard error, or to fewer if it is closer to that than chance would put it."""
    if (
        error < 1e-9 * abs(value)
        and abs((fraction := float(Fraction(value).limit_denominator(30))) - value) < 3 * error
    ):
        return fraction
    for digits in range(1, 17):
        short, unit = (
            float(f"{value:.{digits}g}"),
            abs(value) and 10.0 ** (math.floor(math.log10(abs(value))) - digits + 1),
        )
        # A multiple of the unit lies within z errors by chance in proportion to error / unit.
        if abs(short - value) <= error * math.sqrt(max(0.25, 2 * math.log(max(unit / error, 1)) - 3)):
            return short
    return value
