"""The primitives of ``evoloom.lanes`` that read and write tables, as LLVM instructions."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from evoloom import lanes
from evoloom.kernels.simd import (
    DOUBLE,
    INDEX,
    REALS,
    SINGLES,
    WORD,
    as_reals,
    as_row,
    shuffle,
    splat,
    transposed,
    vector_at,
)
from evoloom.lanes import LANES

TABLE, TABLE32 = types.Array(types.float64, 2, "C"), types.Array(types.float32, 2, "C")
ROWS = {TABLE: REALS, TABLE32: SINGLES}
VECTOR = ir.VectorType(DOUBLE, LANES)
LANE_NUMBERS = VECTOR(list(range(LANES)))


def _primitive(function: Any, typer: Callable[..., Any]) -> Any:
    type_callable(function)(lambda _context: typer)
    return lower_builtin(function, types.Array, *[types.Any] * (function.__code__.co_argcount - 1))


def _open(context: Any, builder: Any, signature: Any, args: Any, at: int = 1) -> tuple[Any, Any]:
    """The table, and argument ``at`` as a 64-bit integer."""
    table = context.make_array(signature.args[0])(context, builder, args[0])
    return table, context.cast(builder, args[at], signature.args[at], types.int64)


def _row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    table, row = _open(context, builder, signature, args)
    return vector_at(builder, table, builder.mul(row, WORD(LANES)))


def addresses(builder: Any, start: Any, places: Any) -> list[Any]:
    """Each lane's address, from a row of offsets."""
    whole = builder.fptosi(places, ir.VectorType(WORD, LANES))
    return [builder.gep(start, [builder.extract_element(whole, INDEX(lane))]) for lane in range(LANES)]


