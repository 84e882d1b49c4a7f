"""A formula of the drivers alone, where the search's does not beat their model: bred anew, or cut from the front."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.losses import root_mean_square
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.assessment import Yardstick, loss_of
from varimp_tui.expression.envelopes import noise_models, opened
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.fitting.signs import plain_signs
from varimp_tui.expression.precision import Precision
from varimp_tui.expression.refit import constants_of, free_constants
from varimp_tui.symbolic.choice import NODE_NATS
from varimp_tui.symbolic.doubts import poor_fit
from varimp_tui.symbolic.evolution import Evolution
from varimp_tui.symbolic.features import Features
from varimp_tui.symbolic.front import entries_of, pareto_front
from varimp_tui.symbolic.genomes import Node, genomes_of, root_of, unpacked
from varimp_tui.symbolic.hearing import Hearing, folds_of
from varimp_tui.symbolic.kernels.layout import BLOCK, FITTED
from varimp_tui.symbolic.polish import CHOSEN_FIT, enveloped, polished, simplified, written
from varimp_tui.symbolic.readings import Reading
from varimp_tui.symbolic.slide import SLIDE_NODES
from varimp_tui.symbolic.waves import simplest_believed
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Apply, Constant, Expression, Leaf, apply, fold, size, variables

_ROWS, _STEPS = 3_000, 15
# So many members of the front are tried, from the chosen one's size down.
_TRIED = 6
# A formula is bred on the drivers in steps of so much work: two for each cascade of the search, within these bounds.
_STEP, _FEWEST_STEPS, _MOST_STEPS = 5e7, 4, 8
# One whose error grows by more than this factor on unseen rows leans on a few, as it does near a pole.
_STEADY = 1.1


def with_drivers_only(data: Dataset, settings: SymbolicSettings, search: SymbolicReport, verdict: Findings) -> Findings:
    """What takes the place of the search's findings; nothing if its formula stands."""
    judged, model = verdict.verdict or {}, verdict.conclusion.by_drivers if verdict.conclusion else None
    allowed = {name for name, each in judged.items() if each.may_drive}
    is_users = settings.require or settings.formula or settings.algorithm == "thesis"
    if verdict.outcome != "drivers" or data.classes or is_users or allowed.issuperset(search.chosen.variables):
        return Findings()
    if model is None or search.chosen.kind == "exact" or search.rmse < model.rmse:
        return Findings()
    yardstick = Yardstick.of(parse(search.chosen.formula, data.names), data, loss_of(search, settings.loss))
    members = [each for each in search.front if each.size <= search.chosen.size]
    # One that never had the others is always among them.
    members = members[-_TRIED:] + [each for each in members[:-_TRIED] if allowed.issuperset(each.variables)][-1:]
    held = (_held(parse(each.formula, data.names), data, allowed, settings) for each in members)
    trees = [tree for each in dict.fromkeys(held) if variables(each) and (tree := refitted(each, yardstick))]
    if not trees:
        return Findings()
    return in_its_place(min(trees, key=lambda each: _nats(each, yardstick)), search, yardstick, settings)


def in_its_place(
    tree: Expression, search: SymbolicReport, yardstick: Yardstick, settings: SymbolicSettings
) -> Findings:
    """The search's findings, with this formula as the chosen one."""
    data, chosen = yardstick.data, yardstick.assessed(tree)
    yardstick.score(chosen, yardstick.held_out(tree, data.folds(settings.folds, settings.seed)))
    assert chosen.held_out is not None
    front = pareto_front(search.front, chosen)
    changes = {"chosen": chosen, "chosen_by": "drivers", "front": front, "entries": entries_of(front)}
    revised = search.model_copy(update=chosen.held_out.figures() | changes)
    warnings = [*filter(None, [chosen.noise and chosen.noise.warning]), *poor_fit(revised)]
    return Findings(symbolic=revised, importance=yardstick.importance(tree, settings.seed), warnings=warnings)


