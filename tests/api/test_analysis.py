import re
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import varimp_tui as varimp
from tests.runs.support import BRIEF, table
from varimp_tui.api.prediction import predict_table
from varimp_tui.api.result import Result
from varimp_tui.core.paths import runs_folder
from varimp_tui.core.results.symbolic import Model


@pytest.fixture(scope="module")
def result():
    return varimp.analyze(table(), target="y", **BRIEF)


def with_formulas(result, *formulas):
    models = [
        Model(formula=formula, complexity=3, size=2, error=0.1, variables=re.findall(r"x\d", formula))
        for formula in formulas
    ]
    search = result.report.symbolic.model_copy(update={"chosen": models[0], "ensemble": models})
    return Result(result.report.model_copy(update={"symbolic": search}), result.stored)


def test_the_result_names_the_drivers(result):
    assert set(result.drivers) == {"x1", "x2"}
    assert result.importance["input"].to_list()[:2] == result.drivers
    assert result.importance["role"].to_list()[:2] == ["driver", "driver"]
    assert result.importance["forest.shuffle"].sum() == pytest.approx(100)
    assert result.formula in repr(result)
    assert not runs_folder().exists()


@pytest.mark.parametrize("frame", [dict, pl.DataFrame, pd.DataFrame])
@pytest.mark.parametrize("model", [None, "forest", "formula"])
def test_both_models_predict_from_any_table(result, frame, model):
    rows = frame({name: np.array([1.5, 2.5]) for name in ("x4", "x3", "x2", "x1")})
    assert result.predict(rows, model) == pytest.approx([6.75, 18.75], abs=4)


def test_the_forest_flags_rows_outside_its_range(result):
    rows = {name: np.array([2.0, 2.0]) for name in ("x2", "x3", "x4")} | {"x1": np.array([2.0, 50.0])}
    with pytest.warns(UserWarning, match="1 row lies outside"):
        predicted = result.predict_table(rows)
    assert predicted.columns == ["prediction", "outside"]
    assert predicted["outside"].to_list() == [False, True]


def test_a_formula_needs_only_its_own_columns_and_leaves_gaps_where_undefined(result):
    formulas = with_formulas(result, "log(x1)", "x1 - 1", "x1 - 2")
    predicted, notes = predict_table(formulas, {"x1": np.array([2.0, -1.0, 9.0])}, "formula")
    assert predicted.columns == ["prediction", "low", "high", "outside"]
    assert predicted.row(1) == (None, None, None, True)
    assert predicted["low"][0] < predicted["prediction"][0] == np.log(2) < predicted["high"][0]
    assert predicted["outside"].to_list() == [False, True, True]
    assert any("undefined on 1 row" in note for note in notes)


def test_a_column_that_only_the_band_needs_may_be_absent(result):
    predicted, notes = predict_table(with_formulas(result, "2*x1", "x1 + x3"), {"x1": np.array([2.0, 2.5])}, "formula")
    assert predicted.row(0) == (4.0, None, None, False)
    assert "also need x3" in notes[-1]


def test_rows_that_are_alike_are_close(result, monkeypatch):
    near = result.proximity({name: np.array([1.2, 1.21, 2.9]) for name in ("x1", "x2", "x3", "x4")})
    assert near[0, 0] == 1 >= near[0, 1] > 0.5 > near[0, 2]
    assert result.proximity().shape == (120, 120)
    monkeypatch.setattr("varimp_tui.api.prediction.free_memory", lambda: 1000)
    with pytest.raises(varimp.VarimpError, match="120 rows would not fit"):
        result.proximity()


def test_a_tree_is_drawn_with_the_path_of_a_row(result):
    assert "x1" in result.tree(depth=8)
    assert result.tree(row=3) != result.tree() != result.tree(1)
    with pytest.raises(varimp.VarimpError, match="no training row 120"):
        result.tree(row=120)


def test_bad_input_raises_the_public_error():
    forest = varimp.analyze(table(), "y", methods=["forest"], trees=5)
    assert (forest.drivers, forest.formula) == ([], None)
    for attempt, message in [
        (lambda: forest.predict(table(), "formula"), "no formula.*symbolic among the methods"),
        (lambda: forest.predict(table(), "forrest"), 'Did you mean "forest"'),
        (lambda: forest.predict({"x1": np.ones(2)}), "x2"),
        (lambda: varimp.analyze(table(), "y", tres=5), 'Did you mean "trees"'),
    ]:
        with pytest.raises(varimp.VarimpError, match=message):
            attempt()


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import numpy, varimp_tui as varimp\n"
        "print('started')\n"
        "columns = {f'x{n}': numpy.random.default_rng(n).random(6000) for n in range(10)}\n"
        "columns['y'] = columns['x3'] ** 2 + columns['x4'] / 2\n"
        "result = varimp.analyze(columns, 'y', methods=['forest'], trees=4, workers=2)\n"
        "print(result.importance['input'][0])\n"
    )
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True).split() == ["started", "x3"]
