"""The primitives of ``evoloom.lanes`` for rows of float32 and for packed bits, as LLVM instructions."""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from evoloom import lanes
from evoloom.kernels.simd import (
    FLAGS,
    INDEX,
    REALS,
    SINGLES,
    VECTORS,
    WORD,
    as_reals,
    features,
    shuffle,
    splat,
    transposed,
    vector_at,
)
from evoloom.lanes import LANES

VECTOR, WORDS, BYTE = VECTORS[SINGLES], ir.VectorType(INDEX, LANES), ir.IntType(8)


def _primitive(function: Any, typer: Callable[..., Any]) -> Any:
    type_callable(function)(lambda _context: typer)
    return lower_builtin(function, *[types.Any] * function.__code__.co_argcount)


def _row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The address of the row that starts at a place in a vector."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return vector_at(builder, array, context.cast(builder, args[1], signature.args[1], types.int64))


def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_row(context, builder, signature, args), align=4)


def _load64(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return as_reals(builder, builder.load(_row(context, builder, signature, args), align=1))


def _store(context: Any, builder: Any, signature: Any, args: Any) -> None:
    builder.store(args[2], _row(context, builder, signature, args), align=4)


def _transpose(context: Any, builder: Any, signature: Any, args: Any) -> None:
    first = _row(context, builder, signature, args)
    places = [builder.gep(first, [WORD(row)]) for row in range(LANES)]
    rows = transposed(builder, [builder.load(place, align=4) for place in places])
    for row, place in zip(rows, places, strict=True):
        builder.store(row, place, align=4)


def _look_up(context: Any, builder: Any, signature: Any, args: Any, signed: bool = False) -> Any:
    """LLVM has no portable shuffle by a variable. No way below rounds anything, so all give the same result."""
    digit, entries = context.cast(builder, args[2], signature.args[2], types.int32), args[3]
    # A load from the digit's own byte spares half of the shifts, which compete with the shuffles for the same units.
    start = builder.bitcast(_row(context, builder, signature, args), BYTE.as_pointer())
    start, shift = (
        builder.gep(start, [builder.lshr(digit, INDEX(1))]),
        builder.and_(builder.shl(digit, INDEX(2)), INDEX(4)),
    )
    picks = builder.lshr(builder.load(builder.bitcast(start, WORDS.as_pointer()), align=1), splat(builder, shift))
    if "+avx512f" in features(context):
        return _call(builder, "llvm.x86.avx512.permvar.sf.512", entries, picks)
    if "+avx2" in features(context):
        return _by_halves(builder, entries, picks, signed)
    table = builder.bitcast(cgutils.alloca_once_value(builder, entries), VECTOR.element.as_pointer())
    row = VECTOR(ir.Undefined)
    for lane in range(LANES):
        byte = builder.zext(builder.load(builder.gep(start, [INDEX(4 * lane)])), INDEX)
        entry = builder.gep(table, [builder.and_(builder.lshr(byte, shift), INDEX(LANES - 1))])
        row = builder.insert_element(row, builder.load(entry), INDEX(lane))
    return row


def _by_halves(builder: Any, entries: Any, picks: Any, signed: bool) -> Any:
    """AVX2 picks among eight entries, by the lowest three bits. The fourth gives the half, or else the sign."""

    def among(half: Any) -> Any:
        left, right = (_call(builder, "llvm.x86.avx2.permps", half, part) for part in _halves(builder, picks))
        return shuffle(builder, left, right, range(LANES))

    (lower, upper), fourth = _halves(builder, entries), builder.shl(picks, WORDS([28] * LANES))
    if signed:
        sign = builder.and_(fourth, WORDS([-(2**31)] * LANES))
        return builder.bitcast(builder.xor(builder.bitcast(among(lower), WORDS), sign), VECTOR)
    return builder.select(builder.icmp_signed("<", fourth, WORDS(None)), among(upper), among(lower))


def _halves(builder: Any, row: Any) -> list[Any]:
    return [shuffle(builder, row, row, range(start, start + LANES // 2)) for start in (0, LANES // 2)]


def _call(builder: Any, name: str, *args: Any) -> Any:
    declared = ir.FunctionType(args[0].type, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, declared, name), args)


def _given(array: Any, place: Any, result: Any, row: Any = SINGLES, entries: Any = (types.float32,)) -> Any:
    """``result``, if the arguments have the right types."""
    vector = isinstance(array, types.Array) and (array.ndim, array.layout) == (1, "C") and array.dtype in entries
    return result if vector and isinstance(place, types.Integer) and row == SINGLES else None


_primitive(lanes.load32, lambda array, place: _given(array, place, SINGLES))(_load)
_primitive(lanes.load64, lambda array, place: _given(array, place, REALS, entries=(types.float64, types.int8)))(_load64)
_primitive(lanes.store32, lambda array, place, row: _given(array, place, types.none, row))(_store)
_primitive(lanes.transpose32, lambda array, place: _given(array, place, types.none))(_transpose)
_primitive(lanes.look_up, lambda array, place, digit, entries: _given(array, place, SINGLES, entries))(_look_up)
_primitive(lanes.look_up_signed, lambda array, place, digit, entries: _given(array, place, SINGLES, entries))(
    functools.partial(_look_up, signed=True)
)
_primitive(lanes.to32, lambda row: SINGLES if row == REALS else None)(
    lambda context, builder, signature, args: builder.fptrunc(args[0], VECTOR)
)
_primitive(lanes.to64, lambda row: REALS if row == SINGLES else None)(
    lambda context, builder, signature, args: builder.fpext(args[0], VECTORS[REALS])
)
_primitive(lanes.bits, lambda flag: types.int64 if flag == FLAGS else None)(
    lambda context, builder, signature, args: builder.zext(builder.bitcast(args[0], ir.IntType(LANES)), WORD)
)
