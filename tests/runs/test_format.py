"""A folder of each format must open in every later release. Mend the code, never the fixture."""

import io
import json
import runpy
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from varimp_tui.cli.main import main
from varimp_tui.core.messages import without
from varimp_tui.core.results.report import FORMAT, DataReport
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.export import export
from varimp_tui.runs.data import StoredRun
from varimp_tui.runs.folder import RunFolder
from varimp_tui.runs.upgrade import stored_notes
from varimp_tui.syntax.parser import parse

FIXTURES = Path(__file__).parents[1] / "fixtures"
NUMBERS = [f"format-{number}/numbers" for number in range(1, FORMAT + 1)]
CLASSES = [f"format-{number}/classes" for number in range(2, FORMAT + 1)]
LOGS = [f"format-{number}/log" for number in range(3, FORMAT + 1)]


@pytest.fixture(params=[*NUMBERS, *CLASSES, *LOGS])
def stored(request, tmp_path):
    return shutil.copytree(FIXTURES / request.param, tmp_path / "stored")


@pytest.fixture
def varimp(stored, capsys):
    def command(name, *words, status=0):
        with pytest.raises(SystemExit) as exited:
            main([name, str(stored / "run"), *map(str, words)])
        output, errors = capsys.readouterr()
        assert exited.value.code == status, errors
        return errors if status else output

    return command


def holds(shown, expected):
    """Whether it has all that was expected, and perhaps further keys."""
    if isinstance(expected, dict):
        return all(holds(shown.get(key), value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(shown) == len(expected) and all(map(holds, shown, expected))
    return shown == expected


def test_it_is_shown_as_it_was(varimp, stored):
    expected = json.loads((stored / "shown.json").read_text())
    assert holds(json.loads(varimp("show", "--json")), expected)
    answer = varimp("show")
    assert "flow rate" in answer
    assert ("Share" if expected["format"] >= 3 else "Adds") in answer


@pytest.mark.parametrize("form", ["html", "markdown", "csv", "json", "python", "latex"])
def test_it_is_exported(varimp, form):
    assert "heat" in varimp("export", "--format", form)


@pytest.mark.parametrize("model", ["default", "forest", "formula"])
def test_it_predicts_as_it_did(varimp, stored, model):
    expected, flags = pl.read_csv(stored / f"{model}.csv"), ["--model", model] * (model != "default")
    predicted = pl.read_csv(io.StringIO(varimp("predict", stored / "table.csv", *flags)))
    assert_frame_equal(predicted.select(expected.columns), expected, rel_tol=1e-9)


@pytest.mark.parametrize(
    "stored", [f"{each.parent.name}/typed" for each in sorted(FIXTURES.glob("*/typed"))], indirect=True
)
@pytest.mark.parametrize("model", ["forest", "formula"])
def test_it_keeps_the_meaning_that_it_was_fitted_with_from_every_source(varimp, stored, model):
    expected, table = pl.read_csv(stored / f"{model}.csv"), pl.read_parquet(stored / "table.parquet")
    predicted = pl.read_csv(io.StringIO(varimp("predict", stored / "table.parquet", "--model", model)))
    assert_frame_equal(predicted.select(expected.columns), expected, rel_tol=1e-12)
    # Before format 3, a single-precision float meant all the digits of its exact value.
    is_exact = json.loads((stored / "shown.json").read_text())["format"] < 3
    table.to_pandas().astype({"open": int, "dose": float if is_exact else "float32"}).to_csv(
        stored / "table.csv", index=False
    )
    predicted = pl.read_csv(io.StringIO(varimp("predict", stored / "table.csv", "--model", model)))
    assert_frame_equal(predicted.select(expected.columns), expected, rel_tol=1e-12)


@pytest.mark.parametrize("stored", ["format-1/typed", "format-2/typed"], indirect=True)
def test_its_exports_keep_that_meaning_too(stored):
    run, table = StoredRun(RunFolder(stored / "run")), pl.read_parquet(stored / "table.parquet")
    tree = parse('at + born + took + 1e9*dose + (open == "true")')
    (stored / "model.py").write_text(export(tree, "python", run.data.inputs, run.recipe))
    expected = evaluate(tree, apply_recipe(run.recipe, table).x, run.data.inputs)
    assert runpy.run_path(str(stored / "model.py"))["predict"](table) == pytest.approx(expected, abs=1e-5)


def test_its_rows_are_explained(varimp, stored):
    positive = json.loads((stored / "shown.json").read_text())["data"].get("positive")
    expected = pl.read_csv(stored / "default.csv")[f"p_{positive}" if positive else "prediction"]
    explained = pl.read_csv(io.StringIO(varimp("explain", stored / "table.csv")))
    assert explained.sum_horizontal().to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-7)


@pytest.mark.parametrize("stored", NUMBERS, indirect=True)
@pytest.mark.parametrize("flags", [[], ["--model", "formula"]])
def test_it_has_intervals(varimp, stored, flags):
    found = pl.read_csv(io.StringIO(varimp("predict", stored / "table.csv", *flags, "--interval", 0.9)))
    observed = pl.read_csv(stored / "table.csv")["output"]
    assert observed.is_between(found["lower"], found["upper"]).mean() > 0.85


@pytest.mark.parametrize("stored", ["format-2/numbers"], indirect=True)
def test_a_run_without_a_model_of_the_drivers_says_so_and_is_not_changed_by_resuming(varimp, stored):
    assert "--model forest" in varimp("predict", stored / "table.csv", "--model", "drivers", status=2)
    expected, resumed = json.loads((stored / "shown.json").read_text()), json.loads(varimp("resume", "--json"))
    assert all(holds(resumed[key], expected[key]) for key in ("verdict", "effects", "conclusion", "holdout"))
    assert varimp("predict", stored / "table.csv") == varimp("predict", stored / "table.csv", "--model", "forest")


@pytest.mark.parametrize("stored", ["format-1/numbers"], indirect=True)
def test_resuming_a_run_without_effects_adds_them_and_a_model(varimp, stored):
    resumed = json.loads(varimp("resume", "--json"))
    assert (resumed["format"], set(resumed["effects"])) == (FORMAT, {"flow rate", "heat", "line"})
    assert varimp("explain", stored / "table.csv").startswith("baseline,") and "drivers" in resumed["intervals"]


def test_an_older_note_quotes_no_cells_in_a_report():
    notes = [
        '"a" holds "ask "Doc"" on line 5, beside "b".',
        '5000 lies far in "a". If so, pass --na=5000.',
        'Read "NA".',
    ]
    older = DataReport.model_validate({"target": "y", "rows": 9, "inputs": ["a", "b"], "notes": notes})
    assert stored_notes(older, notes, ["a", "b"]) == notes
    assert [without(note, "private") for note in stored_notes(older, notes, ["a", "b"])] == [
        '"a" holds "…" on line 5, beside "b".',
        'A value lies far in "a". If so, pass --na=….',
        'Read "NA".',
    ]
    assert type(stored_notes(DataReport.model_validate_json(older.model_dump_json()), notes, [])[0]) is str
