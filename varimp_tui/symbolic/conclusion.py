"""The tasks that end a search: each fold's own answer, and the front merged from all evolutions."""

from __future__ import annotations

import math

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.results.symbolic import Model
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.core.text import visible
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.assessment import EXACT_AS_PRINTED, Yardstick
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.residuals import design_effect
from varimp_tui.symbolic.breeder import Breeder
from varimp_tui.symbolic.codec import encode
from varimp_tui.symbolic.evolution import (
    LAST_CASCADE,
    Evolution,
    folds_of,
    sample_and_weights,
    shuffled_rows,
    training_rows,
    training_sample,
)
from varimp_tui.symbolic.genomes import constant_count, genomes_of, joined, probed, unpacked
from varimp_tui.symbolic.judge import Judge, Judged
from varimp_tui.symbolic.kernels.layout import new_genomes
from varimp_tui.symbolic.kernels.poles import has_pole
from varimp_tui.symbolic.polish import polished, with_required, written
from varimp_tui.symbolic.presence import presence_measures, probe_of
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Constant, Expression, size

# Each of the last populations gets about this much work, on new rows.
_CLOSING_STEP = 1e8
# The work in which a front's formulas may get shorter, at most.
_SHORTENING = 4e7
# Occam's window (Madigan and Raftery): a formula is rejected at odds of 20 to 1.
_OCCAM = math.log(20)
# Nodes up to which a formula is also tried without its intercept.
_SHORT = 15
# Rows and steps for the last fit of the chosen formula, and of the rest of the front.
_CHOSEN_FIT, _OTHER_FIT = (50_000, 30), (3_000, 3)
# The held-out rows on which each member of a fold's front is scored.
SCORED_ROWS = 5_000


def conclude_fold(data: Dataset, settings: SymbolicSettings, fold: int, states: list[Arrays], work: float) -> Arrays:
    """The front of the evolutions that left this fold out, its predictions for the fold, and their presence."""
    breeder, random = Breeder(data, settings), np.random.default_rng([settings.seed, fold, len(states)])
    evolution = Evolution(breeder, *training_sample(data, settings, fold), states[0])
    archives = [unpacked(state, "archive") for state in states]
    if len(states) > 1:
        evolution.reweigh(joined(*archives[1:]))
    units = _units_of(data, training_rows(data, settings, fold))
    trees = _formulas(evolution, min(work, _SHORTENING) / 2, units, random)
    probe, presence = probe_of(evolution.sample), []
    for state, archive in zip(states, archives, strict=True):
        population, best = (probed(genomes, breeder.bench) for genomes in (unpacked(state, "population"), archive))
        presence.append(presence_measures(population, best, probe, settings, len(data.inputs)))
    return fold_result(data, settings, fold, trees, presence)


def fold_result(
    data: Dataset, settings: SymbolicSettings, fold: int, trees: list[Expression], presence: list[list[Array]]
) -> Arrays:
    """`trees` has the fold's choice first, and `presence` has each evolution's measures."""
    left_out = data.take(folds_of(data, settings) == fold)
    return {
        "front": np.array([to_text(tree) for tree in trees]),
        "sizes": np.array([size(tree) for tree in trees]),
        "held_out": evaluate(trees[0], left_out.x, data.inputs),
        "front_held_out": np.array([evaluate(tree, left_out.x[:SCORED_ROWS], data.inputs) for tree in trees]),
        "presence": np.array(presence),
    }


def conclude_all(data: Dataset, settings: SymbolicSettings, states: list[Arrays], work: float) -> Arrays:
    """Let the evolutions' formulas breed together for `work`, and fit them to all rows."""
    breeder, random = Breeder(data, settings), np.random.default_rng([settings.seed, len(states)])
    rows = shuffled_rows(data, np.arange(data.rows), settings.seed)
    evolution = Evolution(breeder, *sample_and_weights(data, rows))
    given = genomes_of(encode(tree, breeder.features) for tree in breeder.formulas)
    found = joined(*(unpacked(state, "archive") for state in states))
    evolution.reweigh(found)
    evolution.admit(given)
    steps = int(np.ceil(work / _CLOSING_STEP))
    for step in range(steps):
        evolution.refine(LAST_CASCADE, work / steps, found if step == 0 else new_genomes(0), random)
    if steps:
        evolution.reweigh(new_genomes(0), is_thorough=False)

    best, *others = _formulas(evolution, min(work, _SHORTENING), _units_of(data, rows), random)
    yardstick = Yardstick.of(best, data, settings.loss)
    trees = [polished(best, yardstick, breeder, *_CHOSEN_FIT)]
    trees += [polished(tree, yardstick, breeder, *_OTHER_FIT) for tree in others]
    kept = [tree for tree in trees if tree]
    # The winner is written out unless that takes too many nodes; then the most accurate stands in.
    chosen = trees[0] or min(kept, key=lambda tree: yardstick.model(tree).error, default=_typical_value(evolution))
    result = merged_result(chosen, kept, yardstick)
    front = [*map(Model.model_validate_json, result["models"][1:].tolist())]
    fates = [
        _fate(text, tree, evolution, yardstick, front)
        for text, tree in zip(settings.formula, breeder.formulas, strict=True)
    ]
    return result | {"warnings": np.array([fate for fate in fates if fate], dtype=str)}


