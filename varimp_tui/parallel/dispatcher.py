"""The `Work` that a stage is given in a run: its tasks go to an executor, or come back from checkpoints."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from varimp_tui.core.arrays import Arrays
from varimp_tui.core.results.report import Findings
from varimp_tui.core.work import Stopped, Task
from varimp_tui.parallel.executor import Executor, Job

# For each worker: the tasks handed out, and the results that may wait behind a slow task.
_HANDED_OUT = 2
_WINDOW = 6
_POLL_SECONDS = 0.05
_LIVE_SECONDS = 0.5


class SavedResults(Protocol):
    """Checkpoints. `clock` is the stage's when the task ended."""

    def key(self, task: Task) -> str: ...

    def find(self, key: str) -> tuple[Arrays, float] | None: ...

    def add(self, key: str, result: Arrays, clock: float) -> None: ...


@dataclass
class _Pending:
    future: Future[Arrays]
    # The key to save the result under, until that is done.
    key: str | None = None
    # The stage's clock when the task ended, if that was under an earlier runner.
    ended: float = 0.0


class Dispatcher:
    def __init__(
        self,
        executor: Executor,
        job: Job,
        stop: threading.Event | None = None,
        checkpoints: SavedResults | None = None,
        show: Callable[[Findings], None] | None = None,
    ) -> None:
        self._executor = executor
        self._job = job
        self._stop = stop or threading.Event()
        self._checkpoints = checkpoints
        self._show = show
        self._began = time.perf_counter()
        self._next_showing = self._paused_at = 0.0
        self.done = 0.0
        # Whether the stage was told to stop, so that its output is partial.
        self.cut_short = False

    def map(self, tasks: Iterable[Task]) -> Iterator[Arrays]:
        remaining, window = iter(tasks), deque[_Pending]()
        try:
            while True:
                self._fill(window, remaining)
                if not window:
                    return
                self._save_finished(window)
                head = window[0]
                if head.future.done() and not head.future.cancelled():
                    self._save_finished([window.popleft()])
                    # The clock catches up with a replayed task, so that a limit in time spans all runners.
                    self._began = min(self._began, time.perf_counter() - head.ended)
                    yield head.future.result()
                elif self._stop.is_set() or head.future.cancelled():
                    self.cut_short = True
                    raise Stopped
                else:
                    running = [each.future for each in window if each is head or not each.future.done()]
                    wait(running, _POLL_SECONDS, FIRST_COMPLETED)
        finally:
            self._save_finished(window)
            for each in window:
                each.future.cancel()

    def report(self, done: float, live: Callable[[], Findings] | None = None) -> None:
        self.done = min(max(done, 0.0), 1.0)
        asked = time.perf_counter()
        if live and self._show and asked >= self._next_showing and not self._stop.is_set():
            self._show(live())
            # Live findings may take a twentieth of this thread's time.
            self._next_showing = asked + max(_LIVE_SECONDS, 20 * (time.perf_counter() - asked))

    def elapsed(self) -> float:
        return (self._paused_at or time.perf_counter()) - self._began

    @contextmanager
    def paused(self) -> Iterator[None]:
        """The stage's clock stands still."""
        self._paused_at = time.perf_counter()
        yield
        self._began, self._paused_at = self._began + time.perf_counter() - self._paused_at, 0.0

    def _fill(self, window: deque[_Pending], remaining: Iterator[Task]) -> None:
        workers = self._executor.capacity()
        running = sum(not each.future.done() for each in window)
        while running < _HANDED_OUT * workers and len(window) < _WINDOW * workers:
            if (task := next(remaining, None)) is None:
                return
            window.append(self._begin(task))
            running += not window[-1].future.done()

    def _begin(self, task: Task) -> _Pending:
        """Checkpoints are served even after a stop, so that a stopped run never has less than it had."""
        key = None
        future: Future[Arrays] = Future()
        if self._checkpoints:
            key = self._checkpoints.key(task)
            if found := self._checkpoints.find(key):
                future.set_result(found[0])
                return _Pending(future, ended=found[1])
        return _Pending(future if self._stop.is_set() else self._executor.submit(self._job, task), key)

    def _save_finished(self, window: Iterable[_Pending]) -> None:
        for each in window:
            future = each.future
            if self._checkpoints and each.key and future.done() and not future.cancelled() and not future.exception():
                self._checkpoints.add(each.key, future.result(), self.elapsed())
                each.key = None
