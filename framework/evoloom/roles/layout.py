"""The parameters of an individual: chromosomes of named blocks."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evoloom.arrays import Floats


@dataclass(frozen=True)
class Block:
    """A named array of parameters.

    Discrete encodings spread their alleles from ``low`` to ``high``, and real genes start there. Real genes
    stay there only if the block is ``bounded``. The history follows each block of shape ``()``.
    """

    name: str
    shape: tuple[int, ...] = ()
    low: float = -1.0
    high: float = 1.0
    bounded: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Layout:
    """Blocks laid end to end in one vector. Each argument is a chromosome."""

    def __init__(self, *chromosomes: Sequence[Block]) -> None:
        self.blocks = [block for chromosome in chromosomes for block in chromosome]
        self.size = sum(block.size for block in self.blocks)
        self.chromosomes = _slices([sum(block.size for block in chromosome) for chromosome in chromosomes])
        places = _slices([block.size for block in self.blocks])
        self.places = {block.name: place for block, place in zip(self.blocks, places, strict=True)}

    @cached_property
    def low(self) -> Floats:
        """``(size,)``: the low end of each parameter's range."""
        return self._each([block.low for block in self.blocks])

    @cached_property
    def high(self) -> Floats:
        """``(size,)``: the high end of each parameter's range."""
        return self._each([block.high for block in self.blocks])

    def from_unit(self, unit: Floats) -> Floats:
        """Stretch ``(..., size)`` values, in place, so that -1 and 1 become the ends of each range."""
        for block in self._stretched:
            part = unit[..., self.places[block.name]]
            part *= (block.high - block.low) / 2
            part += (block.high + block.low) / 2
            if block.bounded:
                np.clip(part, block.low, block.high, out=part)
        return unit

    def to_unit(self, parameters: Floats) -> Floats:
        """The inverse of ``from_unit``, as a new array."""
        span = self.high - self.low
        return (2 * parameters - self.low - self.high) / np.where(span > 0, span, 1.0)

    def split(self, parameters: Floats) -> dict[str, Floats]:
        """One ``(size,)`` vector as its blocks, each in its shape."""
        return {block.name: parameters[self.places[block.name]].reshape(block.shape) for block in self.blocks}

    @cached_property
    def _stretched(self) -> list[Block]:
        return [block for block in self.blocks if block.bounded or (block.low, block.high) != (-1, 1)]

    def _each(self, values: list[float]) -> Floats:
        return np.repeat(np.array(values, dtype=float), [block.size for block in self.blocks])


def _slices(sizes: list[int]) -> list[slice]:
    return [slice(*ends) for ends in itertools.pairwise([0, *itertools.accumulate(sizes)])]
