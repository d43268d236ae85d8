"""The forward pass of a small network, with a life in each lane. It works on tables of either precision."""

from collections.abc import Callable

from evoloom import Array
from evoloom.lanes import Real, fma, gather, load, store

Sum = Callable[[Array, int, Array, Array, Real], Real]
Forward = Callable[[Array, Array, Array, Array, Array, int], None]


def _bias(weights: Array, row: int, bias: int) -> Real:
    return load(weights, row) if bias else 0.0


def _weighted(weights: Array, weight: int, source: Array, first: int, inputs: int, total: Real) -> Real:
    for row in range(inputs):
        total = fma(load(weights, weight + row), load(source, first + row), total)
    return total


def continuous(weights: Array, weight: int, observation: Array, levels: Array, total: Real) -> Real:
    """Add up a unit's inputs. The compiler knows their number, and unrolls the sum."""
    return _weighted(weights, weight, observation, 0, len(observation), total)


def one_hot(weights: Array, weight: int, observation: Array, levels: Array, total: Real) -> Real:
    """The same where some channels are discrete, in float64 only."""
    for channel in range(len(observation)):
        if levels[channel]:
            total += gather(weights, load(observation, channel), weight)
        else:
            total = _weighted(weights, weight, observation, channel, 1, total)
        weight += max(levels[channel], 1)
    return total


def forward_with(tanh: Callable[[Real], Real], inputs_of: Sum) -> Forward:
    """The pass that writes each layer's sums in turn to ``values``, from row 0."""

    def layer(weights: Array, values: Array, read: int, weight: int, inputs: int, units: int, bias: int) -> None:
        """From the sums in the ``inputs`` rows at ``read`` to those in the next ``units`` rows."""
        for row in range(read, read + inputs):
            store(values, row, tanh(load(values, row)))
        for unit in range(units):
            total = _bias(weights, weight + units * inputs + unit, bias)
            store(values, read + inputs + unit, _weighted(weights, weight + unit * inputs, values, read, inputs, total))

    def narrow(weights: Array, values: Array, read: int, weight: int, inputs: int, units: int, bias: int) -> None:
        """The same bits for up to three units, whose sums would leave the processor waiting in a pass of their own."""
        biases, second, last = weight + units * inputs, units // 2, units - 1
        a, b = _bias(weights, biases, bias), _bias(weights, biases + second, bias)
        c = _bias(weights, biases + last, bias)
        for row in range(inputs):
            value = tanh(load(values, read + row))
            a = fma(load(weights, weight + row), value, a)
            if units > 1:
                b = fma(load(weights, weight + second * inputs + row), value, b)
            if units > 2:
                c = fma(load(weights, weight + last * inputs + row), value, c)
        store(values, read + inputs + last, c)
        store(values, read + inputs + second, b)
        store(values, read + inputs, a)

    def forward(weights: Array, values: Array, observation: Array, sizes: Array, levels: Array, bias: int) -> None:
        inputs, units = sizes[0], sizes[1]
        for unit in range(units):
            total = _bias(weights, units * inputs + unit, bias)
            store(values, unit, inputs_of(weights, unit * inputs, observation, levels, total))
        read, weight = 0, units * (inputs + bias)
        for at in range(2, len(sizes)):
            inputs, units = units, sizes[at]
            if units > 3:
                layer(weights, values, read, weight, inputs, units, bias)
            else:
                narrow(weights, values, read, weight, inputs, units, bias)
            read, weight = read + inputs, weight + units * (inputs + bias)

    return forward
