import numpy as np
import pytest

from varimp_tui.core.errors import DataError, UsageError, VarimpError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.infer.table import read_table
from varimp_tui.data.prepare.training_rows import kept, load

NAN = np.nan
GAPPY = {
    "group": ["a", "a", "a", "b", "b", "b", "b"],
    "x": [1, 3, NAN, 10, 20, 90, NAN],
    "only_b": [NAN, NAN, NAN, 1, 2, 4, 8],
    "y": [1, 2, 3, 5, 8, NAN, 13],
}


def prepared(table, **settings):
    return load(table, make_settings({"target": "y", **settings}))


def column(result, name):
    return result.data.x[:, result.data.names.index(name)].tolist()


def random_table(rows=60):
    rng = np.random.default_rng(0)
    return {"a": rng.random(rows), "b": rng.random(rows), "y": rng.random(rows)}


@pytest.mark.parametrize(
    ("settings", "x"),
    [
        ({}, [1, 3, 8.5, 10, 20, 8.5]),
        ({"impute": "median"}, [1, 3, 6.5, 10, 20, 6.5]),
        ({"impute": "group-mean", "impute_by": "group"}, [1, 3, 2, 10, 20, 15]),
        ({"impute": "drop", "exclude": "only_b"}, [1, 3, 10, 20]),
        ({"max_row_missing": 1}, [1, 3, 10, 20, 8.5]),
        ({"max_column_missing": "30%", "max_row_missing": 0}, [1, 3, 10, 20]),
    ],
)
def test_missing_cells(settings, x):
    result = prepared(GAPPY, **settings)
    assert column(result, "x") == x
    assert 'Dropped 1 row with no "y".' in result.notes
    assert result.data.missing is None
    full = make_settings({"target": "y", **settings})
    assert kept(read_table(GAPPY, full), full) == result.data.x.shape


def test_a_column_absent_from_a_group_is_dropped_under_group_means():
    result = prepared(GAPPY, impute="group-mean", impute_by="group")
    assert result.data.names == ["group", "x"]
    assert 'no value in some group of "group": "only_b"' in " ".join(result.notes)


def test_proximity_starts_from_means_and_marks_the_cells():
    result = prepared(GAPPY, impute="proximity")
    assert result.data.x[result.data.missing[:, 1], 1].tolist() == [8.5, 8.5]


def test_held_out_rows_influence_nothing():
    table = {**random_table(), "label": np.array(["p", "q", "q"] * 20)}
    table["a"][::7] = NAN
    first = prepared(table, holdout=0.25)
    held = np.isin(table["y"], first.holdout.y)
    assert (first.data.rows, held.sum()) == (45, 15)
    table["a"][held], table["b"][held], table["label"][held] = 1e6, NAN, "r"
    second = prepared(table, holdout=0.25, max_column_missing=12)
    assert np.array_equal(first.data.x, second.data.x)
    assert first.recipe == second.recipe
    assert np.isfinite(second.holdout.x).all()


def test_the_holdout_respects_groups_and_order():
    table = {**random_table(), "site": np.tile(np.arange(12) * 3, 5)}
    grouped = prepared(table, holdout=0.25, group_by="site")
    assert grouped.data.names == ["a", "b"]
    assert np.bincount(grouped.data.groups).tolist() == [5] * 9
    assert np.bincount(grouped.holdout.groups).tolist() == [5] * 3
    assert np.array_equal(prepared(table, holdout=0.25, ordered=True).holdout.y, table["y"][45:])


def test_awkward_names_are_kept_and_found():
    names = ["N", "E", "lambda", "flow rate", "yield_%", "T [°C]", "=1+1", "a,b", "*", "^x$"]
    table = {name: np.random.default_rng(at).random(9) for at, name in enumerate([*names, "Mass  kg"])}
    assert prepared(table, target=" mass KG").data.names == names
    assert prepared(table, target="E", inputs=["T [°C]", "a,b", "N, fl*"]).data.names == [
        "N",
        "flow rate",
        "T [°C]",
        "a,b",
    ]


