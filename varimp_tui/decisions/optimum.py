"""The best settings for a goal, by differential evolution (Storn and Price) from the table's own rows.

It needs no slopes, which steps and forests lack. Its moves are differences of rows, which keep their correlations.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import UsageError
from varimp_tui.core.results.decisions import Optimum
from varimp_tui.core.results.effects import Place
from varimp_tui.core.text import listing, visible
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.designs import is_designed
from varimp_tui.data.prepare.recipe import Recipe
from varimp_tui.decisions.goal import Goal
from varimp_tui.decisions.outlook import Outlook
from varimp_tui.decisions.region import Bounds, Region, circumstances

_POPULATION, _GENERATIONS, _ELITE = 100, 36, 10
# The values of one setting that are tried while the others stay.
_GRID = 201
# A cost is little if it is under this share of how far the goal's formula ranges over the rows.
_LITTLE = 0.02
# A setting is at the edge within this share of its range.
_EDGE = 0.01
_NEEDS_TRIAL = (
    "The table does not look like a designed experiment, so this is only a prediction. Confirm it by a trial."
)


def region_for(goal: Goal, outlook_columns: list[int], recipe: Recipe, data: Dataset, held: Bounds = ()) -> Region:
    fixed = circumstances(data, [column for column in outlook_columns if column not in goal.inputs])
    bounds = [*held, *goal.bounds(), *((column, value, value) for column, value in fixed.items())]
    return Region(data, recipe, [*outlook_columns, *goal.inputs], bounds)


class Tried(NamedTuple):
    x: Array
    # In lines: how strange each row is, how far it misses the conditions, and minus its merit. Each breaks ties.
    costs: Array

    def order(self) -> Array:
        return np.lexsort(self.costs[::-1])

    def take(self, rows: Array) -> Tried:
        return Tried(self.x[rows], self.costs[:, rows])

    def beats(self, other: Tried) -> Array:
        """Row by row, or ties it."""
        found = np.ones(len(self.x), bool)
        for own, theirs in zip(self.costs[::-1], other.costs[::-1], strict=True):
            found = (own < theirs) | ((own == theirs) & found)
        return found


class Search:
    def __init__(self, outlook: Outlook, goal: Goal, region: Region) -> None:
        self._outlook, self._goal, self._region = outlook, goal, region
        self._starts = region.allowed(region.rows())
        # Conditions may leave no settings that are like a row. Then the least strange ones will do.
        self._allowance = 1.5 * float(region.strangeness(self._starts, close=True).min())

    def tried(self, x: Array) -> Tried:
        predicted = self._outlook.predict(x)
        strangeness = np.maximum(self._region.strangeness(x, close=True) - self._allowance, 0)
        shortfall = sum(self._goal.shortfalls(x, predicted), np.zeros(len(x)))
        return Tried(x, np.array([strangeness, shortfall, -self._goal.merit(x, predicted)]))

    @cached_property
    def best(self) -> Array:
        random, starts = np.random.default_rng(0), self.tried(self._starts)
        order = starts.order()
        some = random.choice(order, _POPULATION - len(order[: _POPULATION // 2]))
        population = starts.take(np.append(order[: _POPULATION // 2], some))
        for _ in range(_GENERATIONS if self._region.free else 0):
            trials = self.tried(self._region.allowed(self._bred(population, random)))
            wins = trials.beats(population)
            population.x[wins], population.costs[:, wins] = trials.x[wins], trials.costs[:, wins]
        best = population.take(population.order()[:1])
        for column in self._region.free:
            scan = self.tried(np.vstack([best.x, self._along(best.x[0], column)]))
            best = scan.take(scan.order()[:1])
        return best.x[0]

    def _bred(self, population: Tried, random: np.random.Generator) -> Array:
        region, x, count = self._region, population.x, len(population.x)
        leaders, (one, other) = (
            x[random.choice(population.order()[:_ELITE], count)],
            x[random.integers(count, size=(2, count))],
        )
        moved = x + random.uniform(0.4, 1, (count, 1)) * (leaders - x + one - other)
        for column in filter(region.is_category, region.free):
            fresh = random.choice(region.grid(column, _GRID), count)
            moved[:, column] = np.where(random.random(count) < 0.2, fresh, leaders[:, column])
        # Half of the trials move whole, which keeps whatever ties the settings.
        is_moved = random.random(x.shape) < random.choice([0.5, 1], (count, 1))
        return np.where(is_moved & np.isin(np.arange(x.shape[1]), region.free), moved, x)

    def _along(self, point: Array, column: int) -> Array:
        return self._region.along(point, column, np.union1d(self._region.grid(column, _GRID), point[column]))

    @cached_property
    def _scans(self) -> dict[int, Tried]:
        return {column: self.tried(self._along(self.best, column)) for column in self._region.columns}

    @property
    def is_hemmed_in(self) -> bool:
        """Whether clearly better settings were passed over only for being unlike the rows."""
        _, shortfall, cost = self.tried(self.best[None]).costs
        scans = (scan.costs for scan in self._scans.values())
        return any(((each[0] > 0) & (each[1] <= shortfall) & (each[2] < cost - self.tolerance)).any() for each in scans)

    @cached_property
    def tolerance(self) -> float:
        rows = self._region.rows()
        values = self._goal.value(rows, self._outlook.predict(rows))
        return _LITTLE * float(np.ptp(values[np.isfinite(values)])) if np.isfinite(values).any() else 0.0

    def leeway(self, column: int) -> list[Place]:
        """How far it can move alone, at little cost and with no condition missed by more."""
        scan = self._scans[column]
        values = scan.x[:, column]
        own = int(np.searchsorted(values, self.best[column]))
        is_fine = (scan.costs <= scan.costs[:, [own]] + np.c_[[0, 1e-9, self.tolerance]]).all(axis=0)
        if self._region.is_category(column):
            return [self._region.place(column, value) for value in values[is_fine]]
        ends = values[np.cumsum(~is_fine) == np.sum(~is_fine[: own + 1])]
        ends = ends[np.isin(ends, values[is_fine])]
        return [self._region.place(column, value) for value in (ends.min(), ends.max())]


def optimum(outlook: Outlook, goal: Goal, region: Region) -> tuple[Optimum, Array]:
    """And its settings, coded."""
    data, search = region.data, Search(outlook, goal, region)
    point = region.completed(search.best[None])
    predicted = outlook.predict(point)
    if np.isnan(value := goal.value(point, predicted)[0]):
        raise UsageError(f"Cannot {visible(goal.text)}: that formula is undefined at all the settings that were tried.")
    unmet = [text for text, each in zip(goal.conditions, goal.shortfalls(point, predicted), strict=True) if each[0] > 0]
    lower, upper = outlook.interval(point[0], goal.label)
    margins = _EDGE * np.ptp(region.tried, axis=0)
    # There is nothing beyond none.
    is_at_edge = ((np.abs(point - region.tried) <= margins) & (region.tried != 0)).any(axis=0)
    numbers = [column for column in region.free if not region.is_category(column)]
    warnings = [
        f"No settings like those in the table meet {listing([visible(each) for each in unmet])}. These come nearest."
    ]
    warnings *= bool(unmet)
    if region.strangeness(point)[0] > 0:
        warnings.append("The conditions allow only settings unlike any in the table, so the prediction may be far off.")
    elif search.is_hemmed_in:
        warnings.append("The search stopped where settings become unlike the table's rows. Beyond, some may be better.")
    ends = (goal.shortfalls(point, np.array([end])) for end in (lower, upper) if not (unmet or data.classes))
    if any(np.any(each) for each in ends):
        warnings.append(
            f"The conditions are met on average, but {visible(data.target)} varies from row to row. Leave a margin."
        )
    warnings += [_NEEDS_TRIAL] * (not is_designed(data))
    return Optimum(
        goal=goal.text,
        value=value,
        conditions=goal.conditions,
        unmet=unmet,
        at={name: region.place(column, point[0, column]) for column, name in enumerate(data.names)},
        prediction=outlook.chance_or_value(predicted, goal.label)[0],
        lower=lower,
        upper=upper,
        label=data.classes[goal.label] if data.classes else None,
        leeway={data.names[column]: search.leeway(column) for column in region.columns},
        tolerance=search.tolerance,
        at_edge=[data.names[column] for column in numbers if is_at_edge[column]],
        held=[data.names[column] for column in region.columns if column not in region.free],
        categories=[data.names[column] for column in region.columns if region.is_category(column)],
        whole=[data.names[column] for column in numbers if region.is_coarse(column)],
        warnings=warnings,
    ), point[0]
