"""Okada's claims, judged by the paper's own tests and by tests on the runs themselves."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from evoloom import Claim, Floats, p_value, rank_sum
from evoloom_plugins.studies.okada.paper import CONFIGURATIONS, ES, GA, PUBLISHED, SIZES, Cell, statistics

Scores = Mapping[Cell, Floats]
Half = tuple[str, int]  # of a table: an algorithm and a population
LEVEL = 0.01
LEAST_RUNS = 5  # with fewer in a cell, no rank-sum test can reach that level


def signed_rank(first: ArrayLike, second: ArrayLike) -> tuple[bool, float]:
    """Whether the first table's entries rank above their partners in the second, and the two-sided p."""
    leads = np.round(np.subtract(first, second), 12).ravel()  # so that equal differences tie
    if not leads.any():
        return False, 1.0
    leads = leads[leads != 0]
    test = stats.wilcoxon(leads, correction=True)  # for continuity, where ties rule out the exact test
    return bool(np.sign(leads) @ stats.rankdata(abs(leads)) > 0), float(test.pvalue)


def stratified(first: list[Floats], second: list[Floats]) -> tuple[bool, float]:
    """The same for runs that are ranked within each network size: van Elteren's test."""
    lead = variance = 0.0
    for ours, theirs in zip(first, second, strict=True):
        total = len(ours) + len(theirs)
        ranks = stats.rankdata(np.concatenate([ours, theirs])) / (total + 1) - 0.5
        lead += ranks[: len(ours)].sum()
        variance += len(ours) * len(theirs) * ranks.var() / (total - 1)
    return bool(lead > 0), float(2 * stats.norm.sf(abs(lead) / np.sqrt(variance))) if variance else 1.0


def claims(scores: Scores) -> Iterator[Claim]:
    """The paper's three significance tests."""
    scores = {cell: values for cell, values in scores.items() if len(values) >= LEAST_RUNS}
    yield _beats("For the GA, configuration (b) beats (a) (p < .01).", scores, (GA, 50), (GA, 10))
    for size in SIZES[:3]:
        yield _worse_than_larger(scores, size)
    yield _no_better(scores)
    for population, name in CONFIGURATIONS.items():
        yield _beats(f"In {name}, the GA beats the ES (p < .01).", scores, (GA, population), (ES, population))


def choice_of_test() -> str:
    """Why the GA and the ES are compared by another test than the paper names."""
    tables = [[np.ravel(PUBLISHED[algorithm, size]) for algorithm in (GA, ES)] for size in CONFIGURATIONS]
    summed = " and ".join(p_value(float(stats.ranksums(ga, es).pvalue)) for ga, es in tables)
    signed = " and ".join(p_value(signed_rank(ga, es)[1]) for ga, es in tables)
    return (
        f"For the GA against the ES, the paper names the rank-sum test. On its own tables that gives p = {summed} for "
        f"(a) and (b), while signed-rank gives {signed}, so we use signed-rank."
    )


def _untested(text: str, needs: str) -> Claim:
    return Claim(text, None, f"It needs {LEAST_RUNS} runs or more of {needs}.")


def _beats(text: str, scores: Scores, first: Half, second: Half) -> Claim:
    if any(Cell(*half, size) not in scores for half in (first, second) for size in SIZES):
        return _untested(text, "all five sizes on both sides")
    ours, theirs = ([scores[Cell(*half, size)] for size in SIZES] for half in (first, second))
    tables = [np.ravel([statistics(values) for values in side]) for side in (ours, theirs)]
    ahead, p = signed_rank(*tables)
    runs_ahead, runs_p = stratified(ours, theirs)
    return Claim(
        text,
        ahead and p < LEVEL,
        f"Signed-rank on the 20 table entries: {_outcome(ahead, p)}. Those are not independent; "
        f"on the runs, ranked within each size: {_outcome(runs_ahead, runs_p)}.",
    )


def _outcome(ahead: bool, p: float) -> str:
    return f"{'level' if p == 1 else 'ahead' if ahead else 'behind'}, p = {p_value(p)}"


def _worse_than_larger(scores: Scores, size: int) -> Claim:
    text = f"For the GA in (b), {size} units are worse than each larger size (p < .01)."
    sizes = SIZES[SIZES.index(size) :]
    if any(Cell(GA, 50, each) not in scores for each in sizes):
        return _untested(text, "each of these sizes")
    tests = {larger: rank_sum(scores[Cell(GA, 50, larger)], scores[Cell(GA, 50, size)]) for larger in sizes[1:]}
    found = ", ".join(
        f"{p_value(test.p)} against {larger}{' (which is behind)' * (test.effect < 0.5)}"
        for larger, test in tests.items()
    )
    return Claim(text, all(test.effect > 0.5 and test.p < LEVEL for test in tests.values()), f"Rank-sum p = {found}.")


def _no_better(scores: Scores) -> Claim:
    text = "For the GA in (b), 256 units are not significantly better than 128 (p > .05)."
    if not {Cell(GA, 50, 128), Cell(GA, 50, 256)} <= scores.keys():
        return _untested(text, "both sizes")
    p, effect, _ = rank_sum(scores[Cell(GA, 50, 256)], scores[Cell(GA, 50, 128)])
    return Claim(text, p > 0.05 or effect < 0.5, f"Rank-sum: 256 units are {_outcome(effect > 0.5, p)}.")
