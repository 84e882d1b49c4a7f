import os
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from varimp_tui.runs.claims import living_runner
from varimp_tui.runs.store import list_runs


@pytest.fixture(autouse=True)
def no_runner_left(private_folders, monkeypatch):
    # Workers import the tests' own tasks.
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    runs = os.environ["VARIMP_RUNS"]
    yield
    monkeypatch.setenv("VARIMP_RUNS", runs)
    for folder in list_runs():
        runner = living_runner(folder.path)
        if runner and runner.pid and runner.host != "elsewhere":
            with suppress(psutil.Error):
                process = psutil.Process(runner.pid)
                if any(word.startswith(str(folder.path)) for word in process.cmdline()):
                    process.kill()
