"""The values that Stata, SPSS and R show."""

import numpy as np
import pandas as pd
import pyreadstat

from tests.data.read.test_typed import opened
from tests.data.sources import r_vector, write_r_frame
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.data.prepare.training_rows import load


def test_statas_periods_are_their_first_days(tmp_path):
    days = pd.to_datetime(["1959-07-01", "2020-01-01", None])
    periods = {"month": "tm", "quarter": "tq", "half": "th"}
    frame = pd.DataFrame({**dict.fromkeys(periods, days), "week": pd.to_datetime(["1959-01-08", "2020-01-01", None])})
    frame.assign(y=[1, 2, 4]).to_stata(tmp_path / "t", write_index=False, convert_dates=periods | {"week": "tw"})
    assert opened(tmp_path / "t").frame.rows() == [
        (*["1959-07-01"] * 3, "1959-01-08", 1),
        (*["2020-01-01"] * 4, 2),
        (*[None] * 4, 4),
    ]


def test_the_months_and_quarters_of_spss_and_sas_are_dates(tmp_path):
    for write, form, number in (pyreadstat.write_sav, "QYR8", 13797216000), (pyreadstat.write_xport, "MONYY7.", 21915):
        write(pd.DataFrame({"a": [number, np.nan], "y": [1, 2]}), tmp_path / "t", variable_format={"a": form})
        assert opened(tmp_path / "t").frame.rows() == [("2020-01-01", 1), (None, 2)]


def test_spss_times_may_pass_a_day(tmp_path):
    frame = pd.DataFrame({"long": [90000.0, 1800], "short": [3600.0, 1800], "span": [3600.0, 1800]})
    pyreadstat.write_sav(frame, tmp_path / "t", variable_format={"long": "TIME8", "short": "TIME8", "span": "DTIME11"})
    assert opened(tmp_path / "t").frame.rows() == [(25, "01:00:00", 1), (0.5, "00:30:00", 0.5)]


def test_new_rows_stay_numbers_though_all_of_them_have_labels(tmp_path):
    labels = {"score": {1: "low", 5: "high"}}
    frame = pd.DataFrame({"score": [1, 5, 3, 2], "y": [1.5, 2, 4, 3]})
    for name, rows in ("old", frame), ("new", frame.head(2)):
        pyreadstat.write_sav(rows, tmp_path / name, variable_value_labels=labels)
    recipe = load(tmp_path / "old", make_settings(target="y")).recipe
    assert apply_recipe(recipe, tmp_path / "new").x.tolist() == [[1], [5]]


def test_rs_classes(tmp_path):
    codes, answers = np.array([1, 2, 1], np.int32), np.array([1.0, 99, 2])
    labels = r_vector(np.array([1.0, 2, 99]), names=["yes", "no", "refused"])
    columns = {
        "long": r_vector(np.array([3_000_000_000, -(2**63), -7]).view(float), kind=["integer64"]),
        "answer": r_vector(answers, labels=labels, na_values=[99.0], kind=["haven_labelled_spss", "haven_labelled"]),
        "age": r_vector(answers, na_range=[90.0, 100.0], kind=["haven_labelled_spss", "haven_labelled"]),
        "level": r_vector(codes, levels=r_vector(np.array(["a", None], object)), kind=["factor"]),
        "rank": r_vector(codes, levels=r_vector(np.array(["a", None], object)), kind=["ordered", "factor"]),
        "end": r_vector(np.array([2932896, np.inf, 0]), kind=["Date"]),
        "at": r_vector(np.array([1704506400, np.nan, 0]), kind=["POSIXct", "POSIXt"], tzone=["America/New_York"]),
        "took": r_vector(answers, kind=["difftime"], units=["days"]),
        "scaled": r_vector(answers, dim=np.array([3, 1], np.int32)),
        "poly": r_vector(np.array([1.5, 2, 4, 3, 9, 7]), dim=np.array([3, 2], np.int32)),
    }
    write_r_frame(columns, tmp_path / "t")
    assert opened(tmp_path / "t", kind="took,scaled=number").frame.to_dict(as_series=False) == {
        "long": [3e9, None, -7],
        "answer": ["yes", None, "no"],
        "age": [1, None, 2],
        "level": ["a", None, "a"],
        "rank": ["a", None, "a"],
        "end": ["9999-12-31", None, "1970-01-01"],
        "at": ["2024-01-05 21:00:00", None, "1969-12-31 19:00:00"],
        "took": [24, 2376, 48],
        "scaled": [1, 99, 2],
        "poly.1": [1.5, 2, 4],
        "poly.2": [3, 9, 7],
    }
