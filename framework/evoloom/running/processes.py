"""Worker processes that are spawned afresh, and never outlive their parent."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def cores() -> int:
    """The cores that this process may use, within any container's or batch job's limit."""
    from joblib.externals.loky import cpu_count

    return int(cpu_count())


@contextlib.contextmanager
def process_pool(workers: int) -> Iterator[Any]:
    """One of joblib's loky executors, which can send closures and classes defined in a notebook."""
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_adopt, initargs=(os.getpid(),), env=ONE_THREAD)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _adopt(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent decides

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


class Interrupted(KeyboardInterrupt):
    """A signal asked this process to stop. Its argument is the signal's number."""


@contextlib.contextmanager
def interrupt_on(*numbers: signal.Signals) -> Iterator[None]:
    """Raise ``Interrupted`` on the first of these signals, and ignore later ones so that a checkpoint gets written."""

    def interrupt(number: int, frame: object) -> None:
        for other in numbers:
            signal.signal(other, signal.SIG_IGN)
        raise Interrupted(number)

    before = [signal.signal(number, interrupt) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
