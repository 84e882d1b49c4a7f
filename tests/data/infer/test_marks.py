"""Numbers with something beside them are read as numbers, and the rest is reported."""

import pytest

from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.data.prepare.training_rows import load

MEASURED = [f"{20 + at * 7 % 13}.{at}" for at in range(20)]


def column_of(cells):
    return "a,y\n" + "".join(f'"{cell}",{at * at % 11}\n' for at, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cell", "value"),
    [("<0.45", 0.45), ("> 500", 500), ("≤-2", -2), ("78.1 b", 78.1), ("143.9#", 143.9), ("12**", 12), ("~7", 7)],
)
@pytest.mark.parametrize("times", [1, 18])
def test_a_marked_number_is_read_and_its_mark_reported(read, cell, value, times):
    table = read(column_of([*MEASURED, *[cell] * times]))
    assert table.numbers("a")[-1] == value and not table.missing("a").any()
    assert any(f'"{cell}" on line 22' in note for note in table.notes)


@pytest.mark.parametrize(
    "labels", [["<=50K", ">50K"], ["1", "2", "3", ">3"], ["<18", "18-64", ">64"], ["1B", "2B", "1M"]]
)
def test_bands_and_grades_stay_labels(read, labels):
    assert read(column_of(labels * 10)).kinds["a"] == "category"


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["250K", "1.3M", "980K", "2.1B"], [250e3, 1.3e6, 980e3, 2.1e9]),
        (["850", "1.2K", "3.4K", "990", "1.2m"] * 4, [850, 1200, 3400, 990, 1.2e6] * 4),
        (["4.2 a", "3.9 ab", "2.2 b", "5.1 a"], [4.2, 3.9, 2.2, 5.1]),
        (["<0.45", "0.5", "0.7", ">500", "3"] * 4, [0.45, 0.5, 0.7, 500, 3] * 4),
        (["$250K", "$1.3M", "($40K)", "$900"], [250e3, 1.3e6, -40e3, 900]),
        (["950", "1.2k", "430", "2.5k"], [950, 1200, 430, 2500]),
        (["300 K", "310 K", "280 K", "295 K"], [300, 310, 280, 295]),
        (["$ 4.50", "$ -", "$ (2.00)", "$ 1,200.00"], [4.5, 0, -2, 1200]),
    ],
)
def test_scales_are_multiplied_out_and_a_ledgers_dash_is_zero(read, cells, values):
    assert read(column_of(cells)).numbers("a").tolist() == pytest.approx(values)


@pytest.mark.parametrize(
    "cells",
    [
        [*map(str, range(1, 29)), "3B"],
        ["1.5K", "6.2M", "80K", "7.7K"] * 4 + ["37B"],
        ["2 h", "3.5 h", "5 h"] * 6 + ["1 d"],
    ],
)
def test_a_letter_that_may_be_no_scale_or_flag_gives_no_number(read, cells):
    table = read(column_of(cells))
    assert table.missing("a")[-1] and f'"{cells[-1]}"' in " ".join(table.notes)


def test_new_rows_are_on_the_scale_of_the_run(saved):
    def new(training, cells):
        recipe = load(saved(column_of(training), "run.csv"), make_settings(target="y")).recipe
        return apply_recipe(recipe, saved(column_of(cells))).x[:, 0].tolist()

    assert new(["250K", "1.3M", "980K", "2M"], ["300K", "400K"]) == [300e3, 400e3]
    assert new(["250K", "130K", "980K", "200K"], ["300K", "400K"]) == [300, 400]


def test_a_long_tail_is_no_code_nor_are_the_levels_of_a_design(read):
    assert not read(column_of(["-5", "0", *["-2.2", "-2.3", "-2.4"] * 6])).notes
    assert not read(column_of([str(round(1.6**at)) for at in range(25)])).notes
