"""A dataset as the numeric columns that genomes refer to."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.responses import Classes
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.symbolic.kernels.layout import BLOCK, COLUMN, Sample
from varimp_tui.syntax.tree import Apply, Expression, Level, Variable, apply, subtrees

# Of a category, only the most frequent levels get a column.
_MOST_LEVELS = 64
# In the search's units. The square of a larger target would overflow.
_LARGEST = 1e100
# The years, and the Unix seconds, that tables hold.
_CALENDARS = ((1700, 2200), (5e8, 2.5e9))


@dataclass(frozen=True)
class Units:
    """The search sees (value - shift) / scale."""

    shift: float = 0.0
    scale: float = 1.0

    @classmethod
    def spanning(cls, low: float, high: float, is_calendar: bool = False) -> Units:
        """The data's own units, in which laws are simplest, unless products of such numbers would lose digits.

        A calendar's zero means nothing, so a time is counted from near its start unless it spans much of the calendar.
        """
        shift = 0.0
        if 0 < high - low < (0.25 if is_calendar else 1e-3) * abs(low):
            shift = round(low, -math.floor(math.log10(high - low))) - 10.0 ** math.floor(math.log10(high - low))
        largest = max(abs(low - shift), abs(high - shift))
        is_extreme = largest > 0 and not 1e-12 < largest < 1e12
        return cls(shift, float(f"1e{max(round(math.log10(largest)), -300)}") if is_extreme else 1.0)

    def of(self, values: Any) -> Any:
        return (values - self.shift) / self.scale


class Features:
    """One column for each number, for each level of a category, and for each way in which a date comes round."""

    def __init__(self, data: Dataset) -> None:
        self._x, self._inputs, response = data.x, data.inputs, data.response
        self.has_classes = bool(data.classes)
        if isinstance(response, Classes):
            # Always of the rarer class, so that the search is the same whichever is called positive.
            self.target_units, self._target = Units(0.0, 1.0 if response.order[1] == 1 else -1.0), response.ranks
        else:
            self.target_units = _target_units(data.y)
            with np.errstate(over="ignore"):
                self._target = np.clip(self.target_units.of(data.y), -_LARGEST, _LARGEST)
        self.leaves: list[Expression] = []
        self.units: list[Units] = []
        facts = []
        lows, highs = data.x.min(axis=0).tolist(), data.x.max(axis=0).tolist()
        for position, (column, low, high) in enumerate(zip(data.inputs, lows, highs, strict=True)):
            if column.kind == "category" and column.levels:
                counts = np.bincount(data.x[:, position].astype(np.int64))
                for code in np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS]):
                    self.leaves.append(Level(column.name, column.levels[code]))
                    self.units.append(Units())
                    facts.append((0.0, 1.0, 0.0, position, True, False))
                continue
            units = Units.spanning(low, high, _is_calendar(column, data.x[:, position], low, high))
            self.leaves.append(Variable(column.name, column.delay))
            self.units.append(units)
            facts.append(
                (units.of(low), units.of(high), 0.0, position, False, avoids_zero(units.of(data.x[:, position])))
            )
            for leaf in _cycle_leaves(column):
                values = evaluate(leaf, data.x, data.inputs)
                self.leaves.append(leaf)
                self.units.append(Units())
                facts.append(
                    (values.min(), values.max(), 0.0, position, leaf.operator == "weekend", avoids_zero(values))
                )
        self.columns = np.array(facts, dtype=COLUMN)
        # Those that the leaves themselves hold.
        self.operators = {node.operator for leaf in self.leaves for node in subtrees(leaf) if isinstance(node, Apply)}
        self._shifts = np.array([units.shift for units in self.units])[:, None]
        self._scales = np.array([units.scale for units in self.units])[:, None]
        self._codes = np.array(
            [
                self._inputs[position].levels.index(leaf.level) if isinstance(leaf, Level) else -1
                for leaf, position in zip(self.leaves, self.columns["input"], strict=True)
            ]
        )[:, None]
        logs = self.sample(np.arange(0, data.rows, -(-data.rows // 256))).logs
        self.columns["mean_log"] = np.where(np.isfinite(logs), logs, 0.0).mean(axis=1)

    @classmethod
    def of(cls, data: Dataset) -> Features:
        return data.derived("symbolic features", lambda: cls(data))

    def sample(self, rows: Array, used: Iterable[int] | None = None) -> Sample:
        """These rows. Given `used`, the other columns are left blank, which takes neither time nor memory."""
        chosen = np.arange(len(self.leaves)) if used is None else np.array(sorted(used), dtype=np.int64)
        raw = self._x.T[self.columns["input"][chosen, None], rows]
        codes = self._codes[chosen]
        values = np.where(codes >= 0, raw == codes, (raw - self._shifts[chosen]) / self._scales[chosen])
        for place, column in enumerate(chosen if self.operators else ()):
            if isinstance(leaf := self.leaves[column], Apply):
                values[place] = evaluate(leaf, raw[place, :, None], [self._inputs[self.columns["input"][column]]])
        x, logs = np.zeros((len(self.leaves), len(rows))), np.zeros((len(self.leaves), len(rows)))
        with np.errstate(all="ignore"):
            x[chosen], logs[chosen] = values, np.log(values)
        y = np.ascontiguousarray(self._target[rows], dtype=np.float64)
        return weighted(Sample(x, logs, y, y, self.columns), None)

    def witnesses(self) -> Sample:
        """Points of the box that the inputs span: corners, points on faces and points inside."""
        random = np.random.default_rng(0)
        shape = (len(self.leaves), 2 * BLOCK)
        inside = random.random(shape) < np.linspace(-1.0, 1.2, shape[1])
        place = np.where(
            inside & ~self.columns["is_level"][:, None], random.random(shape), random.integers(0, 2, shape)
        )
        x = np.ascontiguousarray(self.columns["low"][:, None] * (1 - place) + self.columns["high"][:, None] * place)
        with np.errstate(all="ignore"):
            return Sample(x, np.log(x), np.zeros(shape[1]), np.ones(shape[1]), self.columns)


def _is_calendar(column: Input, values: Array, low: float, high: float) -> bool:
    """A date or a log's time, or whole numbers that all could be years or Unix seconds."""
    could_be = any(first <= low and high <= last for first, last in _CALENDARS)
    return column.is_time or bool(column.cycles) or (could_be and bool((values == np.rint(values)).all()))


