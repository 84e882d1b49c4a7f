"""A run on classes, from the command line to everything that is done with it; and several targets."""

import importlib.util
import io
import shutil
import subprocess
import threading

import numpy as np
import polars as pl
import pytest

from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.parallel.backends import open_executor
from varimp_tui.runs.launch import create_run
from varimp_tui.runs.runner import carry_out

LABELS = ["=1+1", "<b>[red]", 'say "*/"']


@pytest.fixture(scope="module", params=[2, 3], ids=["two", "three"])
def made(request, tmp_path_factory):
    """The run's folder, its table, and its labels. `a` has gaps that `twin` can fill, and `product` is derived."""
    place, random, labels = tmp_path_factory.mktemp("classes"), np.random.default_rng(0), LABELS[: request.param]
    a, b, c, noise = random.normal(size=(4, 300))
    scores = np.array([4 * a, 4 * b * c, -3 * a][: request.param]) + random.gumbel(size=(request.param, 300))
    table = {"a": np.where(np.arange(300) % 30, a, np.nan), "twin": a + noise, "b": b, "c": c}
    pl.DataFrame({**table, "y": np.array(labels)[scores.argmax(axis=0)]}, nan_to_null=True).write_csv(place / "t.csv")
    settings = make_settings(
        target="y",
        column="product=b*c",
        exclude="b,c",
        trees=30,
        cascades=1,
        folds=2,
        evolutions=2,
        holdout=0.1,
        workers=1,
    )
    folder = create_run(load(place / "t.csv", settings), settings, place, "run")
    with open_executor(settings, processes=False) as executor:
        carry_out(folder, executor, threading.Event())
    return folder.path, place / "t.csv", labels


@pytest.fixture
def run(made, tmp_path):
    return shutil.copytree(made[0], tmp_path / "copy")


def probabilities(varimp, run, made, model="formula"):
    found = varimp("predict", run, made[1], "--model", model, "--json").json
    return found["prediction"], {label: np.array(found[f"p_{label}"]) for label in made[2]}


def test_it_is_shown_and_reported(varimp, run, made):
    report = varimp("show", run, "--json").json
    assert (report["data"]["task"], set(report["data"]["classes"])) == ("classification", set(made[2]))
    assert min(report[key]["auc"] for key in ("forest", "symbolic")) > 0.85 < report["holdout"]["forest"]["auc"]
    summary, full = varimp("show", run).out, varimp("show", run, "--full").out
    assert all(words in summary for words in ("AUC", "majority", "log-odds("))
    assert all(words in full for words in ("Log loss", "confusion matrix", "calibration", "<b>[red]"))
    assert ("each driver separates" in full) == (len(made[2]) > 2)
    page = varimp("export", run, "--format", "html").out
    assert "calibration" in page and "<b>[red]" not in page
    for form, words in (
        ("markdown", "Log loss"),
        ("latex", "logit"),
        ("spreadsheet", "1/(1+EXP("),
        ("table", "'=1+1"),
    ):
        assert words in varimp("export", run, "--format", form).out


@pytest.mark.parametrize("model", ["forest", "formula"])
def test_a_prediction_is_the_likeliest_label(varimp, run, made, model):
    labels, chances = probabilities(varimp, run, made, model)
    assert sum(chances.values()) == pytest.approx(1)
    assert labels == [made[2][at] for at in np.argmax(list(chances.values()), axis=0)]
    assert np.mean(np.array(labels) == pl.read_csv(made[1])["y"].to_numpy()) > 0.75
    assert "'=1+1" in pl.read_csv(io.StringIO(varimp("predict", run, made[1]).out))["prediction"]


