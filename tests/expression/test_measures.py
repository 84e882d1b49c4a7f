"""The findings of §5.3, and the rest of what is measured on data."""

from dataclasses import replace

import numpy as np
import pytest

from tests.expression.strategies import mixed_table
from tests.symbolic.helpers import model_of
from varimp_tui.core.errors import FormulaError
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.examples.catalog import BUILTINS, make
from varimp_tui.expression.behaviour import contributions, fit_of, response
from varimp_tui.expression.error_functions import error_function
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.fitting.signs import plain_signs
from varimp_tui.expression.importance import formula_importance
from varimp_tui.expression.refit import refit
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import to_text

COEFFICIENTS = 100 * np.array([10, 10, 5, 1, 0, 0, 0, 0, 0, 0]) / 26


def table(name):
    columns = make(name)
    y = columns.pop(BUILTINS[name].target)
    return Dataset.of(np.column_stack(list(columns.values())), y, list(columns))


def shares(tree, data, error="sse"):
    found = formula_importance(tree, data, 1, error)
    return {key.removeprefix("formula."): np.array([s.share for s in scores.values()]) for key, scores in found.items()}


def true_shares(name, error="sse"):
    return shares(parse(BUILTINS[name].formula), table(name), error)


@pytest.mark.parametrize("name", ["linear", "linear-imbalanced"])
def test_derive_gives_the_coefficients_however_x1_is_sampled(name):
    assert true_shares(name)["derive"] == pytest.approx(COEFFICIENTS)


@pytest.mark.parametrize("measure", ["mean", "eliminate", "shuffle"])
def test_under_rmse_the_others_come_close_on_uniform_data(measure):
    assert true_shares("linear", "rmse")[measure] == pytest.approx(COEFFICIENTS, abs=2)


@pytest.mark.parametrize("error", ["sse", "rmse"])
def test_imbalance_misleads_them_in_opposite_directions(error):
    found = true_shares("linear-imbalanced", error)
    assert found["mean"][0] < COEFFICIENTS[0] - 5 > found["shuffle"][0]
    assert found["eliminate"][0] > COEFFICIENTS[0] + 5


def test_the_ball_on_a_grid_gives_equal_shares():
    found = true_shares("ball-grid")
    for measure in ("derive", "derive-scaled", "mean", "eliminate"):
        assert found[measure] == pytest.approx([20] * 5)
    assert found["shuffle"] == pytest.approx([20] * 5, abs=1.5)


def test_units_move_only_derive_and_eliminate():
    data = table("newton")
    plain = shares(parse("6.67428e-11*m1*m2/r**2"), data)
    scaled = shares(parse("6.67428e-71*m1*m2/r**2"), replace(data, x=data.x * [1e30, 1, 1], y=data.y * 1e-30))
    for measure in ("derive-scaled", "mean", "shuffle"):
        assert scaled[measure] == pytest.approx(plain[measure])
    assert scaled["derive"][0] < 1e-9


def test_a_category_is_one_variable_whose_levels_move_together():
    data = mixed_table()
    found = formula_importance(parse('2*dose + 5*(sex == "M") + grade'), data, 1)
    assert all(list(scores) == ["dose", "sex", "grade"] and scores["sex"].share > 40 for scores in found.values())
    idle = formula_importance(parse('dose + (sex == "M") + (sex == "F")'), data, 1)
    assert idle["formula.shuffle"]["sex"].score == pytest.approx(0, abs=1e-9)


def test_undefined_rows_are_counted_and_left_out():
    data = Dataset.of([[-1.0], [0], [1], [2], [4]], [0, 0, 0, 3, 6], ["x"])
    tree = parse("2*log(x)")
    assert np.isnan(evaluate(tree, data.x, data.inputs)).tolist() == [True, True, False, False, False]
    assert fit_of(tree, data).undefined == 2
    assert np.isnan(model_of(tree, data).error)
    assert refit(tree, data).tree.operands[0].value == pytest.approx(3 / np.log(2))
    assert all(np.isfinite(scores["x"].score) for scores in formula_importance(tree, data, 1).values())
    with pytest.raises(FormulaError, match="every row"):
        formula_importance(parse("log(-5 - x)"), data, 1)


@pytest.mark.parametrize(
    ("formula", "words"),
    [("sex", "is a category"), ('(sex == "X")', "F and M"), ('(dose == "1")', "numbers"), ("dos", '"dose"')],
)
def test_a_formula_that_does_not_suit_the_data_is_explained(formula, words):
    data = mixed_table()
    with pytest.raises(FormulaError, match=words):
        evaluate(parse(formula), data.x, data.inputs)


@pytest.mark.parametrize(
    ("name", "start", "fitted"),
    [
        ("newton", "1*m1*m2/r**2", "6.67428e-11*m1*m2/r**2"),
        ("newton", "1e-10*m1*m2/r**1.5", "6.67428e-11*m1*m2/r**2"),
        ("linear", "1*x1 + 1*x2 + -1*x3 + x4", "10*x1 + 10*x2 + 5*x3 + x4"),
        ("sine", "2*x2*sin(1.05*x1)", "1*x2*sin(1*x1)"),
        ("linear", "x1**2", "x1**2"),
    ],
)
def test_refitting_finds_the_constants(name, start, fitted):
    assert to_text(refit(parse(start), table(name)).tree) == fitted


def test_signs_are_tidied_without_changing_the_shape():
    assert to_text(plain_signs(parse("-1*a + -2*b/c - -3 + (-2)**a"))) == "-1*a - 2*b/c + 3 + (-2)**a"


def test_refitting_never_makes_things_worse():
    data = table("linear")
    for text in ("2*(3*x1)", "sqrt(x1 - 0.001*x2 + 0.01)", "exp(300*x1)", "exp(700*x1)", "1e-300*x1 + 0*x2", "3"):
        tree = parse(text)
        assert fit_of(refit(tree, data).tree, data).errors["sse"] <= fit_of(tree, data).errors["sse"]


def test_the_response_and_its_slope_are_local():
    data = table("newton")
    along = response(parse("m1*m2/r**2"), data, "r")
    masses = np.median(data.x[:, 0]) * np.median(data.x[:, 1])
    assert along.values == pytest.approx(masses / along.grid**2)
    assert along.slopes == pytest.approx(-2 * masses / along.grid**3)
    levels = response(parse('5*(sex == "M")'), mixed_table(), "sex")
    assert (levels.values.tolist(), levels.slopes) == ([0, 5], None)


def test_each_subtree_has_its_contribution():
    data = mixed_table()
    dose, sex, grade = (data.x * [2, 5, 1]).T
    lost = [np.var(part) / np.var(data.y) for part in (data.y, dose + sex, dose, sex, grade)]
    expected = [lost[0], lost[1], lost[2], None, lost[2], lost[3], None, lost[3], lost[4]]
    assert contributions(parse('2*dose + 5*(sex == "M") + grade'), data) == pytest.approx(expected)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (-3e20, 7), (0, 2)])
def test_the_scale_free_error_is_one_less_the_squared_correlation(scale, offset):
    y, values = np.random.default_rng(0).normal(size=(2, 50)).cumsum(axis=0)
    expected = 1 - np.corrcoef(y, values)[0, 1] ** 2 if scale else 1
    assert error_function("correlation").of(y, scale * values + offset, None) == pytest.approx(expected)