def bred_of_drivers(
    data: Dataset, settings: SymbolicSettings, drivers: list[str], states: list[Arrays], cascades: int, reading: Reading
) -> Arrays:
    """A task: the formula for a slide, bred from the evolutions' on the drivers alone. Or nothing.

    Each fold's rows are predicted with the constants that the other folds give.
    """
    wide, narrow = Features.of(data), data.take(columns=sorted(map(data.names.index, drivers)))
    hearing = Hearing.of(narrow, settings.model_copy(update={"max_size": SLIDE_NODES}), reading)
    breeder, evolution = hearing.breeder, Evolution(hearing.judge())
    places = {wide.leaves.index(leaf): place for place, leaf in enumerate(breeder.features.leaves)}
    means = wide.sample(hearing.rows[:BLOCK]).x.mean(axis=1)
    found = (genome for state in states for genome in unpacked(state, "archive"))
    given = genomes_of(_narrowed(root_of(genome), places, means) for genome in found)
    evolution.start([])
    evolution.admit(given)
    random, steps = (
        np.random.default_rng([settings.seed, len(drivers)]),
        min(max(2 * cascades, _FEWEST_STEPS), _MOST_STEPS),
    )
    for step in range(steps):
        evolution.refine(step, _STEP, given[: len(given) * (step == 0)], random)
        if step == 0:
            evolution.reweigh(given[:0], is_thorough=False)
    judged = evolution.judge.finalists(evolution.archive)
    for _ in range(min(len(judged), _TRIED)):
        best = written(judged.pop(simplest_believed(judged, hearing, evolution.judge)).genome, breeder)
        yardstick = Yardstick.of(enveloped(best, narrow, breeder), narrow, settings.loss)
        if variables(best) and (tree := polished(best, yardstick, breeder, *CHOSEN_FIT)):
            held_out = yardstick.held_out(tree, folds_of(data, settings))
            seen, unseen = (
                root_mean_square(data.y - each) for each in (evaluate(tree, narrow.x, narrow.inputs), held_out)
            )
            if unseen <= _STEADY * seen:
                return {"formula": np.array(to_text(tree, names=data.names)), "held_out": held_out}
    return {}


def _narrowed(node: Node, places: dict[int, int], means: Array) -> Node:
    """With its columns at their `places`. One that has none is held at its mean."""
    if node.code >= 0:
        return node._replace(code=places[node.code])
    gone = [each for each in node.children if each.code >= 0 and each.code not in places]
    weight = node.value * math.prod(means[each.code] ** each.value for each in gone)
    kept = [_narrowed(each, places, means) for each in node.children if each not in gone]
    return node._replace(value=weight, state=FITTED if gone else node.state, children=kept)


def _held(tree: Expression, data: Dataset, allowed: Collection[str], settings: SymbolicSettings) -> Expression:
    """With its mean in place of each part that holds no driver."""

    def held(node: Expression) -> Expression:
        names = variables(node)
        if names and not any(name in allowed for name in names):
            return Constant(float(np.nanmean(evaluate(node, data.x[:_ROWS], data.inputs))))
        return node

    def branch(node: Apply, operands: list[Expression]) -> Expression:
        has_driver = any(name in allowed for name in variables(node))
        return apply(node.operator, *(map(held, operands) if has_driver else operands))

    def leaf(node: Leaf) -> Expression:
        return node

    envelope, inner, _ = opened(tree, data)
    return envelope.around(simplified(held(fold(inner, leaf, branch)), settings.operators, Features.of(data)))


def refitted(tree: Expression, yardstick: Yardstick) -> Expression | None:
    """And rounded; None if it is undefined on a row. Origins stay as they are."""
    origins = [abs(units.shift) for units in Features.of(yardstick.data).units if units.shift]
    problem = yardstick.problem(
        tree, free_constants(tree, 0.5) & ~np.isin(np.abs(constants_of(tree)), [1, *origins]), _ROWS
    )
    constants = problem.solved(_STEPS)
    if not np.isfinite(problem.misfit(constants)[0]).all():
        return None
    tree = plain_signs(Precision(problem, constants, yardstick.inflation(tree)).rounded())
    return tree if np.isfinite(evaluate(tree, yardstick.data.x, yardstick.data.inputs)).all() else None


def _nats(tree: Expression, yardstick: Yardstick) -> float:
    data, constants = yardstick.data, int(free_constants(tree, 0.5).sum())
    noise = noise_models(tree, data, yardstick.asked).estimate(evaluate(tree, data.x, data.inputs), constants)
    return noise.nats / yardstick.inflation(tree) + NODE_NATS * size(tree) + constants * math.log(data.rows) / 2
