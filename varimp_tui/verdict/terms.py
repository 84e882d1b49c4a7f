"""A model that refits in milliseconds: a sum of terms, each a product of shapes, chosen greedily as in MARS.

A term enters when the likelihood that it gains exceeds its cost. The weights come from iteratively reweighted least
squares: for Huber's estimator, so that outliers steer neither the terms nor their weights, or for a logit.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import logistic
from varimp_tui.verdict.kernels import Limits, Offer, huber_step, take_terms
from varimp_tui.verdict.scales import Scale
from varimp_tui.verdict.shapes import standardised

CLIP_DEVIATIONS = 3.0
# A mean squared residual below this, of a target with variance 1, is rounding.
EXACT = 1e-13
# The prior share of terms that hold one input only.
MAIN_EFFECTS = 0.8
MOST_TERMS, MOST_PARENTS = 45, 24
# Added to the variance of a yes or no, so that no row is held to be certain.
LEAST_VARIANCE = 0.005


class Term(NamedTuple):
    """A candidate term."""

    values: Array
    cost: float
    # What later terms may multiply, once this one is in.
    parents: tuple[Array, ...] = ()
    # Whether they may multiply the term itself.
    is_parent: bool = False


class TermModel:
    """Fitted to the training rows of `scale`; every array covers all rows."""

    def __init__(self, scale: Scale) -> None:
        self.scale, self._kept, self._rows = scale, scale.train, int(scale.train.sum())
        # Of the rows in least squares: 0 outside the training rows.
        self.weights = scale.weights
        self._is_even = not scale.is_logit and bool((scale.weights == 1).all())
        # Terms × rows, orthonormal under the weights.
        self.basis = self._room = np.full((1, len(self._kept)), 1 / np.sqrt(self._rows))
        # Factors of product terms; the first is the constant.
        self.parents = [np.ones(len(self._kept))]
        self._single_parents = np.empty((0, 0), np.float32)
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
        return (dispersion := self.dispersion) <= EXACT and dispersion <= EXACT * self.working[self._kept].var()

    @property
    def single_parents(self) -> Array:
        """In single precision, for screening."""
        if len(self._single_parents) < len(self.parents):
            self._single_parents = np.array(self.parents, dtype=np.float32)
        return self._single_parents

    def parent_costs(self) -> Array:
        products = len(self.parents) - 1
        return np.array([-np.log(MAIN_EFFECTS), *[np.log(max(products, 1) / (1 - MAIN_EFFECTS))] * products])

    def add(self, values: Array) -> None:
        """Make each line of `values` a term, unless the basis holds it already."""
        self._take(values, np.empty(0), np.empty((0, 0)))

    def take_best(self, terms: Sequence[Term]) -> list[Term]:
        """Add the terms that pay their cost, best first, and return those."""
        if self.is_exact:
            return []
        values = np.array([term.values for term in terms], dtype=float)
        overlaps = values @ (self.basis if self._is_even else self.basis * self.weights).T
        taken = [terms[index] for index in self._take(values, np.array([term.cost for term in terms]), overlaps)]
        for term in taken:
            self.cost += term.cost
            if (room := MOST_PARENTS - len(self.parents)) > 0:
                self.parents += [standardised(term.values)] if term.is_parent else term.parents[:room]
        return taken

    def _take(self, values: Array, costs: Array, overlaps: Array) -> Array:
        """Without costs, all are taken."""
        count = len(self.basis)
        if len(self._room) < count + len(values):
            # Lines that are never written take no memory.
            self._room = np.empty((count + len(values) + MOST_TERMS, len(self._kept)))
            self._room[:count] = self.basis
        offer = Offer(values, costs, overlaps, np.empty((3, len(values))), np.empty(len(values), np.int64))
        limits = Limits(self._telling, 0.7 * self._rows, float(self.scale.is_binary), EXACT)
        count, taken = take_terms(self._room, count, self.weights, self.residual, offer, limits, not len(costs))
        self.basis = self._room[:count]
        return offer.taken[:taken]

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
        target, count = self.scale.target, len(self.basis)
        gram, spare = np.empty((count + 1, count)), np.empty(len(target))
        for _ in range(passes):
            errors = target - self.fitted
            limit = clipping_limit(errors if self._rows == len(errors) else errors[self._kept])
            huber_step(self.basis, self.weights, target, self.fitted, limit, gram, spare)
        self.working = self.fitted + (target - self.fitted).clip(-limit, limit)

    def _score_by_fisher(self, passes: int) -> None:
        """Fisher scoring, with steps halved until the deviance falls."""
        deviance = self.deviance(self.fitted)
        for _ in range(passes):
            mean = logistic(self.fitted)
            variance = mean * (1 - mean) + LEAST_VARIANCE
            self.weights, errors = self.scale.weights * variance, (self.scale.target - mean) / variance
            self.working = self.fitted + errors
            self.basis[:] = np.linalg.inv(np.linalg.cholesky((self.basis * self.weights) @ self.basis.T)) @ self.basis
            step, before = errors - self._outside(errors), deviance
            while (deviance := self.deviance(self.fitted + step)) > before + 1e-6:
                step /= 2
            self.fitted = self.fitted + step
            if before - deviance < 1e-3 * before:
                break

    def deviance(self, log_odds: Array) -> float:
        # Several times as fast as `logaddexp`.
        softplus = np.maximum(log_odds, 0) + np.log(1 + np.exp(-np.abs(log_odds)))
        return float(2 * self.scale.weights @ (softplus - self.scale.target * log_odds - self._entropy))

    @cached_property
    def _entropy(self) -> Array:
        shares = np.array([self.scale.target, 1 - self.scale.target])
        return -(shares * np.log(np.maximum(shares, 1e-300))).sum(axis=0)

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
    return CLIP_DEVIATIONS * max(np.partition(sizes, place)[place] / 1.28, 0.01 * sizes.sum() / len(sizes), 1e-12)
