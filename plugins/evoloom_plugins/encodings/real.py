"""A float a parameter."""

from dataclasses import dataclass

import numpy as np

from evoloom import Array, Encoding, Floats, Layout, setting


@dataclass
class Real(Encoding):
    """Float genes with Gaussian mutation. -1 and +1 decode to the ends of their range."""

    sigma: float = setting(0.3, "The standard deviation of a mutation, in half-ranges.", above=0)

    def alleles(self) -> None:
        return None

    def mutate(self, genes: Array, rng: np.random.Generator) -> Array:
        return genes + rng.normal(0.0, self.sigma, len(genes))

    def encode(self, parameters: Floats, layout: Layout) -> Array:
        return layout.to_unit(parameters)
