"""The loop that takes a run to one of its limits, written once for every algorithm."""

import contextlib
from collections.abc import Sequence

from evoloom.errors import EvoloomError
from evoloom.evaluation.evaluator import Outcome
from evoloom.evolution import history
from evoloom.evolution.assembly import Assembly
from evoloom.evolution.closing import close_run
from evoloom.evolution.generations import Generations, Proposal, begin
from evoloom.evolution.progress import Progress
from evoloom.evolution.repeating import ELSEWHEN, comes_back
from evoloom.evolution.result import Run
from evoloom.evolution.sharing import Course, side_by_side
from evoloom.evolution.spreading import scorer
from evoloom.evolution.validation import Score, Validator
from evoloom.experiment.definition import Experiment
from evoloom.kernels.routines import working_seconds

__all__ = ["Callback", "begin", "evolve", "evolving", "run"]
REPEATS = 3  # noise of a few values, such as a coin, could pass a single repeat


class Callback:
    """Watches a run. Override what you need."""

    def columns(self, progress: Progress) -> dict[str, float]:
        """Numbers to add to a generation's row of the history, from ``progress.genomes`` and ``progress.scores``."""
        return {}

    def on_generation(self, progress: Progress) -> None:
        """After each generation. ``progress.row`` is its row of the history."""

    def on_finish(self, progress: Progress, run: Run) -> None:
        """After the champion has been scored on held-out episodes."""

    def on_interrupt(self, progress: Progress) -> None:
        """When an exception or a signal ends the run, with the last whole generation."""


def run(
    experiment: Experiment, *, workers: int = 1, dask: str | None = None, callbacks: Sequence[Callback] = ()
) -> Run:
    """Run an experiment in memory.

    A slow population is spread over ``workers`` local processes, or over the Dask scheduler at the address
    ``dask``. The result is the same.

    >>> (experiment,) = evoloom.compose("environment=function", "environment.size=20")
    >>> evoloom.run(experiment).best_fitness
    20.0
    """
    assembly = Assembly(experiment)
    with scorer(assembly, workers, dask) as score:
        return evolve(assembly, begin(assembly, assembly.experiment.seed), score, callbacks)


def evolve(assembly: Assembly, progress: Progress, score: Score, callbacks: Sequence[Callback] = ()) -> Run:
    """Go on from ``progress`` until a limit is reached."""
    return side_by_side([evolving(assembly, progress, score, callbacks, False)], assembly)[0]


def evolving(
    assembly: Assembly, progress: Progress, score: Score, callbacks: Sequence[Callback], shares: bool
) -> Course[Run]:
    """The same as a course, which pauses only if it ``shares`` its batches with other runs."""
    del progress.logbook[progress.generations :]
    adding = [callback.columns for callback in callbacks if type(callback).columns is not Callback.columns]
    try:
        evaluator = assembly.problem.evaluator  # compiled before the clock starts
        loop = _Loop(assembly, progress, score)
        while not (ending := progress.generations and loop.ending(progress)):
            if not progress.generations:
                after = loop.first(progress)
            elif shares:
                proposal, paused = loop.generations.propose(progress), working_seconds()
                outcome, seconds = (yield proposal) or (None, 0.0)
                after = loop.next(progress, proposal, outcome, idle=working_seconds() - paused - seconds)
            else:
                after = loop.next(progress, loop.generations.propose(progress))
            for columns in adding:
                history.add_columns(after.logbook[-1], columns(after), "callback")
            progress = after
            for callback in callbacks:
                callback.on_generation(progress)
        evaluator.remember(False)
        result = close_run(loop.generations, *ending)
        for callback in callbacks:
            callback.on_finish(progress, result)
    except BaseException:
        for callback in callbacks:
            with contextlib.suppress(EvoloomError):  # a full disk must not hide why the run ended
                callback.on_interrupt(progress)
        raise
    finally:
        assembly.close()
    return result


class _Loop:
    """Scores each generation, and says when to stop."""

    def __init__(self, assembly: Assembly, progress: Progress, score: Score) -> None:
        self.assembly, self.score, self.stop = assembly, score, assembly.experiment.stop
        self._prepare(progress)

    def _prepare(self, progress: Progress) -> None:
        self.generations = Generations(self.assembly, progress)
        self.validator = Validator(self.generations, self.score) if self.generations.context.noisy else None
        self.assembly.problem.evaluator.remember(not self.validator)

    def next(self, past: Progress, proposal: Proposal, outcome: Outcome | None = None, idle: float = 0.0) -> Progress:
        outcome = outcome or self.score(proposal.genomes, 0, proposal.trial)
        progress = self.generations.update(past, proposal, outcome, idle)
        return self.validator.after_generation(progress) if self.validator else progress

    def first(self, past: Progress) -> Progress:
        """Score the first generation's best again. If it varies after all, begin anew as a noisy run."""
        progress, assembly = self.next(past, self.generations.propose(past)), self.assembly
        champion, noisy = progress.champion, bool(self.validator)
        if champion is None or assembly.as_declared or (noisy and assembly.problem.compiled):
            return progress
        assembly.problem.evaluator.remember(False)
        occasions = [0] if noisy else range(ELSEWHEN, ELSEWHEN + REPEATS)
        steady = all(comes_back(assembly, champion, past.seed, noisy, later) for later in occasions)
        if steady or noisy:
            assembly.as_declared = steady and not past.found_noisy
            assembly.problem.evaluator.remember(not noisy)
            return progress._replace(repeatable=steady)
        past = begin(assembly, past.seed, found_noisy=True)._replace(code=past.code, versions=past.versions)
        self._prepare(past)
        return self.first(past)

    def ending(self, progress: Progress) -> tuple[Progress, str] | None:
        """The run with its final champion, and the limit that it has reached, if it has reached one."""
        if self.stop.fitness is not None and (reached := self._reached(progress, self.stop.fitness)):
            return reached, "fitness"
        if self.assembly.problem.has_exam and (passed := self._examined(progress)):
            return passed, "exam"
        if limit := progress.exhausted(self.stop):
            return self.validator.at_end(progress) if self.validator else progress, limit
        return None

    def _reached(self, progress: Progress, target: float) -> Progress | None:
        if self.validator:
            return self.validator.confirmed(progress, target)
        champion = progress.champion
        return progress if champion and self.generations.reaches(self.generations.merit(champion), target) else None

    def _examined(self, progress: Progress) -> Progress | None:
        """The generation's best as champion, if it passes the task's exam."""
        best = progress.latest
        if best and self.assembly.problem.passes(best.genome, best.scaling, progress.seed):
            return progress._replace(champion=best)
        return None
