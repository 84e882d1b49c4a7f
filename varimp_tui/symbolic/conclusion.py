"""The tasks that end a search: each fold's own answer, and the front merged from all evolutions."""

from __future__ import annotations

import json
from itertools import combinations
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.messages import advice, command, say, setting, to_stored
from varimp_tui.core.results.symbolic import Model
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.core.text import visible
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.assessment import EXACT_AS_PRINTED, Yardstick
from varimp_tui.expression.envelopes import opened
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.refit import refit
from varimp_tui.symbolic.breeder import Breeder
from varimp_tui.symbolic.choice import Entry, effect_of, simplest
from varimp_tui.symbolic.clearing import cleared
from varimp_tui.symbolic.codec import decode, encode
from varimp_tui.symbolic.cornered import as_rival, fitted_corners
from varimp_tui.symbolic.evolution import LAST_CASCADE, Evolution
from varimp_tui.symbolic.front import pareto_front
from varimp_tui.symbolic.genomes import constant_count, genomes_of, joined, probed, root_of, unpacked
from varimp_tui.symbolic.hearing import Hearing, folds_of
from varimp_tui.symbolic.judge import Judge, Judged
from varimp_tui.symbolic.kernels.layout import EXACT, Sample, new_genomes
from varimp_tui.symbolic.kernels.poles import shows_a_pole
from varimp_tui.symbolic.polish import CHOSEN_FIT, OTHER_FIT, envelope_for, enveloped, polished, with_required, written
from varimp_tui.symbolic.presence import presence_measures, probe_of
from varimp_tui.symbolic.readings import PLAIN, Reading
from varimp_tui.symbolic.shapes.contest import beats, best_shape
from varimp_tui.symbolic.shapes.writing import Written, finished, named_by_envelope
from varimp_tui.symbolic.slide import for_a_slide, is_sized_by_user
from varimp_tui.symbolic.standings import standing
from varimp_tui.symbolic.waves import simplest_believed
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Constant, Expression, complexity, size

# Each of the last populations gets about this much work, on new rows.
_CLOSING_STEP = 1e8
# The work in which a front's formulas may get shorter, at most.
_SHORTENING = 4e7
# Nodes up to which a formula is also tried without its intercept.
_SHORT = 15
# A long formula gets a place on the front if it has at most this share of a simpler one's error.
_CLEARLY = 0.98
# The held-out rows on which each member of a fold's front is scored.
SCORED_ROWS = 5_000


class _Found(NamedTuple):
    # The search's winner, and then its other candidates, without their envelope.
    trees: list[Expression]
    # What `best_of` asks of the winner of all.
    figures: Arrays
    shape: Written | None = None
    shape_wins: bool = False


def conclude_fold(
    data: Dataset, settings: SymbolicSettings, fold: int, states: list[Arrays], work: float, reading: Reading = PLAIN
) -> Arrays:
    """The front of the evolutions that left this fold out, its predictions for the fold, and their presence."""
    hearing, random = (
        Hearing.of(data, settings, reading, fold),
        np.random.default_rng([settings.seed, fold, len(states)]),
    )
    breeder, evolution = hearing.breeder, Evolution(hearing.judge(), states[0])
    archives = [unpacked(state, "archive") for state in states]
    if len(states) > 1:
        evolution.reweigh(joined(*archives[1:]))
    trees, figures, shape, shape_wins = _formulas(evolution, hearing, min(work, _SHORTENING) / 2, random, states[0])
    if shape:
        trees.insert(0 if shape_wins else 1, shape.tree)
    probe, presence = probe_of(evolution.sample), []
    for state, archive in zip(states, archives, strict=True):
        # Else a law stands on the front only with an intercept, and leaves its own size to a poorer formula.
        front = joined(archive, _without_intercepts(archive, breeder, evolution.judge.restored(state)))
        population, best = (probed(genomes, breeder.bench) for genomes in (unpacked(state, "population"), front))
        presence.append(presence_measures(population, best, probe, settings, len(data.inputs)))
    return fold_result(data, settings, fold, [enveloped(tree, data, breeder) for tree in trees], presence) | figures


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


