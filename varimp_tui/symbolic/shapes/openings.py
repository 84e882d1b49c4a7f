"""Where a shape could beat the search's formula: along which input, beside which of its terms, and by which category.

The vocabulary is tried only there. A broken line with many knots stands for any shape, and takes one linear fit.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.symbolic.codec import term_of
from varimp_tui.symbolic.genomes import Node, constant_count, genomes_of, root_of, sum_of, term
from varimp_tui.symbolic.hearing import Hearing
from varimp_tui.symbolic.judge import Judge, Judged
from varimp_tui.symbolic.shapes.curves import Points
from varimp_tui.symbolic.shapes.starts import Axis, can_bear_a_shape
from varimp_tui.syntax.tree import Expression, variables

_ROWS, _KNOTS = 768, 16
# A table of constants has at most so many lines, and each rests on so many rows on average.
_MOST_LEVELS, _ROWS_A_LEVEL = 64, 4
_CATEGORIES_TRIED = 3
# With so many rows, a level can show its shape by itself. So many levels may each get a broken line of their own.
ROWS_FOR_ONE_LEVEL, LEVELS_APART = 12, 8
# An input alone is tried if the broken line leaves at most this much of the variance that the formula leaves, or, where
# the formula is a constant, of all variance.
_ALONE, _ANYTHING = 2.0, 0.85
# About what the search pays for a constant and the nodes around it, and the gain that is worth a survey.
CONSTANT_NATS, _PROMISE = 5.0, 6.0


class Other(NamedTuple):
    """A term of the search's formula, without its weight."""

    node: Node
    tree: Expression
    values: Array
    inputs: frozenset[int]


class Opening(NamedTuple):
    # Places among the table's inputs.
    along: int
    by: int | None
    others: tuple[Other, ...]
    # Powers of other inputs, which multiply the shape.
    factor: Other | None = None


def openings_in(hearing: Hearing, judge: Judge, winner: Judged, bar: float) -> list[Opening]:
    """At most one for an input alone, and one for an input beside the formula's other terms and factors.

    Unless the formula is a curve of that input already, each leaves less than the share `bar` of its variance.
    """
    data, x = hearing.data, hearing.data.x[hearing.rows[:_ROWS]]
    terms = [_other(node, hearing) for node in root_of(winner.genome).children]
    used = frozenset[int]().union(*(each.inputs for each in terms))
    numbers = [place for place, column in enumerate(data.inputs) if column.kind != "category"]
    numbers = [place for place in numbers if place in used] or numbers
    numbers = [place for place in numbers if can_bear_a_shape(x[:, place])]
    # A constant sets the rows of a narrow peak aside.
    emphasis = judge.emphasis(winner.noise, winner.predicted) if terms else judge.plain_emphasis()
    sketch = _Sketch(hearing, judge.models.y[:_ROWS], emphasis[:_ROWS], terms)
    misses = (sketch.y - winner.predicted[:_ROWS]) * sketch.emphasis
    variance = float(misses @ misses) / max(len(x) - constant_count(winner.genome), 1)
    found = []
    if alone := [sketch.drawn(place, beside_others=False) for place in numbers]:
        left, opening = min(alone, key=lambda pair: pair[0])
        if used - {opening.by} == {opening.along} or left <= min(bar, _ALONE if terms else _ANYTHING) * variance:
            found.append(opening)

    def promise(pair: tuple[float, Opening]) -> float:
        left, opening = pair
        replaced = [each.node for each in terms if not any(each is other for other in opening.others)]
        spent = sum(map(constant_count, genomes_of([sum_of(*replaced)])))
        return len(x) / 2 * math.log(max(variance, 1e-300) / max(left, 1e-300)) + CONSTANT_NATS * (spent - 1)

    beside = [
        sketch.drawn(place, beside_others=True) for place in numbers if any(place not in each.inputs for each in terms)
    ]
    beside = [pair for pair in beside if pair[1].others]
    beside += [sketch.scaled(place, factor) for place in numbers if (factor := _factor(place, terms, hearing))]
    beside = [pair for pair in beside if pair[0] <= bar * variance or bar == math.inf]
    if beside and promise(best := max(beside, key=promise)) > _PROMISE:
        found.append(best[1])
    return found


def level_offsets(points: Points, codes: Array) -> Array:
    """For each row, how far its level lies above the others at the same values of the inputs."""
    first, levels = points.first(_ROWS), np.arange(codes.max() + 1)[:, None] == codes[:_ROWS]
    others = first.others / np.maximum(np.abs(first.others).max(axis=1, keepdims=True), 1e-300)
    basis = np.vstack([levels, _knots(first.x), others]) * first.emphasis
    offsets = np.linalg.lstsq(basis.T, first.y * first.emphasis)[0][codes]
    return np.asarray(offsets - np.average(offsets, weights=points.emphasis**2))


