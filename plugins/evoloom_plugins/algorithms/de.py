"""Differential evolution.

Storn and Price (1997), "Differential evolution: a simple and efficient heuristic for global optimization over
continuous spaces": DE/rand/1/bin and DE/best/1/bin.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from evoloom import Algorithm, Array, Context, EvoloomError, Floats, Scores, setting

FEWEST = 4  # a target and three others
LARGEST = 1e6  # half-ranges. On a plateau the members spread geometrically, and would overflow.
BATCH = 2**14  # genes bred at a time, so that they stay in cache


class State(NamedTuple):
    members: Floats
    fitness: Floats


@dataclass
class DifferentialEvolution(Algorithm[State]):
    """Challenges each member with a trial made from the difference of two others (Storn and Price)."""

    population: int = setting(50, "NP: individuals evaluated a generation.", at_least=FEWEST)
    weight: float = setting(0.5, "F: the factor on the difference.", above=0, at_most=2)
    crossover_rate: float = setting(
        0.9, "CR: the chance that a gene of the trial is the mutant's. One always is.", at_least=0, at_most=1
    )
    base: Literal["random", "best"] = setting("random", "The member to which the difference is added.")

    def start(self, context: Context) -> State:
        context.need_real_genes()
        if self._members(context) < FEWEST:
            raise EvoloomError(
                "Scores vary here, so half of each generation goes to scoring the members again. "
                f"Raise algorithm.population to at least {2 * FEWEST - 1}."
            )
        return State(context.toolbox.population(0), np.empty(0))

    def ask(self, state: State, context: Context) -> Array:
        members, genes = state.members, context.layout.size
        if not len(members):
            return context.toolbox.population(self.population)  # type: ignore[no-any-return]
        genomes = np.empty((self.population, genes))
        count = self.population - len(members) if context.noisy else self.population
        trials, targets = genomes[:count], members[:count]
        genomes[count:] = members[: self.population - count]
        donors = three_others(count, len(members), context.rng)
        if self.base == "best":
            donors[0] = state.fitness.argmax()
        rows = max(1, BATCH // genes)
        for start in range(0, count, rows):
            part = slice(start, start + rows)
            trials[part] = self._trials(targets[part], members[donors[:, part]], context)
        return genomes

    def _trials(self, targets: Floats, donors: Floats, context: Context) -> Floats:
        mutants = donors[0] + self.weight * (donors[1] - donors[2])
        crossed = context.rng.random(targets.shape, np.float32) < self.crossover_rate
        crossed[np.arange(len(targets)), context.rng.integers(targets.shape[1], size=len(targets))] = True
        trials = np.where(crossed, mutants, targets)
        # Halfway to the bound. Were genes to gather on it, no difference would be left to move them off.
        held = context.clip(trials.clip(-LARGEST, LARGEST))
        outside = np.flatnonzero(held != trials)
        trials.put(outside, (held.take(outside) + targets.take(outside)) / 2)
        return trials

    def tell(self, state: State, genomes: Array, scores: Scores, context: Context) -> State:
        if not len(state.members):
            best = context.toolbox.select(scores.fitness, self._members(context))
            return State(genomes[best], scores.fitness[best])
        if not context.noisy:
            wins = scores.fitness >= state.fitness
            return State(np.where(wins[:, None], genomes, state.members), np.maximum(scores.fitness, state.fitness))
        count = self.population - len(state.members)
        kept = np.arange(count, self.population)
        winners = np.flatnonzero(scores.fitness[:count] >= scores.fitness[kept[:count]])
        kept[winners] = winners
        kept = np.roll(kept, 1)  # in an odd population the last member has no trial, so they take turns
        return State(genomes[kept], scores.fitness[kept])

    def _members(self, context: Context) -> int:
        return (self.population + 1) // 2 if context.noisy else self.population


def three_others(targets: int, members: int, rng: np.random.Generator) -> Array:
    """``(3, targets)`` indices of members: for each target, three that differ from it and from each other."""
    first, second, third = (rng.integers(1, members - taken, targets) for taken in range(3))
    second += second >= first
    third += third >= np.minimum(first, second)
    third += third >= np.maximum(first, second)
    return (np.arange(targets) + np.array([first, second, third])) % members  # type: ignore[no-any-return]
