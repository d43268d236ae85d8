"""Discrete genes as the numbers 0, 1, 2, ... of their alleles. ``alleles[numbers]`` is the way back."""

from evoloom import Array


def allele_numbers(genes: Array, alleles: Array) -> Array:
    """Where each gene's value is among the alleles."""
    order = alleles.argsort()
    return order[alleles[order].searchsorted(genes)]
