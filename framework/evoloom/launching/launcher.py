"""Carrying out a plan on this machine."""

import contextlib
import copy
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evoloom import settings
from evoloom.errors import EvoloomError
from evoloom.evolution.loop import Callback
from evoloom.evolution.memory import free_memory
from evoloom.evolution.processes import cores
from evoloom.experiment.definition import Experiment
from evoloom.experiment.options import Launch
from evoloom.launching.display import Display, Watcher, watched_console
from evoloom.launching.job import Ending, execute, locked
from evoloom.launching.plan import Plan, Planned
from evoloom.launching.workers import Workers
from evoloom.storage import checkpoint
from evoloom.storage.sweep import Sweep

if TYPE_CHECKING:
    from rich.console import Console

log = logging.getLogger(__name__)
WORKER_BYTES = 300e6  # an interpreter with Numba, before any population
LOCK_PATIENCE = 0.5


def sweep(
    experiments: Iterable[Experiment],
    *,
    out: str | Path | None = None,
    callbacks: Sequence[Callback] = (),
    progress: bool = True,
    **options: Any,
) -> Sweep:
    """Run experiments into ``out`` as ``evoloom run`` does, skipping and resuming what is there.

    ``options`` are the launch keys, such as ``runs`` and ``workers``. Failed runs are in the result's ``failed``.
    Each run gets its own copy of ``callbacks``. ``progress`` shows a bar on a terminal and in a notebook.
    """
    launch = settings.build(Launch, options | {"out": None if out is None else str(out)}, "")
    try:
        callbacks = copy.deepcopy(list(callbacks))
    except TypeError as error:
        raise EvoloomError(
            f"Each run needs a copy of the callbacks, which cannot be made: {error}. Open files in on_generation."
        ) from None
    plan = Plan(((experiment, launch) for experiment in experiments), callbacks)
    with locked(plan.out, LOCK_PATIENCE):
        return carry_out(plan, watched_console() if progress else None)


def carry_out(plan: Plan, console: "Console | None" = None, workers: Workers | None = None) -> Sweep:
    """Finish a plan's runs. A lone run stays in this process; several go to ``workers``, or to new ones."""
    runs = plan.runs()
    pending = [run for run in runs if run.job.match.summary is None]
    if len(pending) < len(runs) and not workers:
        log.info("%d of %d runs are finished already.", len(runs) - len(pending), len(runs))
    if trained := sum(run.job.match.trained is not None for run in pending):
        log.info("Only heldout_episodes has changed, so %d stored champion(s) are scored again.", trained)
    if shorter := sum(run.job.match.shorter is not None for run in pending):
        log.info("%d run(s) go on from the end of shorter ones, which stay.", shorter)
    if begun := sum((run.job.folder / checkpoint.NAME).exists() for run in pending):
        log.info("%d run(s) go on from their checkpoints.", begun)
    failures = {}
    with Display(console, len(pending), plan.minimise) as display:
        for run, ending in _endings(plan, pending, len(runs) == 1, display, workers) if pending else ():
            display.ended(ending.fitness)
            if ending.failure:
                failures[run.job.folder] = ending.failure
    return gather(runs, failures)


def gather(runs: Iterable[Planned], failures: dict[Path, str]) -> Sweep:
    """What became of some runs. Each result keeps its experiment, whose objects a stored config only names."""
    result = Sweep(failed=dict(failures))
    for point, job in runs:
        if job.folder not in failures and (summary := result.add(job.folder, job.match.summary)):
            summary.source = point.assembly.experiment
    return result


def processes(plan: Plan) -> int:
    """How many processes a launch may use."""
    each = WORKER_BYTES + max(point.assembly.memory for point, _ in plan.points)
    return plan.launch.workers or max(1, min(cores(), int(free_memory() // each)))


def _endings(
    plan: Plan, runs: list[Planned], alone: bool, display: Display, workers: Workers | None
) -> Iterator[tuple[Planned, Ending]]:
    count = (plan.launch.workers or 1) if workers else processes(plan)
    size = len(workers.pools) if workers else min(count, len(runs))
    here = list(runs)
    if workers or not alone:
        with contextlib.nullcontext(workers) if workers else Workers(size) as pool:
            here = yield from pool.finish([_spread(run, max(1, count // size)) for run in runs], display)
    for run in here:
        point, job = _spread(run, count if alone and not workers else 1)
        watchers = [*copy.deepcopy(point.callbacks), Watcher(display, point.assembly.experiment.stop)]
        yield run, execute([job], point.assembly, watchers)[0]


def _spread(run: Planned, spare: int) -> Planned:
    """Give a run the spare workers. The user's Python may not bear running twice at once, so it must be asked for."""
    safe = run.job.launch.workers or run.point.assembly.problem.compiled or not run.point.brought.foreign
    return run._replace(job=run.job._replace(workers=spare if safe else 1))
