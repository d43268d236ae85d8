"""Choosing from newcomers and incumbents together."""

import numpy as np

from evoloom import Array, stacked

SMALL = 200_000  # bytes below which copying every row is quicker than picking some out
LONG = 4096  # bytes of a row, from which a loop over the rows is quicker than copying some twice


def pooled(first: Array, second: Array, rows: Array) -> Array:
    """``stacked([first, second])[rows]``, without copying the rows that are not chosen."""
    if not len(second):
        return first.take(rows, axis=0)
    if first.shape[1:] != second.shape[1:]:
        return stacked([first, second]).take(rows, axis=0)
    if first.nbytes + second.nbytes < SMALL:
        return np.concatenate([first, second]).take(rows, axis=0)
    if first.strides[0] >= LONG and len(rows):
        return np.array([first[row] if row < len(first) else second[row - len(first)] for row in rows.tolist()])
    chosen, from_first = second.take(rows - len(first), axis=0, mode="clip"), rows < len(first)
    chosen[from_first] = first[rows[from_first]]
    return chosen
