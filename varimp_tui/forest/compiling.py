"""How the forest's kernels are compiled, and three instructions that numba does not offer.

No kernel allocates, so reference counting is switched off: it would cost more than splitting a small node.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from varimp_tui.core.jit import jit

Function = TypeVar("Function", bound=Callable[..., Any])
_STEP = {"_nrt": False, "no_cfunc_wrapper": True, "no_cpython_wrapper": True, "forceinline": True}

# Makes a plain integer of a narrower one, and of a constant, for which numba would compile a step all over again.
signed = cast(Callable[[Any], int], np.int64)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    return jit(_nrt=False, no_cfunc_wrapper=True)(function)


def step(function: Function) -> Function:
    """Compile a function that only kernels may call. It is inlined, and has no wrapper to spend compile time on."""
    return jit(**_STEP)(function)


def unordered_step(function: Function) -> Function:
    """A step whose sums may be taken in any order, and therefore in vectors."""
    return jit(**_STEP, fastmath={"reassoc"})(function)


@intrinsic
def when(typing: Any, condition: Any, amount: Any) -> Any:
    """`amount if condition else 0`, for a condition that is a toss-up. Written so, LLVM would make it a branch."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = builder.select(values[0], values[1], values[1].type(0))
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return amount(types.boolean, amount), generate


@intrinsic
def count_ones(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start bringing `array[index]` into the cache, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        made = context.make_array(array)(context, builder, values[0])
        address = builder.bitcast(
            cgutils.get_item_pointer(context, builder, array, made, values[1:]), cgutils.voidptr_t
        )
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        for_reading, keep_close, is_data = map(cgutils.int32_t, (0, 3, 1))
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, for_reading, keep_close, is_data])
        return context.get_dummy_value()

    return types.void(array, types.intp), generate
