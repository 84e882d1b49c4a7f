import shutil
from pathlib import Path

import numpy as np
import pytest

from varimp_tui.runs.catalog import find_run


@pytest.fixture
def planets(tmp_path):
    a = np.geomspace(0.4, 40, 24)
    period = 365 * a**1.5 * (1 + 0.01 * np.random.default_rng(0).normal(size=24))
    period[5] *= 10
    path = tmp_path / "planets.csv"
    path.write_text("Periods, in days\n\na,T\n" + "".join(f"{x},{y}\n" for x, y in zip(a, period, strict=True)))
    return path


def test_a_choice_reaches_predictions_and_exports_and_can_be_undone(varimp, planets):
    flags = ["--target", "T", "--methods", "symbolic", "--cascades", 1, "--workers", 1, "--json"]
    found = varimp("run", planets, *flags).json
    assert found["warnings"] == ["Line 9 lies far from the formula, which was fitted without it."]
    assert "Unseen R²" in varimp("choose", "last").out

    simplest = varimp("choose", "last", 1, "--json").json["symbolic"]
    assert simplest["chosen"]["formula"] == found["symbolic"]["front"][0]["formula"]
    assert simplest["r2"] == found["symbolic"]["front"][0]["held_out"]["r2"]

    own = varimp("choose", "last", "-2 * -100*a^1.4", "--json").json
    constant, exponent = own["symbolic"]["chosen"]["constants"]
    assert abs(exponent["value"] - 1.5) < 3 * exponent["error"] < 0.01
    assert abs(-2 * constant["value"] - 365) < 6 * constant["error"] < 4
    assert own["symbolic"]["chosen"]["held_out_error"] < 1e-4
    assert own["symbolic"]["chosen_by"] == "user"
    assert own["warnings"] == found["warnings"]
    assert "Your formula" in varimp("show", "last").out
    assert varimp("predict", "last", planets, "--json").json["prediction"][-1] == pytest.approx(365 * 40**1.5, rel=0.03)

    assert varimp("choose", "last", "--undo", "--json").json["symbolic"] == simplest
    assert "x_a" not in varimp("export", "last", "--format", "c").out
    assert varimp("choose", "last", "--undo", "--json").json == found
    for words, message in [
        (["--undo"], "nothing to undo"),
        ([99], "no formula 99"),
        (["log(a - 1)"], "undefined on 5 rows"),
        (["2*b"], 'no input "b"'),
    ]:
        outcome = varimp("choose", "last", *words, "--json")
        assert outcome.status == 2
        assert message in outcome.json["error"]["message"]


def test_your_own_formula_keeps_its_digits_its_signs_and_pi(varimp, tmp_path):
    x, z, noise = np.random.default_rng(0).normal(size=(3, 30))
    design = np.column_stack([np.ones(30), x, np.pi * z])
    noise -= design @ np.linalg.lstsq(design, noise)[0]
    table = tmp_path / "t.csv"
    np.savetxt(table, np.c_[x, z, design @ [5.27, -1.84, 0.73] + noise], delimiter=",", header="x,z,y", comments="")
    varimp("run", table, "--target", "y", "--methods", "symbolic", "--cascades", 1, "--workers", 1)
    for typed in ("1 + 1*x + pi*1*z", "1 - 1*x + pi*1*z"):
        chosen = varimp("choose", "last", typed, "--json").json["symbolic"]["chosen"]
        assert chosen["formula"] == "5.27 - 1.84*x + pi*0.73*z"
        assert [each["value"] for each in chosen["constants"]] == pytest.approx([5.27, -1.84, 0.73])
    assert "-1.84 ±" in varimp("choose", "last").out
    found = varimp("expr", "1 + 2*1.5*x + pi*1*z", "--run", "last", "--refit", "--json").json
    assert found["refitted"] == "5.27 + 2*(-0.92)*x + pi*0.73*z"


def test_a_run_of_format_1_keeps_its_loss_and_takes_a_choice(varimp, tmp_path):
    old = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "format-1" / "numbers" / "run", tmp_path / "old")
    assert find_run(str(old)).settings().loss == "squared"
    report = varimp("choose", old, 4, "--json").json
    assert report["symbolic"]["chosen"]["formula"] == "3.29*heat*sqrt(`flow rate`)"
    assert 1 - report["symbolic"]["chosen"]["error"] == pytest.approx(0.780, abs=1e-3)
    assert report["symbolic"]["r2"] == pytest.approx(0.778, abs=1e-3)
    assert report["holdout"]["symbolic"]["r2"] == pytest.approx(0.589, abs=1e-3)
    (old / "choices.json").write_text("{")
    assert "--undo" in varimp("show", old).err
    assert varimp("choose", old, "--undo", "--json").json["symbolic"]["chosen"]["size"] == 7
    assert varimp("remove", old).status == 0


def test_expr_refits_under_the_same_losses(varimp, planets):
    found = varimp("expr", "1*a^1.2", "--data", planets, "--target", "T", "--refit", "--loss", "auto", "--json").json[
        "refit"
    ]
    assert (found["converged"], found["loss"], found["noise"]["far_lines"]) == (True, "relative", [9])
    assert [each["value"] for each in found["constants"]] == pytest.approx([365, 1.5], rel=0.01)
    assert "±" in varimp("expr", "1*a^1.2", "--data", planets, "--target", "T", "--refit").out
