"""Compiled array routines, for algorithms and encodings whose inner loops NumPy cannot express."""

import functools
import time
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
_first_calls = [0.0]  # the seconds that routines have taken to compile or load


def working_seconds() -> float:
    """A clock that stands still while a routine compiles."""
    return time.perf_counter() - _first_calls[0]


def compiled(function: Callable[P, T]) -> Callable[P, T]:
    """Decorate a function to run as a kernel. It is compiled on its first call, and kept on disk.

    Like any kernel, it cannot make arrays: pass in those that it fills. It gives the same bits on every processor.
    It may call plain functions, and other functions with this decorator.
    """

    dispatcher: Any = None

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        nonlocal dispatcher
        if dispatcher is not None:
            return dispatcher(*args)
        started = time.perf_counter()
        from evoloom.kernels.compiler import kernel

        dispatcher = kernel(function)
        result = dispatcher(*args)
        _first_calls[0] += time.perf_counter() - started
        return result

    vars(call)["py_func"] = function
    return call  # type: ignore[return-value]
