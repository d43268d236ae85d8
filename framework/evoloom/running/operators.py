"""Variation and selection on whole populations at once, offered to algorithms in a DEAP ``Toolbox``.

DEAP's own operators visit each gene in Python, which costs many times a compiled rollout. Each operator here
names its DEAP counterpart, and is tested against it. The toolbox supplies the keyword-only arguments.
"""

import math

import numpy as np
from deap import base

from evoloom.arrays import Array, Floats
from evoloom.roles.encoding import Encoding


def population(count: int, *, genes: int, encoding: Encoding, rng: np.random.Generator) -> Array:
    """``(count, genes)`` random genomes."""
    return encoding.sample((count, genes), rng)


def select(fitness: Floats, count: int) -> Array:
    """The indices of the ``count`` best, best first; of equals, the earlier. DEAP's ``selBest``."""
    return (-fitness).argsort(kind="stable")[:count]


def pick(genomes: Array, count: int, *, rng: np.random.Generator) -> Array:
    """Copies of ``count`` genomes, drawn uniformly with replacement. DEAP's ``selRandom``."""
    return genomes.take((rng.random(count) * len(genomes)).astype(np.intp), axis=0)


def mate(mothers: Array, fathers: Array, *, rng: np.random.Generator) -> None:
    """Swap each gene between two ``(n, genes)`` arrays with probability 1/2, in place. DEAP's ``cxUniform``."""
    bits = f"u{mothers.itemsize}"
    left, right = mothers.view(bits), fathers.view(bits)
    coins = np.unpackbits(rng.bit_generator.random_raw(left.size // 64 + 1).view(np.uint8), count=left.size)
    swap = left ^ right
    swap *= coins.reshape(left.shape)
    left ^= swap
    right ^= swap


def mutate(genomes: Array, rate: float, *, encoding: Encoding, rng: np.random.Generator) -> Array:
    """Mutate each gene with probability ``rate``, in place. DEAP's ``mutFlipBit`` or ``mutGaussian``.

    The gaps between mutations are geometric, so the cost follows the number of mutations and not of genes.
    """
    if rate <= 1e-15:
        return genomes
    expected = genomes.size * rate
    batch = int(expected + 4 * math.sqrt(expected)) + 4
    places = rng.geometric(rate, batch).cumsum()
    while places[-1] <= genomes.size:
        places = np.append(places, places[-1] + rng.geometric(rate, batch).cumsum())
    return mutate_at(genomes, places[: places.searchsorted(genomes.size + 1)] - 1, encoding=encoding, rng=rng)


def mutate_at(genomes: Array, places: Array, *, encoding: Encoding, rng: np.random.Generator) -> Array:
    """Mutate the genes at the flat indices ``places``, in place. A place that is named twice mutates once."""
    genomes.put(places, encoding.mutate(genomes.take(places), rng))
    return genomes


def toolbox(encoding: Encoding, genes: int, rng: np.random.Generator) -> base.Toolbox:
    """The operators above, bound to one run."""
    tools = base.Toolbox()
    tools.register("population", population, genes=genes, encoding=encoding, rng=rng)
    tools.register("select", select)
    tools.register("pick", pick, rng=rng)
    tools.register("mate", mate, rng=rng)
    tools.register("mutate", mutate, encoding=encoding, rng=rng)
    tools.register("mutate_at", mutate_at, encoding=encoding, rng=rng)
    return tools
