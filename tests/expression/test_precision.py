import numpy as np
import pytest

from tests.symbolic.helpers import table
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.assessment import Yardstick
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.fitting.squares import Squares
from varimp_tui.expression.precision import Precision
from varimp_tui.expression.refit import constants_of, free_constants, refit, refit_warnings, signed_constants
from varimp_tui.expression.residuals import design_effect, has_pattern
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import to_text


def test_standard_errors_are_those_of_least_squares():
    data = table("2.2*x1 + 0.7*x2 + 5", noise=0.3)
    tree = refit(parse("2*x1 + 2*x2 + 2"), data).tree
    design = np.column_stack([data.x[:, :2], np.ones(data.rows)])
    variance = np.linalg.lstsq(design, data.y)[1][0] / (data.rows - 3)
    errors = [constant.error for constant in Yardstick.of(tree, data, "squared").assessed(tree).constants]
    assert errors == pytest.approx(np.sqrt(variance * np.diag(np.linalg.inv(design.T @ design))))


def test_a_constant_that_repeats_another_has_no_error():
    data = table("3.1/(2 + 2.7*x1)", noise=0.001)
    tree = parse("3.1/(2 + 2.7*x1)")
    assert [each.value for each in Yardstick.of(tree, data, "squared").assessed(tree).constants] == [3.1, 2.7]


@pytest.mark.parametrize("law", ["4.2137e9*exp(-27.81/x1)", "1000.37*x1 - 999.11*x1**1.001", "0.02317*x1**0.8123"])
def test_rounding_drops_digits_and_keeps_the_fit(law):
    clean = table(law)
    data = Dataset.of(clean.x, clean.y * (1 + 0.02 * np.random.default_rng(1).normal(size=clean.rows)))
    tree = refit(parse(law), data, "relative").tree
    yardstick = Yardstick.of(tree, data, "relative")
    short = Precision(yardstick.problem(tree, free_constants(tree)), constants_of(tree)).rounded()
    assert len(to_text(short)) < len(to_text(tree)) - 10
    assert yardstick.model(short).error < 1.04 * yardstick.model(tree).error


def test_a_refit_follows_a_long_valley_or_says_that_it_gave_up(monkeypatch):
    data = table("2.5 - 6e-9*x1*exp(0.057*x2)", noise=0.01, low=180, high=275)
    start = parse("2 - 0.0001*x1*exp(0.01*x2)")
    tree, converged, _ = refit(start, data)
    assert converged
    assert np.std(data.y - evaluate(tree, data.x, data.inputs)) < 0.011
    monkeypatch.setattr(Squares, "descended", lambda self, values, *_: self.projected(values))
    assert "did not converge" in refit_warnings(refit(start, data), data)[0]


def test_a_refit_under_estimated_noise_shrugs_off_a_slipped_cell():
    data = table("5*x1**3.3", rows=40)
    data.y[:] *= 1 + 0.02 * np.random.default_rng(0).normal(size=40)
    data.y[7] *= 1000
    tree, _, noise = refit(parse("1*x1**2.1"), data, "auto")
    assert constants_of(tree) == pytest.approx([5, 3.3], rel=0.03)
    assert (noise.loss.is_relative, np.flatnonzero(noise.far).tolist()) == (True, [7])


def test_patterns_are_found_and_uneven_noise_is_not_one():
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (400, 3))
    alarms = [has_pattern(random.normal(size=400) * np.exp(x[:, 0]), x, [0, 1], x[:, 0]) for _ in range(100)]
    assert sum(alarms) <= 4
    for left in (x[:, 0] ** 2, x[:, 0] * x[:, 1], x[:, 2]):
        assert has_pattern(left + 0.15 * random.normal(size=400), x, [0, 1], x[:, 0])


def test_rows_that_copy_one_another_count_once():
    units = np.repeat(np.arange(50), 4)
    assert design_effect(np.random.default_rng(0).normal(size=50)[units], units) == pytest.approx(4)


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("1 - 2*x**3 + 4*x", [1, -2, 3, 4]),
        ("x - x*2*3/4 - 5", [-2, 3, 4, -5]),
        ("x - (x + 2)*3 - exp(-(4*x))", [2, -3, -4]),
        ("x - x/2 - -(3*x)", [2, 3]),
    ],
)
def test_a_constant_is_reported_with_the_sign_of_its_term(formula, values):
    assert signed_constants(parse(formula)).tolist() == values
