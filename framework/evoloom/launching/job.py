"""One stored run: begun, resumed or extended in its folder."""

import contextlib
import dataclasses
import errno
import logging
import shutil
import traceback
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from evoloom.errors import EvoloomError, one_line
from evoloom.evolution import closing
from evoloom.evolution.assembly import Assembly
from evoloom.evolution.loop import Callback, begin, evolving
from evoloom.evolution.progress import Progress
from evoloom.evolution.result import Run
from evoloom.evolution.sharing import Course, side_by_side
from evoloom.evolution.spreading import scorer
from evoloom.experiment.options import Launch
from evoloom.launching.supervisor import note_run
from evoloom.launching.tensorboard import TensorBoard
from evoloom.storage import checkpoint, data_files, individuals
from evoloom.storage.files import Damaged, write_files, writing
from evoloom.storage.folder import ERROR, complete, load_summary, save_config, save_run
from evoloom.storage.matching import Match

log = logging.getLogger(__name__)
NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_checkpointers = weakref.WeakSet[checkpoint.Checkpointer]()


class Job(NamedTuple):
    """All that a process needs for one run, besides its assembly."""

    config: dict[str, Any]  # as it is stored, with this run's seed
    match: Match
    code: str  # see Fingerprint
    versions: dict[str, str]
    launch: Launch
    foreign: bool  # see Fingerprint
    workers: int = 1  # for this run's population

    @property
    def folder(self) -> Path:
        return self.match.folder


class Ending(NamedTuple):
    """The champion's fitness, or the cause of failure."""

    fitness: float | None = None
    failure: str | None = None


@contextlib.contextmanager
def locked(folder: Path, patience: float) -> Iterator[None]:
    """Make a folder and hold it. The system frees the lock when its holder dies, so none is ever stale."""
    lock = filelock.FileLock(folder / ".lock", timeout=patience, fallback_to_soft=False)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise EvoloomError(
                f"Another launch is writing to {folder}. Wait for it, or choose another `out`."
            ) from None
        except OSError as error:
            if error.errno not in NO_LOCKS:
                raise
            raise EvoloomError(
                f"The file system of {folder} has no locks, which keep two launches from mixing their runs. "
                "Choose an `out` on another file system, or have this one mounted with locks."
            ) from None
    try:
        yield
    finally:
        lock.release()


def execute(jobs: Sequence[Job], assembly: Assembly, callbacks: Sequence[Callback]) -> list[Ending]:
    """Finish runs of one point side by side, or leave the cause of a failure in its run's folder.

    Only an interruption gets through.
    """
    return side_by_side([_ending(job, assembly, callbacks, len(jobs) > 1) for job in jobs], assembly)


def _ending(job: Job, assembly: Assembly, callbacks: Sequence[Callback], shares: bool) -> Course[Ending]:
    try:
        with locked(job.folder, patience=10):  # a killed launch's workers take a moment to end
            note_run(job.folder)
            return Ending(fitness=(yield from _finish(job, assembly, callbacks, shares)))
    except SystemExit as error:
        cause = f"Your code or a plugin called sys.exit({error.code!r}). Return a score or raise an error instead."
        return record_failure(job, cause, traceback.format_exc())
    except Exception as error:
        return record_failure(job, _cause(error), traceback.format_exc())
    finally:
        note_run(None)


def _cause(error: Exception) -> str:
    """An error in one line. Of a traceback that its message quotes, only the last line is kept."""
    before, quoted, rest = str(error).partition("Traceback (most recent call last):")
    return " ".join([*before.split(), rest.strip().rpartition("\n")[2]]) if quoted else one_line(error)


def record_failure(job: Job, cause: str, details: str = "") -> Ending:
    """Write ``error.txt``, whose first line is the cause."""
    with contextlib.suppress(EvoloomError, OSError):  # the cause may be that nothing can be written
        job.folder.mkdir(parents=True, exist_ok=True)
        save_config(job.folder, job.config)
        write_files(job.folder, {ERROR: f"{cause}\n\n{details}".encode(errors="replace")})
    return Ending(failure=cause)


def save_soon() -> None:
    """Have the runs in this process save a checkpoint when their generation ends."""
    for checkpointer in list(_checkpointers):
        checkpointer.due = 0.0


def _finish(job: Job, assembly: Assembly, callbacks: Sequence[Callback], shares: bool) -> Course[float]:
    save_config(job.folder, job.config)
    (job.folder / ERROR).unlink(missing_ok=True)
    if job.launch.record and (earlier := job.match.trained or job.match.shorter):
        with writing(job.folder):
            shutil.copytree(earlier / individuals.FOLDER, job.folder / individuals.FOLDER, dirs_exist_ok=True)
    if job.match.trained:
        run = _rescored(job, assembly, job.match.trained)
    else:
        run = yield from _trained(job, assembly, callbacks, shares)
    save_run(dataclasses.replace(run, config=job.config, code=job.code, revision=job.match.revision), job.folder)
    return run.best_fitness


def _rescored(job: Job, assembly: Assembly, trained: Path) -> Run:
    for name in (checkpoint.NAME, data_files.NAME):  # so that a higher limit can go on from either folder
        with contextlib.suppress(FileNotFoundError):
            write_files(job.folder, {name: (trained / name).read_bytes()})
    return closing.rescored(assembly, complete(load_summary(trained)))


def _trained(job: Job, assembly: Assembly, callbacks: Sequence[Callback], shares: bool) -> Course[Run]:
    progress = _resumed(job, begin(assembly, job.config["seed"]))._replace(code=job.code, versions=job.versions)
    data = data_files.DataFiles(job.folder, job.match.shorter, resumed=progress.generations > 0)
    watchers: list[Callback] = [data] if job.foreign else []
    watchers += [individuals.Recorder(job.folder)] if job.launch.record else []
    _checkpointers.add(checkpointer := checkpoint.Checkpointer(job.folder, job.launch.checkpoint_seconds))
    watchers += [checkpointer, *callbacks]
    if job.launch.tensorboard:
        watchers.append(TensorBoard(job.folder / "tensorboard"))
    watching = data.watching() if job.foreign else contextlib.nullcontext()
    with watching, scorer(assembly, job.workers, job.launch.dask) as score:
        run = yield from evolving(assembly, progress, score, watchers, shares)
    return dataclasses.replace(run, versions=job.versions)


def _resumed(job: Job, first: Progress) -> Progress:
    """The run's own checkpoint, or a shorter run's. One without a champion holds only failed evaluations."""
    for folder in filter(None, (job.folder, job.match.shorter)):
        try:
            saved = checkpoint.load(folder, first.state) if (folder / checkpoint.NAME).exists() else first
            if saved.champion and (not job.launch.record or individuals.recorded(folder, saved.generations)):
                return saved
        except Damaged as error:
            log.warning("%s The run starts again from its seed, and reaches the same result.", error)
    return first
