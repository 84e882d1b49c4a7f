"""What the model says of each input beside the drivers: its odds, the most that it could add, and whom it follows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import log_ndtr

from varimp_tui.core.arrays import Array
from varimp_tui.drivers.slopes import slopes_of
from varimp_tui.model.families import Normal
from varimp_tui.model.fit import Fit, Problem
from varimp_tui.model.links import Link, Reading
from varimp_tui.model.odds import enough_for
from varimp_tui.model.prior import LEAST_SHARE, SHAPE_COSTS, USUAL_VARIANCE
from varimp_tui.model.proposals import Screen
from varimp_tui.model.rivals import TIED
from varimp_tui.model.rough import TOLERANCE
from varimp_tui.model.selection import Selection
from varimp_tui.model.terms import Shape, Term, inputs_of

# Standard errors to a one-sided 95% confidence limit, and to being sure that a gap matters.
CONFIDENCE, _SURE = 1.645, 3.3


@dataclass
class Standing:
    log_odds: float
    # Upper confidence limit of the R² that it adds.
    bound: float
    # Whether it has the odds of a driver with nothing else in the model; of a driver, whether it shows there at all.
    is_related: bool
    # The share of its variance that the drivers leave. With little, even a large effect of its own would add little.
    tolerance: float
    # The driver that it is tied to.
    leader: int | None = None
    # Of a driver: the inputs that the rows cannot tell from it, and as `Judgement.absence`.
    twins: list[int] = field(default_factory=list)
    absence: str | None = None
    # Of a driver of many classes: those that it tells from the rest.
    separates: list[int] = field(default_factory=list)
    # Where something is adjusted for, of a number that is no driver: its slope, and the standard error of that.
    slope: tuple[float, float] | None = None


def standings_of(selection: Selection, alpha: float) -> list[Standing]:
    fit, drivers, enough = _as_fit(selection), list(selection.supports), enough_for(alpha)
    basis, empty = fit.problem.basis, fit.only([])
    # On a rough table, a forest's elimination has asked more of each input.
    least = LEAST_SHARE if selection.by_forest is None else np.log(TOLERANCE)
    log_odds, bounds, tolerances = _further(fit, least)
    alone = _further(empty, LEAST_SHARE)[0] >= np.where(basis.mask(drivers), enough_for(0.9), enough)
    if basis.gaps is not None:
        # The rows that lack an input say nothing of what it could add to them.
        bounds = np.minimum(bounds / np.maximum(1 - basis.gaps.mean(axis=0), 1e-3), 1)
    # A full search has found each of them wanting, which counts for more than this look at its outlines.
    figures = np.minimum(log_odds, enough - 0.1), bounds, alone, tolerances
    found = [Standing(*each) for each in zip(*(values.tolist() for values in figures), strict=True)]
    if any(each.is_adjusted for each in basis.inputs):
        for column, slope in slopes_of(fit).items():
            found[column].slope = slope
    if not drivers:
        return found
    ties, units = np.array([basis.ties(driver) for driver in drivers]), fit.problem.units
    # Five standard errors of a correlation, squared.
    by_chance = 25 / (basis.rows if units is None else units.max() + 1)
    for column, standing in enumerate(found):
        if ties[:, column].max() > (TIED if standing.is_related else max(by_chance, 2 * TIED)):
            standing.leader = drivers[int(ties[:, column].argmax())]
    for driver, support in selection.supports.items():
        found[driver].log_odds, found[driver].twins = support.log_odds, list(support.twins)
        found[driver].absence = _absence(selection.fit, driver)
    return found


def _as_fit(selection: Selection) -> Fit:
    """On a rough table: a fit whose one term is the forest."""
    if selection.by_forest is None:
        return selection.fit
    (target, predicted), problem = selection.by_forest, selection.fit.problem
    term, spread = (Shape(tuple(sorted(selection.supports)), "guess"),), target.std()
    reading = Reading(Link(), Normal(), (target - target.mean()) / spread, np.zeros(len(target)))
    guesses: dict[Term, Array] = {term: (predicted - predicted.mean())[None] / spread}
    given = Problem(problem.prior, reading, problem.weights, problem.units, guesses=guesses)
    return Fit(given, {term: USUAL_VARIANCE + 6})


def _further(fit: Fit, least_share: float) -> tuple[Array, Array, Array]:
    """For each input as one more: about its log odds, its bound and its tolerance. By its likeliest outline.

    The odds are those of a test, with Bonferroni's correction, that it explains over `least_share` of what is left.
    """
    basis, rows = fit.problem.basis, max(fit.problem.weights.sum() - len(fit.variances) - 1, 1)
    screen = Screen(fit, np.ones(basis.width, bool))
    (scores, tolerances), waves = screen.line_scores(), screen.wave_gains()[1:]
    bent = waves.max(axis=0) - SHAPE_COSTS["wave"] - np.log(len(waves)) > scores**2 / 2
    gains = np.where(bent, waves.max(axis=0), scores**2 / 2).astype(float)
    costs = bent * (SHAPE_COSTS["wave"] + np.log(len(waves)))
    for term, gain in zip(basis.extras, screen.extra_gains().tolist() if basis.extras else (), strict=True):
        column, cost = term[0].inputs[0], SHAPE_COSTS[term[0].kind] + len(basis.block(term)) ** 0.5 - 1
        if gain - cost > gains[column] - costs[column] or term[0].kind == "levels":
            gains[column], costs[column] = max(gain + 0.5, 0), cost
    if not fit.problem.reading.family.is_free(fit.spread) and fit.unexplained < 1e-6:
        gains[:] = 0
    log_p = log_ndtr(-np.sqrt(np.maximum(2 * gains - least_share * rows, 0))) + np.log(4 * basis.width) + costs
    bounds = np.minimum((np.sqrt(2 * gains) + CONFIDENCE) ** 2 / rows, 1) * fit.unexplained
    if fit.problem.noise.autoregression:
        # The filter has left only so much of each input, so its whole effect is known that much less well.
        fresh = np.maximum(np.mean(fit.problem.noise.whiten(basis.outlines[0]) ** 2, axis=1), 1e-9)
        bounds, tolerances = np.minimum(bounds * fit.variance / fit.unexplained / fresh, 1), tolerances / fresh
    return enough_for(1.0) - np.minimum(log_p, 0), bounds, tolerances.astype(float)


def _absence(fit: Fit, column: int) -> str | None:
    """A term for the gaps may only be mending what a curve makes of the value that fills them."""
    own = [term for term in fit.variances if column in inputs_of(term)]
    if fit.problem.basis.gaps is None or not any(term[0].kind == "missing" for term in own):
        return None
    if len(own) == 1:
        return "only"
    gaps, contrast = fit.problem.basis.gaps[:, column], np.zeros(len(fit.design))
    is_blank = fit.problem.basis.axis(column).is_blank_in_gaps
    for term in own:
        # A value that follows from other inputs may well differ from the rest along a line.
        if len(term) == 1 and (is_blank or term[0].kind not in ("line", "log", "rank")):
            lines = fit.plain_design[fit.parts[term]]
            contrast[fit.parts[term]] = lines[:, gaps].mean(axis=1) - lines[:, ~gaps].mean(axis=1)
    error = np.sqrt(fit.variance) * np.linalg.norm(fit.root @ contrast)
    return "also" if abs(contrast @ fit.coefficients) > _SURE * error else None


def merged(each: Sequence[Sequence[Standing]], drivers: Sequence[Sequence[int]], shares: Array) -> list[Standing]:
    """Of the standings for each part of the target. A class weighs by its share of the variance, as in R²."""
    if len(each) == 1:
        return list(each[0])
    named = {column for some in drivers for column in some}

    def of(column: int) -> Standing:
        own = [standings[column] for standings in each]
        driven = [at for at, some in enumerate(drivers) if column in some]
        first = max([own[at] for at in driven] or own, key=lambda standing: standing.log_odds)
        return replace(
            first,
            log_odds=first.log_odds - float(np.log(len(each))),
            bound=float(np.average([standing.bound for standing in own], weights=shares)),
            is_related=any(standing.is_related for standing in own),
            leader=next((standing.leader for standing in own if standing.leader is not None), None),
            twins=[twin for twin in first.twins if twin not in named and all(twin in own[at].twins for at in driven)],
            separates=driven,
            slope=None,
        )

    return [of(column) for column in range(len(each[0]))]
