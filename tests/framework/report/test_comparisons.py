import itertools

import numpy as np
import pytest
from scipy import stats

from evoloom import Report
from evoloom.report.comparisons import compare
from evoloom.report.groups import grouped

LOW, HIGH = np.arange(8.0), np.arange(8.0) + 10
OTHER = {"algorithm.elites": 0.5}


def pairs(runs):
    return {frozenset((test.first.label, test.second.label)) for test in compare(grouped(runs)).comparisons}


@pytest.mark.parametrize(("count", "size", "levels"), [(2, 11, None), (4, 11, 4), (9, 14, None)])
def test_false_alarms_are_no_more_frequent_than_the_level(runs, count, size, levels):
    groups = grouped(run for elites in range(count) for run in runs(range(size), {"algorithm.elites": elites}))
    rng, trials, alarms = np.random.default_rng(0), 400, 0
    for _ in range(trials):
        for run in (run for group in groups for run in group.runs):
            run.best_fitness = float(rng.integers(levels) if levels else rng.normal())
        alarms += any(test.adjusted < 0.05 for test in compare(groups).comparisons)
    assert stats.binomtest(alarms, trials, 0.05, alternative="greater").pvalue > 0.05


@pytest.mark.parametrize(("minimise", "winner"), [(False, "elites=0.5"), (True, "elites=0.2")])
def test_a_real_difference_is_found_in_the_right_direction(runs, said, minimise, winner):
    report = Report(runs(LOW, minimise=minimise) + runs(HIGH, OTHER, minimise=minimise))
    (test,) = report.tests.comparisons
    assert (test.first.label, test.effect, test.cautions) == (winner, 1, ())
    assert test.adjusted == pytest.approx(stats.mannwhitneyu(LOW, HIGH).pvalue)
    assert "Holm p < 0.05: 1 of 1" in said(report)


def test_noisy_training_scores_are_not_the_ones_tested(runs, said):
    report = Report(runs(HIGH, heldout=LOW, noisy=True) + runs(LOW, OTHER, heldout=HIGH))
    assert report.tests.comparisons[0].first.label == "elites=0.5"
    assert "Tests of held-out scores" in said(report)


def test_identical_groups_are_level(runs):
    for scores in ([5, 5, 5], LOW):
        (test,) = Report(runs(scores) + runs(scores, OTHER)).tests.comparisons
        assert (test.p, test.adjusted, test.effect) == (1, 1, 0.5)


def test_too_few_runs_are_called_so(runs, said):
    assert "2 groups of one run" in said(runs([1]) + runs([2], OTHER))
    assert not pairs(runs([1]) + runs([2], OTHER))
    assert "too few to show any difference" in said(runs([1, 1, 1]) + runs([2, 2, 2], OTHER))


def test_a_grid_is_compared_one_key_at_a_time(runs):
    points = list(itertools.product((1, 2), (1, 2), range(5)))
    found = [run for a, b, c in points for run in runs([1, 2], {"algorithm.a": a, "algorithm.b": b, "encoding.c": c})]
    assert pairs(found) == {
        frozenset("a={} b={} c={}".format(*point) for point in pair)
        for pair in itertools.combinations(points, 2)
        if np.not_equal(*pair).sum() == 1
    }


def test_a_plugin_meets_every_variant_of_another(runs):
    variants = [run for rate in (1, 2) for run in runs([1, 2], {"algorithm": {"name": "es", "rate": rate}})]
    assert len(pairs(runs([1, 2]) + variants)) == 3


@pytest.mark.parametrize("keys", [["algorithm.a"], ["algorithm.a", "algorithm.b"]])
def test_many_groups_each_meet_the_best_and_pay_for_every_pair(runs, keys):
    done = compare(grouped(run for value in range(100) for run in runs(LOW + value, dict.fromkeys(keys, value))))
    assert (len(done.comparisons), done.family) == (99, 4950)
    assert {test.first.varied["algorithm.a"] for test in done.comparisons} == {99}


@pytest.mark.parametrize(
    ("settings", "fields"),
    [
        ({"environment.name": "maze"}, {}),
        ({"environment.function": "leadingones"}, {}),
        ({}, {"fitness": "effort"}),
        ({}, {"minimise": True}),
    ],
)
def test_different_tasks_are_not_tested(runs, said, settings, fields):
    report = Report(runs(LOW) + runs(HIGH, settings, **fields))
    assert not report.tests.comparisons
    assert "2 different tasks or fitness measures" in said(report)


@pytest.mark.parametrize(
    ("settings", "caution", "words"),
    [
        ({"stop.evaluations": 5000}, "budget", "had unequal budgets"),
        ({"episodes": 2}, "budget", "had unequal budgets"),
        ({"environment.size": 64}, "world", "may not mean the same"),
    ],
)
def test_unfair_comparisons_are_marked(runs, said, settings, caution, words):
    report = Report(runs(LOW) + runs(HIGH, settings))
    assert report.tests.comparisons[0].cautions == (caution,)
    assert words in said(report) and "A caution is on 1 of those" in said(report)
