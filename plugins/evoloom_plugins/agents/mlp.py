"""A multilayer perceptron with tanh units.

It acts as ``Controller.network`` says. It is written in rows, for the sake of its folded, wide and float32 passes.
"""

import copy
import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from evoloom import Agent, Array, Block, Channels, Controller, EvoloomError, Floats, Layout, Life, setting
from evoloom.lanes import LANES, count, head, load, singles, store, to32, to64
from evoloom.maths import tanh
from evoloom.vectors import limits, view, width, write_action
from evoloom_plugins.agents import dense, folding, options, packing, single, wide

MAX_UNITS, MAX_WEIGHTS = 10**12, 10**17  # far past any memory, yet within a 64-bit index


class Network(NamedTuple):
    """Memory holds each layer's outputs in turn, from row 0, and then what the passes in use need."""

    sizes: Array  # the one-hot inputs, then the units of each layer
    input_levels: Array
    limits: Floats
    bias: int  # the biases of a unit: 1 or 0
    outputs: int  # the row of the first output
    spare: int  # the row after the last, from which `folding` or `wide` works
    singles: int  # the row from which a small network's float32 tables lie
    plan: Array  # for a large network in float32: see `packing.plan`
    weight_range: float


Pass = Callable[[Life, Network], None]  # it writes the sums of the outputs
_dense, _dense_one_hot = dense.forward_with(tanh, dense.continuous), dense.forward_with(tanh, dense.one_hot)
_dense32 = dense.forward_with(single.tanh32, dense.continuous)


def _plain(life: Life, network: Network) -> None:
    _dense(life.parameters, life.memory, life.observation, network.sizes, network.input_levels, network.bias)


def _one_hot(life: Life, network: Network) -> None:
    _dense_one_hot(life.parameters, life.memory, life.observation, network.sizes, network.input_levels, network.bias)


def _tables32(life: Life, network: Network) -> tuple[Array, Array, Array]:
    """The weights, the layers' values and the observation."""
    table, size, channels = singles(life.memory)[2 * network.singles :], len(life.parameters), len(life.observation)
    return table, table[size + channels :], head(table[size:], channels)


def _round(life: Life, network: Network, age: float) -> None:
    weights, _, _ = _tables32(life, network)
    for row in range(len(life.parameters)):
        store(weights, row, to32(load(life.parameters, row)))


def _plain32(life: Life, network: Network) -> None:
    weights, values, observation = _tables32(life, network)
    for row in range(len(observation)):
        store(observation, row, to32(load(life.observation, row)))
    _dense32(weights, values, observation, network.sizes, network.input_levels, network.bias)
    for row in range(network.outputs, network.spare):
        store(life.memory, row, to64(load(values, row)))


def _wide(life: Life, network: Network) -> None:
    for lane in range(LANES):
        if life.alive[0, lane]:
            wide.forward(life, network.sizes, network.bias, network.spare, network.outputs, lane)


def _pack(life: Life, network: Network, parameters: Array, lane: int) -> float:
    return packing.pack(life, lane, parameters, network.plan, network.bias, network.weight_range)


def _wide32(life: Life, network: Network) -> None:
    single.forward(life, network.plan, network.bias, network.weight_range)


def _fold(life: Life, network: Network, age: float) -> None:
    folding.fold(life, network.sizes, network.spare)


def _round_and_fold(life: Life, network: Network, age: float) -> None:
    _round(life, network, age)
    _fold(life, network, age)


def _folded_or(other: Pass) -> Pass:
    def forward(life: Life, network: Network) -> None:
        folded = load(life.memory, network.spare) > 0.0
        if count(~folded):
            other(life, network)
        if count(folded):
            folding.forward(life, network.sizes, network.spare, network.outputs)

    return forward


def _acting(forward: Pass) -> Callable[[Life, Network, float], None]:
    def act(life: Life, network: Network, age: float) -> None:
        forward(life, network)
        action, legal = view(life.action, 0, len(life.action)), view(life.legal, 0, len(life.legal))
        write_action(action, view(life.memory, network.outputs, network.sizes[-1]), legal, network.limits)

    return act


