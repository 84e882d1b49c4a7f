import numpy as np
import pytest

from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.training_rows import load

AREA, AGE, NOISE = np.exp(np.random.default_rng(0).normal(size=(3, 200)) / 2)
PRICE = 1000 * AREA / AGE * NOISE**0.3


def with_column(column, price=PRICE, name="other", **settings):
    return load({"area": AREA, "age": AGE, name: column, "price": price}, make_settings(target="price", **settings))


@pytest.mark.parametrize(
    ("column", "words"),
    [(PRICE, "a copy"), ((1.19 * PRICE).round(), "a copy"), (np.log10(PRICE).round(3), "its logarithm")],
)
def test_a_copy_of_the_target_is_set_aside_until_it_is_named(column, words):
    prepared = with_column(column)
    assert prepared.data.names == ["area", "age"] and not prepared.warnings
    assert f'Set aside "other", which restates "price": it is {words}' in prepared.notes[-1]
    named = with_column(column, inputs="area,age,other")
    assert "other" in named.data.names and named.warnings[0].endswith("--exclude other.")


def test_a_ratio_to_another_input_may_be_a_law_and_stays():
    prepared = with_column((PRICE / AREA).round(1))
    assert "other" in prepared.data.names and 'product of the target and "area"' in prepared.warnings[0]


def test_a_copy_of_a_target_with_one_cause_is_known_by_its_name():
    price = 1000 * AREA * NOISE**0.3
    assert "price_eur" not in with_column(0.9 * price, price, "price_eur").data.names


def test_an_exact_law_stays_beside_idle_inputs_and_beside_its_proxies():
    random = np.random.default_rng(1)
    x = random.uniform(1, 9, 200)
    for others in random.normal(size=(3, 200)), x + random.normal(size=(3, 200)):
        table = {"x": x, **dict(zip("abc", others, strict=True)), "y": 3 * x + 2}
        assert "x" in load(table, make_settings(target="y")).data.names


def test_the_users_own_column_is_never_set_aside():
    table = {"area": AREA, "age": AGE, "price": AREA / AGE}
    assert "exact" in load(table, make_settings(target="price", column="exact=area/age")).data.names


def test_other_names_for_the_classes_are_set_aside():
    assert with_column(np.where(PRICE > 1e3, "a", "b"), np.where(PRICE > 1e3, "high", "low")).data.names == [
        "area",
        "age",
    ]


def test_a_strong_driver_is_no_leak():
    prepared = with_column(PRICE * np.roll(NOISE, 1) ** 0.1)
    assert "other" in prepared.data.names and not prepared.warnings
