"""Eight 32-bit numbers handled as one, for use inside kernels.

These are LLVM's generic vectors, which it maps to whatever the processor has: AVX2, NEON or plain registers.
The leading `typing` argument is numba's, and callers leave it out.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from varimp_tui.core.jit import llvm_call, llvm_intrinsic, llvm_variable

WIDTH = 8
_INT = ir.IntType(32)
_INTS = ir.VectorType(_INT, WIDTH)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _INTS)


_LANES = _LanesType()


def _vector(builder: Any, kind: Any, items: list[Any]) -> Any:
    vector = kind(None)
    for lane, item in enumerate(items):
        vector = builder.insert_element(vector, item, _INT(lane))
    return vector


def _address(builder: Any, start: Any, index: Any) -> Any:
    return builder.gep(start, [builder.mul(index, index.type(WIDTH))])


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Row `index` of a 32-bit array that is `WIDTH` wide."""

    def emit(builder: Any, start: Any, index: Any) -> Any:
        return builder.load(builder.bitcast(_address(builder, start, index), _INTS.as_pointer()), align=4)

    return llvm_intrinsic(_LANES(array, types.intp), emit)


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(builder: Any, start: Any, index: Any, lanes: Any) -> None:
        builder.store(lanes, builder.bitcast(_address(builder, start, index), _INTS.as_pointer()), align=4)

    return llvm_intrinsic(types.void(array, types.intp, _LANES), emit)


def _fetch(builder: Any, start: Any, index_of: Callable[[int], Any], is_half: Any) -> Any:
    """The low 32 bits of `start[index_of(lane)]`. If `is_half`, the last four lanes repeat the first four."""

    def item(lane: int) -> Any:
        index = builder.zext(index_of(lane), ir.IntType(64))
        return builder.trunc(builder.load(builder.gep(start, [index])), _INT)

    half = [item(lane) for lane in range(WIDTH // 2)]
    result = llvm_variable(builder, _vector(builder, _INTS, half * 2))
    with builder.if_then(builder.not_(is_half)):
        builder.store(_vector(builder, _INTS, half + [item(lane) for lane in range(WIDTH // 2, WIDTH)]), result)
    return builder.load(result)


@intrinsic
def gather(typing: Any, array: Any, offset: Any, places: Any, is_half: Any) -> Any:
    """`array.flat[offset + places]`. Loads are the cost here, so `is_half` fetches four lanes and repeats them."""

    def emit(builder: Any, start: Any, offset: Any, places: Any, is_half: Any) -> Any:
        return _fetch(
            builder, builder.gep(start, [offset]), lambda lane: builder.extract_element(places, _INT(lane)), is_half
        )

    return llvm_intrinsic(_LANES(array, types.intp, _LANES, types.boolean), emit)


@intrinsic
def look_up(typing: Any, array: Any, keys: Any, index: Any, mask: Any, is_half: Any) -> Any:
    """`array[keys[index] & mask]`, with `is_half` as in `gather`."""

    def emit(builder: Any, start: Any, keys: Any, index: Any, mask: Any, is_half: Any) -> Any:
        row = _address(builder, keys, index)
        # Plain loads would be merged into one vector, which costs more to take apart than it saves.
        return _fetch(
            builder,
            start,
            lambda lane: builder.and_(builder.load_atomic(builder.gep(row, [_INT(lane)]), "unordered", 4), mask),
            is_half,
        )

    return llvm_intrinsic(_LANES(array, keys, types.intp, types.uint32, types.boolean), emit)


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """`value` in every lane."""
    return llvm_intrinsic(_LANES(types.uint32), lambda builder, value: _vector(builder, _INTS, [value] * WIDTH))


def _lanewise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    return intrinsic(lambda typing, first, second: llvm_intrinsic(_LANES(_LANES, _LANES), emit))


add = _lanewise(ir.IRBuilder.add)
multiply = _lanewise(ir.IRBuilder.mul)
bit_or = _lanewise(ir.IRBuilder.or_)
shift_left = _lanewise(ir.IRBuilder.shl)
smaller = _lanewise(lambda builder, *pair: llvm_call(builder, f"llvm.umin.v{WIDTH}i32", _INTS, *pair))
larger = _lanewise(lambda builder, *pair: llvm_call(builder, f"llvm.umax.v{WIDTH}i32", _INTS, *pair))


@intrinsic
def where_above(typing: Any, first: Any, second: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where `first > second`, as unsigned numbers, and `otherwise` in the rest."""

    def emit(builder: Any, first: Any, second: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.icmp_unsigned(">", first, second), then, otherwise)

    return llvm_intrinsic(_LANES(_LANES, _LANES, _LANES, _LANES), emit)


@intrinsic
def weighted_square(typing: Any, signed: Any, weight: Any) -> Any:
    """The bits of `float32(signed) ** 2 * weight`. Floats that are not negative compare as their bits do."""

    def emit(builder: Any, signed: Any, weight: Any) -> Any:
        value = builder.sitofp(signed, _FLOATS)
        square = builder.fmul(builder.fmul(value, value), _vector(builder, _FLOATS, [weight] * WIDTH))
        return builder.bitcast(square, _INTS)

    return llvm_intrinsic(_LANES(_LANES, types.float32), emit)


@intrinsic
def largest_float(typing: Any, lanes: Any) -> Any:
    """The largest of lanes that hold the bits of floats, none of them negative."""

    def emit(builder: Any, lanes: Any) -> Any:
        return builder.bitcast(llvm_call(builder, f"llvm.vector.reduce.umax.v{WIDTH}i32", _INT, lanes), ir.FloatType())

    return llvm_intrinsic(types.float32(_LANES), emit)


@intrinsic
def largest_lane(typing: Any, lanes: Any) -> Any:
    """Which lane holds the largest number; the first, if several do."""

    def emit(builder: Any, lanes: Any) -> Any:
        top = llvm_call(builder, f"llvm.vector.reduce.umax.v{WIDTH}i32", _INT, lanes)
        holds = builder.icmp_unsigned("==", lanes, _vector(builder, _INTS, [top] * WIDTH))
        numbers = builder.select(holds, _INTS(list(range(WIDTH))), _INTS([WIDTH] * WIDTH))
        return llvm_call(builder, f"llvm.vector.reduce.umin.v{WIDTH}i32", _INT, numbers)

    return llvm_intrinsic(types.uint32(_LANES), emit)


@intrinsic
def pick(typing: Any, lanes: Any, lane: Any) -> Any:
    return llvm_intrinsic(types.uint32(_LANES, types.uint32), ir.IRBuilder.extract_element)
