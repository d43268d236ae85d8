import numpy as np
import pytest
from deap import benchmarks

import evoloom
from evoloom import EvoloomError, Experiment, Stop
from evoloom_plugins.algorithms.es import ES
from evoloom_plugins.encodings.real import Real
from evoloom_plugins.environments.function import Function
from support import bits, run


def optimise(function, minimise=None, **settings):
    parts = {"environment": Function(function, size=3, **settings), "encoding": Real(0.05)}
    algorithm = ES(population=20, mutation_rate=0.5)
    return evoloom.run(Experiment(**parts, algorithm=algorithm, minimise=minimise, stop=Stop(generations=80)))


@pytest.mark.parametrize("name", ["rastrigin", "rosenbrock"])
def test_standard_functions_are_deaps_and_are_minimised(name):
    result = optimise(name)
    assert result.minimise
    assert result.best_fitness == pytest.approx(getattr(benchmarks, name)(result.blocks["x"])[0])
    assert result.best_fitness < result.history["best"][0]


@pytest.mark.parametrize(("name", "values"), [("OneMax", [3, 3, 4]), ("leading_ones", [2, 0, 4])])
def test_bit_functions(name, values):
    vectors = np.array([[1, 1, -1, 1], [-1, 1, 1, 1], [1, 1, 1, 1]], float)
    assert Function(name, size=4).task().evaluate(vectors, 0).ravel().tolist() == values


def test_plain_and_batched_functions_give_the_same_run():
    plain = optimise(lambda x: abs(x - 0.5).max(), minimise=True)
    batched = optimise(lambda x: abs(x - 0.5).max(axis=1), minimise=True, batched=True)
    assert bits(plain) == bits(batched)
    assert plain.blocks["x"] == pytest.approx(0.5, abs=0.02)


def test_vectors_stay_within_their_bounds():
    assert optimise(np.sum, low=2, high=3).blocks["x"].tolist() == [3, 3, 3]


def test_no_agent_need_be_named():
    result = run("environment=function environment.size=20 stop.fitness=20")
    assert (result.config["agent"], result.best_fitness, result.stopped_by) == (None, 20, "fitness")


def test_a_result_of_the_wrong_shape_is_explained():
    with pytest.raises(EvoloomError, match=r"environment\.batched"):
        optimise(np.sum, batched=True)
