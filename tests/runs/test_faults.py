"""Real runners, and what can happen to them on a server."""

import json
import os
import resource
import signal
import sys
import threading

import pexpect
import psutil
import pytest

from tests.runs.support import (
    BRIEF,
    ENDLESS,
    PATIENCE,
    ended,
    findings,
    is_gone,
    new_run,
    table,
    until,
    varimp,
    while_running,
    write_csv,
)
from varimp_tui import analyze
from varimp_tui.api.result import result_of
from varimp_tui.core.errors import UsageError
from varimp_tui.parallel.backends import open_executor
from varimp_tui.parallel.local import LARGE_CELLS
from varimp_tui.runs.catalog import list_runs
from varimp_tui.runs.launch import start
from varimp_tui.runs.resume import resume
from varimp_tui.runs.runner import carry_out

WIDE = table(rows=200, inputs=LARGE_CELLS // 200)


def endless_command(tmp_path, columns, workers):
    flags = [word for name, value in ENDLESS.items() for word in (f"--{name}", str(value))]
    return ["run", write_csv(tmp_path / "table.csv", columns), "--target", "y", "--workers", str(workers), *flags]


def run_under_way():
    (folder,) = until(list_runs)
    until(lambda: folder.status() == "running")
    while_running(folder, lambda: folder.report().forest)
    runner = psutil.Process(folder.report().pid)
    return folder, [runner, *runner.children(recursive=True)]


def workers_of(processes):
    """They are forks of the runner."""
    runner, *others = processes
    return [process for process in others if process.cmdline() == runner.cmdline()]


@pytest.mark.parametrize(
    ("send", "number", "columns", "workers"),
    [(os.kill, signal.SIGINT, table(), 1), (os.killpg, signal.SIGTERM, WIDE, 2)],
    ids=["Ctrl-C", "a scheduler ends the job"],
)
def test_a_signal_keeps_a_usable_result_and_leaves_nothing_behind(tmp_path, send, number, columns, workers):
    for module in ("numpy", "signal", "varimp_tui"):
        (tmp_path / f"{module}.py").write_text("raise SystemExit('imported from the working directory')")
    command = varimp(
        *endless_command(tmp_path, columns, workers),
        "--json",
        start_new_session=True,
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(tmp_path)},
    )
    folder, processes = run_under_way()
    assert len(workers_of(processes)) == (2 if workers == 2 else 0)
    assert {os.getpgid(process.pid) for process in processes} == {command.pid}
    send(command.pid, number)
    output, errors = command.communicate(timeout=PATIENCE)
    assert (command.returncode, json.loads(output)["status"]) == (128 + number, "stopped"), errors
    assert all(map(is_gone, processes))
    assert (folder.path / "runner.log").read_text() == ""
    assert not list(tmp_path.glob("pymp-*"))
    assert result_of(folder).predict(columns).shape == columns["y"].shape


def test_a_run_outlives_its_terminal_and_the_client_does_not(tmp_path):
    terminal = pexpect.spawn(sys.executable, ["-m", "varimp_tui", *endless_command(tmp_path, table(), 1)])
    client = psutil.Process(terminal.pid)
    folder, _ = run_under_way()
    terminal.ptyproc.fileobj.close()
    until(lambda: is_gone(client))
    revision = folder.progress().revision
    while_running(folder, lambda: folder.progress().revision > revision + 1)
    with pytest.raises(UsageError, match="still running"):
        start(folder)
    folder.request_stop()
    assert ended(folder).status == "stopped"


def test_no_worker_outlives_a_killed_runner():
    folder = new_run(WIDE, workers=2, **ENDLESS)
    start(folder)
    _, processes = run_under_way()
    assert len(workers_of(processes)) == 2
    processes[0].kill()
    until(lambda: all(map(is_gone, processes)))
    assert (folder.status(), folder.report().pid) == ("interrupted", None)


def test_a_killed_runner_resumes_from_its_checkpoints_to_the_undisturbed_result():
    job = {**BRIEF, "holdout": 0.2, "cascades": None}
    folder = new_run(**job, time=PATIENCE)
    runner = start(folder)
    while_running(folder, lambda: list(folder.path.glob("checkpoints/symbolic/*.npz")) and folder.report().symbolic)
    runner.kill()
    killed = ended(folder)
    assert killed.status == "interrupted"
    cascades = killed.symbolic.cascades + 1
    resume(folder, {"cascades": cascades})
    resumed = ended(folder)
    assert findings(resumed) == findings(analyze(table(), "y", **{**job, "cascades": cascades}).report)
    assert resumed.seconds["forest"] == killed.seconds["forest"]


def test_a_signal_at_the_very_start_stops_the_run():
    folder = new_run(**ENDLESS)
    runner = start(folder, detached=False)
    runner.send_signal(signal.SIGHUP)
    runner.terminate()
    assert ended(folder).status == "stopped"


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_fails_the_run_clearly_and_it_can_be_resumed():
    expected = findings(analyze(table(), "y", methods="forest", trees=200).report)
    folder = new_run(trees=200)
    resource.prlimit(start(folder).pid, resource.RLIMIT_FSIZE, (20_000, 20_000))
    error = ended(folder).error
    assert (folder.status(), error["kind"]) == ("failed", "store")
    assert "Free some space" in error["message"]
    assert not list(folder.path.rglob("*.part"))
    with open_executor(folder.settings()) as executor:
        carry_out(folder, executor, threading.Event())
    assert findings(folder.report()) == expected
