import os
from contextlib import suppress

import psutil
import pytest

from varimp_tui.runs.catalog import list_runs
from varimp_tui.runs.lock import living_runner


@pytest.fixture(autouse=True)
def no_runner_left(private_folders, monkeypatch):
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
