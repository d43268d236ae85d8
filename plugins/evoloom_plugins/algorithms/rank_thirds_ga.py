"""The genetic algorithm of Unemi et al.'s maze study."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from evoloom import Algorithm, Array, Context, Scores, setting


class State(NamedTuple):
    ranked: Array  # the last generation, best first


@dataclass
class RankThirdsGA(Algorithm[State]):
    """The best third stays, the middle third crosses with it, and the worst becomes its mutants (Unemi)."""

    population: int = setting(100, "Individuals evaluated a generation, survivors included.", at_least=3)
    pairing: Literal["rank", "random"] = setting(
        "rank", "Whether the i-th of the middle third mates with the i-th best, or with any of the best."
    )
    mutations: int = setting(1, "Genes changed in each chromosome of a mutant, at most.", at_least=1, at_most=1000)

    def start(self, context: Context) -> State:
        return State(context.toolbox.population(0))

    def ask(self, state: State, context: Context) -> Array:
        rng, tools = context.rng, context.toolbox
        if not len(state.ranked):
            return tools.population(self.population)  # type: ignore[no-any-return]
        third = self.population // 3
        genomes = state.ranked.copy()
        best, middle, worst = genomes[: -2 * third], genomes[-2 * third : -third], genomes[-third:]
        mates = best[:third] if self.pairing == "rank" else tools.pick(best, third)
        worst[:] = best[:third]
        for chromosome in context.layout.chromosomes:
            length = chromosome.stop - chromosome.start
            # One cut between genes. A coin decides which of the two possible children is born.
            cuts = 1 + (rng.random((third, 1)) * (length - 1)).astype(np.intp)
            from_mate = (np.arange(length) < cuts) ^ (rng.random((third, 1)) < 0.5)
            np.copyto(middle[:, chromosome], mates[:, chromosome], where=from_mate)
            genes = chromosome.start + (rng.random((third, self.mutations)) * length).astype(np.intp)
            places = (genes + context.layout.size * np.arange(third)[:, None]).ravel()
            tools.mutate_at(worst, places)
        return context.clip(genomes)

    def tell(self, state: State, genomes: Array, scores: Scores, context: Context) -> State:
        shuffled = context.rng.permutation(len(genomes))  # so that ties fall at random
        return State(genomes[shuffled[context.toolbox.select(scores.fitness[shuffled], len(genomes))]])
