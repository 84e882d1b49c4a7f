"""A folder of format 1 must open in every later release. Mend the code, never the fixture."""

import io
import json
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from varimp_tui.cli.main import main

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.fixture
def varimp(capsys):
    def command(name, *words):
        with pytest.raises(SystemExit) as exited:
            main([name, str(FIXTURE / "run"), *map(str, words)])
        output, errors = capsys.readouterr()
        assert exited.value.code == 0, errors
        return output

    return command


def test_it_is_shown(varimp):
    stored, shown = json.loads((FIXTURE / "run" / "report.json").read_text()), json.loads(varimp("show", "--json"))
    assert shown["status"] == "finished"
    assert shown["importance"] == stored["importance"]
    assert shown["symbolic"]["chosen"]["formula"] == stored["symbolic"]["chosen"]["formula"]
    assert "flow rate" in varimp("show")


@pytest.mark.parametrize("form", ["html", "markdown", "csv", "json", "python", "latex"])
def test_it_is_exported(varimp, form):
    assert "heat" in varimp("export", "--format", form)


@pytest.mark.parametrize("model", ["forest", "formula"])
def test_it_predicts_as_it_did(varimp, model):
    expected = pl.read_csv(FIXTURE / f"{model}.csv")
    predicted = pl.read_csv(io.StringIO(varimp("predict", FIXTURE / "table.csv", "--model", model)))
    assert_frame_equal(predicted.select(expected.columns), expected, rel_tol=1e-9)
