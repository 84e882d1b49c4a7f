"""Keeping BLAS to one thread, so that a worker takes one CPU and sums round alike everywhere."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

_lock, _users, _limits = threading.Lock(), 0, list[threadpool_limits]()


def limit_threads() -> threadpool_limits:
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        # SciPy has a BLAS of its own, which would escape the limit if a task were the first to load it.
        import scipy.linalg  # noqa: F401
    return threadpool_limits(1)


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit holds for the whole process, so it is lifted only when its last user is done."""
    global _users
    with _lock:
        _users += 1
        _limits.append(limit_threads())
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            while _limits and not _users:
                _limits.pop().restore_original_limits()
