"""Scaling an agent's inputs, by the bounds of their space or by what the task has shown."""

import math
from typing import Any, NamedTuple

import numpy as np

from evoloom.arrays import Array, Floats
from evoloom.errors import EvoloomError
from evoloom.kernels.routines import compiled
from evoloom.maths import Real, maximum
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
        return self._estimate(moments) if self.tallies and np.count_nonzero(moments[0]) else self.by_bounds

    def after(self, moments: Floats, steps: float, sums: Floats) -> Floats:
        """The moments, with the ``(tallies, channels)`` sums of a generation of ``steps`` steps."""
        return moments if moments[0, 0] == np.inf else self._add(moments, steps, sums)

    @staticmethod
    def holding(scaling: Floats) -> Floats:
        """Moments that give exactly this scaling for good. Their count is infinite."""
        return np.vstack([np.full(scaling.shape[1], np.inf), scaling[:2]])

    def _estimate(self, moments: Floats) -> Floats:
        mean, square = moments[1:] / moments[0]
        deviation = np.sqrt(np.maximum(square - mean**2, LEAST_DEVIATION**2))
        return np.where(self.running, [mean, 1 / deviation, self.by_bounds[2]], self.by_bounds)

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
        self.running, self._epsilon = running, np.full(channels.size, epsilon, float)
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
        kept = (values < UNBOUNDED) & ((distances <= FAR * usual) | _constant(median, usual, self._epsilon))
        offsets = np.where(kept, values - median, 0.0)
        count, sums = kept.sum(axis=0), (offsets.cumsum(axis=0)[-1], (offsets**2).cumsum(axis=0)[-1])
        return np.array([count, *_mean_and_variance(count, *sums, median, 1.0)])

    def _estimate(self, moments: Floats) -> Floats:
        scaling = self.by_bounds.copy()
        _standardise(scaling, moments, self.running, self._low, self._high, self._epsilon)
        return scaling

    def _add(self, moments: Floats, steps: float, sums: Floats) -> Floats:
        added = moments.copy()
        _take_in(added, self.scaling(moments), float(steps), sums, self._epsilon)
        return added


def _constant(mean: Real, deviation: Real, epsilon: Real) -> Any:
    return deviation <= NOISE + 2 * epsilon * abs(mean)


def _mean_and_variance(count: Real, total: Real, squares: Real, centre: Real, factor: Real) -> tuple[Real, Real]:
    """From the sums of ``(x - centre) * factor``."""
    mean, square = total / maximum(count, 1.0), squares / maximum(count, 1.0)
    return centre + mean / factor, maximum(square - mean * mean, 0.0) / (factor * factor)


@compiled
def _standardise(scaling: Floats, moments: Floats, running: Array, low: Floats, high: Floats, epsilon: Floats) -> None:
    for at in range(len(running)):
        mean, variance = moments[1, at], moments[2, at]
        deviation, most = math.sqrt(variance), (high[at] - mean) * (mean - low[at])
        if _constant(mean, deviation, epsilon[at]):
            deviation = maximum(abs(mean), 1.0)
        # The variance reaches `most` only if every value is at a bound (Bhatia and Davis). Such a flag keeps its size,
        # however rarely it is set.
        if abs(variance - most) < 1e-6 * most and variance > 0:
            deviation = (high[at] - low[at]) / 2
        if running[at]:
            scaling[0, at], scaling[1, at] = mean, 1 / deviation


@compiled
def _take_in(moments: Floats, scaling: Floats, steps: float, sums: Floats, epsilon: Floats) -> None:
    """Add a generation's tallies. Far values count if they are common, or if the channel has been constant."""
    for at in range(len(epsilon)):
        count, mean, variance = moments[0, at], moments[1, at], moments[2, at]
        added, total, squares = steps - sums[2, at], sums[0, at], sums[1, at]
        if sums[3, at] > OUTLIER_SHARE * steps or _constant(mean, math.sqrt(variance), epsilon[at]):
            added, total, squares = added + sums[3, at], total + sums[4, at], squares + sums[5, at]
        new_mean, new_variance = _mean_and_variance(added, total, squares, scaling[0, at], scaling[1, at])
        share, shift = added / maximum(count + added, 1.0), new_mean - mean
        moments[0, at], moments[1, at] = count + added, mean + share * shift
        moments[2, at] = (1 - share) * (variance + share * (shift * shift)) + share * new_variance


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
