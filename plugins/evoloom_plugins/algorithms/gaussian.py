"""What the strategies that move a Gaussian share: drawing from it, and ranking what was drawn."""

import functools
from statistics import NormalDist

import numpy as np

from evoloom import Array, Context, Floats, compiled

LEVELS = 2**16
BATCH = 2**14  # numbers drawn at a time, so that their indices stay in cache


def first_mean(start_range: float, context: Context) -> Floats:
    """Bounded genes anywhere in their range, and the others within ``start_range`` of 0; or the run's start."""
    context.need_real_genes()
    if context.start is not None:
        return context.start.astype(float)
    mean: Floats = context.toolbox.population(1)[0]
    for block in context.layout.blocks:
        if not block.bounded:
            mean[context.layout.slices[block.name]] *= start_range
    return mean


@functools.cache
def _quantiles() -> Floats:
    lower = np.array(list(map(NormalDist().inv_cdf, ((np.arange(LEVELS // 2) + 0.5) / LEVELS).tolist())))
    return np.concatenate([lower, -lower[::-1]])


def fill_normal(out: Floats, rng: np.random.Generator) -> Floats:
    """Fill a contiguous array with independent standard normal numbers.

    Each is one of 65,536 equally likely quantiles, which reach ±4.3. A look-up by 16 random bits takes a
    fraction of the time of ``rng.standard_normal``, which would be most of an evolution strategy's own work.
    """
    flat, quantiles = out.reshape(-1), _quantiles()
    for start in range(0, flat.size, BATCH):
        part = flat[start : start + BATCH]
        levels = rng.bit_generator.random_raw((part.size + 3) // 4).view(np.uint16)
        quantiles.take(levels[: part.size], out=part, mode="wrap")  # the default mode would copy `out`
    return out


def centred_ranks(fitness: Floats) -> Floats:
    """Ranks from -1/2 for the worst to 1/2 for the best. Equals share the mean of theirs, so all sum to 0."""
    ranks = np.empty(len(fitness))
    _centre(fitness, fitness.argsort(), ranks)
    return ranks


@compiled
def _centre(fitness: Floats, order: Array, ranks: Floats) -> None:
    rank_sums(fitness, order, ranks)
    for i in range(len(ranks)):
        ranks[i] = (ranks[i] + 1 - len(ranks)) / (2 * (len(ranks) - 1))


def rank_sums(fitness: Floats, order: Array, sums: Floats) -> None:
    """Fill ``sums`` with the first plus the last rank of each one's equals. ``order`` sorts ``fitness``."""
    first = 0
    for rank in range(len(order)):
        if rank + 1 == len(order) or fitness[order[rank + 1]] != fitness[order[rank]]:
            for i in order[first : rank + 1]:
                sums[i] = first + rank
            first = rank + 1
