"""Telling the user that a kernel is being compiled, and if it has come out slow."""

import contextlib
import logging
import os
import tempfile
from collections.abc import Iterator
from typing import Any

from numba.core import event

log = logging.getLogger(__name__)
STDERR = 2
SCALAR = (
    "This task's functions run one individual at a time, which is several times slower. "
    "A loop in them, or a call to `math` in place of `evoloom.maths`, is the usual cause."
)


class _Listener(event.Listener):  # type: ignore[misc]
    """Numba compiles callees within their caller, under one lock. The outermost compilation is the kernel's."""

    def __init__(self) -> None:
        self.depth, self.stack = 0, contextlib.ExitStack()

    def on_start(self, happening: Any) -> None:
        if not self.depth:
            log.info("Compiling a kernel. This takes a few seconds, once: it is kept on disk.")
            self.stack.enter_context(_remarks_explained())
        self.depth += 1

    def on_end(self, happening: Any) -> None:
        self.depth -= 1
        if not self.depth:
            self.stack.close()


def announced() -> Any:
    """A context in which a compilation says what it is doing. A load from the cache says nothing."""
    return event.install_listener("numba:compile", _Listener())


@contextlib.contextmanager
def _remarks_explained() -> Iterator[None]:
    """LLVM writes its remarks straight to the standard error's descriptor, and has no switch for these."""
    with tempfile.TemporaryFile() as caught, os.fdopen(os.dup(STDERR), "wb") as real:
        os.dup2(caught.fileno(), STDERR)
        try:
            yield
        finally:
            os.dup2(real.fileno(), STDERR)
            caught.seek(0)
            lines = caught.readlines()
            others = [line for line in lines if b"loop not vectorized" not in line]
            real.writelines(others)
    if others != lines:
        log.warning(SCALAR)
