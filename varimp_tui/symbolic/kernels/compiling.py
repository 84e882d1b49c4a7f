"""How the search's kernels are compiled: without allocation, and once each."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import types

from varimp_tui.core.jit import jit

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def _general(given: Any) -> Any:
    """numba would compile a callee again for every constant, and every width of integer, that it is called with."""
    plain = types.unliteral(given)
    return types.int64 if isinstance(plain, types.Integer) and plain.signed else plain


def _compiler(**options: Any) -> Callable[[Kernel], Kernel]:
    def compiled(function: Any) -> Any:
        # No kernel allocates, so numba's reference counts, which cost more than a short loop, can go.
        dispatcher = jit(_nrt=False, no_cfunc_wrapper=True, **options)(function)
        if hasattr(dispatcher, "get_call_template"):
            template = dispatcher.get_call_template
            dispatcher.get_call_template = lambda given, named: template(tuple(map(_general, given)), named)
        return dispatcher

    return compiled


# May be called from Python.
kernel = _compiler(fastmath={"contract"})
# For other kernels only: a call from Python would crash.
step = _compiler(fastmath={"contract"}, no_cpython_wrapper=True)
# A thin step over large ones, which numba would otherwise optimise all over again for it.
thin_step = _compiler(fastmath={"contract"}, no_cpython_wrapper=True, inline="always")
# A step whose sums may be reordered, so that they run in vector lanes.
summing_step = _compiler(fastmath={"contract", "reassoc", "nsz"}, no_cpython_wrapper=True)
