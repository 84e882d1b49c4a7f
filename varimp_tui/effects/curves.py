"""Accumulated local effects (Apley and Zhu): a row moves only across the bin that it is in, so it stays on the data."""

from itertools import pairwise

import numpy as np
from scipy.special import ndtri

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import mean_of
from varimp_tui.core.results.effects import LEVEL, CurvePoint, Effect, Leg, OddsRatio
from varimp_tui.effects.responses import LogOdds, Responses
from varimp_tui.effects.variables import MISSING, Variable, common_levels
from varimp_tui.model.terms import inputs_of

DRAWS = 400
# The curve is drawn without its first and last bin, where a long tail would squeeze the rest.
_EDGES = np.array([0, 0.02, *np.linspace(0.05, 0.95, 19), 0.98, 1])
_RUG = np.linspace(0.02, 0.98, 49)
# A level is rare below this part of an equal share, and stands apart from so many standard errors.
_RARE, _RARE_ERRORS = 0.2, 4
# A curve is flat between the percentiles if it has less than this share of its whole range there.
_FLAT = 0.05
_MOST_ROWS, _MOST_CELLS = 700, 2000
# A leg must be this share of the curve's size and this many standard errors.
_LEAST_LEG, _LEG_ERRORS = 0.17, 2.5
# In a pair, each bin's slope depends on the rows that it happens to hold, and their sum wanders further by chance.
_PAIRED_ERRORS = 3.5
# The two ends of a curve were not picked for being far apart, so they need this many fewer.
_ENDS_LEEWAY = 0.8
# Standard errors from which the chance of a wrong direction is under one in a thousand.
_VERY_SURE = 3.1
_DIRECTIONS = {(1,): "rises", (-1,): "falls", (1, -1): "peak", (-1, 1): "valley"}


