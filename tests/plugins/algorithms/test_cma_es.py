import numpy as np
import pytest
from deap import cma

from evoloom_plugins.algorithms.cma_es import CMAES
from plugins.algorithms.searching import REAL, Bits, Search, agree, repeated, solve, sphere

pytestmark = pytest.mark.filterwarnings("error")
both_matrices = pytest.mark.parametrize("covariance", ["full", "diagonal"])


def ellipsoid(genomes):
    return -(genomes**2 * np.logspace(0, 6, genomes.shape[1])).sum(axis=1)


def scored(genomes, function):
    individuals = [Bits(genome) for genome in genomes]
    for individual, value in zip(individuals, function(np.array(genomes)), strict=True):
        individual.fitness.values = (value,)
    return individuals


def test_the_full_update_is_that_of_one_lasting_deap_strategy():
    search = Search(CMAES(11), REAL, 6)
    strategy = cma.Strategy(search.state.mean, 0.5, lambda_=11)
    for _ in range(40):
        strategy.update(scored(search.run(ellipsoid, 1).genomes, ellipsoid))
    assert search.state.sigma == pytest.approx(strategy.sigma, rel=1e-9)
    assert search.state.mean == pytest.approx(strategy.centroid, rel=1e-9)
    assert search.state.matrix == pytest.approx(strategy.C, rel=1e-9)


def test_it_needs_as_many_evaluations_as_deap_on_an_ellipsoid():
    def deaps():
        strategy = cma.Strategy(np.random.uniform(-0.1, 0.1, 5), 0.5, lambda_=12)
        while ellipsoid(np.array(genomes := strategy.generate(list))).max() < -1e-8:
            strategy.update(scored(genomes, ellipsoid))
        return 12 * (strategy.update_count + 1)

    ours = [Search(CMAES(12), REAL, 5, seed).time_to(ellipsoid, -1e-8) for seed in range(15)]
    assert agree(ours, reference := repeated(deaps, 15))
    assert not agree(ours, 1.15 * np.array(reference))


def test_it_finds_the_optimum_of_rosenbrock():
    run = solve(CMAES(16), REAL, {"evaluations": 30_000, "fitness": 1e-10}, function="rosenbrock", size=10)
    assert run.blocks["x"] == pytest.approx(np.ones(10), abs=1e-4)


def test_the_diagonal_update_is_deaps_at_the_faster_rates_with_the_rest_of_the_matrix_dropped():
    search = Search(CMAES(11, covariance="diagonal"), REAL, 8)
    strategy = cma.Strategy(search.state.mean, 0.5, lambda_=11)
    strategy.ccov1, strategy.ccovmu = strategy.ccov1 * 10 / 3, strategy.ccovmu * 10 / 3
    for _ in range(60):
        strategy.update(scored(search.run(ellipsoid, 1).genomes, ellipsoid))
        variances = strategy.C.diagonal()
        strategy.C, strategy.B, strategy.diagD = np.diag(variances), np.eye(8), np.sqrt(variances)
    assert search.state.sigma == pytest.approx(strategy.sigma, rel=1e-8)
    assert search.state.mean == pytest.approx(strategy.centroid, rel=1e-8)
    assert search.state.matrix == pytest.approx(variances, rel=1e-8)


def test_the_diagonal_wins_on_a_separable_ellipsoid_and_loses_on_a_turned_one():
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(10, 10)))[0]

    def best(covariance, function, generations):
        return Search(CMAES(12, covariance=covariance), REAL, 10).run(function, generations).fitness.max()

    assert best("diagonal", ellipsoid, 250) > -1e-8 > -1e-3 > best("full", ellipsoid, 250)
    turned = [best(covariance, lambda x: ellipsoid((x - 1) @ turn), 600) for covariance in ("full", "diagonal")]
    assert turned[0] > -1e-8 > -1e-3 > turned[1]


@pytest.mark.parametrize(("genes", "shape"), [(200, (200, 200)), (201, (201,))])
def test_the_matrix_is_full_up_to_200_genes(genes, shape):
    assert Search(CMAES(), REAL, genes).state.matrix.shape == shape
    assert CMAES(covariance="full").memory(genes) > 3 * 8 * genes**2


@both_matrices
def test_it_finds_an_optimum_on_and_near_the_bounds(covariance):
    centre = np.tile([2, -1.5, 0.99, 0.3], 3)
    least = ((centre - centre.clip(-1, 1)) ** 2).sum()
    function = {"function": lambda x: least - ((x - centre) ** 2).sum(axis=1), "size": 12, "batched": True}
    run = solve(CMAES(16, covariance=covariance), REAL, {"evaluations": 8000, "fitness": -1e-9}, **function)
    assert run.blocks["x"] == pytest.approx(centre.clip(-1, 1), abs=1e-4)


@both_matrices
@pytest.mark.parametrize(
    "function",
    [sphere, lambda x: 1 + sphere(x), lambda x: x[:, 0], lambda x: -((x[:, 0] - x[:, -1]) ** 2)],
    ids=["converged", "rounded flat", "no optimum", "a valley without end"],
)
def test_a_spent_distribution_starts_again(covariance, function):
    search = Search(CMAES(40, covariance=covariance), REAL, 2)
    while search.run(function, 1).state.updates:
        assert search.context.generation < 2000
        assert np.isfinite(search.genomes).all()
    assert search.context.generation > 10
    assert search.state.sigma == 0.5


@both_matrices
def test_where_scores_vary_it_stays_at_what_it_has_found(covariance):
    search = Search(CMAES(12, covariance=covariance), REAL, 2, noisy=True).run(sphere, 50)
    assert min(search.run(sphere, 1).fitness.max() for _ in range(200)) > -1e-8
    assert search.state.updates < 200


@both_matrices
def test_genomes_that_learning_has_moved_far_draw_it_along_without_blowing_it_up(covariance):
    search = Search(CMAES(100, covariance=covariance), REAL, 3)
    genomes = search.tell(learned := search.ask() + 1e4, sphere(learned)).ask()
    assert search.state.mean.min() > 1
    assert genomes.std() < 100


@both_matrices
def test_weight_decay_moves_the_optimum_as_ridge_regression_does(covariance):
    search = Search(CMAES(12, covariance=covariance, weight_decay=8), REAL, 4).run(sphere, 60)
    assert search.state.mean == pytest.approx(np.full(4, 0.3 / (1 + 8 / 4)), abs=1e-3)
