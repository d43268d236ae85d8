"""Stand-ins for genomes, as DEAP's selection operators take them. No genes are copied."""

from collections.abc import Iterable

import numpy as np
from deap import base

from evoloom import Array, Floats


class Fitness(base.Fitness):  # type: ignore[misc]
    """Values that are all maximised, so ``values`` need not be worked out from ``wvalues`` at each reading."""

    values: tuple[float, ...] = ()
    crowding_dist = 0.0

    def __init__(self, values: tuple[float, ...], weights: tuple[float, ...]) -> None:
        self.values = self.wvalues = values
        self.weights = weights


class Candidate:
    __slots__ = ("fitness", "row")

    def __init__(self, row: int, fitness: Fitness) -> None:
        self.row, self.fitness = row, fitness

    def __len__(self) -> int:
        """All genomes are equally long, which is all that a parsimony tournament asks."""
        return 1


def candidates(values: Floats, rows: Array) -> list[Candidate]:
    """One for each of some rows of ``(n, objectives)`` values. They must be finite, or DEAP's comparisons go wrong."""
    weights = (1.0,) * values.shape[1]
    tuples = zip(*values[rows].T.tolist(), strict=True)
    return [Candidate(row, Fitness(each, weights)) for row, each in zip(rows.tolist(), tuples, strict=True)]


def rows_of(chosen: Iterable[Candidate]) -> Array:
    """The rows for which candidates stand."""
    return np.array([candidate.row for candidate in chosen], np.intp)
