"""Tasks on a Dask cluster.

A job is itself the result of a Dask task. So it travels to each worker once, outlives the loss of any of them, and
is freed when the runner goes. Tasks are placed here, one on each free thread, since Dask would queue them all on the
worker that first had the data.
"""

import pickle
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import dask
from distributed import Client, KilledWorker

from varimp_tui import __version__
from varimp_tui.core.arrays import Arrays
from varimp_tui.core.errors import VarimpError
from varimp_tui.core.messages import advice, say, setting
from varimp_tui.core.results.progress import WorkerProgress
from varimp_tui.core.work import Task
from varimp_tui.parallel.blas import limit_threads
from varimp_tui.parallel.executor import Job, cause_of, name_of, perform
from varimp_tui.parallel.kernels import compile_kernels

CONNECT_SECONDS = 4.0
_CENSUS_SECONDS = 1.0
_MOST_THREADS = 4096


class ClusterExecutor:
    def __init__(self, address: str) -> None:
        self._address = address
        self._client: Any = None
        self._jobs: WeakKeyDictionary[Job, Any] = WeakKeyDictionary()
        self._prepared: WeakSet[Job] = WeakSet()
        # One for each thread of each worker, by the worker's address and the thread's number.
        self._seats: dict[tuple[str, int], WorkerProgress] = {}
        self._waiting: deque[tuple[Job, Task, Future[Arrays]]] = deque()
        self._pool = ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="varimp")
        self._changed = threading.Condition()
        self._failure: VarimpError | None = None

    def connect(self) -> None:
        if self._client is not None:
            return
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
        try:
            self._client = Client(self._address, timeout=CONNECT_SECONDS, set_as_default=False, name="varimp")
        except Exception as error:
            cause = "nothing answers there" if isinstance(error, OSError) else cause_of(error)
            raise VarimpError(
                say("Cannot reach a Dask scheduler at {}: {}.", self._address, cause)
                + advice(
                    "Give {} the address that `dask scheduler` prints, such as tcp://HOST:8786.", setting("cluster")
                )
            ) from error
        self._take_census()
        threading.Thread(target=self._keep_count, name="census", daemon=True).start()

    def expect(self, job: Job) -> None:
        self._sent(job)

    def prepare(self, job: Job, modules: Sequence[str]) -> None:
        if job in self._prepared:
            return
        with self._changed:
            self._changed.wait_for(lambda: self._seats or self._failure)
        for loading in [self.submit(job, Task(_nothing, label="loading kernels")) for _ in range(self.capacity())]:
            loading.result()
        self._prepared.add(job)

    def capacity(self) -> int:
        return max(1, len(self._seats))

    def submit(self, job: Job, task: Task) -> Future[Arrays]:
        future: Future[Arrays] = Future()
        with self._changed:
            self._waiting.append((job, task, future))
            self._deal()
        return future

    def workers(self) -> list[WorkerProgress]:
        if self._client is not None and not self._seats:
            return [WorkerProgress(name=self._address, task="waiting for a worker to join")]
        return [seat.model_copy() for seat in self._seats.values()]

    def close(self) -> None:
        self._fail(VarimpError(f"The connection to {self._address} was closed."))
        self._pool.shutdown(wait=False)
        if self._client is not None:
            with suppress(OSError):
                self._client.close(timeout=1)

    def _sent(self, job: Job) -> Any:
        with self._changed, self._explaining():
            if job not in self._jobs:
                key = f"varimp-data-{job.key}"
                self._jobs[job] = self._client.submit(_unpack, pickle.dumps(job), key=key)
            return self._jobs[job]

    def _deal(self) -> None:
        """Hand waiting tasks to free seats. The caller holds the lock."""
        free = [(address, seat) for (address, _), seat in self._seats.items() if not seat.task]
        while self._waiting and (free or self._failure):
            job, task, future = self._waiting.popleft()
            if not future.set_running_or_notify_cancel():
                continue
            if self._failure:
                future.set_exception(self._failure)
            else:
                address, seat = free.pop()
                seat.task = task.label or "working"
                self._pool.submit(self._see_through, address, seat, job, task, future)

    def _see_through(self, address: str, seat: WorkerProgress, job: Job, task: Task, future: Future[Arrays]) -> None:
        try:
            with self._explaining(task):
                # As bytes, or Dask would look inside the arguments for graphs of its own.
                arguments = (__version__, self._sent(job), pickle.dumps(task))
                placed = {"workers": [address], "allow_other_workers": True}
                future.set_result(self._client.submit(_perform, *arguments, pure=False, **placed).result())
            seat.tasks_done += 1
        except VarimpError as error:
            future.set_exception(error)
        with self._changed:
            seat.task = ""
            self._deal()

    def _keep_count(self) -> None:
        while not self._failure:
            time.sleep(_CENSUS_SECONDS)
            try:
                self._take_census()
            except VarimpError as error:
                self._fail(error)

    def _take_census(self) -> None:
        with self._explaining():
            threads = self._client.nthreads()
        places = [(address, number) for address in sorted(threads) for number in range(threads[address])]
        with self._changed:
            self._seats = {place: self._seats.get(place) or WorkerProgress(name=place[0]) for place in places}
            self._deal()
            self._changed.notify_all()

    def _fail(self, failure: VarimpError) -> None:
        with self._changed:
            self._failure = self._failure or failure
            self._deal()
            self._changed.notify_all()

    @contextmanager
    def _explaining(self, task: Task | None = None) -> Iterator[None]:
        try:
            yield
        except VarimpError:
            raise
        except Exception as error:
            if isinstance(error, KilledWorker) and task:
                message = f"{name_of(task)} lost its worker {error.allowed_failures + 1} times. See the workers' logs."
            elif self._client.status != "running" or isinstance(error, OSError):
                message = f"Lost the Dask scheduler at {self._address}. Resume the run once it is back."
            else:
                message = (
                    f"The cluster at {self._address} failed: "
                    + cause_of(error)
                    + f" (its scheduler and workers each need varimp {__version__})"
                )
            raise VarimpError(message) from error


# What follows runs on the workers.


def _unpack(job: bytes) -> Job:
    return pickle.loads(job)  # noqa: S301  It comes from the runner, as the code of every Dask task does.


def _perform(version: str, job: Job, task: bytes) -> Arrays:
    if version != __version__:
        raise VarimpError(f"A worker has varimp {__version__} and the runner {version}. Install the same on all.")
    compile_kernels(job.modules, job.settings)
    job.data.derived("one thread", limit_threads)
    return perform(job.data, pickle.loads(task))  # noqa: S301


def _nothing(data: object) -> Arrays:
    return {}
