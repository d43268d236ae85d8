"""A champion's network as plain arrays: the one description from which each export is written."""

from dataclasses import dataclass

import numpy as np

from evoloom.arrays import Array, Floats
from evoloom.roles.channels import Channels

TIE = 1e-9  # of outputs this close the first is chosen, since rounding alone can part equal ones


@dataclass
class Network:
    """Layers of tanh units between a task's observations and its actions.

    A continuous observation is scaled, and a discrete one enters one-hot. The last layer is linear. A discrete
    action is the legal choice with the largest output, a bounded one is a tanh stretched over its bounds, and
    any other is the output itself, held within whichever bound it has.
    """

    layers: list[tuple[Floats, Floats]]
    """Each layer's ``(units, inputs)`` weights and ``(units,)`` biases."""
    scaling: Floats
    """``(3, channels)``: centre, factor and limit. An input is ``clip((x - centre) * factor, -limit, limit)``."""
    observations: Channels
    actions: Channels
    masked: bool
    """Whether the task says which of its actions are legal."""

    @property
    def first_inputs(self) -> Array:
        """``(channels,)``: the first input that each observation channel feeds."""
        return _firsts(self.observations)

    @property
    def first_outputs(self) -> Array:
        """``(channels,)``: the first output that each action channel reads."""
        return _firsts(self.actions)

    def act(self, observation: Floats, legal: Floats) -> Floats:
        """The action channels for ``(channels,)`` observation channels. ``legal`` is a mask, or is empty."""
        centre, factor, limit = self.scaling
        levels, actions = self.observations.levels, self.actions
        values = np.zeros(self.layers[0][0].shape[1])
        places = self.first_inputs + np.where(levels, observation, 0).astype(int)
        values[places] = np.where(levels, 1.0, np.clip((observation - centre) * factor, -limit, limit))
        for depth, (weights, biases) in enumerate(self.layers):
            values = weights @ (np.tanh(values) if depth else values) + biases
        if len(legal):
            values = np.where(legal, values, -np.inf)
        chosen = np.empty(actions.size)
        for channel, outputs in enumerate(np.split(values, self.first_outputs[1:])):
            low, high = actions.low[channel], actions.high[channel]
            if actions.levels[channel]:
                chosen[channel] = (outputs >= outputs.max() - TIE).argmax()
            elif actions.bounded[channel]:
                chosen[channel] = np.tanh(outputs[0]) * (high - low) / 2 + (high + low) / 2
            else:
                chosen[channel] = np.clip(outputs[0], low, high)
        return chosen


def _firsts(channels: Channels) -> Array:
    widths = np.maximum(channels.levels, 1)
    firsts: Array = widths.cumsum() - widths
    return firsts
