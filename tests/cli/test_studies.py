import threading
from pathlib import Path

import tomli_w

from varimp_tui.core.settings.sources import read_toml
from varimp_tui.studies import launch
from varimp_tui.studies.__main__ import main
from varimp_tui.studies.catalog import STUDIES, plan_file

PLAN = """
datasets = ["plant.csv", "missing.csv"]
targets = ["yield"]
seeds = {seeds}
[settings]
methods = ["forest"]
trees = 20
[grid]
leaf-size = [2, 60]
"""


def test_a_plan_carries_on_past_failures_and_skips_what_is_done(varimp, plant):
    plan = plant.with_name("plan.toml")
    plan.write_text(PLAN.format(seeds=[1]))
    first = varimp("study", plan, "--json")
    cells = first.json["cells"]
    assert (first.status, first.json["status"]) == (1, "finished")
    assert [cell["status"] for cell in cells] == ["finished", "finished", "failed", "failed"]
    assert [cell["variant"] for cell in cells[:2]] == ["leaf_size=2", "leaf_size=60"]
    assert cells[0]["rmse"]["forest"] < cells[1]["rmse"]["forest"]
    assert "missing.csv" in cells[2]["error"]
    assert varimp("show", cells[0]["run"], "--json").json["forest"]["rmse"] == cells[0]["rmse"]["forest"]

    report = Path(cells[0]["run"]) / "report.json"
    written = report.stat().st_mtime_ns
    plan.write_text(PLAN.format(seeds=[1, 2]))
    screen = varimp("study", plan).out
    assert "8 of 8 runs, 4 failed" in screen
    assert "mean held-out RMSE" in screen
    assert report.stat().st_mtime_ns == written


def test_a_stopped_study_resumes(varimp, plant):
    plan = plant.with_name("plan.toml")
    plan.write_text('datasets = ["linear"]\nseeds = [1, 2, 3, 4]\n[settings]\nmethods = "forest"\ntrees = 50')
    idle = varimp("study", plan, "--stop", "--json")
    assert (idle.status, idle.json["status"]) == (0, "not started")
    assert varimp("study", plan, "--detach", "--json").json["status"] == "running"
    assert varimp("study", plan, "--stop", "--json").json["status"] == "stopped"
    resumed = varimp("study", plan, "--json")
    assert resumed.status == 0
    assert [cell["status"] for cell in resumed.json["cells"]] == ["finished"] * 4


def run_here(module, claim, detached):
    with claim.held():
        main(claim, threading.Event())


def test_the_thesis_is_judged_from_the_runs(varimp, tmp_path, monkeypatch, short_cascades):
    """On a small budget, so only what must hold by construction is asserted."""
    # Table 2.1 takes means over its scenarios, of which there are two kinds.
    properties = read_toml(plan_file("properties")) | {"datasets": ["linear-proxies", "newton-spurious"]}
    (short := tmp_path / "properties.toml").write_text(tomli_w.dumps(properties))
    monkeypatch.setattr(launch, "plan_file", lambda name: short if name == "properties" else plan_file(name))
    monkeypatch.setattr(launch, "spawn_runner", run_here)
    small = ["--trees", 30, "--repeats", 2, "--permutations", 1, "--folds", 2, "--evolutions", 2, "--cascades", 1]
    small += ["--population", 20, "--generations", 5, "--workers", 1]
    report = varimp("study", "thesis", "--json", *small).json
    assert report["status"] == "finished", report["error"]
    assert {cell["status"] for cell in report["cells"]} == {"finished"}
    assert len(report["sections"]) == 37
    found = {finding["thesis"]: finding for section in report["sections"] for finding in section["findings"]}
    for claim in "Derive does not depend on the sampling.", "Random points give more varied splits.":
        assert found[claim]["held"] and found[claim]["by_construction"]
    assert found["Symbolic regression overrates x7."]["default"]["ours"].startswith("x7 ")
    assert "default" not in found["The forest misses x7."]
    screen = varimp("study", "thesis", *small).out
    assert all(section["title"][:40] in screen for section in report["sections"])
    assert max(map(len, screen.splitlines())) <= 80


def test_the_built_in_studies_are_listed_and_print_their_plans(varimp):
    assert [each["name"] for each in varimp("study", "--json").json["studies"]] == list(STUDIES)
    assert "repeats = 20" in varimp("study", "comparison", "--plan").out
