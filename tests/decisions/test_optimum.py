"""The best settings, on processes whose optimum is known."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import varimp_tui as varimp
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.designs import is_designed

RANDOM = np.random.default_rng(0)
HEAT, TIME, IDLE = RANDOM.uniform(0, 10, (3, 300)).round(2)
PASSES, KIND, NOISE = RANDOM.integers(1, 9, 300), RANDOM.choice(["p", "q", "[r]"], 300), RANDOM.normal(size=300)
TABLE = {"heat": HEAT, "time": TIME, "passes": PASSES, "kind": KIND, "idle": IDLE}


def truth(at):
    return 60 - (at["heat"] - 6) ** 2 + at["time"] - (at["passes"] - 4.2) ** 2 + 5 * (at["kind"] == "[r]")


def analyzed(table, y, **settings):
    return varimp.analyze({**table, "y": y}, "y", methods="verdict", workers=1, **settings)


@pytest.fixture(scope="module")
def process():
    return analyzed(TABLE, truth(TABLE) + 0.3 * NOISE)


def test_the_optimum_has_a_level_a_whole_number_and_an_edge(process):
    found = process.optimize(maximize="y")
    assert (found.at["kind"], found.at["passes"], found.at_edge) == ("[r]", 4, ["time"])
    assert found.at["heat"] == pytest.approx(6, abs=0.2)
    assert found.lower < truth(found.at) < found.upper
    # What loses 2% of the range of about 60.
    assert found.leeway["heat"] == pytest.approx([4.9, 7.1], abs=0.35)
    assert found.leeway["kind"] == ["[r]"]
    assert "idle" not in found.leeway
    assert sum("trial" in warning for warning in found.warnings) == 1
    predicted = process.predict_table({name: [value] for name, value in found.at.items()})
    assert predicted.row(0) == (pytest.approx(found.prediction), False)


def test_an_input_is_minimized_under_a_condition_on_the_target(process):
    found = process.optimize(minimize="time", subject_to=["y >= 63", 'not kind == "[r]" and 3 == passes'])
    assert (found.at["passes"], found.held, found.unmet) == (3, ["passes"], [])
    assert found.at["time"] == pytest.approx(63 - 60 + 1.2**2, abs=0.4)
    assert 63 <= found.prediction < 63.1


def test_a_budget_on_two_settings_is_spent_where_it_pays(process):
    found = process.optimize(maximize="y", subject_to="heat + time == 10")
    assert (found.at["heat"], found.at["time"]) == pytest.approx((5.5, 4.5), abs=0.2)


def test_a_goal_that_cannot_be_met_gets_the_nearest(process):
    found = process.optimize(minimize="heat", subject_to=["y >= 500", "passes < 7"])
    assert found.unmet == ["y >= 500"]
    assert found.prediction == pytest.approx(process.optimize(maximize="y").prediction, abs=0.1)


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({}, "either `maximize` or `minimize`"),
        ({"maximize": "y", "minimize": "y"}, "either `maximize` or `minimize`"),
        ({"maximize": 3}, "must be a formula"),
        ({"maximize": "y > 2"}, "is a condition"),
        ({"maximize": "2"}, "must depend on"),
        ({"maximize": "haet"}, 'no column "haet".*"heat"'),
        ({"maximize": "kind"}, '"kind" holds labels'),
        ({"maximize": "log(-heat - 1)"}, "undefined"),
        ({"maximize": "y", "subject_to": "heat"}, "true or false"),
        ({"maximize": "y", "subject_to": 'kind == "z"'}, 'No row has "z"'),
        ({"maximize": "y", "subject_to": 'heat == "hot"'}, "holds no labels"),
        ({"maximize": "y", "subject_to": "lag(heat, 1) > 2"}, "steady"),
        ({"maximize": "y", "subject_to": [1]}, "list of texts"),
    ],
)
def test_a_bad_goal_is_refused_with_its_cause(process, asked, said):
    with pytest.raises(varimp.VarimpError, match=said):
        process.optimize(**asked)


def test_without_a_driver_no_settings_are_better():
    with pytest.raises(varimp.VarimpError, match="No input is known to drive y"):
        analyzed(TABLE, NOISE).optimize(maximize="y")


def test_settings_stay_among_the_rows_combinations():
    follower = HEAT + 0.5 * NOISE
    found = analyzed({"a": HEAT, "b": follower}, 3 * follower - 2 * HEAT + IDLE / 50).optimize(maximize="y")
    assert found.at["b"] - found.at["a"] < 2


def test_an_input_that_is_never_above_another_stays_so():
    built, rebuilt = np.sort([HEAT, TIME], axis=0)
    at = analyzed({"built": built, "rebuilt": rebuilt}, 2 * built - rebuilt + NOISE / 10).optimize(maximize="y").at
    assert 9 < at["built"] <= at["rebuilt"]


def test_a_mixture_keeps_its_sum_and_a_derived_column_follows():
    parts = np.random.default_rng(1).multinomial(100, np.random.default_rng(2).dirichlet([4] * 4, 300))
    table = dict(zip(("cement", "ash", "sand", "gravel"), parts.T, strict=True))
    found = analyzed(table, parts @ [0.5, 0.2, 0, 0] + 0.2 * NOISE).optimize(minimize="cement", subject_to="y >= 18")
    assert sum(found.at.values()) == 100
    assert 0.5 * found.at["cement"] + 0.2 * found.at["ash"] == pytest.approx(18.2, abs=0.5)
    ratio = (HEAT + 2) / (TIME + 2)
    derived = analyzed({"a": HEAT + 2, "b": TIME + 2}, -((ratio - 2) ** 2) + NOISE / 20, column="ratio=a/b")
    at = derived.optimize(maximize="y").at
    assert derived.why("a").through == ["ratio"]
    assert derived.suggest(4).n_unique() == 4
    assert at["ratio"] == pytest.approx(at["a"] / at["b"]) == pytest.approx(2, abs=0.2)


def test_a_class_is_made_likely_or_unlikely():
    result = analyzed(TABLE, np.where(np.random.default_rng(1).random(300) < expit(HEAT - 5), "yes", "no"))
    likely, unlikely = result.optimize(maximize="y"), result.optimize(maximize='y == "no"')
    assert (likely.label, unlikely.label) == ("yes", "no")
    assert unlikely.at["heat"] < 1 < 9 < likely.at["heat"]
    least = result.optimize(minimize="heat", subject_to="p_yes >= 0.9")
    assert least.at["heat"] == pytest.approx(5 + np.log(9), abs=0.8)
    assert least.lower < least.prediction == pytest.approx(0.9, abs=0.005)


def test_within_a_coded_design_any_point_may_be_best_and_needs_no_trial():
    a, b = np.tile(np.transpose([*product([-1, 0, 1], repeat=2)]), 2)
    found = analyzed({"a": a, "b": b}, 50 - 8 * (a - 0.4) ** 2 - 6 * (b + 0.3) ** 2 + NOISE[:18] / 10).optimize("y")
    assert (found.at, found.warnings) == (pytest.approx({"a": 0.4, "b": -0.3}, abs=0.1), [])


def test_a_design_is_told_from_few_levels_that_nobody_set():
    factorial = np.array([*product([10, 20], repeat=5)])
    assert is_designed(Dataset.of(factorial[1:], NOISE[:31]))
    assert not is_designed(Dataset.of(np.random.default_rng(0).integers(2, size=(32, 5)), NOISE[:32]))
    assert not is_designed(Dataset.of(pl.DataFrame(TABLE)["heat", "time"].to_numpy(), NOISE))


def test_a_full_grid_is_a_design_even_with_many_levels():
    grid = np.array([(glue, hours) for glue in (0, 1) for hours in (1, 2, 3, 5, 8, 12, 18, 24, 36, 48)] * 3, float)
    assert is_designed(Dataset.of(grid, NOISE[:60]))
    assert not is_designed(Dataset.of(grid[:10, 1:], NOISE[:10]))
    assert not is_designed(Dataset.of(np.column_stack([np.arange(60) % 20 < 10, np.arange(60) % 20]), NOISE[:60]))
