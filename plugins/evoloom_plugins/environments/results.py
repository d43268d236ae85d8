"""Reading what a function returns: numbers, tuples, arrays or dicts of measures."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from evoloom import EvoloomError, Floats

NUMBERS = frozenset({float, int, np.float64, np.float32, np.int64})


def one_result(result: Any, measures: tuple[str, ...]) -> Any:
    """The measures of one solution: a number if there is one, or else a sequence."""
    if len(measures) == 1 and type(result) in NUMBERS:
        return result
    numbers = _flat(_named(result, measures) if isinstance(result, Mapping) else result)
    if len(numbers) != len(measures):
        raise EvoloomError(
            f"The function must give {len(measures)} number(s) for a solution ({', '.join(measures)}); it gives "
            f"{len(numbers)}. Check environment.measures and environment.batched."
        )
    return numbers[0] if len(measures) == 1 else numbers


def batch_result(result: Any, count: int, measures: tuple[str, ...]) -> Floats:
    """``(count, len(measures))`` values, from rows, or from a tuple or a dict of columns."""
    if type(result) is np.ndarray and result.dtype.kind in "fiub" and result.shape == (count,) and len(measures) == 1:
        return result.astype(float, copy=False)[:, None]  # the usual case, at a third of the cost
    if isinstance(result, Mapping):
        result = tuple(np.asarray(column) for column in _named(result, measures))
    if isinstance(result, tuple) and all(getattr(item, "shape", ())[:1] == (count,) for item in result):
        result = np.column_stack(result) if result else ()
    if isinstance(result, list | tuple) and len(result) == count:
        result = [one_result(row, measures) for row in result]
    values = _floats(result)
    squeezed = count == 1  # a single row may come without its axis
    if not (squeezed or values.shape[:1] == (count,)) or values.size != count * len(measures):
        raise EvoloomError(
            f"The function must give {len(measures)} number(s) for each solution ({', '.join(measures)}); for {count} "
            f"solutions it gives the shape {values.shape}. Check environment.batched and environment.measures."
        )
    return values.reshape(count, len(measures))


def _named(result: Mapping[Any, Any], measures: tuple[str, ...]) -> list[Any]:
    for name in measures:
        if name not in result:
            raise EvoloomError(
                f"The function gives a dict without {name}. Name its measures, with the fitness first, as in "
                f"environment.measures=[{','.join(map(str, result))}]."
            )
    return [result[name] for name in measures]


def _flat(result: Any) -> list[Any]:
    if type(result) in NUMBERS:
        return [result]
    if isinstance(result, tuple | list):
        return [number for item in result for number in _flat(item)]
    return _floats(result).ravel().tolist()


def _floats(result: Any) -> Floats:
    try:
        array = np.asarray(result)
    except ValueError:  # rows of different lengths
        array = np.array("")
    if array.dtype.kind == "c":  # as from a negative number to the power 0.5: a fault of this solution alone
        raise ArithmeticError("The function gives a complex number.")
    if array.dtype.kind in "fiub" or (array.dtype == object and all(hasattr(x, "__float__") for x in array.flat)):
        return array.astype(float, copy=False)
    advice = " Does it lack a `return`? For an invalid solution, return NaN." * (result is None)
    raise EvoloomError(f"The function must give numbers; it gives {reprlib.repr(result)}.{advice}")
