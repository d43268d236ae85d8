"""The Gaussian of CMA-ES and its update: DEAP's for a full matrix, and ours for a diagonal one.

Symbols follow Hansen (2016), "The CMA evolution strategy: a tutorial". The diagonal update is that of Ros and
Hansen (2008), "A simple modification in CMA-ES achieving linear time and space complexity".
"""

import copy
import functools
import math
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
from deap import cma
from threadpoolctl import ThreadpoolController

from evoloom import Floats

LONGEST_EXCESS = 6.0  # a standard normal vector is this much longer than √genes less than once in 10⁸ draws


class Distribution(NamedTuple):
    mean: Floats
    sigma: float
    matrix: Floats  # C, or only its diagonal
    axes: Floats  # B: the eigenvectors of C in columns, or nothing if C is diagonal
    scales: Floats  # D: the square roots of its eigenvalues
    sigma_path: Floats
    matrix_path: Floats
    updates: int

    @property
    def full(self) -> bool:
        return self.matrix.ndim == 2

    @property
    def deviations(self) -> Floats:
        """The standard deviation of each gene."""
        return self.sigma * (np.sqrt(self.matrix.diagonal()) if self.full else self.scales)

    def steps(self, normal: Floats) -> Floats:
        """σBDz for each row z, which is overwritten."""
        normal *= self.sigma * self.scales
        return _product(normal, self.axes.T) if self.full else normal

    def whitened(self, steps: Floats) -> Floats:
        """The inverse of ``steps``, as a new array."""
        return (_product(steps, self.axes) if self.full else steps) / (self.sigma * self.scales)


class Parent(np.ndarray[Any, Any]):
    """A genome as DEAP's strategy takes it."""

    fitness: int


def sphere(mean: Floats, sigma: float, full: bool) -> Distribution:
    """A distribution that has learned nothing."""
    ones, zeros = np.ones_like(mean), np.zeros_like(mean)
    matrix, axes = (np.eye(len(mean)),) * 2 if full else (ones, np.empty((0, 0)))
    return Distribution(mean, sigma, matrix, axes, ones, zeros, zeros, 0)


def adapt(old: Distribution, parents: Floats, population: int) -> Distribution:
    """The distribution after a generation whose better half is ``parents``, best first, which are overwritten."""
    normal = old.whitened(parents - old.mean)
    # What learning has moved far from the distribution is drawn in, and sigma's growth is capped (Hansen 2011).
    stretch = np.sqrt(np.einsum("ij,ij->i", normal, normal)) / (math.sqrt(len(old.mean)) + LONGEST_EXCESS)
    if (far := stretch > 1).any():
        normal[far] /= stretch[far, None]
        parents[far] = old.mean + old.steps(normal[far])
    constants = _constants(population, len(old.mean))
    new = _adapt_full(old, parents, constants) if old.full else _adapt_diagonal(old, normal, constants)
    return new._replace(sigma=min(new.sigma, math.e * old.sigma)) if far.any() else new


def _adapt_full(old: Distribution, parents: Floats, constants: cma.Strategy) -> Distribution:
    new = copy.copy(constants)
    new.centroid, new.sigma, new.C, new.B, new.diagD, new.ps, new.pc, new.update_count = old
    ranked = list(parents.view(Parent))
    for rank, parent in enumerate(ranked):
        parent.fitness = -rank
    with _one_thread():
        new.update(ranked)
    axes = np.ascontiguousarray(new.B)  # a product's rounding depends on the order in memory
    return Distribution(new.centroid, float(new.sigma), new.C, axes, new.diagD, new.ps, new.pc, new.update_count)


def _adapt_diagonal(old: Distribution, normal: Floats, constants: cma.Strategy) -> Distribution:
    genes, updates = len(old.mean), old.updates + 1
    weights, mu_eff, c_sigma, c_c = constants.weights, constants.mueff, constants.cs, constants.cc
    faster = (genes + 2) / 3  # a diagonal has fewer entries to learn
    c_1 = min(1.0, faster * constants.ccov1)
    c_mu = min(1 - c_1, faster * constants.ccovmu)

    z = np.einsum("i,ij->j", weights, normal)
    y = old.scales * z
    sigma_path = (1 - c_sigma) * old.sigma_path + math.sqrt(c_sigma * (2 - c_sigma) * mu_eff) * z
    length = math.sqrt(np.square(sigma_path).sum()) / constants.chiN
    steady = length / math.sqrt(1 - (1 - c_sigma) ** (2 * updates)) < 1.4 + 2 / (genes + 1)
    matrix_path = (1 - c_c) * old.matrix_path + steady * math.sqrt(c_c * (2 - c_c) * mu_eff) * y
    kept = 1 - c_1 - c_mu + (not steady) * c_1 * c_c * (2 - c_c)
    matrix = old.matrix * (kept + c_mu * np.einsum("i,ij,ij->j", weights, normal, normal)) + c_1 * matrix_path**2
    sigma = old.sigma * math.exp(c_sigma / constants.damps * (length - 1))
    mean = old.mean + old.sigma * y
    return Distribution(mean, sigma, matrix, old.axes, np.sqrt(matrix), sigma_path, matrix_path, updates)


@functools.lru_cache(maxsize=8)
def _constants(population: int, genes: int) -> cma.Strategy:
    """A strategy with its weights and learning rates. Making it at full size would decompose a matrix."""
    strategy = cma.Strategy([0.0], 1.0, lambda_=population)
    strategy.dim = genes
    strategy.chiN = math.sqrt(genes) * (1 - 1 / (4 * genes) + 1 / (21 * genes**2))  # the mean length of z
    strategy.computeParams({})
    return strategy


def _product(left: Floats, right: Floats) -> Floats:
    with _one_thread():
        return left @ right


def _one_thread() -> AbstractContextManager[Any]:
    """BLAS rounds differently with each number of threads."""
    return _pools().limit(limits=1)  # type: ignore[no-any-return]


@functools.cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
