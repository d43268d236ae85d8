"""The primitives of ``evoloom.lanes`` as LLVM vector instructions.

Nothing here lets LLVM fuse or reorder arithmetic, so a kernel's bits follow from IEEE 754 alone:
they do not depend on the processor, the vector width or the lane.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model, type_callable

from evoloom import lanes
from evoloom.lanes import LANES, ROUNDER

DOUBLE, WORD, INDEX, BIT = ir.DoubleType(), ir.IntType(64), ir.IntType(32), ir.IntType(1)


class Row(types.Type):  # type: ignore[misc]
    """``LANES`` floats or flags held in vector registers."""

    def __init__(self, kind: str) -> None:
        super().__init__(f"row of {kind}")

    def unify(self, context: Any, other: Any) -> Any:
        """A variable that starts as a plain number, such as a sum, may become a row."""
        return self if self.can_convert_from(context, other) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        plain = types.Boolean if self == FLAGS else types.Float | types.Integer
        return Conversion.safe if isinstance(other, plain) else None


REALS, SINGLES, FLAGS = Row("floats"), Row("float32 numbers"), Row("flags")
ENTRY = {REALS: types.float64, SINGLES: types.float32, FLAGS: types.boolean}
VECTORS = {
    row: ir.VectorType(entry, LANES) for row, entry in ((REALS, DOUBLE), (SINGLES, ir.FloatType()), (FLAGS, BIT))
}
register_model(Row)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTORS[kind]))


def splat(builder: Any, value: Any) -> Any:
    """An LLVM scalar in every lane."""
    single = builder.insert_element(ir.VectorType(value.type, LANES)(ir.Undefined), value, INDEX(0))
    return builder.shuffle_vector(single, single, ir.VectorType(INDEX, LANES)(None))


def _widen(context: Any, builder: Any, kind: Any, row: Any, value: Any) -> Any:
    return splat(builder, context.cast(builder, value, kind, ENTRY[row]))


for _plain in (types.Float, types.Integer, types.IntegerLiteral, types.Boolean, types.BooleanLiteral):
    lower_cast(_plain, Row)(_widen)


def shuffle(builder: Any, left: Any, right: Any, picks: Sequence[int]) -> Any:
    """Some entries of two vectors laid end to end."""
    return builder.shuffle_vector(left, right, ir.VectorType(INDEX, len(picks))(list(picks)))


def transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Each round takes the even and the odd entries, which moves one bit of the column into the row."""
    for _ in range(LANES.bit_length() - 1):
        pairs = list(zip(rows[::2], rows[1::2], strict=True))
        rows = [shuffle(builder, *pair, range(odd, 2 * LANES, 2)) for odd in (0, 1) for pair in pairs]
    return rows


def vector_at(builder: Any, array: Any, place: Any) -> Any:
    """The address of ``LANES`` entries of an array, from a flat index on."""
    return builder.bitcast(builder.gep(array.data, [place]), ir.VectorType(array.data.type.pointee, LANES).as_pointer())


def as_reals(builder: Any, vector: Any) -> Any:
    """A vector of float64 or of signed integers, as a row."""
    return vector if vector.type.element == DOUBLE else builder.sitofp(vector, VECTORS[REALS])


def _like(value: Any, element: Any) -> Any:
    return ir.VectorType(element, LANES) if isinstance(value.type, ir.VectorType) else element


def _constant(value: Any, element: Any, number: float) -> Any:
    kind = _like(value, element)
    return kind(number) if kind is element else kind([number] * LANES)


def _llvm(builder: Any, name: str, *args: Any) -> Any:
    kind = args[0].type
    suffix = f"v{LANES}{kind.element.intrinsic_name}" if isinstance(kind, ir.VectorType) else "f64"
    declared = ir.FunctionType(kind, [kind] * len(args))
    return builder.call(cgutils.get_or_insert_function(builder.module, declared, f"llvm.{name}.{suffix}"), args)


