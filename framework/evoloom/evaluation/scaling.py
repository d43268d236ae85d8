"""Scaling an agent's inputs, by the bounds of their space or by what the task has shown."""

from typing import NamedTuple

import numpy as np

from evoloom.arrays import Array, Floats
from evoloom.errors import EvoloomError
from evoloom.roles.channels import UNBOUNDED, Channels
from evoloom.roles.environment import Episodic, Occasion, Stepped

SCALED_LIMIT = 10.0  # an observation far outside what was seen must not swamp the others
LEAST_DEVIATION = 0.01  # under `scaling=bounds`, so that a channel that has hardly moved is not blown up
FAR = 100.0  # deviations from the mean, beyond which a value may be an outlier
OUTLIER_SHARE = 0.1  # far values that are rarer than this are outliers
NOISE = 1e-14  # the rounding error of float64 arithmetic on numbers near 1


class Scaler:
    """Gives the ``(3, channels)`` rows centre, factor and limit: an input is ``clip((x - centre) * factor)``.

    This one uses a channel's bounds, and the running moments of a channel that has none. Its ``(3, channels)`` moments
    are the count, sum and sum of squares of what was seen.
    """

    robust = False
    """Whether missing and far values are tallied apart, and a missing input becomes 0."""

    def __init__(self, channels: Channels, scaled: bool) -> None:
        continuous = (channels.levels == 0) & scaled
        self.running: Array = continuous & ~channels.bounded
        fixed = continuous & channels.bounded & (channels.high > channels.low)
        low, high = np.where(fixed, channels.low, -1.0), np.where(fixed, channels.high, 1.0)
        self.by_bounds = np.array([(high + low) / 2, 2 / (high - low), np.where(continuous, SCALED_LIMIT, np.inf)])
        self.tallies = 2 if self.running.any() else 0
        """The sums that a life keeps of each channel."""

    def scaling(self, moments: Floats) -> Floats:
        """The scaling of a generation that begins with these moments."""
        if moments[0, 0] == np.inf:
            return np.vstack([moments[1:], self.by_bounds[2]])
        if not self.tallies or not moments[0].any():
            return self.by_bounds
        centre, deviation = self._estimate(moments)
        return np.where(self.running, [centre, 1 / deviation, self.by_bounds[2]], self.by_bounds)

    def after(self, moments: Floats, steps: float, sums: Floats) -> Floats:
        """The moments, with the ``(tallies, channels)`` sums of a generation of ``steps`` steps."""
        return moments if moments[0, 0] == np.inf else self._add(moments, steps, sums)

    @staticmethod
    def holding(scaling: Floats) -> Floats:
        """Moments that give exactly this scaling for good. Their count is infinite."""
        return np.vstack([np.full(scaling.shape[1], np.inf), scaling[:2]])

    def _estimate(self, moments: Floats) -> tuple[Floats, Floats]:
        mean, square = moments[1:] / moments[0]
        return mean, np.sqrt(np.maximum(square - mean**2, LEAST_DEVIATION**2))

    def _add(self, moments: Floats, steps: float, sums: Floats) -> Floats:
        added: Floats = moments + np.vstack([np.full(moments.shape[1], steps), sums])
        return added


class RobustScaler(Scaler):
    """Standardises each of the ``running`` channels. Its moments are the count, mean and variance of what was seen.

    Lives tally scaled values, so a large offset costs no precision. ``epsilon`` is each channel's rounding error.
    """

    robust = True

    def __init__(self, channels: Channels, running: Array, epsilon: Floats | float) -> None:
        super().__init__(channels, True)
        self.running, self._epsilon = running, epsilon
        self.tallies = (
            6  # sum and squares of near values; count of all others; count, sum and squares of the finite ones
        )
        self._low, self._high = (np.where(channels.bounded, end, np.nan) for end in (channels.low, channels.high))

    def first_moments(self, samples: Floats) -> Floats:
        """The moments of ``(n, channels)`` observations, without missing values and outliers."""
        known = np.abs(samples) < UNBOUNDED
        values = np.sort(np.where(known, samples, UNBOUNDED), axis=0)
        count, columns = known.sum(axis=0), np.arange(samples.shape[1])
        median = np.where(count, values[count // 2, columns], 0.0)
        distances = np.abs(values - median)
        usual = np.sort(distances, axis=0)[(count * (1 - OUTLIER_SHARE)).astype(int), columns]
        kept = (values < UNBOUNDED) & ((distances <= FAR * usual) | self._constant(median, usual))
        offsets = np.where(kept, values - median, 0.0)
        return _moments(kept.sum(axis=0), offsets.cumsum(axis=0)[-1], (offsets**2).cumsum(axis=0)[-1], median, 1.0)

    def _constant(self, mean: Floats, deviation: Floats) -> Array:
        return deviation <= NOISE + 2 * self._epsilon * np.abs(mean)

    def _estimate(self, moments: Floats) -> tuple[Floats, Floats]:
        _, mean, variance = moments
        deviation = np.sqrt(variance)
        deviation = np.where(self._constant(mean, deviation), np.maximum(np.abs(mean), 1.0), deviation)
        # The variance reaches this only if every value is at a bound (Bhatia and Davis). Such a flag keeps its size,
        # however rarely it is set.
        most = (self._high - mean) * (mean - self._low)
        flag = (np.abs(variance - most) < 1e-6 * most) & (variance > 0)
        return mean, np.where(flag, (self._high - self._low) / 2, deviation)

    def _add(self, moments: Floats, steps: float, sums: Floats) -> Floats:
        count, mean, variance = moments
        centre, factor, _ = self.scaling(moments)
        near = np.array([steps - sums[2], sums[0], sums[1]])
        if sums[3].any():
            near += sums[3:] * ((sums[3] > OUTLIER_SHARE * steps) | self._constant(mean, np.sqrt(variance)))
        added, new_mean, new_variance = _moments(near[0], near[1], near[2], centre, factor)
        share, shift = added / np.maximum(count + added, 1.0), new_mean - mean
        variance = (1 - share) * (variance + share * shift**2) + share * new_variance
        return np.array([count + added, mean + share * shift, variance])


def _moments(count: Array, total: Floats, squares: Floats, centre: Floats, factor: Floats | float) -> Floats:
    """Count, mean and variance from the sums of ``(x - centre) * factor``."""
    mean, square = total / np.maximum(count, 1), squares / np.maximum(count, 1)
    return np.array([count, centre + mean / factor, np.maximum(square - mean**2, 0.0) / factor**2])


def scaler_for(task: Episodic, channels: Channels, scaled: bool, scaling: str) -> Scaler:
    """The scaler of an agent that is ``scaled`` or not, under the experiment's setting ``scaling``."""
    running = channels.levels == 0
    if task.typical is not None:
        levels, channels = channels.levels, Channels(task.typical)
        if not np.array_equal(levels, channels.levels):
            raise EvoloomError(f"A task's typical space, {channels}, must have the shape of its observation space.")
        running &= ~channels.bounded
    if scaling == "bounds" or not (scaled and running.any()):
        return Scaler(channels, scaled)
    # A kernel's observations are float64, whatever its space says.
    return RobustScaler(channels, running, channels.epsilon if isinstance(task, Stepped) else np.finfo(float).eps)


class Trial(NamedTuple):
    """All that decides a score besides the parameters and their place in the population."""

    seed: int
    generation: int
    heldout: bool
    episodes: int
    scaling: Floats

    @property
    def occasion(self) -> Occasion:
        return Occasion(self.seed, self.generation, self.heldout)
