"""The evidence of every subset of a few terms, from one Gram matrix (after Tipping and Faul's fast updates).

That is exact for normal noise. For other families it is the quadratic about a fit, which only proposes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from varimp_tui.core.arrays import Array
from varimp_tui.model.fit import Fit, cholesky, weighted_gram
from varimp_tui.model.prior import VARIANCES, variance_costs
from varimp_tui.model.terms import Term, inputs_in, inputs_of

OUT = -1
# Steps taken past the best model, since several terms may only pay together.
LOOK_AHEAD = 3
# A block that falls this many nats short of paying is not scored again on the same path.
_HOPELESS = 8.0
# Variances are refitted only for so many nats.
_WORTH_A_STEP = 0.3
# So many rows that the noise's variance is as good as known.
_KNOWN = 1e6


class Pool:
    """A fit's terms, and then the `offered` ones."""

    def __init__(self, fit: Fit, offered: Sequence[Term] = ()) -> None:
        self.fit, problem, family = fit, fit.problem, fit.problem.reading.family
        offered = [term for term in dict.fromkeys(offered) if term not in fit.variances and problem.basis.allows(term)]
        self.terms, blocks = [*fit.variances, *offered], [problem.columns(term) for term in offered]
        self.widths = np.array([*fit.widths, *map(len, blocks)], dtype=int)
        self.starts = 1 + np.cumsum(self.widths) - self.widths
        working = fit.curvatures * fit.sums + fit.slopes
        self.gram, self.pull = fit.gram, fit.design @ working
        if blocks:
            lines = np.concatenate(blocks)
            overlap = fit.design @ (lines * fit.curvatures).T
            self.gram = np.block([[fit.gram, overlap], [overlap.T, weighted_gram(lines, fit.curvatures)]])
            self.pull = np.append(self.pull, lines @ working)
        self.rows = problem.weights.sum() - 1 if family.is_free(fit.spread) else _KNOWN
        explained = fit.root @ self.pull[: len(fit.design)]
        self.total, self.least = self.rows * fit.variance + explained @ explained, 1e-4 * self.rows * fit.variance
        self.prior, self.tallies = problem.prior, problem.prior.tallies(self.terms, self.widths.tolist())
        self.is_kept = np.array(
            [term in problem.prior.kept or term in problem.prior.required for term in self.terms], bool
        )
        self.barred = np.where(family.largest_variance >= VARIANCES, 0, np.inf)

    def subset(self, variances: dict[Term, int]) -> Subset:
        return Subset(self, np.array([variances.get(term, OUT) for term in self.terms], dtype=int))

    def columns(self, terms: Array) -> Array:
        widths = self.widths[terms]
        return np.repeat(self.starts[terms] - np.cumsum(widths) + widths, widths) + np.arange(widths.sum())

    def by_width(self, terms: Array) -> Iterator[tuple[Array, Array]]:
        """For each width, a mask of `terms`, and the positions of those terms' columns among theirs."""
        widths = self.widths[terms]
        starts = np.cumsum(widths) - widths
        for width in set(widths.tolist()):
            yield (mask := widths == width), starts[mask, None] + np.arange(width)

    def gains(self, information: Array, pulls: Array, left: Array | float) -> Array:
        """Blocks × variances: the evidence that each adds, from the eigenvalues of what is new in it."""
        grown = 1 + VARIANCES[:, None] * np.maximum(information, 0)[:, None]
        explained = (VARIANCES[:, None] * pulls[:, None] ** 2 / grown).sum(axis=2)
        fall = np.log(np.maximum(left - explained, self.least) / left)
        return -np.log(grown).sum(axis=2) / 2 - self.rows / 2 * fall - self.barred


