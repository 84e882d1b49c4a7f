"""Accumulated local effects (Apley and Zhu): a row moves only across the bin that it is in, so it stays on the data."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.effects import LEVEL, CurvePoint, Effect, Leg
from varimp_tui.effects.model import Model
from varimp_tui.effects.terms import common_levels
from varimp_tui.effects.variables import Variable

RESAMPLES = 200
# The curve is drawn without its first and last bin, where a long tail would squeeze the rest.
_EDGES = np.array([0, 0.02, *np.linspace(0.05, 0.95, 19), 0.98, 1])
_RUG = np.linspace(0.02, 0.98, 49)
# A level is rare below this part of an equal share, and stands apart from so many standard errors.
_RARE, _RARE_ERRORS = 0.2, 4
# A curve is flat between the percentiles if it has less than this share of its whole range there.
_FLAT = 0.05
_MOST_ROWS, _MOST_CELLS = 1500, 4000
# A leg must be this share of the curve's size and this many standard errors.
_LEAST_LEG, _LEG_ERRORS = 0.1, 2.5
# In a pair, each bin's slope depends on the rows that it happens to hold, and their sum wanders further by chance.
_PAIRED_ERRORS = 3.5
_DIRECTIONS = {(1,): "rises", (-1,): "falls", (1, -1): "peak", (-1, 1): "valley"}


class Curves:
    """Arrays of effects have the fit in their first line, and a resample in each further one."""

    def __init__(self, model: Model, seed: int, mean: float) -> None:
        rows, self._random = model.rows, np.random.default_rng(seed)
        self._model, self._mean, count = model, mean, len(rows.folds)
        units = np.arange(count) if rows.units is None else rows.units
        # The fit is resampled by the signs of its residuals, and the rows under a curve by Bayesian bootstrap.
        draws = self._random.standard_exponential((RESAMPLES, units.max() + 1))[:, units]
        signs = self._random.choice([-1.0, 1.0], (RESAMPLES, units.max() + 1))[:, units]
        self._coefficients = np.vstack([model.coefficients, model.resampled(signs, self._random)])
        self._weights = np.vstack([np.ones(count), draws]) * rows.weights
        self._fitted = self._coefficients @ model.design
        self._factor = mean_factor(model)

    def effect(self, at: int, variable: Variable) -> Effect:
        seen = np.flatnonzero(variable.seen)
        known, weights = variable.values[seen], self._model.rows.weights[seen]
        if variable.is_category:
            grid = common_levels(variable)
            lines = self._by_level(at, grid, seen)
            shares = (known == grid[:, None]) @ weights
            lines -= (lines @ shares / shares.sum())[:, None]
            return self._described(variable, grid, lines, _telling_levels(lines, shares), None, np.empty(0))

        def quantiles(shares: Array) -> Array:
            return np.quantile(known, shares, method="inverted_cdf", weights=weights)

        grid = np.unique(known)
        is_fine = len(grid) > len(_EDGES)
        grid = np.unique(quantiles(_EDGES)) if is_fine else grid
        lines = self._accumulated(at, grid, seen)
        lines -= self._level_of_rows(at, grid, lines, seen)[:, None]
        first, low, high, last = quantiles(_EDGES[[1, 2, -3, -2]])
        if low == high:
            first, last = low, high = grid[0], grid[-1]
        shown = (first <= grid) & (grid <= last) if is_fine else np.ones(len(grid), bool)
        inner = (low <= grid) & (grid <= high)
        is_paired = any(len(term.uses) > 1 and at in term.uses for term in self._model.terms)
        errors = _PAIRED_ERRORS if is_paired else _LEG_ERRORS
        turns = np.flatnonzero(inner)[turning_points(lines[:, inner], errors)]
        is_flat = not len(turns) or np.ptp(lines[0, inner]) < _FLAT * np.ptp(lines[0])
        if is_flat and np.ptp(lines[0, inner]) < np.ptp(lines[0]) / 2 and (beyond := turning_points(lines, errors)):
            turns, shown = np.array(beyond), np.ones(len(grid), bool)
        turns = np.searchsorted(grid[shown], grid[turns]).tolist()
        return self._described(variable, grid[shown], lines[:, shown], inner[shown], turns, quantiles(_RUG))

    def _moved(self, at: int, rows: Array, places: Array | float) -> Array:
        """The predictions for these rows, with one variable put elsewhere."""
        model, values = self._model, self._model.rows.values[:, rows]
        terms = [term for term in model.terms if at in term.uses]
        values[at], part = places, model.part(terms)
        change = np.vstack([term.columns(values) for term in terms]) - model.design[np.ix_(part, rows)]
        return self._factor * model.family.mean(self._fitted[:, rows] + self._coefficients[:, part] @ change)

    def _by_level(self, at: int, grid: Array, seen: Array) -> Array:
        """Levels have no neighbours, so the same rows are given each in turn."""
        rows = self._some(seen, _MOST_CELLS // len(grid))
        return np.transpose([np.average(self._moved(at, rows, level), 1, self._weights[:, rows]) for level in grid])

    def _accumulated(self, at: int, grid: Array, seen: Array) -> Array:
        """A row on an edge counts for half in the bins on both sides, as all rows of a coarse input are."""
        rows = self._some(seen, _MOST_ROWS)
        known = self._model.rows.values[at]
        # Every bin keeps the rows on its edges, however few are taken.
        rows = np.union1d(rows, seen[np.argmax(known[seen] == grid[:, None], axis=1)])
        inside = (grid[:-1, None] <= known[rows]) & (known[rows] <= grid[1:, None])
        bins, members = np.nonzero(inside)
        rows = rows[members]
        weights = self._weights[:, rows] / np.bincount(members)[members]
        local = (self._moved(at, rows, grid[bins + 1]) - self._moved(at, rows, grid[bins])) * weights
        belongs = 1.0 * (bins[:, None] == np.arange(len(grid) - 1))
        return np.pad(np.cumsum((local @ belongs) / (weights @ belongs), axis=1), [(0, 0), (1, 0)])

    def _level_of_rows(self, at: int, grid: Array, lines: Array, seen: Array) -> Array:
        known = self._model.rows.values[at, seen]
        shares = [np.average(np.interp(known, grid, hat), weights=self._weights[0, seen]) for hat in np.eye(len(grid))]
        return lines @ np.array(shares)

    def _some(self, rows: Array, most: int) -> Array:
        return rows if len(rows) <= most else np.sort(self._random.choice(rows, most, replace=False))

    def _described(
        self, variable: Variable, grid: Array, lines: Array, inner: Array, turns: list[int] | None, rug: Array
    ) -> Effect:
        """`inner` masks the part of the grid that gives the size. A category has no `turns`."""
        tails, most = [(1 - LEVEL) / 2, (1 + LEVEL) / 2], 1.0 if self._model.family.is_scaled else np.inf

        def leg(start: int, end: int) -> Leg:
            change, *others = np.clip(lines[:, end] - lines[:, start], -most, most)
            low, high = np.quantile(others, tails)
            places = variable.place(grid[start]), variable.place(grid[end])
            return Leg(start=places[0], end=places[1], change=change, low=min(low, change), high=max(high, change))

        whole = leg(*np.flatnonzero(inner)[[lines[0, inner].argmin(), lines[0, inner].argmax()]])
        legs = [whole] * (whole.low > 0) if turns is None else [leg(*ends) for ends in pairwise(turns)]
        signs = tuple(1 if each.change > 0 else -1 for each in legs)
        lows, highs = np.quantile(lines[1:], tails, axis=0)
        return Effect(
            direction="levels" if variable.is_category else _DIRECTIONS.get(signs, "mixed"),
            size=whole.change,
            size_low=max(whole.low, 0),
            size_high=whole.high,
            legs=legs,
            curve=[
                CurvePoint(at=variable.place(place), value=value, low=min(below, value), high=max(above, value))
                for place, value, below, above in zip(grid, lines[0], lows, highs, strict=True)
            ],
            axis=variable.axis,
            rug=rug.tolist(),
            mean=self._mean,
        )


def mean_factor(model: Model) -> float:
    """What makes a multiplicative model's predictions add up to the target (the ratio estimator)."""
    if not model.family.is_logarithm:
        return 1.0
    actual, predicted = (model.family.mean(each) @ model.rows.weights for each in (model.working, model.fitted))
    return float(actual / predicted)


