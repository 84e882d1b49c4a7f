import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tests.views.samples import drawn
from varimp_tui.views.charts.plots import Axis, Plot, Scale, Series
from varimp_tui.views.charts.shades import heat_map, picture
from varimp_tui.views.charts.terminal import Bar, bar_chart, chart, column_chart
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.themes import shipped_themes
from varimp_tui.views.table.columns import spark

LOOK = Look()


def canvas(lines):
    """What stands to the right of the upright axis, top row first."""
    margin = next(line for line in lines if "└" in line).index("└")
    return [line[margin + 1 :] for line in lines if line[margin : margin + 1] in ("│", "┤")]


def axis_length(lines):
    return len(next(line for line in lines if "└" in line).partition("└")[2])


def spots(lines, mark):
    return [(row, at) for row, line in enumerate(canvas(lines)) for at, cell in enumerate(line) if cell == mark]


@given(st.lists(st.floats(0, 100), min_size=1, max_size=25).filter(lambda v: max(v) > 1e-6), st.integers(30, 160))
def test_each_bar_has_its_own_row_and_its_true_length(values, width):
    lines = drawn(bar_chart([Bar(f"x{at}", value, "") for at, value in enumerate(values)], LOOK, ""), width)
    assert [line.split()[0] for line in lines[: len(values)]] == [f"x{at}" for at in range(len(values))]
    for row, value in zip(canvas(lines), values, strict=True):
        assert row.count("▇") == pytest.approx(value / max(values) * axis_length(lines), abs=0.501)


def test_whiskers_stand_at_the_quartiles():
    lines = drawn(bar_chart([Bar("a", 100, ""), Bar("b", 50, "", (30, 80))], LOOK, ""), 105)
    assert axis_length(lines) == 100
    assert canvas(lines)[1] == "▇" * 29 + "├" + "▇" * 20 + "─" * 29 + "┤"


def test_short_of_rows_bars_are_left_out_and_counted_rather_than_merged():
    bars = [Bar(f"x{at}", 100 - at, "") for at in range(50)]
    lines = drawn(bar_chart(bars, LOOK, ""), 60, 10)
    assert (len(lines), len(canvas(lines)), lines[-1]) == (10, 7, "and 43 more")
    scrolled = drawn(bar_chart(bars, LOOK, "", cursor=49), 60, 10)
    assert scrolled[6].startswith("▸ x49")
    assert scrolled[-1] == "44–50 of 50"


def test_bars_start_in_one_column_whatever_the_width_of_the_names():
    lines = drawn(bar_chart([Bar("温度", 2, "2"), Bar("flow", 1, "1"), Bar("é\x1b", 1, "1")], LOOK, ""))
    assert len({cell_len(line.partition("│")[0]) for line in lines[:3]}) == 1


def test_points_and_ticks_lie_where_their_values_are():
    lines = drawn(chart(Plot([Series([0, 25, 100], [0, 50, 100], "points")]), LOOK), 106, 13)
    assert spots(lines, "●") == [(0, 100), (5, 25), (10, 0)]
    assert lines[-1].split() == ["0", "20", "40", "60", "80", "100"]
    assert lines[-2].partition("└")[2][40] == "┬"


def test_the_cursor_has_a_line_through_it_and_so_needs_no_colour():
    lines = drawn(chart(Plot([Series([0, 25, 100], [0, 50, 100], "points")]), LOOK, cursor=(25, 50)), 106, 13)
    assert spots(lines, "┊") == [(row, 25) for row in range(11) if row != 5]


def test_an_exact_model_has_a_place_at_the_foot_of_a_log_axis():
    lines = drawn(chart(Plot([Series([1, 2, 3], [1, 1e-4, 0], "points")], y=Axis(log=True)), LOOK), 60, 13)
    assert [row for row, _ in spots(lines, "●")] == [0, 8, 10]
    assert lines[10].split()[0] == "0"


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(
    "values", [[], [np.nan], [np.inf, 1.0], [0.0, 0.0], [5.0], [1e-300, 1e300], [-1.7e308, 1.7e308], [1e9, 1e9 + 1e-3]]
)
def test_any_values_can_be_drawn(values, log):
    series = [Series(values, values, shape) for shape in ("cloud", "line", "linked")]
    assert len(drawn(chart(Plot(series, Axis(log=log), Axis(log=log)), LOOK, (np.nan, 1e99)), 60, 12)) == 12


@given(st.floats(-1e12, 1e12), st.integers(-30, 30), st.floats(1e-6, 1e3), st.integers(2, 10))
def test_ticks_differ_and_say_the_value_at_their_place(centre, power, span, most):
    low = centre * 10.0**power
    high = low + span * max(abs(low), 10.0**power)
    ticks = Scale(Axis(), np.array([low, high])).ticks(most)
    assert len({tick.label for tick in ticks}) == len(ticks) >= 2
    for tick in ticks:
        assert (float(tick.label.replace(",", "")) - low) / (high - low) == pytest.approx(tick.place, abs=1e-6)


def test_a_large_cloud_keeps_its_one_outlier():
    x = np.random.default_rng(0).random(200_000)
    y = np.where(np.arange(len(x)) == 77, 100.0, x)
    assert len(canvas(drawn(chart(Plot([Series(x, y, "cloud")]), LOOK)))[0].strip()) == 1


def test_a_histogram_has_heights_in_proportion_and_shows_a_lone_row():
    rows = canvas(drawn(column_chart([800, 400, 0, 1], (0, 1), "x", LOOK), 45, 12))
    assert ["".join(row.ljust(40)[10 * at] for row in rows).strip() for at in range(4)] == ["█" * 8, "█" * 4, "", "▁"]
    assert spark([700, 400, 0, 1]) == "▇▄ ▁"
    assert spark([1, 1, 0, 0, 7, 7], 3) == "▁ ▇"


def test_a_heat_map_tells_sign_and_strength_without_colour():
    values = np.array([[1, -0.9, 0.0], [-0.9, 1, 0.5], [0.0, 0.5, 1]])
    view = heat_map(["a", "b", "c"], values, Look(gradients=False))
    assert drawn(view)[2].split() == ["2", "b", "-.90", "1", ".50"]
    assert drawn(view, 11)[2] == "2 b ==██▒▒"


def test_a_heat_map_shades_by_strength():
    values = np.array([[1, 0.5], [0.5, 0.0]])
    lines = heat_map(["a", "b"], values, Look(shipped_themes()["dark"].palette)).lines(40)
    shades = [span.style.split()[-1] for line in lines[1:3] for span in line.spans if " on " in span.style]
    assert shades[0] > shades[1] == shades[2] > shades[3]


def test_short_of_lines_a_heat_map_puts_two_rows_on_each():
    view = heat_map([f"x{at}" for at in range(1, 26)], np.eye(25), Look(shipped_themes()["dark"].palette))
    lines = drawn(view, 76, 16)
    assert lines[1].split() == ["1", "x1", "2", "x2", "▀" * 50]
    assert lines[-2].split()[1] == "x25"


def test_a_picture_has_two_pixels_in_a_cell_and_an_ascii_form():
    values = np.array([[0.0, 1.0], [1.0, 1.0]])
    (line,) = picture(values, LOOK).lines(8, 1)
    assert (line.plain, [span.style for span in line.spans]) == ("▀▀", ["#000000 on #ffffff", "#ffffff on #ffffff"])
    assert drawn(picture(values, Look(ascii=True)), 8, 2) == ["  @@", "@@@@"]
    assert drawn(picture(np.ones((100, 400)), Look(ascii=True), limits=(0, 1)), 40) == ["@" * 40] * 5
