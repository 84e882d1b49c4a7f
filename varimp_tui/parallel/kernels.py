"""Getting the stages' kernels ready, so that loading and compiling count toward no stage's time.

Run as a module, it compiles the modules that it is given and leaves them in the cache.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from importlib import import_module

from varimp_tui.core.resources import granted_cpus
from varimp_tui.core.settings.all import Settings
from varimp_tui.parallel.interpreter import exit_after, spawn

_warm: set[tuple[str, ...]] = set()
_warming = threading.RLock()


class _NotCached(BaseException):
    """Not an Exception, so that numba lets it through."""


def engines_of(settings: Settings) -> tuple[str, ...]:
    """What decides which kernels are needed."""
    return (settings.algorithm, *settings.methods)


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


def ready_kernels(modules: Sequence[str], settings: Settings, announce: Callable[[], None]) -> None:
    """As `compile_kernels`, but call `announce` first if that means compiling, and then use two CPUs."""
    from varimp_tui.core.jit import can_cache

    with _warming:
        cold = load_kernels(modules, settings)
        if not cold:
            return
        announce()
        if cold[1:] and can_cache() and (settings.workers or granted_cpus()) > 1:
            # numba compiles on one thread, so a second process does the rest.
            with spawn(
                __name__, settings.algorithm, *cold[1:], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
            ) as helper:
                compile_kernels(cold[:1], settings)
                helper.wait()
        compile_kernels(cold, settings)


if __name__ == "__main__":
    # Standard input is a pipe from the parent, which closes however the parent ends.
    exit_after(lambda: os.read(0, 1))
    compile_kernels(sys.argv[2:], Settings.model_validate({"algorithm": sys.argv[1]}))
