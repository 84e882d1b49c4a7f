import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.text import Text

from varimp_tui.views.layout.figures import aligned, brief, duration, number, p_value, r_squared, with_interval
from varimp_tui.views.layout.lines import clip, shorten, shorten_all


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (13.94, "13.9"), (9.996, "10.0"), (12345.6, "12,346"), (6.674e-11, "6.67e-11"), (math.nan, "–")],
)
def test_numbers(value, text):
    assert number(value) == text


def test_other_figures():
    assert [brief(value) for value in (100.0, 2.5, 2007, 1e30)] == ["100", "2.5", "2007", "1e30"]
    assert aligned([120.04, 13.0, 9.87]) == ["120.04", "13.00", "9.87"]
    assert [r_squared(value) for value in (0.9748, 0.9998, 1.0, -1e-9)] == ["0.975", "0.99980", "1.000", "0.000"]
    assert [p_value(p) for p in (1e-9, 0.04)] == ["<0.001", "0.040"]
    assert [duration(seconds) for seconds in (0.42, 59.7, 7830)] == ["0.4 s", "1 min 00 s", "2 h 10 min"]


@given(st.text(), st.integers(1, 30))
def test_a_shortened_name_fits_and_cannot_steer_the_terminal(name, width):
    short = shorten(name, width)
    assert cell_len(short) <= width
    assert not set(short) & set("\x1b\n\r\x07\x9b")


def test_long_names_are_cut_where_they_are_alike():
    names = [f"{start}_of_the_whole_population_2013" for start in ("income_female", "income_male")]
    assert len(set(shorten_all(names, 14))) == 2
    assert shorten_all(["temperature_sensor_1", "temperature_sensor_2"], 9) == ["temp…or_1", "temp…or_2"]


@pytest.mark.parametrize(("width", "shown"), [(12, "x1 + 111.4e3"), (11, "x1 + …"), (7, "x1 + …"), (3, "x1…")])
def test_a_cut_number_is_left_out(width, shown):
    assert clip(Text("x1 + 111.4e3"), width).plain == shown


@pytest.mark.parametrize(
    ("figures", "digits", "texts"),
    [
        ((2.834, 2.761, 2.907), (1, 2), ["2.83", "2.76", "2.91"]),
        ((12_345, 9_100, 15_600), (1, 2), ["12,000", "9000", "16,000"]),
        ((5.56e-4, -0.0025, 0.00361), (2, 0), ["0.0006", "-0.0025", "0.0036"]),
        ((2.0, 2.0 - 1e-13, 2.0 + 1e-13), (1, 2), ["2.0000", "2.0000", "2.0000"]),
    ],
)
def test_a_value_and_its_interval_have_one_decimal_that_tells_them_apart(figures, digits, texts):
    assert with_interval(*figures, *digits) == texts
