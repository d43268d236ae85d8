"""Scaling observations: by their bounds where they have them, and otherwise by running moments."""

from typing import NamedTuple

import numpy as np

from evoloom.arrays import Array, Floats
from evoloom.roles.channels import Channels

SCALED_LIMIT = 10.0  # an observation far outside what was seen must not swamp the others
LEAST_DEVIATION = 0.01  # a channel that has hardly moved must not have its noise blown up


class Scaler:
    """Gives the ``(3, channels)`` rows centre, factor and limit: an input is ``clip((x - centre) * factor)``."""

    def __init__(self, channels: Channels, scaled: bool) -> None:
        continuous = (channels.levels == 0) & scaled
        self.running: Array = continuous & ~channels.bounded
        self.adapts = bool(self.running.any())
        fixed = continuous & channels.bounded & (channels.high > channels.low)
        low, high = np.where(fixed, channels.low, -1.0), np.where(fixed, channels.high, 1.0)
        self._fixed = np.array([(high + low) / 2, 2 / (high - low), np.where(continuous, SCALED_LIMIT, np.inf)])

    def scaling(self, moments: Floats) -> Floats:
        """The scaling after ``(3, channels)`` moments: the count, sum and sum of squares of what was seen."""
        if not self.adapts or not moments[0].any():
            return self._fixed
        mean, square = moments[1:] / moments[0]
        deviation = np.sqrt(np.maximum(square - mean**2, LEAST_DEVIATION**2))
        return np.where(self.running, [mean, 1 / deviation, self._fixed[2]], self._fixed)


class Trial(NamedTuple):
    """All that decides a score besides the parameters and their place in the population."""

    seed: int
    generation: int
    heldout: bool
    episodes: int
    scaling: Floats
