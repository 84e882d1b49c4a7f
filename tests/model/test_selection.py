from itertools import product

import numpy as np
import pytest
from scipy.special import expit

from tests.verdict.tables import draws, table, verdict_on
from varimp_tui.data.dataset import Dataset
from varimp_tui.model.sample import rows_of
from varimp_tui.model.selection import searched, selected

pytestmark = pytest.mark.filterwarnings("error")
A, B, C, NOISE, JITTER = draws(400, 5)
RANDOM = np.random.default_rng(1)
DESIGN = np.array(list(product([-1.0, 1.0], repeat=4)))


def selections(data):
    return selected(data, None, searched(data, None), 0.01)


@pytest.mark.parametrize(
    ("y", "reading", "ends"),
    [
        (A + B + NOISE, ("linear", "Normal"), (False, False)),
        (np.exp(A + B + NOISE / 2), ("log", "Normal"), (False, False)),
        (expit(2 * A + B + NOISE / 2), ("logit", "Normal"), (False, False)),
        (1.0 * RANDOM.poisson(np.exp(A + B / 2)), ("log", "Counts"), (False, False)),
        (5.0 + 2 * (A + B + NOISE > 0), ("logit", "Bernoulli"), (False, False)),
        (np.minimum(A + B + NOISE / 3, 1), ("linear", "Normal"), (False, True)),
        (np.maximum(A + B + NOISE / 3, 0), ("linear", "Normal"), (True, False)),
    ],
    ids=["plain", "skewed", "share", "count", "two values", "capped", "floored"],
)
def test_the_evidence_picks_the_scale_and_family_that_made_the_target(y, reading, ends):
    (selection,) = selections(table(y, a=A, b=B, c=C)).values()
    found = selection.fit.problem.reading
    assert (found.name, (bool(found.link.floor), bool(found.link.cap))) == (reading, ends)
    assert list(selection.supports) == [0, 1]


def test_a_target_that_is_often_zero_by_chance_is_a_hurdle_with_drivers_for_each_part():
    found = selections(table((A + JITTER > 0.5) * np.exp(3 + B + NOISE / 5), a=A, b=B, c=C))
    assert {part: list(selection.supports) for part, selection in found.items()} == {"above": [0], "size": [1]}


def test_large_effects_of_a_small_design_do_not_mask_one_another():
    a, b, _, d = DESIGN.T
    y = 70 + 10 * a + 7 * b + 8 * d - 9 * a * b + 8 * a * d + 2 * NOISE[:16]
    assert sorted(verdict_on(Dataset.of(100 + 20 * DESIGN, y)).drivers) == ["x1", "x2", "x4"]


def test_a_main_effect_is_preferred_to_the_interaction_that_it_is_aliased_with():
    a, b, c = DESIGN[:8, 1:].T
    x = np.column_stack([a, b, c, a * b, a * c, b * c, a * b * c])
    found = verdict_on(Dataset.of(x, 60 + 11 * x[:, 3] + 6 * b + NOISE[:8] / 2))
    assert (found.outcome, found.drivers) == ("drivers", ["x4", "x2"])


def test_small_designs_of_noise_seldom_get_a_driver():
    named = (selections(Dataset.of(DESIGN, y))[None].supports for y in draws(16, 100))
    assert sum(map(bool, named)) <= 3


def test_a_dozen_rare_rows_that_inputs_tell_apart_are_not_nothing():
    x = draws(300, 9)
    odds = 2 * x[0] + 1.5 * x[1] + 1.2 * x[8]
    found = verdict_on(Dataset.of(x[:8].T, odds >= np.sort(odds)[-12]))
    assert found.outcome == "drivers"
    assert "x1" in found.drivers and set(found.drivers) <= {"x1", "x2"}


def test_two_readings_of_a_corner_give_way_to_its_sources():
    corner = 1.0 * ((A > 0) & (B < 0.3))
    data = table(corner + C / 2 + NOISE / 10, one=corner + JITTER / 9, two=corner + JITTER[::-1] / 9, a=A, b=B, c=C)
    assert sorted(verdict_on(data).drivers) == ["a", "b", "c"]


def test_cases_that_look_alike_all_count_and_a_table_pasted_twice_counts_once():
    x = np.where(np.arange(400) % 3, [A, B], 0.0)
    crowded = Dataset.of(x.T, NOISE > 1)
    twice = Dataset.of(np.tile(x, 2).T, np.tile(NOISE > 1, 2))
    assert [len(rows_of(data).kept) for data in (crowded, twice)] == [400, 400]


def test_a_family_with_rare_values_counts_in_full_but_a_stretch_that_came_twice_does_not():
    def kept(rows):
        return len(rows_of(Dataset.of(np.c_[A, B][rows], NOISE[rows])).kept)

    assert kept([*range(400), *[7] * 6, *[9] * 4]) == 410
    assert kept([*range(400), *range(100)]) == 400
