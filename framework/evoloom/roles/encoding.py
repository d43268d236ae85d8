"""The encoding role: what a gene is, how it mutates and what it decodes to."""

from abc import ABC, abstractmethod

import numpy as np

from evoloom.arrays import Array, Floats
from evoloom.roles.layout import Layout


class Encoding(ABC):
    """Subclass this as a dataclass, and register it under ``evoloom.encodings``.

    A genome is a vector with one gene for each parameter of the layout, and each gene decodes on its own.
    """

    @abstractmethod
    def alleles(self) -> Array | None:
        """The values that a gene can take, in the genome's dtype. ``None`` means any float64."""

    @abstractmethod
    def mutate(self, genes: Array, rng: np.random.Generator) -> Array:
        """New values for ``(n,)`` genes that the algorithm has chosen to mutate."""

    @abstractmethod
    def decode(self, genomes: Array, layout: Layout) -> Floats:
        """``(n, layout.size)`` genomes as new float64 parameters of the same shape."""

    @abstractmethod
    def encode(self, parameters: Floats, layout: Layout) -> Array:
        """The genomes that decode nearest to ``(n, layout.size)`` parameters."""

    def sample(self, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        """Random genomes: uniform over the alleles, or over [-1, 1) for real genes."""
        alleles = self.alleles()
        if alleles is None:
            return rng.uniform(-1.0, 1.0, shape)
        choices: Array = rng.integers(len(alleles), size=shape, dtype=np.min_scalar_type(len(alleles) - 1))
        return alleles[choices]
