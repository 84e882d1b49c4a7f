"""A folder of each format must open in every later release. Mend the code, never the fixture."""

import io
import json
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from varimp_tui.cli.main import main


@pytest.fixture(params=["format-1", "format-2"])
def stored(request):
    return Path(__file__).parents[1] / "fixtures" / request.param


@pytest.fixture
def varimp(stored, capsys):
    def command(name, *words):
        with pytest.raises(SystemExit) as exited:
            main([name, str(stored / "run"), *map(str, words)])
        output, errors = capsys.readouterr()
        assert exited.value.code == 0, errors
        return output

    return command


def test_it_is_shown(varimp, stored):
    report, shown = json.loads((stored / "run" / "report.json").read_text()), json.loads(varimp("show", "--json"))
    assert shown["status"] == "finished"
    assert shown["importance"] == report["importance"]
    assert shown["symbolic"]["chosen"]["formula"] == report["symbolic"]["chosen"]["formula"]
    assert "flow rate" in varimp("show")


@pytest.mark.parametrize("form", ["html", "markdown", "csv", "json", "python", "latex"])
def test_it_is_exported(varimp, form):
    assert "heat" in varimp("export", "--format", form)


@pytest.mark.parametrize("model", ["forest", "formula"])
def test_it_predicts_as_it_did(varimp, stored, model):
    expected = pl.read_csv(stored / f"{model}.csv")
    predicted = pl.read_csv(io.StringIO(varimp("predict", stored / "table.csv", "--model", model)))
    assert_frame_equal(predicted.select(expected.columns), expected, rel_tol=1e-9)


def test_its_rows_are_explained(varimp, stored):
    expected, explained = (
        pl.read_csv(stored / "forest.csv"),
        pl.read_csv(io.StringIO(varimp("explain", stored / "table.csv"))),
    )
    assert explained.sum_horizontal().to_numpy() == pytest.approx(
        expected[:, 0 if stored.name == "format-1" else 1].to_numpy()
    )


@pytest.mark.parametrize("stored", ["format-1"], indirect=True)
@pytest.mark.parametrize("model", ["forest", "formula"])
def test_it_has_intervals(varimp, stored, model):
    found = pl.read_csv(io.StringIO(varimp("predict", stored / "table.csv", "--model", model, "--interval", 0.9)))
    assert ((found["lower"] <= found["prediction"]) & (found["prediction"] <= found["upper"])).all()
