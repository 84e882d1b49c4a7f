"""A first look at the table: a guess at the drivers, the scale to work on, and how far rows depend on each other."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from varimp_tui.core.arrays import Arrays
from varimp_tui.data.dataset import Dataset
from varimp_tui.verdict.dependence import with_dependence
from varimp_tui.verdict.linear import forward_path
from varimp_tui.verdict.offers import formula_cost, formula_of, formula_values
from varimp_tui.verdict.plan import Inputs, Plan, most_drivers
from varimp_tui.verdict.refits import cross_validated, out_of_bag, term_model
from varimp_tui.verdict.sample import Sample, sample_of
from varimp_tui.verdict.shapes import standardised
from varimp_tui.verdict.terms import EXACT

# A table is rough if the forest's squared error is below this share of the term model's.
ROUGH = 0.85


def survey(data: Dataset, plan: Plan, favourites: Inputs) -> Arrays:
    """A task. `favourites` are the inputs that the run's forest ranks first."""
    sample = sample_of(data, plan)
    guess = _first_guess(sample, plan)
    if sample.data.y.min() > 0 and np.mean(standardised(sample.data.y) ** 3) > 0.5:
        in_logs = replace(plan, logarithmic=True)
        log_guess = _first_guess(sample, in_logs)
        both = tuple(sorted({*guess, *log_guess}))
        if _log_scale_gain(sample, plan, both) > 0.05 * sample.rows:
            plan, guess = in_logs, log_guess
    if sample.data.units() is not None:
        plan = with_dependence(sample, plan, sample.target(plan) - cross_validated(sample, plan, guess))
        guess = _first_guess(sample, plan)
    return {
        "guess": np.array(guess, dtype=np.int64),
        "logarithmic": np.array(plan.logarithmic),
        "kinship": np.array(plan.kinship),
        "memory": np.array(plan.memory),
        "rough": np.array(_is_rough(sample, plan, tuple(sorted({*guess, *favourites})))),
    }


def surveyed(plan: Plan, found: Arrays) -> Plan:
    """The plan with what `survey` found."""
    return replace(
        plan,
        logarithmic=bool(found["logarithmic"]),
        rough=bool(found["rough"]),
        kinship=float(found["kinship"]),
        memory=tuple(found["memory"].tolist()),
    )


def _first_guess(sample: Sample, plan: Plan) -> Inputs:
    """The inputs of a sparse linear fit and of the likeliest formula; of the formula alone if that is exact."""
    costs: dict[Inputs, float] = {(): 0.0}
    target = sample.target(plan)
    for text in plan.formulas:
        tree, columns = formula_of(sample, text)
        inputs = tuple(sorted(columns))
        unexplained = 1 - np.mean(formula_values(sample, plan, text, inputs) * target) ** 2
        if unexplained < 1e3 * EXACT:
            return inputs
        cost = sample.rows / 2 * np.log(unexplained) + formula_cost(tree, sample.width) + np.log(sample.width)
        costs[inputs] = min(cost, costs.get(inputs, np.inf))
    path, paid = forward_path(sample, plan)
    both = dict.fromkeys([*path[:paid], *min(costs, key=costs.__getitem__)])
    return tuple(sorted(list(both)[: most_drivers(sample.rows)]))


def _log_scale_gain(sample: Sample, plan: Plan, given: Inputs) -> float:
    """How much likelier the target is under a model of its logarithm than under a model of itself."""
    plain, in_logs = term_model(sample, plan, given), term_model(sample, replace(plan, logarithmic=True), given)
    if plain.is_exact:
        return -np.inf
    logs = np.log(sample.data.y)
    stretch = np.log(sample.spread / logs.std()) - logs.mean()
    return float(
        sample.rows * (np.log(plain.loss / max(in_logs.loss, EXACT)) / 2 + stretch) + plain.cost - in_logs.cost
    )


def _is_rough(sample: Sample, plan: Plan, given: Inputs) -> bool:
    if not given or (model := term_model(sample, plan, given)).is_exact:
        return False
    clean = standardised(model.clean)
    forest = np.mean((clean - out_of_bag(sample, plan, given, clean)) ** 2) * model.clean.var()
    return bool(forest < ROUGH * np.mean((model.clean - model.left_out()) ** 2))
