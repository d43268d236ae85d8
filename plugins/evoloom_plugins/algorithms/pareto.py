"""Fronts and their hypervolume, for ``(n, objectives)`` finite costs: lower is better in every column.

Two objectives have routines of their own, since a call of moocore takes ten times as long as they do.
"""

import moocore
import numpy as np

from evoloom import Array, Floats, compiled

MOST_EXACT = 4  # objectives. The time for an exact hypervolume is exponential in their number.
MOST_OBJECTIVES = 31  # moocore's limit
DIRECTIONS = 512  # along which the hypervolume of more objectives is estimated


def ranks(costs: Floats, violation: Floats | None = None) -> Array:
    """Each row's front, from 0. Rows that break constraints come after all others, the least violation first."""
    if violation is None or not violation.any():
        return _ranks(costs)
    found, feasible = np.unique(violation, return_inverse=True)[1] + len(costs), violation == 0
    if feasible.any():
        found[feasible] = _ranks(costs[feasible])
    return np.unique(found, return_inverse=True)[1]


def _ranks(costs: Floats) -> Array:
    if costs.shape[1] != 2:
        return np.asarray(moocore.pareto_rank(costs), np.intp)
    found, last = np.empty(len(costs), np.intp), np.empty(len(costs), np.intp)
    _sweep(costs, _in_order(costs), found, last)
    return found


def _in_order(costs: Floats) -> Array:
    """The order of points of two costs. Complex numbers sort by both parts, several times as fast as ``lexsort``."""
    return np.ascontiguousarray(costs, float).view(complex)[:, 0].argsort()


@compiled
def _sweep(costs: Floats, order: Array, found: Array, last: Array) -> None:
    """Each point in order joins the first front whose ``last`` point does not dominate it (Jensen 2003)."""
    fronts = 0
    for point in order:
        low, high, first, second = 0, fronts, costs[point, 0], costs[point, 1]
        while low < high:
            middle = (low + high) // 2
            other = costs[last[middle]]
            if other[1] < second or (other[1] == second and other[0] < first):
                low = middle + 1
            else:
                high = middle
        found[point], last[low], fronts = low, point, max(fronts, low + 1)


@compiled
def _area(costs: Floats, order: Array, reference: Floats) -> float:
    area, ceiling = 0.0, reference[1]
    for point in order:
        if costs[point, 0] < reference[0] and costs[point, 1] < ceiling:
            area, ceiling = area + (reference[0] - costs[point, 0]) * (ceiling - costs[point, 1]), costs[point, 1]
    return area


def front(costs: Floats) -> Array:
    """A row for each point that no other dominates, from the best on the first objective to the worst."""
    rows = np.flatnonzero(ranks(costs) == 0)
    return rows[np.unique(costs[rows], axis=0, return_index=True)[1]]


def hypervolume(costs: Floats, reference: Floats) -> float:
    """The volume that the points dominate and that dominates ``reference``."""
    if costs.shape[1] == 2:
        return _area(costs, _in_order(costs), np.asarray(reference, float))
    if costs.shape[1] <= MOST_EXACT:
        return float(moocore.hypervolume(costs, ref=reference))
    # The estimate is poor where objectives have different scales, so it is made in a unit box.
    costs = costs[(costs < reference).all(axis=1)]
    if not len(costs):
        return 0.0
    sides = reference - costs.min(axis=0)
    return float(moocore.hv_approx((costs - reference) / sides, ref=0 * sides, nsamples=DIRECTIONS) * sides.prod())
