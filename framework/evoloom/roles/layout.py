"""The parameters of an individual: chromosomes of named blocks."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from evoloom import maths
from evoloom.arrays import Array, Floats
from evoloom.errors import Mismatch

WHOLE_KINDS = ("integer", "choice", "permutation")
NUMBER_KINDS = ("real", "log", *WHOLE_KINDS)

# The last bit of NumPy's logarithm depends on the processor.
_log = np.vectorize(lambda x: float(Decimal(float(x)).ln()), otypes=[float])


@dataclass(frozen=True)
class Block:
    """A named array of parameters.

    Discrete encodings spread their alleles from ``low`` to ``high``, and real genes start there. Real genes
    stay there only if the block is ``bounded``. The history follows each block of shape ``()``.
    """

    name: str
    shape: tuple[int, ...] = ()
    """``(-1,)`` is any length, for a layout's only block."""
    low: Any = -1.0
    """A number, or an array with one for each entry."""
    high: Any = 1.0
    bounded: bool = False
    """Every kind but ``real`` is bounded."""
    kind: str = "real"
    """``real``; ``log``, spread evenly over the logarithm; ``integer``; ``choice``, an integer with no order; or
    ``permutation``, the numbers from 0 in some order. Any other kind, such as ``tree``, needs its own encoding."""
    details: Any = None
    """What that encoding must know, such as a tree's primitives."""
    log: bool = False
    """Whether values are spread evenly over the logarithm. An ``integer`` block may be, and a ``log`` block is."""
    limits: tuple[Any, Any] | None = None
    """For a real block that is not ``bounded``: ends, of which some are infinite, at which values are mirrored."""

    def __post_init__(self) -> None:
        if self.kind == "permutation":
            vars(self).update(low=0.0, high=self.size - 1.0)
        if self.kind != "real":
            vars(self).update(bounded=True, log=self.log or self.kind == "log")
        for end in ("low", "high"):
            if np.ndim(value := getattr(self, end)):
                vars(self)[end] = np.broadcast_to(np.asarray(value, float), self.shape).ravel()

    @property
    def size(self) -> int:
        return abs(math.prod(self.shape))

    @cached_property
    def linear(self) -> bool:
        """Whether ``from_unit`` only stretches and clips."""
        return self.kind == "real" and self.limits is None

    @cached_property
    def span(self) -> tuple[Any, Any]:
        """What the genes -1 and 1 stand for, before any exponential or rounding."""
        margin = 0.5 * (self.kind in WHOLE_KINDS)  # so that the two ends are as likely as the other integers
        low, high = self.low - margin, self.high + margin
        return (_log(low), _log(high)) if self.log else (low, high)

    @cached_property
    def stretches(self) -> bool:
        """Whether the range is other than -1 to 1."""
        return bool(np.any(self.span[0] != -1) or np.any(self.span[1] != 1))

    def from_unit(self, part: Floats) -> None:
        """Turn this block's ``(..., size)`` values from -1 to 1 into parameters, in place."""
        if self.kind not in NUMBER_KINDS:
            raise Mismatch("parameters that are numbers", f"a {self.kind}")
        if self.kind == "permutation":  # random keys (Bean 1994)
            part[...] = part.argsort(axis=-1, kind="stable")
            return
        low, high = self.span
        unit = part.copy() if self.log else part
        if self.stretches:
            part *= (high - low) / 2
            part += (high + low) / 2
        if self.log:
            part[...] = np.where(unit <= -1, self.low, np.where(unit >= 1, self.high, maths.exp(part)))
        if self.kind in WHOLE_KINDS:
            np.rint(part, out=part)
            part += 0.0  # so that -0.0 becomes 0.0
        if self.bounded:
            part.clip(self.low, self.high, out=part)
        elif self.limits:
            _mirror(part, *self.limits)

    def to_unit(self, part: Floats) -> Floats:
        """The inverse of ``from_unit``, as a new array."""
        low, high = self.span
        values: Array = _log(part.clip(self.low, self.high)) if self.log else part
        values = values.argsort(axis=-1) if self.kind == "permutation" else values
        unit: Floats = (2 * values - low - high) / np.where(high > low, high - low, 1.0)
        return unit


