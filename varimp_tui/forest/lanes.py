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
_INT, _LONG = ir.IntType(32), ir.IntType(64)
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


@intrinsic
def gather(typing: Any, array: Any, offset: Any, places: Any, is_half: Any) -> Any:
    """`array[offset + places]`. Loads are the cost here, so `is_half` fetches four lanes and repeats them."""

    def emit(builder: Any, start: Any, offset: Any, places: Any, is_half: Any) -> Any:
        def item(lane: int) -> Any:
            index = builder.zext(builder.extract_element(places, _INT(lane)), _LONG)
            return builder.load(builder.gep(builder.gep(start, [offset]), [index]))

        half = [item(lane) for lane in range(WIDTH // 2)]
        kind = ir.VectorType(half[0].type, WIDTH)
        result = llvm_variable(builder, _vector(builder, kind, half * 2))
        with builder.if_then(builder.not_(is_half)):
            builder.store(_vector(builder, kind, half + [item(lane) for lane in range(WIDTH // 2, WIDTH)]), result)
        return builder.load(result) if kind == _INTS else builder.zext(builder.load(result), _INTS)

    return llvm_intrinsic(_LANES(array, types.intp, _LANES, types.boolean), emit)


@intrinsic
def take_halves(typing: Any, array: Any, index: Any) -> Any:
    """The low and the high 32 bits of row `index` of a 64-bit array that is `WIDTH` wide. The row is left zero."""

    def emit(builder: Any, start: Any, index: Any) -> Any:
        longs = ir.VectorType(_LONG, WIDTH)
        address = builder.bitcast(_address(builder, start, index), longs.as_pointer())
        row, pair = builder.load(address, align=8), ir.ArrayType(_INTS, 2)(None)
        builder.store(longs([0] * WIDTH), address, align=8)
        pair = builder.insert_value(pair, builder.trunc(row, _INTS), 0)
        return builder.insert_value(pair, builder.trunc(builder.lshr(row, longs([32] * WIDTH)), _INTS), 1)

    return llvm_intrinsic(types.UniTuple(_LANES, 2)(array, types.intp), emit)


@intrinsic
def in_rows(typing: Any, rows: Any) -> Any:
    """The place of each lane's own cell in these rows of an array that is `WIDTH` wide."""

    def emit(builder: Any, rows: Any) -> Any:
        return builder.add(builder.mul(rows, _INTS([WIDTH] * WIDTH)), _INTS(list(range(WIDTH))))

    return llvm_intrinsic(_LANES(_LANES), emit)


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """`value` in every lane."""
    return llvm_intrinsic(_LANES(types.uint32), lambda builder, value: _vector(builder, _INTS, [value] * WIDTH))


def _lanewise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    return intrinsic(lambda typing, first, second: llvm_intrinsic(_LANES(_LANES, _LANES), emit))


add = _lanewise(ir.IRBuilder.add)
subtract = _lanewise(ir.IRBuilder.sub)
multiply = _lanewise(ir.IRBuilder.mul)
divide = _lanewise(ir.IRBuilder.udiv)
bit_or = _lanewise(ir.IRBuilder.or_)
shift_left = _lanewise(ir.IRBuilder.shl)
shift_right = _lanewise(ir.IRBuilder.lshr)
shift_right_signed = _lanewise(ir.IRBuilder.ashr)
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
def square_over(typing: Any, signed: Any, first: Any, second: Any) -> Any:
    """The bits of `float32(signed) ** 2 / (first * second)`."""

    def emit(builder: Any, *lanes: Any) -> Any:
        value, first, second = (builder.sitofp(each, _FLOATS) for each in lanes)
        return builder.bitcast(builder.fdiv(builder.fmul(value, value), builder.fmul(first, second)), _INTS)

    return llvm_intrinsic(_LANES(_LANES, _LANES, _LANES), emit)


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
