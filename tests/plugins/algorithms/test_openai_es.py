import numpy as np
import pytest
from scipy.stats import rankdata

from evoloom import Block, Layout
from evoloom_plugins.algorithms.openai_es import OpenAIES
from plugins.algorithms.searching import REAL, Search, solve, sphere


def test_each_step_is_that_of_a_plain_loop_over_the_same_noise():
    algorithm = OpenAIES(10, 0.2, 0.05, 0.1, final_sigma=0.05, final_learning_rate=0.01, anneal_generations=8)
    search = Search(algorithm, REAL, 4)
    theta, first, second = search.state.mean, 0.0, 0.0
    for t in range(1, 13):
        done = min(t - 1, 8) / 8
        sigma, rate = 0.2 * 0.25**done, 0.05 * 0.2**done
        search.run(sphere, 1)
        utilities = (rankdata(search.fitness) - 1) / 9 - 0.5
        gradient = sum(u * (x - theta) / sigma for u, x in zip(utilities, search.genomes, strict=True)) / 10
        first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
        theta = theta + rate * (first / (1 - 0.9**t) / (np.sqrt(second / (1 - 0.999**t)) + 1e-8) - 0.1 * theta)
        assert search.state.mean == pytest.approx(theta, abs=1e-12)


@pytest.mark.parametrize("genes", [30, 20_001])
def test_samples_are_mirrored_and_the_odd_one_out_is_the_mean(genes):
    population = 2 * (60_000 // genes) + 1
    search = Search(OpenAIES(population, sigma=0.25), REAL, genes)
    noise = search.ask() - search.state.mean
    ahead, behind = np.split(noise[:-1], 2)
    assert np.allclose(ahead, -behind, atol=1e-15)
    assert not noise[-1].any()
    assert ahead.std() == pytest.approx(0.25, rel=0.02)
    assert len(np.unique(ahead, axis=0)) == len(ahead)


def test_it_finds_the_optimum_of_a_sphere():
    algorithm = OpenAIES(weight_decay=0, final_sigma=1e-3, final_learning_rate=1e-3)
    assert solve(algorithm, REAL, {"generations": 300}, function=sphere, size=50, batched=True).best_fitness > -1e-4


def test_a_plateau_moves_the_mean_only_by_decay():
    search = Search(OpenAIES(learning_rate=0.1, weight_decay=0.5), REAL, 10)
    before = search.state.mean
    assert search.run(lambda genomes: np.ones(64), 3).state.mean == pytest.approx(before * 0.95**3)


def test_only_bounded_genes_start_anywhere_and_stop_at_their_bounds():
    search = Search(OpenAIES(), REAL, Layout([Block("held", (20,), bounded=True), Block("free", (20,))]))
    held, free = np.split(np.abs(search.state.mean), 2)
    assert free.max() <= 0.1 < 0.5 < held.max()
    held, free = np.split(search.run(lambda genomes: genomes.sum(axis=1), 60).state.mean, 2)
    assert held.max() == 1 < free.min()
