"""Getting the stages' kernels ready, so that loading and compiling count toward no stage's time.

numba compiles on one thread, so each engine is compiled by a helper process, which leaves it in the cache. Whoever
compiles a module holds a lock on it, and the others wait for that. Run as a module, this is such a helper.
"""

import fcntl
import gc
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module

from varimp_tui.core.resources import granted_cpus
from varimp_tui.core.settings.all import Settings
from varimp_tui.parallel.interpreter import exit_after, spawn

_warm: set[tuple[str, ...]] = set()
_warming = threading.RLock()
# A helper ends when its pipe closes, so this process holds on to them.
_helpers: list[subprocess.Popen[bytes]] = []
_NICE = 10
# Whoever holds a lock for longer has been suspended, and is not waited for.
_PATIENCE_SECONDS = 300


class _NotCached(BaseException):
    """Not an Exception, so that numba lets it through."""


def engines_of(settings: Settings) -> tuple[str, ...]:
    """What decides which kernels are needed."""
    return (settings.algorithm, *settings.methods)


def warm_kernels() -> set[tuple[str, ...]]:
    """The modules that this process has ready, each with its engines."""
    return set(_warm)


def load_kernels(modules: Sequence[str], settings: Settings) -> list[str]:
    """Load what is in the cache, and return the modules that have something to compile."""
    from varimp_tui.core.jit import on_compile

    loader = threading.current_thread()

    def refuse() -> None:
        if threading.current_thread() is loader:
            raise _NotCached

    cold = []
    with _warming, on_compile(refuse):
        for module in modules:
            try:
                compile_kernels([module], settings)
            except _NotCached:
                cold.append(module)
    return cold


def compile_kernels(modules: Sequence[str], settings: Settings) -> None:
    """Import the modules and load their kernels, compiling those that are not in the cache."""
    with _warming:
        for module in modules:
            if (module, *engines_of(settings)) not in _warm:
                if warm_up := getattr(import_module(module), "warm_up", None):
                    warm_up(settings)
                _warm.add((module, *engines_of(settings)))


def compile_ahead(modules: Sequence[str], settings: Settings) -> None:
    """Load what is in the cache, and set a helper to work on each other module that nobody is compiling yet."""
    for module in load_kernels(modules, settings):
        if (lock := _lock_on(module)) is None:
            continue
        # Earlier stages come first, where there are too few CPUs for all.
        is_extra = sum(helper.poll() is None for helper in _helpers) >= granted_cpus()
        quiet = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with suppress(OSError):  # Then `ready_kernels` compiles it.
            _helpers.append(spawn(__name__, module, settings.algorithm, _NICE * is_extra, pass_fds=[lock], **quiet))
        os.close(lock)


def ready_kernels(modules: Sequence[str], settings: Settings, announce: Callable[[], None]) -> None:
    """As `compile_kernels`, but call `announce` first if that means compiling, or waiting for another who does."""
    for module in load_kernels(modules, settings):
        announce()
        with _turn_at(module):
            compile_kernels([module], settings)


def unsaved_notice() -> str:
    """Empty, unless this process has compiled what it could not keep."""
    from varimp_tui.core.jit import cache_trouble

    if not (trouble := cache_trouble()) or os.environ.get("NUMBA_DISABLE_JIT"):
        return ""
    way_out = "Free some space, or set NUMBA_CACHE_DIR."
    return f"The compiled engines cannot be kept ({trouble}), so every run compiles them. {way_out}"


@contextmanager
def _turn_at(module: str) -> Iterator[None]:
    lock = _lock_on(module, _PATIENCE_SECONDS)
    try:
        yield
    finally:
        if lock is not None:
            os.close(lock)


def _lock_on(module: str, patience: float = 0) -> int | None:
    """A descriptor that holds the lock; None if it stays taken, or there is no cache or no locking."""
    from varimp_tui.core.jit import cache_root

    if (root := cache_root()) is None:
        return None
    try:
        lock = os.open(root / f"{module}.lock", os.O_RDWR | os.O_CREAT, 0o600)
    except OSError:
        return None
    deadline = time.monotonic() + patience
    while True:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return lock
        except OSError as error:
            if not isinstance(error, BlockingIOError) or time.monotonic() >= deadline:
                os.close(lock)
                return None
        time.sleep(0.05)


if __name__ == "__main__":
    # Standard input is a pipe from the parent, which closes however the parent ends.
    exit_after(lambda: os.read(0, 1))
    # The compiler makes millions of objects, and this process is soon over.
    gc.disable()
    name, algorithm, niceness = sys.argv[1:]
    os.nice(int(niceness))
    compile_kernels([name], Settings.model_validate({"algorithm": algorithm}))
    os._exit(0)
