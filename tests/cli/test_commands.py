import csv
import io
import os
import subprocess
import sys

import pytest

from varimp_tui.cli.main import COMMANDS
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.runs.launch import create_run
from varimp_tui.views.reports.formats import FORMATS


def test_the_main_job_and_what_is_done_with_it(varimp, plant, tmp_path):
    done = varimp("run", plant, "--target", "Yield", "--json")
    report = done.json
    assert (done.status, report["format"], report["status"], report["outcome"]) == (0, 3, "finished", "drivers")
    assert report["data"]["inputs"] == ["flow rate", "[bold]T", "idle"]
    assert [each["role"] for each in report["verdict"].values()] == ["driver", "driver", "noise"]
    assert set(report["symbolic"]["chosen"]["formula"].split(" + ")) == {"3*`flow rate`", "`[bold]T`"}
    assert {"forest.shuffle", "symbolic.fitness", "formula.derive"} <= set(report["importance"])
    assert "fixed" in done.err

    assert varimp("show", report["id"][:4], "--json").json == varimp("watch", "last", "--json").json == report
    screen = varimp("show", "last").out
    assert "[bold]T" in screen
    assert len(screen.splitlines()) <= 24
    assert "are enough, at an RMSE" in varimp("show", "last", "--full").out
    assert "Forest shuffle: How much worse" in varimp("show", "last", "--measures").out
    assert report["id"] in varimp("runs").out

    observed = [float(row["yield"]) for row in csv.DictReader(io.StringIO(plant.read_text()))]
    predicted = list(csv.DictReader(io.StringIO(varimp("predict", "last", plant, "--model", "formula").out)))
    assert [float(row["prediction"]) for row in predicted] == pytest.approx(observed)
    assert varimp("predict", "last", plant, "--json").json["prediction"] == pytest.approx(observed, rel=1e-3)

    for kind in FORMATS:
        assert varimp("export", "last", "--format", kind).out.strip(), kind
    assert varimp("export", "last", "--output", tmp_path / "a.html").status == 0
    assert "<svg" in (tmp_path / "a.html").read_text()
    assert "cannot be written" in varimp("export", "last", "--output", tmp_path / "no" / "a.md").err

    assert varimp("remove", "last", "--json").json == {"removed": [report["id"]]}
    assert varimp("runs", "--json").json == {"runs": []}


def test_detach_stop_and_resume(varimp, plant):
    started = varimp("run", plant, "--target", "yield", "--methods", "forest", "--trees", 50, "--detach")
    run = started.out.strip()
    assert varimp("stop", run, "--json").json["status"] in ("stopped", "finished")
    report = varimp("resume", run, "--json").json
    assert (report["id"], report["status"], report["forest"]["trees"]) == (run, "finished", 50)
    assert not {"symbolic", "verdict", "outcome", "pid"} & set(report)


def test_a_failure_is_told_once(varimp, plant):
    settings = make_settings(target="yield", methods="forest")
    folder = create_run(load(plant, settings), settings)
    (folder.path / "data" / "x.npy").write_text("rubbish")
    failed = varimp("resume", folder.id)
    assert (failed.status, failed.out.count("damaged"), failed.err.count("damaged")) == (1, 0, 1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run", "nowhere.csv", "--target", "y"], "nowhere.csv"),
        (["run", "PLANT", "--target", "yeild"], 'Did you mean "yield"?'),
        (["run", "PLANT", "--target", "fixed"], "constant"),
        (["run", "PLANT"], "--target"),
        (["run", "PLANT", "--target", "yield", "--trees", "0"], "at least 1"),
        (["run", "PLANT", "--tress", "5"], "--trees"),
        (["show", "last"], "no runs"),
        (["show", "~no-such-user"], "no run"),
        (["study", "~no-such-user.toml"], "~no-such-user.toml"),
        (["datasets", "newtn"], '"newton"'),
        (["study", "tesis"], '"thesis"'),
        (["study", "tower"], "FILE"),
        (["descibe"], '"describe"'),
    ],
)
def test_bad_input_gets_one_line_and_status_2(varimp, plant, words, cause):
    words = [plant if word == "PLANT" else word for word in words]
    plain = varimp(*words)
    assert (plain.status, plain.out, len(plain.err.splitlines())) == (2, "", 1)
    assert cause in plain.err
    assert cause in varimp(*words, "--json").json["error"]["message"]


def test_without_a_terminal_the_app_points_to_run(varimp, plant):
    done = varimp(plant)
    assert done.status == 2
    assert "varimp run" in done.err


def test_a_built_in_dataset_is_written_and_described(varimp, tmp_path):
    assert "newton" in [each["name"] for each in varimp("datasets", "--json").json["datasets"]]
    varimp("datasets", "penguins", "--output", tmp_path / "p.csv")
    described = varimp("describe", tmp_path / "p.csv", "--json").json
    assert described["rows"] == 344
    assert {column["name"]: (column["kind"], column["missing"]) for column in described["columns"]}["sex"] == (
        "category",
        11,
    )
    assert "would use 333 rows" in varimp("describe", "penguins", "--impute", "drop").out


def test_a_name_that_the_terminal_cannot_show_is_no_failure(tmp_path):
    (tmp_path / "table.csv").write_text("année,y\n1,2\n5,3\n4,7\n", encoding="utf-8")
    command = [sys.executable, "-m", "varimp_tui", "describe", tmp_path / "table.csv"]
    done = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "ascii"}, check=True)
    assert b"ann?e" in done.stdout


def test_help_imports_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "varimp_tui", "--help"], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {"numpy", "numba", "polars", "sympy", "sklearn", "textual"}
    assert all(command in done.stdout for command in COMMANDS)


@pytest.mark.parametrize(
    ("line", "offered"),
    [("varimp desc", "describe"), ("varimp run a --leaf", "--leaf-size"), ("varimp run a --preset thes", "thesis")],
)
def test_completion_works_in_bash(varimp, tmp_path, line, offered):
    command = tmp_path / "varimp"
    command.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m varimp_tui "$@"\n')
    command.chmod(0o700)
    script = varimp("completion", "bash").out
    script += f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}; _varimp_completion varimp; echo $COMPREPLY"
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=environment)
    assert done.stdout.strip() == offered
