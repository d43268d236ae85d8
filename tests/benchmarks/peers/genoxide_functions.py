"""genoxide's algorithms on batched NumPy functions, each beside the evoloom settings that do the same work.

Where genoxide can do the work in several ways, all are timed and the fastest counts.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import genoxide as gx
import numpy as np


class Case(NamedTuple):
    function: Callable
    evaluations: int
    line: str  # evoloom's overrides
    settings: dict  # of its `Function`
    peers: list  # each makes genoxide's algorithm from a seed


def onemax(x):
    return x.view(np.uint8).sum(axis=1, dtype=np.uint16)


def rosenbrock(x):
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1)


def zdt1(x):
    g = 1 + 9 * x[:, 1:].mean(axis=1)
    return np.column_stack([x[:, 0], g - np.sqrt(x[:, 0] * g)])


def _ga(bits, population):
    operators = {"select": gx.Tournament(2), "crossover": gx.UniformCrossover(), "population_size": population}
    flips = gx.BitFlip(rate=1 / bits), gx.BitFlip(count=1)
    peers = [functools.partial(gx.Ga, gx.Binary(bits), mutation=flip, **operators) for flip in flips]
    line = f"encoding=sign algorithm=elitist_ga algorithm.population={population}"
    return Case(onemax, 50_000, line, {"size": bits, "bits": True}, peers)


def _valley(size, evaluations, line, peer, **options):
    peer = functools.partial(peer, gx.Real((-5, 5), length=size), objective="minimize", **options)
    settings = {"size": size, "low": -5, "high": 5}
    return Case(rosenbrock, evaluations, f"minimise=true encoding=real {line}", settings, [peer])


def _cma_es(size, evaluations):
    """Both adapt a full covariance matrix, with the usual population."""
    population = 4 + int(3 * np.log(size))
    line = f"algorithm=cma_es algorithm.population={population} algorithm.covariance=full"
    return _valley(size, evaluations, line, gx.Cmaes, population_size=population, covariance="full")


def _nsga2():
    operators = {"crossover": gx.SimulatedBinaryCrossover(15), "mutation": gx.PolynomialMutation(20, rate=1 / 30)}
    make = functools.partial(gx.Nsga2, gx.Real((0, 1), length=30), objectives=["minimize"] * 2, population_size=100)
    peers = [functools.partial(make, eliminate_duplicates=distinct, **operators) for distinct in (True, False)]
    settings = {"size": 30, "low": 0, "high": 1, "measures": ["f1", "f2"]}
    return Case(zdt1, 50_000, "minimise=true encoding=real algorithm=nsga2 algorithm.population=100", settings, peers)


CASES = {
    "GA, 1,000 bits, 100 individuals": _ga(1000, 100),
    "GA, 1,500 bits, 120 individuals": _ga(1500, 120),
    "`de`, 30 dimensions, 100 individuals": _valley(
        30, 100_000, "algorithm=de algorithm.population=100", gx.De, population_size=100
    ),
    "`nsga2`, 30 dimensions, 100 individuals": _nsga2(),
    "`cma_es`, 100 dimensions": _cma_es(100, 20_000),
    "`cma_es`, 10 dimensions": _cma_es(10, 4000),  # it converges soon after
}


def run(case, peer, seed):
    """Nothing, in place of a fitness, and the evaluations made."""
    return None, peer(seed=seed).run(case.function, batch=True, evaluations=case.evaluations).evaluations
