"""Tasks that show where they ran, or misbehave."""

import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info


def square(data, number):
    return {"value": np.array(number * number), "total": data.x.sum(), "pid": os.getpid()}


def blas_threads(data):
    return {"threads": np.array([library["num_threads"] for library in threadpool_info()])}


def wait_for(data, gate):
    """Say where this runs, then wait until the gate exists."""
    Path(f"{gate}-{os.getpid()}").touch()
    while not Path(gate).exists():
        time.sleep(0.02)
    return {"pid": os.getpid()}


def waiting_at(gate):
    return [int(path.name.rsplit("-", 1)[1]) for path in gate.parent.glob(f"{gate.name}-*")]


def die(data):
    os.kill(os.getpid(), signal.SIGKILL)


def divide_by_zero(data):
    return {"value": 1 // 0}


def loaded(data):
    return {"modules": np.array([name for name in ("polars", "varimp_tui.parallel.preload") if name in sys.modules])}


def die_in_mid_answer(data):
    """Send half of a message to the pool, as a worker does that is killed while it returns a large result."""
    frame = sys._getframe()
    while "result_queue" not in frame.f_locals:
        frame = frame.f_back
    os.write(frame.f_locals["result_queue"]._writer.fileno(), (1000).to_bytes(4, "big") + b"half")
    die(data)
