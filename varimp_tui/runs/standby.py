"""A runner process that is started ahead of its run, and loads its engines while the table is being read.

It gets its work through a socket: the claim's path, with the descriptors of the claim and of the log.
"""

import os
import signal
import socket
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from varimp_tui.parallel.interpreter import spawn

RUNNER = "varimp_tui.runs"
RUNNER_SIGNALS = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM}

_waiting: dict[tuple[str, bool], "Standby"] = {}


class Standby:
    def __init__(self, module: str, detached: bool) -> None:
        self._socket, theirs = socket.socketpair()
        # The runner inherits the mask, so a signal that comes before it has its handlers waits for them.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, RUNNER_SIGNALS)
        try:
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with theirs:
                self.process = spawn(module, stdin=theirs, start_new_session=detached, **quiet)
            threading.Thread(target=self.process.wait, name="reaper", daemon=True).start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    @classmethod
    def for_work(cls, module: str, detached: bool) -> "Standby":
        """The one that is waiting, or else a new one."""
        waiting = _waiting.pop((module, detached), None)
        return waiting if waiting and waiting.process.returncode is None else cls(module, detached)

    def hand(self, claim: Path, descriptor: int, log: int) -> None:
        with self._socket:
            socket.send_fds(self._socket, [os.fsencode(claim.absolute())], [descriptor, log])

    def dismiss(self) -> None:
        self._socket.close()
        self.process.kill()


@contextmanager
def standing_by(detached: bool) -> Iterator[None]:
    """The first run that is started meanwhile gets this runner."""
    _waiting[RUNNER, detached] = Standby(RUNNER, detached)
    try:
        yield
    finally:
        if unused := _waiting.pop((RUNNER, detached), None):
            unused.dismiss()


def await_work() -> tuple[Path, int]:
    """In the runner: the claim's path and its descriptor. The process ends if no work comes."""
    with socket.socket(fileno=os.dup(0)) as link:
        path, descriptors, _, _ = socket.recv_fds(link, 1 << 16, 2)
    if not descriptors:
        os._exit(0)
    descriptor, log = descriptors
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.close(log)
    # A worker that outlived the runner would keep the claim locked.
    os.register_at_fork(after_in_child=lambda: os.close(descriptor))
    return Path(os.fsdecode(path)), descriptor
