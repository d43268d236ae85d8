"""The encoding role: what a genome is, how it varies and what it decodes to."""

import contextlib
import math
from abc import abstractmethod
from typing import Any

import numpy as np

from evoloom.arrays import Array, Floats
from evoloom.errors import Mismatch
from evoloom.roles.layout import NUMBER_KINDS, Layout
from evoloom.roles.plugin import Plugin

CROSSED_BYTES = 2**17  # of each parent at a time, so that they stay in cache


class GenomeEncoding(Plugin):
    """An encoding that owns its whole genome, such as a permutation, a tree or a graph.

    Subclass this as a dataclass, and register it under ``evoloom.encodings``. A genome is a row of numbers, of any
    length and dtype that ``sample_genomes`` gives. A short one is padded with zeros.
    """

    role = "encoding"

    @abstractmethod
    def sample_genomes(self, count: int, layout: Layout, rng: np.random.Generator) -> Array:
        """``(count, genes)`` random genomes; ``count`` may be 0. Raise ``Mismatch`` for an unsuitable layout."""

    @abstractmethod
    def mutate_genomes(self, genomes: Array, rate: float, layout: Layout, rng: np.random.Generator) -> None:
        """Mutate each row, in place. ``rate`` is the share of its genes that the algorithm would like to change."""

    def cross_genomes(self, mothers: Array, fathers: Array, layout: Layout, rng: np.random.Generator) -> None:
        """Turn each pair of rows into two children, in place. By default, children equal their parents."""

    @abstractmethod
    def decode(self, genomes: Array, layout: Layout) -> Floats:
        """``(n, genes)`` genomes as new ``(n, layout.size)`` float64 parameters."""

    def encode(self, parameters: Floats, layout: Layout) -> Array:
        """The genomes that decode nearest to ``(n, layout.size)`` parameters, for ``start`` and for Lamarckism."""
        raise Mismatch("an encoding with the method `encode`", "none", "Making genomes from parameters", "this one")


class Encoding(GenomeEncoding):
    """The gene-wise case: a genome has one gene for each parameter, and each gene mutates on its own."""

    @abstractmethod
    def alleles(self) -> Array | None:
        """The values that a gene can take, in the genome's dtype. ``None`` means any float64."""

    @abstractmethod
    def mutate(self, genes: Array, rng: np.random.Generator) -> Array:
        """New values for ``(n,)`` genes that the algorithm has chosen to mutate."""

    def decode(self, genomes: Array, layout: Layout) -> Floats:
        """By default a gene is a number, and -1 and +1 stand for the ends of its range."""
        return layout.from_unit(genomes.astype(float))

    def sample(self, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        """Random genomes: uniform over the alleles, or over [-1, 1) for real genes."""
        alleles = self.alleles()
        if alleles is None:
            return rng.uniform(-1.0, 1.0, shape)
        choices: Array = rng.integers(len(alleles), size=shape, dtype=np.min_scalar_type(len(alleles) - 1))
        return alleles[choices]

    def sample_genomes(self, count: int, layout: Layout, rng: np.random.Generator) -> Array:
        if other := layout.kinds.difference(NUMBER_KINDS):
            raise Mismatch("parameters that are numbers", f"a {min(other)}")
        return self.sample((count, layout.size), rng)

    def mutate_genomes(self, genomes: Array, rate: float, layout: Layout, rng: np.random.Generator) -> None:
        """Mutate each gene with probability ``rate``, as DEAP's ``mutFlipBit`` and ``mutGaussian`` do.

        The gaps between mutations are geometric, so the cost follows the number of mutations and not of genes.
        """
        if rate <= 1e-15:
            return
        expected = genomes.size * rate
        batch = int(expected + 4 * math.sqrt(expected)) + 4
        loci = rng.geometric(rate, batch).cumsum()
        while loci[-1] <= genomes.size:
            loci = np.append(loci, loci[-1] + rng.geometric(rate, batch).cumsum())
        self.mutate_at(genomes, loci[: loci.searchsorted(genomes.size + 1)] - 1, layout, rng)

    def mutate_at(self, genomes: Array, loci: Array, layout: Layout, rng: np.random.Generator) -> None:
        """Mutate the genes at the flat indices ``loci``, in place.

        Many genes decode to the same integer or choice, so a small step often changes nothing. Such an integer
        then moves by one, and a choice becomes any of the others.
        """
        whole = "integer" in layout.kinds or "choice" in layout.kinds
        before = self.decode(genomes, layout) if whole else None
        genomes.put(loci, self.mutate(genomes.take(loci), rng))
        if before is not None:
            with contextlib.suppress(Mismatch):  # `encode` is optional
                self._change_values(genomes, loci, before, layout, rng)

    def _change_values(
        self, genomes: Array, loci: Array, before: Floats, layout: Layout, rng: np.random.Generator
    ) -> None:
        after, choices = self.decode(genomes, layout), layout.of_kind("choice")
        unchanged = layout.of_kind("integer")[loci % layout.size] & (after.take(loci) == before.take(loci))
        loci = loci[unchanged | choices[loci % layout.size]]
        columns, old = loci % layout.size, before.take(loci)
        low, high, draws = layout.low[columns], layout.high[columns], rng.random(len(loci))
        neighbour = old + np.where((old == low) | ((draws < 0.5) & (old < high)), 1, -1)
        other = low + (old - low + 1 + np.floor(draws * (high - low))) % (high - low + 1)
        after.put(loci, np.where(choices[columns], other, neighbour).clip(low, high))
        wanted = self.encode(after, layout)
        loci = loci[self.decode(wanted, layout).take(loci) != old]  # few alleles cannot reach every value
        genomes.put(loci, wanted.take(loci))

    def cross_genomes(self, mothers: Array, fathers: Array, layout: Layout, rng: np.random.Generator) -> None:
        """Swap each gene with probability 1/2, as DEAP's ``cxUniform`` does."""
        bits = f"u{mothers.itemsize}"
        left, right = mothers.view(bits), fathers.view(bits)
        coins = np.unpackbits(rng.bit_generator.random_raw(left.size // 64 + 1).view(np.uint8), count=left.size)
        swapped, rows = coins.reshape(left.shape), max(CROSSED_BYTES // (left.strides[0] or 1), 1)
        for start in range(0, len(left), rows):
            one, other = left[start : start + rows], right[start : start + rows]
            swap = one ^ other
            swap *= swapped[start : start + rows]
            one ^= swap
            other ^= swap


def literal_dtype(encoding: GenomeEncoding, layout: Layout) -> np.dtype[Any] | None:
    """The dtype of genomes whose genes equal their parameters, so that a reader need not decode them."""
    if not (isinstance(encoding, Encoding) and type(encoding).decode is Encoding.decode and layout.plain):
        return None
    if (alleles := encoding.alleles()) is None:
        return None if any(block.bounded for block in layout.blocks) else np.dtype(float)
    return alleles.dtype if alleles.dtype == np.int8 and set(alleles.tolist()) <= {-1, 0, 1} else None
