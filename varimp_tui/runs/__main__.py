"""The runner process. `launch.start` passes it a claim: the file's path and its open descriptor."""

import os
import signal
import sys
import threading
from contextlib import closing
from pathlib import Path

from varimp_tui.runs.claims import Claim
from varimp_tui.runs.executors import make_executor
from varimp_tui.runs.folder import RunFolder
from varimp_tui.runs.launch import RUNNER_SIGNALS
from varimp_tui.runs.runner import record_failure, supervise


def main(claim: Claim) -> None:
    stop = threading.Event()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGINT, lambda *_: stop.set())
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    signal.pthread_sigmask(signal.SIG_UNBLOCK, RUNNER_SIGNALS)
    # A worker waits for its next task whenever the thread that feeds it waits for the GIL.
    sys.setswitchinterval(0.001)
    folder = RunFolder(claim.path.parents[1])
    with claim.held():
        try:
            with closing(make_executor(folder.settings())) as executor:
                supervise(folder, claim, executor, stop)
        except Exception as error:
            record_failure(folder, claim, error)


if __name__ == "__main__":
    main(Claim(Path(sys.argv[1]), int(sys.argv[2])))
    # Everything is on disk, and a thread may still be deep in a kernel or the compiler.
    os._exit(0)
