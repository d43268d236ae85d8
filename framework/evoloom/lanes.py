"""Primitives for code that runs ``LANES`` lives side by side, one in each SIMD lane.

A *table* is a ``(rows, LANES)`` float64 array with a column for each life. ``load`` gives one of its rows
as a value that takes ``+ - * /``, comparisons, ``& | ~`` and the functions here and in ``evoloom.maths``.
The NumPy bodies below define each primitive and run when the code is called from Python;
``evoloom.kernels.simd`` holds the vector instructions that replace them in a kernel.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

from evoloom.arrays import Array, Floats

LANES = 16
Real: TypeAlias = Any  # a float, or a row of LANES floats
Flag: TypeAlias = Any  # a bool, or a row of LANES bools
ROUNDER = 1.5 * 2.0**52  # adding and subtracting this rounds to a whole number
F = TypeVar("F", bound=Callable[..., Any])


def load(table: Floats, row: int) -> Real:
    """Row ``row`` of a table."""
    return table[row].copy()


def store(table: Floats, row: int, value: Real) -> None:
    """Set row ``row`` of a table."""
    table[row] = value


def gather(table: Floats, rows: Real, offset: int) -> Real:
    """From each lane, the entry at that lane's own row plus ``offset``. A kernel checks no bounds."""
    return table[rows.astype(np.intp) + offset, np.arange(LANES)]


def scatter(table: Floats, rows: Real, offset: int, value: Real) -> None:
    """The inverse of ``gather``."""
    table[rows.astype(np.intp) + offset, np.arange(LANES)] = value


def fetch(table: Floats, places: Real, into: Floats, row: int) -> None:
    """For a table that is filled lane by lane: copy four entries, from each lane's own place on, to four rows.

    It takes a third of the time of four calls to ``gather``. See ``Controller.tabular``.
    """
    into[row : row + 4] = table.reshape(LANES, -1)[np.arange(LANES), places.astype(np.intp) + np.arange(4)[:, None]]


def deposit(table: Floats, places: Real, value: Real) -> None:
    """For a table that is filled lane by lane: set the entry at each lane's own place."""
    table.reshape(LANES, -1)[np.arange(LANES), places.astype(np.intp)] = value


def stretch(table: Floats, lane: int, place: int) -> Real:
    """For a table that is filled lane by lane: ``LANES`` entries of one lane, from ``place`` on, as a row."""
    return table.reshape(LANES, -1)[lane, place : place + LANES].copy()


def across(row: Real) -> float:
    """The sum of a row's entries, always in the same order."""
    while len(row) > 1:
        row = row[: len(row) // 2] + row[len(row) // 2 :]
    return float(row[0])


def head(table: Floats, rows: int) -> Floats:
    """The first rows of a table. When ``rows`` is a constant, loops over them are unrolled."""
    return table[:rows]


def spread(value: float) -> Real:
    """One number in every lane. Start a sum over rows with ``spread(0.0)``."""
    return np.full(LANES, float(value))


def count(flag: Flag) -> int:
    """The number of lanes in which ``flag`` holds."""
    return int(np.count_nonzero(flag))


def where(flag: Flag, if_true: Real, if_false: Real) -> Real:
    """A choice without a branch."""
    return np.asarray(np.where(flag, if_true, if_false))[()]


def fma(a: Real, b: Real, c: Real) -> Real:
    """``a * b + c``. A kernel rounds once and Python twice, so they may differ in the last bit."""
    return a * b + c


def power_of_two(whole: Real) -> Real:
    """``2 ** whole`` for a whole number up to 1024, and 0 for -1023."""
    with np.errstate(over="ignore"):
        return where(whole < -1022, 0.0, np.exp2(whole))


def has_bit(whole: Real, bit: int) -> Flag:
    """Whether a whole number, in two's complement, has the bit of value ``bit`` set."""
    return np.floor(whole / bit) % 2 == 1


def column(table: Floats, lane: int, like: tuple[float, ...]) -> tuple[float, ...]:
    """The first ``len(like)`` entries of one lane."""
    return tuple(table[: len(like), lane])


def put_column(table: Floats, lane: int, values: tuple[float, ...]) -> None:
    """The inverse of ``column``."""
    table[: len(values), lane] = values


def to32(row: Real) -> Real:
    """A row rounded to float32. It takes ``+ - * /``, comparisons, ``where`` and ``fma32``, but no float64 row."""
    with np.errstate(over="ignore"):
        return row.astype(np.float32)


def to64(row: Real) -> Real:
    """A float32 row as an ordinary one."""
    return row.astype(float)


def load32(array: Array, place: int) -> Real:
    """``LANES`` entries of a float32 vector, from ``place`` on, as a row."""
    return array[place : place + LANES].copy()


def load64(array: Array, place: int) -> Real:
    """The same as an ordinary row, from a float64 or an int8 vector."""
    return to64(load32(array, place))


def singles(table: Floats) -> Array:
    """A table's memory as a float32 table of twice the rows, which ``load``, ``store`` and ``head`` take too."""
    return table.view(np.float32).reshape(-1, LANES)


def fill(table: Floats, row: int, source: Array, owners: Array) -> None:
    """Set ``LANES`` rows from ``row`` on: each lane takes those columns of the row of ``source`` that it owns."""
    table[row : row + LANES] = source[owners, row : row + LANES].T


def store32(array: Array, place: int, row: Real) -> None:
    """The inverse of ``load32``."""
    array[place : place + LANES] = row


def fma32(a: Real, b: Real, c: Real) -> Real:
    """``fma`` in float32. At least one argument is a float32 row."""
    return to32(to64(np.float32(a)) * np.float32(b) + np.float32(c))


def transpose32(array: Array, place: int) -> None:
    """Transpose, in place, the square of ``LANES`` rows that starts at ``place`` in a float32 vector."""
    square = array[place : place + LANES * LANES].reshape(LANES, LANES)
    square[:] = square.T.copy()


def bits(flag: Flag) -> int:
    """A row of flags as the bits of a whole number, with the first lane's lowest."""
    return int(flag @ (1 << np.arange(LANES)))


def look_up(array: Array, place: int, digit: int, entries: Real) -> Real:
    """Of a float32 row, the entries that are named by one hexadecimal digit of each of ``LANES`` 32-bit words.

    The words lie in a float32 vector from ``place`` on, which must not end with them. Digit 0 is the lowest.
    """
    return entries[array[place : place + LANES].view(np.uint32) >> 4 * digit & 15]


def look_up_signed(array: Array, place: int, digit: int, entries: Real) -> Real:
    """The same where the second half of the entries is minus the first, which is quicker on some processors."""
    return look_up(array, place, digit, entries)


class EachLane:
    """Turns ``body(lane, *args)``, which touches its own lane alone, into a SIMD loop ``loop(*args)``."""

    def __init__(self, body: Callable[..., None]) -> None:
        functools.update_wrapper(self, body)
        self.body = body

    def __call__(self, *args: Any) -> None:
        for lane in range(LANES):
            self.body(lane, *args)


def traceable(function: F) -> F:
    """Make a function one operation to an argument that has a method ``traced``, as the symbols of an export do."""

    @functools.wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        traced = getattr(args[0], "traced", None) if args else None
        return traced(function.__name__, *args, *keywords.values()) if traced else function(*args, **keywords)

    vars(call)["py_func"] = function  # which is what a kernel calls
    return call  # type: ignore[return-value]


def table(rows: int) -> Floats:
    """A table of zeros that starts on a cache line. For use outside kernels."""
    memory = np.zeros((rows + 1) * LANES)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + rows * LANES].reshape(rows, LANES)
