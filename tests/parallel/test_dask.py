"""A real Dask scheduler and two workers, all on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from tests.parallel import tasks
from tests.runs.support import BRIEF, ENDLESS, PATIENCE, findings, new_run, table, until, while_running
from varimp_tui import analyze
from varimp_tui.core.errors import VarimpError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import Task
from varimp_tui.data.dataset import Dataset
from varimp_tui.parallel.backends import open_executor
from varimp_tui.parallel.executor import Job
from varimp_tui.runs.runner import carry_out

pytest.importorskip("distributed")

PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask_cluster(folder):
    """Gives the address and the scheduler's process."""
    processes, card = [], folder / "scheduler.json"

    def launch(*words):
        with (folder / "dask.log").open("a") as log:
            command = [sys.executable, "-m", "dask", *words, *PRIVATE]
            processes.append(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log))

    try:
        launch("scheduler", "--port", "0", "--scheduler-file", card)
        until(lambda: processes[0].poll() is not None or (card.exists() and card.read_text().endswith("}")))
        address = json.loads(card.read_text())["address"]
        for _ in range(2):
            launch("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", folder)
        yield address, processes[0]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_result_through_faults(tmp_path):
    expected = findings(analyze(table(), "y", **BRIEF).report)
    with (
        dask_cluster(tmp_path) as (address, scheduler),
        open_executor(make_settings(cluster=address)) as executor,
        ThreadPoolExecutor(1) as background,
    ):
        executor.connect()
        until(lambda: executor.capacity() == 2)
        folder = new_run(**BRIEF)
        carry_out(folder, executor, threading.Event())
        assert findings(folder.report()) == expected
        assert all(worker.tasks_done > 1 for worker in executor.workers())

        endless = new_run(**ENDLESS)
        running = background.submit(carry_out, endless, executor, threading.Event())
        try:
            until(lambda: endless.status() == "running")
            while_running(endless, lambda: endless.report().forest and endless.progress().workers)
            assert all(worker.name.startswith("tcp://127.0.0.1") for worker in endless.progress().workers)
        finally:
            endless.request_stop()
        running.result(PATIENCE)
        assert endless.status() == "stopped"

        job = Job(Dataset.of(np.ones((3, 1)), np.ones(3)), make_settings(), [])
        with pytest.raises(VarimpError, match="failed: ZeroDivisionError"):
            executor.submit(job, Task(tasks.divide_by_zero)).result(PATIENCE)

        # One worker is killed in mid-task, in the middle of a run.
        gate, folder = tmp_path / "gate", new_run(**BRIEF)
        running = background.submit(carry_out, folder, executor, threading.Event())
        until(lambda: running.done() or any(stage.state != "waiting" for stage in folder.progress().stages))
        held = executor.submit(job, Task(tasks.wait_for, (str(gate),)))
        (victim,) = until(lambda: tasks.waiting_at(gate))
        os.kill(victim, signal.SIGKILL)
        gate.touch()
        assert held.result(PATIENCE)["pid"] != victim
        running.result(PATIENCE)
        assert findings(folder.report()) == expected

        held = executor.submit(job, Task(tasks.wait_for, (str(tmp_path / "shut"),)))
        until(lambda: tasks.waiting_at(tmp_path / "shut"))
        scheduler.kill()
        with pytest.raises(VarimpError, match="Lost the Dask scheduler"):
            held.result(PATIENCE)


def test_an_unreachable_address_fails_clearly(monkeypatch):
    monkeypatch.setattr("varimp_tui.parallel.dask.CONNECT_SECONDS", 0.2)
    # Held without listening, so that nothing else can take the port meanwhile.
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(VarimpError, match=f"Cannot reach a Dask scheduler at {address}: nothing answers"):
            analyze(table(), "y", methods="forest", cluster=address)