def _cycle_leaves(column: Input) -> list[Apply]:
    leaves = [apply(name, Variable(column.name)) for name in column.cycles]
    waves = [apply(wave, leaf) for leaf in leaves if leaf.operator == "season" for wave in ("sin", "cos")]
    return leaves + waves + [apply("weekend", Variable(column.name))] * ("weekday" in column.cycles)


def _target_units(y: Array) -> Units:
    """Those of the bulk of the rows, whatever a slipped cell holds."""
    low, high = np.quantile(y, [0.1, 0.9], method="nearest").tolist()
    return Units.spanning(low, high) if low < high else Units.spanning(float(y.min()), float(y.max()))


def avoids_zero(values: Array) -> bool:
    """Of one sign, or with a gap around zero that evenly spread values would leave by chance once in 128 times."""
    if values.min() > 0 or values.max() < 0:
        return True
    nearest = np.partition(np.abs(values), min(7, len(values) - 1))[:8]
    return len(nearest) == 8 and bool(nearest.max() < 2 * nearest.min())


def weighted(sample: Sample, emphasis: Array | None, slack: float = 0.0) -> Sample:
    """With row weights in proportion to `emphasis`, under which the best constant has an error of 1.

    `slack` is in the units of the squared residuals times `emphasis` squared.
    """
    y, weight = sample.y, np.ones(len(sample.y))
    if emphasis is not None and emphasis.any():
        weight, slack = emphasis / emphasis.max(), slack and slack / float(emphasis.max()) ** 2
    total = float(np.sum((weight * (y - np.average(y, weights=weight**2))) ** 2)) + slack
    return sample._replace(weight=weight / math.sqrt(total or 1.0), slack=slack / (total or 1.0))


def rows_of(sample: Sample, rows: Array, chances: Array | None = None) -> Sample:
    """Each row stands for the more, the less its chance was of being among them."""
    x, logs = (np.ascontiguousarray(values.take(rows, axis=1)) for values in (sample.x, sample.logs))
    part = sample._replace(x=x, logs=logs, y=sample.y[rows])
    if chances is None:
        return weighted(part, sample.weight[rows], sample.slack * len(rows) / len(sample.y))
    return weighted(part, sample.weight[rows] / np.sqrt(chances), sample.slack)
