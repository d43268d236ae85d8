"""The multi-dimensional archive of phenotypic elites.

Mouret and Clune (2015), "Illuminating search spaces by mapping elites", a generation at a time.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evoloom import Algorithm, Archive, Array, Context, EvoloomError, Floats, Scores, setting
from evoloom_plugins.algorithms.breeding import breed
from evoloom_plugins.algorithms.measures import besides_fitness, columns
from evoloom_plugins.algorithms.pool import pooled

DEFAULT_AXES = 2
MOST_CELLS = 1_000_000
MARGIN = 0.25  # of the first generation's span, added at each end of an axis


class State(NamedTuple):
    """A row for each cell that has an elite."""

    genomes: Array
    measures: Floats
    fitness: Floats
    cells: Array  # flat indices into the grid
    scored: Array  # the generation in which each was last scored
    edges: Floats  # (axes, cells + 1), and NaN until the ranges are known


@dataclass
class MAPElites(Algorithm[State]):
    """Keeps the fittest genome in each cell of a grid over other measures, and breeds from all (Mouret and Clune)."""

    population: int = setting(64, "Individuals evaluated a generation.", at_least=2)
    axes: list[str] = setting([], "The measures that span the grid; by default up to two besides the fitness.")
    ranges: list[list[float]] = setting(
        [], "`[low, high]` for each axis; by default a little more than the first generation spans."
    )
    cells: int = setting(20, "Cells along each axis.", at_least=1, at_most=MOST_CELLS)
    crossover_rate: float = setting(0.5, "The chance that two parents cross.", at_least=0, at_most=1)
    mutation_rate: float | None = setting(
        None, "The chance that a gene mutates; by default 1 / genes.", at_least=0, at_most=1
    )

    def start(self, context: Context) -> State:
        axes = len(self._columns(context))
        if self.cells**axes > MOST_CELLS:
            raise EvoloomError(f"A grid has at most {MOST_CELLS:,} cells. Lower algorithm.cells, or use fewer axes.")
        proper = [len(ends) == 2 and 0 < ends[1] - ends[0] < np.inf for ends in self.ranges]
        if self.ranges and proper != [True] * axes:
            raise EvoloomError(
                f"algorithm.ranges needs a [low, high], with low below high, for each of: "
                f"{', '.join(self._axes(context))}. It is {self.ranges}."
            )
        low, high = np.array(self.ranges or [[np.nan, np.nan]] * axes).T
        measures, indices = np.empty((0, len(context.measures))), np.empty(0, np.intp)
        return State(context.toolbox.population(0), measures, np.empty(0), indices, indices, self._edges(low, high))

    def ask(self, state: State, context: Context) -> Array:
        if not len(state.genomes):
            return context.toolbox.population(self.population)  # type: ignore[no-any-return]
        due = self._due(state, context)
        parents = context.toolbox.pick(state.genomes, self.population - len(due))
        children = breed(parents, self.crossover_rate, self.mutation_rate, context)
        return np.concatenate([children, state.genomes[due]]) if len(due) else children

    def tell(self, state: State, genomes: Array, scores: Scores, context: Context) -> State:
        places = scores.measures[:, self._columns(context)]
        new = np.flatnonzero(np.isfinite(places).all(axis=1) & (scores.fitness > -np.inf))
        old = np.delete(np.arange(len(state.cells)), self._due(state, context))
        places, edges = places[new], state.edges
        if len(new) and np.isnan(edges[0, 0]):
            edges = self._edges(*_span(places))
        # Only the inner edges are searched, so what lies beyond an end falls in the cell at that end.
        along = [axis[1:-1].searchsorted(place, "right") for axis, place in zip(edges, places.T, strict=True)]
        cells = np.concatenate([np.ravel_multi_index(along, (self.cells,) * len(edges)), state.cells[old]])
        fitness = np.concatenate([scores.fitness[new], state.fitness[old]])
        order = context.toolbox.select(fitness, len(fitness))  # a newcomer displaces an equal
        winners = order[np.unique(cells[order], return_index=True)[1]]
        rows = np.concatenate([new, len(genomes) + old])[winners]
        return State(
            pooled(genomes, state.genomes, rows),
            pooled(scores.measures, state.measures, rows),
            fitness[winners],
            cells[winners],
            pooled(np.full(len(genomes), context.generation), state.scored, rows),
            edges,
        )

    def archive(self, state: State, context: Context) -> Archive | None:
        return Archive(state.genomes, state.measures, self._axes(context), state.edges) if len(state.cells) else None

    def memory(self, genes: int) -> int:
        cells: int = min(self.cells ** (len(self.axes) or DEFAULT_AXES), MOST_CELLS)
        return 3 * 8 * genes * cells  # a full grid of real genes: the old, the new and a checkpoint

    def _due(self, state: State, context: Context) -> Array:
        """Where scores vary, the elites that must win a cell anew: the fittest, then the longest unscored."""
        if not (context.noisy and len(state.cells)):
            return np.empty(0, np.intp)
        scored = state.scored.copy()
        scored[state.fitness.argmax()] = -1
        return np.lexsort((-state.fitness, scored))[: self.population // 2]

    def _axes(self, context: Context) -> tuple[str, ...]:
        return tuple(self.axes or besides_fitness(context)[:DEFAULT_AXES])

    def _columns(self, context: Context) -> list[int]:
        return columns(self._axes(context), context, "algorithm.axes")

    def _edges(self, low: Floats, high: Floats) -> Floats:
        return np.linspace(low, high, self.cells + 1).T.copy()


def _span(places: Floats) -> tuple[Floats, Floats]:
    """Ranges with room to grow. A measure that has not been negative is taken to stop at 0."""
    low, high = places.min(axis=0), places.max(axis=0)
    room = np.where(high > low, MARGIN * (high - low), np.maximum(np.abs(high), 1.0))
    return np.where(low >= 0, np.maximum(low - room, 0.0), low - room), high + room
