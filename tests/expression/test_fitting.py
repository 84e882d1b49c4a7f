import numpy as np
import pytest
from scipy import optimize, stats

import varimp_tui as varimp
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.refit import constants_of, refit, refit_warnings
from varimp_tui.syntax.parser import parse

X = np.linspace(0.5, 10, 40)
NOISE = np.random.default_rng(0).normal(size=40)
SATURATING = {"conc": X, "temp": NOISE[::-1], "y": 10 * X / (2 + X) + 0.1 * NOISE}


def figures(constants, name="value"):
    return [getattr(constant, name) for constant in constants.values()]


def test_a_line_has_the_textbook_errors_and_intervals():
    line = stats.linregress(X, y := 3 * X + 1 + NOISE)
    fit = varimp.fit({"x": X, "y": y}, "a*x + b", "y", interval=0.95)
    assert figures(fit.constants) == pytest.approx([line.slope, line.intercept])
    assert figures(fit.constants, "error") == pytest.approx([line.stderr, line.intercept_stderr])
    assert fit.constants["a"].high == pytest.approx(line.slope + stats.t.ppf(0.975, 38) * line.stderr)
    assert fit.rss == pytest.approx(np.sum(fit.residuals**2))
    assert (fit.converged, fit.warnings) == (True, [])


def test_weights_are_those_of_curve_fit():
    values, covariance = optimize.curve_fit(lambda x, v, k: v * x / (k + x), X, SATURATING["y"], sigma=X**0.5)
    fit = varimp.fit(SATURATING, "V*conc/(K + conc)", "y", weights=1 / X)
    assert figures(fit.constants) == pytest.approx(values, rel=1e-5)
    assert figures(fit.constants, "error") == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)


@pytest.mark.parametrize(
    ("formula", "x", "y", "values"),
    [
        ("a*exp(-((x - m)/w)^2)", 1e-30 * X, 3e30 * np.exp(-((X - 7) ** 2)), [3e30, 7e-30, 1e-30]),
        ("exp(a - x/t) + c", 1.7e9 + 400 * X, 21 + np.exp(4 - X / 2), [4 + 1.7e9 / 800, 800, 21]),
        ("a*exp(b*x)", 2000 + X, np.exp(0.1 * X), [np.exp(-200), 0.1]),
        ("a*sin(w*x + p)", X, 2 * np.sin(5 * X + 1), [2, 5, 1]),
        ("a*exp(-k*x) + b*exp(-q*x)", X, 5 * np.exp(-2 * X) + np.exp(-0.3 * X), [1, 0.3, 5, 2]),
        ("min(a*x, c)", X, np.minimum(2 * X, 9), [2, 9]),
    ],
)
def test_no_start_is_needed_in_any_units(formula, x, y, values):
    fit = varimp.fit({"x": x, "y": y}, formula, "y")
    assert fit.converged
    assert figures(fit.constants) == pytest.approx(values, rel=1e-5, abs=0)


def test_of_a_wave_and_its_alias_the_slower_is_taken():
    x = np.arange(40.0)
    fit = varimp.fit({"x": x, "y": np.sin(0.5 * x) + 0.1 * NOISE}, "a*sin(w*x)", "y", start={"w": 0.5 + 2 * np.pi})
    assert fit.constants["w"].value == pytest.approx(0.5, rel=0.01)


def test_a_start_says_which_of_two_like_terms_is_which():
    table = {"x": X, "y": 5 * np.exp(-2 * X) + np.exp(-0.3 * X)}
    fit = varimp.fit(table, "a*exp(-k*x) + b*exp(-q*x)", "y", start={"k": 900, "q": 400})
    assert figures(fit.constants) == pytest.approx([5, 2, 1, 0.3])


def test_constants_that_cannot_be_told_apart_get_no_error():
    fit = varimp.fit(SATURATING, "a*b*conc + c", "y")
    assert '"a" and "b" cannot be told apart' in fit.warnings[0]
    assert fit.to_json()["constants"]["a"]["error"] is None
    assert fit.constants["c"].error == pytest.approx(stats.linregress(X, SATURATING["y"]).intercept_stderr)


@pytest.mark.parametrize(
    ("formula", "x", "y", "words"),
    [
        ("V*x/(K + x)", X, 2 * X, "perhaps none are"),
        ("c + a*exp(-k*x)", 1.7e9 + 400 * X, np.exp(-X / 3), "(x - 1.7e9)"),
        ("a + b*x", X, X > 5, "parts the classes perfectly"),
    ],
)
def test_a_fit_without_a_minimum_says_so(formula, x, y, words):
    fit = varimp.fit({"x": x, "y": y}, formula, "y")
    assert not fit.converged
    assert words in " ".join(fit.warnings)
    assert np.isnan(figures(fit.constants, "error")).all()


