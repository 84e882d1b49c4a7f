"""Four instructions that numba does not offer. The leading `typing` argument is numba's, and callers leave it out."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from varimp_tui.core.jit import llvm_call, llvm_intrinsic

# Makes a plain integer of a narrower or an unsigned one.
signed = cast(Callable[[Any], int], np.int64)


@intrinsic
def when(typing: Any, condition: Any, amount: Any) -> Any:
    """`amount if condition else 0`, for a condition that is a toss-up. Written so, LLVM would make it a branch."""

    def emit(builder: Any, condition: Any, amount: Any) -> Any:
        chosen = builder.select(condition, amount, amount.type(0))
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return llvm_intrinsic(amount(types.boolean, amount), emit)


@intrinsic
def count_ones(typing: Any, bits: Any) -> Any:
    return llvm_intrinsic(types.int64(types.int64), lambda builder, bits: builder.ctpop(bits))


@intrinsic
def trailing_zeros(typing: Any, bits: Any) -> Any:
    return llvm_intrinsic(bits(bits), lambda builder, bits: builder.cttz(bits, ir.IntType(1)(0)))


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start bringing `array.flat[index]` into the cache, without waiting for it."""

    def emit(builder: Any, start: Any, index: Any) -> None:
        address = builder.bitcast(builder.gep(start, [index]), ir.IntType(8).as_pointer())
        for_reading, keep_close, is_data = map(ir.IntType(32), (0, 3, 1))
        llvm_call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep_close, is_data)

    return llvm_intrinsic(types.void(array, types.intp), emit)
