"""A prepared table: finite numbers only, ready for the engines. Needs nothing but NumPy."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.delay import AT_ONCE, Delay
from varimp_tui.core.responses import Classes, Numbers, Response
from varimp_tui.core.settings.data import is_time_of_day
from varimp_tui.data.meaning import PLAIN, Meaning

Derived = TypeVar("Derived")
# Beside the heaviest row. Squares and ratios of lighter weights would lose their digits.
_LIGHTEST = 1e-12
_STRETCHES = 24
# Of a category, so many levels have terms of their own. Rarer ones share the mean; a forest can still tell them apart.
MOST_LEVELS = 300


@dataclass(frozen=True)
class Input:
    """One input. With `levels`, its values are positions in them.

    A category's levels stand in order of first appearance, so renaming its labels changes nothing. An ordinal
    of words has levels in their rank; an ordinal of numbers has none, and keeps its values.
    """

    name: str
    kind: Literal["number", "category", "ordinal"] = "number"
    levels: tuple[str, ...] = ()
    # Of a date, which is a number of days: the names of the cycles that lie behind it.
    cycles: tuple[str, ...] = ()
    # Its values are those of so long before. `delay_cost` is the nats that it took to find that among the others tried.
    delay: Delay = AT_ONCE
    delay_cost: float = 0.0
    # Whether it is a log's time, whether it names units that each have a level, and whether it is always in the model.
    is_time: bool = False
    is_unit: bool = False
    is_adjusted: bool = False
    # How its cells were read, which exported code must know.
    date_format: str | None = None
    meaning: Meaning = PLAIN

    @property
    def is_date(self) -> bool:
        """Whether its values are days since 1970."""
        return self.date_format is not None and not is_time_of_day(self.date_format)


@dataclass(frozen=True, eq=False)
class Dataset:
    """The arrays may be read-only memory maps: never write to them."""

    # Rows × inputs, float64, stored column by column.
    x: Array
    y: Array
    inputs: tuple[Input, ...]
    target: str = "y"
    # For each row, a number from 0 up that it shares with the rows it must stay with.
    groups: Array | None = None
    # Whether the rows follow in time.
    ordered: bool = False
    # Where a stage is yet to impute them, a mask of the cells of `x` that hold a first guess.
    missing: Array | None = None
    # Each row's line in its file or, if there are no lines, its number in its table.
    origins: Array | None = None
    has_lines: bool = False
    # If there are any, `y` has positions in them. `positive` is that of the class which a formula speaks of.
    classes: tuple[str, ...] = ()
    positive: int = 1
    # With a mean of 1; None if all rows count alike.
    weights: Array | None = None
    # For the models that can take a gap, a mask of the cells of `x` that were imputed.
    gaps: Array | None = None
    # Of a class against the rest: each row's rank among all classes, which the folds still follow.
    strata: Array | None = None
    # Of a log, whose rows stand unit by unit in order of time: each row's time, and its unbroken segment from 0 up.
    times: Array | None = None
    segments: Array | None = None
    # Whether neighbouring rows resemble each other, though they are not known to follow in time.
    serial: bool = False
    _derived: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, x: Any, y: Any, names: Sequence[str] | None = None) -> Dataset:
        """A dataset of plain numbers, whose inputs are x1, x2, ... unless named."""
        x = np.asfortranarray(x, dtype=np.float64)
        names = names or [f"x{column + 1}" for column in range(x.shape[1])]
        return cls(x, np.ascontiguousarray(y, dtype=np.float64), tuple(Input(name) for name in names))

    @property
    def rows(self) -> int:
        return len(self.y)

    @property
    def names(self) -> list[str]:
        return list(self._names)

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.inputs)

    @property
    def response(self) -> Response:
        if not self.classes:
            return Numbers(self.y, self.weights)
        return self.derived("response", lambda: Classes(self.y, self.weights, self.classes, self.positive))

    def take(self, rows: Array | None = None, columns: Sequence[int] | Array | None = None) -> Dataset:
        """A copy with only these rows (a mask, or positions in rising order) and these columns."""

        def cells(table: Array) -> Array:
            table = table if columns is None else table[:, list(columns)]
            return np.asfortranarray(table if rows is None else table.T[:, rows].T)

        inputs = self.inputs if columns is None else tuple(self.inputs[column] for column in columns)
        gaps = None if self.gaps is None else cells(self.gaps)
        part = replace(self, x=cells(self.x), inputs=inputs, missing=None, gaps=gaps)
        if rows is None:
            return part
        return replace(
            part,
            y=self.y[rows],
            groups=None if self.groups is None else np.unique(self.groups[rows], return_inverse=True)[1],
            origins=self.origins_of(rows),
            weights=None if self.weights is None else relative_weights(self.weights[rows]),
            strata=None if self.strata is None else self.strata[rows],
            times=None if self.times is None else self.times[rows],
            segments=None if self.segments is None else self.segments[rows],
        )

    def against_rest(self, label: int | str | None = None) -> Dataset:
        """What a formula is fitted to: 1 for one class, by default the positive one, and 0 for the rest. Or numbers."""
        label = self.positive if label is None else self.classes.index(label) if isinstance(label, str) else label
        if not isinstance(response := self.response, Classes) or (len(self.classes), label, self.positive) == (2, 1, 1):
            return self

        def build() -> Dataset:
            y, classes = response.indicators[:, label].copy(), ("the rest", self.classes[label])
            return replace(self, y=y, classes=classes, positive=1, strata=self._strata())

        return self.derived(("against the rest", label), build)

    def modelled(self) -> list[Dataset]:
        """For each formula that a prediction needs, what it is fitted to."""
        response = self.response
        return [*map(self.against_rest, response.modelled)] if isinstance(response, Classes) else [self]

    def origins_of(self, rows: Array) -> Array:
        return (np.arange(1, self.rows + 1) if self.origins is None else self.origins)[rows]

    def units(self) -> Array | None:
        """For each row, the unit (from 0 up) that a bag or split takes whole; None if rows stand alone.

        A unit is a group or, when rows follow in time, a stretch of neighbours.
        """
        if self.groups is None and self.ordered:
            return self.stretches(_STRETCHES)
        return self.groups

    def alike(self) -> Array | None:
        """As `units`, for what counts as one piece of evidence: also neighbours that merely resemble each other."""
        return self.stretches(_STRETCHES) if self.serial else self.units()

    def stretches(self, count: int) -> Array:
        """For each row, its stretch of time. Rows of one time stay together."""
        places = np.arange(self.rows) if self.times is None else np.searchsorted(np.sort(self.times), self.times)
        return np.unique(places * min(count, self.rows) // self.rows, return_inverse=True)[1]

    def folds(self, count: int, seed: int) -> Array:
        """For each row, the fold that leaves it out. Every stage of a run gets the same folds."""
        units = np.arange(self.rows) if self.groups is None else self.groups
        sizes = np.bincount(units)
        if self.ordered and self.groups is None:
            return self.stretches(count)
        if self.ordered:
            return (np.arange(len(sizes)) * min(count, len(sizes)) // len(sizes))[units]
        order = np.random.default_rng([seed, count]).permutation(len(sizes))
        # Dealing the largest groups first keeps the folds about equal in rows.
        order = order[np.argsort(-sizes[order], kind="stable")]
        if (strata := self._strata()) is not None:
            # Class by class, so that every fold gets its share. A group goes by the rarest class in it.
            rarest = np.zeros(len(sizes), dtype=np.int64)
            np.maximum.at(rarest, units, strata)
            order = order[np.argsort(rarest[order], kind="stable")]
        fold = np.empty(len(sizes), dtype=np.int64)
        fold[order] = np.arange(len(sizes)) % count
        return fold[units]

    def _strata(self) -> Array | None:
        response = self.response
        return response.ranks if self.strata is None and isinstance(response, Classes) else self.strata

    def derived(self, key: Any, build: Callable[[], Derived]) -> Derived:
        """What `build` makes of this dataset, made once in each process: sorted columns, say."""
        with self._derived.setdefault(_LOCK, threading.RLock()):
            if key not in self._derived:
                self._derived[key] = build()
            return self._derived[key]

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_derived": {}}


_LOCK = object()


def relative_weights(weights: Array) -> Array | None:
    """With a mean of 1, and rounded so that their unit leaves no trace; None if they are all equal."""
    if not len(weights) or weights.min() == weights.max():
        return None
    rounded = np.maximum(weights / weights.max(), _LIGHTEST).astype(np.float32).astype(np.float64)
    return rounded / rounded.mean()


def map_inputs(path: Path) -> Array:
    """An `.npy` file whose memory all processes share. It is copy-on-write: kernels see an ordinary array."""
    return np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))
