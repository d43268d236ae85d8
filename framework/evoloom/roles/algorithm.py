"""The algorithm role: who breeds, and which genes mutate."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from deap import base

from evoloom import streams
from evoloom.arrays import Array, Floats
from evoloom.errors import EvoloomError, Mismatch, nearest
from evoloom.roles.layout import Layout

State = TypeVar("State", bound=tuple[Any, ...])


class Scores(NamedTuple):
    """How the ``n`` genomes of a generation did."""

    fitness: Floats
    """``(n,)``. Higher is always better: a minimised measure is negated, and NaN or infinity becomes ``-inf``."""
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


@dataclass
class Context:
    """What an algorithm knows of the run."""

    layout: Layout
    alleles: Array | None
    """The values that a gene can take, or ``None`` for real genes."""
    measures: tuple[str, ...]
    costs: tuple[str, ...]
    """The measures for which lower is better."""
    fitness: str
    noisy: bool
    """Whether a genome can score differently next time. Survivors must then be asked for again."""
    rng: np.random.Generator
    """The only source of randomness. It is at the start of a new stream in each generation."""
    toolbox: base.Toolbox
    """The operators of ``evoloom.running.operators``, bound to the encoding and to ``rng``."""
    generation: int = 0
    lamarckian: bool = False
    """Whether ``tell`` gets genomes that learning has changed."""

    def column(self, measure: str) -> int:
        """Where a measure is in ``Scores.measures``."""
        if measure not in self.measures:
            raise EvoloomError(f"The environment has no measure {measure}. {nearest(measure, self.measures)}")
        return self.measures.index(measure)

    def need_real_genes(self) -> None:
        """Refuse a discrete encoding."""
        if self.alleles is not None:
            raise Mismatch("real genes", f"genes of {len(self.alleles)} values")

    def need_discrete_genes(self) -> Array:
        """The alleles, or a refusal if the genes are real."""
        if self.alleles is None:
            raise Mismatch("discrete genes", "real genes")
        return self.alleles

    def clip(self, genomes: Array) -> Array:
        """Hold the real genes of bounded blocks to [-1, 1], in place. Beyond, all decode alike and drift away."""
        for block in self.layout.blocks:
            if block.bounded and self.alleles is None:
                part = genomes[..., self.layout.places[block.name]]
                part.clip(-1.0, 1.0, out=part)
        return genomes

    def seeded_globals(self) -> AbstractContextManager[None]:
        """Call DEAP's random operators inside this: they draw from ``random`` and ``numpy.random``."""
        return streams.seeded_globals(int(self.rng.integers(2**63)))


class Algorithm(ABC, Generic[State]):
    """Subclass this as a dataclass, and register it under ``evoloom.algorithms``.

    All that changes during a run is in the state: a ``NamedTuple`` of arrays and numbers. No method may
    change its arguments, since an interrupted run saves the state that they were given.
    """

    population: int

    @abstractmethod
    def start(self, context: Context) -> State:
        """The state before the first generation. Raise ``Mismatch`` here if the genes do not suit."""

    @abstractmethod
    def ask(self, state: State, context: Context) -> Array:
        """The ``(population, layout.size)`` genomes to evaluate."""

    @abstractmethod
    def tell(self, state: State, genomes: Array, scores: Scores, context: Context) -> State:
        """The next state. The genomes are those asked for, with whatever they inherit from learning."""

    def archive(self, state: State, context: Context) -> Archive | None:
        """What to keep besides the champion."""
        return None

    def memory(self, genes: int) -> int:
        """The bytes that the algorithm needs beyond a few copies of the population."""
        return 0