def elementwise(function: Any, takes: str, gives: str, emit: Callable[..., Any], scalars: bool = False) -> None:
    """Define ``function`` on rows.

    In ``takes`` and ``gives``, r is a real of either precision, d a float64, f a flag and i a plain integer.
    """

    def kinds(given: Sequence[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The type of each letter, as a row and as one number."""
        wide = {"r": SINGLES if SINGLES in given else REALS, "d": REALS, "f": FLAGS, "i": types.int64}
        return wide, {code: ENTRY.get(kind, kind) for code, kind in wide.items()}

    def result(*given: Any) -> Any:
        pairs, (wide, narrow) = zip(given, takes, strict=True), kinds(given)
        if not all(kind == wide[code] or isinstance(kind, types.Number | types.Boolean) for kind, code in pairs):
            return None
        if any(isinstance(kind, Row) for kind in given):
            return wide[gives]
        return narrow[gives] if scalars else None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values, (_, narrow) = [], kinds(signature.args)
        for value, kind, code in zip(args, signature.args, takes, strict=True):
            if not isinstance(kind, Row):
                value = context.cast(builder, value, kind, narrow[code])
                value = splat(builder, value) if isinstance(signature.return_type, Row) else value
            values.append(value)
        return emit(builder, *values)

    typers = [lambda a: result(a), lambda a, b: result(a, b), lambda a, b, c: result(a, b, c)]
    type_callable(function)(lambda _context: typers[len(takes) - 1])
    if scalars:
        lower_builtin(function, *[types.Any] * len(takes))(lower)
    elif len(takes) == 1:
        lower_builtin(function, Row)(lower)
    else:
        for pair in ((Row, Row), (Row, types.Number), (types.Number, Row), (Row, types.Boolean), (types.Boolean, Row)):
            lower_builtin(function, *pair)(lower)


def _whole_bits(builder: Any, whole: Any, bias: float) -> Any:
    return builder.bitcast(builder.fadd(whole, _constant(whole, DOUBLE, ROUNDER + bias)), _like(whole, WORD))


def _power_of_two(builder: Any, whole: Any) -> Any:
    return builder.bitcast(builder.shl(_whole_bits(builder, whole, 1023), _constant(whole, WORD, 52)), whole.type)


def _has_bit(builder: Any, whole: Any, bit: Any) -> Any:
    return builder.icmp_unsigned("!=", builder.and_(_whole_bits(builder, whole, 0), bit), _constant(whole, WORD, 0))


def _instruction(name: str, *first: str) -> Callable[..., Any]:
    return lambda builder, *args: getattr(builder, name)(*first, *args)


for _name, _code in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    elementwise(getattr(operator, _name), "rr", "r", _instruction(_code))
    elementwise(getattr(operator, f"i{_name}"), "rr", "r", _instruction(_code))
for _name, _code in (("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "==")):
    elementwise(getattr(operator, _name), "rr", "f", _instruction("fcmp_ordered", _code))
for _name in ("and", "or"):
    elementwise(getattr(operator, f"{_name}_"), "ff", "f", _instruction(f"{_name}_"))
    elementwise(getattr(operator, f"i{_name}"), "ff", "f", _instruction(f"{_name}_"))
elementwise(operator.ne, "rr", "f", _instruction("fcmp_unordered", "!="))
elementwise(operator.invert, "f", "f", lambda builder, x: builder.xor(x, _constant(x, BIT, 1)))
elementwise(operator.neg, "r", "r", _instruction("fneg"))
elementwise(abs, "r", "r", lambda builder, x: _llvm(builder, "fabs", x))
for _fma in (lanes.fma, lanes.fma32):
    elementwise(_fma, "rrr", "r", lambda builder, *args: _llvm(builder, "fma", *args), scalars=True)
elementwise(lanes.where, "frr", "r", _instruction("select"), scalars=True)
elementwise(lanes.power_of_two, "d", "d", _power_of_two, scalars=True)
elementwise(lanes.has_bit, "di", "f", _has_bit, scalars=True)

type_callable(lanes.spread)(lambda _context: lambda value: REALS)
type_callable(lanes.count)(lambda _context: lambda flag: types.int64 if flag == FLAGS else None)
type_callable(lanes.across)(lambda _context: lambda row: types.float64 if row == REALS else None)


@lower_builtin(lanes.spread, types.Any)  # type: ignore[untyped-decorator]
def as_row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The last argument, which is a row or a number, as a row."""
    if isinstance(signature.args[-1], Row):
        return args[-1]
    return splat(builder, context.cast(builder, args[-1], signature.args[-1], types.float64))


@lower_builtin(lanes.count, Row)  # type: ignore[untyped-decorator]
def _count(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.ctpop(builder.zext(builder.bitcast(args[0], ir.IntType(LANES)), WORD))


@lower_builtin(lanes.across, Row)  # type: ignore[untyped-decorator]
def _across(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    row = args[0]
    while half := row.type.count // 2:
        row = builder.fadd(*(shuffle(builder, row, row, range(start, start + half)) for start in (0, half)))
    return builder.extract_element(row, INDEX(0))


def features(context: Any) -> list[str]:
    """The instruction sets that Numba compiles for. Its cache keeps the kernels of each apart."""
    return str(context.codegen().magic_tuple()[2]).split(",")


def simd_loop(body: Any) -> Any:
    """The compiled form of ``EachLane``: a loop that LLVM is told to vectorise."""

    def loop(typing: Any, *args: Any) -> Any:
        kinds = types.StarArgTuple.from_types([types.unliteral(kind) for kind in args])
        called = typing.resolve_function_type(types.Dispatcher(body), (types.intp, *kinds), {})

        def lower(context: Any, builder: Any, signature: Any, packed: Any) -> None:
            compiled = body.overloads[called.args]
            context.add_linking_libs([compiled.library])
            values = cgutils.unpack_tuple(builder, packed[0])
            module = builder.module
            independent = _distinct(module)
            with cgutils.for_range(builder, WORD(LANES)) as lane:
                block = builder.block
                context.call_internal(builder, compiled.fndesc, compiled.signature, [lane.index, *values])
                for instruction in block.instructions:
                    if isinstance(instruction, ir.CallInstr):
                        instruction.set_metadata("llvm.access.group", independent)
                latch = builder.block
            hints = _distinct(module)
            width = LANES if "+avx512f" in features(context) else 4  # other processors would run out of registers
            hints.operands = (
                hints,
                module.add_metadata(["llvm.loop.parallel_accesses", independent]),
                module.add_metadata(["llvm.loop.vectorize.width", INDEX(width)]),
                module.add_metadata(["llvm.loop.unroll.disable"]),
            )
            latch.terminator.set_metadata("llvm.loop", hints)

        return types.none(kinds), lower

    return intrinsic(loop)


class _Distinct(ir.MDValue):  # type: ignore[misc]
    """A metadata node with an identity of its own, which llvmlite does not offer."""

    __hash__ = object.__hash__

    def descr(self, text: list[str]) -> None:
        text.append("distinct ")
        super().descr(text)


def _distinct(module: Any) -> Any:
    return _Distinct(module, (), str(len(module.metadata)))
