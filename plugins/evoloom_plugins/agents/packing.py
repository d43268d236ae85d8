"""At birth, the hidden layers of a large network are rewritten in the form that ``single`` reads.

They go into the life's ``Controller.room``, seen as float32. Units come in groups of ``LANES``, which share
each row of the weights. The form of a layer depends on this life's weights alone:

- ``BINARY``, if all are ``±weight_range``: a unit's 32-bit word has the signs of 32 inputs. Where the last of four bits
  is set, the other three are inverted, and it stands for negating the sum that they name;
- ``TERNARY``, if some are 0 instead: a word flags the positive weights of 16 inputs, and then the negative ones;
- ``DENSE`` otherwise: a row has the weights of one input.

A read may pass the end of a hidden layer's parameters by less than a row, and the next layer's are longer than that.
"""

import itertools

import numpy as np

from evoloom import Array, Life
from evoloom.lanes import LANES, bits, load64, spread, store32, to32, transpose32
from evoloom_plugins.agents.wide import CACHED_WEIGHTS, rows

DENSE, BINARY, TERNARY = range(3)  # the last two are the bits that a weight takes
WORD = 32  # bits
# The columns of a plan, which has a row for each layer. The last four are places in the float32 vector.
INPUTS, UNITS, SOURCE, VALUES, FORM, BIASES, WEIGHTS = range(7)


def plan(sizes: list[int], bias: bool) -> tuple[Array, int]:
    """Where each layer's numbers lie, and the ``Controller.room`` that they need. Each part starts on a cache line.

    ``SOURCE`` is the first of a layer's parameters, and ``VALUES`` holds its inputs, padded with zeros to whole words.
    The output layer is not rewritten, and at its ``WEIGHTS`` lie the tables of ``single``.
    """
    shapes = list(itertools.pairwise(sizes))
    *sources, size = itertools.accumulate((units * (inputs + bias) for inputs, units in shapes), initial=0)
    layers, end = [], 2 * LANES * (rows(size) + 1)
    for (inputs, units), source in zip(shapes, sources, strict=True):
        form = end + LANES * (rows(inputs) + 1)
        weights = form + LANES * (1 + rows(units))
        layers.append((inputs, units, source, end, form, form + LANES, weights))
        end = weights + LANES * LANES * rows(inputs) * rows(units)
    end = weights + LANES * WORD // 4 * rows(max(sizes[:-2]))
    return np.array(layers, np.int64), end // 2 - size - LANES


def words(inputs: int, form: int) -> int:
    """The words that a unit's weights take."""
    return (inputs * form + WORD - 1) // WORD


def _as_bits(parameters: Array, packed: Array, layer: Array, size: float, form: int) -> bool:
    """Write the weights as bits, unless one of them does not fit this form."""
    inputs, source, first = layer[INPUTS], layer[SOURCE], layer[WEIGHTS]
    count, last = words(inputs, form), inputs - LANES
    for unit in range(layer[UNITS]):
        place, start = first + unit // LANES * LANES * count + unit % LANES, source + unit * inputs
        fits = spread(0.0) == 0.0
        for word in range(count):
            at = word * (WORD // form)
            # The last read ends with the unit's last weight, and the bits that it repeats are shifted out.
            low = load64(parameters, start + min(at, last))
            flags = bits(low > 0.0) >> max(at - last, 0)
            if form == BINARY:
                high = load64(parameters, start + min(at + LANES, last))
                fits &= (abs(low) == size) & (abs(high) == size)
                flags |= bits(high > 0.0) >> max(at + LANES - last, 0) << LANES
                flags ^= (flags >> 3 & 0x11111111) * 7
            else:
                fits &= (abs(low) == size) | (low == 0.0)
                flags |= bits(low < 0.0) >> max(at - last, 0) << LANES
            packed[np.uint64(place + word * LANES)] = flags
        if bits(~fits):
            return False
    return True


def _as_rows(parameters: Array, own: Array, layer: Array) -> None:
    inputs, square = layer[INPUTS], layer[WEIGHTS]
    for first in range(0, layer[UNITS], LANES):
        for start in range(0, inputs, LANES):
            for at in range(LANES):
                unit = min(first + at, layer[UNITS] - 1)
                weights = load64(parameters, layer[SOURCE] + unit * inputs + start)
                store32(own, square + at * LANES, to32(weights))
            transpose32(own, square)
            square += LANES * LANES


def pack(life: Life, lane: int, parameters: Array, layers: Array, bias: int, size: float) -> float:
    """Load one life, and return its share of the cache. ``size`` is that of a weight that can become a bit."""
    copy, output = life.parameters.reshape(LANES, -1)[lane], layers[len(layers) - 1, SOURCE]
    for at in range(output, len(parameters)):
        copy[at] = parameters[at]
    own, packed, cached = copy.view(np.float32), copy.view(np.uint32), 8 * (len(parameters) - output)
    for at in range(len(layers) - 1):
        layer = layers[at]
        inputs, units = layer[INPUTS], layer[UNITS]
        for place in range(layer[VALUES], layer[FORM], LANES):
            store32(own, place, to32(spread(0.0)))
        for first in range(0, units, LANES):
            biases = load64(parameters, layer[SOURCE] + units * inputs + first) if bias else spread(0.0)
            store32(own, layer[BIASES] + first, to32(biases))
        if inputs >= WORD and _as_bits(parameters, packed, layer, size, BINARY):
            form = BINARY
        elif inputs >= WORD and _as_bits(parameters, packed, layer, size, TERNARY):
            form = TERNARY
        else:
            form = DENSE
            _as_rows(parameters, own, layer)
        own[layer[FORM]] = form
        cached += 4 * units * (inputs if form == DENSE else words(inputs, form))
    return float(cached / (8 * CACHED_WEIGHTS))
