"""Checkpoints: a run's ``Progress`` as one ``.npz`` file."""

import math
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from deap.tools import Logbook

from evoloom.arrays import Array
from evoloom.errors import EvoloomError
from evoloom.evolution.champion import Champion
from evoloom.evolution.loop import Callback
from evoloom.evolution.nesting import Unstorable, flattened, rebuilt
from evoloom.evolution.progress import Progress, Validation
from evoloom.evolution.result import Run
from evoloom.storage.files import FORMAT, check_format, npz, read_npz, reading, write_files

NAME = "checkpoint.npz"
NOT_STORED = ("logbook", "genomes", "scores")
MOST_TIME = 0.01  # the share of a run that saving may take, however large its state


def pack(progress: Progress) -> bytes:
    """The content of a checkpoint. A field that has its default is left out."""
    arrays: dict[str, Any] = {}
    try:
        for name, value in progress._asdict().items():
            default = Progress._field_defaults.get(name, Unstorable)
            if name not in NOT_STORED and (value is not default or isinstance(value, int | float)):
                arrays.update(flattened(value, name))
    except Unstorable as error:
        key, kind = error.args
        raise EvoloomError(
            f"{key.replace('/', '.')} is a {kind}. A checkpoint holds only arrays, numbers, text and tuples of those."
        ) from None
    history: Mapping[str, Array] = progress.history()
    table = np.rec.fromarrays(list(history.values()), dtype=[(name, column.dtype) for name, column in history.items()])
    return npz({"format": FORMAT, "history": table, **arrays})


def load(folder: Path, first_state: Any = None) -> Progress:
    """The progress that a folder's checkpoint holds. The run's first state gives the classes of its state."""
    path = folder / NAME
    with reading(path):
        arrays = read_npz(path)
        check_format(arrays["format"], path)
        logbook, table = Logbook(), arrays["history"]
        logbook.extend(dict(zip(table.dtype.names or (), row, strict=True)) for row in table.tolist())
        champion = Champion._make(Champion._fields)
        templates = {"state": first_state, "champion": champion, "latest": champion, "validation": Validation()}
        stored = {key.partition("/")[0] for key in arrays}.intersection(Progress._fields)
        return Progress(logbook=logbook, **{name: rebuilt(arrays, name, templates.get(name)) for name in stored})


class Checkpointer(Callback):
    """Saves every so many seconds, on an interruption, and at the end so that a higher limit can go on from there."""

    def __init__(self, folder: Path, seconds: float) -> None:
        self.folder, self.seconds = folder, seconds
        self.due = time.monotonic() + seconds

    def on_generation(self, progress: Progress) -> None:
        started = time.monotonic()
        if started >= self.due:
            self.due = math.inf
            self.on_interrupt(progress)
            ended = time.monotonic()  # a signal may have made the next one due meanwhile
            self.due = min(self.due, ended + max(self.seconds, (ended - started) / MOST_TIME))

    def on_interrupt(self, progress: Progress) -> None:
        if progress.generations:
            write_files(self.folder, {NAME: pack(progress)}, progress.seconds)

    def on_finish(self, progress: Progress, run: Run) -> None:
        self.on_interrupt(progress)
