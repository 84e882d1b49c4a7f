from dataclasses import replace

import numpy as np
import pytest

from tests.verdict.tables import run_verdict
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.effects.stage import run

ROWS = 600


@pytest.fixture
def random():
    return np.random.default_rng(3)


def found_in(data):
    verdict = run_verdict(data, make_settings(), SerialWork(data))
    found = run(data, make_settings(), SerialWork(data), verdict, None, None).findings
    found.effects = {name: found.effects[name] for name in data.names if name in found.effects}
    return found


@pytest.mark.parametrize("seed", [3, 6, 8])
def test_each_shape_gets_its_direction_and_size(seed):
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, (ROWS, 6))
    parts = [2 * x[:, 0], -np.exp(x[:, 1]), -2 * x[:, 2] ** 2, 2 * abs(x[:, 3]), np.sin(7 * x[:, 4]), x[:, 5] > 0.3]
    found = found_in(Dataset.of(x, sum(parts) + 0.2 * random.normal(size=ROWS)))
    effects = list(found.effects.values())
    assert [effect.direction for effect in effects] == ["rises", "falls", "peak", "valley", "mixed", "rises"]
    # Smoothing rounds off the tip of the valley.
    assert [effect.size for effect in effects] == pytest.approx([3.6, 2.05, 1.62, 1.75, 2, 1], rel=0.1)
    assert found.interactions == []
    curve = effects[0].curve
    assert [point.value for point in curve] == pytest.approx([2 * (p.at - x[:, 0].mean()) for p in curve], abs=0.08)
    assert all(point.low < point.value < point.high < point.low + 0.2 for point in curve)


def test_a_proxy_does_not_dilute_and_a_correlated_driver_does_not_leak(random):
    x = random.normal(size=(ROWS, 3))
    x[:, 1], x[:, 2] = 0.9 * x[:, 0] + 0.44 * x[:, 1], x[:, 0] + 0.1 * x[:, 2]
    found = found_in(Dataset.of(x, 2 * x[:, 0] - x[:, 1] + 0.2 * random.normal(size=ROWS)))
    spans = np.ptp(np.quantile(x, [0.05, 0.95], axis=0), axis=0)
    assert list(found.effects) == ["x1", "x2"]
    assert [effect.legs[0].change for effect in found.effects.values()] == pytest.approx([2, -1] * spans[:2], rel=0.06)


def test_drivers_that_seldom_part_are_marked(random):
    x = random.normal(size=(ROWS, 3))
    x[:, 1] = x[:, 0] + 0.1 * x[:, 1]
    effects = found_in(Dataset.of(x, x.sum(axis=1) + 0.01 * random.normal(size=ROWS))).effects
    assert [effect.tied_to for effect in effects.values()] == ["x2", "x1", None]


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_units_change_nothing_but_the_figures(random, unit):
    x = random.uniform(1, 2, (200, 2))
    y = x[:, 0] / x[:, 1] + 0.02 * random.normal(size=200)
    plain, scaled = found_in(Dataset.of(x, y)), found_in(Dataset.of(x / unit, y * unit))
    assert scaled.effects["x2"].size == pytest.approx(unit * plain.effects["x2"].size, rel=1e-3)
    assert [pair.formula for pair in scaled.interactions] == [pair.formula for pair in plain.interactions] != []


@pytest.mark.parametrize(
    ("law", "formula"),
    [(lambda a, b: 3 * a / b, "x1/`b c`"), (lambda a, b: a * b, "x1*`b c`"), (lambda a, b: a * np.sin(3 * b), None)],
)
def test_a_pair_is_listed_and_named_if_it_is_a_ratio_or_product(random, law, formula):
    x = random.uniform(1, 4, (ROWS, 3))
    y = law(x[:, 0], x[:, 1]) + x[:, 2] ** 2 + 0.2 * random.normal(size=ROWS)
    (pair,) = found_in(Dataset.of(x, y, ["x1", "b c", "x3"])).interactions
    assert (pair.inputs, pair.formula) == (["x1", "b c"], formula)
    assert pair.column is None if formula is None else pair.column.endswith(f"={formula}")
    low, _, high = (np.polyfit(each.at, each.values, 1)[0] for each in pair.slices)
    assert [low, high] == pytest.approx([law(1, pair.slices[at].given) for at in (0, 2)], abs=0.2)


