"""One bit a parameter."""

from dataclasses import dataclass

import numpy as np

from evoloom import Array, Encoding, Floats, Layout


@dataclass
class Sign(Encoding):
    """Genes of -1 or +1, which decode to the ends of their range and mutate by flipping."""

    def alleles(self) -> Array:
        return np.array([-1, 1], np.int8)

    def mutate(self, genes: Array, rng: np.random.Generator) -> Array:
        return -genes

    def encode(self, parameters: Floats, layout: Layout) -> Array:
        return np.where(layout.to_unit(parameters) > 0, 1, -1).astype(np.int8)
