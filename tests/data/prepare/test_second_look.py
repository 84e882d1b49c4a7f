"""Columns whose use or kind follows from what they say of the target."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import isotonic_regression

from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.data.prepare.numbered_levels import _left_by_rising
from varimp_tui.data.prepare.training_rows import load

RANDOM = np.random.default_rng(5)
ROWS = 300
A, NOISE = RANDOM.normal(size=(2, ROWS))
LEVEL, EFFECTS = RANDOM.integers(12, size=ROWS), RANDOM.normal(size=12)
DAYS = np.arange(ROWS) * 3
DATES = np.datetime64("2022-01-01") + DAYS


def prepared(name, cells, effect, **settings):
    return load({name: cells, "a": A, "y": A + effect + 0.3 * NOISE}, make_settings(target="y", **settings))


def kind_of(*arguments, **settings):
    return prepared(*arguments, **settings).data.inputs[0].kind


def test_numbers_that_no_curve_goes_through_are_labels_until_the_user_says_not():
    lots = RANDOM.choice(90_000, 12)[LEVEL]
    assert kind_of("lot", lots, EFFECTS[LEVEL]) == kind_of("lot", LEVEL, EFFECTS[LEVEL]) == "category"
    assert kind_of("lot", lots, EFFECTS[LEVEL], kind="lot=number") == "number"
    assert kind_of("lot", lots, EFFECTS[LEVEL], column="twice=2*lot") == "number"


@pytest.mark.parametrize("curve", [0 * LEVEL, LEVEL / 4, np.sin(2.0 * LEVEL), 3.0 * (LEVEL == 7), 2.0 * (LEVEL > 4)])
def test_whole_numbers_on_a_curve_stay_numbers(curve):
    assert kind_of("speed", LEVEL, curve) == "number"


@pytest.mark.parametrize(("by_level", "kind"), [(0, "number"), (4, "category")])
def test_a_trait_of_units_is_judged_by_its_units_and_not_by_their_rows(by_level, kind):
    unit, own = np.arange(ROWS) // 6, np.random.default_rng(3).normal(size=ROWS // 6)
    trait = LEVEL[unit]
    table = {"unit": unit, "pressure": trait, "a": A, "y": A + own[unit] + by_level * EFFECTS[trait] + 0.3 * NOISE}
    data = load(table, make_settings(target="y", group_by="unit")).data
    assert data.inputs[data.names.index("pressure")].kind == kind


def test_a_postcode_keeps_its_zeros_and_is_known_in_new_rows_without_them():
    found = prepared("area", [f"{700 * level + 13:05}" for level in LEVEL], EFFECTS[LEVEL])
    levels = found.data.inputs[0].levels
    assert "00713" in levels
    assert apply_recipe(found.recipe, {"area": [713], "a": [0.0]}).x[0, 0] == levels.index("00713")


@given(st.lists(st.tuples(st.floats(-9, 9), st.floats(0.1, 9)), min_size=1, max_size=12))
def test_what_a_rising_sequence_leaves_is_that_of_isotonic_regression(points):
    values, weights = np.transpose(points)
    fitted = isotonic_regression(values, weights=weights).x
    assert _left_by_rising(values, weights)[-1] == pytest.approx(weights @ (values - fitted) ** 2, abs=1e-9)


@pytest.mark.parametrize("cells", [DATES.astype(str), [int(str(day).replace("-", "")) for day in DATES]])
def test_a_date_is_used_if_it_matters(cells):
    season = np.sin(DAYS / 58.1)
    found = prepared("date", cells, season)
    assert found.data.inputs[0].cycles[0] == "season" and "Set aside" not in " ".join(found.notes)
    assert found.data.x[:, 0].tolist() == DATES.astype(float).tolist()
    assert prepared("date", cells, 0).data.names == prepared("date", cells, season, exclude="date").data.names == ["a"]


def test_dates_that_matter_and_read_in_two_ways_are_asked_about():
    cells = [f"{1 + row // 25:02}/01/2024" for row in range(ROWS)]
    assert prepared("day", cells, 0).data.names == ["a"]
    with pytest.raises(DataError, match="--date-format"):
        prepared("day", cells, np.arange(ROWS) / 50)


def test_a_row_number_is_used_for_a_drift_but_not_in_a_sorted_table():
    assert prepared("id", np.arange(ROWS), np.arange(ROWS) / 100).data.names == ["id", "a"]
    order = np.argsort(y := A + NOISE)
    table = {"id": np.arange(ROWS), "a": A[order], "y": y[order]}
    assert load(table, make_settings(target="y")).data.names == ["a"]


def test_free_text_is_used_if_its_usual_answers_matter():
    is_usual = np.arange(ROWS) % 5 < 2
    cells = np.where(is_usual, np.where(LEVEL < 6, "day shift", "night shift"), [f"said {row}" for row in range(ROWS)])
    assert kind_of("remark", cells, 2.0 * (cells == "night shift")) == "category"
    assert prepared("remark", cells, 0).data.names == ["a"]


def test_dates_are_used_where_there_is_no_other_input():
    days = (np.datetime64("2024-01-01") + 3 * np.arange(12)).astype(str)
    data = load({"day": days, "y": np.exp(np.arange(12) / 10)}, make_settings(target="y")).data
    assert (data.names, np.diff(data.x[:, 0]).tolist()) == (["day"], [3] * 11)
