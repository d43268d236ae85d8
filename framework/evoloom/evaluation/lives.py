"""How lives become an individual's measures."""

from abc import abstractmethod

import numpy as np

from evoloom import streams
from evoloom.arrays import Array, Floats
from evoloom.evaluation import life as kernels
from evoloom.evaluation.evaluator import Evaluator, Outcome, episode_stream
from evoloom.evaluation.scaling import Trial
from evoloom.evaluation.workspace import Workspace
from evoloom.kernels.compiler import kernel, ready
from evoloom.kernels.routines import compiled
from evoloom.roles.environment import Episodic


class LifeEvaluator(Evaluator):
    """Gives each individual a life in each episode, and averages them."""

    def __init__(self, task: Episodic, space: Workspace, lamarckian: bool) -> None:
        self.space, self._numbered, self._lamarckian = space, bool(task.numbered), lamarckian
        key = np.uint64(0)
        self._list_lives = ready(kernel(kernels.list_lives), space.batch.keys[0], 0, 0, key, key, False)

    @abstractmethod
    def live(self, parameters: Array, lives: Array, trial: Trial, totals: Floats, learned: Floats) -> float | None:
        """Fill a row of ``totals`` and ``learned`` for each of ``lives``. Return the best possible return, if known."""

    def lives(self, count: int, first: int, trial: Trial) -> Array:
        """See ``life.list_lives``."""
        lives = np.empty((count * trial.episodes, kernels.QUEUE + 1), np.uint64)
        purpose = "held-out lives" if trial.heldout else "lives"
        own = streams.key(trial.seed, purpose, trial.generation) if self.space.draws else 0
        self._list_lives(lives, first, trial.episodes, episode_stream(trial), own, self._numbered)
        return lives

    def prepare(self, parameters: Array, lives: Array, trial: Trial) -> tuple[Array, Array, Trial, Floats, Floats]:
        """Set the scaling, and make the arguments of ``live``."""
        batch, small = self.space.batch, self.literal and parameters.dtype == np.int8
        batch.scaling[:] = trial.scaling
        totals = np.empty((len(lives), batch.totals.shape[1]))
        learned = np.empty((len(lives), parameters.shape[1] * self._lamarckian))
        return np.ascontiguousarray(parameters, np.int8 if small else float), lives, trial, totals, learned

    def evaluate(self, parameters: Array, first: int, trial: Trial) -> Outcome:
        return self.outcome(parameters, self.lives(len(parameters), first, trial), trial)

    def outcome(self, parameters: Array, lives: Array, trial: Trial) -> Outcome:
        """Run these lives, of which each individual has one for each of the trial's episodes."""
        count, arguments = len(parameters), self.prepare(parameters, lives, trial)
        optimum = self.live(*arguments)
        self.space.check_observations()
        totals, learned = arguments[3:]
        end = kernels.OWN + len(self.space.batch.reductions)
        if trial.episodes > 1:
            totals, learned = _summed(totals, trial.episodes), _summed(learned, trial.episodes) / trial.episodes
        measures, tallies = totals[:, :end], totals[:, kernels.STEPS : kernels.OWN]
        if totals.shape[1] > end:
            tallies = np.concatenate([tallies, totals[:, end:]], axis=1)
        if trial.episodes > 1:
            measures = measures / trial.episodes
        if optimum is not None:
            share = measures[:, kernels.RETURN] / optimum if optimum else np.zeros(count)
            measures = np.column_stack([measures, np.full(count, float(optimum)), share])
        return Outcome(measures, tallies, learned)


def _summed(rows: Floats, each: int) -> Floats:
    """The sum of each individual's rows, in order. That of NumPy's ``sum`` depends on the shape."""
    sums = np.empty((len(rows) // each, rows.shape[1]))
    _add_up(rows, each, sums)
    return sums


@compiled
def _add_up(rows: Floats, each: int, sums: Floats) -> None:
    for individual in range(len(sums)):
        for column in range(sums.shape[1]):
            sums[individual, column] = rows[individual * each, column]
        for row in range(individual * each + 1, (individual + 1) * each):
            for column in range(sums.shape[1]):
                sums[individual, column] += rows[row, column]
