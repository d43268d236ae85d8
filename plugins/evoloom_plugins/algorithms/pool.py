"""Choosing from newcomers and incumbents together."""

import numpy as np

from evoloom import Array

SMALL = 200_000  # bytes that are copied sooner than picked out


def pooled(new: Array, old: Array, rows: Array) -> Array:
    """``np.concatenate([new, old])[rows]``, without copying the rows that are not chosen."""
    if not len(old):
        return new.take(rows, axis=0)
    if new.nbytes < SMALL:
        return np.concatenate([new, old]).take(rows, axis=0)
    chosen, entering = old.take(rows - len(new), axis=0, mode="clip"), rows < len(new)
    chosen[entering] = new[rows[entering]]
    return chosen
