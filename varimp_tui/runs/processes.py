"""A worker process as its parent sees it."""

import signal
import subprocess
import threading
from collections.abc import Callable
from multiprocessing.connection import Pipe
from typing import Any

from varimp_tui.runs.spawning import spawn


class WorkerDied(Exception):
    """Its text says how: "was killed by SIGKILL"."""


class WorkerProcess:
    """Each worker has its own connection, so that the death of one, even in mid-answer, disturbs no other."""

    def __init__(self, first: Callable[..., Any], *arguments: Any) -> None:
        """Start the process on `first(*arguments)`, without waiting. The arguments must be small."""
        self._connection, theirs = Pipe()
        with theirs:
            self._connection.send((first, arguments))
            self._process = spawn(
                "varimp_tui.runs.worker",
                theirs.fileno(),
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
            )
        self.pid = self._process.pid
        _living.add(self)
        self._starting = True
        self._talking = threading.RLock()

    def is_ready(self) -> bool:
        """Whether the first call is over, so that another would begin at once."""
        return not self._starting or self._connection.poll()

    def wait_until_ready(self) -> None:
        with self._talking:
            if self._starting:
                self._starting = False
                self._exchange(None)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with self._talking:
            self.wait_until_ready()
            return self._exchange((function, arguments))

    def kill(self) -> None:
        """A worker holds nothing that needs saving."""
        self._process.kill()
        self._process.wait()
        assert self._process.stdin is not None
        self._process.stdin.close()
        _living.discard(self)

    def _exchange(self, request: Any) -> Any:
        try:
            if request is not None:
                self._connection.send(request)
            value, error = self._connection.recv()
        except (EOFError, OSError):
            self.kill()
            raise WorkerDied(_manner_of_death(self._process.returncode)) from None
        if error is not None:
            raise error
        return value


_living: set[WorkerProcess] = set()


def kill_workers() -> None:
    """They would exit by themselves, but only a moment after this process has."""
    for worker in _living.copy():
        worker.kill()


def _manner_of_death(code: int) -> str:
    if code == -signal.SIGKILL:
        return "was killed, as happens when memory runs out. Try fewer --workers"
    return f"ended by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"
