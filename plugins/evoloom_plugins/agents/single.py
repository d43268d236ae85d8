"""The forward pass of a large network with its hidden layers in float32, one life at a time.

The lanes hold a group of units, in the forms that ``packing`` describes. Where weights are bits, four of them choose
one of 16 sums of four inputs. All units share these tables, so four weights cost one look-up and one addition.
The output layer reads the float64 parameters.
"""

from collections.abc import Callable

import numpy as np

from evoloom import Array, Life
from evoloom.lanes import (
    LANES,
    Real,
    across,
    fma,
    fma32,
    load32,
    look_up,
    look_up_signed,
    spread,
    store32,
    stretch,
    to32,
    to64,
    where,
)
from evoloom.maths import clip
from evoloom_plugins.agents.packing import (
    BIASES,
    BINARY,
    DENSE,
    FORM,
    INPUTS,
    SOURCE,
    UNITS,
    VALUES,
    WEIGHTS,
    WORD,
    words,
)
from evoloom_plugins.agents.wide import rows

TOLERANCE = 1e-3  # of an action, against float64
TABLES = WORD // 4  # to a word
NUMBERS = np.arange(LANES, dtype=np.float32)
_SET = np.arange(LANES) >> np.arange(4)[:, None] & 1
# Four rows each for signs, positive flags and negative flags: the weight that each bit of an entry stands for.
LEVELS = np.array([np.hstack([2 * _SET[:, :8] - 1, 1 - 2 * _SET[:, :8]]), _SET, -_SET], np.float32).ravel()


def tanh32(x: Real) -> Real:
    """A rational function, fitted for the least relative error up to 9, where tanh is 1 in float32."""
    x = clip(x, -9.0, 9.0)
    z = x * x
    top = fma32(fma32(fma32(fma32(1.341982e-08, z, 2.0661262e-05), z, 0.003498996), z, 0.1338398), z, 1.0)
    bottom = fma32(fma32(fma32(fma32(7.804729e-07, z, 0.00032910382), z, 0.025890207), z, 0.467173), z, 1.0)
    return x * top / bottom


def _tabulate(own: Array, values: int, tables: int, count: int, form: int) -> None:
    """Fill the tables for ``count`` words."""
    for half in range(2 * count):
        first = values + LANES * (half if form == BINARY else half >> 1)
        levels = 0 if form == BINARY else 4 * LANES * (1 + (half & 1))
        one, two = load32(LEVELS, levels), load32(LEVELS, levels + LANES)
        three, four = load32(LEVELS, levels + 2 * LANES), load32(LEVELS, levels + 3 * LANES)
        for table in range(4):
            at = np.uint64(first + 4 * table)  # unsigned, which spares the test for a negative index
            total = fma32(own[at + np.uint64(1)], two, own[at] * one)
            total = fma32(own[at + np.uint64(3)], four, fma32(own[at + np.uint64(2)], three, total))
            store32(own, tables + (4 * half + table) * LANES, total)


def _dense(own: Array, values: int, inputs: int, first: int, second: int, third: int, fourth: int) -> tuple[Real, ...]:
    a = b = c = d = to32(spread(0.0))
    for at in range(inputs):
        x, row = own[np.uint64(values + at)], at * LANES
        a, b = fma32(x, load32(own, first + row), a), fma32(x, load32(own, second + row), b)
        c, d = fma32(x, load32(own, third + row), c), fma32(x, load32(own, fourth + row), d)
    return a, b, c, d


def _packed(entry: Callable[[Array, int, int, Real], Real]) -> Callable[..., tuple[Real, ...]]:
    def sums(own: Array, tables: int, count: int, first: int, second: int, third: int, fourth: int) -> tuple[Real, ...]:
        a = b = c = d = to32(spread(0.0))
        for row in range(0, count * LANES, LANES):
            for byte in range(TABLES // 2):
                for odd in range(2):  # unrolled on any processor, which makes the shifts constants
                    at = 2 * byte + odd
                    table = load32(own, tables + row * TABLES + at * LANES)
                    a, b = a + entry(own, first + row, at, table), b + entry(own, second + row, at, table)
                    c, d = c + entry(own, third + row, at, table), d + entry(own, fourth + row, at, table)
        return a, b, c, d

    return sums


_binary, _ternary = _packed(look_up_signed), _packed(look_up)


def _hidden(own: Array, layer: Array, out: int, tables: int, size: float) -> None:
    """Write a layer's values. Four groups go together, so that no addition waits for the one before it."""
    inputs, units, form = layer[INPUTS], layer[UNITS], int(own[layer[FORM]])
    values, weights, biases = layer[VALUES], layer[WEIGHTS], layer[BIASES]
    count, last = words(inputs, form), rows(units) - 1
    stride = LANES * (LANES * rows(inputs) if form == DENSE else count)
    _tabulate(own, values, tables, count, form)
    # Every other step goes backwards, and so begins with the weights that are still in the nearest cache.
    back = own[layer[FORM] + 1] = own[layer[FORM] + 1] == 0.0
    for turn in range(0, last + 1, 4):
        group = last // 4 * 4 - turn if back else turn
        second, third, fourth = min(group + 1, last), min(group + 2, last), min(group + 3, last)
        p, q, r, s = (
            weights + group * stride,
            weights + second * stride,
            weights + third * stride,
            weights + fourth * stride,
        )
        if form == DENSE:
            a, b, c, d = _dense(own, values, inputs, p, q, r, s)
        elif form == BINARY:
            a, b, c, d = _binary(own, tables, count, p, q, r, s)
        else:
            a, b, c, d = _ternary(own, tables, count, p, q, r, s)
        store32(own, out + group * LANES, a)
        store32(own, out + second * LANES, b)
        store32(own, out + third * LANES, c)
        store32(own, out + fourth * LANES, d)
    scale = 1.0 if form == DENSE else size
    for first in range(0, units, LANES):
        value = tanh32(fma32(load32(own, out + first), scale, load32(own, biases + first)))
        store32(own, out + first, where(load32(NUMBERS, 0) < units - first, value, 0.0))


def forward(life: Life, layers: Array, bias: int, size: float) -> None:
    """Write the output sums of the lives that go on, from row 0 of memory."""
    parameters, top = life.parameters.reshape(LANES, -1), layers[len(layers) - 1]
    inputs, units = top[INPUTS], top[UNITS]
    for lane in range(LANES):
        if not life.alive[0, lane]:
            continue
        own = parameters[lane].view(np.float32)
        for channel in range(len(life.observation)):
            own[layers[0, VALUES] + channel] = life.observation[channel, lane]
        for at in range(len(layers) - 1):
            _hidden(own, layers[at], layers[at + 1, VALUES], top[WEIGHTS], size)
        for unit in range(units):
            total, weights = spread(0.0), top[SOURCE] + unit * inputs
            for first in range(0, inputs, LANES):
                values = to64(load32(own, top[VALUES] + first))
                total = fma(stretch(life.parameters, lane, weights + first), values, total)
            offset = parameters[lane, top[SOURCE] + units * inputs + unit] if bias else 0.0
            life.memory[unit, lane] = across(total) + offset
