from dataclasses import replace

import numpy as np
import pytest

from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.stage import run
from varimp_tui.prediction.held_out import by_forest
from varimp_tui.prediction.intervals import Intervals


def covered(intervals, predicted, x, y, level=0.9):
    lower, upper = intervals.around(predicted, x, None, level)
    return (lower <= y) & (y <= upper)


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_the_width_follows_an_input_that_drives_only_the_noise(level):
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, (12_000, 6))
    y = x[:, 0] + (0.1 + x[:, 4]) * random.normal(size=len(x))
    intervals = Intervals(Dataset.of(x[:2000], y[:2000]), x[:2000, 0], is_signed=True)
    inside = covered(intervals, x[2000:, 0], x[2000:], y[2000:], level)
    assert intervals.inputs == [4]
    assert [inside[side].mean() for side in (x[2000:, 4] < 0.25, x[2000:, 4] > 0.75)] == pytest.approx(
        [level] * 2, abs=0.05
    )
    assert Intervals(Dataset.of(x[:2000], y[:2000]), x[:2000, 0], True, usable={"x1"}).inputs == []


@pytest.mark.parametrize("rows", [9, 19, 29])
def test_few_rows_cover_what_they_state_on_average(rows):
    random, shares = np.random.default_rng(rows), []
    for _ in range(300):
        x, y = random.normal(size=(rows + 100, 1)), random.normal(size=rows + 100)
        intervals = Intervals(Dataset.of(x[:rows], y[:rows]), np.zeros(rows), is_signed=True)
        shares.append(covered(intervals, np.zeros(100), x[rows:], y[rows:]).mean())
    assert np.mean(shares) == pytest.approx(0.9, abs=0.02)


def test_too_few_errors_for_the_level_are_refused():
    intervals = Intervals(Dataset.of(np.arange(12.0)[:, None], np.arange(12.0)), np.ones(12), is_signed=True)
    with pytest.raises(UsageError, match="99% takes 99 held-out errors, and this model has 12"):
        intervals.around(np.ones(1), np.ones((1, 1)), None, 0.99)


def test_an_exact_model_has_no_width_and_no_prediction_has_no_interval():
    y = np.arange(50.0)
    lower, upper = Intervals(Dataset.of(y[:, None], y), y, False).around(
        np.array([3, np.nan]), np.ones((2, 1)), None, 0.9
    )
    np.testing.assert_array_equal([lower, upper], [[3, np.nan]] * 2)


def test_a_series_is_predicted_from_its_past():
    time = np.arange(500.0)
    data, settings = replace(Dataset.of(time[:, None], time), ordered=True), make_settings(trees=20)
    errors = time - by_forest(data, settings, run(data, settings, SerialWork(data)).arrays)
    assert np.isnan(errors[:100]).all()
    assert (errors[-100:] > np.arange(100)).all()


@pytest.mark.parametrize("cells", [1, 2, 4])
def test_an_error_is_not_read_back_from_a_mean_that_leaves_its_row_out(cells):
    random = np.random.default_rng(cells)
    cell = random.integers(cells, size=5300)
    x, y = 1.0 * cell[:, None], 3 * cell + random.normal(size=5300)
    sums, counts = np.bincount(cell[:300], y[:300])[cell], np.bincount(cell[:300])[cell]
    intervals = Intervals(Dataset.of(x[:300], y[:300]), ((sums - y) / (counts - 1))[:300], is_signed=True)
    assert covered(intervals, (sums / counts)[300:], x[300:], y[300:]).mean() == pytest.approx(0.9, abs=0.04)
