"""The genetic algorithm of Okada's Acrobot study."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evoloom import Array, Context, Floats, Scores, setting, stacked
from evoloom_plugins.algorithms import survivors
from evoloom_plugins.algorithms.breeding import Breeder, distinct_setting, wants_distinct, without_copies
from evoloom_plugins.algorithms.pool import pooled
from evoloom_plugins.algorithms.survivors import Survivors


class State(NamedTuple):
    elites: Array
    elite_fitness: Floats
    population: Array


@dataclass
class ElitistGA(Breeder[State]):
    """Uniform crossover among the current population and the best genomes ever seen (Okada)."""

    population: int = setting(50, "Individuals evaluated a generation.", at_least=2)
    elites: float = setting(
        0.2,
        "The best genomes ever seen that are kept as parents, as a share of the population.",
        at_least=0,
        at_most=1,
    )
    mutation_rate: float | None = setting(
        None, "The chance that a gene mutates; by default 1 / genes.", at_least=0, at_most=1
    )
    distinct: bool | None = distinct_setting()

    def start(self, context: Context) -> State:
        self._kept(context)
        nobody = survivors.none_yet(context)
        return State(*nobody, nobody.genomes)

    def ask(self, state: State, context: Context) -> Array:
        tools = context.toolbox
        if not len(state.population):
            return tools.population(self.population)  # type: ignore[no-any-return]
        pairs = (self.population + 1) // 2
        picked = tools.pick(np.arange(len(state.elites) + len(state.population)), 2 * pairs)
        children = pooled(state.elites, state.population, picked)
        tools.mate(children[:pairs], children[pairs:])
        rate = 1 / context.genes if self.mutation_rate is None else self.mutation_rate
        children = context.clip(tools.mutate(children[: self.population], rate))
        if wants_distinct(self, context):
            children = without_copies(children, stacked([state.elites, state.population]), self, context)
        return survivors.with_children(Survivors(state.elites, state.elite_fitness), children, context)

    def tell(self, state: State, genomes: Array, scores: Scores, context: Context) -> State:
        elites = Survivors(state.elites, state.elite_fitness)
        return State(*survivors.best_of(elites, genomes, scores.fitness, self._kept(context), context), genomes)

    def _kept(self, context: Context) -> int:
        return survivors.count(self.elites, self.population, context, "algorithm.elites")
