"""A formula's numbers as constants to fit: which may change, their refit, and their loss and its slopes."""

from __future__ import annotations

import math
from itertools import compress
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import Loss, Noise
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.envelopes import noise_models, opened
from varimp_tui.expression.evaluation import Columns, columns_of, evaluate, sensitivities, values_of
from varimp_tui.expression.fitting.doubts import UNCONVERGED, WORSE_THAN_MEAN, about_origins
from varimp_tui.expression.fitting.fitter import fitted
from varimp_tui.expression.fitting.form import Form
from varimp_tui.expression.fitting.objective import Objective
from varimp_tui.expression.fitting.squares import unit_columns
from varimp_tui.syntax.printing import number_text
from varimp_tui.syntax.tree import Apply, Constant, Expression, Leaf, Variable, subtrees, variables, with_leaves

# A constant whose effect the others can mimic to within this is part of the form, and has no error of its own.
_DEPENDENT = 1e-9
# Fits whose codes for the target differ by fewer nats are equally good.
_AS_GOOD = 0.01
_STEPS = 300
# Numbers that explain less than this share of the target were no useful start, and others are searched for.
_POOR = 0.5


class Refit(NamedTuple):
    tree: Expression
    converged: bool
    # None if the formula is undefined on every row.
    noise: Noise | None = None


def refit(tree: Expression, data: Dataset, loss: str = "squared", step: float = 1.0) -> Refit:
    """The same shape with the constants that fit best, under the likeliest noise that `loss` allows.

    Exponents that are whole `step`s stay as written. So do pi, the target's floor and cap, and a constant that only
    repeats another, like the 1 in c/(1 + k*x). Rows on which the formula is undefined are left out.
    """
    data = data.take(np.isfinite(evaluate(tree, data.x, data.inputs)))
    if not data.rows:
        return Refit(tree, converged=False)
    envelope, _, is_inner = opened(tree, data)
    # The 1 above a logistic curve that the user wrote may be a first guess at its height.
    free = free_constants(tree, step) & (is_inner | bool(envelope.whole))
    best = _refit(tree, data, loss, free)
    if free.sum() < 2 or best.noise is None:
        return best
    # At both ends of the fit, since 0*exp(1*x) or 0*0*x hides what a constant does.
    problem, typed = Problem(tree, data, best.noise.loss, free, np.ones(data.rows)), constants_of(tree)
    factors = (np.linalg.qr(problem.jacobian(constants)[0]).R for constants in (constants_of(best.tree), typed))
    own = np.flatnonzero(free)[max((independent(factor, typed[free], data.rows) for factor in factors), key=len)]
    if len(own) == free.sum():
        return best
    plainer = _refit(tree, data, loss, np.isin(np.arange(len(free)), own))
    return plainer if _nats(plainer) <= _nats(best) + _AS_GOOD else best


def independent(factor: Array, constants: Array, most: int) -> list[int]:
    """Columns of a Jacobian's triangular factor. Of two constants that repeat one another, the plainer is left out."""
    own: list[int] = []
    for column in np.argsort([-len(number_text(abs(value))) for value in constants.tolist()], kind="stable"):
        if len(own) < most and np.linalg.svd(factor[:, [*own, column]], compute_uv=False)[-1] > _DEPENDENT:
            own.append(int(column))
    return own


def refit_warnings(fit: Refit, data: Dataset) -> list[str]:
    if fit.noise is None:
        return ["The formula is undefined on every row, so nothing was fitted. Start from other numbers."]
    said = [UNCONVERGED] * (not fit.converged) + [WORSE_THAN_MEAN] * (_unexplained(fit, data) > 1 + 1e-9)
    used = [data.names.index(name) for name in variables(fit.tree)]
    return [*said, *about_origins(data.take(columns=used))] if said else []


def _form_of(tree: Expression, free: Array) -> Form:
    # The NUL keeps them apart from the columns' names.
    names = [Variable(f"\0{place}") for place in range(len(free))]
    each = iter(zip(names, free, strict=True))

    def named(leaf: Leaf) -> Expression:
        name, is_free = next(each) if isinstance(leaf, Constant) else (leaf, False)
        return name if is_free else leaf

    return Form(with_leaves(tree, named), tuple(compress(names, free)))


def _refit(tree: Expression, data: Dataset, loss: str, free: Array) -> Refit:
    form, models = _form_of(tree, free), noise_models(tree, data, loss)
    if not free.any():
        return Refit(tree, True, models.estimate(evaluate(tree, data.x, data.inputs)))
    for effort in 0.0, 1.0:
        fit, noise = fitted(form, data, models, constants_of(tree)[free], effort)
        found = Refit(form.filled(fit.values), fit.converged, noise)
        if found.converged and _unexplained(found, data) < 1 - _POOR:
            break
    return found


