import numpy as np
from scipy.stats import binom

from evoloom_plugins.algorithms.random_search import RandomSearch
from plugins.algorithms.searching import SIGN, agree, solve


def test_its_best_on_onemax_is_the_largest_of_so_many_binomials():
    def expected(evaluations):
        return (1 - binom.cdf(np.arange(50), 50, 0.5) ** evaluations).sum()

    best = [solve(RandomSearch(15), SIGN, {"generations": 8}, seed, size=50).best_fitness for seed in range(150)]
    assert agree(best, expected(120))
    assert not agree(best, expected(60))
