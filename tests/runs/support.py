"""Small runs, and waiting on real processes."""

import json
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil

from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.runs.launch import create_run

# Long enough for a cold kernel cache on a busy machine. A passing test never waits this long.
PATIENCE = 600
# All three stages, at the least cost.
BRIEF = {"methods": "forest,symbolic,verdict", "trees": 20, "cascades": 2, "folds": 2, "evolutions": 2}
# A job that goes on until it is stopped, and has something to show almost at once.
ENDLESS = {"methods": "forest", "trees": 1000, "repeats": 1000}


def table(rows=120, inputs=4, seed=0):
    random = np.random.default_rng(seed)
    columns = {f"x{number + 1}": random.uniform(1, 3, rows) for number in range(inputs)}
    return {**columns, "y": 3 * columns["x1"] * columns["x2"] + random.normal(0, 0.2, rows)}


def write_csv(path, columns):
    np.savetxt(path, np.column_stack(list(columns.values())), delimiter=",", header=",".join(columns), comments="")
    return str(path)


def new_run(columns=None, name=None, **given):
    settings = make_settings({"target": "y", "methods": "forest", "trees": 20, "workers": 1, **given})
    return create_run(load(columns or table(), settings), settings, name=name)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def while_running(folder, condition):
    """Wait for something that a running run should come to."""

    def met():
        assert folder.status() == "running", folder.report().error
        return condition()

    return until(met)


def ended(folder):
    until(lambda: folder.status() != "running")
    return folder.report()


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def findings(report):
    """All that must not depend on where, or in how many goes, a run was made."""
    circumstances = {"id", "seconds", "settings", "command"}
    return json.dumps({key: value for key, value in report.to_json().items() if key not in circumstances}, indent=1)


def varimp(*words, **options):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-P", "-m", "varimp_tui", *map(str, words)], **{**pipes, **options})