def _unexplained(fit: Refit, data: Dataset) -> float:
    """On the rows that it was fitted to."""
    assert fit.noise is not None
    predicted = evaluate(fit.tree, data.x, data.inputs)
    near = np.isfinite(predicted)
    near[near] = ~fit.noise.far if len(fit.noise.far) == near.sum() else True
    with np.errstate(all="ignore"):
        return fit.noise.loss.unexplained(
            data.y[near], predicted[near], None if data.weights is None else data.weights[near]
        )


def _nats(fit: Refit) -> float:
    return fit.noise.nats if fit.noise else np.inf


def constants_of(tree: Expression) -> Array:
    return np.array([node.value for node in subtrees(tree) if isinstance(node, Constant)], dtype=float)


def signed_constants(tree: Expression) -> Array:
    """As `constants_of`, but the first number among the factors of a subtracted or negated term takes its sign."""
    values, signs = list[float](), [1.0]
    # Each subtree with the term whose factor it is, as a place in `signs`. Place 0 is for no term.
    pending = [(tree, 0)]
    while pending:
        node, term = pending.pop()
        if isinstance(node, Constant):
            values.append(node.value * signs[term])
            signs[term] = 1.0
        elif isinstance(node, Apply):
            terms = {"mul": [term, term], "div": [term, 0]}.get(node.operator, [0] * len(node.operands))
            if node.operator in ("sub", "neg"):
                signs.append(-signs[term] if node.operator == "neg" else -1.0)
                terms[-1] = len(signs) - 1
                signs[term] = 1.0 if node.operator == "neg" else signs[term]
            pending += reversed(list(zip(node.operands, terms, strict=True)))
    return np.array(values, dtype=float)


def free_constants(tree: Expression, step: float = 1.0) -> Array:
    """For each constant, from left to right, whether it may change: all but pi, and exponents of whole `step`s."""
    free, pending = [], [(tree, False)]
    while pending:
        node, is_exponent = pending.pop()
        if isinstance(node, Constant):
            free.append(not (is_exponent and node.value % step == 0) and abs(node.value) != math.pi)
        elif isinstance(node, Apply):
            pending += [(part, node.operator == "pow" and place == 1) for place, part in enumerate(node.operands)][::-1]
    return np.array(free, dtype=bool)


class Problem:
    """The loss as a function of the `free` constants. `weights` multiply the residuals, beside the rows' own."""

    def __init__(self, tree: Expression, data: Dataset, loss: Loss, free: Array, weights: Array) -> None:
        used, weights = weights > 0, weights if data.weights is None else weights * np.sqrt(data.weights)
        self._columns: Columns = {leaf: values[used] for leaf, values in columns_of(tree, data.x, data.inputs).items()}
        self._tree, self.loss, self._weights, self._target = tree, loss, weights[used], data.y[used]
        self._y = loss.scaled(self._target)
        self.start, self.free, self.rows = constants_of(tree), free, len(self._y)
        # The squared error that rounding alone leaves in an exact fit.
        self.rounding = float(np.sum((4e-16 * self._weights * (np.abs(self._y) + loss.is_relative)) ** 2))

    def formula(self, constants: Array) -> Expression:
        values = iter(constants.tolist())

        def replaced(leaf: Leaf) -> Expression:
            return Constant(next(values)) if isinstance(leaf, Constant) else leaf

        return with_leaves(self._tree, replaced)

    def misfit(self, constants: Array) -> tuple[Array, float]:
        """The residuals, and the error."""
        return self.loss.misfit(self._y, values_of(self.formula(constants), self._columns, self.rows), self._weights)

    def error(self, constants: Array) -> float:
        return self.misfit(constants)[1]

    def jacobian(self, constants: Array) -> tuple[Array, Array]:
        """By the free constants, with columns of length 1; and how far each constant moves for a step of 1."""
        with np.errstate(all="ignore"):
            nodes = list(sensitivities(self.formula(constants), self._columns))
            slopes = [np.broadcast_to(slope, self.rows) for node, _, slope in nodes if isinstance(node, Constant)]
            # By each constant's logarithm where it has one, so that no units overflow.
            sizes = np.where(constants != 0, np.abs(constants), self.loss.unit)[self.free]
            columns = np.array(slopes)[self.free].T * sizes / self.loss.unit
            columns *= (self._weights * self.loss.slope(nodes[0][1]))[:, None]
            columns, lengths = unit_columns(np.nan_to_num(columns, nan=0.0, posinf=0.0, neginf=0.0))
            return columns, sizes / lengths

    def solved(self, steps: int = _STEPS) -> Array:
        """The constants at the bottom of the start's own valley, or so many steps toward it. They never fit worse."""
        constants = self.start.copy()
        if self.free.any() and self.rounding < self.error(constants) < np.inf:
            objective = Objective(
                _form_of(self._tree, self.free), self._columns, self._target, self.loss, self._weights
            )
            with np.errstate(all="ignore"):
                constants[self.free] = objective.improved(constants[self.free], steps).values
        return constants
