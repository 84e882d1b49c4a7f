import numpy as np
import pytest

from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.data.prepare.recipe import Recipe
from varimp_tui.data.prepare.training_rows import load

TRAINING = "x;code;y\n1,5;01;1\n2,5;A;2\n-999;A;3\n5;02;5\n3;A;8\n3;01;9\n"


@pytest.fixture
def learn(saved):
    def recipe(content=TRAINING, **settings):
        learned = load(saved(content, "training.csv"), make_settings({"target": "y", "na": "-999", **settings})).recipe
        return Recipe.model_validate_json(learned.model_dump_json())

    return recipe


def test_the_training_rows_come_out_as_they_went_in():
    prepared = load("penguins", make_settings(impute="group-mean", impute_by="species"))
    x = apply_recipe(prepared.recipe, "penguins").x
    assert np.array_equal(np.delete(x, [3, 271], axis=0), prepared.data.x)


def test_another_dialect_and_order_with_no_target(learn, saved):
    recipe = learn(separator="semicolon", decimal="comma")
    new = apply_recipe(recipe, saved("CODE,extra,x\n2,a,1.234\n,,\n1,b,-999\n"))
    assert new.x.tolist() == [[1.234, 2], [3, 1], [3, 0]]
    assert "Filled 3 missing cells" in new.notes[-1]


def test_the_flags_of_the_run_are_tried_when_guessing_fails(learn, saved):
    x, *_ = apply_recipe(learn(decimal="comma"), saved("x;code\n1,234;A\n"))
    assert x.tolist() == [[1.234, 1]]


def test_only_needed_columns_must_be_there(learn, saved):
    assert apply_recipe(learn(), saved("x\n7\n\n9\n"), needed=["x"])[0].tolist() == [[7, 1], [3, 1], [9, 1]]
    assert len(apply_recipe(learn(), {"other": [1, 2]}, needed=[])[0]) == 2
    with pytest.raises(DataError, match=r'lacks: "code"\. Did you mean "codes"'):
        apply_recipe(learn(), {"x": [1], "codes": ["A"]})


def test_an_unseen_category_is_named(learn):
    notes = apply_recipe(learn(), {"x": [1], "code": ["Z"]}).notes
    assert '"code" holds "Z", which the run never saw' in notes[0]


def test_words_in_place_of_numbers_are_refused(learn):
    with pytest.raises(DataError, match='"x" should hold numbers'):
        apply_recipe(learn(), {"x": ["high"], "code": ["A"]})


def test_files_with_no_header_are_matched_by_position(learn, saved):
    recipe = learn("9 1.5 2\n7 2.5 4\n8 0.5 3\n", target="x1")
    assert apply_recipe(recipe, saved("5 6\n"))[0].tolist() == [[5, 6]]
    assert apply_recipe(recipe, saved("4 5 6\n"))[0].tolist() == [[5, 6]]


def test_dates_may_be_written_another_way(learn):
    recipe = learn("day,y\n20/01/1970,1\n21/01/1970,2\n25/01/1970,4\n", inputs="day")
    assert apply_recipe(recipe, {"day": ["01/02/1970"]})[0].tolist() == [[31]]
    assert apply_recipe(recipe, {"day": ["1970-02-01"]})[0].tolist() == [[31]]


def test_the_runs_layout_holds_only_for_a_file_that_has_it(learn, saved):
    top = "made by:me\n5:6\nx:y\nabout:this\n"
    recipe = learn(top + "1:2\n2:5\n4:3\n", separator=":", skip_lines=2, header_rows=2)
    for content in top + "7:1\n8:1\n", "x,y\n7,1\n8,1\n", "x;y\n7;1\n8;1\n":
        assert apply_recipe(recipe, saved(content)).x.tolist() == [[7], [8]]
    with_units = learn("x,y\nabout,1\n1,2\n2,5\n4,3\n", header_rows=2)
    for content in "x,y\nabout,this\n7,1\n8,1\n", "x,y\n7,1\n8,1\n":
        assert apply_recipe(with_units, saved(content)).x.tolist() == [[7], [8]]


def test_bad_lines_are_skipped_as_in_the_run_and_short_ones_still_count(learn, saved):
    recipe = learn(skip_bad_lines=True)
    assert apply_recipe(recipe, saved("x;code\n1;A\n2;A;3;4\n5;A\n6;A\n")).x[:, 0].tolist() == [1, 5, 6]
    assert apply_recipe(recipe, saved("x;code\n1;A\n2\n5;A\n6;A\n")).x[:, 0].tolist() == [1, 2, 5, 6]
