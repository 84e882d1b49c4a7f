"""Settings that are moved one at a time, with the prediction along each of them."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.decisions import Profile, Trace
from varimp_tui.data.prepare.recipe import Recipe
from varimp_tui.decisions.goal import Goal
from varimp_tui.decisions.optimum import region_for
from varimp_tui.decisions.outlook import Outlook
from varimp_tui.decisions.region import Region, circumstances

# The values at which a curve is drawn, which are also the stops of a setting.
_POINTS = 25


class Profiler:
    """A point has a value for every input."""

    def __init__(self, outlook: Outlook, recipe: Recipe) -> None:
        self.outlook, self._recipe, self._data = outlook, recipe, outlook.predictor.data
        self.region = Region(self._data, recipe, outlook.settings)
        self._grids = {column: self.region.grid(column, _POINTS) for column in self.region.columns}
        self._usual = outlook.predict(self.region.rows())

    def start(self, row: int | None = None) -> Array:
        """A row of the table; by default the one nearest to the middle."""
        if row is not None:
            return np.array(self._data.x[row])
        rows, numbers = self.region.rows(), self.region.columns
        spreads = np.maximum(np.ptp(self.region.tried, axis=0), 1e-300)
        point = rows[np.sum(((rows - np.median(rows, axis=0)) / spreads)[:, numbers] ** 2, axis=1).argmin()]
        for column, value in circumstances(self._data, numbers).items():
            point[column] = value
        return point

    def stepped(self, point: Array, column: int, steps: int, held: Collection[int]) -> Array:
        grid = self._grids[column]
        place = np.searchsorted(grid, point[column], "right") - 1 if steps > 0 else np.searchsorted(grid, point[column])
        return self.set_to(point, column, grid[np.clip(place + steps, 0, len(grid) - 1)], held)

    def set_to(self, point: Array, column: int, value: float, held: Collection[int]) -> Array:
        return self.region.along(point, column, np.array([value]), held)[0]

    def region_toward(self, goal: Goal, point: Array, held: Collection[int]) -> Region:
        fixed = [(column, point[column], point[column]) for column in held]
        return region_for(goal, self.outlook.settings, self._recipe, self._data, fixed)

    def profile(self, point: Array, held: Collection[int], label: int) -> Profile:
        outlook, region = self.outlook, self.region
        lines = [region.along(point, column, grid, held) for column, grid in self._grids.items()]
        x, ends = np.vstack([point, *lines]), np.cumsum([1, *map(len, lines)])[:-1]
        predicted = outlook.chance_or_value(outlook.predict(x), label)
        is_outside = (region.strangeness(x) > 0) | outlook.predictor.beyond(x).any(axis=1)
        (own, *curves), (is_strange, *marks) = np.split(predicted, ends), np.split(is_outside, ends)
        traces = [
            Trace(
                self._data.names[column],
                region.place(column, point[column]),
                (region.place(column, grid[0]), region.place(column, grid[-1])),
                curve.tolist(),
                mark.tolist(),
                float(np.interp(point[column], grid, np.linspace(0, 1, len(grid)))),
                column in held,
            )
            for (column, grid), curve, mark in zip(self._grids.items(), curves, marks, strict=True)
        ]
        reach = np.append(outlook.chance_or_value(self._usual, label), predicted[~is_outside])
        return Profile(
            self._data.classes[label] if self._data.classes else None,
            float(own[0]),
            outlook.interval(point, label),
            bool(is_strange[0]),
            traces,
            (float(reach.min()), float(reach.max())),
        )