def merged_result(chosen: Expression, trees: list[Expression], yardstick: Yardstick) -> Arrays:
    """Its `models` are the chosen one, followed by the front."""
    models = {tree: yardstick.model(tree) for tree in trees} | {chosen: yardstick.assessed(chosen)}
    front = _pareto_front(list(models.values()), models[chosen])
    return {
        "models": np.array([model.model_dump_json() for model in [models[chosen], *front]]),
        "loss": np.array([yardstick.loss.unit, yardstick.loss.is_relative]),
        "far": np.flatnonzero(yardstick.far),
        "warnings": np.array([], dtype=str),
    }


def _formulas(evolution: Evolution, work: float, units: Array | None, random: np.random.Generator) -> list[Expression]:
    """The winner, and then the other candidates."""
    archive, breeder = evolution.archive, evolution.breeder
    if not len(archive):
        return [_typical_value(evolution)]
    shorter = evolution.shortened(work, random) if work and not evolution.is_exact else new_genomes(0)
    # The kernels decide on a genome's intercept at the price of breeding, which is too low for the choice.
    bare = joined(archive[(archive["value"][:, 0] != 0) & (archive["length"] > 1) & (archive["size"] <= _SHORT)])
    for genome in bare:
        breeder.fit(genome, evolution.sample, with_intercept=False)
    judged = evolution.judge.finalists(joined(archive, bare[bare["error"] < np.inf], shorter))
    # A formula with a constant for nearly every row has no description, and no place on the front.
    judged = [each for each in judged if each.nats < np.inf] or judged[:1]
    winner = _winner(judged, evolution.judge, units)
    return list(dict.fromkeys(written(each.genome, breeder) for each in [winner, *judged]))


def _winner(candidates: list[Judged], judge: Judge, units: Array | None) -> Judged:
    """The simplest that the rows cannot reject. Rows count for less if they repeat each other or weigh unequally."""
    effect = 1.0
    while True:
        lengths = [each.noise.nats / effect + each.genome["cost"] for each in candidates]
        kept = [(each, nats) for each, nats in zip(candidates, lengths, strict=True) if nats <= min(lengths) + _OCCAM]
        winner, _ = min(kept, key=lambda pair: (constant_count(pair[0].genome), pair[0].genome["size"], pair[1]))
        residuals = winner.noise.loss.residuals(judge.models.y, winner.predicted) * ~winner.noise.far
        if not (found := design_effect(residuals, units, judge.weights)) > 1.05 * effect:
            return winner
        effect = found


def _units_of(data: Dataset, rows: Array) -> Array | None:
    return None if (units := data.units()) is None else units[rows]


def _typical_value(evolution: Evolution) -> Expression:
    units = evolution.breeder.features.target_units
    typical, breeder = float(np.median(evolution.sample.y)) * units.scale + units.shift, evolution.breeder
    return with_required(Constant(typical), breeder.required, breeder.features)


def _pareto_front(models: list[Model], chosen: Model) -> list[Model]:
    """In complexity and error, simplest first. A model that beats the chosen one in both owes that to its digits."""
    rivals = (model for model in models if model.complexity > chosen.complexity or model.error > chosen.error)
    front, least = [], np.inf
    for model in sorted([chosen, *rivals], key=lambda model: (model.complexity, model.error)):
        if model is chosen or (model.error < least and least > EXACT_AS_PRINTED):
            front.append(model)
            least = model.error
    return front


def _fate(text: str, tree: Expression, evolution: Evolution, yardstick: Yardstick, front: list[Model]) -> str:
    """Why a formula that the user gave is not on the front; empty if it is."""
    breeder = evolution.breeder
    given = genomes_of([encode(tree, breeder.features)])
    admitted = breeder.refitted(given, evolution.sample)
    if len(admitted) and (own := polished(written(admitted[-1], breeder), yardstick, breeder, *_OTHER_FIT)):
        model = yardstick.model(own)
        as_short = [each for each in front if each.complexity <= model.complexity or each.size <= model.size]
        if any(
            each.size == model.size and abs(each.error - model.error) <= 0.02 * model.error + EXACT_AS_PRINTED
            for each in front
        ):
            return ""
        rival = min(as_short, key=lambda each: each.error, default=front[0])
        reason = (
            f"refitted, it has {model.size} nodes and an error (1 − R²) of {model.error:.3g}, and formula "
            f"{front.index(rival) + 1} there has {rival.size} and {rival.error:.3g}"
        )
    elif len(given) and not breeder.settings.allow_poles and has_pole(given[0], evolution.sample, breeder.bench):
        reason = "it has a pole between the rows, which --allow-poles would let pass"
    else:
        reason = "refitted, it overflows, passes --max-size or has an exponent of 12 or more"
    return visible(f'--formula "{text}" is not on the front: {reason}. To use it anyway, give it to varimp choose.')
