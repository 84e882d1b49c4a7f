"""Growing a model of the drivers: a curve for each, and then the steps and the pairs that pay their cost."""

from __future__ import annotations

from itertools import combinations
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.effects.families import Additive, Spread
from varimp_tui.effects.model import Model, Rows
from varimp_tui.effects.terms import Term, Terms

# Pairs are sought among so many drivers, and after the first round among so many pairs.
PAIRED_DRIVERS, _SHORTLIST = 12, 10
MOST_PAIRS = 8
_CUTS, _FEWEST_BESIDE_STEP = 16, 5
# The squared z-score from which a step is worth a refit.
_PROMISING = 8
# With fewer errors than this, all are taken to be of one size.
FEWEST_FOR_SPREAD = 30
# The F ratio from which noise is uneven. However uneven, no row is taken to be more than so many times as noisy as
# the median one: where the model is wrong, its curves would then hold only for the quiet rows.
_UNEVEN, _MOST_UNEVEN = 4, 3

# The terms of each pair, in the order of their entry.
Pairs = dict[tuple[int, int], list[Term]]


class Grown(NamedTuple):
    model: Model
    pairs: Pairs
    # How many pairs it chose from.
    candidates: int


def basic_model(rows: Rows, family: Additive, terms: Terms) -> Model:
    return Model(rows, family, [term for at in range(len(terms.variables)) for term in terms.basic(at)])


def grow(model: Model, terms: Terms, kept: Pairs | None = None) -> Grown:
    """Forward selection by marginal likelihood, beyond the pairs `kept`. Naming one of n candidates costs log n."""
    own, pairs = terms.own, dict(kept or {})
    every = list(combinations(own[:PAIRED_DRIVERS], 2))
    waiting, candidates = {pair: terms.surface(*pair) for pair in every if pair not in pairs}, len(every)
    steppable = [at for at in own if not terms.variables[at].is_category]
    for _ in range(MOST_PAIRS + 1 - len(pairs)):
        before, paired = model, len(pairs)
        waiting = waiting if paired < MOST_PAIRS else {}
        gains = {pair: max(model.gain(model.rows.columns(term)) for term in waiting[pair]) for pair in waiting}
        waiting = {pair: waiting[pair] for pair in sorted(gains, key=lambda pair: -gains[pair])[:_SHORTLIST]}
        if (best := next(iter(waiting), None)) and gains[best] > np.log(candidates):
            added = waiting.pop(best)
            if (model := _with(model, added, np.log(candidates) + 1)) is not before:
                pairs[best] = added
        steps = sorted(((*_best_step(model, terms.values[at]), at) for at in steppable), reverse=True)
        scores = {at: score for score, _, at in steps}
        for score, cut, at in steps[:2]:
            if score > _PROMISING:
                without, model = model, _with(model, [terms.step(at, cut)], np.log(model.rows.count * len(own)))
                # A true step relieves the curve, which had to bend around it.
                if model is without or model.freedom_of(at) > without.freedom_of(at) + 0.5:
                    model, scores[at] = without, 0.0
        # An input that shows next to no step is not tried again, unless a pair has cleared the view.
        steppable = [at for at, score in scores.items() if score > _PROMISING / 2 or len(pairs) > paired == 0]
        if model is before and all(score <= _PROMISING for score in scores.values()):
            break
    return Grown(model, pairs, candidates)


def reweighed(grown: Grown, terms: Terms) -> Grown:
    """Grown further, and its steps anew, with the noisier rows counting for less, if some clearly are."""
    model, rows = grown.model, grown.model.rows
    errors = model.working - model.fitted
    if model.family.is_scaled or np.count_nonzero(errors) < FEWEST_FOR_SPREAD:
        return grown
    spread = basic_model(rows, Spread(errors), terms)
    explained = np.var(spread.weighed(spread.working)) * len(errors) - spread.residual @ spread.residual
    if explained / spread.noise < _UNEVEN * spread.freedom:
        return grown
    logs = np.clip(spread.fitted - np.median(spread.fitted), -np.log(_MOST_UNEVEN), np.log(_MOST_UNEVEN))
    kept = [term for term in model.terms if term.is_basic or len(term.uses) > 1]
    return grow(Model(rows.with_precisions(np.exp(-2 * logs)), model.family, kept, model), terms, grown.pairs)


def _with(model: Model, added: list[Term], cost: float) -> Model:
    larger = Model(model.rows, model.family, [*model.terms, *added], model)
    return larger if larger.evidence > model.evidence + cost else model


def _best_step(model: Model, values: Array) -> tuple[float, float]:
    """The squared z-score of the best step that leaves a few rows on each side, and its place.

    A curve that stands in for a step lies too high just before it and too low just after, so the running sum of the
    residuals peaks there. Only its highest places are scored.
    """
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    rising, edge = values[order], max(len(order) // 50, _FEWEST_BESIDE_STEP)
    places = np.flatnonzero(np.diff(rising) > 0)
    inner = places[(edge <= places + 1) & (places + 1 <= len(order) - edge)]
    if len(places) < 2 or not len(inner):
        return 0.0, 0.0
    inner = inner[np.argsort(-np.abs(np.cumsum(model.pulls[order])[inner]), kind="stable")[:_CUTS]]
    cuts = rising[inner] / 2 + rising[inner + 1] / 2
    scores = model.scores(1.0 * (values > cuts[:, None]))
    return float(scores.max()), float(cuts[scores.argmax()])
