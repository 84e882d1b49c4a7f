"""The manual's commands run and give what it says, its links lead somewhere, and its tables are current."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs import reference
from varimp_tui.cli.main import main

ROOT = Path(__file__).parents[2]
PAGES = sorted([ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")])
SMALL_BUDGET = {"VARIMP_TREES": "20", "VARIMP_CASCADES": "1", "VARIMP_FOLDS": "2", "VARIMP_EVOLUTIONS": "2"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture
def varimp(capsys, monkeypatch, tmp_path):
    """Runs the words after `varimp` in this process, in an empty folder, and returns what they print."""
    monkeypatch.chdir(tmp_path)
    for name, value in {**SMALL_BUDGET, "VARIMP_TRACEBACK": "1"}.items():
        monkeypatch.setenv(name, value)

    def call(line):
        with pytest.raises(SystemExit) as ended:
            main(shlex.split(line, comments=True))
        out, err = capsys.readouterr()
        assert not ended.value.code, f"{line}\n{err}"
        return json.loads(out) if line.endswith("--json") else out

    return call


def follow(job, varimp):
    """Give every command of a worked page, in order."""
    for line in "".join(blocks(ROOT / "docs" / "jobs" / f"{job}.md", "sh")).splitlines():
        if line.startswith("varimp "):
            varimp(line.removeprefix("varimp "))
        else:
            subprocess.run(line, shell=True, check=True)


def having(role, run):
    return {name for name, found in run["verdict"].items() if found["role"] == role}


def test_screening_a_table(varimp, monkeypatch):
    monkeypatch.setenv("VARIMP_METHODS", "forest,verdict")
    follow("screening", varimp)
    run, without_melt = varimp("show parts --json"), varimp("show last --json")
    shares = {name: run["verdict"][name]["share"] for name in having("driver", run)}
    assert shares == pytest.approx(
        {"melt_temp": 0.48, "regrind": 0.28, "hold_pressure": 0.09, "supplier": 0.08}, abs=0.015
    )
    assert having("stand-in", run) == {"nozzle_temp"}
    assert len(having("noise", run)) == 6
    assert "nozzle_temp" in having("driver", without_melt)
    assert without_melt["conclusion"]["drivers_r2"] == pytest.approx(0.76, abs=0.015)


def test_a_designed_experiment(varimp):
    follow("experiment", varimp)
    run = varimp("show trial --json")
    assert having("driver", run) == {"temperature", "minutes", "catalyst"}
    assert having("noise", run) == {"stirring"}
    assert [set(pair["inputs"]) for pair in run["interactions"]] == [{"temperature", "minutes"}]
    best = varimp("optimize trial --maximize yield --json")
    assert [best["at"][name] for name in ("temperature", "minutes", "catalyst")] == pytest.approx(
        [162, 90, 3], rel=0.01
    )
    assert best["prediction"] == pytest.approx(85, abs=0.5)
    assert "should be causal" in varimp("why trial stirring")


def test_a_plant_log(varimp):
    follow("plant-log", varimp)
    run, check = varimp("show march --json"), varimp("check march dryer.csv --json")
    assert {name: effect["delay"] for name, effect in run["effects"].items()} == {"feed_rate": 3, "air_temp": 0}
    assert (check["rows"], check["holds"]) == (120, True)
    assert check["warnings"] == ["Left out the 600 rows that the run has already seen."]
    assert check["rmse"] == pytest.approx(0.26, abs=0.01)


def test_fitting_a_curve(varimp):
    follow("curve", varimp)
    assert varimp("show glues --json")["symbolic"]["chosen"]["shape"]["by"] == "glue"
    fit = varimp("fit curing.csv 'top*(1 - exp(-hours/tau))' --target strength --by glue --json")
    assert fit["differ"] == ["tau"]
    taus = {glue: constants["tau"]["value"] for glue, constants in fit["groups"].items()}
    assert taus == pytest.approx({"standard": 10.21, "rapid": 5.27}, abs=0.005)


def test_the_commands_of_the_readme_run(varimp, monkeypatch):
    monkeypatch.setenv("VARIMP_METHODS", "verdict")
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    lines = re.findall(r"(?:`|uv run )varimp ([a-z][^`#\n]*)", text)
    assert len(lines) == 7
    for line in lines:
        varimp(line)


@pytest.mark.parametrize(("name", "driver"), [("README.md", "regrind"), ("docs/python.md", "bmi")])
def test_the_python_runs(name, driver, tmp_path):
    shorter = "from varimp_tui.symbolic import budget, evolution; budget.CASCADE_WORK = evolution.CASCADE_WORK = 1e7"
    script = "\n".join([shorter, *blocks(ROOT / name, "python"), f"assert {driver!r} in result.drivers"])
    subprocess.run([sys.executable, "-W", "error::RuntimeWarning", "-c", script], check=True, cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings], anchor


def test_the_tables_of_settings_are_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run: python -m tests.docs.reference"
