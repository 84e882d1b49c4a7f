"""The terms of one table, centred and scaled on its rows, and outlines by which thousands are screened at once."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property, lru_cache

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.calendar import CYCLES
from varimp_tui.core.statistics import highest, ranks_of_lines
from varimp_tui.data.dataset import Dataset
from varimp_tui.model.axes import Axis, fences_of
from varimp_tui.model.terms import Cells, Shape, Term, cosines, shape

# Outlines have so many waves, but for a table whose cells they would outnumber this.
_MOST_WAVES, _FEWEST_WAVES, _OUTLINE_CELLS = 8, 3, 4_000_000
# Fewer settings could not show how far they differ, and more inputs are seldom set.
_FEWEST_SETTINGS, _MOST_SET = 20, 30
_MOST_PROFILES = 10
_DRIFTS = ("line", "step", "gentle", "curve", "wiggle", "missing")


def terms_kept(rows: int) -> int:
    """How many terms' columns a cache may hold, in about 100 MB."""
    return max(3_000_000 // rows, 50)


def basis_of(data: Dataset) -> Basis:
    return data.derived("model basis", lambda: Basis(data))


class Basis(Cells):
    """Nothing here depends on the target, so every fold and class shares it."""

    def __init__(self, data: Dataset) -> None:
        super().__init__(data.x, data.gaps, data.inputs, cache(self._learnt))
        self.rows, self.width = data.x.shape
        self.is_category = np.array([column.kind == "category" for column in data.inputs])
        self.ties, self.columns = cache(self._ties), lru_cache(terms_kept(self.rows))(self._columns)

    def _learnt(self, column: int) -> Axis:
        values, gaps = self.x[:, column], None if self.gaps is None else self.gaps[:, column]
        if self.is_category[column]:
            axis = replace(Axis.of_category(values), is_blank_in_gaps=True)
            return replace(axis, profiles=self._profiles(values, axis)) if self.inputs[column].is_unit else axis
        if gaps is not None and 1 < gaps.sum() < self.rows and np.ptp(values[gaps]) == 0:
            return replace(Axis.of_number(values[~gaps]), is_blank_in_gaps=True)
        return Axis.of_number(values)

    def _profiles(self, units: Array, axis: Axis) -> tuple[tuple[float, ...], ...]:
        """Of the inputs that vary both within units and between them, most between first: each unit's mean."""
        members = (units == np.array(axis.levels)[:, None]) / (self.rows * np.array(axis.shares)[:, None])
        lines = self.x.T[~self.is_category]
        lines = lines / np.maximum(np.abs(lines).max(axis=1, keepdims=True), 1e-300)
        lines = lines - lines.mean(axis=1, keepdims=True)
        means = lines / np.maximum(lines.std(axis=1, keepdims=True), 1e-300) @ members.T
        between = means**2 @ axis.shares
        # By chance alone, the means take up about one row's share for each unit.
        telling = np.where(between < 1 - 1e-4, between, 0) - 3 * len(axis.levels) / self.rows / 2
        kept = highest(telling, min(_MOST_PROFILES, max(len(axis.levels) // 2, 1)), 0.01)
        return tuple(tuple((means[at] / between[at] ** 0.5).tolist()) for at in kept)

    @cached_property
    def unit_levels(self) -> list[Term]:
        return [(self.plain(column),) for column, each in enumerate(self.inputs) if each.is_unit]

    @cached_property
    def drifts(self) -> list[Term]:
        """The line and the cycles of a log's time."""
        times = [(column, each.cycles) for column, each in enumerate(self.inputs) if each.is_time]
        return [(shape(column, kind),) for column, cycles in times for kind in ("line", *cycles)]

    def allows(self, term: Term) -> bool:
        """A log's time has only shapes that can be carried on past its end. A date's cycles stay apart."""
        if term[0].kind == "formula" and any(self.inputs[column].cycles for column in term[0].inputs):
            return False
        for each in (each for each in term if each.kind not in ("formula", "guess", *CYCLES)):
            source = self.inputs[each.inputs[0]]
            if source.is_time and (len(term) > 1 or each.kind not in _DRIFTS):
                return False
            if source.cycles and each.kind in ("wave", "ripple"):
                return False
        return True

    def scaling(self, block: Array) -> tuple[Array, float]:
        """The means of its columns, and the factor that makes their variances sum to 1."""
        means = block.sum(axis=1) / self.rows
        centred = (block - means[:, None]).ravel()
        size = math.sqrt(centred @ centred / self.rows)
        return means, 1 / size if size > 1e-9 * np.abs(means).max() + 1e-150 else 0.0

    def _columns(self, term: Term) -> Array:
        means, factor = self.scaling(block := self.block(term))
        return (block - means[:, None]) * factor

    def mask(self, columns: Iterable[int]) -> Array:
        found = np.zeros(self.width, bool)
        found[list(columns)] = True
        return found

    def plain(self, column: int) -> Shape:
        return shape(column, "levels" if self.is_category[column] else "line")

    def outline(self, column: int, order: int) -> Shape:
        """The shape that `outlines[order, column]` stands for."""
        if self.is_category[column] and (axis := self.axis(column)).distinct > 2:
            return shape(column, "level", axis.levels[min(order, len(axis.levels) - 1)])
        return shape(column, "wave", order) if order and not self.is_category[column] else self.plain(column)

    @cached_property
    def outlines(self) -> Array:
        """Orders × inputs × rows: a line and then waves, or a category's commonest levels. Each is standardised."""
        count = int(np.clip(_OUTLINE_CELLS // self.x.size, _FEWEST_WAVES, _MOST_WAVES))
        below, middle, above = fences_of(rising := np.sort(self.x.T, axis=1))
        tame = np.where((below > self.x.T) | (above < self.x.T), middle, self.x.T) / 2
        along = tame - tame.min(axis=1, keepdims=True)
        along /= np.maximum(along.max(axis=1, keepdims=True), 1e-300)
        ranks = ranks_of_lines(along)
        ranks = (ranks - ranks.min(axis=1, keepdims=True)) / np.maximum(np.ptp(ranks, axis=1, keepdims=True), 1e-9)
        found = np.concatenate([[along], cosines(((along + ranks) / 2).astype(np.float32), count)], dtype=np.float32)
        distinct = np.count_nonzero(np.diff(rising), axis=1) + 1
        found[1:][(np.c_[1 : count + 1] >= distinct) | (distinct <= 2)] = 0
        for column in np.flatnonzero(self.is_category & (distinct > 2)).tolist():
            levels = self.axis(column).levels[: count + 1]
            found[:, column], found[: len(levels), column] = 0, self.x[:, column] == np.c_[list(levels)]
        found -= found.mean(axis=2, keepdims=True)
        found /= np.maximum(np.sqrt(np.einsum("ijk,ijk->ij", found, found) / self.rows), 1e-6)[..., None]
        return found

    @cached_property
    def squares(self) -> Array:
        return self.outlines**2

    @cached_property
    def extras(self) -> list[Term]:
        """The terms of one input that its outlines do not show: all its levels, its gaps, and a date's cycles."""
        gappy = [] if self.gaps is None else np.flatnonzero(self.gaps.any(axis=0)).tolist()
        return [
            *((self.plain(column),) for column in np.flatnonzero(self.is_category).tolist()),
            *((shape(column, "missing"),) for column in gappy),
            *((shape(column, cycle),) for column, each in enumerate(self.inputs) for cycle in each.cycles),
        ]

    @cached_property
    def extra_columns(self) -> tuple[Array, Array]:
        """Those of all `extras`, each with a mean square of 1; and where each term's begin."""
        blocks = [self.columns(term).astype(np.float32) for term in self.extras]
        found = np.vstack(blocks)
        found /= np.maximum(np.sqrt((found**2).mean(axis=1, keepdims=True)), 1e-6)
        return found, np.cumsum([0, *map(len, blocks[:-1])])

    @cached_property
    def orders(self) -> Array:
        """Inputs × rows: the rows in rising order of each."""
        return np.argsort(self.outlines[0], axis=1, kind="stable").astype(np.int32)

    @cached_property
    def settings(self) -> list[Array]:
        """Each way in which many rows repeat a setting of all inputs but one, as a mix tested at several ages does."""
        if self.width < 2 or self.width > _MOST_SET or self.rows < 3 * _FEWEST_SETTINGS:
            return []
        codes = np.array([np.unique(values, return_inverse=True)[1] for values in self.x.T])
        # Random weights give equal sums only to equal settings.
        marks = codes * np.random.default_rng(0).integers(1, 1 << 40, (self.width, 1))
        found = (np.unique(marks.sum(axis=0) - mark, return_inverse=True)[1] for mark in marks)
        return [groups for groups in found if _FEWEST_SETTINGS <= groups.max() + 1 <= 0.75 * self.rows]

    def _ties(self, column: int) -> Array:
        """For every input, the adjusted R² of its line on the outlines of this one."""
        own = self.outlines[: max(1, self.rows // 8), column].astype(float)
        strengths, mixes = np.linalg.eigh(own @ own.T)
        kept = strengths > 1e-6 * self.rows
        span = ((mixes[:, kept] / np.sqrt(strengths[kept])).T @ own).astype(np.float32)
        unexplained = 1 - ((span @ self.outlines[0].T) ** 2).sum(axis=0) / self.rows
        return np.clip(1 - unexplained * self.rows / max(self.rows - len(span), 1), 0, 1)
