"""An exact short cut through one hidden layer whose weights are all ±1.

tanh is odd, so a unit with weights s and bias b gives b·tanh(b s·x + 1). Over n inputs there are only 2^n such
kinds of unit, and a layer of any width is a sum of them with one coefficient each. Further,
tanh(z) = 1 − 2 / (exp(2z) + 1), and each kind's exp(2z) is a product of n + 1 shared exponentials.

Each life is folded or not by its own weights alone, so its bits never depend on its neighbours.
From row ``first``, memory holds: whether the life is folded; a table of products; and, for each output,
a constant and the coefficients.
"""

import numpy as np

from evoloom import Array, Channels, Life
from evoloom.lanes import count, fma, gather, load, scatter, spread, store, where
from evoloom.maths import exp

MAX_INPUTS = 8
MAX_REACH = 80.0  # of the sum of |x|, so that the product of four exp(2z) is finite; scaled inputs keep within it


def rows(sizes: list[int], observations: Channels, scaled: bool) -> int:
    """The memory rows that folding needs, or 0 if it does not apply or would not pay."""
    reach = np.maximum(-observations.low, observations.high).sum()
    if (
        len(sizes) != 3
        or observations.levels.any()
        or not 2 <= sizes[0] <= MAX_INPUTS
        or not (scaled or reach <= MAX_REACH)
    ):
        return 0
    inputs, hidden, outputs = sizes
    kinds = 1 << inputs
    if 4 * kinds * outputs + 20 * inputs > hidden * (inputs + outputs + 25):  # instructions, roughly
        return 0
    return 1 + kinds // 4 + outputs * (kinds + 1)


def fold(life: Life, sizes: Array, first: int) -> None:
    """Sum the output weights of each kind of unit."""
    parameters, memory = life.parameters, life.memory
    inputs, hidden, outputs = sizes[0], sizes[1], sizes[2]
    kinds, biases = 1 << inputs, hidden * inputs
    binary = spread(0.0) == 0.0
    for row in range(biases + hidden):
        binary &= abs(load(parameters, row)) == 1.0
        if not count(binary):
            return
    store(memory, first, where(binary, 1.0, 0.0))
    for output in range(outputs):
        constant = first + 1 + kinds // 4 + output * (kinds + 1)
        total = load(parameters, biases + hidden + outputs * hidden + output)
        for unit in range(hidden):
            bias, kind = load(parameters, biases + unit), spread(0.0)
            for row in range(inputs):
                kind += where(load(parameters, unit * inputs + row) == bias, 1 << row, 0)
            coefficient = bias * load(parameters, biases + hidden + output * hidden + unit)
            scatter(memory, kind, constant + 1, gather(memory, kind, constant + 1) + coefficient)
            total += coefficient
        store(memory, constant, total)


def forward(life: Life, sizes: Array, first: int, outputs_row: int) -> None:
    """Write the output layer's sums, in the lanes that are folded."""
    memory, x = life.memory, life.observation
    products, groups = first + 1, 1 << (sizes[0] - 2)
    total = load(x, 0) + load(x, 1)
    store(memory, products, 1.0)
    for row in range(2, sizes[0]):
        total += load(x, row)
        factor, filled = exp(4.0 * load(x, row)), 1 << (row - 2)
        for at in range(products, products + filled):
            store(memory, at + filled, load(memory, at) * factor)
    # The four kinds of a group differ in their first two signs, and share one division.
    e0, second = exp(fma(total, -2.0, 2.0)), exp(4.0 * load(x, 1))
    e1 = e0 * exp(4.0 * load(x, 0))
    e2, e3 = e0 * second, e1 * second
    for output in range(sizes[2]):
        constant = products + groups + output * (4 * groups + 1)
        total = spread(0.0)
        for group in range(groups):
            product, at = load(memory, products + group), constant + 1 + 4 * group
            d0, d1, d2, d3 = (
                fma(e0, product, 1.0),
                fma(e1, product, 1.0),
                fma(e2, product, 1.0),
                fma(e3, product, 1.0),
            )
            n01, d01 = fma(load(memory, at), d1, load(memory, at + 1) * d0), d0 * d1
            n23, d23 = fma(load(memory, at + 2), d3, load(memory, at + 3) * d2), d2 * d3
            total += fma(n01, d23, n23 * d01) / (d01 * d23)
        summed = fma(total, -2.0, load(memory, constant))
        store(
            memory, outputs_row + output, where(load(memory, first) > 0.0, summed, load(memory, outputs_row + output))
        )
