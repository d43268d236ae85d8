"""Compiling a plain Python function, with all that it calls, into one kernel.

Numba's disk cache misses an edit to a callee or a constant in another file. So a kernel is named by a
digest of everything that it can reach, and an edited kernel is a different entry in the cache.
"""

import dis
import functools
import gc
import hashlib
import pickle
import random
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from evoloom import lanes
from evoloom.errors import EvoloomError
from evoloom.kernels import cache, simd, singles, tables, views
from evoloom.kernels.blame import blame
from evoloom.kernels.callees import Callee
from evoloom.kernels.notices import announced
from evoloom.vectors.views import view

BUILT_INTO_NUMBA = {"builtins", "cmath", "math", "numba", "numpy", "operator"}
PRIMITIVES = {lanes.__name__, view.__module__}  # modules whose functions have LLVM instructions of their own
# Kernels allocate nothing, so reference counting, which would block vectorisation, is off.
OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_compiled: dict[str, Any] = {}


def kernel(function: Callable[..., Any], **bindings: Any) -> Any:
    """``function`` as a Numba dispatcher, with ``bindings`` in place of the globals of those names.

    The bindings also hold in the functions of the same module that it calls.
    """
    return _Freezer(function.__module__, bindings).function(function, entry=True)[0]


class _Freezer:
    """Replaces each value that a kernel can reach by its compiled form, and gives its digest."""

    def __init__(self, module: str, bindings: dict[str, Any]) -> None:
        self.module, self.bindings = module, bindings
        self.seen: dict[Any, tuple[Any, str] | None] = {}

    def value(self, value: Any, names: list[str]) -> tuple[Any, str]:
        if isinstance(value, lanes.EachLane):
            body, digest = self.function(value.body)
            return (lanes.EachLane if numba.config.DISABLE_JIT else _loop)(body), digest
        if callable(value) and hasattr(value, "py_func"):  # jitted by Numba, or by `compiled`
            value = value.py_func
        home = value.__name__ if isinstance(value, types.ModuleType) else getattr(value, "__module__", "") or ""
        if isinstance(value, types.ModuleType):
            if home.partition(".")[0] in BUILT_INTO_NUMBA:
                return value, home
            stand_in = types.ModuleType(home)
            used = {
                name: self.value(getattr(value, name), [n for n in names if n != name])
                for name in names
                if hasattr(value, name)
            }
            vars(stand_in).update({name: frozen for name, (frozen, _) in used.items()})
            return stand_in, _digest([(name, digest) for name, (_, digest) in used.items()])
        if isinstance(value, types.FunctionType) and home.partition(".")[0] not in BUILT_INTO_NUMBA:
            return (value, value.__name__) if home in PRIMITIVES else self.function(value)
        if callable(value):
            parts = [getattr(value, name, "") for name in ("__name__", "_fields", "__members__")]
            ufunc = getattr(value, "_dispatcher", None)  # of `numba.vectorize`
            return value, self.function(ufunc.py_func)[1] if ufunc else _digest(home, parts)
        try:
            return value, _digest(pickle.dumps(value), getattr(value, "_fields", ""))
        except (TypeError, AttributeError, pickle.PicklingError):
            return value, repr(value)  # Numba refuses it, and names the line

    def function(self, function: Any, entry: bool = False) -> tuple[Any, str]:
        if function not in self.seen:
            self.seen[function] = None
            self.seen[function] = self._freeze(function, entry)
        frozen = self.seen[function]
        if frozen is None:
            code = function.__code__
            raise EvoloomError(
                f"{code.co_filename}, line {code.co_firstlineno}: a kernel cannot be recursive. Use a loop."
            )
        return frozen

    def _freeze(self, function: Any, entry: bool) -> tuple[Any, str]:
        code = function.__code__
        names, text = _described(code, code.co_filename)
        known = function.__globals__ | self.bindings if function.__module__ == self.module else function.__globals__
        scope = {name: known[name] for name in _globals(code) if name in known}
        if any(_draws(value, names) for value in scope.values()):
            raise EvoloomError(
                f"{code.co_filename}, line {code.co_firstlineno}: no seed repeats `random` in a kernel. "
                "Draw with evoloom.maths.uniform(key, index)."
            )
        used = {name: self.value(value, names) for name, value in scope.items()}
        cells = [self.value(cell.cell_contents, names) for cell in function.__closure__ or ()]
        digest = _digest(
            _toolchain(),
            (entry, function.__defaults__),
            text,
            [digest for _, digest in (*used.values(), *cells)],
        )
        if digest not in _compiled:
            copy = types.FunctionType(
                code,
                {"__name__": function.__module__} | {name: frozen for name, (frozen, _) in used.items()},
                function.__name__,
                function.__defaults__,
                tuple(types.CellType(frozen) for frozen, _ in cells),
            )
            copy.__qualname__ = f"{function.__name__}_{digest}"
            _compiled[digest] = _dispatcher(copy, entry)
        return _compiled[digest], digest


