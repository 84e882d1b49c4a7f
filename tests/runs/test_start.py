"""What makes a run start early, and what it shows before it ends."""

import threading

import psutil

from tests.runs.support import BRIEF, PATIENCE, ended, is_gone, new_run, table, until
from varimp_tui import analyze
from varimp_tui.core.results.progress import Progress, StageProgress
from varimp_tui.forest import stage as forest
from varimp_tui.runs.launch import start
from varimp_tui.runs.standby import standing_by
from varimp_tui.symbolic import stage as symbolic
from varimp_tui.views.result.progress import provisional_line, rough_wait


def test_a_runner_that_stands_by_gets_the_first_run_and_is_dismissed_if_there_is_none():
    def standby():
        (found,) = (child for child in psutil.Process().children() if child not in before)
        return found

    before = psutil.Process().children()
    with standing_by(detached=True):
        waiting = standby()
    until(lambda: is_gone(waiting))
    with standing_by(detached=True):
        waiting, folder = standby(), new_run()
        assert start(folder).pid == waiting.pid
    assert ended(folder).status == "finished"


def test_the_forest_and_the_search_run_at_the_same_time_unless_the_search_is_timed(monkeypatch):
    searching, seen, grow, search = threading.Event(), [], forest.run, symbolic.run

    def growing(data, settings, work):
        if data.rows > 100:
            seen.append(searching.wait(0.5 if settings.time else PATIENCE))
        return grow(data, settings, work)

    monkeypatch.setattr(forest, "run", growing)
    monkeypatch.setattr(symbolic, "run", lambda *given: searching.set() or search(*given))
    job = {**BRIEF, "methods": "forest,symbolic", "cascades": 1}
    analyze(table(), "y", **job)
    searching.clear()
    analyze(table(), "y", **job, time=5)
    assert seen == [True, False]


def test_while_it_runs_a_wide_table_reports_only_its_leading_inputs():
    report = analyze(table(rows=60, inputs=1200), "y", methods="forest", trees=30, conditional=False).report
    short = report.abridged()
    assert {len(scores) for scores in report.importance.values()} == {1200}
    assert all(100 <= len(scores) <= 300 for scores in short.importance.values())
    assert provisional_line(short) == provisional_line(report)
    assert provisional_line(short).startswith("Provisional ranking: x")


def test_only_a_long_run_says_how_long():
    def wait(*stages):
        return rough_wait(
            Progress(stages=[StageProgress(name="s", state=state, seconds_left=left) for state, left in stages])
        )

    assert wait(("running", 15), ("running", 15), ("done", None)) == ""
    assert wait(("running", 15), ("waiting", 15)) == "Roughly half a minute to go."
    assert wait(("running", 100), ("waiting", 70)) == "Roughly 3 minutes to go."
    assert wait(("running", 2000)) == "Roughly 30 minutes to go."
    assert wait(("running", 7000)) == "Roughly 2 hours to go."