class Subset:
    """`variances` has a place in `VARIANCES`, or `OUT`, for each term of the pool."""

    def __init__(self, pool: Pool, variances: Array) -> None:
        self.pool, self.variances, self.members = pool, variances, np.flatnonzero(variances != OUT)
        self._at, own = np.append(0, pool.columns(self.members)), variances[self.members]
        self._penalties = np.append(1e-9, np.repeat(1 / VARIANCES[own], pool.widths[self.members]))
        self._gram = pool.gram[self._at][:, self._at]
        self._lower = cholesky(self._gram, self._penalties)
        self._explained = lapack.dtrtrs(self._lower, pool.pull[self._at], lower=1)[0]
        self.left = max(pool.total - self._explained @ self._explained, pool.least)
        self._tally = pool.tallies[self.members].sum(axis=0)
        self._price = pool.prior.price(self._tally)
        occam = np.log(self._lower.diagonal()).sum() - np.log(self._penalties[1:]).sum() / 2
        spent, self._variance_costs = variance_costs(own)
        self.score = float(-pool.rows / 2 * np.log(self.left) - occam - spent - pool.barred[own].sum() - self._price)

    @property
    def terms(self) -> dict[Term, int]:
        return {self.pool.terms[member]: int(self.variances[member]) for member in self.members}

    @property
    def inputs(self) -> frozenset[int]:
        return inputs_in(self.terms)

    def fitted(self) -> Fit:
        return Fit(self.pool.fit.problem, self.terms, self.pool.fit, self._gram)

    @cached_property
    def _posterior(self) -> tuple[Array, Array]:
        """The covariance and the mean of all coefficients but the intercept."""
        root = lapack.dtrtri(self._lower, lower=1)[0][:, 1:]
        return root.T @ root, self._explained @ root

    @cached_property
    def _own_gains(self) -> Array:
        """Members × variances: what each adds to the others. It follows from its block of the posterior alone."""
        (covariance, mean), found = self._posterior, np.empty((len(self.members), len(VARIANCES)))
        for mask, at in self.pool.by_width(self.members):
            spreads, means = _diagonalised(covariance, mean, at)
            spreads = np.maximum(spreads, 1e-300)
            information = 1 / spreads - 1 / VARIANCES[self.variances[self.members[mask]], None]
            left = self.left + (means**2 / spreads).sum(axis=1, keepdims=True)
            found[mask] = self.pool.gains(information, means / spreads, left)
        return found - self._variance_costs

    def _with(self, terms: Array, variances: Array | int) -> Subset:
        changed = self.variances.copy()
        changed[terms] = variances
        return Subset(self.pool, changed)

    def tidied(self) -> Subset:
        """With every variance refitted, and without the terms, or whole inputs, that do not pay."""
        best = self
        while len(best.members):
            better = (each for each in best._neighbours() if each.score > best.score + 0.01)
            if (found := next(better, None)) is None:
                break
            best = found
        return best

    def _neighbours(self) -> Iterator[Subset]:
        """Those that promise a better score, the boldest first."""
        pool, members, gains = self.pool, self.members, self._own_gains
        now = gains[np.arange(len(members)), self.variances[members]]
        wanted, most = gains.argmax(axis=1), gains.max(axis=1)
        if (most - now).max() > _WORTH_A_STEP:
            yield self._with(members, wanted)
            yield self._with(members[(first := (most - now).argmax())], wanted[first])
        if len(members) > 1 and pool.rows < 10 * len(self._at):
            # Where the terms use up the rows, they can only grow together, as the noise shrinks.
            yield self._with(members, np.minimum(self.variances[members] + 1, len(VARIANCES) - 1))
        savings = self._price - pool.prior.price(self._tally - pool.tallies[members]) - most
        savings[pool.is_kept[members]] = -np.inf
        if np.count_nonzero(savings > 0) > 2:
            # Two terms may each be idle only beside the other, so all at once is tried only where many are.
            yield self._with(members[savings >= np.median(savings[savings > 0])], OUT)
        if savings.max() > 0:
            yield self._with(members[savings.argmax()], OUT)
        # An input whose terms each pay, given that it is in, may still not pay for itself.
        uses = pool.tallies[members, pool.prior.uses(pool.tallies)].T > 0
        uses = uses[(uses.sum(axis=1) > 1) & ~(uses & pool.is_kept[members]).any(axis=1)]
        savings = self._price - pool.prior.price(self._tally - uses @ pool.tallies[members])
        savings -= np.maximum(uses @ np.minimum(most, 0), 0) + np.where(uses, most, 0).max(axis=1, initial=0)
        for at in np.flatnonzero(savings > 0):
            yield self._with(members[uses[at]], OUT)

    def without(self, columns: frozenset[int]) -> Subset:
        return self._with(np.array([at for at in self.members if inputs_of(self.pool.terms[at]) & columns], int), OUT)

    def missed(self, column: int) -> float:
        """The rise in the sum of squares without this input, in units of the noise."""
        own = [column in inputs_of(self.pool.terms[member]) for member in self.members]
        (covariance, mean), at = self._posterior, np.flatnonzero(np.repeat(own, self.pool.widths[self.members]))
        if not len(at):
            return 0.0
        pulls = lapack.dtrtrs(cholesky(covariance[at][:, at], np.full(len(at), 1e-300)), mean[at], lower=1)[0]
        return float(pulls @ pulls * self.pool.rows / self.left)

    def additions(self, terms: Array) -> Array:
        """For each of these other terms alone, the score that it would gain."""
        gains = self._gains(terms, *self._left_for(terms), self.left).max(axis=1)
        return gains + self._price - self.pool.prior.price(self._tally + self.pool.tallies[terms])

    def company(self) -> float:
        """The nats that the models a term away, of the same inputs, add to this one's evidence."""
        pool, members, others = self.pool, self.members, np.flatnonzero(self.variances == OUT)
        more = np.logaddexp.reduce(np.minimum(self.additions(others), 0), initial=0) if len(others) else 0.0
        if not len(members):
            return float(more)
        rest, uses = self._tally - pool.tallies[members], pool.prior.uses(self._tally)
        savings = self._price - pool.prior.price(rest) - self._own_gains.max(axis=1)
        keeps_inputs = (rest[:, uses] > 0).sum(axis=1) == np.count_nonzero(self._tally[uses])
        return float(more + np.logaddexp(0, np.minimum(savings[keeps_inputs], 0)).sum())

    def _left_for(self, terms: Array) -> tuple[Array, Array]:
        at = self.pool.columns(terms)
        seen = lapack.dtrtrs(self._lower, self.pool.gram[self._at][:, at], lower=1)[0]
        return self.pool.gram[at][:, at] - seen.T @ seen, self.pool.pull[at] - self._explained @ seen

    def _gains(self, terms: Array, information: Array, pulls: Array, left: float) -> Array:
        found = np.empty((len(terms), len(VARIANCES)))
        for mask, at in self.pool.by_width(terms):
            found[mask] = self.pool.gains(*_diagonalised(information, pulls, at), left)
        return found - self._variance_costs

    def grown(self, terms: Array, room: int) -> list[Subset]:
        """Forward selection among these other terms, within `room` columns: the best on the way, and where it ended."""
        pool, variances, tally, left, price = self.pool, self.variances.copy(), self._tally, self.left, self._price
        if not len(terms):
            return [self]
        information, pulls = self._left_for(terms)
        best, gained, most, idle, room = self.variances, 0.0, 0.0, 0, room - len(self._at)
        while idle < LOOK_AHEAD and len(terms) and room > 0 and left > pool.least:
            gains, prices = self._gains(terms, information, pulls, left), pool.prior.price(tally + pool.tallies[terms])
            profits = gains.max(axis=1) + price - prices
            if profits[at := int(profits.argmax())] < -_HOPELESS:
                break
            term, widths = terms[at], pool.widths[terms]
            variances[term], own = gains[at].argmax(), slice(start := widths[:at].sum(), start + widths[at])
            lower = cholesky(information[own, own], np.full(widths[at], 1 / VARIANCES[variances[term]]))
            stays = ((profits > -_HOPELESS) | (widths == 1)) & (terms != term)
            kept = np.flatnonzero(np.repeat(stays, widths))
            seen, explained = (lapack.dtrtrs(lower, each, lower=1)[0] for each in (information[own], pulls[own]))
            seen = seen[:, kept]
            information, pulls = information[kept][:, kept] - seen.T @ seen, pulls[kept] - explained @ seen
            terms, tally, price, room = terms[stays], tally + pool.tallies[term], prices[at], room - widths[at]
            left, gained, idle = max(left - explained @ explained, pool.least), gained + profits[at], idle + 1
            if gained > most:
                best, most, idle = variances.copy(), gained, 0
        return [self if best is self.variances else Subset(pool, best), *[Subset(pool, variances)] * bool(idle)]


def _diagonalised(matrix: Array, vector: Array, at: Array) -> tuple[Array, Array]:
    """For each line of positions: the eigenvalues of that block, and the vector along its eigenvectors."""
    if at.shape[1] == 1:
        return matrix[at, at], vector[at]
    values, vectors = np.linalg.eigh(matrix[at[:, :, None], at[:, None]])
    return values, (vector[at][:, None] @ vectors)[:, 0]
