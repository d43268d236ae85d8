"""A worker's side of a job: it tells the parent of its progress, and stops when the parent says so."""

import logging
import math
import os
import signal
from pathlib import Path

import numpy as np

from evoloom.arrays import Array
from evoloom.evolution.loop import Callback
from evoloom.evolution.processes import Interrupted, handled_by, interrupt
from evoloom.evolution.progress import Progress
from evoloom.evolution.sending import Parcel
from evoloom.experiment.definition import Stop
from evoloom.launching.job import Ending, Job, execute, save_soon

NOTICE_BYTES = 4000
STATUS = np.dtype([("fraction", "f8"), ("best", "f8"), ("stop", "f8"), ("pid", "i8"), ("notice", f"S{NOTICE_BYTES}")])
FRACTION, BEST, STOP = range(3)


class _Reporter(Callback, logging.Handler):
    def __init__(self, row: Array, stop: Stop) -> None:
        super().__init__()
        self.numbers, self.notice, self.stop = row.view("f8")[:3].data, row["notice"], stop

    def on_generation(self, progress: Progress) -> None:
        if progress.generations % 16 == 1 or progress.seconds > 0.01 * progress.generations:  # a fast run tells seldom
            self.numbers[FRACTION] = progress.fraction(self.stop)  # type: ignore[call-overload]
            self.numbers[BEST] = progress.champion.fitness if progress.champion else math.nan  # type: ignore[call-overload]
            if self.numbers[STOP]:
                raise Interrupted(signal.SIGTERM)

    def on_signal(self, number: int) -> None:
        """Slurm sends SIGTERM to every process some time before it preempts a job, which must live to be requeued."""
        if self.numbers[STOP]:
            interrupt(number)
        save_soon()

    def emit(self, record: logging.LogRecord) -> None:
        text = self.notice[0] + b"\n" * bool(self.notice[0]) + record.getMessage().encode(errors="replace")
        half = NOTICE_BYTES // 2 - 3  # a traceback's last lines matter as much as its first
        self.notice[0] = text if len(text) <= NOTICE_BYTES else text[:half] + b"\n...\n" + text[-half:]


def work(jobs: list[Job], parcel: Parcel, status: Path, worker: int) -> list[Ending]:
    """Make some runs of one point. ``status`` is the shared file, in which this worker has a row."""
    row = np.asarray(np.memmap(status, STATUS, "r+")[worker : worker + 1])
    reporter, logger = _Reporter(row, Stop(**jobs[0].config["stop"])), logging.getLogger("evoloom")
    logger.handlers, logger.propagate = [reporter], False
    logger.setLevel(logging.INFO)
    with handled_by(reporter.on_signal, signal.SIGTERM):
        row["pid"] = os.getpid()
        return execute(jobs, parcel.assembly(), [*parcel.callbacks(), reporter])