def _knots(x: Array, count: int = 0) -> list[Array]:
    """The columns of a broken line, by default with a knot for every four rows."""
    knots = np.unique(Axis(x).quantiles(int(np.clip(count or len(x) // 4, 2, _KNOTS))))
    return [np.interp(x, knots, line) for line in np.eye(len(knots))]


def _other(node: Node, hearing: Hearing) -> Other:
    data, tree = hearing.data, term_of(node, hearing.breeder.features)
    values = evaluate(tree, data.x[hearing.rows], data.inputs)
    return Other(node, tree, values, frozenset(map(data.names.index, variables(tree))))


def _factor(along: int, terms: Sequence[Other], hearing: Hearing) -> Other | None:
    """The powers of other numbers, in the one term that holds this input, if nothing else is in it."""
    own, columns = [each for each in terms if along in each.inputs], hearing.sample.columns
    if len(own) != 1:
        return None
    plain = (each for each in own[0].node.children if each.code >= 0 and not columns["is_level"][each.code])
    powers = [each for each in plain if columns["input"][each.code] != along]
    rest = _other(term(*(each for each in own[0].node.children if each not in powers)), hearing)
    return _other(term(*powers), hearing) if powers and rest.inputs == {along} else None


class _Sketch:
    def __init__(self, hearing: Hearing, y: Array, emphasis: Array, terms: Sequence[Other]) -> None:
        self.y, self.emphasis, self._terms, self._x = y, emphasis, terms, hearing.data.x[hearing.rows[: len(y)]]
        most = min(_MOST_LEVELS, len(y) // _ROWS_A_LEVEL)
        self._categories = [
            place
            for place, column in enumerate(hearing.data.inputs)
            if column.kind == "category" and 2 <= len(column.levels) <= most
        ]

    def drawn(self, along: int, beside_others: bool) -> tuple[float, Opening]:
        """The variance that the broken line leaves."""
        x = self._x[:, along]
        axis, knots = Axis(x), _knots(x)
        others = [each for each in self._terms if beside_others and along not in each.inputs]
        own = [each for each in self._terms if each.inputs == {along}]
        columns = [*knots, *(each.values[: len(x)] for each in [*own, *others])]
        # A category's own terms would hide that the levels differ.
        plain = [each for each in others if each.inputs.isdisjoint(self._categories)]
        fit, error, rank = self._fitted(columns[: len(knots) + len(own)] + [each.values[: len(x)] for each in plain])
        best, by, left = 0.0, None, self._fitted(columns)[1:] if len(plain) < len(others) else (error, rank)
        for place in sorted(self._categories, key=lambda each: -self._between(each, fit))[:_CATEGORIES_TRIED]:
            levels = self._x[:, place] == np.unique(self._x[:, place])[:, None]
            # The levels may differ in height, size and tilt; or, if they have the rows to show it, in any way.
            ways = [[np.ones(len(x)), fit, (x - axis.low) / axis.span]]
            if (rows := len(x) // len(levels)) >= ROWS_FOR_ONE_LEVEL and len(levels) <= LEVELS_APART:
                ways.append(_knots(x, rows // 2))
            for parts in ways:
                found = self._fitted([*columns, *(line for part in parts for line in levels * part)])[1:]
                # By Akaike's criterion, which errs toward trying.
                if (gain := len(x) / 2 * math.log(error / found[0]) - (found[1] - rank)) > best:
                    best, by, left = gain, place, found
        kept = tuple(each for each in others if by not in each.inputs)
        return left[0] / max(len(x) - left[1], 1), Opening(along, by, kept)

    def scaled(self, along: int, factor: Other) -> tuple[float, Opening]:
        """The same for the broken line times this factor."""
        rows, others = len(self.y), tuple(each for each in self._terms if along not in each.inputs)
        knots = [knot * factor.values[:rows] for knot in _knots(self._x[:, along])]
        _, error, rank = self._fitted([*knots, np.ones(rows), *(each.values[:rows] for each in self._terms)])
        return error / max(rows - rank, 1), Opening(along, None, others, factor)

    def _between(self, place: int, fit: Array) -> float:
        """The mean square of the residual between the category's levels."""
        codes = self._x[:, place].astype(int)
        counts = np.bincount(codes)
        sums = np.bincount(codes, (self.y - fit) * self.emphasis)
        return float(np.sum(sums**2 / np.maximum(counts, 1)) / max(int(np.count_nonzero(counts)) - 1, 1))

    def _fitted(self, columns: list[Array]) -> tuple[Array, float, int]:
        """The values, their squared error, and how many constants they took."""
        basis = np.nan_to_num(np.array(columns, dtype=float))
        basis /= np.maximum(np.abs(basis).max(axis=1, keepdims=True), 1e-300)
        weights, _, rank, _ = np.linalg.lstsq((basis * self.emphasis).T, self.y * self.emphasis)
        misses = (self.y - weights @ basis) * self.emphasis
        return weights @ basis, max(float(misses @ misses), 1e-300), int(rank)