def test_a_pure_interaction_has_no_direction(random):
    x = random.uniform(-1, 1, (ROWS, 2))
    found = found_in(Dataset.of(x, x[:, 0] * x[:, 1] + 0.05 * random.normal(size=ROWS)))
    assert [(effect.direction, effect.legs) for effect in found.effects.values()] == [("mixed", [])] * 2
    assert found.interactions[0].strength > 0.9


def test_three_drivers_that_act_only_together_are_three_pairs(random):
    x = random.choice([-1.0, 1.0], (ROWS, 3)) * random.uniform(1, 2, (ROWS, 3))
    found = found_in(Dataset.of(x, x.prod(axis=1)))
    assert sorted(sorted(pair.inputs) for pair in found.interactions) == [["x1", "x2"], ["x1", "x3"], ["x2", "x3"]]


def test_a_wild_cell_bends_no_curve(random):
    x = random.uniform(0, 1, (200, 2))
    y = x[:, 0] - x[:, 1] + 0.05 * random.normal(size=200)
    y[3], x[5, 0] = 40, 1e6
    assert [each.size for each in found_in(Dataset.of(x, y)).effects.values()] == pytest.approx([0.9, 0.9], rel=0.1)


@pytest.mark.parametrize(("rare", "top", "size"), [(5.7, "b", 5), (15, "d", 15)])
def test_a_rare_level_sets_the_size_only_if_it_surely_stands_apart(random, rare, top, size):
    codes = np.append(random.integers(3, size=ROWS - 3), [3, 3, 3])
    y = np.array([0, 5, 2, rare])[codes] + random.normal(size=ROWS)
    effect = found_in(Dataset(1.0 * codes[:, None], y, (Input("c", "category", tuple("abcd")),))).effects["c"]
    assert (effect.direction, [point.at for point in effect.curve]) == ("levels", list("abcd"))
    assert (effect.legs[0].start, effect.legs[0].end, effect.size) == ("a", top, pytest.approx(size, rel=0.1))


def test_gaps_and_a_dates_cycles_are_aspects(random):
    x = np.asfortranarray([19_000.0 + np.arange(ROWS), random.normal(size=ROWS)]).T
    gaps = (random.random(x.shape) < 0.3) & [False, True]
    y = 3.0 * ((x[:, 0] + 3) % 7 == 6) + np.where(gaps[:, 1], 2, x[:, 1]) + 0.3 * random.normal(size=ROWS)
    inputs = (Input("day", cycles=("season", "weekday")), Input("dose"))
    day, dose = found_in(Dataset(np.where(gaps, 0, x), y, inputs, gaps=gaps)).effects.values()
    assert (day.curve[0].at[:8], list(day.aspects), day.aspects["weekday"].legs[0].end) == (
        "2022-01-",
        ["weekday"],
        "Sun",
    )
    assert dose.direction == "rises"
    assert dose.aspects["missing"].legs[0].change == pytest.approx(2, abs=0.2)


def test_classes_are_in_probabilities_of_the_positive_one(random):
    x = random.uniform(-2, 2, (2000, 2))
    data = replace(Dataset.of(x, random.random(2000) < 1 / (1 + np.exp(-2 * x[:, 0] - x[:, 1]))), classes=("a", "b"))
    of_b, of_a = found_in(data), found_in(replace(data, positive=0))
    assert [(each.effects["x1"].direction, each.effects["x1"].label) for each in (of_b, of_a)] == [
        ("rises", "b"),
        ("falls", "a"),
    ]
    assert of_b.effects["x1"].size == pytest.approx(0.9, abs=0.05)
    assert of_b.interactions == []


