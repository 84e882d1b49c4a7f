"""The best known shape for some rows, judged by the same description length as the search's formulas."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.symbolic.choice import OCCAM, Entry, simplest
from varimp_tui.symbolic.features import weighted
from varimp_tui.symbolic.genomes import constant_count, genomes_of, sum_of, values_of
from varimp_tui.symbolic.hearing import Hearing
from varimp_tui.symbolic.judge import Judge, Judged
from varimp_tui.symbolic.kernels.layout import FITTED
from varimp_tui.symbolic.shapes.curves import Curve, Points, fitted
from varimp_tui.symbolic.shapes.levels import Family, description_nats, fitted_apart, refitted
from varimp_tui.symbolic.shapes.openings import (
    CONSTANT_NATS,
    LEVELS_APART,
    ROWS_FOR_ONE_LEVEL,
    Opening,
    level_offsets,
    openings_in,
)
from varimp_tui.symbolic.shapes.starts import Axis
from varimp_tui.symbolic.shapes.survey import Survey, is_sound
from varimp_tui.symbolic.shapes.vocabulary import BASELINE, LINE, OTHER_TERM
from varimp_tui.symbolic.shapes.writing import Written, written
from varimp_tui.syntax.parser import MAX_SIZE
from varimp_tui.syntax.tree import size, variables

# How many of a survey's curves are fitted under their own noise, are tried with constants for each level, and then have
# it decided which of those differ.
_FINALISTS, _TRIED_BY_LEVEL, _REFINED = 4, 8, 3
_MOST_BY_LEVEL = 4
# Occam's window allows for the luck of a wide search. Within a short list, odds of 3 to 1 are enough.
_WINDOW = math.log(3)
# Which constants differ is decided on at most this many rows.
_ROWS_BY_LEVEL = 1_000
# With fewer, the noise that the search has found may be its formula's misfit.
_ROWS_TO_KNOW_NOISE = 100
# About what the search pays for one more factor and its exponent, beside the choice of its column.
_POWER_NATS = 2.0


class Rival(NamedTuple):
    entry: Entry
    formula: Written


class _Fit(NamedTuple):
    family: Family
    entry: Entry


def best_shape(hearing: Hearing, judge: Judge, winner: Judged, given: Iterable[Rival], bar: float) -> Rival | None:
    """Or the best of those `given`. None if there is no opening for one, or if none keeps to the settings."""
    rivals, settings = list(given), hearing.breeder.settings
    with np.errstate(all="ignore"):
        for opening in openings_in(hearing, judge, winner, bar):
            contest = _Contest(hearing, judge, winner, opening)
            rivals += [Rival(fit.entry, contest.written(fit.family)) for fit in _shown_to_bend(contest.fits())]
    rivals = [
        rival
        for rival in rivals
        if size(rival.formula.form) <= settings.max_size
        and size(rival.formula.tree) <= MAX_SIZE
        and set(hearing.breeder.required) <= set(variables(rival.formula.tree))
    ]
    return rivals[simplest([rival.entry for rival in rivals], judge, hearing.units, _WINDOW)] if rivals else None


def beats(rival: Rival, winner: Entry, judge: Judge, units: Array | None) -> bool:
    """That there is anything to draw at all takes the usual odds."""
    window = OCCAM if np.ptp(winner.predicted) == 0 else _WINDOW
    # A shape's nodes are no guide to how simple it is. Of two with as many constants, the one with a name is simpler.
    return simplest([winner._replace(size=int(bool(rival.formula.title))), rival.entry], judge, units, window) == 1


class _Contest:
    def __init__(self, hearing: Hearing, judge: Judge, winner: Judged, opening: Opening) -> None:
        self._hearing, self._judge, self._winner, self._opening = hearing, judge, winner, opening
        x = hearing.data.x[hearing.rows, opening.along]
        others = np.array([other.values for other in opening.others]).reshape(-1, len(x))
        factor = opening.factor.values if opening.factor else None
        self._points = Points(Axis(x), x, judge.models.y, others, judge.plain_emphasis(), factor)
        cells = np.zeros(len(x)) if opening.by is None else hearing.data.x[hearing.rows, opening.by]
        self._levels, self._codes = np.unique(cells.astype(int), return_inverse=True)
        self._column_nats = math.log(len(hearing.breeder.features.leaves))
        (nats, constants), (more_nats, more_constants) = self._price_of_others(), self._price_of_factor()
        self._others_nats, self._others_constants = nats + more_nats, constants + more_constants

    def written(self, family: Family) -> Written:
        scale = self._hearing.breeder.features.target_units.scale
        return written(family, self._opening, self._hearing.data, self._levels, self._points.axis.origin, scale)

    def fits(self) -> list[_Fit]:
        emphases, noise, found = [self._points.emphasis], self._winner.noise, list[_Fit | None]()
        if noise.loss.is_relative or noise.far.any():
            emphases.append(self._judge.emphasis(noise, self._winner.predicted))
            if len(self._codes) >= _ROWS_TO_KNOW_NOISE and not noise.far.any():
                del emphases[0]
        varied = list[_Fit | None]()
        for emphasis in emphases:
            points = self._points._replace(emphasis=emphasis)
            if len(self._levels) > 1:
                # Levels that lie at different places along the input would bend the curve through them all.
                points = points._replace(y=points.y - level_offsets(points, self._codes))
            ranked = Survey(points, self._hearing.breeder.operators, len(self._levels) > 1).ranked()
            # The survey saw few of many rows, and so undervalues the closest fit.
            closest = sorted(ranked[_FINALISTS:], key=lambda curve: curve.error)[:1]
            lines = [curve for curve in ranked[_FINALISTS:] if _is_straight(curve)]
            found += [self._settled(Family.of(curve), emphasis) for curve in [*ranked[:_FINALISTS], *closest, *lines]]
            if len(self._levels) > 1:
                short = self._short(ranked)
                tried = [*short[:_TRIED_BY_LEVEL], *filter(_is_straight, short[_TRIED_BY_LEVEL:])]
                varied += [self._by_level(curve, emphasis) for curve in tried]
                varied += self._from_one_level(emphasis)
        leaders = {fit.family.curve.shapes: fit for fit in sorted(filter(None, varied), key=_nats, reverse=True)}
        best = sorted(leaders.values(), key=_nats)
        best[_REFINED:] = [fit for fit in best[_REFINED:] if _is_straight(fit.family.curve)][:1]
        return [*filter(None, found), *map(self._refined, best)]

    def _short(self, curves: list[Curve]) -> list[Curve]:
        return [curve for curve in curves if len(curve.constants) - len(self._opening.others) <= _MOST_BY_LEVEL]

    def _from_one_level(self, emphasis: Array) -> list[_Fit | None]:
        """Where the levels lie apart along the input, the curve through them all has none of their shapes."""
        points, counts = self._points._replace(emphasis=emphasis), np.bincount(self._codes)
        if counts.max() < ROWS_FOR_ONE_LEVEL or len(counts) > LEVELS_APART:
            return []
        own = Survey(points.take(self._codes == counts.argmax()), self._hearing.breeder.operators, has_levels=True)
        curves = [curve for curve in self._short(own.ranked()) if curve.ranges][:_FINALISTS]
        most = max(_ROWS_BY_LEVEL, 100 * len(counts))
        families = (fitted_apart(curve, points.first(most), self._codes[:most], len(counts)) for curve in curves)
        return [self._settled(family, emphasis, rounds=1) for family in families]

    def _by_level(self, curve: Curve, emphasis: Array) -> _Fit | None:
        """With the weights of each level its own, or all constants."""
        family, places = Family.of(curve, len(self._levels)), np.arange(len(curve.constants))
        first = self._settled(family.differing_in(places >= len(curve.ranges)), emphasis, rounds=1)
        start = first.family if first else family
        second = self._settled(start.differing_in(places >= 0), emphasis, rounds=1) if curve.ranges else None
        return min(filter(None, (first, second)), key=_nats, default=None)

    def _refined(self, fit: _Fit) -> _Fit:
        """Let one constant differ, or be shared, for as long as that shortens the description.

        A baseline is tried too, since the curve through all levels is too blurred to show one.
        """
        tried = set[bytes]()
        while True:
            emphasis, differs = self._judge.emphasis(fit.entry.noise, fit.entry.predicted), fit.family.differs
            masks = [differs, *(differs ^ np.eye(len(differs), dtype=bool))]
            masks = [mask for mask in masks if mask.any() and mask.tobytes() not in tried]
            tried.update(mask.tobytes() for mask in masks)
            families = [*map(fit.family.differing_in, masks)]
            if BASELINE not in fit.family.curve.shapes and "add" in self._hearing.breeder.operators:
                families.append(fit.family.on_a_baseline())
            trials = (self._settled(family, emphasis, rounds=1) for family in families)
            if (best := min([fit, *filter(None, trials)], key=_nats)) is fit:
                return fit
            fit = best

    def _settled(self, family: Family, emphasis: Array, rounds: int = 3) -> _Fit | None:
        """Fitted under this emphasis, and then under its own noise."""
        best = None
        for _ in range(rounds):
            if not (latest := self._judged(best.family if best else family, emphasis)):
                break
            if best and latest.entry.nats > best.entry.nats - 0.5:
                return min(best, latest, key=_nats)
            best, last = latest, emphasis
            if np.array_equal(emphasis := self._judge.emphasis(best.entry.noise, best.entry.predicted), last):
                break
        return best

    def _judged(self, start: Family, emphasis: Array) -> _Fit | None:
        points, family = self._points._replace(emphasis=emphasis), None
        codes = self._codes * (len(start.table) > 1)
        if start.differs.any():
            most = max(_ROWS_BY_LEVEL, 100 * len(self._levels))
            family = refitted(start, points.first(most), codes[:most])
        elif (curve := fitted(start.curve, points)).error < math.inf:
            family = Family.of(curve)
        if family is None or not all(is_sound(family.curve._replace(constants=line), points) for line in family.table):
            return None
        predicted, constants = family.values(points, codes), family.constant_count + self._others_constants
        noise = self._judge.models.estimate(predicted, constants)
        points = points._replace(emphasis=self._judge.emphasis(noise, predicted))
        columns = 1 + bool(family.differs.any())
        cost = description_nats(family, points, codes) + columns * self._column_nats + self._others_nats
        return _Fit(family, Entry(predicted, noise, cost, constants)) if noise.nats + cost < math.inf else None

    def _price_of_others(self) -> tuple[float, int]:
        """What the search's formula pays for those terms, and how many constants they hold beside their weights."""
        if not (others := self._opening.others):
            return 0.0, 0
        (genome,), breeder = genomes_of([sum_of(*(other.node for other in others))]), self._hearing.breeder
        view = self._judge.view(self._winner)
        left = view.y - values_of(self._winner.genome, view, breeder.bench) + values_of(genome, view, breeder.bench)
        breeder.fit(genome, weighted(view._replace(y=left), view.weight), with_intercept=False)
        return float(genome["cost"]) if genome["error"] < np.inf else math.inf, constant_count(genome) - len(others)

    def _price_of_factor(self) -> tuple[float, int]:
        """The same for the powers that multiply the shape."""
        powers = self._opening.factor.node.children if self._opening.factor else ()
        fitted = sum(power.state == FITTED for power in powers)
        return len(powers) * (_POWER_NATS + self._column_nats) + fitted * CONSTANT_NATS, fitted


def _is_straight(curve: Curve) -> bool:
    return set(curve.shapes) <= {LINE, BASELINE, OTHER_TERM}


def _shown_to_bend(fits: list[_Fit]) -> list[_Fit]:
    """Nearly every shape is a line in some limit, where its further constants need no digits and cost next to nothing.

    So it stays only if its fit beats that of a line with fewer constants, at the usual odds.
    """
    lines = [fit.entry for fit in fits if _is_straight(fit.family.curve)]
    return [
        fit
        for fit in fits
        if not any(
            line.constants < fit.entry.constants and line.noise.nats < fit.entry.noise.nats + OCCAM for line in lines
        )
    ]


def _nats(fit: _Fit) -> float:
    return fit.entry.nats
