"""Eight 32-bit numbers handled as one, for use inside kernels.

These are LLVM's generic vectors, which it maps to whatever the processor has: AVX2, NEON or plain registers.
Each function is one line of LLVM; the leading `typing` argument is numba's, and callers leave it out.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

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


def _emitting(signature: Any, emit: Callable[..., Any]) -> Any:
    """What `intrinsic` expects. `emit` gets LLVM's builder, then the arguments, with each array as its address."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        result = emit(builder, *arguments)
        return context.get_dummy_value() if signature.return_type == types.void else result

    return signature, generate


def _vector(builder: Any, kind: Any, items: list[Any]) -> Any:
    vector = kind(None)
    for lane, item in enumerate(items):
        vector = builder.insert_element(vector, item, _INT(lane))
    return vector


def _address(builder: Any, start: Any, index: Any) -> Any:
    return builder.gep(start, [builder.mul(index, index.type(WIDTH))])


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Row `index` of a 32-bit array that is `WIDTH` wide."""

    def emit(builder: Any, start: Any, index: Any) -> Any:
        return builder.load(builder.bitcast(_address(builder, start, index), _INTS.as_pointer()), align=4)

    return _emitting(_LANES(array, types.intp), emit)


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(builder: Any, start: Any, index: Any, lanes: Any) -> None:
        builder.store(lanes, builder.bitcast(_address(builder, start, index), _INTS.as_pointer()), align=4)

    return _emitting(types.void(array, types.intp, _LANES), emit)


@intrinsic
def gather(typing: Any, array: Any, offset: Any, places: Any) -> Any:
    """The low 32 bits of `array.flat[offset + place]` for each lane's place."""

    def emit(builder: Any, start: Any, offset: Any, places: Any) -> Any:
        start = builder.gep(start, [offset])
        indices = [builder.zext(builder.extract_element(places, _INT(lane)), offset.type) for lane in range(WIDTH)]
        items = [builder.trunc(builder.load(builder.gep(start, [index])), _INT) for index in indices]
        return _vector(builder, _INTS, items)

    return _emitting(_LANES(array, types.intp, _LANES), emit)


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """`value` in every lane."""
    return _emitting(_LANES(types.uint32), lambda builder, value: _vector(builder, _INTS, [value] * WIDTH))


def _lanewise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    return intrinsic(lambda typing, first, second: _emitting(_LANES(_LANES, _LANES), emit))


add = _lanewise(ir.IRBuilder.add)
bit_and = _lanewise(ir.IRBuilder.and_)
bit_or = _lanewise(ir.IRBuilder.or_)
shift_left = _lanewise(ir.IRBuilder.shl)
smaller = _lanewise(lambda builder, *pair: _call(builder, f"llvm.umin.v{WIDTH}i32", _INTS, *pair))
larger = _lanewise(lambda builder, *pair: _call(builder, f"llvm.umax.v{WIDTH}i32", _INTS, *pair))


@intrinsic
def where_above(typing: Any, first: Any, second: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where `first > second`, as unsigned numbers, and `otherwise` in the rest."""

    def emit(builder: Any, first: Any, second: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.icmp_unsigned(">", first, second), then, otherwise)

    return _emitting(_LANES(_LANES, _LANES, _LANES, _LANES), emit)


@intrinsic
def weighted_square(typing: Any, signed: Any, weight: Any) -> Any:
    """The bits of `float32(signed) ** 2 * weight`. Floats that are not negative compare as their bits do."""

    def emit(builder: Any, signed: Any, weight: Any) -> Any:
        value = builder.sitofp(signed, _FLOATS)
        square = builder.fmul(builder.fmul(value, value), _vector(builder, _FLOATS, [weight] * WIDTH))
        return builder.bitcast(square, _INTS)

    return _emitting(_LANES(_LANES, types.float32), emit)


@intrinsic
def largest_float(typing: Any, lanes: Any) -> Any:
    """The largest of lanes that hold the bits of floats, none of them negative."""

    def emit(builder: Any, lanes: Any) -> Any:
        return builder.bitcast(_call(builder, f"llvm.vector.reduce.umax.v{WIDTH}i32", _INT, lanes), ir.FloatType())

    return _emitting(types.float32(_LANES), emit)


@intrinsic
def largest_lane(typing: Any, lanes: Any) -> Any:
    """Which lane holds the largest number; the first, if several do."""

    def emit(builder: Any, lanes: Any) -> Any:
        top = _call(builder, f"llvm.vector.reduce.umax.v{WIDTH}i32", _INT, lanes)
        holds = builder.icmp_unsigned("==", lanes, _vector(builder, _INTS, [top] * WIDTH))
        numbers = builder.select(holds, _INTS(list(range(WIDTH))), _INTS([WIDTH] * WIDTH))
        return _call(builder, f"llvm.vector.reduce.umin.v{WIDTH}i32", _INT, numbers)

    return _emitting(types.uint32(_LANES), emit)


@intrinsic
def pick(typing: Any, lanes: Any, lane: Any) -> Any:
    return _emitting(types.uint32(_LANES, types.uint32), ir.IRBuilder.extract_element)
