"""Keeping BLAS to one thread, so that a worker takes one CPU and sums round alike everywhere."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


def limit_threads() -> threadpool_limits:
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        # SciPy has a BLAS of its own, which would escape the limit if a task were the first to load it.
        import scipy.linalg  # noqa: F401
    return threadpool_limits(1)


class _ThreadLimit:
    """The limit holds for the whole process, so it is lifted only when its last user is done."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limits: list[threadpool_limits] = []

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            self._users += 1
            self._limits.append(limit_threads())
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                while self._limits and not self._users:
                    self._limits.pop().restore_original_limits()


one_thread = _ThreadLimit()