def test_groups_are_tested_by_the_extra_sum_of_squares():
    second = np.arange(40) % 2
    y = (10 + second) * X / (2 + X) + 0.1 * NOISE

    def rss(curve, size):
        return 2 * optimize.least_squares(lambda p: curve(p) - y, np.ones(size)).cost

    apart = rss(lambda p: p[second] * X / (p[2 + second] + X), 4)
    shared = rss(lambda p: p[second] * X / (p[2] + X), 3)
    fit = varimp.fit({"x": X, "g": second, "y": y}, "V*x/(K + x)", "y", by="g")
    assert (fit.differ, list(fit.groups), fit.rss) == (["V"], ["0", "1"], pytest.approx(apart))
    assert fit.report.p["K"] == pytest.approx(stats.f.sf((shared - apart) / (apart / 36), 1, 36), abs=0.01)
    alone = varimp.fit({"x": X[1::2], "y": y[1::2]}, "V*x/(K + x)", "y")
    assert figures(fit.groups["1"], "error") == pytest.approx(figures(alone.constants, "error"), rel=1e-5)


@pytest.mark.parametrize(("formula", "gives"), [("a + b*x", "log-odds"), ("1/(1 + exp(-a - b*x))", "probability")])
def test_two_classes_get_the_odds_ratio_of_their_counts(formula, gives):
    x, y = np.repeat([0, 0, 1, 1], [30, 10, 12, 28]), np.repeat([0, 1, 0, 1], [30, 10, 12, 28])
    fit = varimp.fit({"x": x, "y": y}, formula, "y")
    assert fit.report.gives == gives
    assert fit.constants["b"].value == pytest.approx(np.log(7), rel=1e-5)
    assert fit.constants["b"].error == pytest.approx((1 / 30 + 1 / 10 + 1 / 12 + 1 / 28) ** 0.5, rel=1e-4)


def test_relative_errors_are_a_fit_of_logarithms_and_a_slipped_cell_has_no_say():
    y = 3 * X**1.5 * np.exp(0.05 * NOISE)
    line = stats.linregress(np.log(np.delete(X, 7)), np.log(np.delete(y, 7)))
    y[7] *= 1000
    fit = varimp.fit({"x": X, "y": y}, "a*x^n", "y", loss="auto")
    assert (fit.report.loss, fit.report.far_lines) == ("relative", [8])
    assert (fit.constants["n"].value, fit.constants["n"].error) == pytest.approx((line.slope, line.stderr), rel=1e-3)


def test_rows_with_a_gap_or_no_value_are_left_out_and_counted():
    x = np.append([np.nan, -1], X[2:])
    fit = varimp.fit({"x": x, "idle": np.where(X > 5, np.nan, X), "y": 2 * np.log(X)}, "a*log(x)", "y")
    assert (fit.report.rows, fit.report.left_out, fit.formula) == (38, 2, "2*log(x)")
    assert "undefined: row 2" in fit.warnings[0]


def test_a_delay_stays_within_its_group():
    y = np.concatenate([2 * np.roll(NOISE[:20], 3), 5 * np.roll(NOISE[20:], 3)])
    fit = varimp.fit({"x": NOISE, "g": np.repeat(["a", "b"], 20), "y": y}, "k*lag(x, 3)", "y", by="g")
    assert ([own["k"].value for own in fit.groups.values()], fit.report.rows) == ([2, 5], 34)


@pytest.mark.parametrize(
    ("formula", "more", "words"),
    [
        ("V*cnc/(K + cnc)", {}, 'Did you mean "conc" for "cnc"'),
        ("a*conc + b*tmp", {}, 'Did you mean "temp"'),
        ("a*conc + Temp", {}, 'Did you mean "temp"'),
        ("a*e^(k*conc)", {}, "Euler"),
        ("a*log(-conc)", {}, "undefined on every row"),
        ("2*conc", {}, "no constant to fit"),
        ("a*y", {}, "is the target"),
        ("a*conc", {"start": {"b": 1}}, 'start: "b" is not in the formula'),
        ("a*conc", {"start": {"a": np.nan}}, "must be a number"),
        ("a*conc + b", {"where": "conc < 0.8"}, "at least 3 rows"),
        ("a*conc", {"by": "temp"}, "at least 2 rows"),
        ("a*conc", {"trees": 5}, "no meaning for fit"),
    ],
)
def test_bad_input_is_named(formula, more, words):
    with pytest.raises(varimp.VarimpError, match=words):
        varimp.fit(SATURATING, formula, "y", **more)


def test_a_refit_recovers_from_numbers_far_off_or_says_that_it_did_not():
    data = Dataset.of((1990 + 3 * X)[:, None], 40 * np.exp(0.15 * (3 * X - 5)))
    assert constants_of(refit(parse("exp(0.1*x1)*1e-80"), data).tree)[0] == pytest.approx(0.15)
    data = Dataset.of(X[:, None], 100 + NOISE)
    assert "further from the rows than their mean" in refit_warnings(refit(parse("1*x1"), data), data)[0]
