import io
import re

import numpy as np
import polars as pl
import pytest

from varimp_tui.runs.catalog import find_run

QUICK = ["--trees", 30, "--cascades", 1, "--workers", 1]


def table(outcome):
    assert outcome.status == 0, outcome.err
    return pl.read_csv(io.StringIO(outcome.out))


def test_effects_intervals_and_contributions_of_a_run(varimp, plant):
    found = varimp("run", plant, "--target", "yield", *QUICK, "--json").json
    assert {name: effect["direction"] for name, effect in found["effects"].items()} == {
        "flow rate": "rises",
        "[bold]T": "rises",
    }
    assert found["effects"]["flow rate"]["size"] == pytest.approx(2.7, rel=0.05)
    assert (found["interactions"], list(found["intervals"])) == ([], ["drivers", "forest", "formula"])
    assert "rises by 2.8" in varimp("show", "last").out
    assert "Change in yield" in varimp("show", "last", "--full").out
    said = re.search(r"yield rises by ([\d.]+) \(90%", varimp("export", "last", "--format", "markdown").out)
    assert float(said[1]) == pytest.approx(found["effects"]["flow rate"]["size"], abs=0.01)
    assert 'class="band primary"' in varimp("export", "last", "--format", "html").out
    assert table(varimp("export", "last", "--format", "csv"))["direction"].to_list() == ["rises", "rises", None]

    wide, narrow = (table(varimp("predict", "last", plant, "--interval", level)) for level in (0.9, 0.5))
    assert (wide["lower"] < narrow["lower"]).all() and (narrow["upper"] < wide["upper"]).all()
    assert ((narrow["lower"] <= narrow["prediction"]) & (narrow["prediction"] <= narrow["upper"])).all()
    explained = table(varimp("explain", "last", plant))
    assert explained.columns == ["baseline", "flow rate", "[bold]T"]
    assert explained.sum_horizontal().to_numpy() == pytest.approx(wide["prediction"].to_numpy())
    explained = table(varimp("explain", "last", plant, "--model", "forest"))
    as_json = varimp("explain", "last", plant, "--model", "forest", "--json").json
    assert as_json["contributions"]["idle"] == explained["idle"].to_list()

    flow, observed = pl.read_csv(plant)["flow rate", "yield"].to_numpy().T
    spread = np.ptp(np.quantile(observed - flow * (flow @ observed) / (flow @ flow), [0.05, 0.95]))
    chosen = varimp("choose", "last", "3*`flow rate`", "--json").json
    assert chosen["intervals"]["formula"]["width"] == pytest.approx(spread, rel=0.1)
    needed = plant.with_name("needed.csv")
    needed.write_text("flow rate\n1.5\n")
    lower, upper = table(varimp("predict", "last", needed, "--model", "formula", "--interval", 0.9))[
        "lower", "upper"
    ].row(0)
    assert upper - lower == pytest.approx(spread, rel=0.1)

    for level in "90", "0", "nan":
        refused = varimp("predict", "last", plant, "--interval", level)
        assert (refused.status, "such as 0.9" in refused.err) == (2, True)

    find_run("last").stage_file("verdict").unlink()
    assert all("varimp resume" in varimp(command, "last", plant).err for command in ("predict", "explain"))


def test_a_forest_without_rows_out_of_bag_says_how_to_get_an_interval(varimp, plant):
    found = varimp(
        "run",
        plant,
        "--target",
        "yield",
        "--methods",
        "forest,verdict",
        "--in-bag",
        1,
        "--no-effects",
        *QUICK,
        "--json",
    )
    assert "effects" not in found.json
    refused = varimp("predict", "last", plant, "--model", "forest", "--interval", 0.9)
    assert (refused.status, "--in-bag 0.67" in refused.err) == (2, True)


def test_a_class_is_explained_in_its_probability(varimp, tmp_path):
    x = np.random.default_rng(0).uniform(0, 3, 90)
    path = tmp_path / "kinds.csv"
    pl.DataFrame({"baseline": x, "kind": np.array(["p", "q", "r"])[x.astype(int)]}).write_csv(path)
    varimp("run", path, "--target", "kind", "--methods", "forest", *QUICK)
    explained = table(varimp("explain", "last", path, "--class", "q"))
    assert explained.columns == ["baseline_", "baseline"]
    assert explained.sum_horizontal().to_numpy() == pytest.approx(
        table(varimp("predict", "last", path))["p_q"].to_numpy()
    )
    assert "has no class" in varimp("explain", "last", path, "--class", "s").err
    assert "Classes have no interval" in varimp("predict", "last", path, "--interval", 0.9).err
