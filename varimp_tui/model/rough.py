"""Tables that a sum of terms cannot follow, such as plant data with many operating points.

Terms never stop paying there, and which ones are in says little. A forest finishes the choice by backward elimination.
"""

from collections.abc import Iterable
from functools import cache, cached_property

import numpy as np
from scipy.special import expit

from varimp_tui.core.arrays import Array
from varimp_tui.core.statistics import highest
from varimp_tui.data.dataset import Dataset
from varimp_tui.model.families import Bernoulli, Normal
from varimp_tui.model.fit import Fit
from varimp_tui.model.links import pulled_in
from varimp_tui.model.noise import Noise
from varimp_tui.model.odds import Support, enough_for, p_of_gain
from varimp_tui.model.search import is_full, moved
from varimp_tui.model.terms import inputs_in
from varimp_tui.model.trees import small_forest, unseen

# A table is rough if a forest's squared error is below this share of the terms'. Fewer rows could not show that.
ROUGH, FEWEST_ROWS = 0.85, 100
_SURELY, _SHARED, _NEARLY_EXACT = 0.001, 0.5, 0.002
# So many of a forest's best inputs join the terms' for that comparison, and so many for the elimination.
FAVOURITES, POOL = 8, 30
# This share of the inputs goes in each round, down to a few. From there each is tried, the least useful first.
_DROPPED, _FEW = 0.25, 10
# A smaller set is preferred while its squared error is within this factor of the least.
TOLERANCE = 1.05
# Only an input that follows a driver this closely is tried as its twin.
_TWIN_TIE = 0.9
# Without a forest, about so many rows are each predicted by so many neighbours.
_PROBES, _NEIGHBOURS = 400, 4


