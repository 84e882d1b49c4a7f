"""One typed table is one dataset, whatever it is saved as."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.data.sources import as_shown, every_source
from varimp_tui import analyze
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.data.prepare.training_rows import load

ROWS = 12
FLAGS = {"target": "y", "inputs": "*,when,day,start", "ordered": False, "auto_groups": False, "skip_footer": 0}


def column(cells, *first):
    rest = st.lists(st.none() | cells, min_size=ROWS - len(first), max_size=ROWS - len(first))
    return rest.map(lambda others: [*first, *others])


@st.composite
def tables(draw):
    """A frame, and what its inputs mean. Each column's first cells make it vary."""
    zone = draw(st.sampled_from(["America/New_York", "Asia/Kolkata", "UTC", "Australia/Sydney", None]))
    instants = pl.Series(draw(column(st.integers(0, 500_000).map(lambda hours: 3600 * hours), 1704506400, 86400)))
    when = (instants * 10**6).cast(pl.Datetime("us", "UTC"))
    when = when.dt.convert_time_zone(zone) if zone else when.dt.replace_time_zone(None)
    days = draw(column(st.integers(-20_000, 30_000), 19_000, 19_020))
    clock = draw(column(st.integers(0, 86_399), 3_600, 45_296))
    took = draw(column(st.integers(0, 10**6), 90_000, 5))
    # A lone -9 would rightly be taken for a code for missing.
    doses = draw(column(st.integers(-899, 899).map(lambda hundredths: hundredths / 100), 0.2, 0.1))
    flags = draw(column(st.booleans(), True, False))
    labels = draw(column(st.sampled_from(["north", "Süd", "a, b"]), "north", "Süd", "north", "Süd"))
    frame = pl.DataFrame(
        {
            "when": when,
            "day": pl.Series(days).cast(pl.Date),
            "start": (pl.Series(clock) * 10**9).cast(pl.Time),
            "took": (pl.Series(took) * 10**6).cast(pl.Duration("us")),
            "dose": pl.Series(doses, dtype=pl.Float32),
            "open": flags,
            "site": labels,
            "y": np.arange(ROWS) ** 2 % 7 + 0.5,
        }
    )
    clocks = [
        cell and (cell.replace(tzinfo=None) - datetime.datetime(1970, 1, 1)) / datetime.timedelta(1) for cell in when
    ]
    hours = [np.array(seconds, float) / 3600 for seconds in (clock, took)]
    return frame, np.array([clocks, days, *hours, doses, flags], float).T


@settings(max_examples=4)
@given(tables())
def test_every_source_gives_one_dataset_and_takes_one_recipe(tmp_path_factory, table):
    frame, meant = table
    first = load(frame, make_settings(FLAGS))
    np.testing.assert_allclose(np.where(np.isnan(meant), np.nan, first.data.x[:, :6]), meant, rtol=1e-15)
    for name, source in every_source(frame, tmp_path_factory.mktemp("sources")):
        other = load(source, make_settings(FLAGS))
        assert [(each.name, each.kind, each.levels) for each in other.data.inputs] == [
            (each.name, each.kind, each.levels) for each in first.data.inputs
        ], name
        for x in other.data.x, apply_recipe(other.recipe, frame).x:
            np.testing.assert_array_equal(x, first.data.x, err_msg=name)


def test_a_run_on_one_source_predicts_the_same_from_all(tmp_path):
    random = np.random.default_rng(0)
    when = pl.Series(pd.date_range("2024-03-08", periods=96, freq="h", tz="America/New_York", unit="us"))
    took, is_open = random.integers(0, 200_000, 96), random.random(96) < 0.5
    y = 10.0 * (when.dt.hour() > 20).to_numpy() + took / 36_000 + 3 * is_open
    spans = (pl.Series(took) * 10**6).cast(pl.Duration("us"))
    frame = pl.DataFrame({"when": when, "took": spans, "open": is_open, "y": y.round(3)})
    result = analyze(frame, "y", methods="forest", trees=10, inputs="*,when", ordered=False, progress=False)
    expected = result.predict(frame)
    assert np.corrcoef(expected, y)[0, 1] > 0.9
    for name, source in every_source(frame, tmp_path):
        np.testing.assert_array_equal(result.predict(source), expected, err_msg=name)


def test_stata_and_sas_have_no_durations_and_are_the_same_otherwise(tmp_path):
    days = pl.Series(np.arange(ROWS) * 40).cast(pl.Date)
    doses, y = pl.Series(np.arange(ROWS) % 5 / 10, dtype=pl.Float32), np.arange(ROWS) ** 2 % 7 + 0.5
    frame = pl.DataFrame({"day": days, "dose": doses, "open": y > 2, "y": y})
    frame.to_pandas().to_stata(tmp_path / "t.dta", write_index=False, convert_dates={"day": "td"})
    pyreadstat.write_xport(as_shown(frame).cast({"open": pl.Float64}), tmp_path / "t.xpt")
    flags = make_settings(target="y", inputs="*,day")
    for name in "t.dta", "t.xpt":
        np.testing.assert_array_equal(load(tmp_path / name, flags).data.x, load(frame, flags).data.x)
