import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kstest, rankdata

from evoloom_plugins.algorithms.gaussian import centred_ranks, fill_normal


def test_draws_are_standard_normal_and_independent():
    draws = fill_normal(np.full((100_001, 5), np.nan), np.random.default_rng(0))
    assert kstest(draws.ravel(), "norm").pvalue > 0.001
    assert np.cov(draws.T) == pytest.approx(np.eye(5), abs=0.015)
    assert (draws**4).mean() == pytest.approx(3, abs=0.05)


@given(st.lists(st.sampled_from([-np.inf, -1.0, 0.0, 0.5, 1e300]), min_size=2))
def test_ranks_are_scipys(fitness):
    assert centred_ranks(np.array(fitness)) == pytest.approx((rankdata(fitness) - 1) / (len(fitness) - 1) - 0.5)