class Elimination:
    """Its forests predict what `fit` describes, on that fit's scale."""

    def __init__(self, data: Dataset, fit: Fit) -> None:
        self._data, self._fit, self._tried = data, fit, cache(self._grown)

    @cached_property
    def _target(self) -> Array:
        return _comparable(self._fit, self._fit.plain_sums)[0]

    def _grown(self, columns: frozenset[int]) -> tuple[Array, list[int]]:
        """Each row's error, and the inputs from the most useful to the least."""
        if not (listed := sorted(columns)):
            return self._target - self._target.mean(), []
        fitted = small_forest(self._data, listed, self._target, use="rank")
        ranked = np.argsort(-np.nan_to_num(np.asarray(fitted.shuffle)), kind="stable")
        return self._target - unseen(self._data, listed, fitted), [listed[at] for at in ranked]

    def _ranked(self, columns: Iterable[int]) -> list[int]:
        return self._tried(frozenset(columns))[1]

    def _pool(self, favourites: int) -> frozenset[int]:
        """The fit's inputs, and so many of a forest's best. The rows' position would only find their neighbours."""
        own = frozenset(column for column, each in enumerate(self._data.inputs) if not each.is_time)
        return (self._fit.inputs & own).union(self._ranked(own)[:favourites])

    def _loss(self, columns: Iterable[int]) -> float:
        return float(np.average(self._tried(frozenset(columns))[0] ** 2, weights=self._data.weights))

    def beats_terms(self) -> bool:
        """Whether a forest's error is clearly below the fit's or, where terms never stop paying, about as low."""
        data, fit, noise = self._data, self._fit, self._fit.problem.noise
        # A forest would learn what a unit or a stretch of time shares, and credit it to any input that marks them.
        # Neighbours that are merely alike leave a table rough if terms never stop paying even without what they share.
        is_shared = noise.intraclass > _SHARED * (data.groups is not None) or data.ordered or data.serial
        basis = fit.problem.basis
        if (is_shared and not (data.serial and is_full(fit))) or inputs_in(basis.unit_levels) & fit.inputs:
            return False
        if data.rows < FEWEST_ROWS or fit.problem.prior.required:
            return False
        # A forest draws on what neighbours share, so the terms may too.
        plain = moved(fit, noise=Noise()) if data.serial else fit
        misses = (self._target - _comparable(plain, plain.held_out(data.folds(10, 0)))[1]) ** 2
        if (left := np.average(misses, weights=data.weights)) < _NEARLY_EXACT * self._target.var():
            return False
        given = self._pool(FAVOURITES)
        errors = self._tried(given)[0] ** 2
        # Terms whose noise is filtered judge an input better than a forest does that is only as close.
        if is_full(fit) and not noise.autoregression:
            return bool(self._loss(given) < TOLERANCE * left)
        return bool(self._loss(given) < ROUGH * left) and p_of_gain(data, misses - errors, data.units()) < _SURELY

    def drivers(self, enough: float) -> dict[int, Support]:
        """The last to go comes first."""
        sets = list[list[int]]()
        kept = self._ranked(self._pool(POOL))
        while len(kept) > _FEW and (not sets or self._loss(kept) < TOLERANCE**2 * min(map(self._loss, sets))):
            sets.append(kept)
            kept = self._ranked(kept[: max(int(len(kept) * (1 - _DROPPED)), _FEW)])
        best = min([*sets, kept], key=self._loss)
        drivers = next(one for one in [kept, *reversed(sets)] if self._loss(one) <= TOLERANCE**2 * self._loss(best))
        odds = {}
        for column in reversed(drivers):
            rest = [one for one in drivers if one != column]
            odds[column] = max(self._log_odds(rest, better, len(drivers)) for better in (drivers, best))
            if odds[column] < enough or self._loss(rest) < max(TOLERANCE * self._loss(best), self._loss(drivers)):
                drivers, best = rest, min(best, rest, key=self._loss)
        return {column: Support(odds[column], self._twins(drivers, column)) for column in drivers}

    def predictions(self, columns: Iterable[int]) -> tuple[Array, Array]:
        """What the forests predict, and what that of these inputs says of it, out of bag."""
        return self._target, self._target - self._tried(frozenset(columns))[0]

    def _log_odds(self, fewer: list[int], more: list[int], tried: int) -> float:
        """That more inputs predict better. By the sizes of the errors, since a few rows would decide their squares."""
        worse, better = (np.abs(self._tried(frozenset(columns))[0]) for columns in (fewer, more))
        return enough_for(min(p_of_gain(self._data, worse - better, self._data.units()) * tried, 1))

    def _twins(self, drivers: list[int], column: int) -> tuple[int, ...]:
        basis, bar = self._fit.problem.basis, TOLERANCE * self._loss(drivers)
        closest = highest(basis.ties(column) * ~basis.mask(drivers), 1, _TWIN_TIE)
        return tuple(other for other in closest if self._loss({*drivers, other} - {column}) < bar)


def seems_rough(data: Dataset, fit: Fit) -> bool:
    """Without a forest: whether a row's nearest neighbours predict it about as well as the terms do."""
    if data.rows < FEWEST_ROWS or not fit.inputs:
        return False
    target, by_terms = _comparable(fit, fit.held_out(data.folds(10, 0)))
    points, rows = (
        fit.problem.basis.outlines[0, sorted(fit.inputs)].T,
        np.arange(0, data.rows, data.rows // _PROBES + 1),
    )
    distances = (points**2).sum(axis=1) - 2 * points[rows] @ points.T
    distances[np.arange(len(rows)), rows] = np.inf
    by_neighbours = target[np.argpartition(distances, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]].mean(axis=1)
    return bool(np.mean((target[rows] - by_neighbours) ** 2) < np.mean((target - by_terms)[rows] ** 2))


def _comparable(fit: Fit, sums: Array) -> tuple[Array, Array]:
    """What a forest is to predict, with wild cells pulled in, and what these sums of terms say of it."""
    reading = fit.problem.reading
    if isinstance(reading.family, Bernoulli):
        return reading.y, expit(sums)
    if not isinstance(reading.family, Normal):
        return np.sqrt(reading.y + 0.375), np.sqrt(np.exp(np.minimum(sums, np.log(reading.y.max()))) + 0.125)
    sums = np.clip(sums, reading.y.min(), reading.y.max())
    return pulled_in(reading.y, sums), sums
