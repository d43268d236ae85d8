"""What every evaluator offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from evoloom import streams
from evoloom.arrays import Array, Floats
from evoloom.evaluation.scaling import Trial


class Outcome(NamedTuple):
    """A row for each individual, so that the outcomes of parts of a population can be joined."""

    measures: Floats  # (n, measures), each a mean over the episodes
    tallies: Floats  # (n, 1 + sums * channels): steps, then any sums of observations, which the scaler reads
    learned: Floats  # (n, parameters) if they are inherited, else (n, 0)
    raised: int = 0  # evaluations that raised an exception or ran out of time, and whose measures are NaN
    traceback: str = ""  # of the first of those

    @property
    def steps(self) -> int:
        """The environment's steps, in all."""
        return int(np.add.reduce(self.tallies[:, 0]))

    @staticmethod
    def join(parts: list["Outcome"]) -> "Outcome":
        measures, tallies, learned, raised, tracebacks = zip(*parts, strict=True)
        first = next(filter(None, tracebacks), "")
        return Outcome(np.concatenate(measures), np.concatenate(tallies), np.concatenate(learned), sum(raised), first)


class Evaluator(ABC):
    """Scores parameters. A row's outcome never depends on the other rows."""

    name: ClassVar[str]
    literal = False
    """Whether parameters may be int8, and may be the genomes themselves: it only reads them."""

    @abstractmethod
    def evaluate(self, parameters: Array, first: int, trial: Trial) -> Outcome:
        """Score ``(n, size)`` parameters, of which the first is individual number ``first``."""

    def evaluate_together(self, parameters: Array, counts: Sequence[int], trials: Sequence[Trial]) -> list[Outcome]:
        """The outcomes of several runs' populations, which lie end to end; or none, if they cannot share batches."""
        return []

    def observe(self, parameters: Array, trial: Trial, steps: int) -> Floats:
        """``(n, channels)`` raw observations from up to ``steps`` steps of these individuals' lives."""
        return np.empty((0, 0))

    def remember(self, on: bool) -> None:  # noqa: B027
        """Say whether a known score may be given again without evaluating."""

    def close(self) -> None:  # noqa: B027
        """Close whatever evaluations have opened. Later ones open it again."""


def episode_stream(trial: Trial) -> int:
    """The key from which a trial's episodes derive."""
    return streams.key(trial.seed, "held-out episodes" if trial.heldout else "episodes", trial.generation)
