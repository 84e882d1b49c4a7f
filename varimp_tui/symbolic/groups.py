"""Dimensional analysis without units: the few groups, such as h*omega/T or x2 - x1, through which inputs act.

A close approximation has the law's symmetries long before it has the law's form, and its slopes show them (Udrescu and
Tegmark, 2020). Each symmetry takes one column away, and a search among the groups that are left is much shorter.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, permutations, product
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.symbolic.features import avoids_zero, weighted
from varimp_tui.symbolic.genomes import Node, columns_in, sum_of, term, values_of
from varimp_tui.symbolic.kernels.layout import FIXED, GROUP, Bench, Genome, Sample

# A symmetry may cost this many times the formula's own error, since slopes are less exact than values.
_LENIENCY = 8.0
# And at most this share of what the column that it takes away does to the formula.
_MOST_LOST = 0.1
# The step of the differences, as a share of a positive value or else of the column's range, and the error below which
# they are rounding.
_STEP, _ROUNDING = 1e-5, 1e-16
# A ratio is preferred to another symmetry only if it costs so many times less.
_RATIO_DOUBT = 30
_MOST_COLUMNS = 12


class Group(NamedTuple):
    # Their product; one alone has no exponent.
    factors: tuple[Node, ...]
    values: Array
    # The formula's, by the group.
    slopes: Array
    # The column that it began as.
    column: int

    def raised(self, power: float, state: int = FIXED) -> list[Node]:
        if (power, state) == (1, FIXED):
            return [*self.factors]
        if len(self.factors) == 1:
            return [self.factors[0]._replace(value=power, state=state)]
        return [Node(GROUP, power, state, [term(*self.factors, state=FIXED)])]


class _Symmetry(NamedTuple):
    # What it adds to 1 − R², and the share that this is of the effect of the group that it takes away.
    cost: float
    share: float
    gone: Group
    # The target is in proportion to this power of the group that is gone.
    power: float = 0.0
    # Takes the place of the group that began as the same column.
    merged: Group | None = None


class Grouping(NamedTuple):
    """The target is the `scale` times a function of the `groups`."""

    groups: list[Group]
    scale: tuple[Node, ...]
    scale_values: Array

    def view(self, sample: Sample) -> Sample:
        """Of the rows that the grouping was found on. Each counts for as much as it did."""
        x = np.array([group.values for group in self.groups])
        with np.errstate(all="ignore"):
            logs = np.log(x)
        columns = sample.columns[[group.column for group in self.groups]]
        columns["low"], columns["high"], columns["avoids_zero"] = x.min(axis=1), x.max(axis=1), [*map(avoids_zero, x)]
        columns["mean_log"] = np.where(np.isfinite(logs), logs, 0.0).mean(axis=1)
        y = sample.y / self.scale_values
        return weighted(Sample(x, logs, y, y, columns), sample.weight * np.abs(self.scale_values))

    def undone(self, root: Node) -> Node:
        """A formula for the target, from one for the view."""
        terms = [*map(self._spelled_out, root.children), *[term(weight=root.value)] * bool(root.value)]
        return sum_of(term(*self.scale, Node(GROUP, 1.0, FIXED, terms)))

    def _spelled_out(self, summand: Node) -> Node:
        factors = []
        for factor in summand.children:
            if factor.code >= 0:
                factors += self.groups[factor.code].raised(factor.value, factor.state)
            else:
                factors.append(factor._replace(children=[*map(self._spelled_out, factor.children)]))
        return summand._replace(children=factors)


def grouping_of(genome: Genome, sample: Sample, bench: Bench) -> Grouping | None:
    """Of the columns that the formula uses. None if it has no symmetry."""
    used = columns_in(genome)
    if not 1 < len(used) <= _MOST_COLUMNS or sample.columns["is_level"][used].any():
        return None
    with np.errstate(all="ignore"):
        fitted = values_of(genome, sample, bench)
        allowed = max(_LENIENCY * float(np.sum((sample.weight * (sample.y - fitted)) ** 2)), _ROUNDING)
        groups = {at: Group((Node(at, 1.0),), sample.x[at], _slopes(genome, sample, at, bench), at) for at in used}
        if not np.isfinite([fitted, *(group.slopes for group in groups.values())]).all():
            return None
        scale, scale_values = [], np.ones(len(fitted))
        while len(groups) > 1:
            found = [*_scalings([*groups.values()], fitted, sample.weight), *_shifts([*groups.values()], sample.weight)]
            if not (held := [each for each in found if each.cost <= allowed and each.share <= _MOST_LOST]):
                break
            _, _, gone, power, merged = min(held, key=_doubt)
            del groups[gone.column]
            groups |= {merged.column: merged} if merged else {}
            scale += gone.raised(power) if power else []
            scale_values = scale_values * gone.values**power
        sizes = np.abs([scale_values, 1 / scale_values, *(group.values for group in groups.values())])
    is_usable = len(groups) < len(used) and sizes.max() < 1e100
    return Grouping([*groups.values()], tuple(scale), scale_values) if is_usable else None


def _doubt(symmetry: _Symmetry) -> float:
    """A ratio also holds of two plain factors, and of a difference that is one, so it has to hold clearly better."""
    is_ratio = symmetry.merged is not None and len(symmetry.merged.factors) > 1
    return max(symmetry.cost, _ROUNDING) * (_RATIO_DOUBT if is_ratio else 1)


def _slopes(genome: Genome, sample: Sample, column: int, bench: Bench) -> Array:
    values = sample.x[column]
    step = _STEP * (values if values.min() > 0 else np.ptp(values))

    def moved(by: Array) -> Array:
        x, logs = sample.x.copy(), sample.logs.copy()
        x[column], logs[column] = values + by, np.log(values + by)
        return values_of(genome, sample._replace(x=x, logs=logs), bench)

    return np.asarray((moved(step) - moved(-step)) / (2 * step))


def _scalings(groups: list[Group], fitted: Array, weight: Array) -> Iterator[_Symmetry]:
    """The target is gone**power times a function that knows `gone` at most through kept * gone**inner."""
    for gone, kept in [*product(groups, [None]), *permutations(groups, 2)]:
        if not gone.values.all():
            continue
        step = 0.5 if gone.values.min() > 0 else 1.0
        effect = weight * gone.values * gone.slopes
        design = weight[:, None] * np.column_stack([fitted, *([kept.values * kept.slopes] if kept else [])])
        if not np.isfinite(design).all() or not np.isfinite(effect).all():
            continue
        powers = np.round(np.linalg.lstsq(design, effect)[0] / step) * step
        if not powers[-1]:
            continue
        merged, lost = None, np.sum((effect - design @ powers) ** 2)
        if kept:
            by = gone.values ** powers[1]
            merged = Group((*kept.factors, *gone.raised(powers[1])), kept.values * by, kept.slopes / by, kept.column)
        yield _Symmetry(lost * np.log(np.abs(gone.values)).var(), lost / (effect @ effect), gone, powers[0], merged)


def _shifts(groups: list[Group], weight: Array) -> Iterator[_Symmetry]:
    """The target knows two groups only by their sum or difference, or by that of their squares."""
    for (kept, gone), power in product(combinations(groups, 2), (1.0, 2.0)):
        own, other = (each.slopes / (power * each.values ** (power - 1)) for each in (kept, gone))
        sign = float(np.sign(np.sum(weight**2 * own * other)))
        lost = np.sum((weight * (other - sign * own)) ** 2)
        bracket = [term(*kept.raised(power), state=FIXED), term(*gone.raised(power), weight=sign, state=FIXED)]
        values = kept.values**power + sign * gone.values**power
        merged = Group((Node(GROUP, 1.0, FIXED, bracket),), values, own, kept.column)
        yield _Symmetry(lost * np.var(gone.values**power), lost / np.sum((weight * other) ** 2), gone, merged=merged)
