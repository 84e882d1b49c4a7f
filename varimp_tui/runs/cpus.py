"""How many CPUs this process may use, and keeping each worker to one of them."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from threadpoolctl import threadpool_limits

# The first of these that is set is the scheduler's grant: SLURM, PBS, Grid Engine, LSF.
_GRANTS = ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NCPUS", "NSLOTS", "LSB_DJOB_NUMPROC")


def granted_cpus(root: Path = Path("/")) -> int:
    """The least of what CPU affinity, the cgroup quotas and a batch scheduler allow."""
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    grants = [int(text) for name in _GRANTS if (text := os.environ.get(name, "")).isdecimal() and int(text)]
    return min([affinity, *grants[:1], *_quotas(root)])


def _quotas(root: Path) -> Iterator[int]:
    """A quota may be set on our cgroup or on any above it."""
    try:
        lines = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for _, controllers, group in (line.split(":", 2) for line in lines):
        if controllers and "cpu" not in controllers.split(","):
            continue
        mount = root / "sys/fs/cgroup" / ("cpu" if controllers else "")
        names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        inside = Path(group.lstrip("/"))
        for level in (inside, *inside.parents):
            with suppress(OSError, ValueError):  # No quota reads "max", or -1.
                quota, period = (int(word) for name in names for word in (mount / level / name).read_text().split())
                if quota > 0:
                    yield math.ceil(quota / period)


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
        """Keep BLAS to one thread: with more, its sums round differently."""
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
