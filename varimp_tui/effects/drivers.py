"""The task that models the drivers of a target, or of one class against the rest, and describes that model."""

from __future__ import annotations

from functools import partial

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.results.base import Number, Record
from varimp_tui.core.results.effects import Effect, Interaction
from varimp_tui.core.statistics import ranks_of
from varimp_tui.data.dataset import Dataset
from varimp_tui.effects.curves import Curves
from varimp_tui.effects.families import Additive, Logistic, Multiplicative
from varimp_tui.effects.model import Model, Rows
from varimp_tui.effects.pairs import held_out_r2, listed_pairs
from varimp_tui.effects.replicates import by_setting
from varimp_tui.effects.selection import Grown, basic_model, grow, reweighed
from varimp_tui.effects.terms import Terms
from varimp_tui.effects.variables import IMPUTED, variables_of
from varimp_tui.verdict.dependence import whitened
from varimp_tui.verdict.plan import Plan
from varimp_tui.verdict.sample import Sample, sample_of
from varimp_tui.verdict.shapes import standardised

_FOLDS, _MOST_ROWS = 5, 4000
# A driver of which the others explain this share seldom changes alone.
_TIED = 0.95


class Description(Record):
    effects: dict[str, Effect]
    interactions: list[Interaction]
    # Held out, on the scale of the model that gave the curves.
    r2: Number


def describe(data: Dataset, plan: Plan, drivers: list[int]) -> Arrays:
    """`drivers` come strongest first. Of `plan`, the seed, the class and the dependence of the rows count."""
    sample = sample_of(data, plan.seed)
    if sample.rows > _MOST_ROWS and not data.ordered:
        sample = Sample(sample.data.take(np.arange(_MOST_ROWS) * sample.rows // _MOST_ROWS))
    terms = Terms([variable for column in drivers for variable in variables_of(sample.data, column)])
    folds = sample.data.folds(_FOLDS, plan.seed)
    rows = Rows(terms.values, sample.weights, sample.units, folds, partial(whitened, sample, plan))
    y = sample.data.y if plan.label is None else sample.target(plan.label)
    basic = basic_model(rows, Additive(y) if plan.label is None else Logistic(y), terms)
    if sample.data.units() is None and (replicated := by_setting(basic, terms.own)):
        basic = Model(replicated, basic.family, basic.terms, basic)
    grown = grow(basic, terms)
    of_logarithm = None if plan.label is not None else _of_logarithm(basic, grown.model, terms, y)
    # Pairs are judged in the target's own units, where a product is an interaction.
    grown = reweighed(grown, terms)
    model = (reweighed(of_logarithm, terms) if of_logarithm else grown).model

    curves, effects = Curves(model, plan.seed, sample.mean(y)), dict[str, Effect]()
    ties = _ties(terms)
    label = None if plan.label is None else data.classes[plan.label]
    for at, variable in enumerate(terms.variables):
        if variable.aspect != IMPUTED:
            effect = curves.effect(at, variable).model_copy(update={"label": label})
            if variable.aspect is None:
                effects[variable.name] = effect.model_copy(update={"tied_to": ties.get(variable.name)})
            elif effect.legs and effect.size_low > effect.size / 2:
                effects[variable.name].aspects = {**(effects[variable.name].aspects or {}), variable.aspect: effect}
    pairs = [
        pair.model_copy(update={"label": label}) for pair in listed_pairs(grown, terms, [*data.names, data.target])
    ]
    found = Description(effects=effects, interactions=pairs, r2=held_out_r2(model, model.held_out()))
    return {"description": np.array(found.model_dump_json())}


def _ties(terms: Terms) -> dict[str, str]:
    """For each driver that the others leave next to no room, the one that is closest to it."""
    numbers = [terms.variables[at] for at in terms.own if not terms.variables[at].is_category]
    if len(numbers) < 2:
        return {}
    ranks = standardised(np.array([ranks_of(variable.values) for variable in numbers]))
    ties, alone = ranks @ ranks.T / ranks.shape[1], np.eye(len(numbers))
    rooms, closest = 1 / np.linalg.inv(ties + 1e-9 * alone).diagonal(), np.argmax(np.abs(ties) * (1 - alone), axis=1)
    return {numbers[at].name: numbers[closest[at]].name for at in np.flatnonzero(rooms <= 1 - _TIED)}


def _of_logarithm(basic: Model, rival: Model, terms: Terms, y: Array) -> Grown | None:
    """A model of the target's logarithm, if that is likelier than the `rival` that was grown from `basic`."""
    if y.min() <= 0 or (other := Model(basic.rows, Multiplicative(y), basic.terms)).evidence <= basic.evidence:
        return None
    grown = grow(other, terms)
    return grown if grown.model.evidence > rival.evidence else None
