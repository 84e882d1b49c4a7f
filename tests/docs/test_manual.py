"""The manual's commands run, its links lead somewhere, and its tables of settings are current."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs import reference

ROOT = Path(__file__).parents[2]
PAGES = sorted([ROOT / "README.md", *(ROOT / "docs").rglob("*.md")])
SMALL_BUDGET = {"VARIMP_TREES": "20", "VARIMP_CASCADES": "1", "VARIMP_FOLDS": "2", "VARIMP_EVOLUTIONS": "2"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def commands(page):
    """Each `varimp` command once, without what installs it. The app's own tests open it in a terminal."""
    found = (
        re.search(r"(?:^|uv run |bin/)(varimp .*)", line) for block in blocks(page, "sh") for line in block.splitlines()
    )
    return list(
        dict.fromkeys(match[1].partition("#")[0].strip() for match in found if match and "# the app" not in match[1])
    )


@pytest.mark.parametrize("name", ["README.md", "docs/walkthrough.md", "docs/decisions.md"])
def test_the_commands_run(name, tmp_path):
    environment = {**os.environ, **SMALL_BUDGET, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert commands(ROOT / name)
    for command in commands(ROOT / name):
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{command}\n{done.stderr}"


@pytest.mark.parametrize(("name", "driver"), [("README.md", "m1"), ("docs/python.md", "bmi")])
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