def _telling_levels(lines: Array, shares: Array) -> Array:
    """Rare levels are to a category what its tails are to a number. One counts only if it surely stands apart."""
    usual = shares >= min(_RARE * shares.mean(), np.sort(shares)[-2:][0])
    beyond = np.maximum(lines[0] - lines[0, usual].max(), lines[0, usual].min() - lines[0])
    return usual | (beyond > _RARE_ERRORS * lines[1:].std(axis=0))


def turning_points(lines: Array, errors: float) -> list[int]:
    """Where the legs of the curve start and end. A move too small or too unsure to count joins its neighbours."""
    curve = lines[0] / (np.ptp(lines[0]) or 1.0)
    resamples = lines[1:] / (np.ptp(lines[0]) or 1.0)

    def sureness(start: int, end: int) -> float:
        """At 1 and above, a leg counts."""
        error = np.std(resamples[:, end] - resamples[:, start])
        return abs(curve[end] - curve[start]) / max(_LEAST_LEG, errors * error)

    turns = [0]
    for place in range(1, len(curve)):
        goes_on = len(turns) > 1 and (curve[place] - curve[turns[-1]]) * (curve[turns[-1]] - curve[turns[-2]]) >= 0
        turns[len(turns) - goes_on :] = [place]
    while len(turns) > 1:
        doubts = [at for at in range(len(turns) - 1) if sureness(turns[at], turns[at + 1]) < 1]
        if not doubts:
            return turns
        at = min(doubts, key=lambda at: abs(curve[turns[at + 1]] - curve[turns[at]]))
        if at == 0:
            del turns[0]
        elif at == len(turns) - 2:
            del turns[-1]
        else:
            del turns[at : at + 2]
    return []
