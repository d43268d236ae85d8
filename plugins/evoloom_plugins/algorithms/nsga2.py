"""The non-dominated sorting genetic algorithm II.

Deb, Pratap, Agarwal and Meyarivan (2002), "A fast and elitist multiobjective genetic algorithm: NSGA-II". Survival
is DEAP's ``selNSGA2``. Variation is uniform crossover and the encoding's own mutation, so any encoding will do.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evoloom import Algorithm, Archive, Array, Context, EvoloomError, Floats, Scores, setting
from evoloom_plugins.algorithms import pareto
from evoloom_plugins.algorithms.breeding import breed
from evoloom_plugins.algorithms.measures import besides_fitness, columns
from evoloom_plugins.algorithms.pool import pooled


class State(NamedTuple):
    genomes: Array  # the parents, none of which has a NaN objective
    measures: Floats
    crowding: Floats


@dataclass
class NSGA2(Algorithm[State]):
    """Finds the trade-offs between measures: a front on which no genome beats another in all (Deb et al.)."""

    population: int = setting(100, "Individuals evaluated a generation.", at_least=2)
    objectives: list[str] = setting(
        [],
        "Two or more measures; by default the fitness and the first other, a cost if there is one. "
        "Costs are minimised and the rest maximised, unless you write `-name` or `+name`.",
    )
    crossover_rate: float = setting(0.9, "The chance that two parents cross.", at_least=0, at_most=1)
    mutation_rate: float | None = setting(
        None, "The chance that a gene mutates; by default 1 / genes.", at_least=0, at_most=1
    )

    def start(self, context: Context) -> State:
        if len(self.objectives) == 1:
            raise EvoloomError("algorithm.objectives needs two or more measures, as in [height,effort].")
        state = State(context.toolbox.population(0), np.empty((0, len(context.measures))), np.empty(0))
        self._values(state.measures, context)
        return state

    def ask(self, state: State, context: Context) -> Array:
        if not len(state.genomes):
            return context.toolbox.population(self.population)  # type: ignore[no-any-return]
        count = self.population - len(state.genomes) * context.noisy
        # A binary tournament: whoever dominates, or else the less crowded.
        left, right = context.rng.integers(len(state.genomes), size=(2, count))
        values = self._values(state.measures, context)
        better, worse = (values[left] > values[right]).any(axis=1), (values[left] < values[right]).any(axis=1)
        wins = np.where(better != worse, better, state.crowding[left] >= state.crowding[right])
        children = breed(state.genomes[np.where(wins, left, right)], self.crossover_rate, self.mutation_rate, context)
        return np.concatenate([children, state.genomes]) if context.noisy else children

    def tell(self, state: State, genomes: Array, scores: Scores, context: Context) -> State:
        # Where scores vary, the parents are among the genomes, and take half of each generation.
        measures = scores.measures if context.noisy else np.concatenate([scores.measures, state.measures])
        kept = self.population // 2 if context.noisy else self.population
        rows, crowding = pareto.survive(self._values(measures, context), kept)
        return State(pooled(genomes, state.genomes, rows), measures[rows], crowding)

    def archive(self, state: State, context: Context) -> Archive | None:
        """The front, a genome for each point, from the best on the first objective to the worst."""
        if not len(state.genomes):
            return None
        front = pareto.front(self._values(state.measures, context))
        return Archive(state.genomes[front], state.measures[front], self._aims(context)[0])

    def _aims(self, context: Context) -> tuple[tuple[str, ...], list[float]]:
        """The objectives' names, and -1 for each that is minimised."""
        written = self.objectives or [context.fitness, besides_fitness(context)[0]]
        signs = [-1.0 if name.startswith("-") or name in context.costs else 1.0 for name in written]
        return tuple(name.lstrip("+-") for name in written), signs

    def _values(self, measures: Floats, context: Context) -> Floats:
        """The objectives, turned so that higher is better. They are NaN wherever the fitness is."""
        names, signs = self._aims(context)
        values: Floats = measures[:, columns(names, context, "algorithm.objectives")] * signs
        values[~np.isfinite(measures[:, context.column(context.fitness)])] = np.nan
        return values
