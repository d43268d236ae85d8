"""The algorithm role: who breeds, and which genes mutate."""

from abc import abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from deap import base

from evoloom import streams
from evoloom.arrays import Array, Floats
from evoloom.errors import EvoloomError, Mismatch, nearest
from evoloom.roles.layout import Layout
from evoloom.roles.plugin import Plugin

State = TypeVar("State", bound=tuple[Any, ...])
INFEASIBLE = -1e100


def merit(values: Floats, minimise: bool) -> Floats:
    """Values turned so that higher is better. NaN and infinity rank last, as ``-inf``.

    >>> merit(np.array([2.0, np.nan]), minimise=True).tolist()
    [-2.0, -inf]
    """
    return np.where(np.isfinite(values), -values if minimise else values, -np.inf)


class Scores(NamedTuple):
    """How the ``n`` genomes of a generation did."""

    fitness: Floats
    """``(n,)``. Higher is always better: a minimised measure is negated, and NaN or infinity becomes ``-inf``.

    A genome that breaks a constraint is below ``INFEASIBLE``, and the further below the more it breaks them.
    """
    measures: Floats
    """``(n, len(context.measures))``, as measured."""


class Archive(NamedTuple):
    """Genomes that a run keeps besides its champion, such as a front or a map of elites."""

    genomes: Array
    measures: Floats
    """``(len(genomes), len(context.measures))``"""
    axes: tuple[str, ...]
    """The measures to draw it over."""
    edges: Floats | None = None
    """For a grid, the ``(len(axes), cells + 1)`` edges of its cells."""
    solutions: Array | list[dict[str, Any]] | None = None
    """The genomes, decoded: ``(len(genomes), layout.size)``, or a dict of named variables for each.

    The run fills this in.
    """


@dataclass
class Context:
    """What an algorithm knows of the run."""

    layout: Layout
    alleles: Array | None
    """The values that a gene can take, or ``None`` if genes are real or not ``genewise``."""
    measures: tuple[str, ...]
    costs: tuple[str, ...]
    """The measures for which lower is better."""
    fitness: str
    noisy: bool
    """Whether a genome can score differently next time. Survivors must then be asked for again."""
    rng: np.random.Generator
    """The only source of randomness. It is at the start of a new stream in each generation."""
    toolbox: base.Toolbox
    """The operators of ``evoloom.evolution.operators``, bound to the encoding and to ``rng``."""
    generation: int = 0
    lamarckian: bool = False
    """Whether ``tell`` gets genomes that learning has changed."""
    genewise: bool = True
    """Whether each gene stands for one parameter. If not, vary genomes with ``toolbox`` alone."""
    objectives: tuple[str, ...] = ()
    """The measures that the task offers to trade off, if it names any."""
    constraints: tuple[str, ...] = ()
    """The measures that must be at most 0. ``Scores.fitness`` allows for them already."""
    start: Array | None = None
    """The ``(genes,)`` genome around which the search begins, if the user gives one."""

    @cached_property
    def genes(self) -> int:
        """The length of a genome."""
        return self.layout.size if self.genewise else int(self.toolbox.population(0).shape[1])

    def violation(self, measures: Floats) -> Floats:
        """``(n,)``: the sum of the constraints' excesses over 0, for ``(n, len(self.measures))`` measures."""
        excess: Floats = np.maximum(measures[:, [self.column(name) for name in self.constraints]], 0.0).sum(axis=1)
        return excess

    def scores(self, measures: Floats) -> Scores:
        """Measures with the fitness that follows from them."""
        fitness = merit(measures[:, self.column(self.fitness)], self.fitness in self.costs)
        if self.constraints:
            violation = self.violation(measures)
            with np.errstate(over="ignore"):
                penalised = merit(INFEASIBLE * (2 + violation), False)
            fitness = np.where((violation == 0) | (fitness == -np.inf), fitness, penalised)
        return Scores(fitness, measures)

    def column(self, measure: str) -> int:
        """Where a measure is in ``Scores.measures``."""
        if measure not in self.measures:
            raise EvoloomError(f"The environment has no measure {measure}. {nearest(measure, self.measures)}")
        return self.measures.index(measure)

    def need_genewise(self) -> None:
        """Refuse an encoding whose genes cannot be cut apart or changed one by one."""
        if not self.genewise:
            raise Mismatch("a gene for each parameter", "genomes that vary only as a whole")

    def need_real_genes(self) -> None:
        """Refuse any other encoding."""
        self.need_genewise()
        if self.alleles is not None:
            raise Mismatch("real genes", f"genes of {len(self.alleles)} values")

    def need_discrete_genes(self) -> Array:
        """The alleles, or a refusal if the genes are real."""
        self.need_genewise()
        if self.alleles is None:
            raise Mismatch("discrete genes", "real genes")
        return self.alleles

    def clip(self, genomes: Array) -> Array:
        """Hold the real genes of bounded blocks to [-1, 1], in place. Beyond, all decode alike and drift away."""
        for block in self.layout.blocks:
            if block.bounded and self.alleles is None and self.genewise:
                part = genomes[..., self.layout.slices[block.name]]
                part.clip(-1.0, 1.0, out=part)
        return genomes

    def seeded_globals(self) -> AbstractContextManager[None]:
        """Call DEAP's random operators inside this: they draw from ``random`` and ``numpy.random``."""
        return streams.seeded_globals(int(self.rng.integers(2**63)))


class Algorithm(Plugin, Generic[State]):
    """Subclass this as a dataclass, and register it under ``evoloom.algorithms``.

    All that changes during a run is in the state: a ``NamedTuple`` of arrays, numbers, text, ``None``, other states
    and tuples of those. No method may change its arguments, since an interrupted run saves the state that they
    were given.
    """

    role = "algorithm"

    @abstractmethod
    def start(self, context: Context) -> State:
        """The state before the first generation. Raise ``Mismatch`` here if the genes do not suit."""

    @abstractmethod
    def ask(self, state: State, context: Context) -> Array | tuple[Array, State]:
        """``(n, genes)`` genomes to evaluate, for any ``n`` from 1. To change the state too, give both."""

    @abstractmethod
    def tell(self, state: State, genomes: Array, scores: Scores, context: Context) -> State:
        """The next state. The genomes are those asked for, with whatever they inherit from learning."""

    def settled(self, context: Context) -> "Algorithm[State]":
        """The algorithm with any setting that depends on the problem filled in. The run uses and stores this one."""
        return self

    def propose(self, state: State, context: Context) -> tuple[Array, State]:
        """Call ``ask``, and give the genomes and the state to pass to ``tell``. A wrapper calls this."""
        asked = self.ask(state, context)
        return asked if isinstance(asked, tuple) else (asked, state)

    def estimate(self, state: State, context: Context) -> Array | None:
        """The ``(genes,)`` genome that the algorithm takes for the best without scoring it, such as its mean."""
        return None

    def columns(self, state: State, context: Context) -> dict[str, float]:
        """Numbers for the history, under the same names in every generation."""
        return {}

    def archive(self, state: State, context: Context) -> Archive | None:
        """What to keep besides the champion."""
        return None

    def memory(self, genes: int) -> int:
        """The bytes that the algorithm needs beyond a few copies of the population."""
        return 0
