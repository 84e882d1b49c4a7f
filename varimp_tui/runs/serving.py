"""The life of a runner process. `launch.spawn_runner` passes it a claim: the file's path and its open descriptor."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from varimp_tui.runs.claims import Claim
from varimp_tui.runs.launch import RUNNER_SIGNALS
from varimp_tui.runs.processes import kill_workers


def serve(main: Callable[[Claim, threading.Event], None]) -> NoReturn:
    """Call `main` with the claim, and an event that is set when a signal asks for a stop."""
    claim, stop = Claim(Path(sys.argv[1]), int(sys.argv[2])), threading.Event()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGINT, lambda *_: stop.set())
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    signal.pthread_sigmask(signal.SIG_UNBLOCK, RUNNER_SIGNALS)
    # A worker waits for its next task whenever the thread that feeds it waits for the GIL.
    sys.setswitchinterval(0.001)
    with claim.held():
        main(claim, stop)
        kill_workers()
    # Everything is on disk, and a thread may still be deep in a kernel or the compiler.
    os._exit(0)
