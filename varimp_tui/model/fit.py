"""The posterior of one set of terms, and its evidence: exact for normal noise, and else by Laplace's approximation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial

import numpy as np
from scipy.linalg import blas, lapack

from varimp_tui.core.arrays import Array
from varimp_tui.model.basis import Basis, terms_kept
from varimp_tui.model.links import Reading
from varimp_tui.model.noise import Noise
from varimp_tui.model.prior import USUAL_VARIANCE, VARIANCES, Prior, variance_costs
from varimp_tui.model.terms import Term, inputs_in

# Newton's steps end when one gains fewer nats than this.
_SETTLED, _MOST_STEPS = 0.05, 30
# Added to the diagonal of a Gram matrix, in proportion, so that its rounding cannot make it indefinite.
_JITTER = 1e-12


@dataclass(frozen=True, eq=False)
class Problem:
    """A target, and all that is held about it while terms come and go."""

    prior: Prior
    reading: Reading
    # How many rows each row counts for: 0 for one that is held out.
    weights: Array
    # Those that rows are taken in whole, as `Dataset.units`.
    units: Array | None = None
    noise: Noise = field(default_factory=Noise)
    # The values of terms that are worked out from other inputs, and have no meaning on new rows.
    guesses: dict[Term, Array] = field(default_factory=dict)

    @property
    def basis(self) -> Basis:
        return self.prior.basis

    @cached_property
    def y(self) -> Array:
        return self.noise.whiten(self.reading.y)

    @cached_property
    def constant(self) -> float:
        """The part of the evidence that no term changes."""
        rows, slopes = self.weights.sum(), self.weights @ self.reading.log_slopes
        own = slopes * (1 - 1 / rows) + self.weights @ self.noise.log_slopes(self.basis.rows)
        return float(own - self.reading.cost - self.noise.cost)

    @cached_property
    def columns(self) -> Callable[[Term], Array]:
        """Of a term, whitened."""
        plain = partial(_plain_columns, self.basis, self.guesses)
        if self.noise.is_white:
            return plain
        whiten = self.noise.whiten
        return lru_cache(terms_kept(self.basis.rows))(lambda term: whiten(plain(term)))

    def under(self, prior: Prior) -> Problem:
        other = replace(self, prior=prior)
        other.__dict__["columns"] = self.columns
        return other


def _plain_columns(basis: Basis, guesses: dict[Term, Array], term: Term) -> Array:
    """The empty term is the intercept."""
    return np.ones((1, basis.rows)) if not term else guesses[term] if term in guesses else basis.columns(term)


class Fit:
    """`variances` has each term's place in `VARIANCES`. The first coefficient is the intercept.

    `earlier` is a fit of the same problem to start from, and `gram` is that of these terms under its weights.
    """

    def __init__(
        self, problem: Problem, variances: Mapping[Term, int], earlier: Fit | None = None, gram: Array | None = None
    ) -> None:
        if absent := [term for term in problem.prior.required if term not in variances]:
            variances, gram = {**variances, **dict.fromkeys(absent, USUAL_VARIANCE)}, None
        self.problem, self.variances, self.inputs = problem, dict(variances), inputs_in(variances)
        blocks = [problem.columns(term) for term in ((), *variances)]
        self.design, self.widths = np.concatenate(blocks), [len(block) for block in blocks[1:]]
        self.penalties = np.append(1e-9, np.repeat(1 / VARIANCES[list(variances.values())], self.widths))
        family, y = problem.reading.family, problem.y
        self.sums: Array = earlier.sums if earlier else family.start(y)
        self.spread: float = earlier.spread if earlier else 1.0
        # Of the log likelihood by each row's sum, times the row's weight and the noise's variance.
        self.slopes, self.curvatures = self._slopes()
        self.gram: Array = weighted_gram(self.design, self.curvatures) if gram is None else gram
        objective = self._newton(earlier)
        occam = np.log(self._lower.diagonal()).sum() - np.log(self.penalties[1:]).sum() / 2
        price = problem.prior.price(problem.prior.tallies(list(variances), self.widths).sum(axis=0))
        price += variance_costs(np.array(list(variances.values()), int))[0]
        self.price = float(price)
        # The logarithm of the marginal likelihood times the prior.
        self.score = float(objective - occam - price + problem.constant)
        # The nats by which that falls short of the likelihood: what it cost to choose and fit the terms.
        self.complexity = float(occam + price + self.coefficients**2 @ self.penalties / (2 * self.variance))

    def _newton(self, earlier: Fit | None) -> float:
        family, y, weights = self.problem.reading.family, self.problem.y, self.problem.weights
        objective, self.coefficients = -np.inf, np.zeros(len(self.design))
        self.coefficients[0] = 0 if earlier else self.sums[0]
        for step in range(_MOST_STEPS):
            self._lower = cholesky(self.gram, self.penalties)
            target = lapack.dpotrs(self._lower, self.design @ (self.curvatures * self.sums + self.slopes), lower=1)[0]
            before = objective if step else self._objective(self.coefficients)[0] if self._may_overshoot else -np.inf
            for _ in range(8):
                objective, sums = self._objective(target)
                if objective >= before - _SETTLED or not self._may_overshoot:
                    break
                target = (target + self.coefficients) / 2
            self.coefficients, self.sums = target, sums
            spread = family.spread(y, sums, weights, float(target**2 @ self.penalties), self.spread)
            if spread != self.spread:
                self.spread = spread
                objective = self._objective(target, sums)[0]
            curvatures = self.curvatures
            self.slopes, self.curvatures = self._slopes()
            changed = np.flatnonzero(curvatures != self.curvatures)
            if 3 * len(changed) > len(y):
                self.gram = weighted_gram(self.design, self.curvatures)
            elif len(changed):
                part = self.design[:, changed]
                self.gram = self.gram + (part * (self.curvatures - curvatures)[changed]) @ part.T
            if (step and objective - before < _SETTLED) or not (len(changed) or self._may_overshoot):
                break
        return objective

    @cached_property
    def _may_overshoot(self) -> bool:
        return self.problem.reading.family.largest_variance < np.inf

    def _slopes(self) -> tuple[Array, Array]:
        slopes, curvatures = self.problem.reading.family.slopes(self.problem.y, self.sums, self.spread)
        return slopes * self.problem.weights, curvatures * self.problem.weights

    def _objective(self, coefficients: Array, sums: Array | None = None) -> tuple[float, Array]:
        sums = coefficients @ self.design if sums is None else sums
        problem, penalty = self.problem, coefficients**2 @ self.penalties / (2 * self.variance)
        likelihood = problem.weights @ problem.reading.family.log_likelihoods(problem.y, sums, self.spread)
        return float(likelihood - penalty + np.log(self.variance) / 2), sums

    @property
    def variance(self) -> float:
        """Of the noise."""
        return self.problem.reading.family.variance(self.spread)

    @property
    def unexplained(self) -> float:
        """The noise's share of the variance, on the scale of the sum."""
        return float(self.variance / (self.variance + self.sums.var()))

    @cached_property
    def root(self) -> Array:
        """The coefficients' covariance is `variance × rootᵀ root`."""
        return root_of(self.gram, self.penalties)

    @cached_property
    def parts(self) -> dict[Term, Array]:
        """The positions of each term's coefficients."""
        ends = 1 + np.cumsum(self.widths, dtype=int)
        return dict(zip(self.variances, map(np.arange, ends - np.array(self.widths, int), ends), strict=True))

    @cached_property
    def plain_design(self) -> Array:
        problem = self.problem
        if problem.noise.is_white:
            return self.design
        return np.concatenate([_plain_columns(problem.basis, problem.guesses, term) for term in ((), *self.variances)])

    @cached_property
    def plain_sums(self) -> Array:
        """As `sums`, not whitened."""
        return self.coefficients @ self.plain_design

    @cached_property
    def leverages(self) -> Array:
        return np.minimum(self.curvatures * np.einsum("ij,ij->j", self._spheres, self._spheres), 0.999)

    @cached_property
    def _spheres(self) -> Array:
        return self._sphered(self.design)

    def _sphered(self, lines: Array) -> Array:
        """`root @ lines`, in half the time, since the root is triangular."""
        return blas.dtrmm(1.0, self.root, lines.T, side=1, lower=1, trans_a=1).T

    def only(self, terms: Iterable[Term]) -> Fit:
        """Refitted with some of its terms."""
        variances = {term: self.variances[term] for term in terms}
        at = np.concatenate([[0], *(self.parts[term] for term in variances)])
        return Fit(self.problem, variances, self, self.gram[np.ix_(at, at)])

    def held_out(self, folds: Array) -> Array:
        """Each row's sum of terms without that row or, if rows come in units, without its fold. By one Newton step."""
        sums = self.plain_sums.copy()
        if self.problem.units is None:
            noise, plain = self.problem.noise, self._spheres
            if not noise.is_white:
                plain = self._sphered(self.plain_design) if noise.is_shared else plain / noise.roots
            return sums - self.slopes * np.einsum("ij,ij->j", self._spheres, plain) / (1 - self.leverages)
        for fold in np.unique(folds[self.problem.weights > 0]):
            part = self.design[:, (own := folds == fold)]
            rest = self.gram - weighted_gram(part, self.curvatures[own])
            lower = cholesky(rest, self.penalties + _JITTER * self.gram.diagonal())
            sums[own] -= lapack.dpotrs(lower, part @ self.slopes[own], lower=1)[0] @ self.plain_design[:, own]
        return sums


def weighted_gram(lines: Array, weights: Array) -> Array:
    upper = blas.dsyrk(1.0, (lines * np.sqrt(weights)).T, trans=1)
    return upper + np.triu(upper, 1).T


def root_of(gram: Array, penalties: Array) -> Array:
    """The inverse of their sum is `rootᵀ root`."""
    return lapack.dtrtri(cholesky(gram, penalties), lower=1)[0]


def cholesky(gram: Array, penalties: Array) -> Array:
    """The lower factor of their sum."""
    system, jitter = gram.copy(), _JITTER
    while True:
        system.flat[:: len(system) + 1] = np.abs(gram.diagonal()) * (1 + jitter) + penalties
        lower, failed = lapack.dpotrf(system, lower=1)
        if not failed or jitter > 1:
            return lower
        jitter *= 1000
