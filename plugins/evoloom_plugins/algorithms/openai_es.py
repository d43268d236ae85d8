"""OpenAI's evolution strategy.

Salimans, Ho, Chen, Sidor and Sutskever (2017), "Evolution strategies as a scalable alternative to reinforcement
learning", algorithm 1 with the mirrored sampling, ranks and weight decay of its section 2.1. The step is Adam's
(Kingma and Ba 2015), and the decay is kept out of its moments (Loshchilov and Hutter 2019).
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evoloom import Algorithm, Array, Context, Floats, Scores, annealed, compiled, setting
from evoloom_plugins.algorithms.gaussian import BATCH, centred_ranks, fill_normal, first_mean

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8  # Adam's


class State(NamedTuple):
    mean: Floats
    momentum: Floats  # the running mean of the gradient
    power: Floats  # and of its square
    updates: int


@dataclass
class OpenAIES(Algorithm[State]):
    """Climbs a gradient that it estimates from mirrored Gaussian samples around one genome (Salimans et al.)."""

    population: int = setting(64, "Individuals evaluated a generation. An odd one out is the mean itself.", at_least=2)
    sigma: float = setting(0.5, "The standard deviation of the samples, in half-ranges.", above=0, at_most=1000)
    learning_rate: float = setting(0.1, "Adam's step size, in half-ranges.", above=0, at_most=1000)
    weight_decay: float = setting(
        0.005, "Each step shrinks the mean by this times the learning rate.", at_least=0, at_most=1
    )
    final_sigma: float | None = setting(
        None, "If given, sigma moves geometrically to this, and stays.", above=0, at_most=1000
    )
    final_learning_rate: float | None = setting(None, "The same for the learning rate.", above=0, at_most=1000)
    anneal_generations: int = setting(200, "The generations that this takes.", at_least=1)
    start_range: float = setting(
        0.1, "Unbounded genes, such as weights, start within this of 0.", at_least=0, at_most=1000
    )

    def prefers(self) -> dict[str, Any]:
        return {"encoding": "real"}

    def start(self, context: Context) -> State:
        mean = first_mean(self.start_range, context)
        return State(mean, np.zeros_like(mean), np.zeros_like(mean), 0)

    def ask(self, state: State, context: Context) -> Array:
        pairs, genes, sigma = self.population // 2, len(state.mean), float(self._sigma(state))
        genomes = np.empty((self.population, genes))
        rows = max(1, BATCH // genes)  # at a time, so that each goes out to memory once
        for start in range(0, pairs, rows):
            ahead = fill_normal(genomes[start : min(start + rows, pairs)], context.rng)
            _mirror(ahead, genomes[pairs + start :], state.mean, sigma)
        genomes[2 * pairs :] = state.mean
        return genomes

    def tell(self, state: State, genomes: Array, scores: Scores, context: Context) -> State:
        # The ranks sum to 0, so weighting the genomes is weighting their noise. Unlike `@`, einsum uses no threads.
        # The paper divides by sigma once more, which Adam cancels, unless an annealed sigma upsets its moments.
        weights = centred_ranks(scores.fitness) / (len(genomes) * self._sigma(state))
        gradient = np.einsum("i,ij->j", weights, genomes)
        rate = annealed(self.learning_rate, self.final_learning_rate, state.updates / self.anneal_generations)
        mean, updates = genomes.mean(axis=0) if context.lamarckian else state.mean, state.updates + 1
        new, unbiased = np.array((mean, state.momentum, state.power)), (1 - BETA1**updates, 1 - BETA2**updates)
        _adam(new, gradient, *unbiased, float(rate), float(self.weight_decay))
        return State(context.clip(new[0]), new[1], new[2], updates)

    def estimate(self, state: State, context: Context) -> Array:
        return state.mean

    def _sigma(self, state: State) -> float:
        return annealed(self.sigma, self.final_sigma, state.updates / self.anneal_generations)


@compiled
def _mirror(ahead: Floats, behind: Floats, mean: Floats, sigma: float) -> None:
    """Turn the noise in ``ahead`` into samples, and put their opposites in ``behind``."""
    for i in range(len(ahead)):
        for j in range(len(mean)):
            step = ahead[i, j] * sigma
            ahead[i, j], behind[i, j] = mean[j] + step, mean[j] - step


@compiled
def _adam(state: Floats, gradient: Floats, first: float, second: float, rate: float, decay: float) -> None:
    """Update the rows mean, momentum and power. ``first`` and ``second`` undo the bias of the last two."""
    mean, momentum, power = state[0], state[1], state[2]
    for j in range(len(mean)):
        momentum[j] = BETA1 * momentum[j] + (1 - BETA1) * gradient[j]
        power[j] = BETA2 * power[j] + (1 - BETA2) * (gradient[j] * gradient[j])
        mean[j] += rate * (momentum[j] / first / (math.sqrt(power[j] / second) + EPSILON) - decay * mean[j])