def test_each_of_many_classes_has_a_curve(random):
    x = random.uniform(0, 3, (ROWS, 1))
    y = np.clip(x[:, 0] + 0.2 * random.normal(size=ROWS), 0, 2.9) // 1
    effect = found_in(replace(Dataset.of(x, y), classes=("low", "mid", "top"))).effects["x1"]
    assert {label: each.direction for label, each in effect.by_class.items()} == {
        "low": "falls",
        "mid": "peak",
        "top": "rises",
    }


def test_weights_count_as_repeated_rows_do(random):
    x = random.uniform(0, 1, (ROWS, 2))
    x[:, 1] = x[:, 1] > 0.5
    data = Dataset.of(x, x[:, 0] * (1 + 4 * x[:, 1]) + 0.05 * random.normal(size=ROWS))
    weighted = found_in(replace(data, weights=np.where(x[:, 1], 0.2, 1.8)))
    assert weighted.effects["x1"].size == pytest.approx(0.9 * 1.4, rel=0.1)


def test_replicated_settings_do_not_make_waves(random):
    x = np.column_stack([np.repeat(random.uniform(0, 1, 60), 10), np.tile(np.arange(10.0), 60)])
    y = 3 * x[:, 0] + x[:, 1] / 5 + np.repeat(0.5 * random.normal(size=60), 10) + 0.05 * random.normal(size=ROWS)
    effect = found_in(Dataset.of(x, y)).effects["x1"]
    assert effect.direction == "rises"
    assert effect.size_high - effect.size_low > 0.4


def test_without_drivers_there_is_nothing_to_say(random):
    found = found_in(Dataset.of(random.normal(size=(30, 2)), random.normal(size=30)))
    assert (found.effects, found.interactions) == ({}, [])


def test_an_effect_that_lies_beyond_the_percentiles_is_told(random):
    x = random.uniform(0, 1, (300, 1))
    found = found_in(replace(Dataset.of(x, x[:, 0] > np.quantile(x, 0.96)), classes=("ok", "bad")))
    effect = found.effects["x1"]
    assert (effect.direction, effect.size < 0.2, found.warnings) == ("rises", True, [])
    assert effect.legs[0].change == pytest.approx(1, abs=0.1) and effect.legs[0].change <= effect.legs[0].high <= 1


def test_a_pair_that_is_the_column_of_another_factor_is_not_listed(random):
    x = np.array([(a, b, a * b) for a in (-1.0, 1.0) for b in (-1.0, 1.0)] * 4)
    found = found_in(Dataset.of(x, 11 * x[:, 0] + 6 * x[:, 1] + x[:, 2] + 0.7 * random.normal(size=len(x))))
    assert {"x1", "x2"} <= set(found.effects)
    assert found.interactions == []


def test_two_classes_get_the_odds_ratios_of_their_law(random):
    a, b, level = *random.uniform(-1, 1, (2, 4000)), random.integers(3, size=4000)
    y = 1.0 * (random.logistic(size=4000) < 1.5 * a - b + (level == 1))
    inputs = Input("a"), Input("b"), Input("c", "category", ("p", "q", "r"))
    data = Dataset(np.asfortranarray(np.c_[a, b, level]), y, inputs, classes=("no", "yes"))
    chances, design = 1 / (1 + np.exp(b - 1.5 * a - (level == 1))), np.c_[a, b, level[:, None] == np.arange(3)]
    errors = np.linalg.inv(design.T * chances * (1 - chances) @ design).diagonal()[:2] ** 0.5
    for positive, sign in (1, 1), (0, -1):
        odds = [effect.odds_ratio for effect in found_in(replace(data, positive=positive)).effects.values()]
        assert np.log([each.value for each in odds]) == pytest.approx([2.7 * sign, -1.8 * sign, 1], abs=0.25)
        # The band also allows for a curve that the rows do not show, which a logistic regression rules out.
        widths = np.array([np.log(each.high / each.low) / 2 for each in odds[:2]])
        assert widths / (1.645 * 1.8 * errors) == pytest.approx([1.3, 1.3], abs=0.15)
