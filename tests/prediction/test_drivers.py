"""The model of the drivers, as `predict` and `explain` use it."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import varimp_tui as varimp
from tests.verdict.tables import draws
from varimp_tui.core.errors import VarimpError

A, B, C, IDLE, NOISE, JITTER = draws(2400, 6)
PATCH = np.sin(9 * np.round(2 * A)) * np.cos(7 * np.round(2 * B))
# Each target, and its mean given the inputs.
LAWS = {
    "sum": (3 * A + B * C + NOISE, 3 * A + B * C),
    "skewed": (np.exp((A + B) / 2 + NOISE / 4), np.exp((A + B) / 2 + 1 / 32)),
    "hurdle": ((expit(2 * A) > expit(JITTER * 1.7)) * np.exp(2 + B / 3 + NOISE / 9), expit(2 * A) * np.exp(2 + B / 3)),
    "rough": (PATCH + NOISE / 10, PATCH),
}
INPUTS = pl.DataFrame({"a": A, "b": B, "c": C, "idle": IDLE})
KNOWN, FRESH = INPUTS[:600], INPUTS[600:]

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the training", "ignore:Each row sums")


def analyzed(y):
    return varimp.analyze(KNOWN, y[:600], methods="verdict", workers=1)


@pytest.mark.parametrize("law", LAWS)
def test_the_printed_r2_is_that_of_predict_which_needs_only_the_drivers(law, tmp_path):
    (y, mean), result = LAWS[law], analyzed(LAWS[law][0])
    predicted, fresh = result.predict(FRESH[result.drivers]), y[600:]
    assert "idle" not in result.drivers
    assert 1 - np.mean((fresh - predicted) ** 2) / fresh.var() == pytest.approx(
        result.report.conclusion.drivers_r2, abs=0.1 if law == "rough" else 0.05
    )
    # Of the patches, scikit-learn's forest of the two drivers leaves 0.30, and terms alone 0.43.
    assert np.mean((predicted - mean[600:]) ** 2) < (0.32 if law == "rough" else 0.03) * fresh.var()
    assert varimp.load(result.save(tmp_path / "run")).predict(FRESH).tolist() == predicted.tolist()

    ends = result.predict_table(FRESH[result.drivers], interval=0.9)
    assert pl.Series(fresh).is_between(ends["lower"], ends["upper"]).mean() == pytest.approx(0.9, abs=0.04)
    explained = result.explain(FRESH[result.drivers][:50])
    assert explained.columns == ["baseline", *result.drivers]
    assert explained.sum_horizontal().to_numpy() == pytest.approx(predicted[:50])
    assert explained["baseline"][0] == pytest.approx(y[:600].mean(), abs=0.03 * y.std())


def test_a_line_is_its_drivers_own_and_a_product_is_split_evenly():
    explained = analyzed(3 * A + B * C + NOISE / 20).explain({"a": [1.0], "b": [2.0], "c": [1.0]})
    assert explained["a"][0] == pytest.approx(3 * (1 - A[:600].mean()), abs=0.1)
    assert explained["b", "c"].row(0) == pytest.approx((1, 1), abs=0.3)


def test_each_of_many_classes_is_explained_in_its_probability():
    result = analyzed(np.array(["low", "mid", "top"])[np.digitize(A + B + NOISE / 2, [-0.6, 0.6])])
    chances = result.predict_table(FRESH["a", "b"][:40])
    assert chances.select("^p_.*$").sum_horizontal().to_numpy() == pytest.approx(1)
    for label in "low", "mid":
        explained = result.explain(FRESH[:40], label)
        assert explained.sum_horizontal().to_numpy() == pytest.approx(chances[f"p_{label}"].to_numpy())


def test_a_cap_is_not_passed_and_only_a_drivers_range_makes_a_row_outside():
    result = analyzed(np.minimum(10 + 4 * A + NOISE / 2, 13))
    found = result.predict_table({"a": [0.0, 2.5, 30.0], "idle": [99.0] * 3})
    assert found["prediction"].to_list() == pytest.approx([10, 13, 13], abs=0.1)
    assert found["outside"].to_list() == [False, False, True]


def test_without_drivers_the_forest_predicts():
    result = varimp.analyze(KNOWN, NOISE[:600], methods="forest,verdict", trees=20, workers=1)
    assert result.predict(KNOWN).tolist() == result.predict(KNOWN, "forest").tolist()
    with pytest.raises(VarimpError, match="The verdict names none"):
        result.predict(KNOWN, "drivers")


@pytest.mark.filterwarnings("ignore:Filled")
def test_an_interval_allows_for_a_driver_that_is_missing_only_in_new_rows():
    y = LAWS["sum"][0]
    ends = analyzed(y).predict_table(FRESH.with_columns(a=pl.lit(None, pl.Float64)), interval=0.9)
    assert pl.Series(y[600:]).is_between(ends["lower"], ends["upper"]).mean() == pytest.approx(0.9, abs=0.07)


@pytest.mark.parametrize(("y", "cap"), [(np.minimum(95 + 4 * A + NOISE, 100), 100), (expit(3 * A + NOISE), 1)])
def test_an_interval_ends_at_the_targets_cap(y, cap):
    assert cap * 0.99 < analyzed(y).predict_table(FRESH, interval=0.9)["upper"].max() <= cap


def test_a_category_of_many_levels_gets_its_whole_share():
    random = np.random.default_rng(0)
    towns = random.integers(150, size=1500)
    own = random.normal(size=150)[towns]
    table = pl.DataFrame({"a": A[:1500], "town": [f"t{town}" for town in towns]})
    verdict = varimp.analyze(table, A[:1500] + own + NOISE[:1500] / 2, methods="verdict", workers=1).report.verdict
    assert verdict["town"].share == pytest.approx(verdict["a"].share * own.var(), rel=0.2)


@pytest.mark.filterwarnings("ignore:.*never saw", "ignore:Filled")
def test_a_new_level_and_a_combination_unlike_any_row_are_outside():
    table = pl.DataFrame({"a": A, "b": A + 0.4 * B, "kind": np.where(C > 0, "p", "q")})
    result = varimp.analyze(
        table[:600], (A - 2 * table["b"] + (C > 0) + NOISE / 20)[:600], methods="verdict", workers=1
    )
    new = {"a": [1.0, 1.5, 1.0], "b": [1.0, -1.5, 1.0], "kind": ["p", "p", "z"]}
    assert result.predict_table(new)["outside"].to_list() == [False, True, True]
    assert not result.predict_table(table[:600])["outside"].any()
    assert result.predict_table(table[600:])["outside"].mean() < 0.03


def test_intervals_and_predictions_stay_within_a_share_and_under_a_cap():
    for y, most in (np.round(50 * expit(3 * A + NOISE / 3)) / 50, 1), (np.minimum(80 + 30 * A + NOISE, 100), 100):
        ends = analyzed(y).predict_table(FRESH, interval=0.9)
        assert ends["prediction"].max() <= ends["upper"].max() <= most + 1e-9


def test_a_mix_whose_sum_no_row_has_is_outside_though_its_filler_is_no_driver():
    parts = 100 * np.random.default_rng(0).dirichlet([5, 5, 5, 5], 200)
    table = dict(zip(("cement", "ash", "sand", "gravel"), parts.T, strict=True))
    result = varimp.analyze(table, parts @ [0.5, 0.2, 0, 0] + NOISE[:200] / 2, methods="verdict", workers=1)
    assert "sand" not in result.drivers
    with pytest.warns(UserWarning, match="1 row lies outside"):
        found = result.predict_table({"cement": [30, 30], "ash": [30, 30], "sand": [20, 10], "gravel": [20, 20]})
    assert found["outside"].to_list() == [False, True]