def _scattered(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """Each lane's address. Calls that differ only in their offset share the conversion to integers."""
    table, offset = _open(context, builder, signature, args, 2)
    start = builder.gep(table.data, [builder.mul(offset, WORD(LANES))])
    return addresses(builder, start, builder.fadd(builder.fmul(args[1], VECTOR([LANES] * LANES)), LANE_NUMBERS))


def _own(context: Any, builder: Any, args: Any) -> list[Any]:
    """Each lane's address in a table that is filled lane by lane."""
    table = context.make_array(TABLE)(context, builder, args[0])
    rows = splat(builder, builder.sitofp(builder.extract_value(table.shape, 0), DOUBLE))
    return addresses(builder, table.data, builder.fadd(args[1], builder.fmul(rows, LANE_NUMBERS)))


def _head(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    table, rows = _open(context, builder, signature, args)
    table.shape = cgutils.pack_array(builder, [rows, WORD(LANES)])
    return table._getvalue()


def _singles(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    table, view = context.make_array(TABLE)(context, builder, args[0]), context.make_array(TABLE32)(context, builder)
    shape = [builder.shl(builder.extract_value(table.shape, 0), WORD(1)), WORD(LANES)]
    data = builder.bitcast(table.data, view.data.type)
    context.populate_array(view, data=data, shape=shape, strides=[WORD(4 * LANES), WORD(4)], itemsize=4, meminfo=None)
    return view._getvalue()


def _fill(context: Any, builder: Any, signature: Any, args: Any) -> None:
    table, row = _open(context, builder, signature, args)
    source, owners = (context.make_array(signature.args[at])(context, builder, args[at]) for at in (2, 3))
    width = builder.extract_value(source.shape, 1)
    starts = (builder.mul(builder.load(builder.gep(owners.data, [WORD(lane)])), width) for lane in range(LANES))
    own = [builder.load(vector_at(builder, source, builder.add(start, row)), align=1) for start in starts]
    for at, entries in enumerate(transposed(builder, own)):
        place = builder.mul(builder.add(row, WORD(at)), WORD(LANES))
        builder.store(as_reals(builder, entries), vector_at(builder, table, place), align=8)


def _column(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    table, lane = _open(context, builder, signature, args)
    rows = range(len(signature.args[2]))
    return [builder.gep(table.data, [builder.add(lane, WORD(row * LANES))], inbounds=True) for row in rows]


def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_row(context, builder, signature, args), align=4)


def _store(context: Any, builder: Any, signature: Any, args: Any) -> None:
    builder.store(as_row(context, builder, signature, args), _row(context, builder, signature, args), align=4)


def _joined(builder: Any, parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    left, right = _joined(builder, parts[: len(parts) // 2]), _joined(builder, parts[len(parts) // 2 :])
    return shuffle(builder, left, right, range(2 * left.type.count))


def _fetch(context: Any, builder: Any, signature: Any, args: Any) -> None:
    """One wide load a lane, then a transposition in two rounds of taking the even and the odd entries."""
    quad = ir.VectorType(DOUBLE, 4).as_pointer()
    loaded = [builder.load(builder.bitcast(address, quad), align=8) for address in _own(context, builder, args)]
    parts = [_joined(builder, loaded[at : at + LANES // 4]) for at in range(0, LANES, LANES // 4)]
    for _ in range(2):
        pairs = ((parts[0], parts[1]), (parts[2], parts[3]))
        parts = [shuffle(builder, *pair, range(odd, 2 * LANES, 2)) for odd in (0, 1) for pair in pairs]
    into = context.make_array(TABLE)(context, builder, args[2])
    first = context.cast(builder, args[3], signature.args[3], types.int64)
    rows = builder.gep(builder.bitcast(into.data, VECTOR.as_pointer()), [first])
    for at, part in enumerate(parts):
        builder.store(part, builder.gep(rows, [WORD(at)]), align=8)


def _stretch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    (table, lane), (_, place) = (_open(context, builder, signature, args, at) for at in (1, 2))
    start = builder.gep(table.data, [builder.add(builder.mul(lane, builder.extract_value(table.shape, 0)), place)])
    return builder.load(builder.bitcast(start, VECTOR.as_pointer()), align=8)


def take_each(builder: Any, places: list[Any]) -> Any:
    """A row from an address for each lane."""
    row = VECTOR(ir.Undefined)
    for lane, address in enumerate(places):
        row = builder.insert_element(row, builder.load(address), INDEX(lane))
    return row


def put_each(builder: Any, row: Any, places: list[Any]) -> None:
    """The inverse of ``take_each``."""
    for lane, address in enumerate(places):
        builder.store(builder.extract_element(row, INDEX(lane)), address)


def _deposit(context: Any, builder: Any, signature: Any, args: Any) -> None:
    put_each(builder, as_row(context, builder, signature, args), _own(context, builder, args))


def _gather(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return take_each(builder, _scattered(context, builder, signature, args))


def _scatter(context: Any, builder: Any, signature: Any, args: Any) -> None:
    put_each(builder, as_row(context, builder, signature, args), _scattered(context, builder, signature, args))


def _get_column(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    values = [builder.load(address) for address in _column(context, builder, signature, args)]
    return context.make_tuple(builder, signature.return_type, values)


def _put_column(context: Any, builder: Any, signature: Any, args: Any) -> None:
    values = cgutils.unpack_tuple(builder, args[2], len(signature.args[2]))
    for value, kind, address in zip(values, signature.args[2], _column(context, builder, signature, args), strict=True):
        if isinstance(kind, types.Boolean):  # a choice takes one instruction, and a conversion five
            value, kind = builder.select(value, DOUBLE(1), DOUBLE(0)), types.float64
        builder.store(context.cast(builder, value, kind, types.float64), address)


def _is_numbers(values: Any) -> bool:
    return isinstance(values, types.BaseTuple) and all(isinstance(v, types.Number | types.Boolean) for v in values)


def _given(table: Any, index: Any, result: Any, places: Any = REALS) -> Any:
    """``result``, if the arguments have the right types."""
    return result if table == TABLE and isinstance(index, types.Integer) and places == REALS else None


def _entries(table: Any, row: Any) -> Any:
    """The type of a row of a table of either precision."""
    return ROWS.get(table) if isinstance(row, types.Integer) else None


def _stored(table: Any, row: Any, value: Any) -> Any:
    plain = table == TABLE and isinstance(value, types.Number | types.Boolean)
    return types.none if _entries(table, row) == (REALS if plain else value) else None


_primitive(lanes.head, lambda table, rows: _entries(table, rows) and table)(_head)
_primitive(lanes.singles, lambda table: _given(table, types.int64, TABLE32))(_singles)
_primitive(lanes.load, lambda table, row: _entries(table, row))(_load)
_primitive(lanes.store, lambda table, row, value: _stored(table, row, value))(_store)
_primitive(lanes.fill, lambda table, row, source, owners: _given(table, row, types.none))(_fill)
_primitive(lanes.gather, lambda table, rows, offset: _given(table, offset, REALS, rows))(_gather)
_primitive(lanes.scatter, lambda table, rows, offset, value: _given(table, offset, types.none, rows))(_scatter)
_primitive(lanes.fetch, lambda table, places, into, row: _given(into, row, types.none, places))(_fetch)
_primitive(lanes.deposit, lambda table, places, value: _given(table, types.int64, types.none, places))(_deposit)
_primitive(lanes.stretch, lambda table, lane, place: _given(table, place, REALS))(_stretch)
_primitive(lanes.column, lambda table, lane, like: types.Tuple([types.float64] * len(like)))(_get_column)
_primitive(lanes.put_column, lambda table, lane, values: types.none if _is_numbers(values) else None)(_put_column)