def conclude_all(
    data: Dataset, settings: SymbolicSettings, states: list[Arrays], work: float, reading: Reading = PLAIN
) -> Arrays:
    """Let the evolutions' formulas breed together for `work`, and fit them to all rows."""
    hearing, random = Hearing.of(data, settings, reading), np.random.default_rng([settings.seed, len(states)])
    breeder, evolution = hearing.breeder, Evolution(hearing.judge())
    given = genomes_of(encode(tree, breeder.features) for tree in breeder.starts)
    found = joined(*(unpacked(state, "archive") for state in states))
    evolution.reweigh(found)
    evolution.admit(given)
    steps = int(np.ceil(work / _CLOSING_STEP))
    for step in range(steps):
        evolution.refine(LAST_CASCADE, work / steps, found if step == 0 else new_genomes(0), random)
    if steps:
        evolution.reweigh(new_genomes(0), is_thorough=False)

    found_all = _formulas(evolution, hearing, min(work, _SHORTENING), random, states[0])
    chosen, trees, yardstick = _finished(found_all, evolution, data)
    result, figures = merged_result(chosen, trees, yardstick), found_all.figures
    front = [*map(Model.model_validate_json, result["models"][1:].tolist())]
    fates = [
        _fate(text, tree, evolution, yardstick, front)
        for text, tree in zip(settings.formula, breeder.formulas, strict=True)
    ]
    return result | figures | {"warnings": np.array([json.dumps(to_stored(fate)) for fate in fates if fate], dtype=str)}


def _finished(found: _Found, evolution: Evolution, data: Dataset) -> tuple[Model, list[Model], Yardstick]:
    """The chosen formula and all others, fitted to all rows and rounded, and what they are measured by."""
    breeder, (best, *others), shape = evolution.breeder, found.trees, found.shape
    leader = shape.tree if shape and found.shape_wins else best
    yardstick = Yardstick.of(enveloped(leader, data, breeder), data, breeder.settings.loss)
    trees = [polished(best, yardstick, breeder, *(OTHER_FIT if found.shape_wins else CHOSEN_FIT))]
    trees += [polished(tree, yardstick, breeder, *OTHER_FIT) for tree in _worth_polishing(others, yardstick, breeder)]
    models = {tree: yardstick.model(tree) for tree in trees if tree}
    if shape and (named := finished(shape, yardstick, envelope_for(shape.tree, data, breeder))):
        tree, model = named
        if found.shape_wins:
            return model, [*models.values()], yardstick
        if not shape.levels:
            models[tree] = yardstick.model(tree)
    # The winner is written out unless that takes too many nodes; then the most accurate stands in.
    typical = enveloped(_typical_value(evolution), data, breeder)
    chosen = trees[0] or min(models, key=lambda tree: models[tree].error, default=typical)
    return named_by_envelope(yardstick.assessed(chosen), chosen, data), [*models.values()], yardstick


