import numpy as np
import pytest

from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.infer.table import read_table
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.expression.export import export
from varimp_tui.syntax.parser import parse

RANDOM = np.random.default_rng(2)
MEASURED, OTHER = RANDOM.uniform(10, 60, (2, 100)).round(1)
SCALE, SKEWED = RANDOM.integers(1, 6, 100), RANDOM.lognormal(4, 1.3, 100).round()


def with_cells(values, cells):
    return np.concatenate([np.array(cells, values.dtype), values[len(cells) :]])


def gaps_in(columns, **settings):
    return np.flatnonzero(read_table(columns, make_settings(settings)).missing("a")).tolist()


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (MEASURED, [-9999]),
        (MEASURED, [9999, -9999]),
        (MEASURED, [-999.25]),
        (MEASURED, [-200] * 4),
        (MEASURED, [1e30]),
        (SCALE, [97, 98, 99, 99]),
        (SCALE, [-9, -8]),
        (SKEWED, [-99]),
        (SKEWED, [99999] * 3),
    ],
)
def test_a_code_is_missing_unless_the_column_is_said_to_be_numbers(values, codes):
    columns = {"a": with_cells(values, codes), "b": OTHER}
    assert gaps_in(columns) == list(range(len(codes)))
    assert gaps_in(columns, kind="a=number") == []


@pytest.mark.parametrize(
    "values",
    [
        with_cells(SKEWED, [9999]),
        with_cells(MEASURED, [99]),
        with_cells(SCALE, [8]),
        np.resize([-100, 0, 100], 100),
        np.resize([90, 95, 96, 99], 100),
        np.resize([-1000, 0, 1, 2, 3], 100),
    ],
)
def test_a_value_that_may_be_real_stays(values):
    assert gaps_in({"a": values, "b": OTHER}) == []


def test_a_far_value_stays_if_its_row_agrees_but_not_for_another_code():
    far = with_cells(MEASURED, [999])
    assert gaps_in({"a": far, "b": 2 * far + OTHER}) == []
    assert gaps_in({"a": far, "b": with_cells(2 * MEASURED + OTHER, [999])}) == [0]


def test_a_code_within_the_range_is_known_by_the_same_rows_of_other_columns():
    wide = 20 * MEASURED - 700
    assert gaps_in({"a": with_cells(wide, [-200] * 4), "b": with_cells(OTHER, [-200] * 4)}) == [0, 1, 2, 3]


def test_codes_give_what_blanks_give_in_the_run_and_in_new_rows():
    def run(code):
        y = np.append(MEASURED[:-2] + OTHER[:-2], [code, code])
        columns = {"a": with_cells(MEASURED, [code] * 3), "b": OTHER, "y": y}
        found = load(columns, make_settings(target="y", column="c=a/b"))
        new = apply_recipe(found.recipe, {"a": [code, 20], "b": [30, code]})
        return found.data.x.tolist(), found.data.y.tolist(), new.x.tolist(), new.gaps.tolist()

    assert run(-9999) == run(np.nan)


def test_another_far_value_is_only_pointed_out():
    table = read_table({"a": with_cells(MEASURED, [5000]), "b": OTHER}, make_settings())
    assert table.column("a")[0] == 5000 and "--na 5000" in table.notes[0]


def test_the_exports_know_a_learned_code():
    found = load({"a": with_cells(MEASURED, [-9999]), "y": OTHER}, make_settings(target="y"))
    for language in "python", "c", "spreadsheet":
        assert "-9999" in export(parse("2*a"), language, found.data.inputs, found.recipe)
