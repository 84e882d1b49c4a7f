"""The choice of a target's scale, its noise, its terms and so its drivers, on one set of rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.model.anova import significant_factors, surface_in
from varimp_tui.model.basis import basis_of
from varimp_tui.model.families import Normal
from varimp_tui.model.fit import Fit, Problem
from varimp_tui.model.formulas import formula_terms
from varimp_tui.model.links import SCALE_COST, Reading
from varimp_tui.model.noise import Noise
from varimp_tui.model.odds import Support, enough_for
from varimp_tui.model.parts import HURDLE, Part, may_be_hurdle, readings_of, row_weights
from varimp_tui.model.prior import USUAL_VARIANCE, Prior
from varimp_tui.model.proposals import Screen
from varimp_tui.model.rivals import Rivals
from varimp_tui.model.rough import Elimination
from varimp_tui.model.search import climbed, improved, is_full, likeliest, moved, unmasked
from varimp_tui.model.spread import with_noise, with_prediction
from varimp_tui.model.terms import shape

# Scales within so many nats of the best get one more round before the choice.
_CLOSE = 30.0
# A level lasts if it leaves this share of the squared error of so many stretches.
_LASTS, _STRETCHES_HELD = 0.7, 10


def with_position(data: Dataset, part: Part) -> Dataset:
    """Only normal noise can be filtered. For any other, what neighbours share is a drift along one more input."""
    families = (reading.family for reading in readings_of(data, part))
    if not data.serial or all(isinstance(family, Normal) and family.sides is None for family in families):
        return data
    x, gaps = with_prediction(data.x, data.gaps, np.arange(data.rows, dtype=float))
    return replace(data, x=np.asfortranarray(x), gaps=gaps, inputs=(*data.inputs, Input("", is_time=True)))


def with_drift(fit: Fit, data: Dataset) -> list[Fit]:
    """Of a log: with a line and the cycles of its time, and the noise that they leave.

    Noise that was fitted first has taken a steady drift for its own wandering, and would hide it.
    """
    terms = [term for term in fit.problem.basis.drifts if term not in fit.variances]
    if not terms:
        return []
    drifting = Fit(replace(fit.problem, noise=Noise()), fit.variances | dict.fromkeys(terms, USUAL_VARIANCE + 2))
    return [with_noise(with_noise(drifting, data), data)]


def first_fit(data: Dataset, part: Part) -> Fit:
    """A few rounds on every scale that the target allows, and the likeliest of those."""
    basis, every, weights = basis_of(data), np.ones(len(data.inputs), bool), row_weights(data, part)

    def tried(reading: Reading) -> Fit:
        # A unit's level is there first, or its traits would be bent to draw it.
        empty = improved(Fit(Problem(Prior(basis), reading, weights, data.alike()), {}), basis.unit_levels)
        if data.ordered and empty.inputs:
            # What lasts in a unit is its level, though noise with a long memory could draw it too.
            plain = improved(empty, [*Screen(empty, every).lines()])
            empty = moved(empty, prior=Prior(basis, levels=tuple(plain.variances.keys() & basis.unit_levels)))
        # Noise that is shared is first given all that it could explain. Few units may then hide a true effect.
        starts = [
            with_noise(empty, data),
            *[empty] * bool(data.groups is not None and data.groups.max() < data.rows / 2),
        ]
        starts += with_drift(empty, data)
        fits = (with_noise(improved(fit, [*Screen(fit, every).singles()]), data) for fit in starts)
        return unmasked(likeliest(climbed(fit, every, 1) for fit in fits), every)

    fits = [tried(reading) for reading in readings_of(data, part)]
    close = [fit for fit in fits if fit.score > likeliest(fits).score - _CLOSE]
    return with_noise(close[0] if len(close) == 1 else likeliest(climbed(fit, every, 1) for fit in close), data)


def searched(data: Dataset, part: Part) -> Fit:
    every = np.ones(len(data.inputs), bool)
    fit = climbed(first_fit(data, part), every, scans=True)
    fit = likeliest([fit, *map(improved, with_drift(fit, data))])
    if (other := with_noise(fit, data, may_be_uneven=True)).score > fit.score + 1 and not is_full(fit):
        other = climbed(improved(other), every, 3, scans=True)
    return other


def by_formula(
    data: Dataset, part: Part, prior: Prior, weights: Array, formulas: Sequence[str], bar: float
) -> Fit | None:
    """What a formula leads to, if it describes the rows in fewer nats than a sum of terms with the score `bar`."""
    basis, found = prior.basis, []
    for reading in readings_of(data, part) if formulas else ():
        terms = [*formula_terms(basis, formulas, reading.link.scale == "log")]
        empty = Fit(Problem(prior, reading, weights, data.alike()), {})
        if (best := likeliest([empty, *(improved(empty, [term]) for term in terms)])).inputs:
            found.append(with_noise(best, data))
    if not found or round((best := likeliest(found)).score, 4) <= round(bar, 4):
        return None
    return climbed(best, np.ones(basis.width, bool), 3)


class Selection(NamedTuple):
    fit: Fit
    # Of each driver. On a rough table, the one that a forest would drop last comes first.
    supports: dict[int, Support]
    # Of a rough table: as `Elimination.predictions`, for the drivers.
    by_forest: tuple[Array, Array] | None = None
    # Whether the analysis of variance of a design names the same drivers.
    is_surface: bool = False


def selected(data: Dataset, part: Part, fit: Fit, alpha: float) -> dict[Part, Selection]:
    """From the fit that the search for terms has ended on."""
    elimination = Elimination(data, fit)
    if elimination.beats_terms() and (supports := elimination.drivers(enough_for(alpha))):
        return {part: Selection(fit, supports, elimination.predictions(supports))}
    return selected_by_terms(data, part, fit, alpha)


def selected_by_terms(data: Dataset, part: Part, fit: Fit, alpha: float) -> dict[Part, Selection]:
    """Of this part of the target or, where a hurdle describes a number better, of its two parts."""
    fits = {part: fit}
    if may_be_hurdle(data, fit.problem.reading):
        hurdle = {each: searched(data, each) for each in HURDLE}
        fits = hurdle if sum(each.score for each in hurdle.values()) > fit.score + SCALE_COST else fits
    return {each: _challenged(data, fit, enough_for(alpha / len(fits))) for each, fit in fits.items()}


def _challenged(data: Dataset, fit: Fit, enough: float) -> Selection:
    rivals = Rivals(fit, enough, data)
    supports, fit = rivals.settle(), rivals.fit
    if (factors := significant_factors(fit, enough)).keys() - supports.keys():
        supports = dict(sorted((factors | supports).items()))
        fit = surface_in(fit, supports)
    is_surface = bool(factors) and factors.keys() == supports.keys()
    return _with_wandering(data, Selection(fit, supports, is_surface=is_surface), enough)


def _with_wandering(data: Dataset, selection: Selection, enough: float) -> Selection:
    """A level that wanders far is a drift, though noise with a long memory explains it as well.

    It is told from noise by lasting: the time then predicts what the drivers leave of whole held-out stretches.
    """
    fit, supports = selection.fit, selection.supports
    time = next((column for column, each in enumerate(data.inputs) if each.is_time), None)
    if time is None or time in supports or not (supports and data.ordered and fit.problem.noise.autoregression):
        return selection
    drift = dict.fromkeys([(shape(time, "line"),), (shape(time, "wiggle"),)], USUAL_VARIANCE + 2)
    white, folds = replace(fit.problem, noise=Noise()), data.folds(_STRETCHES_HELD, 0)
    errors = (white.y - Fit(white, terms).held_out(folds) for terms in (fit.variances, fit.variances | drift))
    without, beside = (np.sum(white.weights * each**2) for each in errors)
    if beside > _LASTS * without:
        return selection
    return Selection(Fit(fit.problem, fit.variances | drift), supports | {time: Support(enough)})
