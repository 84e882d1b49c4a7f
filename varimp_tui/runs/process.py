"""A runner process, from its start to its end."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

from varimp_tui.parallel.worker import end_children
from varimp_tui.runs.files import private, writing
from varimp_tui.runs.folder import LOG
from varimp_tui.runs.lock import Claim
from varimp_tui.runs.standby import RUNNER_SIGNALS, Standby, await_work


def spawn_runner(module: str, claim: Claim, detached: bool) -> subprocess.Popen[bytes]:
    """Hand the claim to another process, which runs `module`."""
    path = claim.path.parents[1]
    with claim.released_on_error(), writing(path), open(path / LOG, "ab", opener=private) as log:
        runner = Standby.for_work(module, detached)
        claim.sign(runner.process.pid)
        runner.hand(claim.path, claim.descriptor, log.fileno())
    os.close(claim.descriptor)
    return runner.process


def serve(main: Callable[[Claim, threading.Event], None]) -> NoReturn:
    """Wait for a claim. Then call `main` with it, and with an event that is set when a signal asks for a stop."""
    stop = threading.Event()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGINT, lambda *_: stop.set())
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    signal.pthread_sigmask(signal.SIG_UNBLOCK, RUNNER_SIGNALS)
    # A worker waits for its next task whenever the thread that feeds it waits for the GIL.
    sys.setswitchinterval(0.001)
    claim = Claim(*await_work())
    with claim.held():
        main(claim, stop)
        end_children()
    # Everything is on disk, and a thread may still be deep in a kernel or the compiler.
    os._exit(0)
