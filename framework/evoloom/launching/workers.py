"""Running jobs in worker processes, so that the death of one harms no other."""

import concurrent.futures
import contextlib
import itertools
import json
import logging
import math
import os
import re
import signal
import sys
import tempfile
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from evoloom.errors import one_line
from evoloom.evolution.processes import process_pool
from evoloom.evolution.sending import Differs, Parcel, compare, submit_probe
from evoloom.evolution.sharing import most_sharing
from evoloom.launching.display import Display
from evoloom.launching.job import Ending, Job, record_failure
from evoloom.launching.plan import Planned
from evoloom.launching.status import STATUS, work
from evoloom.launching.supervisor import ADVICE
from evoloom.storage.folder import RESULT
from evoloom.storage.matching import Point

log = logging.getLogger(__name__)
CHECKPOINT_PATIENCE = 20.0  # seconds that interrupted workers get to save
Running = dict[Any, tuple[int, list[Planned]]]  # for each future, its worker and its runs


class Workers(contextlib.ExitStack):
    """Workers, each in a pool of its own. They tell of their progress through a small shared file."""

    def __init__(self, size: int) -> None:
        super().__init__()
        folder = self.enter_context(tempfile.TemporaryDirectory(prefix="evoloom-", ignore_cleanup_errors=True))
        self.path = Path(folder) / "status"
        self.status: Any = np.memmap(self.path, STATUS, "w+", shape=size)
        self.callback(delattr, self, "status")  # Windows cannot delete a file that is still mapped
        self._objections: dict[str, Differs | None] = {}  # by task
        self._told: set[str] = set()
        try:
            self.pools = [self.enter_context(process_pool(1)) for _ in range(size)]
        except BaseException:
            self.close()
            raise

    def finish(
        self, runs: Iterable[Planned], display: Display
    ) -> Generator[tuple[Planned, Ending], None, list[Planned]]:
        """Give each run as it ends. Return those that a worker would not compute as this process does."""
        kept: list[Planned] = []
        waiting, running = self._packed(list(runs), kept), Running()

        def occupy(worker: int) -> None:
            if packed := next(waiting, None):
                group, parcel = packed
                self.status["fraction"][worker], self.status["best"][worker] = 0.0, math.nan
                jobs = [run.job for run in group]
                running[self.pools[worker].submit(work, jobs, parcel, self.path, worker)] = worker, group

        try:
            for worker in range(len(self.pools)):
                occupy(worker)
            while running:
                done, _ = concurrent.futures.wait(running, 0.2, concurrent.futures.FIRST_COMPLETED)
                self._relay_notices()
                for future in done:
                    worker, group = running.pop(future)
                    endings = self._endings(future, worker, [run.job for run in group])
                    occupy(worker)
                    if endings:
                        yield from zip(group, endings, strict=True)
                    else:
                        kept += group
                busy = self.status[[worker for worker, group in running.values() for _ in group]]
                display.update(busy["fraction"].tolist(), busy["best"].tolist())
        except BaseException:
            self._interrupt(running)
            raise
        return kept

    def _packed(self, runs: list[Planned], kept: list[Planned]) -> Iterator[tuple[list[Planned], Parcel]]:
        """The runs that workers can make, in groups that share batches. The last groups shrink, so no worker idles.

        Every task is tried before any run begins, while the workers are idle.
        """
        left = len(runs)
        objections = {point: self._objection(point) for point in dict.fromkeys(run.point for run in runs)}
        for point, group in itertools.groupby(runs, lambda run: run.point):
            own = list(group)
            try:
                if objection := objections[point]:
                    raise objection
                parcel = Parcel.of(point.assembly, point.brought, point.callbacks)
            except Differs as error:
                self._tell(error.notice())
                kept += own
                left -= len(own)
                continue
            spread = any(run.job.launch.dask or run.job.workers > 1 for run in own)
            # Others' code may crash a worker, or expect to see one run at a time.
            most = 1 if spread or point.brought.foreign or point.callbacks else most_sharing(point.assembly)
            while own:
                size = min(math.ceil(len(own) / math.ceil(len(own) / most)), math.ceil(left / len(self.pools)))
                yield own[:size], parcel
                own, left = own[size:], left - size

    def _objection(self, point: Point) -> Differs | None:
        """Why workers cannot be trusted with foreign code, if they cannot. Each task is tried once."""
        task = json.dumps([point.brought.code, point.config["environment"], point.config["agent"]])
        if point.brought.foreign and task not in self._objections:
            self._objections[task] = None
            try:
                future = submit_probe(self.pools[0].submit, Parcel.of(point.assembly, point.brought), point.brought)
                error = future.exception()
                if error is None or isinstance(error, Differs):
                    compare(point.assembly, future.result())
                elif isinstance(error, concurrent.futures.BrokenExecutor):  # it would end this process too
                    self._replace(0)
            except Differs as objection:
                self._objections[task] = objection
            finally:
                point.assembly.close()
        return self._objections.get(task)

    def _endings(self, future: Any, worker: int, jobs: list[Job]) -> list[Ending]:
        error = future.exception()
        if error is None:
            return future.result()  # type: ignore[no-any-return]
        if isinstance(error, Differs):
            self._tell(error.notice())
            return []
        if not isinstance(error, concurrent.futures.BrokenExecutor):
            return [record_failure(job, one_line(error)) for job in jobs]
        self._replace(worker)
        code = re.search(r"exit codes of the workers are \{(.*?)\}", str(error))
        cause = f"Its process died: {code[1] if code else one_line(error)}. {ADVICE}"
        saved = {job.folder for job in jobs if len(jobs) > 1 and (job.folder / RESULT).exists()}
        return [Ending() if job.folder in saved else record_failure(job, cause, str(error)) for job in jobs]

    def _replace(self, worker: int) -> None:
        self.status["pid"][worker] = 0
        self.pools[worker] = self.enter_context(process_pool(1))

    def _tell(self, notice: str) -> None:
        if notice not in self._told:
            self._told.add(notice)
            log.warning("%s", notice)

    def _relay_notices(self) -> None:
        for worker in np.flatnonzero(self.status["notice"]):
            self._tell(self.status["notice"][worker].decode(errors="replace"))
            self.status["notice"][worker] = b""

    def _interrupt(self, running: Running) -> None:
        self.status["stop"] = 1.0
        saving = {future: int(self.status["pid"][worker]) for future, (worker, _) in running.items()}
        saving = {future: pid for future, pid in saving.items() if pid and not future.done()}
        # On Windows a signal ends a process at once, so there a worker stops when its generation ends.
        for pid in saving.values() if sys.platform != "win32" else ():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        concurrent.futures.wait(saving, CHECKPOINT_PATIENCE)
