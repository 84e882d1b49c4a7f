"""What makes a run start early, and what it shows before it ends."""

import threading

import psutil

from tests.parallel import tasks
from tests.runs.support import BRIEF, PATIENCE, ended, is_gone, new_run, table, until
from varimp_tui import analyze
from varimp_tui.core.results.progress import Progress, StageProgress
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import Task
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.forest import stage as forest
from varimp_tui.parallel.local import LocalExecutor
from varimp_tui.pipeline import loop
from varimp_tui.pipeline.loop import Pipeline, in_background
from varimp_tui.pipeline.store import Store
from varimp_tui.runs.launch import start
from varimp_tui.runs.standby import standing_by
from varimp_tui.symbolic import stage as symbolic
from varimp_tui.views.result.progress import drivers_line, provisional_line, rough_wait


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


def watched():
    """A pipeline on a thread of its own, the event that stops it, and its end."""
    settings, stop = make_settings({"target": "y", **BRIEF}), threading.Event()
    store = Store(load(table(), settings), settings)
    store.is_watched = True
    pipeline = Pipeline(store, LocalExecutor(2, processes=False), stop)
    return pipeline, stop, in_background(pipeline.run, "stages")


def test_the_drivers_are_named_while_the_engines_compile(monkeypatch):
    compiled, ready = threading.Event(), loop.ready_kernels

    def slowly(modules, settings, announce):
        announce()
        compiled.wait(PATIENCE)
        ready(modules, settings, announce=lambda: None)

    monkeypatch.setattr(loop, "ready_kernels", slowly)
    pipeline, _, end = watched()
    assert set(until(lambda: pipeline.drivers)) == {"x1", "x2"}
    assert pipeline.compiling and {stage.state for stage in pipeline.progress()} == {"waiting"}
    compiled.set()
    assert end.result(PATIENCE) and set(pipeline.report.drivers) == {"x1", "x2"}


def test_the_drivers_do_not_wait_for_the_search_and_a_stop_reaches_the_verdict_that_does(monkeypatch):
    def endless(data, settings, work, drivers):
        while True:
            list(work.map([Task(tasks.square, (2,))]))

    monkeypatch.setattr(symbolic, "run", endless)
    pipeline, stop, end = watched()
    assert set(until(lambda: pipeline.drivers)) == {"x1", "x2"}
    until(lambda: any(one.name == "verdict" and one.state == "waiting" and one.seconds for one in pipeline.progress()))
    stop.set()
    assert not end.result(PATIENCE) and pipeline.report.verdict is None


def test_the_drivers_take_the_place_of_a_provisional_ranking():
    report = analyze(table(), "y", methods="forest", trees=20).report
    progress = Progress(stages=[StageProgress(name="drivers")])
    assert (provisional_line(progress, report), drivers_line(progress)) == ("", "")
    progress.drivers = [f"x{at}" for at in range(14)]
    assert drivers_line(progress).startswith("Drivers so far: x0, x1, ")
    assert drivers_line(progress).endswith(", x11 and 2 more")


def test_while_it_runs_a_wide_table_reports_only_its_leading_inputs():
    report = analyze(table(rows=60, inputs=1200), "y", methods="forest", trees=30, conditional=False).report
    short = report.abridged()
    assert {len(scores) for scores in report.importance.values()} == {1200}
    assert all(100 <= len(scores) <= 300 for scores in short.importance.values())
    assert provisional_line(Progress(), short) == provisional_line(Progress(), report)
    assert provisional_line(Progress(), short).startswith("Provisional ranking: x")


def test_only_a_long_run_says_how_long():
    def wait(*stages):
        return rough_wait(
            Progress(stages=[StageProgress(name="s", state=state, seconds_left=left) for state, left in stages])
        )

    assert wait(("running", 15), ("running", 15), ("done", None)) == ""
    assert wait(("running", 15), ("waiting", 15)) == "Up to about half a minute to go."
    assert wait(("running", 100), ("waiting", 70)) == "Up to about 3 minutes to go."
    assert wait(("running", 2000)) == "Up to about 30 minutes to go."
    assert wait(("running", 7000)) == "Up to about 2 hours to go."
