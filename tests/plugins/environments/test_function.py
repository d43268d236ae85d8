import numpy as np
import pytest
from deap import benchmarks, tools

import evoloom
from evoloom import EvoloomError, Experiment, Stop
from evoloom_plugins.algorithms.es import ES
from evoloom_plugins.encodings.real import Real
from evoloom_plugins.environments.function import Function
from support import bits, experiment, run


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


def solve(function, evaluations=2000, **settings):
    environment = Function(function, **settings)
    return evoloom.run(Experiment(environment=environment, minimise=True, stop=Stop(evaluations=evaluations)))


def test_each_number_has_its_own_bounds_or_none():
    low, high = [0, 2, -np.inf, 1, -np.inf], [1, 2, np.inf, np.inf, -3]
    seen = []
    result = solve(lambda x: seen.append(x) or ((x - [5, 5, -400, 0, -50]) ** 2).sum(), 4000, low=low, high=high)
    assert result.solution == pytest.approx([1, 2, -400, 1, -50], abs=1e-3)
    assert (np.array(seen) >= low).all() and (np.array(seen) <= high).all()


def test_only_the_edge_of_a_default_box_is_pointed_out():
    def lines(x, **bounds):
        return Function(None, size=2, **bounds).task().describe(np.array(x, float))

    assert "1 of 2 numbers are on the edge" in lines([1, 0.5])["bounds"]
    assert lines([0.9, 0.5]) == {"solution": "[0.9, 0.5]"}
    assert "bounds" not in lines([1, -1], low=-1, high=1)
    assert "bounds" not in lines([0, 0.5], low=0)


@pytest.mark.parametrize(
    ("function", "batched"),
    [
        (lambda x: (x[0], x[1], x[2]), False),
        (lambda x: (x[0], x[1:]), False),
        (lambda x: x, False),
        (lambda x: {"b": x[2], "value": x[0], "a": x[1], "note": "unused"}, False),
        (lambda x: x, True),
        (lambda x: x.tolist(), True),
        (lambda x: (x[:, 0], x[:, 1], x[:, 2]), True),
        (lambda x: (x[:, 0], x[:, 1:]), True),
        (lambda x: {"b": x[:, 2], "value": x[:, 0], "a": x[:, 1].tolist()}, True),
    ],
)
@pytest.mark.parametrize("count", [1, 3, 4])
def test_every_form_of_result_reads_alike(function, batched, count):
    task = Function(function, size=3, constraints=["a", "b"], batched=batched).task()
    vectors = np.arange(3.0 * count).reshape(count, 3)
    assert task.measures == ("value", "a", "b")
    assert task.evaluate(vectors, 0).tolist() == vectors.tolist()


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    ("result", "words"),
    [
        (None, "lack a `return`"),
        ("1.5", "must give numbers"),
        ({"loss": 1}, r"measures=\[loss\]"),
        ((1, 2), "1 number"),
    ],
)
def test_a_result_that_is_no_score_is_explained(result, words, batched):
    with pytest.raises(EvoloomError, match=words):
        optimise(lambda x: result, batched=batched)


@pytest.mark.parametrize(("batched", "size"), [(False, 3), (True, 3), (True, 10_000)])
def test_a_function_may_change_its_argument(batched, size):
    def spoil(x):
        x += 1
        return x.sum(axis=-1)

    for function in (spoil, lambda x: spoil(x) if x.any() else x.sum(axis=-1) + size):
        evaluate = Function(function, size=size, batched=batched).task().evaluate
        for value in (0, 0, 1, 1):
            vectors = np.full((4, size), float(value))
            assert evaluate(vectors, 0).ravel().tolist() == [size * (value + 1)] * 4
            assert (vectors == value).all()


@pytest.mark.parametrize("minimise", [False, True])
@pytest.mark.parametrize("kind", ["delta", "closest"])
def test_deaps_penalties_push_toward_the_feasible(kind, minimise):
    sign = -1 if minimise else 1
    penalty = {
        "delta": tools.DeltaPenalty(lambda x: x[0] < -0.99, sign * -100, lambda x: x[0] + 1),
        "closest": tools.ClosestValidPenalty(lambda x: x[0] < -0.99, lambda x: [-1], 5, lambda f, x: x[0] - f[0]),
    }[kind]
    assert -0.992 < optimise(penalty(lambda x: (sign * x[0],)), minimise).solution[0] < -0.99


