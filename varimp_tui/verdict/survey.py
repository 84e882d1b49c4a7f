"""A first look at the rows: the scale to work on, how far they depend on each other, and a guess at the drivers."""

from dataclasses import replace
from functools import cache

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.verdict.dependence import with_dependence
from varimp_tui.verdict.linear import forward_path
from varimp_tui.verdict.models import out_of_bag, small_forest, term_model
from varimp_tui.verdict.plan import Inputs, Plan, joined, most_drivers
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.scales import Scale
from varimp_tui.verdict.suggestions import NODE_COST, formula_cost, formula_of, formula_values
from varimp_tui.verdict.terms import EXACT, TermModel

# A table is rough if a forest's squared error is below this share of the terms'.
ROUGH = 0.85
# Stepping through sets takes time as inputs² × rows. Past this much, a forest need only be about as good.
COSTLY, ROUGH_IF_COSTLY = 1_000_000, 1.1
# So many of a forest's best inputs join the guess for that comparison.
FAVOURITES = 8
# The log likelihood for each row by which the logarithm has to be better, since its effects are harder to read.
LOG_MARGIN = 0.05
DEPENDENCE_FOLDS = 4


def survey(sample: Sample, plan: Plan) -> tuple[Plan, Inputs, list[int]]:
    """The plan for these rows, the guess, and all inputs as a small forest ranks them."""
    plan = _with_scale(sample, plan)
    guess, scale = _guess(sample, plan), Scale(sample, plan)
    if (units := sample.data.units()) is not None and units.max() > 0:
        plan = with_dependence(sample, plan, _held_out_errors(sample, plan, scale, guess))
        guess = _guess(sample, plan)
    plan, clean = replace(plan, formulas=_worthwhile(sample, plan, scale)), TermModel(scale).clean
    shuffle = small_forest(sample, plan.seed, range(sample.width), clean, shuffle=True).shuffle
    ranking = np.argsort(-np.nan_to_num(np.asarray(shuffle)), kind="stable").tolist()
    given = joined(guess, *ranking[: min(FAVOURITES, sample.rows // 8)])
    return replace(plan, rough=_is_rough(sample, plan, scale, given)), guess, ranking


def _with_scale(sample: Sample, plan: Plan) -> Plan:
    """As Box and Cox choose: by the likelihood of the target itself."""
    linear, y = Scale(sample, plan), sample.target(plan.label)
    if plan.label is not None or np.ptp(y) == 0:
        return replace(plan, scale="logit" if plan.label is not None else "linear")
    if not linear.has_point_mass and (y.min() < 0 or np.mean(linear.target**3) < 0.5):
        return plan
    other = replace(plan, scale="logit" if linear.has_point_mass else "log")
    given = joined(_guess(sample, plan), *_guess(sample, other))
    plain = term_model(sample, plan, linear, given)
    if linear.has_point_mass:
        return plan if plain.is_exact else other
    logs = Scale(sample, other)
    model = term_model(sample, other, logs, given)
    jacobian = np.log(linear.stretch / logs.stretch) - logs.transformed(y).mean()
    gain = np.log(max(plain.dispersion, EXACT) / max(model.dispersion, EXACT)) / 2 + jacobian
    return other if gain + (plain.cost - model.cost) / sample.rows > LOG_MARGIN else plan


def _worthwhile(sample: Sample, plan: Plan, scale: Scale) -> tuple[str, ...]:
    """The formulas if one describes the rows in fewer bits than terms do. Otherwise they add only the search's luck."""

    @cache
    def length(formulas: tuple[str, ...], given: Inputs) -> float:
        model = term_model(sample, replace(plan, formulas=formulas), scale, given)
        return model.misfit / 2 + model.cost

    for text in plan.formulas:
        _, columns, nodes = formula_of(sample, text)
        if length((text,), joined(columns)) + NODE_COST * nodes < length((), joined(columns)):
            return plan.formulas
    return ()


def _guess(sample: Sample, plan: Plan) -> Inputs:
    """The inputs of a sparse linear fit and of the likeliest formula; of the formula alone if that is exact."""
    costs: dict[Inputs, float] = {(): 0.0}
    scale = Scale(sample, plan)
    for text in plan.formulas:
        formula = formula_of(sample, text)
        inputs = joined(formula.columns)
        covariance = np.mean(formula_values(sample, scale, text, inputs) * scale.target)
        unexplained = 1 - covariance**2 / max(scale.target.var(), EXACT)
        if unexplained < 1e3 * EXACT:
            return inputs
        cost = sample.rows / 2 * np.log(unexplained) + formula_cost(formula, sample.width) + np.log(sample.width)
        costs[inputs] = min(cost, costs.get(inputs, np.inf))
    path, paid = forward_path(sample, plan, TermModel(scale).clean)
    both = dict.fromkeys([*path[:paid], *min(costs, key=costs.__getitem__)])
    return joined(list(both)[: most_drivers(sample.rows)])


def _held_out_errors(sample: Sample, plan: Plan, scale: Scale, given: Inputs) -> Array:
    """Without the formulas, which have seen every fold and would hide its drift."""
    plan, errors = replace(plan, formulas=()), np.empty(sample.rows)
    folds = sample.data.folds(DEPENDENCE_FOLDS, plan.seed)
    for fold in np.unique(folds):
        test = folds == fold
        predicted = term_model(sample, plan, scale.on(~test), given).left_out()
        errors[test] = (scale.target - np.clip(predicted, predicted[~test].min(), predicted[~test].max()))[test]
    return errors


def _is_rough(sample: Sample, plan: Plan, scale: Scale, given: Inputs) -> bool:
    if not given or (model := term_model(sample, plan, scale, given)).is_exact:
        return False
    forest = out_of_bag(small_forest(sample, plan.seed, given, model.clean), model.clean)
    bar = ROUGH_IF_COSTLY if len(given) ** 2 * sample.rows > COSTLY else ROUGH
    return sample.mean((model.clean - forest) ** 2) < bar * sample.mean((model.clean - model.left_out()) ** 2)