def test_set_aside_columns_come_back_by_name_or_kind():
    days = [f"{day}/02/1970" for day in range(1, 21)]
    table = {"id": np.arange(20), "day": days, "who": [f"p{row}" for row in range(20)], **random_table(20)}
    plain = prepared(table, inputs="*")
    assert plain.data.names == ["a", "b"]
    assert 'identifiers or row numbers: "id" and "who"' in plain.notes[0]
    for settings in ({"inputs": "id,day,who"}, {"kind": ["id,day=number", "who=category"], "exclude": "a,b"}):
        back = prepared(table, **settings)
        assert back.data.x[:2].tolist() == [[0, 31, 0], [1, 32, 1]]
        assert "Set aside" not in " ".join(back.notes)
    assert prepared(table, target="id").data.y.tolist() == list(range(20))


def test_a_date_that_could_be_either_way_round_needs_its_format():
    table = {"day": ["01/02/1970", "03/02/1970", "04/02/1970"], **random_table(3)}
    with pytest.raises(DataError, match="--date-format"):
        prepared(table, inputs="day")
    assert column(prepared(table, inputs="day", date_format="%d/%m/%Y"), "day") == [31, 33, 34]


def test_renaming_labels_changes_nothing():
    first, second = (prepared({"c": list(labels), "y": [1, 2, 3, 5, 8, 9]}) for labels in ("abcabc", "zxyzxy"))
    assert np.array_equal(first.data.x, second.data.x)


def test_repeated_rows_get_a_warning_and_a_way_out():
    table = {name: np.tile(values, 5) for name, values in random_table().items()}
    assert "240 of 300 rows repeat" in prepared(table, auto_groups=False).warnings[0]
    assert "pass --group-by y." in prepared(table, auto_groups=False).warnings[0]
    assert np.bincount(prepared(table, group_by="y").data.groups).tolist() == [5] * 60


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (GAPPY, {"target": None}, "with --target"),
        (GAPPY, {"target": "onlyb"}, 'Did you mean "only_b"'),
        (GAPPY, {"target": "group", "task": "regression"}, "holds labels"),
        (GAPPY, {"exclude": "z*"}, "no column matches"),
        (GAPPY, {"impute": "group-mean"}, "--impute-by"),
        (GAPPY, {"impute": "drop"}, "2 rows left"),
        ({"x": [1, 2, 4], "y": [7, 7, 7]}, {}, r"constant \(7 in"),
        ({"x": [1], "y": [7]}, {}, "only 1 row"),
        ({"x": [1, 1, 1], "y": [1, 2, 4]}, {}, 'no usable input.*constant: "x"'),
        ({"x": [1, 2, 4], "y": [NAN] * 3}, {}, "no values"),
        ("nowhere.csv", {}, "no such file"),
    ],
)
def test_a_table_that_cannot_be_modelled_gets_one_line(table, settings, message):
    with pytest.raises(VarimpError, match=message) as caught:
        prepared(table, **settings)
    assert caught.value.exit_status == 2
    assert "\n" not in str(caught.value)


def test_a_limit_is_a_count_or_a_share():
    with pytest.raises(UsageError, match="such as 25%"):
        make_settings(max_row_missing="0.25")


def test_the_thesis_rule_on_the_human_development_data(shared_data):
    settings = {"max_column_missing": 50, "max_row_missing": 30, "impute": "group-mean", "impute_by": "hdi_group"}
    result = prepared(shared_data / "case" / "hdr2014.csv", target="life_expectancy", **settings)
    assert result.data.rows == 170
    assert np.isfinite(result.data.x).all()
    assert len(" ".join(result.notes)) < 700


def test_a_column_may_be_named_by_a_number():
    table = {0: [1, 2, 4, 3], 1: [2, 5, 7, 1]}
    assert load(table, make_settings(target=1)).data.target == "1"


@pytest.mark.parametrize("settings", [{"exclude": "pay"}, {"inputs": "a,b"}])
def test_nothing_of_a_column_that_is_left_out_is_kept_but_its_name(settings):
    pay = [*map(str, range(7001, 7057)), "secret", "<1234", "-99999", "55555555"]
    table = {**random_table(), "pay": pay}
    assert all(cell in " ".join(prepared(table).notes) for cell in pay[-4:])
    found = prepared(table, **settings)
    kept = " ".join([*found.notes, *found.warnings, found.recipe.model_dump_json()])
    assert not any(cell in kept for cell in pay)
