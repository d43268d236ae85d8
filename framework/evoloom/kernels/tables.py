"""The primitives of ``evoloom.lanes`` that read and write tables, as LLVM instructions."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from evoloom import lanes
from evoloom.kernels.simd import DOUBLE, INDEX, REALS, WORD, as_row
from evoloom.lanes import LANES

TABLE = types.Array(types.float64, 2, "C")
VECTOR = ir.VectorType(DOUBLE, LANES)


def _primitive(function: Any, typer: Callable[..., Any]) -> Any:
    type_callable(function)(lambda _context: typer)
    return lower_builtin(function, types.Array, *[types.Any] * (function.__code__.co_argcount - 1))


def _is_index(table: Any, index: Any) -> bool:
    return table == TABLE and isinstance(index, types.Integer)


def _open(context: Any, builder: Any, signature: Any, args: Any, at: int = 1) -> tuple[Any, Any]:
    """The table, and argument ``at`` as a 64-bit integer."""
    table = context.make_array(TABLE)(context, builder, args[0])
    return table, context.cast(builder, args[at], signature.args[at], types.int64)


def _row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    table, row = _open(context, builder, signature, args)
    return builder.bitcast(builder.gep(table.data, [builder.mul(row, WORD(LANES))]), VECTOR.as_pointer())


def _scattered(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """Each lane's address. Calls that differ only in their offset share the conversion to integers."""
    table, offset = _open(context, builder, signature, args, 2)
    start = builder.gep(table.data, [builder.mul(offset, WORD(LANES))])
    places = builder.fadd(builder.fmul(args[1], VECTOR([LANES] * LANES)), VECTOR(list(range(LANES))))
    whole = builder.fptosi(places, ir.VectorType(WORD, LANES))
    return [builder.gep(start, [builder.extract_element(whole, INDEX(lane))]) for lane in range(LANES)]


def _head(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    table, rows = _open(context, builder, signature, args)
    table.shape = cgutils.pack_array(builder, [rows, WORD(LANES)])
    return table._getvalue()


def _column(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    table, lane = _open(context, builder, signature, args)
    rows = range(len(signature.args[2]))
    return [builder.gep(table.data, [builder.add(lane, WORD(row * LANES))], inbounds=True) for row in rows]


def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_row(context, builder, signature, args), align=8)


def _store(context: Any, builder: Any, signature: Any, args: Any) -> None:
    builder.store(as_row(context, builder, signature, args), _row(context, builder, signature, args), align=8)


def _gather(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    row = VECTOR(ir.Undefined)
    for lane, address in enumerate(_scattered(context, builder, signature, args)):
        row = builder.insert_element(row, builder.load(address), INDEX(lane))
    return row


def _scatter(context: Any, builder: Any, signature: Any, args: Any) -> None:
    row = as_row(context, builder, signature, args)
    for lane, address in enumerate(_scattered(context, builder, signature, args)):
        builder.store(builder.extract_element(row, INDEX(lane)), address)


def _get_column(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    values = [builder.load(address) for address in _column(context, builder, signature, args)]
    return context.make_tuple(builder, signature.return_type, values)


def _put_column(context: Any, builder: Any, signature: Any, args: Any) -> None:
    values = cgutils.unpack_tuple(builder, args[2], len(signature.args[2]))
    for value, kind, address in zip(values, signature.args[2], _column(context, builder, signature, args), strict=True):
        builder.store(context.cast(builder, value, kind, types.float64), address)


def _is_numbers(values: Any) -> bool:
    return isinstance(values, types.BaseTuple) and all(isinstance(v, types.Number | types.Boolean) for v in values)


_primitive(lanes.head, lambda table, rows: TABLE if _is_index(table, rows) else None)(_head)
_primitive(lanes.load, lambda table, row: REALS if _is_index(table, row) else None)(_load)
_primitive(lanes.store, lambda table, row, value: types.none if _is_index(table, row) else None)(_store)
_primitive(lanes.gather, lambda table, rows, offset: REALS if _is_index(table, offset) and rows == REALS else None)(
    _gather
)
_primitive(
    lanes.scatter,
    lambda table, rows, offset, value: types.none if _is_index(table, offset) and rows == REALS else None,
)(_scatter)
_primitive(lanes.column, lambda table, lane, like: types.Tuple([types.float64] * len(like)))(_get_column)
_primitive(lanes.put_column, lambda table, lane, values: types.none if _is_numbers(values) else None)(_put_column)
