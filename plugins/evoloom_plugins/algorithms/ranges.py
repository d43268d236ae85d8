"""How CMA-ES, which samples all of space, keeps to the ranges and kinds of a layout's blocks."""

import functools
import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from evoloom import Array, Block, Floats, Layout, compiled
from evoloom_plugins.algorithms.covariance import Distribution
from evoloom_plugins.algorithms.gaussian import centred_ranks, rank_sums

SLACK = 1.5  # standard deviations that a gene may be out of bounds for free, so that it can rest on its bound
PENALTY = 0.2  # in shares of the ranking, for a gene that is one more out
WIDEST = 1.0  # half-ranges. With a wider deviation most samples lie on the bounds, or saturate a network's units.
CHANGES = 0.2  # whole numbers that still change in a sample, on average, however far the search has converged
MOST_CHANGE = 0.1  # the chance of that for each
REACH = 2.0  # half-ranges from 0, beyond which a gene is pulled back where scores are noisy
PULL = 0.1  # the weight of that against the fitness


class Ranges(NamedTuple):
    """What holds for each gene that is searched."""

    genes: Array
    """Which they are: all but those whose range is a single value."""
    bounds: Floats
    """1, or infinity for an unbounded gene."""
    limits: Floats
    """As ``covariance.adapt`` takes them."""
    penalty: float
    continuous: bool


@functools.lru_cache(maxsize=8)
def ranges_of(layout: Layout, least: float, widest: float, guarded: bool, every_gene: bool) -> Ranges:
    """The ranges for a layout. Deviations are at least ``least`` and, if bounded or ``guarded``, at most ``widest``."""
    varies = layout.low != layout.high
    genes = np.flatnonzero(varies | (every_gene or not varies.any()))
    bounded = np.concatenate([np.full(block.size, block.bounded) for block in layout.blocks])[genes]
    step = np.concatenate([np.full(block.size, _step(block)) for block in layout.blocks])[genes]
    whole = int(np.count_nonzero(step))
    margin = -round(NormalDist().inv_cdf(min(MOST_CHANGE, CHANGES / max(whole, 1)) / 2), 3)
    limits = (
        np.maximum(least, step / 2 / margin),
        np.where(bounded | guarded, widest, np.inf),
        np.where(step > 0, 1 - step / 2, np.inf),  # no further than the middle of the first and last value
    )
    penalty = PENALTY / math.sqrt(max(bounded.sum(), 1))
    return Ranges(genes, np.where(bounded, 1.0, np.inf), np.array(limits), penalty, not whole)


def _step(block: Block) -> Floats | float:
    """The distance between the genes of neighbouring whole numbers, or 0 for real ones."""
    return 0.0 if block.kind in ("real", "log") else 2.0 / (block.high - block.low + 1)


def merit(
    samples: Floats, fitness: Floats, distribution: Distribution, ranges: Ranges
) -> tuple[Floats, float, float, float]:
    """Each sample's rank, less a penalty for genes far out of bounds; and the worst, median and best fitness.

    Such genes all decode alike, so nothing else would keep the mean from getting lost there. Ranks need no scale, so
    the penalty suits any fitness, that of infeasible genomes included.
    """
    merits, order = np.empty(len(fitness)), fitness.argsort()
    sigma, scales = distribution.sigma, distribution.scales
    return merits, *_rank(samples, fitness, order, sigma, scales, ranges.bounds, ranges.penalty, merits)


@compiled
def _rank(
    samples: Floats,
    fitness: Floats,
    order: Array,
    sigma: float,
    scales: Floats,
    bounds: Floats,
    penalty: float,
    merits: Floats,
) -> tuple[float, float, float]:
    rank_sums(fitness, order, merits)
    for i in range(len(samples)):
        merits[i] = merits[i] / (2 * len(order)) if fitness[i] > -math.inf else -1e9
        for j in range(len(bounds)):
            if abs(samples[i, j]) > bounds[j]:
                excess = max(0.0, (abs(samples[i, j]) - bounds[j]) / (sigma * scales[j]) - SLACK)
                merits[i] -= penalty * excess * excess
    return fitness[order[0]], fitness[order[len(order) // 2]], fitness[order[-1]]


def pull(samples: Floats) -> Floats:
    """What to add to the merit where scores are noisy, so that samples nearer to the range rank higher.

    Noise moves the mean without end where the fitness is flat, as it is for the weights of a saturated unit. This
    prevails there, and gives way to any slope that shows through the noise.
    """
    excess = np.maximum(np.abs(samples) - REACH, 0.0)
    return PULL * centred_ranks(-np.square(excess).sum(axis=1))
