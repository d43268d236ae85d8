"""Three values a parameter."""

from dataclasses import dataclass

import numpy as np

from evoloom import Array, Encoding, Floats, Layout


@dataclass
class Ternary(Encoding):
    """Genes of -1, 0 or +1, which decode to the ends and the middle of their range."""

    def alleles(self) -> Array:
        return np.array([-1, 0, 1], np.int8)

    def mutate(self, genes: Array, rng: np.random.Generator) -> Array:
        """Either of the two other values."""
        shifts: Array = rng.integers(2, 4, len(genes), np.int8)
        mutants: Array = (genes + shifts) % 3 - 1
        return mutants

    def encode(self, parameters: Floats, layout: Layout) -> Array:
        genes = np.rint(layout.to_unit(parameters)).clip(-1, 1).astype(np.int8)
        if "integer" in layout.kinds or "choice" in layout.kinds:  # of two values, both would round to the middle
            genes[parameters == layout.low], genes[parameters == layout.high] = -1, 1
        return genes