class Curves:
    """Arrays of effects have the model's in their first line, and a draw from its posterior in each further one."""

    def __init__(self, responses: Responses) -> None:
        self._responses, self._weights, self._random = responses, responses.weights, np.random.default_rng(0)
        data, root = responses.data, responses.root
        self._mean = mean_of(data.y if responses.label is None else 1.0 * (data.y == responses.label), data.weights)
        self._shifts = self._normal(len(root)) @ root
        self._odds = LogOdds(responses.model, data, responses.label) if len(data.classes) == 2 else None

    def _normal(self, count: int) -> Array:
        """Draws × `count`, after a line of zeros. They come in opposite pairs, so that a band is centred."""
        half = self._random.standard_normal((DRAWS // 2, count))
        return np.vstack([np.zeros(count), half, -half])

    def effect(self, variable: Variable) -> Effect:
        seen = np.flatnonzero(variable.seen)
        known, weights = variable.values[seen], self._weights[seen]
        if variable.is_category:
            grid = common_levels(variable)
            lines = self._by_level(self._responses, variable, grid, seen)
            shares = (known == grid[:, None]) @ weights
            lines -= (lines @ shares / shares.sum())[:, None]
            return self._described(variable, grid, lines, _telling_levels(lines, shares), None, np.empty(0))

        def quantiles(shares: Array) -> Array:
            return np.quantile(known, shares, method="inverted_cdf", weights=weights)

        grid = np.unique(known)
        is_fine = len(grid) > len(_EDGES)
        grid = np.unique(quantiles(_EDGES)) if is_fine else grid
        lines = self._accumulated(self._responses, variable, grid, seen, is_fine)
        lines -= self._level_of_rows(variable, grid, lines, seen)[:, None]
        first, low, high, last = quantiles(_EDGES[[1, 2, -3, -2]])
        # Both ends alike, so that a symmetric design keeps its two outer levels.
        high = high if is_fine else -np.quantile(-known, _EDGES[2], method="inverted_cdf", weights=weights)
        if low == high:
            first, last = low, high = grid[0], grid[-1]
        shown = (first <= grid) & (grid <= last) if is_fine else np.ones(len(grid), bool)
        inner = (low <= grid) & (grid <= high)
        is_paired = any({variable.column} < inputs_of(term) for term in self._responses.terms)
        errors = _PAIRED_ERRORS if is_paired and is_fine else _LEG_ERRORS
        # One value that stands apart from both its neighbours, as one laboratory's recipe may, is no turn.
        steady = _without_spikes(lines) if is_fine else lines
        turns = np.flatnonzero(inner)[turning_points(steady[:, inner], errors)]
        is_flat = not len(turns) or np.ptp(lines[0, inner]) < _FLAT * np.ptp(lines[0])
        if is_flat and np.ptp(lines[0, inner]) < np.ptp(lines[0]) / 2 and (beyond := turning_points(lines, errors)):
            turns, shown = np.array(beyond), np.ones(len(grid), bool)
        turns = np.searchsorted(grid[shown], grid[turns]).tolist()
        return self._described(variable, grid[shown], lines[:, shown], inner[shown], turns, quantiles(_RUG))

    def _by_level(self, responses: Responses, variable: Variable, grid: Array, seen: Array) -> Array:
        """Levels have no neighbours, so the same rows are given each in turn. Gaps are judged where they are."""
        seen = np.flatnonzero(variable.values) if variable.aspect == MISSING else seen
        rows = self._some(seen, _MOST_CELLS // len(grid))
        cells = responses.cells(np.tile(rows, len(grid)), (variable, np.repeat(grid, len(rows))))
        shares = self._weights[rows] / self._weights[rows].sum()
        values, slopes = (each.reshape(-1, len(grid), len(rows)) @ shares for each in responses.predicted(cells))
        return values + self._shifts @ slopes

    def _accumulated(self, responses: Responses, variable: Variable, grid: Array, seen: Array, is_fine: bool) -> Array:
        """A row on an edge counts for half in the bins on both sides, as all rows of a coarse input are."""
        rows, known = self._some(seen, _MOST_ROWS), variable.values
        # Every bin keeps the rows on its edges, however few are taken.
        rows = np.union1d(rows, seen[np.argmax(known[seen] == grid[:, None], axis=1)])
        bins, members = np.nonzero((grid[:-1, None] <= known[rows]) & (known[rows] <= grid[1:, None]))
        rows = rows[members]
        weights = self._weights[rows] / np.bincount(members)[members]
        shares = (bins[:, None] == np.arange(len(grid) - 1)) * weights[:, None]
        shares /= shares.sum(axis=0)
        cells = responses.cells(np.tile(rows, 2), (variable, grid[np.append(bins, bins + 1)]))
        local, slopes = (each[..., len(rows) :] - each[..., : len(rows)] for each in responses.predicted(cells))
        rises, unit = local @ shares, np.abs(local).max(initial=0) or 1.0
        # Other rows in a narrow bin would give another mean, where the driver acts together with others.
        chance = is_fine * unit * np.sqrt(((local - rises[bins]) / unit) ** 2 @ shares**2)
        rises = rises + self._shifts @ (slopes @ shares) + self._normal(len(rises)) * chance
        return np.pad(np.cumsum(rises, axis=1), [(0, 0), (1, 0)])

    def _odds_ratio(self, variable: Variable, grid: Array, stretch: Array) -> OddsRatio | None:
        """`stretch` has the places on the grid of the lowest and the highest chance."""
        if not self._odds:
            return None
        seen = np.flatnonzero(variable.seen)
        if variable.is_category:
            lines = self._by_level(self._odds, variable, grid[stretch], seen)
        else:
            lines = self._accumulated(self._odds, variable, grid, seen, False)[:, np.sort(stretch)]
        value, *draws = np.exp(np.clip(lines[:, 1] - lines[:, 0], -50, 50))
        low, high = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
        return OddsRatio(value=value, low=low, high=high)

    def _level_of_rows(self, variable: Variable, grid: Array, lines: Array, seen: Array) -> Array:
        known = variable.values[seen]
        hats = np.array([np.interp(known, grid, hat) for hat in np.eye(len(grid))])
        return lines @ np.average(hats, axis=1, weights=self._weights[seen])

    def _some(self, rows: Array, most: int) -> Array:
        return rows if len(rows) <= most else np.sort(self._random.choice(rows, most, replace=False))

    def _described(
        self, variable: Variable, grid: Array, lines: Array, inner: Array, turns: list[int] | None, rug: Array
    ) -> Effect:
        """`inner` masks the part of the grid that gives the size. A category has no `turns`."""
        tails, most = [(1 - LEVEL) / 2, (1 + LEVEL) / 2], np.inf if self._responses.label is None else 1.0

        def leg(start: int, end: int) -> Leg:
            change, *others = np.clip(lines[:, end] - lines[:, start], -most, most)
            low, high = np.quantile(others, tails)
            places = variable.place(grid[start]), variable.place(grid[end])
            return Leg(start=places[0], end=places[1], change=change, low=min(low, change), high=max(high, change))

        whole = leg(*(stretch := np.flatnonzero(inner)[[lines[0, inner].argmin(), lines[0, inner].argmax()]]))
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
            odds_ratio=self._odds_ratio(variable, grid, stretch),
            direction_holds=all(
                2 * ndtri(tails[1]) * abs(each.change) >= _VERY_SURE * (each.high - each.low) for each in legs
            ),
        )


def _without_spikes(lines: Array) -> Array:
    """The running median of three."""
    padded = np.pad(lines, [(0, 0), (1, 1)], "edge")
    return np.median([padded[:, :-2], lines, padded[:, 2:]], axis=0)


def _telling_levels(lines: Array, shares: Array) -> Array:
    """Rare levels are to a category what its tails are to a number. One counts only if it surely stands apart."""
    usual = shares >= min(_RARE * shares.mean(), np.sort(shares)[-2:][0])
    beyond = np.maximum(lines[0] - lines[0, usual].max(), lines[0, usual].min() - lines[0])
    return usual | (beyond > _RARE_ERRORS * lines[1:].std(axis=0))


def turning_points(lines: Array, errors: float) -> list[int]:
    """Where the legs of the curve start and end. A move too small or too unsure to count joins its neighbours."""
    curve = lines[0] / (np.ptp(lines[0]) or 1.0)
    draws = lines[1:] / (np.ptp(lines[0]) or 1.0)

    def sureness(start: int, end: int) -> float:
        """At 1 and above, a leg counts."""
        error = np.std(draws[:, end] - draws[:, start])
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
    least = max(0.5, (errors - _ENDS_LEEWAY) * np.std(draws[:, -1] - draws[:, 0]))
    return [0, len(curve) - 1] * bool(abs(curve[-1] - curve[0]) > least)
