"""The tasks that end a search: each fold's own answer, and the front merged from all evolutions."""

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.results.symbolic import Model
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.behaviour import model_of
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.printing import to_text
from varimp_tui.expression.tree import Constant, Expression, Level, Variable, apply
from varimp_tui.symbolic.breeder import Breeder
from varimp_tui.symbolic.choice import EXACT_AS_PRINTED, choose
from varimp_tui.symbolic.evolution import Evolution, folds_of, shuffled_rows, training_rows, training_sample
from varimp_tui.symbolic.genomes import columns_in, joined, unpacked
from varimp_tui.symbolic.kernels.layout import Sample, new_genomes
from varimp_tui.symbolic.polish import polished
from varimp_tui.symbolic.presence import presence_and_fitness

# Beyond this many rows, more no longer move a constant by a digit that is printed.
_MOST_FITTED_ROWS = 50_000
# Each of the last populations gets about this much work, on new rows.
_CLOSING_STEP = 1e8
# So late a cascade gets the largest subset.
_LAST_CASCADE = 1000


def conclude_fold(data: Dataset, settings: SymbolicSettings, fold: int, states: list[Arrays]) -> Arrays:
    """The front of the evolutions that left this fold out, their choice's predictions for it, and their presence."""
    breeder, sample = Breeder(data, settings), training_sample(data, settings, fold)
    archives = [unpacked(state, "archive") for state in states]
    merged = breeder.refitted(joined(*archives[1:]), sample, archives[0])
    trees = _formulas_of(merged, sample, breeder)
    chosen = choose(trees, data.take(np.sort(training_rows(data, settings, fold))))
    presence = []
    for state, archive in zip(states, archives, strict=True):
        whole = presence_and_fitness(joined(unpacked(state, "population"), archive), sample, breeder, len(data.inputs))
        front = presence_and_fitness(_by_complexity(archive), sample, breeder, len(data.inputs))
        presence.append([*whole, front[1]])
    return {
        "front": np.array([to_text(tree) for tree in trees]),
        "held_out": evaluate(chosen, data.x, data.inputs)[folds_of(data, settings) == fold],
        "presence": np.array(presence),
    }


def conclude_all(data: Dataset, settings: SymbolicSettings, states: list[Arrays], work: float) -> Arrays:
    """Let the evolutions' formulas breed together for `work`, and fit them to all rows.

    Returns the chosen model, followed by the front.
    """
    breeder, random = Breeder(data, settings), np.random.default_rng([settings.seed, len(states)])
    sample = breeder.features.sample(shuffled_rows(data, np.arange(data.rows), settings.seed))
    archives = [unpacked(state, "archive") for state in states]
    evolution = Evolution(breeder, sample)
    evolution.admit(joined(*archives))
    steps = int(np.ceil(work / _CLOSING_STEP))
    for step in range(steps):
        evolution.refine(_LAST_CASCADE, work / steps, joined(*archives) if step == 0 else new_genomes(0), random)
    front = evolution.archive
    if len(sample.y) < data.rows:
        used = {column for genome in front for column in columns_in(genome)}
        sample = breeder.features.sample(random.permutation(data.rows)[:_MOST_FITTED_ROWS], used)
        front = breeder.refitted(front, sample)

    models = _pareto_front({tree: model_of(tree, data) for tree in _formulas_of(front, sample, breeder)})
    chosen = models[choose(list(models), data)]
    return {"models": np.array([model.model_dump_json() for model in [chosen, *models.values()]])}


def _formulas_of(front: Array, sample: Sample, breeder: Breeder) -> list[Expression]:
    """Polished, and never none: at worst the mean, times any required inputs."""
    found = polished(front, sample, breeder)
    if found:
        return found
    features, units = breeder.features, breeder.features.target_units
    tree: Expression = Constant(float(sample.y.mean()) * units.scale + units.shift)
    for name in breeder.required:
        leaf: Variable | Level = next(leaf for leaf in features.leaves if leaf.name == name)
        tree = apply("mul", tree, leaf)
    return [tree]


def _pareto_front(models: dict[Expression, Model]) -> dict[Expression, Model]:
    """In complexity and error, simplest first. It ends with the first exact formula."""
    front, least = {}, np.inf
    for tree, model in sorted(models.items(), key=lambda item: (item[1].complexity, item[1].error)):
        if model.error < least and least > EXACT_AS_PRINTED:
            front[tree], least = model, model.error
    return front or models


def _by_complexity(archive: Array) -> Array:
    ordered = archive[np.lexsort((archive["error"], archive["complexity"]))]
    return ordered[ordered["error"] <= np.minimum.accumulate(ordered["error"])]
