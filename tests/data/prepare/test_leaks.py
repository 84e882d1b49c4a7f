import numpy as np
import pytest

from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.leaks import leak_warnings
from varimp_tui.data.prepare.training_rows import load

AREA, AGE, NOISE = np.exp(np.random.default_rng(0).normal(size=(3, 200)) / 2)
PRICE = 1000 * AREA * NOISE


def warnings_with(column, price=PRICE):
    table = {"area": AREA, "age": AGE, "price_too": column, "price": price}
    return list(leak_warnings(load(table, make_settings(target="price")).data))


@pytest.mark.parametrize(
    ("column", "words"),
    [
        (PRICE, "a copy"),
        ((1.19 * PRICE).round(), "a copy"),
        (np.log10(PRICE).round(3), "its logarithm"),
        ((PRICE / AREA).round(1), 'product with "area"'),
    ],
)
def test_a_column_that_restates_the_target_is_named_with_the_way_out(column, words):
    (warning,) = warnings_with(column)
    assert words in warning
    assert warning.endswith("--exclude price_too.")


def test_other_names_for_the_classes_restate_them():
    (warning,) = warnings_with(np.where(AGE > 1, "a", "b"), np.where(AGE > 1, "high", "low"))
    assert '"price_too" restates' in warning


def test_a_strong_driver_is_no_leak():
    assert warnings_with(PRICE * np.roll(NOISE, 1) ** 0.1) == []
