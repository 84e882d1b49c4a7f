"""Tasks on this machine: in worker processes, or on threads until the work is worth the start of a fork server.

Each thread of the pool takes a seat and either does its task there and then, or hands it to the seat's process.
"""

import itertools
import queue
import threading
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from varimp_tui.core.arrays import Arrays
from varimp_tui.core.errors import VarimpError
from varimp_tui.core.resources import granted_cpus
from varimp_tui.core.results.progress import WorkerProgress
from varimp_tui.core.work import Task
from varimp_tui.data.dataset import Dataset, map_inputs
from varimp_tui.parallel.executor import ATTEMPTS, Job, name_of, perform
from varimp_tui.parallel.kernels import compile_kernels, engines_of, unsaved_notice, warm_kernels
from varimp_tui.parallel.worker import Worker, WorkerDied

# The fork server takes a second or two to start. A table with this many cells gets the first few at once;
# any other seat gets its own when its thread has been busy for this long.
LARGE_CELLS = 50_000
_FIRST_PROCESSES = 8
LONG_SECONDS = 6.0
# The datasets that a worker keeps, for when several runs share it.
_HELD_JOBS = 4


@dataclass
class _Seat:
    name: str
    task: str = ""
    tasks_done: int = 0
    busy_seconds: float = 0.0
    process: Worker | None = None
    # Whether tasks go to the process. Until it has started, or if it cannot, the thread carries on.
    delegating: bool = False
    # The jobs whose data the process has, and the modules whose kernels it has, each with its engines.
    held: list[str] = field(default_factory=list)
    warm: set[tuple[str, ...]] = field(default_factory=set)


class LocalExecutor:
    def __init__(self, workers: int | None = None, processes: bool = True) -> None:
        self._seats = [_Seat(f"thread {number + 1}") for number in range(workers or granted_cpus())]
        self._processes = processes and len(self._seats) > 1
        self._pool = ThreadPoolExecutor(len(self._seats), thread_name_prefix="varimp")
        self._free: queue.LifoQueue[_Seat] = queue.LifoQueue()
        for seat in reversed(self._seats):
            self._free.put(seat)
        self._queued: queue.PriorityQueue[tuple[bool, int, Job, Task, Future[Arrays]]] = queue.PriorityQueue()
        self._turns = itertools.count()
        self._spawning = threading.Lock()
        self._closed = False

    def fork_workers(self) -> None:
        """That takes milliseconds, so even the smallest run gets processes, which do not wait for each other's GIL."""
        workers = [Worker() for _ in self._seats[: _FIRST_PROCESSES * self._processes]]
        for worker in workers:
            worker.fork()
        for seat, worker in zip(self._seats, workers, strict=False):
            seat.process, seat.delegating, seat.warm = worker.start(), True, warm_kernels()

    def connect(self) -> None:
        pass

    def expect(self, job: Job) -> None:
        if self._processes and job.data.x.size >= LARGE_CELLS:
            for seat in self._seats[:_FIRST_PROCESSES]:
                self._process_of(seat, job)
                seat.delegating = True

    def prepare(self, job: Job, modules: Sequence[str]) -> None:
        if unsaved_notice():
            # Each process would compile everything again.
            self._processes = False
            for seat in self._seats:
                seat.delegating = False
        wanted = {(module, *engines_of(job.settings)) for module in modules}
        for seat in self._seats:
            # Asking again would mean queueing behind the tasks of other runs.
            if seat.delegating and (process := seat.process) and not wanted <= seat.warm:
                with suppress(WorkerDied):  # Its seat's next task replaces it.
                    process.call(compile_kernels, modules, job.settings)
                    seat.warm |= wanted

    def capacity(self) -> int:
        return len(self._seats)

    def submit(self, job: Job, task: Task) -> Future[Arrays]:
        future: Future[Arrays] = Future()
        self._queued.put((not task.is_urgent, next(self._turns), job, task, future))
        self._pool.submit(self._do_the_next)
        return future

    def workers(self) -> list[WorkerProgress]:
        return [
            WorkerProgress(
                name=str(process.pid) if (process := seat.process) and process.pid and seat.delegating else seat.name,
                task=seat.task,
                tasks_done=seat.tasks_done,
            )
            for seat in self._seats
        ]

    def close(self) -> None:
        with self._spawning:
            self._closed = True
        self._pool.shutdown(wait=False, cancel_futures=True)
        with suppress(queue.Empty):
            while True:
                self._queued.get_nowait()[-1].cancel()
        for seat in self._seats:
            if process := seat.process:
                process.kill()

    def _do_the_next(self) -> None:
        _, _, job, task, future = self._queued.get_nowait()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(self._take_a_seat(job, task))
            except BaseException as error:
                future.set_exception(error)

    def _take_a_seat(self, job: Job, task: Task) -> Arrays:
        seat, began = self._free.get(), time.monotonic()
        try:
            seat.task = task.label or "working"
            if self._processes and not seat.delegating and seat.busy_seconds >= LONG_SECONDS:
                seat.delegating = self._process_of(seat, job).pid is not None
            result = self._delegate(seat, job, task) if seat.delegating else perform(job.data, task)
            seat.tasks_done += 1
            return result
        finally:
            seat.task = ""
            seat.busy_seconds += time.monotonic() - began
            self._free.put(seat)

    def _delegate(self, seat: _Seat, job: Job, task: Task) -> Arrays:
        for _ in range(ATTEMPTS):
            process = self._process_of(seat, job)
            process.started.wait()
            if process.pid is None and not self._closed:
                seat.delegating = False
                return perform(job.data, task)
            try:
                if job.key not in seat.held:
                    seat.held = [*seat.held, job.key][-_HELD_JOBS:]
                    data = replace(job.data, x=np.empty(0)) if job.inputs_file else job.data
                    process.call(_hold, job.key, data, job.inputs_file, seat.held)
                return process.call(_perform_held, job.key, task)
            except WorkerDied as death:
                seat.process, seat.held, seat.warm, manner = None, [], set(), death.args[0]
        raise VarimpError(f"{name_of(task)} lost its worker {ATTEMPTS} times. The last one " + manner + ".")

    def _process_of(self, seat: _Seat, job: Job) -> Worker:
        with self._spawning:
            if self._closed:
                raise CancelledError
            if seat.process is None:
                seat.process = Worker().start(job.modules)
            return seat.process


# What follows runs in the worker processes.
_held: dict[str, Dataset] = {}


def _hold(key: str, data: Dataset, inputs_file: Path | None, kept: list[str]) -> None:
    for old in _held.keys() - kept:
        del _held[old]
    _held[key] = replace(data, x=map_inputs(inputs_file)) if inputs_file else data


def _perform_held(key: str, task: Task) -> Arrays:
    return perform(_held[key], task)
