"""A dataset as the numeric columns that genomes refer to."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.tree import Level, Variable
from varimp_tui.symbolic.kernels.layout import BLOCK, COLUMN, Sample

# Of a category, only the most frequent levels get a column.
_MOST_LEVELS = 64
# In the search's units. The square of a larger target would overflow.
_LARGEST = 1e100


@dataclass(frozen=True)
class Units:
    """The search sees (value - shift) / scale."""

    shift: float = 0.0
    scale: float = 1.0

    @classmethod
    def spanning(cls, low: float, high: float) -> Units:
        """The data's own units, in which laws are simplest, unless products of such numbers would lose digits."""
        shift = 0.0
        if 0 < high - low < 1e-3 * abs(low):
            shift = round(low, -math.floor(math.log10(high - low))) - 10.0 ** math.floor(math.log10(high - low))
        largest = max(abs(low - shift), abs(high - shift))
        is_extreme = largest > 0 and not 1e-12 < largest < 1e12
        return cls(shift, float(f"1e{max(round(math.log10(largest)), -300)}") if is_extreme else 1.0)

    def of(self, values: Any) -> Any:
        return (values - self.shift) / self.scale


class Features:
    """One column for each number, and one for each level of a category."""

    def __init__(self, data: Dataset) -> None:
        self._x, self._inputs = data.x, data.inputs
        self.target_units = _target_units(data.y)
        with np.errstate(over="ignore"):
            self._target = np.clip(self.target_units.of(data.y), -_LARGEST, _LARGEST)
        self.leaves: list[Variable | Level] = []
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
            else:
                units = Units.spanning(low, high)
                self.leaves.append(Variable(column.name))
                self.units.append(units)
                facts.append(
                    (units.of(low), units.of(high), 0.0, position, False, _avoids_zero(units.of(data.x[:, position])))
                )
        self.columns = np.array(facts, dtype=COLUMN)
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
        x, logs = np.zeros((len(self.leaves), len(rows))), np.zeros((len(self.leaves), len(rows)))
        with np.errstate(all="ignore"):
            x[chosen], logs[chosen] = values, np.log(values)
        y = np.ascontiguousarray(self._target[rows], dtype=np.float64)
        return Sample(x, logs, y, error_weights(y), self.columns)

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


def _target_units(y: Array) -> Units:
    """Those of the bulk of the rows, whatever a slipped cell holds."""
    low, high = np.quantile(y, [0.1, 0.9], method="nearest").tolist()
    return Units.spanning(low, high) if low < high else Units.spanning(float(y.min()), float(y.max()))


def _avoids_zero(values: Array) -> bool:
    """Of one sign, or with a gap around zero that evenly spread values would leave by chance once in 128 times."""
    if values.min() > 0 or values.max() < 0:
        return True
    nearest = np.partition(np.abs(values), min(7, len(values) - 1))[:8]
    return len(nearest) == 8 and bool(nearest.max() < 2 * nearest.min())


def error_weights(y: Array, emphasis: Array | None = None) -> Array:
    """Row weights, in proportion to `emphasis`, under which the best constant has a squared error of 1."""
    weight = np.ones(len(y)) if emphasis is None or not emphasis.any() else emphasis / emphasis.max()
    total = float(np.sum((weight * (y - np.average(y, weights=weight**2))) ** 2))
    return weight / math.sqrt(total) if total > 0 else weight


def weighted(sample: Sample, emphasis: Array | None) -> Sample:
    return sample._replace(weight=error_weights(sample.y, emphasis))


def rows_of(sample: Sample, rows: Array) -> Sample:
    x, logs = (np.ascontiguousarray(values.take(rows, axis=1)) for values in (sample.x, sample.logs))
    return Sample(x, logs, sample.y[rows], error_weights(sample.y[rows], sample.weight[rows]), sample.columns)
