"""A generational genetic algorithm from DEAP's stock operators: the loop of its ``eaSimple``.

Fortin, De Rainville, Gardner, Parizeau and Gagné (2012), "DEAP: evolutionary algorithms made easy".
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evoloom import Algorithm, Array, Context, Floats, Scores, setting
from evoloom_plugins.algorithms import survivors
from evoloom_plugins.algorithms.breeding import default_rate
from evoloom_plugins.algorithms.deap_operators import Operator


class State(NamedTuple):
    genomes: Array  # the last generation
    fitness: Floats


@dataclass
class DeapGA(Algorithm[State]):
    """A GA whose selection, crossover and mutation are operators of `deap.tools`, named in config."""

    population: int = setting(50, "Individuals evaluated a generation.", at_least=2)
    select: str | None = setting(None, "A selection of `deap.tools`; by default `selTournament` of 3.")
    select_args: dict[str, Any] = setting({}, "Its arguments, such as `{tournsize: 5}`.")
    mate: str | None = setting(None, "A crossover of `deap.tools`; by default `cxTwoPoint`.")
    mate_args: dict[str, Any] = setting({}, "Its arguments.")
    mutate: str | None = setting(
        None,
        "A mutation of `deap.tools`; by default `mutFlipBit`, `mutUniformInt` or `mutGaussian`, to suit the genes.",
    )
    mutate_args: dict[str, Any] = setting({}, "Its arguments. Real genes are in half-ranges; alleles count from 0.")
    cxpb: float = setting(0.5, "The chance that two parents cross.", at_least=0, at_most=1)
    mutpb: float = setting(0.2, "The chance that a child goes through the mutation.", at_least=0, at_most=1)
    parents: float = setting(
        1.0, "How many to select, as a share of the population. `selBest` needs less than 1.", above=0, at_most=1
    )
    elites: float = setting(
        0.0, "The best, who pass on unchanged, as a share of the population.", at_least=0, at_most=0.5
    )

    def start(self, context: Context) -> State:
        with context.seeded_globals():
            for operator in self._operators(context):
                operator.check()
        return State(*survivors.none_yet(context))

    def ask(self, state: State, context: Context) -> Array:
        if not len(state.genomes):
            return context.toolbox.population(self.population)  # type: ignore[no-any-return]
        rng, (selection, crossover, mutation) = context.rng, self._operators(context)
        with context.seeded_globals():
            parents = selection.select(state.fitness, max(1, round(self.parents * self.population)))
            # Several selections return their choice in order, which would mate each parent with its own copy.
            children = state.genomes[rng.permutation(np.resize(parents, self.population))]
            crossed = 2 * rng.binomial(self.population // 2, self.cxpb)
            children[:crossed] = crossover.vary(children[:crossed])
            mutants = rng.random(self.population) < self.mutpb
            children[mutants] = mutation.vary(children[mutants])
        if kept := survivors.count(self.elites, self.population, context, "algorithm.elites"):
            places = rng.choice(self.population, kept, replace=False)
            children[places] = state.genomes[context.toolbox.select(state.fitness, kept)]
        return context.clip(children)

    def tell(self, state: State, genomes: Array, scores: Scores, context: Context) -> State:
        return State(genomes, scores.fitness)

    def _operators(self, context: Context) -> list[Operator]:
        chosen = {
            "select": (self.select, self.select_args),
            "mate": (self.mate, self.mate_args),
            "mutate": (self.mutate, self.mutate_args),
        }
        return [
            Operator(role, name or default, given if name else default_arguments | given, context)
            for (role, (name, given)), (default, default_arguments) in zip(
                chosen.items(), _defaults(context), strict=True
            )
        ]


def _defaults(context: Context) -> list[tuple[str, dict[str, Any]]]:
    """A selection, a crossover and a mutation that suit the genes."""
    rate, alleles = {"indpb": default_rate(context)}, context.alleles
    if alleles is None:
        mutation = "mutGaussian", {"mu": 0.0, "sigma": 0.3, **rate}
    elif len(alleles) == 2:
        mutation = "mutFlipBit", rate
    else:
        mutation = "mutUniformInt", {"low": 0, "up": len(alleles) - 1, **rate}
    crossover = ("cxTwoPoint", {}) if context.layout.size > 1 else ("cxUniform", {"indpb": 0.5})
    return [("selTournament", {"tournsize": 3}), crossover, mutation]