def _dispatcher(function: Callable[..., Any], entry: bool) -> Any:
    if numba.config.DISABLE_JIT:  # a kernel neither warns nor raises for its arithmetic
        return np.errstate(all="ignore")(function) if entry else function
    if not entry:
        return numba.njit(function, forceinline=True, no_cpython_wrapper=True, pipeline_class=Callee, **OPTIONS)
    dispatcher = numba.njit(function, **OPTIONS)
    cache.keep_on_disk(dispatcher)
    dispatcher.compile = functools.partial(_compile, dispatcher.compile)  # which a call with new types uses too
    return dispatcher


def _compile(compile_for: Callable[[Any], Any], signature: Any) -> Any:
    collecting = gc.isenabled()
    gc.disable()  # Numba makes a million objects that live on, and searching them for garbage takes a tenth of the time
    try:
        with announced():
            return compile_for(signature)
    except (NumbaError, UnsupportedBytecodeError, ValueError) as error:
        raise EvoloomError(blame(error, _compiled)) from error
    finally:
        if collecting:
            gc.enable()


_loop = functools.cache(simd.simd_loop)


def _parts(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _parts(constant)


@functools.cache
def _described(code: types.CodeType, file: str) -> tuple[list[str], str]:
    """The names in some code, and its digest. Code objects of different files may be equal."""
    parts = list(_parts(code))
    facts = [(p.co_code, p.co_names, p.co_varnames, p.co_argcount, p.co_firstlineno, _constants(p)) for p in parts]
    return sorted({name for part in parts for name in part.co_names}), _digest(file, facts)


@functools.cache
def _globals(code: types.CodeType) -> list[str]:
    """The global names that a function reads. ``co_names`` holds attributes too."""
    steps = (step for part in _parts(code) for step in dis.get_instructions(part))
    return sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"})


def _draws(value: Any, names: list[str]) -> bool:
    """Whether a global leads to one of Numba's own generators."""
    if value is np:
        return "random" in names
    return (
        value is random
        or value is np.random
        or isinstance(getattr(value, "__self__", None), random.Random | np.random.RandomState)
    )


def _constants(code: types.CodeType) -> list[Any]:
    return [constant for constant in code.co_consts if not isinstance(constant, types.CodeType)]


def _digest(*parts: Any) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=10).hexdigest()


@functools.cache
def _toolchain() -> str:
    files = (lanes.__file__, simd.__file__, singles.__file__, tables.__file__, views.__file__, cache.__file__, __file__)
    return _digest([Path(file).read_bytes() for file in files])


def ready(dispatcher: Any, *args: Any) -> Any:
    """Compile a kernel for arguments like ``args``, or load it. The function returned checks no types."""
    if numba.config.DISABLE_JIT:
        return dispatcher
    try:
        signature = tuple(numba.typeof(arg) for arg in args)
    except (NumbaError, ValueError) as error:
        raise EvoloomError(blame(error)) from error
    return dispatcher.compile(signature)
