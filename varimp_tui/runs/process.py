"""A runner process, from its start to its end. It is handed a claim: the file's path and its open descriptor."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from varimp_tui.parallel.interpreter import spawn
from varimp_tui.parallel.worker import end_children
from varimp_tui.runs.atomic import private, writing
from varimp_tui.runs.folder import LOG
from varimp_tui.runs.lock import Claim

RUNNER_SIGNALS = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM}


def spawn_runner(module: str, claim: Claim, detached: bool) -> subprocess.Popen[bytes]:
    """Hand the claim to a new process, which runs `module`."""
    path = claim.path.parents[1]
    # The runner inherits the mask, so a signal that comes before it has its handlers waits for them.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, RUNNER_SIGNALS)
    try:
        with claim.released_on_error(), writing(path), open(path / LOG, "ab", opener=private) as log:
            runner = spawn(
                module,
                claim.path.absolute(),
                claim.descriptor,
                pass_fds=[claim.descriptor],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=detached,
            )
            claim.sign(runner.pid)
        os.close(claim.descriptor)
        threading.Thread(target=runner.wait, name="reaper", daemon=True).start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return runner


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
        end_children()
    # Everything is on disk, and a thread may still be deep in a kernel or the compiler.
    os._exit(0)
