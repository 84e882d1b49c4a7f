"""How the forest's kernels are compiled.

None of them allocates, so reference counting is switched off: it would cost more than splitting a small node.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from varimp_tui.core.jit import jit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    return jit(_nrt=False, no_cfunc_wrapper=True)(function)


def step(function: Function) -> Function:
    """Compile a function that only kernels may call. It is inlined, and has no wrapper to spend compile time on."""
    return jit(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True)(function)