@dataclass
class MLP(Agent):
    """A multilayer perceptron with tanh units."""

    hidden: int | list[int] = setting(
        16, "Units in each hidden layer, or a list with each layer's own; 0 for none.", at_least=0
    )
    layers: int = setting(1, "Hidden layers, when `hidden` is one number.", at_least=0, at_most=1000)
    scaling: bool = options.scaling()
    weight_range: float = options.weight_range()
    bias: bool = options.bias()
    precision: Literal["auto", "float32", "float64"] = setting(
        "auto",
        "The arithmetic of the layers. `auto` is float32 only for a large network: over 6,000 weights, and at least 32 "
        "inputs to a unit on average. A large one with a hidden layer of under 16 units, and any with a discrete "
        "observation, always computes in float64.",
        absent="float64",
    )

    def settled(self, observations: Channels, actions: Channels) -> "MLP":
        settled = copy.copy(self)
        settled.precision = "float32" if self._float32(self._sizes(observations, actions), observations) else "float64"
        return settled

    def controller(self, observations: Channels, actions: Channels) -> Controller:
        sizes = self._sizes(observations, actions)
        layout = Layout(
            [
                Block(f"{name}{layer}", shape, -self.weight_range, self.weight_range)
                for layer, (inputs, units) in enumerate(itertools.pairwise(sizes), 1)
                for name, shape in (("w", (units, inputs)), ("b", (units,)))[: 1 + self.bias]
            ]
        )
        units, folding_rows = sum(sizes[1:]), self._folding_rows(sizes, observations)
        abreast = self._abreast(sizes, observations)
        network = Network(
            sizes=np.array(sizes, np.int64),
            input_levels=observations.levels,
            limits=limits(actions),
            bias=int(self.bias),
            outputs=units - sizes[-1],
            spare=units,
            singles=units + folding_rows,
            plan=np.zeros((0, 0), np.int64),
            weight_range=float(self.weight_range),
        )
        float32 = self._float32(sizes, observations)
        controller = functools.partial(
            Controller,
            layout=layout,
            settings=network,
            scaled=self.scaling,
            network=lambda named: [(named[f"w{at}"], named.get(f"b{at}", np.zeros(0))) for at in range(1, len(sizes))],
            tolerance=single.TOLERANCE * float32,
        )
        if abreast and float32:
            plan, room = packing.plan(sizes, self.bias)
            network = network._replace(outputs=0, plan=plan)
            return controller(
                load=_pack, act=_acting(_wide32), settings=network, memory=sizes[-1], tabular=True, room=room
            )
        if abreast:
            packed = sum(map(wide.rows, sizes))
            return controller(act=_acting(_wide), memory=units + packed, packed=packed, tabular=True, abreast=abreast)
        packed = float32 * (layout.size + observations.size + units + 1) // 2
        begin = _round if float32 else None
        forward: Pass = _plain32 if float32 else _one_hot if observations.levels.any() else _plain
        if folding_rows:
            begin, forward = _round_and_fold if float32 else _fold, _folded_or(forward)
        return controller(begin=begin, act=_acting(forward), memory=network.singles + packed, packed=packed)

    def _sizes(self, observations: Channels, actions: Channels) -> list[int]:
        widths = self.hidden if isinstance(self.hidden, list) else [self.hidden] * self.layers * (self.hidden > 0)
        if min(widths, default=1) < 1 or max(widths, default=1) > MAX_UNITS:
            raise EvoloomError(
                f"Each layer of agent.hidden must have from 1 to {MAX_UNITS:,} units; it is {self.hidden}."
            )
        sizes = [width(observations), *widths, width(actions)]
        if sum(inputs * units for inputs, units in itertools.pairwise(sizes)) > MAX_WEIGHTS:
            raise EvoloomError(f"agent.hidden={self.hidden} gives more weights than any memory holds. Use fewer units.")
        return sizes

    def _folding_rows(self, sizes: list[int], observations: Channels) -> int:
        return folding.rows(sizes, observations, self.scaling) if self.bias else 0

    def _abreast(self, sizes: list[int], observations: Channels) -> int:
        return 0 if self._folding_rows(sizes, observations) or observations.levels.any() else wide.abreast(sizes)

    def _float32(self, sizes: list[int], observations: Channels) -> bool:
        if self._abreast(sizes, observations):
            # One life's units fill the lanes, which a narrow layer would waste.
            return self.precision != "float64" and min(sizes[1:-1], default=0) >= LANES
        return self.precision == "float32" and not observations.levels.any()
