import numpy as np
import pytest
from deap import base, benchmarks, tools
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from evoloom import EvoloomError, Mismatch
from evoloom_plugins.algorithms import pareto
from evoloom_plugins.algorithms.nsga2 import NSGA2
from plugins.algorithms.searching import REAL, SIGN, Search, leadingones, onemax, solve
from support import run

tied_points = arrays(
    float, st.tuples(st.integers(1, 30), st.integers(2, 4)), elements=st.integers(0, 4), fill=st.nothing()
)


def ranks(values):
    """Each point's front, by peeling off those that none of the rest dominates."""
    found, left, number = np.zeros(len(values), int), set(range(len(values))), 0
    dominates = (values[:, None] >= values).all(axis=2) & (values[:, None] > values).any(axis=2)
    while left:
        front = {point for point in left if not any(dominates[other, point] for other in left)}
        found[list(front)], left, number = number, left - front, number + 1
    return found


def test_it_finds_the_known_front_of_zdt1():
    problem = {"function": benchmarks.zdt1, "size": 10, "low": 0, "high": 1, "measures": ["f1", "f2"]}
    archive = solve(NSGA2(60, ["f1", "-f2"]), REAL, {"generations": 150}, minimise=True, **problem).archive
    first, second = archive.measures.T
    assert archive.axes == ("f1", "f2")
    assert np.abs(second - (1 - np.sqrt(first))).mean() < 0.005
    assert 0 < np.diff([-1e-9, *first, 1 + 1e-9]).min() < np.diff([0, *first, 1]).max() < 0.08


def test_it_finds_the_whole_front_of_leading_ones_and_trailing_zeros():
    search = Search(NSGA2(44), SIGN, 10, measures=("ones", "zeros"))
    search.run(lambda x: np.column_stack([leadingones(x), leadingones(-x[:, ::-1])]), 150)
    assert search.archive().measures.tolist() == [[ones, 10 - ones] for ones in range(10, -1, -1)]
    assert onemax(search.archive().genomes).tolist() == list(range(10, -1, -1))


@pytest.mark.parametrize("objectives", [2, 3])
def test_survivors_are_those_of_deaps_standard_sort(objectives):
    class Point:
        def __init__(self, row, values):
            self.row, self.fitness = row, fitness(tuple(values))

    fitness = type("Fitness", (base.Fitness,), {"weights": (1.0,) * objectives})
    values = np.random.default_rng(0).random((200, objectives))
    chosen = tools.selNSGA2([Point(*pair) for pair in enumerate(values)], 100)
    rows, crowding = pareto.survive(values, 100)
    assert dict(zip(rows, crowding, strict=True)) == {point.row: point.fitness.crowding_dist for point in chosen}


@given(tied_points, st.integers(1, 30))
def test_with_ties_survivors_and_front_are_those_of_a_plain_loop(values, count):
    fronts, rows = ranks(values), pareto.survive(values, count)[0]
    assert len(set(rows)) == len(rows)
    assert sorted(fronts[rows]) == sorted(fronts)[:count]
    best = sorted(set(map(tuple, values[fronts == 0].tolist())), reverse=True)
    assert list(map(tuple, values[pareto.front(values)].tolist())) == best


def test_a_tournament_goes_to_the_dominant_and_then_to_the_less_crowded():
    search = Search(NSGA2(6000, crossover_rate=0, mutation_rate=0), REAL, 1, measures=("a", "b"))
    for measures, crowding in ([[0, 0], [1, 1]], [9, 1]), ([[0, 1], [1, 0]], [1, 9]):
        search.state = type(search.state)(np.array([[0.0], [1.0]]), np.array(measures, float), np.array(crowding))
        assert search.ask().mean() == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize(
    ("objectives", "kept"),
    [([], [1, 0, 0]), (["a", "b"], [1, 1, 0]), (["-a", "+c"], [0, 0, 1]), (["c", "-b", "+a"], [1, 0, 0])],
)
def test_costs_are_minimised_unless_a_sign_says_otherwise(objectives, kept):
    corners = np.array([[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)])
    search = Search(NSGA2(8, objectives), REAL, 2, measures=("a", "b", "c"), costs=("c",))
    archive = search.tell(search.ask(), corners).archive()
    used = ["abc".index(name) for name in archive.axes]
    assert archive.axes == tuple(name[-1] for name in objectives or "ac")
    assert archive.measures[:, used].tolist() == [[kept[column] for column in used]]


def test_a_genome_with_a_nan_objective_or_fitness_never_survives():
    search = Search(NSGA2(4, ["b", "c"]), REAL, 2, measures=("a", "b", "c"))
    assert search.tell(search.ask(), np.full((4, 3), np.nan)).archive() is None
    search.tell(search.ask(), [[np.nan, 9, 9], [1, np.nan, 9], [1, 9, np.inf], [1, 2, 3]])
    assert search.state.measures.tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    ("objectives", "message"),
    [(["a"], "two or more"), (["a", "-a"], "twice"), (["a", "efort"], "Did you mean effort")],
)
def test_bad_objectives_are_refused(objectives, message):
    with pytest.raises(EvoloomError, match=message):
        Search(NSGA2(objectives=objectives), REAL, 2, measures=("a", "effort"))


def test_a_lone_measure_is_refused_in_the_environments_name():
    with pytest.raises(Mismatch, match="nsga2 needs a measure besides the fitness; function gives only value"):
        run("environment=function algorithm=nsga2")


def test_the_acrobot_experiment_trades_height_for_effort():
    result = run("experiment=acrobot_front stop.generations=30")
    height, effort = (result.archive.measures[:, list(result.measures).index(name)] for name in ("height", "effort"))
    assert len(height) > 10
    assert height[0] == result.best_fitness
    assert (np.diff(height) < 0).all()
    assert (np.diff(effort) < 0).all()
