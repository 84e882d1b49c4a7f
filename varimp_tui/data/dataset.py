"""A prepared table: finite numbers only, ready for the engines. Needs nothing but NumPy."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np

from varimp_tui.core.arrays import Array

Derived = TypeVar("Derived")


@dataclass(frozen=True)
class Input:
    """One input. With `levels`, its values are positions in them.

    A category's levels stand in order of first appearance, so renaming its labels changes nothing. An ordinal
    of words has levels in their rank; an ordinal of numbers has none, and keeps its values.
    """

    name: str
    kind: Literal["number", "category", "ordinal"] = "number"
    levels: tuple[str, ...] = ()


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
        return [column.name for column in self.inputs]

    def take(self, rows: Array | None = None, columns: Sequence[int] | Array | None = None) -> Dataset:
        """A copy with only these rows (a mask, or positions in rising order) and these columns."""
        x, y, inputs, groups = self.x, self.y, self.inputs, self.groups
        origins = self.origins if rows is None else self.origins_of(rows)
        if columns is not None:
            x, inputs = x[:, list(columns)], tuple(inputs[column] for column in columns)
        if rows is not None:
            x, y = x.T[:, rows].T, y[rows]
            groups = None if groups is None else np.unique(groups[rows], return_inverse=True)[1]
        return replace(self, x=np.asfortranarray(x), y=y, inputs=inputs, groups=groups, missing=None, origins=origins)

    def origins_of(self, rows: Array) -> Array:
        return (np.arange(1, self.rows + 1) if self.origins is None else self.origins)[rows]

    def units(self) -> Array | None:
        """For each row, the unit (from 0 up) that a bag or split takes whole; None if rows stand alone.

        A unit is a group or, when rows follow in time, one of at most 24 stretches of neighbours.
        """
        if self.groups is None and self.ordered:
            return np.arange(self.rows) * min(24, self.rows) // self.rows
        return self.groups

    def folds(self, count: int, seed: int) -> Array:
        """For each row, the fold that leaves it out. Every stage of a run gets the same folds."""
        units = np.arange(self.rows) if self.groups is None else self.groups
        sizes = np.bincount(units)
        if self.ordered:
            return (np.arange(len(sizes)) * min(count, len(sizes)) // len(sizes))[units]
        order = np.random.default_rng([seed, count]).permutation(len(sizes))
        # Dealing the largest groups first keeps the folds about equal in rows.
        order = order[np.argsort(-sizes[order], kind="stable")]
        fold = np.empty(len(sizes), dtype=np.int64)
        fold[order] = np.arange(len(sizes)) % count
        return fold[units]

    def derived(self, key: Any, build: Callable[[], Derived]) -> Derived:
        """What `build` makes of this dataset, made once in each process: sorted columns, say."""
        with self._derived.setdefault(_LOCK, threading.RLock()):
            if key not in self._derived:
                self._derived[key] = build()
            return self._derived[key]

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_derived": {}}


_LOCK = object()


def map_inputs(path: Path) -> Array:
    """An `.npy` file whose memory all processes share. It is copy-on-write: kernels see an ordinary array."""
    return np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))
