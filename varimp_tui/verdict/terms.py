"""A model that refits in milliseconds: a sum of terms, each a product of shapes, chosen greedily as in MARS.

A term enters when the likelihood that it gains exceeds its cost. The weights come from iteratively reweighted least
squares: for Huber's estimator, so that outliers steer neither the terms nor their weights, or for a logit.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import logistic
from varimp_tui.verdict.scales import Scale
from varimp_tui.verdict.shapes import Shapes, standardised

CLIP_DEVIATIONS = 3.0
# A mean squared residual below this, of a target with variance 1, is rounding.
EXACT = 1e-13
# The prior share of terms that hold one input only.
MAIN_EFFECTS = 0.8
MOST_TERMS, MOST_PARENTS = 45, 24
SHORTLIST, STEPS_LISTED = 24, 3
# Added to the variance of a yes or no, so that no row is held to be certain.
LEAST_VARIANCE = 0.005


class Term(NamedTuple):
    """A candidate term."""

    values: Array
    cost: float
    # What later terms may multiply, once this one is in.
    parents: tuple[Array, ...] = ()


class TermModel:
    """Fitted to the training rows of `scale`; every array covers all rows."""

    def __init__(self, scale: Scale) -> None:
        self.scale, self._kept, self._rows = scale, scale.train, int(scale.train.sum())
        # Of the rows in least squares: 0 outside the training rows.
        self.weights = scale.weights
        # Terms × rows, orthonormal under the weights.
        self.basis = np.full((1, len(self._kept)), 1 / np.sqrt(self._rows))
        # Factors of product terms; the first is the constant.
        self.parents = [np.ones(len(self._kept))]
        self.cost = 0.0
        # The training rows that can tell terms apart: not those of a point mass that the model is already sure of.
        self._telling = self._rows
        self.fitted = np.full(len(self._kept), 0.0 if scale.is_logit else np.median(scale.target[self._kept]))
        # What least squares is fitted to, and what the basis leaves of that on the training rows.
        self.working = self.residual = scale.target
        self.settle()

    @property
    def clean(self) -> Array:
        """The target, with its outliers pulled in."""
        return self.scale.target if self.scale.is_logit else self.working

    @property
    def dispersion(self) -> float:
        """The mean squared residual, which for a yes or no cannot be below that of a fair model."""
        return max(float(self.scores @ self.residual / self._telling), float(self.scale.is_binary))

    @property
    def misfit(self) -> float:
        """Minus twice the log likelihood, up to a constant."""
        if self.scale.is_binary:
            return self.deviance(self.fitted)
        squares = self.deviance(self.fitted) if self.scale.is_logit else self.scores @ self.residual
        return self._rows * float(np.log(max(squares / self._rows, EXACT)))

    @property
    def scores(self) -> Array:
        return self.weights * self.residual

    @property
    def is_exact(self) -> bool:
        return self.dispersion <= EXACT * min(1.0, float(self.working[self._kept].var()))

    def parent_costs(self) -> Array:
        products = len(self.parents) - 1
        return np.array([-np.log(MAIN_EFFECTS), *[np.log(max(products, 1) / (1 - MAIN_EFFECTS))] * products])

    def add(self, values: Array) -> None:
        """Make `values` a term, unless the basis holds it already."""
        new = self._outside(self._outside(values))
        size = new**2 @ self.weights
        if size > 1e-14 * max(values**2 @ self.weights, 1e-9) and len(self.basis) < 0.7 * self._rows:
            self.basis = np.vstack([self.basis, new / np.sqrt(size)])
            self.residual = self.residual - self._kept * new * (new @ self.scores / size)

    def holds(self, values: Array) -> bool:
        """Whether `values` is a sum of the terms."""
        return bool(self._outside(values) ** 2 @ self.weights <= 1e-10 * (values @ values))

    def settle(self, passes: int = 3) -> None:
        """Weigh the terms anew, and with that the rows."""
        if self.scale.is_logit:
            self._score_by_fisher(2 * passes)
        elif self.scale.has_point_mass:
            self.fitted = self.working - self._outside(self.working)
        else:
            self._clip_outliers(passes)
        self.residual = self._kept * self._outside(self.working)
        if self.scale.mass.any():
            errors = self.scale.target - (logistic(self.fitted) if self.scale.is_logit else self.fitted)
            is_sure = self._kept & self.scale.mass & (np.abs(errors) < LEAST_VARIANCE * np.ptp(self.scale.target))
            self._telling = max(self._rows - int(is_sure.sum()), 2)

    def _clip_outliers(self, passes: int) -> None:
        target = self.scale.target
        for _ in range(passes):
            errors = target - self.fitted
            limit = clipping_limit(errors[self._kept])
            weighted = self.basis * (self.weights * limit / np.maximum(np.abs(errors), limit))
            products = weighted @ self.basis.T + 1e-14 * np.eye(len(self.basis))
            self.fitted = np.linalg.solve(products, weighted @ target) @ self.basis
        self.working = self.fitted + np.clip(target - self.fitted, -limit, limit)

    def _score_by_fisher(self, passes: int) -> None:
        """Fisher scoring, with steps halved until the deviance falls."""
        deviance = self.deviance(self.fitted)
        for _ in range(passes):
            mean = logistic(self.fitted)
            variance = mean * (1 - mean) + LEAST_VARIANCE
            self.weights, errors = self.scale.weights * variance, (self.scale.target - mean) / variance
            self.working = self.fitted + errors
            self.basis = np.linalg.inv(np.linalg.cholesky((self.basis * self.weights) @ self.basis.T)) @ self.basis
            step, before = errors - self._outside(errors), deviance
            while (deviance := self.deviance(self.fitted + step)) > before + 1e-6:
                step /= 2
            self.fitted = self.fitted + step
            if before - deviance < 1e-3 * before:
                break

    def deviance(self, log_odds: Array) -> float:
        return float(
            2 * self.scale.weights @ (np.logaddexp(0, log_odds) - self.scale.target * log_odds - self._entropy)
        )

    @cached_property
    def _entropy(self) -> Array:
        return -xlogy(self.scale.target, self.scale.target) - xlogy(1 - self.scale.target, 1 - self.scale.target)

    def take_best(self, terms: Sequence[Term]) -> bool:
        """Add the terms that pay their cost, best first, and say whether any did."""
        values = np.array([term.values for term in terms])
        costs = np.array([term.cost for term in terms])
        least_size = 1e-10 * (values**2 @ self.weights) + 1e-20
        fresh, first = self._outside(values), 0.0
        for _ in range(len(terms)):
            sizes = fresh**2 @ self.weights
            shares = (fresh @ self.scores) ** 2 / np.where(sizes > least_size, sizes, np.inf)
            shares /= max(self.dispersion * self._telling, 1e-300)
            profits = -(self._telling - len(self.basis)) / 2 * np.log1p(-np.minimum(shares, 1 - 1e-15)) - costs
            best = int(profits.argmax())
            # A term far weaker than the round's first waits for a new shortlist, which may hold a better one.
            if profits[best] <= first / 5 or len(self.basis) > self._telling / 2 or self.is_exact:
                break
            first = first or profits[best]
            self.add(values[best])
            self.cost += costs[best]
            self.parents += terms[best].parents[: MOST_PARENTS - len(self.parents)]
            fresh -= np.outer(fresh @ (self.weights * self.basis[-1]), self.basis[-1])
        return first > 0

    def best_step(self, shapes: Shapes, factor: Array) -> Array:
        """The rows above the cut at which `factor` times a step adds most to the terms already in."""
        weights = (factor * self.weights)[shapes.order]
        overlaps = np.cumsum(self.basis.astype(np.float32)[:, shapes.order] * weights.astype(np.float32), axis=1)
        sizes = np.cumsum(weights * factor[shapes.order]) - np.einsum("ij,ij->j", overlaps, overlaps)
        gains = np.cumsum(weights * self.residual[shapes.order]) ** 2 / np.maximum(sizes, 0.5)
        above = np.zeros(len(weights), bool)
        above[shapes.order[np.where(shapes.rises, gains[:-1], -1).argmax() + 1 :]] = True
        return above

    def level_means(self, codes: Array) -> Array:
        """For each row, the mean residual of the other training rows of its level, shrunk as by one more at 0."""
        masses, sums = (np.bincount(codes, each)[codes] - each for each in (self.weights, self.scores))
        return sums / (masses + 1)

    def left_out(self) -> Array:
        """Each row's prediction of `clean` by the same terms, weighted without that row."""
        leverage = np.minimum(self.weights * (self.basis**2).sum(axis=0), 0.8)
        values = self.working - self._outside(self.working) - self.residual * leverage / (1 - leverage)
        return logistic(values) if self.scale.is_logit else values

    def _outside(self, values: Array) -> Array:
        return values - ((values * self.weights) @ self.basis.T) @ self.basis


