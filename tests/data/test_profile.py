import json

import numpy as np
import pandas as pd
import pytest

from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.infer.table import read_table
from varimp_tui.data.profile import correlations, profile


def table_of(source):
    return read_table(source, ReadingSettings())


def test_columns():
    described = json.loads(profile(table_of("penguins")).model_dump_json())
    columns = {column["name"]: column for column in described["columns"]}
    mass, sex = columns["body_mass_g"], columns["sex"]
    assert (described["rows"], mass["missing"], mass["low"], sum(mass["histogram"])) == (344, 2, 2700, 342)
    assert mass["mean"] == pytest.approx(4201.754)
    assert (sex["mean"], sex["levels"], sex["histogram"]) == (None, ["male", "female"], [168, 165])


def test_groups_repeats_and_near_copies_of_the_target():
    a, b, noise = np.random.default_rng(0).random((3, 50))
    columns = {"a": a, "twin": noise / 50 - a, "b": b, "leak": 1e9 + a + b, "y": 1e-30 * (a + b)}
    repeated = {"id": np.arange(53), **{name: np.r_[values, values[:3]] for name, values in columns.items()}}
    found = profile(table_of(repeated), "Y")
    assert [group.columns for group in found.correlated] == [["a", "twin"]]
    assert [near.name for near in found.near_target] == ["leak"]
    assert found.duplicate_rows == 3


def test_correlations_use_the_rows_that_each_pair_has():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((40, 4)) < 0.2, np.nan, rng.random((40, 4)).cumsum(axis=1))
    table = table_of(values * [1, 1e200, 1e-200, 1])
    np.testing.assert_allclose(correlations(table, list(table.kinds)), pd.DataFrame(values).corr())