def _worth_polishing(trees: list[Expression], yardstick: Yardstick, breeder: Breeder) -> list[Expression]:
    """Those that are clearly more accurate than every simpler one. A user's own formula is always among them."""
    if breeder.formulas:
        return trees
    data, kept, least = yardstick.data, [], np.inf
    rows = np.flatnonzero(~yardstick.far)[:: -(-data.rows // OTHER_FIT[0])]
    x, y, weights = data.x[rows], data.y[rows], None if data.weights is None else data.weights[rows]
    for tree in sorted(trees, key=complexity):
        error = yardstick.loss.unexplained(y, evaluate(breeder.envelope.around(tree), x, data.inputs), weights)
        if size(tree) <= _SHORT or not error > _CLEARLY * least:
            kept.append(tree)
            least = min(least, error)
    return kept


def merged_result(chosen: Model, models: list[Model], yardstick: Yardstick) -> Arrays:
    """Its `models` are the chosen one, followed by the front."""
    front = pareto_front(models, chosen)
    return {
        "models": np.array([model.model_dump_json() for model in [chosen, *front]]),
        "loss": np.array([yardstick.loss.unit, yardstick.loss.is_relative]),
        "far": np.flatnonzero(yardstick.far),
        "warnings": np.array([], dtype=str),
    }


def _formulas(
    evolution: Evolution, hearing: Hearing, work: float, random: np.random.Generator, state: Arrays
) -> _Found:
    roots = map(root_of, evolution.archive)
    if plainer := [plain for root in roots if (plain := cleared(root)) != root]:
        evolution.admit(genomes_of(plainer))
    archive, breeder, judge = evolution.archive, evolution.breeder, evolution.judge
    if not len(archive):
        return _Found([_typical_value(evolution)], standing(hearing.reading))
    shorter = evolution.shortened(work, random) if work and not evolution.is_exact else new_genomes(0)
    judged = judge.finalists(joined(archive, _without_intercepts(archive, breeder, evolution.sample), shorter))
    # A formula with a constant for nearly every row has no description, and no place on the front.
    judged = [each for each in judged if each.nats < np.inf] or judged[:1]
    units = hearing.units
    if is_sized_by_user(hearing):
        judged.insert(0, judged[simplest([*map(Entry.of, judged)], judge, units)])
    else:
        judged.insert(0, judged[simplest_believed(judged, hearing, judge)])
    if hearing.reading.counts_rows_alike:
        judge = hearing.weighted_judge()
        judged = [judge.converged(judge.judged(each.genome)) for each in judged]
        judged[0] = _pruned(judged[0], judge, units)
    winner, trees = judged[0], list(dict.fromkeys(written(each.genome, breeder) for each in judged))
    trees += (cornered := fitted_corners(hearing))
    if breeder.envelope and not envelope_for(trees[0], hearing.data, breeder):
        # A formula that meets no bound is the plain reading's to find.
        return _Found(trees, standing(hearing.reading))
    entry, shape, shape_wins = Entry.of(winner), None, False
    # A search that is stopped, or only looked at, has no work left for shapes.
    is_open = work and hearing.reading == PLAIN and not hearing.data.classes and winner.genome["error"] > EXACT
    given, bar = (as_rival(each, hearing, judge) for each in cornered), float(state.get("bar_for_shapes", np.inf))
    if is_open and (rival := best_shape(hearing, judge, winner, given, bar)):
        shape, shape_wins = rival.formula, beats(rival, entry, judge, units)
        entry = rival.entry if shape_wins else entry
    figures = standing(hearing.reading, hearing.nats(entry, judge), entry, effect_of(entry, judge, units))
    if not shape_wins and (short := for_a_slide(winner, judged, hearing, judge)):
        trees = list(dict.fromkeys([written(short.genome, breeder), *trees]))
    return _Found(trees, figures, shape, shape_wins)


def _without_intercepts(archive: Array, breeder: Breeder, sample: Sample) -> Array:
    """The kernels decide on a genome's intercept at the price of breeding, which is too low for a front."""
    bare = joined(archive[(archive["value"][:, 0] != 0) & (archive["length"] > 1) & (archive["size"] <= _SHORT)])
    for genome in bare:
        breeder.fit(genome, sample, with_intercept=False)
        tree = decode(root_of(genome), breeder.features)
        genome["size"], genome["complexity"] = size(tree), complexity(tree)
    return bare[bare["error"] < np.inf]


def _pruned(winner: Judged, judge: Judge, units: Array | None) -> Judged:
    """Without the terms that do nothing for the weighted rows: they tell only of how the rows were drawn."""
    effect = effect_of(winner, judge, units)

    def risk(each: Judged) -> float:
        return each.noise.nats / effect + constant_count(each.genome)

    while len((root := root_of(winner.genome)).children) > 1 and not judge.breeder.required:
        shorter = genomes_of(
            root._replace(children=rest) for rest in combinations(root.children, len(root.children) - 1)
        )
        best = min((judge.converged(judge.judged(genome)) for genome in shorter), key=risk)
        if not risk(best) < risk(winner):
            break
        winner = best
    return winner


def _typical_value(evolution: Evolution) -> Expression:
    units = evolution.breeder.features.target_units
    typical, breeder = float(np.median(evolution.sample.y)) * units.scale + units.shift, evolution.breeder
    return with_required(Constant(typical), breeder.required, breeder.features)


def _fate(text: str, tree: Expression, evolution: Evolution, yardstick: Yardstick, front: list[Model]) -> str:
    """Why a formula that the user gave is not on the front; empty if it is."""
    breeder = evolution.breeder
    given = genomes_of(encode(each, breeder.features) for each in breeder.starts if each is tree)
    fitted = [written(genome, breeder) for genome in breeder.refitted(given, evolution.sample)]
    if tree in breeder.cornered:
        fitted = [refit(tree, yardstick.data, breeder.settings.loss, step=0.5).tree]
    if breeder.envelope.whole and not opened(parse(text, yardstick.data.names), yardstick.data).envelope.whole:
        reason = "a logistic curve describes these shares more briefly"
    elif fitted and (own := polished(fitted[-1], yardstick, breeder, *OTHER_FIT)):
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
    elif len(given) and not breeder.settings.allow_poles and shows_a_pole(given[0], evolution.sample, breeder.bench):
        reason = say("it goes to infinity between the rows, which needs {}", setting("allow_poles", True))
    else:
        reason = say("refitted, it overflows, passes {} or has an exponent of 12 or more", setting("max_size"))
    way_out = advice("To use it anyway, choose it {}", command("choose", "RUN", text))
    return say('Your formula "{}" is not on the front: {}.', visible(text), reason) + way_out
