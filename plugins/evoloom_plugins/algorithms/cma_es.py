"""The covariance matrix adaptation evolution strategy.

Hansen and Ostermeier (2001), "Completely derandomized self-adaptation in evolution strategies". ``covariance.py``
adapts the distribution; this file samples it, ranks the samples and starts again when it is spent.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evoloom import Algorithm, Array, Context, Floats, Scores, setting
from evoloom_plugins.algorithms import covariance
from evoloom_plugins.algorithms.covariance import Distribution
from evoloom_plugins.algorithms.gaussian import centred_ranks, fill_normal, first_mean

MOST_FULL_GENES = 200  # the full matrix is decomposed in each generation, at a cost cubic in the genes
NARROWEST, WIDEST = 1e-12, 1e6  # the standard deviation along the longest axis, in half-ranges
NARROWEST_FLAT = 1e-6  # below this, equal scores mean that rounding hides the slope
MOST_STRETCH = 1e7  # the longest axis over the shortest: a condition number of 1e14
SLACK = 2.5  # standard deviations that a gene may be out of bounds for free, so that it can rest on its bound
PENALTY = 0.3  # in shares of the ranking, for a gene that is one more out


@dataclass
class CMAES(Algorithm[Distribution]):
    """Learns the mean, size and shape of a Gaussian from the better half of its samples (Hansen and Ostermeier)."""

    population: int = setting(32, "λ: individuals evaluated a generation.", at_least=2)
    sigma: float = setting(0.5, "The first standard deviation, in half-ranges.", at_least=1e-9, at_most=1000)
    covariance: Literal["auto", "full", "diagonal"] = setting(
        "auto", f"The matrix to learn. `auto` is `full` up to {MOST_FULL_GENES} genes, and `diagonal` beyond."
    )
    weight_decay: float = setting(
        0.0, "Samples rank by their fitness less this times their mean squared gene.", at_least=0
    )
    start_range: float = setting(
        0.1, "Unbounded genes, such as weights, start within this of 0.", at_least=0, at_most=1000
    )

    def start(self, context: Context) -> Distribution:
        mean = first_mean(self.start_range, context)
        return covariance.sphere(mean, self.sigma, self._full(len(mean)))

    def ask(self, state: Distribution, context: Context) -> Array:
        genomes = state.steps(fill_normal(np.empty((self.population, len(state.mean))), context.rng))
        genomes += state.mean
        return genomes

    def tell(self, state: Distribution, genomes: Array, scores: Scores, context: Context) -> Distribution:
        fitness = scores.fitness
        if self.weight_decay:  # weights that only saturate a unit further are neutral, and would drift without end
            fitness = fitness - self.weight_decay * np.square(genomes).mean(axis=1)
        merit = centred_ranks(fitness) - _penalty(state, genomes, context)
        merit[fitness == -np.inf] = -np.inf
        parents = genomes[context.toolbox.select(merit, self.population // 2)]
        with np.errstate(all="ignore"):  # a degenerate matrix gives NaN, which fails the test below
            after = covariance.adapt(state, parents, self.population)
            longest, shortest = after.sigma * after.scales.max(), after.sigma * after.scales.min()
        narrowest = NARROWEST_FLAT if fitness.min() == fitness.max() else NARROWEST
        if narrowest < longest < min(WIDEST, MOST_STRETCH * shortest):
            return after
        if not context.noisy:
            return self.start(context)
        # The champion may have to come from the last generation, so the search stays where it is.
        sigma = min(max(state.sigma * float(np.median(state.scales)), NARROWEST_FLAT), self.sigma)
        return covariance.sphere(state.mean, sigma, state.full)

    def memory(self, genes: int) -> int:
        return 10 * 8 * genes**2 if self._full(genes) else 0

    def _full(self, genes: int) -> bool:
        return genes <= MOST_FULL_GENES if self.covariance == "auto" else self.covariance == "full"


def _penalty(state: Distribution, genomes: Floats, context: Context) -> Floats | float:
    """Genes beyond their bounds all decode alike, so nothing else would keep the mean from getting lost there."""
    bounded = sum(block.size for block in context.layout.blocks if block.bounded)
    if not bounded:
        return 0.0
    excess = context.clip(genomes.copy())
    excess -= genomes
    excess = np.maximum(np.abs(excess) / state.deviations - SLACK, 0.0)
    squares: Floats = np.einsum("ij,ij->i", excess, excess)
    return PENALTY / math.sqrt(bounded) * squares
