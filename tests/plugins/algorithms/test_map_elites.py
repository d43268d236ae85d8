import math

import numpy as np
import pytest

from evoloom import EvoloomError
from evoloom_plugins.algorithms.map_elites import MAPElites
from plugins.algorithms.searching import REAL, SIGN, Search, leadingones, onemax
from support import run

MEASURES = ("value", "x", "y")


def test_it_finds_the_known_optimum_of_every_cell():
    search = Search(MAPElites(cells=17, ranges=[[-0.5, 16.5]]), SIGN, 16, measures=("leading", "ones"))
    archive = search.run(lambda x: np.column_stack([leadingones(x), onemax(x)]), 300).archive()
    assert archive.axes == ("ones",)
    assert archive.edges.tolist() == [(np.arange(18) - 0.5).tolist()]
    assert archive.genomes.tolist() == [[1] * ones + [-1] * (16 - ones) for ones in range(17)]


def test_the_grid_is_that_of_a_plain_loop_over_all_that_was_scored():
    search = Search(MAPElites(15, cells=4, ranges=[[0, 4], [-8, 8]]), REAL, 3, measures=MEASURES)
    rng, elites = np.random.default_rng(0), {}
    for _ in range(12):
        measures = rng.uniform([0, -1, -12], [1, 5, 12], (15, 3))
        measures[rng.random((15, 3)) < 0.1] = np.nan
        search.tell(search.ask(), measures)
        for genome, (value, x, y) in zip(search.genomes.tolist(), measures.tolist(), strict=True):
            if not math.isnan(value + x + y):
                cell = min(max(math.floor(x), 0), 3), min(max(math.floor(y / 4) + 2, 0), 3)
                elites[cell] = max(elites.get(cell, []), [value, x, y, *genome])
        archive = search.archive()
        assert np.hstack([archive.measures, archive.genomes]).tolist() == [elites[cell] for cell in sorted(elites)]


def test_ranges_are_fixed_by_the_first_generation_with_a_valid_genome():
    search = Search(MAPElites(2, ["x", "y", "z"], cells=2), REAL, 3, measures=(*MEASURES, "z"))
    assert search.tell(search.ask(), np.full((2, 4), np.nan)).archive() is None
    search.tell(search.ask(), [[0, 1, -4, 3], [0, 9, 4, 3]]).tell(search.ask(), [[1, 99, 99, 99]] * 2)
    assert search.archive().edges.tolist() == [[0, 5.5, 11], [-6, 0, 6], [0, 3, 6]]


@pytest.mark.parametrize(
    ("measures", "axes"),
    [
        (("height", "return", "steps", "speed", "lean", "effort"), ("effort", "speed")),
        (("return", "steps", "optimum", "share"), ("steps",)),
        (("steps", "return"), ("return",)),
    ],
)
def test_default_axes_are_the_environments_own_measures_if_it_has_any(measures, axes):
    search = Search(MAPElites(2), REAL, 3, measures=measures, costs=("effort",))
    assert search.tell(search.ask(), np.ones((2, len(measures)))).archive().axes == axes


def test_where_scores_vary_every_elite_is_scored_again_in_turn():
    search = Search(MAPElites(10, ["x"], [[-1, 1]]), REAL, 1, measures=("value", "x"), noisy=True)
    search.run(lambda x: np.column_stack([np.ones(10), x]), 200)
    assert len(search.archive().genomes) == 20
    search.run(lambda x: np.column_stack([np.zeros(10), x]), 4)
    assert search.archive().measures[:, 0].tolist() == [0] * 20


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"axes": ["x", "x"]}, "twice"),
        ({"axes": ["valeu"]}, "Did you mean value"),
        ({"cells": 1001}, "at most 1,000,000 cells"),
        ({"ranges": [[0, 1]]}, "for each of: x, y"),
        ({"ranges": [[0, 1], [1, 1]]}, "low below high"),
        ({"ranges": [[0, 1], [0, math.inf]]}, "low below high"),
        ({"ranges": [[0, 1], [0, 1, 2]]}, "low below high"),
    ],
)
def test_a_bad_grid_is_refused(settings, message):
    with pytest.raises(EvoloomError, match=message):
        Search(MAPElites(**settings), REAL, 3, measures=MEASURES)


def test_the_acrobot_experiment_keeps_one_elite_in_each_of_many_cells():
    result = run("experiment=acrobot_map stop.generations=30")
    archive, names = result.archive, list(result.measures)
    counts = np.histogramdd(archive.measures[:, [names.index(axis) for axis in archive.axes]], list(archive.edges))[0]
    assert counts.max() == 1
    assert counts.sum() == len(archive.genomes) > 20
    assert archive.measures[:, names.index("height")].max() == result.best_fitness
