"""Choosing the champion of a run with noisy scores, on episodes that training and the held-out score never use.

From time to time, the algorithm's own estimate and the recent generations' best genomes race by successive halving
(Karnin, Koren and Somekh 2013). The winner displaces the champion unless it is worse on the same episodes.
"""

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from evoloom.arrays import Array, Floats, stacked
from evoloom.evaluation.scaling import Trial
from evoloom.evolution.champion import Champion
from evoloom.evolution.generations import Generations
from evoloom.evolution.progress import Progress
from evoloom.evolution.repeating import ELSEWHEN

if TYPE_CHECKING:
    from evoloom.evaluation.evaluator import Outcome

Score = Callable[[Array, int, Trial], "Outcome"]

EPISODES = (2, 2, 2, 2, 4, 4, 8, 8)  # of each validation trial, which has a world of its own
ROUND = 72  # episodes in a race during the run; the last race gets all that are left
RECENT = 16
LONGEST = 20  # times the expected length: the most that an episode is allowed for, under a far higher time limit
SPACING = 1.1  # the generations at a race over those at the one before, at least


class Validator:
    """Spends half of a run's validation budget as it goes, and the other half at its end."""

    def __init__(self, generations: Generations, score: Score) -> None:
        self.generations, self.context, self.score = generations, generations.context, score
        self.share = generations.assembly.experiment.validation
        self.horizon = generations.assembly.problem.horizon

    def after_generation(self, progress: Progress) -> Progress:
        """Note the generation's best, and race if the budget allows it."""
        assert progress.genomes is not None and progress.scores is not None
        best, validation = int(progress.scores.fitness.argmax()), progress.validation
        if progress.scores.fitness[best] == -math.inf:
            return progress
        recent = (progress.genomes[best].copy(), *validation.recent[: RECENT - 1 if self.share else 0])
        progress = progress._replace(validation=validation._replace(recent=recent))
        if not self.share or progress.generations < SPACING * validation.generation:
            return progress
        if self._budget(progress) / 2 - validation.spent < ROUND * self._length(progress):
            return progress
        started = time.perf_counter()
        progress = self._race(progress, ROUND)
        progress.logbook[progress.generations - 1].update(row_of(progress))
        return progress._replace(seconds=progress.seconds + time.perf_counter() - started)

    def at_end(self, progress: Progress) -> Progress:
        """The last race."""
        return self._race(progress, (self._budget(progress) - progress.validation.spent) / self._length(progress))

    def confirmed(self, progress: Progress, target: float) -> Progress | None:
        """The run with a champion that reaches ``stop.fitness`` over all the validation trials, if it has one.

        A generation's best that reaches it in training is tried on new episodes until its mean falls short.
        """
        known = progress.validation.measures
        if known is not None and len(known) == len(EPISODES) and self.generations.reaches(self._merit(known), target):
            return progress
        latest = progress.row["generation_best"] * (-1 if self.generations.assembly.minimise else 1)
        if not (progress.validation.recent and self.generations.reaches(latest, target)):
            return None
        genome, measures = progress.validation.recent[0], []
        for number in range(len(EPISODES)):
            measures.append(
                self.score(genome[None], 0, self._trial(progress, number, progress.generations)).measures[0]
            )
            if not self.generations.reaches(self._merit(np.array(measures)), target):
                return None
        return self._crowned(progress, genome, np.array(measures))

    def _race(self, progress: Progress, episodes: float) -> Progress:
        genomes, length, spent = self._candidates(progress), self._length(progress), progress.validation.spent
        longest = min(max(self.horizon, 1), LONGEST * length)
        most = self._budget(progress) - self.generations.episodes * longest  # crowning scores once more
        measures = np.empty((len(genomes), 0, len(self.context.measures)))
        for number, size in enumerate(EPISODES):
            planned = max(episodes / (len(EPISODES) - number) // size, 2 if number < len(EPISODES) // 2 else 1)
            if (count := int(min(planned, (most - spent) // (size * longest), len(genomes)))) < 1:
                break
            kept = self._ranked(measures)[:count]
            outcome = self.score(genomes[kept], 0, self._trial(progress, number))
            genomes, measures = genomes[kept], np.concatenate([measures[kept], outcome.measures[:, None]], axis=1)
            cost = outcome.steps or count * size
            spent, episodes = spent + cost, episodes - cost / length
        progress = progress._replace(
            validation=progress.validation._replace(spent=spent, generation=progress.generations)
        )
        if not measures.size:
            return progress
        winner, known = self._ranked(measures)[0], progress.validation.measures
        if known is not None and self._merit(measures[winner, : len(known)]) < self._merit(known[: measures.shape[1]]):
            return progress
        return self._crowned(progress, genomes[winner], measures[winner]) or progress

    def _candidates(self, progress: Progress) -> Array:
        """Distinct genomes, the most promising first."""
        estimate = self.generations.algorithm.estimate(progress.state, self.context)
        rows = [*([] if estimate is None else [estimate]), *progress.validation.recent]
        return stacked([row[None] for row in {row.tobytes(): row for row in rows}.values()] or [np.empty((0, 0))])

    def _crowned(self, progress: Progress, genome: Array, measures: Floats) -> Progress | None:
        """A champion is scored on the last generation's training episodes too, which is what a replay repeats."""
        trial, column = (
            self.generations.trial(progress, progress.generations - 1),
            self.context.column(self.context.fitness),
        )
        outcome = self.score(genome[None], 0, trial)
        trained, validated = float(outcome.measures[0, column]), float(_mean(measures)[column])
        if not math.isfinite(trained + validated):
            return None
        spent = progress.validation.spent + (outcome.steps or trial.episodes)
        return progress._replace(
            champion=Champion(genome, trained, outcome.measures[0], trial.generation, 0, trial.scaling),
            validation=progress.validation._replace(measures=measures, fitness=validated, spent=spent),
        )

    def _trial(self, progress: Progress, number: int, offset: int = 0) -> Trial:
        trial = self.generations.trial(progress, (number + 2) * ELSEWHEN + offset)
        return trial._replace(episodes=EPISODES[number])

    def _ranked(self, measures: Floats) -> Array:
        if not measures.size:
            return np.arange(len(measures))
        return (-self.context.scores(_mean(measures)).fitness).argsort(kind="stable")

    def _merit(self, measures: Floats) -> float:
        return float(self.context.scores(_mean(measures)[None]).fitness[0])

    def _budget(self, progress: Progress) -> float:
        return self.share * (progress.steps or progress.evaluations * self.generations.episodes)

    def _length(self, progress: Progress) -> float:
        """The steps that a candidate's episode is expected to take."""
        return max(progress.logbook[progress.generations - 1]["best_steps"], 1.0) if self.horizon else 1.0


def row_of(progress: Progress) -> dict[str, float]:
    """The columns of the history that a new champion changes."""
    return {"best": progress.champion.fitness, "validation": progress.validation.fitness} if progress.champion else {}


def _mean(measures: Floats) -> Floats:
    """The mean over the episodes of ``(..., trials, measures)``."""
    weights = np.array(EPISODES[: measures.shape[-2]])
    mean: Floats = (measures * weights[:, None]).sum(axis=-2) / weights.sum()
    return mean
