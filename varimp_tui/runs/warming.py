"""Getting the stages' kernels ready, so that loading and compiling count toward no stage's time."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from varimp_tui.core.settings.all import Settings
from varimp_tui.runs.cpus import granted_cpus
from varimp_tui.runs.plan import SEARCH, warm_up
from varimp_tui.runs.processes import WorkerDied, WorkerProcess

_warm: set[tuple[str, tuple[str, ...]]] = set()
_warming = threading.RLock()


class _NotCached(BaseException):
    """Not an Exception, so that numba lets it through."""


def load_kernels(stages: Sequence[str], settings: Settings) -> list[str]:
    """Load what is in the cache, and return the stages that have something to compile."""
    from varimp_tui.core.jit import on_compile

    loader = threading.current_thread()

    def refuse() -> None:
        if threading.current_thread() is loader:
            raise _NotCached

    cold = []
    with _warming, on_compile(refuse):
        for stage in stages:
            try:
                compile_kernels([stage], settings)
            except _NotCached:
                cold.append(stage)
    return cold


def compile_kernels(stages: Sequence[str], settings: Settings) -> None:
    """Load the stages' kernels, compiling those that are not in the cache."""
    with _warming:
        for stage in stages:
            if (stage, settings.methods) not in _warm:
                warm_up(stage, settings)
                _warm.add((stage, settings.methods))


def ready_kernels(stages: Sequence[str], settings: Settings, announce: Callable[[], None]) -> None:
    """As `compile_kernels`, but call `announce` first if that means compiling, and then use two CPUs."""
    from varimp_tui.core.jit import can_cache

    with _warming:
        cold = load_kernels(stages, settings)
        if not cold:
            return
        announce()
        if SEARCH in cold[1:] and can_cache() and (settings.workers or granted_cpus()) > 1:
            # numba compiles on one thread, so a second process does the search and leaves it in the cache.
            helper = WorkerProcess(compile_kernels, [SEARCH], settings)
            try:
                compile_kernels(cold[: cold.index(SEARCH)], settings)
                with suppress(WorkerDied):
                    helper.wait_until_ready()
            finally:
                helper.kill()
        compile_kernels(cold, settings)