def test_a_feasible_solution_beats_a_better_one():
    result = solve(lambda x: (x.sum(), (x**2).sum() - 0.5), size=2, constraints=["disc"])
    assert result.measures["disc"] <= 0
    assert result.solution == pytest.approx([-0.5, -0.5], abs=1e-2)


@pytest.mark.parametrize(
    ("words", "encoding", "algorithm"),
    [
        ("", "sign", "elitist_ga"),
        ("environment.function=leadingones", "sign", "elitist_ga"),
        ("environment.function=rastrigin", "real", "cma_es"),
        ("environment.function=rastrigin algorithm=es", "real", "es"),
        ("environment.function=rastrigin algorithm=pbil", "byte", "pbil"),
        ("environment.function=rastrigin encoding=sign", "sign", "elitist_ga"),
        ("environment.function=rastrigin encoding=byte", "byte", "elitist_ga"),
        ("environment.function=math:prod environment.low=-inf environment.high=[1,inf]", "real", "cma_es"),
        ("environment.function=math:prod environment.constraints=[g]", "real", "cma_es"),
        ("environment.function=math:prod environment.measures=[a,b]", "real", "nsga2"),
        ("environment.function=math:prod environment.variables={t:{permutation:5}}", "permutation", "ga"),
        ("environment.function=math:prod environment.variables={t:{permutation:5}} algorithm=de", "real", "de"),
        ("environment.function=math:prod environment.variables={n:{low:1,high:5,integer:true}}", "real", "de"),
    ],
)
def test_what_is_unnamed_suits_the_function(words, encoding, algorithm):
    chosen = experiment(f"environment=function {words}")
    assert (chosen.name("encoding"), chosen.name("algorithm")) == (encoding, algorithm)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"low": [0, 0], "size": 3}, "low gives 2 and environment.size gives 3"),
        ({"low": [0, 3], "high": 2}, "at index 1"),
        ({"low": 0, "variables": {"a": {"permutation": 2}}}, "its own range"),
        ({"measures": ["cost", "g1", "g2"], "constraints": ["g1", "g22"]}, "Did you mean g2"),
        ({"measures": ["a", "a"]}, "twice"),
    ],
)
def test_settings_that_disagree_are_refused(settings, words):
    with pytest.raises(EvoloomError, match=words):
        Function(None, **settings).task()


@pytest.mark.parametrize("batched", [False, True])
def test_bits_come_as_booleans_and_solve_a_knapsack(batched):
    weights, values = np.random.default_rng(0).integers(1, 20, (2, 14))

    def pack(taken):
        assert taken.dtype == bool
        return taken @ values, taken @ weights - 50

    every = (np.arange(2**14)[:, None] >> np.arange(14) & 1).astype(bool)
    problem = Function(pack, size=14, bits=True, batched=batched, measures=["value"], constraints=["excess"])
    found = evoloom.run(Experiment(environment=problem))
    assert found.best_fitness == found.solution @ values == (every @ values)[every @ weights <= 50].max()
    again = evoloom.run(Experiment(environment=problem, start=found.solution, stop=Stop(generations=1)))
    assert again.best_fitness == found.best_fitness


def test_a_batched_function_gets_its_own_floats_from_sign_genes():
    def spoil(x):
        assert x.dtype == float
        x *= 100
        return x.sum(axis=1) / 100

    found = evoloom.run(Experiment(environment=Function(spoil, size=30, batched=True), encoding="sign"))
    assert found.solution.tolist() == found.champion.genome.tolist() == [1] * 30


def test_bits_have_no_range():
    with pytest.raises(EvoloomError, match=r"Leave out environment\.low"):
        Function(sum, bits=True, low=0).task()
    with pytest.raises(EvoloomError, match="Name your own function"):
        Function("onemax", bits=True).task()


@pytest.mark.parametrize("encoding", ["sign", "real"])
def test_an_archive_holds_bits_as_the_function_gets_them(encoding, tmp_path):
    def pack(taken):
        return taken @ np.arange(9), -taken.sum()

    problem = Function(pack, size=9, bits=True, measures=["value", "lightness"])
    point = Experiment(environment=problem, encoding=encoding, stop=Stop(generations=5))
    for found in (evoloom.run(point), evoloom.sweep([point], out=tmp_path, workers=1)[0]):
        assert found.archive.solutions.dtype == bool
        assert [list(pack(row)) for row in found.archive.solutions] == found.archive.measures.tolist()
