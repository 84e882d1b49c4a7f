"""Gaps, flags, many levels, dates, derived columns and filters."""

import numpy as np
import polars as pl
import pytest

from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.data.prepare.training_rows import load

PEOPLE = {
    "age": [20, 30, 40, None, 50, 60, 35, 45],
    "sex": ["M", "M", "F", "M", None, "M", "M", "F"],
    "body mass": [60, 80, 50, 70, 75, 90, 64, 81],
    "y": [1, 4, 2, 8, 5, 7, 3, 9],
}


def prepared(table, **settings):
    return load(table, make_settings({"target": "y", **settings}))


def related(rows=200):
    a, noise, y = np.random.default_rng(0).normal(size=(3, rows))
    return {"a": a, "b": np.where(np.arange(rows) % 5, 2 * a + 0.1 * noise, np.nan), "y": y}


def test_a_gap_is_imputed_from_the_other_inputs_and_never_from_the_target():
    table = related()
    found = prepared(table)
    assert found.data.gaps[:, 1].tolist() == np.isnan(table["b"]).tolist()
    assert found.data.x[::5, 1] == pytest.approx(2 * table["a"][::5], abs=0.1)
    assert np.array_equal(prepared({**table, "y": table["a"] ** 3}).data.x, found.data.x)
    assert np.array_equal(apply_recipe(found.recipe, table).x, found.data.x)


@pytest.mark.parametrize("settings", [{"impute": "mean"}, {"preset": "thesis"}])
def test_the_thesiss_rules_fill_a_gap_with_the_mean_or_the_commonest_level(settings):
    data = prepared(PEOPLE, **settings).data
    assert (data.gaps, data.x[3, 0], data.inputs[1].levels) == (None, 40, ("M", "F"))


def test_a_blank_is_a_level_and_a_column_of_ticks_a_flag():
    inputs = prepared({**PEOPLE, "seen": ["x", None] * 4}).data.inputs
    assert [inputs[1].levels, inputs[3].levels] == [("M", "F", "(blank)"), ("x", "(blank)")]


def test_levels_that_recur_make_a_category_however_many():
    random = np.random.default_rng(0)
    table = {"town": [f"t{code}" for code in random.integers(1000, size=4000)], "y": random.random(4000)}
    assert len(prepared(table).data.inputs[0].levels) > 900


def test_gaps_that_predict_are_pointed_out_and_leave_no_value_for_a_formula_to_single_out():
    random = np.random.default_rng(0)
    absent, (lab, noise) = random.random(300) < 0.3, random.normal(size=(2, 300))
    table = {"lab": np.where(absent, np.nan, lab), "y": 2 * absent + noise}
    found = prepared(table)
    assert """--column 'no_lab=lab==""'""" in found.warnings[0]
    assert set(found.data.x[absent, 0]) <= set(lab[~absent])
    assert not prepared(table, column='no_lab=lab==""').warnings
    assert not prepared({**table, "y": noise}).warnings
    assert np.ptp(prepared({**table, "y": 2 * absent + lab}).data.x[absent, 0]) == 0


def test_a_date_has_its_cycles_when_asked_for():
    random = np.random.default_rng(0)
    days = np.datetime64("2022-01-01") + random.integers(800, size=300)
    table = {"day": days.astype(str), "x": random.random(300), "y": random.random(300)}
    assert prepared(table, kind="day=date").data.inputs[0].cycles == ("season", "weekday")


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ('age > 28 and sex == "M"', [2, 6, 7]),
        ("30 <= age < 45 or `body mass` > 80", [2, 3, 6, 7, 8]),
        ('not sex == "M"', [3, 5, 8]),
        ('age != ""', [1, 2, 3, 5, 6, 7, 8]),
    ],
)
def test_a_filter_keeps_the_rows_that_surely_meet_it(condition, kept):
    assert prepared(PEOPLE, where=condition).data.origins.tolist() == kept


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"where": "sex == M"}, "A label stands in quotes"),
        ({"where": 'sex == "Male"'}, 'No row has "Male"'),
        ({"where": "age = 30"}, 'write "=="'),
        ({"where": "age"}, "true or false"),
        ({"column": "age=1"}, "has a column"),
        ({"column": "z=2*sex"}, "holds labels"),
        ({"column": "z=agee"}, 'Did you mean "age"'),
        ({"column": "z=__import__('os')"}, "--column"),
    ],
)
def test_a_bad_formula_is_explained(settings, message):
    with pytest.raises(UsageError, match=message):
        prepared(PEOPLE, **settings)


def test_new_rows_get_the_derived_columns_and_are_marked_by_the_filter():
    found = prepared(PEOPLE, column=["ratio=`body mass`/age", "double=2*ratio"], inputs="double", where="age > 25")
    new = apply_recipe(found.recipe, pl.DataFrame({"age": [10, 50], "body mass": [30, 100]}))
    assert (new.x.tolist(), new.filtered.tolist()) == ([[6], [4]], [True, False])


def test_a_derived_target_sets_its_sources_aside():
    assert prepared(PEOPLE, target="log_y", column="log_y=log(y)").data.names == ["age", "sex", "body mass"]


def test_rows_are_grouped_by_several_columns_unless_one_has_that_name():
    table = {"a": [1, 1, 2, 2] * 2, "b": [1, 2] * 4, "x": np.arange(8) ** 2 / 3, "y": PEOPLE["y"]}
    assert prepared(table, group_by="a,b").data.groups.tolist() == [0, 1, 2, 3] * 2
    assert prepared({**table, "a,b": [0] * 4 + [1] * 4}, group_by="a,b").data.groups.tolist() == [0] * 4 + [1] * 4
