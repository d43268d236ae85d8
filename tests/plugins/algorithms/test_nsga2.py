import moocore
import numpy as np
import pytest
from deap import base, benchmarks, tools
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from evoloom import Mismatch
from evoloom_plugins.algorithms import crowding, pareto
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


@given(tied_points)
def test_two_objectives_get_the_fronts_and_the_area_that_moocore_gives(values):
    costs, reference = values[:, :2], np.array([3.5, 4.0])
    assert pareto.ranks(costs).tolist() == moocore.pareto_rank(costs).tolist() == ranks(-costs).tolist()
    assert pareto.hypervolume(costs, reference) == pytest.approx(moocore.hypervolume(costs, ref=reference))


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


@given(tied_points, st.integers(1, 30))
def test_once_keeps_what_deap_keeps_in_the_same_order(values, count):
    class Point:
        def __init__(self, row, values):
            self.row, self.fitness = row, fitness(tuple(values))

    fitness = type("Fitness", (base.Fitness,), {"weights": (1.0,) * values.shape[1]})
    points, fronts, chosen = [Point(*pair) for pair in enumerate(values.tolist())], ranks(values), []
    for front in range(fronts.max() + 1) if values.shape[1] == 2 else [None]:  # two objectives: a front at a time
        rivals = [point for point in points if front in (None, fronts[point.row])]
        chosen += tools.selNSGA2(rivals, count - len(chosen), nd="log")
    rows, distances = crowding.at_once(-values, pareto.ranks(-values), count)
    assert list(zip(rows, distances, strict=True)) == [(point.row, point.fitness.crowding_dist) for point in chosen]


@given(tied_points, st.integers(1, 30))
def test_with_ties_survivors_and_front_are_those_of_a_plain_loop(values, count):
    fronts, rows = ranks(values), crowding.stepwise(-values, pareto.ranks(-values), count)[0]
    assert len(set(rows)) == len(rows)
    assert fronts[rows].tolist() == sorted(fronts)[:count]
    best = sorted(set(map(tuple, values[fronts == 0].tolist())), reverse=True)
    assert list(map(tuple, values[pareto.front(-values)].tolist())) == best


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_stepwise_removes_the_most_crowded_point_again_and_again(objectives):
    def distance(point):
        total = 0.0
        for axis in range(objectives):
            line = sorted(costs[left, axis])
            at = line.index(costs[point, axis])
            total += (line[at + 1] - line[at - 1]) / (line[-1] - line[0]) if 0 < at < len(line) - 1 else np.inf
        return total

    costs, left = np.random.default_rng(0).dirichlet(np.ones(objectives), 37), list(range(37))
    while len(left) > 15:
        left.remove(min(left, key=distance))
    rows, distances = crowding.stepwise(costs, np.zeros(37, np.intp), 15)
    assert rows.tolist() == sorted(left, key=distance, reverse=True)
    assert distances == pytest.approx([distance(row) for row in rows])


def test_a_tournament_goes_to_the_dominant_and_then_to_the_less_crowded():
    search = Search(NSGA2(6000, crossover_rate=0, mutation_rate=0, selection="once"), REAL, 1, measures=("a", "b"))
    for measures, distances in ([[0, 0], [1, 1]], [9, 1]), ([[0, 1], [1, 0]], [1, 9]):
        search.state = type(search.state)(np.array([[0.0], [1.0]]), np.array(measures, float), np.array(distances))
        assert search.ask().mean() == pytest.approx(0.75, abs=0.02)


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