def test_the_python_export_imputes_and_derives_as_predict_does(varimp, run, made, tmp_path):
    varimp("export", run, "-o", tmp_path / "model.py")
    spec = importlib.util.spec_from_file_location("model", tmp_path / "model.py")
    spec.loader.exec_module(model := importlib.util.module_from_spec(spec))
    (labels, chances), table = probabilities(varimp, run, made), pl.read_csv(made[1])
    assert "imputed(" in (tmp_path / "model.py").read_text()
    assert model.predict(table).tolist() == labels
    for label, values in model.probabilities(table).items():
        assert values == pytest.approx(chances[label])


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs a C compiler")
def test_the_c_export_agrees(varimp, run, made, tmp_path):
    code, row = varimp("export", run, "--format", "c").out, pl.read_csv(made[1]).row(1, named=True)
    row["product"] = row["b"] * row["c"]
    used = sorted(
        (code.index(f"double x_{name} "), value) for name, value in row.items() if f"double x_{name} " in code
    )
    arguments = ", ".join(repr(value) for _, value in used)
    shown = f"double p[3] = {{0}}; probabilities({arguments}, p);"
    shown += f'printf("%.17g %s", fmax(fmax(p[0], p[1]), p[2]), predict({arguments}));'
    (tmp_path / "model.c").write_text(f"{code}#include <stdio.h>\nint main(void) {{ {shown} return 0; }}\n")
    subprocess.run(["gcc", "-std=c99", "-Wall", "-Werror", "model.c", "-o", "model", "-lm"], cwd=tmp_path, check=True)
    first, label = subprocess.run([tmp_path / "model"], capture_output=True, text=True, check=True).stdout.split(" ", 1)
    labels, chances = probabilities(varimp, run, made)
    assert (float(first), label) == (pytest.approx(chances[labels[1]][1]), labels[1])


def test_one_classs_formula_is_replaced_and_given_back(varimp, run, made):
    before = varimp("show", run, "--json").json
    label = made[2][0] if len(made[2]) > 2 else before["data"]["positive"]
    for wanted in ("1", "0.1*twin + 0.2"):
        after = varimp("choose", run, wanted, "--class", label, "--json").json
        assert after["symbolic"]["log_loss"] > before["symbolic"]["log_loss"] + 0.05
        assert after["holdout"]["symbolic"] != before["holdout"]["symbolic"]
        assert np.sum(after["symbolic"]["confusion"]) == pytest.approx(270)
    assert varimp("expr", "--run", run, "--class", label, "--refit", "--json").json["variables"] == ["twin"]
    varimp("choose", run, "--undo")
    assert varimp("choose", run, "--undo", "--json").json == before
    assert "has no class" in varimp("choose", run, "1", "--class", "other").err


def test_several_targets_make_a_study_with_a_table_of_inputs_against_targets(varimp, tmp_path):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 150))
    pl.DataFrame({"a": a, "b": b, "size": a + 0.1 * noise, "pass": b > 0}).write_csv(tmp_path / "t.csv")
    command = (
        "run",
        tmp_path / "t.csv",
        "--target",
        "size,pass",
        "--methods",
        "forest,verdict",
        "--trees",
        "30",
        "--workers",
        "1",
    )
    report = varimp(*command, "--json").json
    assert [(cell["target"], cell["drivers"]) for cell in report["cells"]] == [("size", ["a"]), ("pass", ["b"])]
    assert {name: by_target["pass"]["role"] == "driver" for name, by_target in report["inputs"].items()} == {
        "a": False,
        "b": True,
    }
    run_id = report["cells"][1]["run"].rpartition("/")[2]
    assert run_id in varimp(*command).out
    assert varimp("show", run_id, "--json").json["data"]["task"] == "classification"
    assert 'Did you mean "pass"' in varimp("run", tmp_path / "t.csv", "--target", "size,passs").err


def test_a_repeated_target_keeps_the_last_and_says_so(varimp, plant):
    done = varimp(
        "run", plant, "--target", "idle", "--target", "yield", "--methods", "forest", "--trees", "5", "--json"
    )
    assert done.json["data"]["target"] == "yield"
    assert "--target idle,yield" in done.err and "--target idle,yield" in done.json["data"]["notes"][0]