def _mirror(values: Floats, low: Any, high: Any) -> None:
    """Reflect what lies outside, in place. Clipping would make a plateau on which genes drift away."""
    outside = (values < low) | (values > high)
    if outside.any():
        out, low, high = (np.broadcast_to(array, values.shape)[outside] for array in (values, low, high))
        below = out < low
        depth = np.where(below, low - out, out - high) % np.where(high > low, 2 * (high - low), np.inf)
        depth = np.minimum(depth, 2 * (high - low) - depth)
        values[outside] = np.where(below, low + depth, high - depth).clip(low, high)


class Layout:
    """Blocks laid end to end in one vector. Each argument is a chromosome."""

    def __init__(self, *chromosomes: Sequence[Block]) -> None:
        self.blocks = [block for chromosome in chromosomes for block in chromosome]
        self.size = sum(block.size for block in self.blocks)
        self.fixed = all(-1 not in block.shape for block in self.blocks)
        """Whether every individual has ``size`` parameters."""
        self.chromosomes = _slices([sum(block.size for block in chromosome) for chromosome in chromosomes])
        slices = _slices([block.size for block in self.blocks]) if self.fixed else [slice(None)]
        self.slices = {block.name: part for block, part in zip(self.blocks, slices, strict=True)}
        self.kinds = {block.kind for block in self.blocks}

    @cached_property
    def low(self) -> Floats:
        """``(size,)``: the low end of each parameter's range."""
        return np.concatenate([np.full(block.size, block.low, float) for block in self.blocks])

    @cached_property
    def high(self) -> Floats:
        """``(size,)``: the high end of each parameter's range."""
        return np.concatenate([np.full(block.size, block.high, float) for block in self.blocks])

    @cached_property
    def plain(self) -> bool:
        """Whether ``from_unit`` leaves values from -1 to 1 as they are."""
        return all(block.linear and not block.stretches for block in self.blocks)

    def of_kind(self, *kinds: str) -> Array:
        """``(size,)``: whether each parameter is of one of these kinds."""
        return np.array([block.kind in kinds for block in self.blocks]).repeat([block.size for block in self.blocks])

    def from_unit(self, unit: Floats) -> Floats:
        """Stretch ``(..., size)`` values, in place, so that -1 and 1 become the ends of each range."""
        for block, columns in self._stretched:
            block.from_unit(unit[..., columns])
        return unit

    def to_unit(self, parameters: Floats) -> Floats:
        """The inverse of ``from_unit``, as a new array."""
        return np.concatenate([block.to_unit(parameters[..., self.slices[block.name]]) for block in self.blocks], -1)

    def split(self, parameters: Floats) -> dict[str, Floats]:
        """One ``(size,)`` vector as its blocks, each in its shape."""
        return {block.name: parameters[self.slices[block.name]].reshape(block.shape) for block in self.blocks}

    def check(self, parameters: Floats) -> None:
        """Raise ``EvoloomError`` if another run's parameters have this shape, and yet do not belong here."""

    def illegal(self, parameters: Floats) -> Block | None:
        """The first block of whole numbers to which some of ``(n, size)`` parameters give a value it cannot take."""
        for block in self._whole:
            part = parameters[:, self.slices[block.name]]
            if block.kind == "permutation":
                wrong = np.sort(part) != np.arange(block.size)
            else:
                wrong = part != np.rint(part).clip(block.low, block.high)
            if wrong.any():
                return block
        return None

    @cached_property
    def _whole(self) -> list[Block]:
        return [block for block in self.blocks if block.kind in WHOLE_KINDS]

    @cached_property
    def _stretched(self) -> list[tuple[Block, slice]]:
        """The blocks that ``from_unit`` changes, with their columns. Neighbours of one range count as one."""
        found = []
        for _, group in itertools.groupby(self.blocks, _range_of):
            first = (blocks := list(group))[0]
            if first.bounded or not first.linear or first.stretches:
                found.append((first, slice(self.slices[first.name].start, self.slices[blocks[-1].name].stop)))
        return found


def _range_of(block: Block) -> Any:
    """What blocks share if they stretch alike."""
    alike = block.linear and not (block.log or np.ndim(block.low) or np.ndim(block.high))
    return (block.low, block.high, block.bounded) if alike else block.name


def _slices(sizes: list[int]) -> list[slice]:
    return [slice(*ends) for ends in itertools.pairwise([0, *itertools.accumulate(sizes)])]
