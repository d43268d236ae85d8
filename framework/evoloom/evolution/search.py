"""A search whose loop, and whose evaluations, belong to the caller."""

import pickle
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from evoloom.arrays import Floats
from evoloom.errors import EvoloomError
from evoloom.evaluation.evaluator import Outcome
from evoloom.evolution.assembly import Assembly
from evoloom.evolution.closing import unscored_run
from evoloom.evolution.generations import Generations, Proposal, begin
from evoloom.evolution.result import Run
from evoloom.evolution.sending import dumps
from evoloom.experiment.definition import Experiment
from evoloom.kernels.routines import working_seconds


class Search:
    """Your own loop: ``ask`` gives solutions, ``tell`` takes their scores, and ``result`` gives a ``Run``.

    It calls no function itself. For the same scores it proposes what ``evoloom.run`` would.

    >>> import evoloom
    >>> from evoloom_plugins.environments.function import Function
    >>> search = evoloom.Search(evoloom.Experiment(environment=Function(None, size=2), minimise=True))
    >>> for _ in range(60):
    ...     search.tell([((x - 0.5) ** 2).sum() for x in search.ask()])
    >>> search.result().solution.round(2)
    array([0.5, 0.5])
    """

    def __init__(self, experiment: Experiment) -> None:
        self._assembly = assembly = Assembly(experiment)
        if assembly.problem.lamarckian:
            raise EvoloomError("Search is told scores alone, so nothing learned can be inherited. Use evoloom.run.")
        self.progress = begin(assembly, assembly.experiment.seed)
        """The run so far."""
        self._generations = Generations(assembly, self.progress)
        self._proposal: Proposal | None = None

    def __getstate__(self) -> bytes:
        return dumps(vars(self))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))
        if self._proposal:  # another process has another clock
            self._proposal = self._proposal._replace(started=working_seconds())

    @property
    def done(self) -> bool:
        """Whether a limit of the experiment's ``stop`` has been reached. You may go on regardless."""
        return self._stopped_by() is not None

    def ask(self) -> list[Any]:
        """The next generation, each as a function would get it. Until ``tell``, it is the same each time."""
        if self._proposal is None:
            self._proposal = self._generations.propose(self.progress)
        return [self._assembly.problem.solution(row) for row in self._assembly.problem.decode(self._proposal.genomes)]

    def tell(self, values: Iterable[Any]) -> None:
        """Take a score for each solution, in order: a number, or its measures as a sequence or by name.

        NaN or ``None`` marks an evaluation that failed.
        """
        if self._proposal is None:
            raise EvoloomError("Call ask before each tell.")
        if isinstance(values, Mapping | str) or not np.iterable(values):
            raise EvoloomError(f"tell needs a list with a score for each solution; it was given {values!r:.80}.")
        rows, count = list(values), len(self._proposal.genomes)
        if len(rows) != count:
            raise EvoloomError(f"tell needs a score for each of the {count} solutions; it was given {len(rows)}.")
        outcome = Outcome(np.array([self._measures(row) for row in rows]), np.zeros((count, 1)), np.empty((count, 0)))
        self.progress, self._proposal = self._generations.update(self.progress, self._proposal, outcome), None

    def result(self) -> Run:
        """The run so far. Its held-out scores are the champion's own, or NaN if scores are noisy."""
        if not self.progress.generations:
            raise EvoloomError("There is no result yet. Call ask and tell first.")
        run = unscored_run(self._generations, self.progress, self._stopped_by() or "caller", "caller")
        if not run.noisy:
            run.heldout, run.heldout_fitness = run.measures, run.best_fitness
        return run

    def _measures(self, value: Any) -> Floats:
        names, missing = self._assembly.measures, value is None or (np.isscalar(value) and value != value)
        if missing or (self._assembly.problem.horizon and np.isscalar(value)):
            return np.where(np.array(names) == self._assembly.fitness, np.array(value, float), np.nan)
        try:
            value = getattr(self._assembly.task, "read", lambda result: result)(value)
            return np.array([value[name] for name in names] if isinstance(value, Mapping) else value, float).reshape(
                len(names)
            )
        except (KeyError, TypeError, ValueError):
            raise EvoloomError(f"Each score must give a number for {', '.join(names)}; one is {value!r:.80}.") from None

    def _stopped_by(self) -> str | None:
        champion, stop, generations = self.progress.champion, self._assembly.experiment.stop, self._generations
        steady = champion and not generations.context.noisy
        if champion and steady and generations.reaches(generations.merit(champion), stop.fitness):
            return "fitness"
        return self.progress.exhausted(stop)
