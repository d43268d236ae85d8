"""DEAP's non-dominated sorting and crowding, on arrays of objectives in which higher is better."""

import bisect
from collections.abc import Iterator

import numpy as np
from deap import tools

from evoloom import Array, Floats
from evoloom_plugins.algorithms.candidates import Candidate, candidates, rows_of


def survive(values: Floats, count: int) -> tuple[Array, Floats]:
    """The rows that ``selNSGA2`` keeps, and their crowding distances. A row that is not finite is never kept."""
    chosen: list[Candidate] = []
    for rows in _layers(values):
        chosen += tools.selNSGA2(candidates(values, rows), count - len(chosen), nd="log")
        if len(chosen) == count:
            break
    return rows_of(chosen), np.array([each.fitness.crowding_dist for each in chosen], float)


def front(values: Floats) -> Array:
    """A row for each point that no other dominates, from the best on the first objective to the worst."""
    rivals = candidates(values, next(_layers(values)))
    rows = rows_of(tools.sortLogNondominated(rivals, len(rivals), first_front_only=True))
    return rows[np.unique(-values[rows], axis=0, return_index=True)[1]]


def _layers(values: Floats) -> Iterator[Array]:
    """The finite rows in groups, each of which ranks wholly above the next.

    DEAP's sort costs the points times the fronts, which is quadratic when objectives agree. With two objectives
    one sweep finds each point's front (Jensen 2003), so DEAP gets one front at a time.
    """
    rows = np.flatnonzero(np.isfinite(values).all(axis=1))
    fronts = np.zeros(len(rows), np.intp)
    if values.shape[1] == 2:
        points, which = np.unique(-values[rows, 0] - 1j * values[rows, 1], return_inverse=True)  # sorted by both
        last: list[float] = []  # of each front so far, the second objective of its latest point
        found = []
        for second in points.imag.tolist():
            found.append(number := bisect.bisect_right(last, second))
            last[number : number + 1] = [second]
        fronts = np.array(found, np.intp)[which]
    rows, start = rows[fronts.argsort(kind="stable")], 0
    for size in np.bincount(fronts).tolist():
        yield rows[start : (start := start + size)]
