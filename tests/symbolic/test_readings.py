"""Targets with a floor, a cap or a whole, and rows with weights."""

from dataclasses import replace

import numpy as np
import pytest

from tests.symbolic.helpers import search, table
from varimp_tui.core.bounds import Bounds, bounds_of
from varimp_tui.core.losses import logistic
from varimp_tui.data.dataset import Dataset, relative_weights
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.refit import constants_of, refit
from varimp_tui.syntax.parser import parse
from varimp_tui.views.result.formula import constants_sentence


def chosen(data, **given):
    return search(data, **given).findings.symbolic.chosen


def capped(noise=0.5):
    data = table("10 + 12*x1 + 4*x2", noise=noise)
    return replace(data, y=np.minimum(data.y, 42.0))


def test_bounds_are_read_off_the_values():
    spread = np.linspace(0.1, 0.9, 50)
    assert bounds_of(spread * 7) == Bounds()
    assert bounds_of(np.clip(spread * 7, 2, 5)) == Bounds(2, 5)
    assert bounds_of(np.append(spread, [0, 1])) == Bounds(whole=1)
    assert bounds_of(np.minimum(spread * 150, 100)) == Bounds(cap=100, whole=100)
    assert bounds_of(np.repeat([1.0, 2, 3, 4], [90, 3, 3, 3])) == Bounds()


def test_a_capped_line_gets_the_errors_of_the_rows_below_the_cap():
    found = search(data := capped()).findings.symbolic
    model, below = found.chosen, data.y < 42
    design = np.column_stack([data.x[below, :2], np.ones(below.sum())])
    errors = 0.5 * np.sqrt(np.diag(np.linalg.inv(design.T @ design)))
    assert model.formula.startswith("min(") and model.formula.endswith(", 42)")
    assert [each.value for each in model.constants] == pytest.approx([12, 4, 10], abs=0.5)
    assert [each.error for each in model.constants] == pytest.approx(errors, rel=0.2)
    assert (model.noise.deviation, model.noise.far_rows) == (pytest.approx(0.5, rel=0.15), 0)
    noise = data.y - capped(noise=0).y
    assert found.rmse == pytest.approx(np.sqrt(np.mean(noise**2)), rel=0.05)


@pytest.mark.parametrize(
    "law", ["max(3*x1*x2 - 10, 0)", "min(max(5*x1 - 2*x2, 3), 9)", "100/(1 + exp(-4*x1 + 1.5*x2 + 5))"]
)
def test_an_exact_law_in_an_envelope_is_found(law):
    found = search(table(law)).findings.symbolic
    assert (found.chosen.formula, found.ended_by) == (law, "exact")


def test_shares_get_a_logistic_curve():
    data = table("-9 + 3.3*x1 + 1.2*x2")
    model = chosen(replace(data, y=np.random.default_rng(1).binomial(50, logistic(data.y)) / 50))
    assert model.formula.startswith("1/(1 + exp(")
    assert constants_sentence(model).startswith("The form is a logistic curve in x1 and x2. Constants")
    assert np.abs(evaluate(parse(model.formula), data.x, data.inputs) - logistic(data.y)).max() < 0.05


def test_a_target_that_only_lies_within_0_and_1_keeps_its_plain_formula():
    assert chosen(table("0.1*x1*x2", noise=0.003)).formula == "0.1*x1*x2"


def test_a_logistic_curve_of_a_logarithm_is_written_as_a_power():
    data = table("1/(1 + (1.7/x1)**6.3)", noise=0.003)
    assert "exp" not in chosen(data).formula


def test_an_envelope_keeps_to_the_settings():
    assert "min" not in chosen(capped(), operators="arithmetic").formula
    assert chosen(capped(), max_size=7).size <= 7
    assert "x4" in chosen(capped(), require="x4").variables


def test_a_search_starts_from_a_formula_with_the_targets_cap_and_no_other():
    assert search(capped(0), formula="min(42, 1*x1 + 1*x2 + 1)", operators="arithmetic").findings.warnings == []
    (warning,) = search(capped(), formula="min(x1, x2)").findings.warnings
    assert "is not on the front: refitted, it has 3 nodes" in warning


def test_a_refit_keeps_the_targets_cap_and_fits_any_other():
    assert constants_of(refit(parse("min(42, 11*x1 + 5*x2 + 9)"), capped()).tree)[0] == 42
    fitted = refit(parse("min(2.5*x1, 5)"), table("min(3*x1, 6)", noise=0.01)).tree
    assert constants_of(fitted) == pytest.approx([3, 6], abs=0.01)


def test_unequal_weights_do_not_cost_a_formula_a_term_that_the_rows_show():
    """The rows of x2 were drawn too often, so they weigh little."""
    random = np.random.default_rng(0)
    x = np.column_stack([random.normal(size=200), np.arange(200) % 2, random.normal(size=200)])
    data = Dataset.of(x, 2 * x[:, 0] + 1.3 * x[:, 1] + random.normal(size=200))
    weights = relative_weights(np.where(x[:, 1], 1.0, 12.0))
    assert chosen(replace(data, weights=weights)).variables == ["x1", "x2"]


def test_a_term_that_only_the_draw_of_the_rows_shows_is_left_out():
    random = np.random.default_rng(0)
    x, is_rare = random.normal(size=(300, 2)), np.arange(300) % 2
    data = Dataset.of(x, 2.5 * x[:, 0] + 2 * is_rare * x[:, 1] + 0.5 * random.normal(size=300))
    weights = relative_weights(np.where(is_rare, 1.0, 500.0))
    assert chosen(replace(data, weights=weights)).variables == ["x1"]