def clipping_limit(errors: Array) -> float:
    """Judged by the smallest four fifths of the errors, which for normal errors end at 1.28 deviations."""
    sizes, place = np.abs(errors), 4 * len(errors) // 5
    return CLIP_DEVIATIONS * max(np.partition(sizes, place)[place] / 1.28, 0.01 * sizes.mean(), 1e-12)


def fit_terms(model: TermModel, inputs: Sequence[Shapes], terms: Sequence[Term], rounds: int) -> TermModel:
    """Grow an empty model from the shapes of these inputs and from terms found elsewhere."""
    if not inputs:
        return model
    for shapes in inputs:
        for values in shapes.values[shapes.basic]:
            model.add(values)
    model.parents += [values for shapes in inputs for values in shapes.values[shapes.basic][:6]][: MOST_PARENTS // 2]
    model.settle()
    catalogue, most = _Catalogue(inputs), len(model.basis) + MOST_TERMS
    for _ in range(rounds):
        if model.is_exact or len(model.basis) >= most or not model.take_best([*terms, *catalogue.shortlist(model)]):
            break
        model.settle(passes=1)
    model.settle(passes=2)
    return model


def quick_gains(model: TermModel, shapes: Array, sizes: Array | None = None) -> Array:
    """Parents × shapes: about the log likelihood that each product would gain, ignoring the terms already in."""
    parents = np.array(model.parents, dtype=np.float32)
    errors = (model.scores / np.sqrt(model.dispersion)).astype(np.float32)
    return ((parents * errors) @ shapes.T) ** 2 / (2 * (_sizes(model, parents, shapes) if sizes is None else sizes))


def _sizes(model: TermModel, parents: Array, shapes: Array) -> Array:
    """Parents × shapes: each product's weighted sum of squares about its mean."""
    weighted, total = parents * model.weights.astype(np.float32), float(model.weights.sum())
    return np.maximum((weighted * parents) @ (shapes**2).T - (weighted @ shapes.T) ** 2 / total, 1e-4 * total)


class _Catalogue:
    """All shapes of a model's inputs."""

    def __init__(self, inputs: Sequence[Shapes]) -> None:
        self._inputs = inputs
        self._shapes = np.concatenate([shapes.values for shapes in inputs], dtype=np.float32)
        self._costs = np.concatenate([shapes.costs for shapes in inputs]) + np.log(len(inputs))
        self._places = [(owner, index) for owner, shapes in enumerate(inputs) for index in range(len(shapes.costs))]
        # The steps of the last shortlist, by parent and input.
        self._steps: dict[tuple[int, int], Term] = {}
        self._sizes = np.empty((0, len(self._costs)), np.float32)

    def shortlist(self, model: TermModel) -> list[Term]:
        costs = model.parent_costs()[:, None] + self._costs
        # Only a logit's weights change as terms come in.
        known = 0 if model.scale.is_logit else len(self._sizes)
        if new := model.parents[known:]:
            self._sizes = np.vstack([self._sizes[:known], _sizes(model, np.array(new, np.float32), self._shapes)])
        # Quick gains fall short for a term that resembles those already in, so costs count for half.
        profits = quick_gains(model, self._shapes, self._sizes) - costs / 2
        main = np.argsort(-profits[0], kind="stable")[: SHORTLIST // 2]
        products = np.argsort(-profits[1:], axis=None, kind="stable")[: SHORTLIST // 2] + len(self._costs)
        # A step that was just taken may have a neighbour, or sit a few rows off, which no quick gain would show.
        step_costs = {key: term.cost for key, term in self._steps.items() if model.holds(term.values)}
        terms = []
        for parent, place in (divmod(int(index), len(self._costs)) for index in (*main, *products)):
            owner, index = self._places[place]
            if not self._inputs[owner].steps[index]:
                values = model.parents[parent] * self._inputs[owner].values[index]
                terms.append(Term(values, costs[parent, place], (standardised(values),)))
            elif len(step_costs) < STEPS_LISTED or not any(bool(key[0]) == bool(parent) for key in step_costs):
                step_costs.setdefault((parent, owner), costs[parent, place] + 1)

        self._steps = {}
        for (parent, owner), cost in step_costs.items():
            factor = model.parents[parent]
            above = model.best_step(self._inputs[owner], factor)
            self._steps[parent, owner] = Term(factor * above, cost, (factor * above, factor * ~above))
        return [*terms, *self._steps.values()]
