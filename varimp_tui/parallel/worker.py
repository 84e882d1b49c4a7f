"""A worker process: a pool of one, so that its death disturbs no other and its task is known.

Workers are forked from a process that has loaded the kernels, which makes a start cheap: from the runner before it
has threads at work, and after that from a server. Neither ever loads Polars, whose threads would deadlock a fork.
"""

import multiprocessing
import multiprocessing.util
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any

import psutil

from varimp_tui.core.messages import say, setting
from varimp_tui.parallel.blas import limit_threads
from varimp_tui.parallel.interpreter import exit_after

_FORK_SERVER = multiprocessing.get_context("forkserver")


class WorkerDied(Exception):
    """Its text says how: "was killed by SIGKILL"."""


class Worker:
    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._process: BaseProcess | None = None
        self._ended = False
        # None until it has started, and if it never does.
        self.pid: int | None = None
        self.started = threading.Event()

    def fork(self) -> None:
        """From this process, and without starting a thread. `start` must follow."""
        with suppress(OSError):
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"), _settle_in)
            self._pool._launch_processes()  # type: ignore[attr-defined]
            # The next worker must not inherit this end either; see `_start`.
            self._pool._result_queue._writer.close()  # type: ignore[attr-defined]

    def start(self, modules: Sequence[str] = ()) -> "Worker":
        """Without waiting. If this starts the server, it loads these `modules`."""
        _FORK_SERVER.set_forkserver_preload([*modules, "varimp_tui.parallel.local", "varimp_tui.parallel.preload"])
        threading.Thread(target=self._start, name="worker start", daemon=True).start()
        return self

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self.started.wait()
        if (pool := self._pool) and self._process and not self._ended:
            try:
                return pool.submit(function, *arguments).result()
            except BrokenExecutor:
                # The exit status can be read only once, and the pool's own thread is about to.
                pool.shutdown()
        self.kill()
        raise WorkerDied(_manner_of_death(self._process.exitcode if self._process else None))

    def kill(self) -> None:
        """A worker holds nothing that needs saving."""
        self._ended = True
        if process := self._process:
            process.kill()
            process.join(1)
        if self._pool and self._process:
            self._pool.shutdown(wait=False, cancel_futures=True)

    def _start(self) -> None:
        try:
            # A system may lack the semaphores or the socket that a pool needs, and the server may be killed.
            with suppress(OSError, EOFError, RuntimeError):
                self._pool = self._pool or ProcessPoolExecutor(1, _FORK_SERVER, _settle_in)
                answers = self._pool._result_queue._writer  # type: ignore[attr-defined]
                pid = self._pool.submit(os.getpid).result()
                self._process = next((each for each in multiprocessing.active_children() if each.pid == pid), None)
                # With our copy of this end open, the pool would wait for ever for an answer that a death cut short.
                answers.close()
                self.pid = pid
            if self._ended:
                self.kill()
        finally:
            self.started.set()


def end_children() -> None:
    """For a process about to call `os._exit`, which would leave the server, its socket and the semaphores behind."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.terminate()
    tidying = threading.Thread(target=multiprocessing.util._run_finalizers, daemon=True)  # type: ignore[attr-defined]
    tidying.start()
    tidying.join(1)


def _settle_in() -> None:
    # What the terminal sends to the whole job is for the runner to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if parent := multiprocessing.parent_process():
        exit_after(parent.join)
    limit_threads()


def _manner_of_death(code: int | None) -> str:
    if code == -signal.SIGKILL:
        return say("was killed, as happens when memory runs out. Lower {}", setting("workers"))
    if code is None:
        return "could not start"
    return f"ended by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"
