"""What a zoned time, a duration, a Boolean, a single float and a year of two digits mean."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.infer.dates import date_text, dates_in
from varimp_tui.data.infer.derived import truth_of
from varimp_tui.data.infer.table import read_table
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.data.prepare.training_rows import load

Y = [1.5, 2, 4, 3]


def table_of(cells, **settings):
    return read_table({"a": cells}, make_settings(settings))


def moments(cells, **settings):
    return date_text(pl.Series(dates_in(table_of(cells, **settings), "a"), nan_to_null=True), "%Y").to_list()


def new_values(trained, new, **settings):
    recipe = load(
        {"a": trained, "y": np.resize(Y, len(trained))}, make_settings(settings, target="y", inputs="a")
    ).recipe
    return apply_recipe(recipe, {"a": new}).x[:, 0].tolist()


@pytest.mark.parametrize(
    ("cells", "hours"),
    [
        (["06:30:00", "33:24:36", "100:00:00", "NA"], [6.5, 33.41, 100, np.nan]),
        (["12:00:00 AM", "05:15:00 PM", "26:30:00"], [0, 17.25, 26.5]),
        (["-0:30", "1:15"], [-0.5, 1.25]),
        (["1 days 06:00:00", "-1 days +23:00:00", "0 days 00:00:01.800000"], [30, -1, 0.0005]),
        (["2 days, 0:30:00", "3:00:00"], [48.5, 3]),
        (["P1DT6H", "-PT1800S", "P0D"], [30, -0.5, 0]),
        (["1h 30m", "45m", "1d 2h"], [1.5, 0.75, 26]),
        (["01:48.0", "72:00.0"], [0.03, 1.2]),
    ],
)
def test_a_duration_is_hours_however_it_is_written(cells, hours):
    table = table_of(cells)
    np.testing.assert_allclose(table.numbers("a"), hours)
    assert 'Read durations as hours in "a".' in table.notes


@pytest.mark.parametrize("cells", [["09:30", "23:59"], ["70:30", "50:50"], ["P1D", "P2D"], ["1 d", "2 h"]])
def test_what_only_looks_like_a_duration_stays_text(cells):
    assert table_of(cells).column("a").to_list() == cells


def test_booleans_may_be_mixed_with_0_and_1():
    assert table_of([1, True, "FALSE", 0.0]).numbers("a").tolist() == [1, 1, 0, 0]


def test_a_zone_may_have_a_name():
    assert moments(["2024-01-05 21:00 EST", "2024-07-05 09:30 CEST"]) == ["2024-01-05 21:00:00", "2024-07-05 09:30:00"]


def test_new_durations_take_the_unit_of_the_run():
    spans = [datetime.timedelta(hours=hours) for hours in (6, 36, 48, 3)]
    assert new_values(spans, ["06:00:00", "5 days", "90 min", "2.5"]) == [6, 120, 1.5, 2.5]
    assert new_values(["1 days", "7 days", "28 days", "3 days"], pl.Series(spans[:2])) == [0.25, 1.5]
    for new in pl.Series(spans[:2]), ["6:00:00", "36:00:00"]:
        assert new_values(["06:00", "07:30", "12:00", "01:00"], new) == [6, 36]


@pytest.mark.parametrize("zone", ["-05:00", "+0530", "Z", " UTC", "+01"])
def test_a_time_keeps_its_own_clock(zone):
    cells = [f"2024-01-01 21:00:00{zone}", "2024-07-01 21:00:00-04:00"]
    assert moments(cells) == ["2024-01-01 21:00:00", "2024-07-01 21:00:00"]
    assert truth_of(table_of(cells), f'a <= "2024-01-01 21:00{zone}"').tolist() == [1, 0]


def test_a_zone_in_the_users_format_is_left_out_too():
    assert moments(["10/Oct/2000:13:55:36 -0700"], date_format="%d/%b/%Y:%H:%M:%S %z") == ["2000-10-10 13:55:36"]


def test_a_midnight_and_zero_seconds_may_be_left_out():
    cells = ["1/13/2024", "1/13/2024 1:00", "1/13/2024 1:00:30"]
    assert moments(cells) == ["2024-01-13 00:00:00", "2024-01-13 01:00:00", "2024-01-13 01:00:30"]


@pytest.mark.parametrize(
    "years", [(1955, 1968, 1969, 1970), (1998, 1999, 2003, 2024), (2019, 2024, 2031, 2038), range(1928, 2006, 7)]
)
def test_two_digit_years_get_a_century_that_keeps_them_together(years):
    cells = [f"25/12/{year % 100:02}" for year in years]
    assert moments(cells) == [f"{year}-12-25" for year in years]
    assert "years of two digits" in table_of(cells).notes[0]
    assert new_values(cells, cells[:1]) == new_values(cells, [f"{years[0]}-12-25"])


def test_the_century_can_be_given_and_the_order_of_day_and_month_is_the_runs():
    assert moments(["25/12/55"], date_format="%d/%m/%y from 2000") == ["2055-12-25"]
    assert new_values([f"{day}/01/1970" for day in (13, 14, 15, 20)], ["01/02/70"]) == [31]


def test_booleans_are_0_and_1_as_inputs_and_in_conditions():
    flags = [True, False, False, True]
    for trained in flags, pl.Series(flags), ["TRUE", "FALSE", "FALSE", "TRUE"], [1, 0, 0, 1]:
        for kind in (), "a=category":
            expected = new_values(trained, trained, kind=kind)
            assert new_values(trained, [1, 0, 0, 1], kind=kind) == new_values(trained, flags, kind=kind) == expected
        assert new_values(trained, pd.array([True, False], dtype="boolean")) == [1, 0]
        for condition in "a", "a == 1", 'a == "true"', 'a != "False"':
            assert truth_of(table_of(trained), condition).tolist() == [1, 0, 0, 1]
    assert table_of(pl.Series(flags), kind="a=ordinal:true,false").numbers("a").tolist() == [0, 1, 1, 0]
    assert table_of(["true", "false", "none", "true"] * 2).kinds == {"a": "category"}


def test_a_formula_may_still_take_a_boolean_for_labels():
    settings = make_settings(target="y", formula=['2*(a == "true")'])
    assert load({"a": pl.Series([True, False] * 2), "y": Y}, settings).data.inputs[0].levels == ("true", "false")


def test_a_single_float_is_its_shortest_decimal():
    bits = np.random.default_rng(0).integers(0, 2**32, 20_000, dtype=np.uint32).view(np.float32)
    single = np.concatenate([bits[np.isfinite(bits)], 2.0 ** np.arange(-149, 128), [0, 0.1, -999.9]], dtype=np.float32)
    np.testing.assert_array_equal(table_of(single, kind="a=number").numbers("a"), single.astype(str).astype(float))
    assert table_of(np.array([0.1, 0.3], np.float16)).numbers("a").tolist() == [0.1, 0.3]
    table = table_of(np.array([0.1, 0.2, 0.3, -999.9], np.float32), na="-999.9")
    np.testing.assert_equal(truth_of(table, "a <= 0.2"), [1, 1, 0, np.nan])


def test_a_condition_may_hold_a_duration():
    assert truth_of(table_of(["06:30:00", "33:00:00"]), 'a > "24:00:00"').tolist() == [0, 1]


@pytest.mark.parametrize("settings", [{}, {"weights": "a"}, {"holdout": 0.2}, {"ordered": True}])
def test_a_condition_that_no_row_meets_is_named(settings):
    table = {"a": np.arange(40.0) % 7 + 1, "y": np.arange(40.0) ** 2 % 11}
    with pytest.raises(DataError, match="Dropped 40 rows not meeting --where 'a > 99'"):
        load(table, make_settings(settings, target="y", where=["a > 99"]))
