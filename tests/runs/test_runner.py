"""Runs carried out in this process: the plan, failures, damage, and more budget."""

import errno
import os
import threading

import numpy as np
import pytest

from tests.runs.support import BRIEF, ENDLESS, PATIENCE, ended, findings, new_run, table, while_running
from varimp_tui import analyze
from varimp_tui.api.result import result_of
from varimp_tui.core.errors import StoreError, UsageError
from varimp_tui.core.jit import on_compile
from varimp_tui.forest import stage as forest
from varimp_tui.parallel import local
from varimp_tui.parallel.backends import open_executor
from varimp_tui.parallel.kernels import compile_kernels
from varimp_tui.pipeline import loop
from varimp_tui.pipeline.stages import STAGES, modules_of
from varimp_tui.runs.resume import resume
from varimp_tui.runs.runner import carry_out


def carried_out(folder, stop=None):
    with open_executor(folder.settings()) as executor:
        carry_out(folder, executor, stop or threading.Event())
    return folder.report()


def test_one_worker_two_processes_and_analyze_agree(monkeypatch):
    columns = table()
    columns["x3"][::7] = np.nan
    columns["kind"] = np.array(["a", "b", "c"] * 40)
    job = {**BRIEF, "methods": "forest,symbolic,verdict,backward", "impute": "proximity", "holdout": 0.2}
    folder = new_run(columns, **job)
    compile_kernels(modules_of(STAGES), folder.settings())
    with on_compile(lambda: pytest.fail("a kernel is missing from its stage's warm_up")):
        alone = carried_out(folder)
        in_python = analyze(columns, "y", **job, workers=3)
    monkeypatch.setattr(local, "LARGE_CELLS", 0)
    assert alone.status == "finished", alone.error
    assert findings(alone) == findings(in_python.report) == findings(carried_out(new_run(columns, **job, workers=2)))
    assert list(alone.seconds) == ["imputation", "drivers", "forest", "symbolic", "verdict", "effects", "baselines"]
    assert min(alone.holdout["forest"].r2, alone.holdout["symbolic"].r2) > 0.5
    np.testing.assert_array_equal(result_of(folder).stored.data.x, in_python.stored.data.x)
    np.testing.assert_equal(result_of(folder).stored.omitted, in_python.stored.omitted)
    assert [path.name for path in (folder.path / "checkpoints").iterdir()] == ["symbolic"]
    assert {stage.state for stage in folder.progress().stages} == {"done"}
    assert folder.summary().outcome == alone.outcome


def test_a_failing_stage_keeps_the_earlier_ones_and_names_the_cause(monkeypatch):
    monkeypatch.setattr("varimp_tui.baselines.stage.run", lambda *_: {}["absent"])
    folder = new_run(methods="forest,pca")
    report = carried_out(folder)
    assert (report.status, report.forest.trees) == ("failed", 20)
    assert "KeyError: 'absent'" in report.error["message"]
    assert "Traceback" in (folder.path / "runner.log").read_text()


def test_a_disk_with_no_room_for_any_file_still_gets_the_cause_recorded(monkeypatch):
    def no_room(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    folder = new_run()
    monkeypatch.setattr(loop, "ready_kernels", lambda *_, announce: monkeypatch.setattr(os, "fsync", no_room))
    report = carried_out(folder)
    assert report.status == "failed"
    assert "No space left on device. Free some space" in report.error["message"]


def test_a_stop_does_not_wait_for_the_compiler(monkeypatch):
    stop, compiled = threading.Event(), threading.Event()
    folder = new_run()

    def compile_slowly(stages, settings, announce):
        announce()
        while_running(folder, lambda: folder.progress().compiling)
        stop.set()
        compiled.wait()

    monkeypatch.setattr(loop, "ready_kernels", compile_slowly)
    report = carried_out(folder, stop)
    compiled.set()
    assert (report.status, report.forest, folder.progress().compiling) == ("stopped", None, False)
    with pytest.raises(UsageError, match=r"no forest or formula.*varimp resume"):
        result_of(folder).predict(table())


def test_a_stopped_run_is_scored_and_a_second_stop_loses_nothing(monkeypatch):
    folder, stop, run_stage = new_run(**ENDLESS, holdout=0.2), threading.Event(), forest.run

    def stop_once_under_way():
        while_running(folder, lambda: folder.report().forest)
        stop.set()

    def watched(*arguments):
        threading.Thread(target=stop_once_under_way).start()
        return run_stage(*arguments)

    monkeypatch.setattr(forest, "run", watched)
    first = carried_out(folder, stop)
    assert (first.status, list(first.holdout)) == ("stopped", ["forest"])
    done = folder.progress().stages[0].done
    stop.clear()
    assert carried_out(folder, stop).holdout
    assert folder.progress().stages[0].done >= done > 0


@pytest.mark.parametrize("name", ["report.json", "state.json", "progress.json", "stages/forest.npz", "runners/1"])
def test_resuming_mends_what_can_be_made_again(name):
    folder = new_run()
    expected = findings(carried_out(folder))
    (folder.path / name).write_bytes((folder.path / name).read_bytes()[:10])
    if name == "runners/1":  # With no owner to go by, it counts as alive for as long as a heartbeat lasts.
        os.utime(folder.path / name, (1, 1))
    if name in ("report.json", "stages/forest.npz"):
        with pytest.raises(StoreError, match=r"is damaged.*varimp resume"):
            result_of(folder).predict(table())
    assert findings(carried_out(folder)) == expected
    assert len(result_of(folder).predict(table())) == 120


@pytest.mark.parametrize("damage", [lambda old: old[:-8] + bytes(8), lambda old: old[:200]])
def test_changed_data_are_never_mixed_with_the_old_result(damage):
    folder = new_run()
    before = carried_out(folder)
    inputs = folder.path / "data" / "x.npy"
    inputs.write_bytes(damage(inputs.read_bytes()))
    after = carried_out(folder)
    assert (after.status, after.importance) == ("failed", before.importance)
    assert "Start the run again with: varimp run" in after.error["message"]


def test_more_budget_replaces_the_result_only_once_it_is_whole():
    folder = new_run(**BRIEF)
    before = carried_out(folder)
    for more, message in [({"cascades": 1}, "already had 2"), ({"trees": 5}, "can change only")]:
        with pytest.raises(UsageError, match=message):
            resume(folder, more)
    resume(folder, {"time": PATIENCE})
    while_running(folder, lambda: ("symbolic", "running") in [(s.name, s.state) for s in folder.progress().stages])
    folder.request_stop()
    assert findings(ended(folder)) == findings(before).replace('"finished"', '"stopped"')
    resume(folder, {"cascades": 3})
    after = ended(folder)
    assert findings(after) == findings(analyze(table(), "y", **{**BRIEF, "cascades": 3}).report)
    assert "--cascades 3" in after.command
    assert after.seconds["forest"] == before.seconds["forest"]
