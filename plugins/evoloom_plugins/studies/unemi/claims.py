"""Unemi et al.'s claims. The paper makes them in words, so each threshold here is ours and is stated."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from evoloom import Array, Claim, Group, Run
from evoloom_plugins.environments.grids import LEFT, RIGHT
from evoloom_plugins.studies.unemi import paper

Judged = tuple[bool | None, str]
LOW_ALPHA, HIGH_ALPHA = 16, 32  # a quarter and a half of α's range
OPTIMAL = 0.95  # in Sutton's maze, the next shortest path gives 0.875
GOOD, POOR = 0.9, 0.5
LEAST_RUNS = 5  # to call a kind of run absent


def _most(found: Array, what: str) -> Judged:
    return bool(2 * found.sum() > len(found)), f"{found.sum()} of {len(found)} runs {what}; we ask for most."


def _optimal(group: Group) -> Judged:
    return _most(paper.training_share(group) >= OPTIMAL, f"end at {OPTIMAL:.0%} of the optimum or more")


def _rigid(group: Group) -> Judged:
    found = (paper.parameter(group, "alpha_end") > HIGH_ALPHA) & (paper.heldout_share(group) > POOR)
    return _most(found, f"have α end above {HIGH_ALPHA} and keep over {POOR:.0%} of the optimum in new lives")


def _poor(group: Group) -> Judged:
    return _most(paper.training_share(group) < POOR, f"end below {POOR:.0%} of the optimum")


def rightward(run: Run) -> float:
    """How much likelier right is than left at the end of life, over the cells where both are legal."""
    chances = paper.probabilities(run, paper.maze(run, run.champion.generation), "alpha_end")
    both = chances[(chances[:, [LEFT, RIGHT]] > 0).all(axis=1)]
    return float(np.mean(both[:, RIGHT] - both[:, LEFT])) if len(both) else 0.0


def _goes_right(group: Group) -> Judged:
    leads = np.array([rightward(run) for run in group.runs])
    return _most(leads > 0.1, f"have P(right) - P(left) above 0.1 (median {np.median(leads):.2f})")


def _both_kinds(group: Group) -> Judged:
    innate = sum(map(paper.is_innate, group.runs))
    both, text = 0 < innate < len(group.runs), f"Innate runs: {innate}; learned: {len(group.runs) - innate}."
    if not both and len(group.runs) < LEAST_RUNS:
        return None, f"{text} It needs {LEAST_RUNS} runs or more to call a kind absent."
    return both, text


def _kinds_differ(group: Group) -> Judged:
    innate, alpha = np.array([paper.is_innate(run) for run in group.runs]), paper.parameter(group, "alpha_start")
    kinds = {name: np.median(alpha[own]) for name, own in (("learned", ~innate), ("innate", innate)) if own.any()}
    found = " and ".join(f"{value:.1f} in {name} runs" for name, value in kinds.items())
    fits = kinds.get("learned", 0) < LOW_ALPHA and kinds.get("innate", np.inf) > HIGH_ALPHA
    if fits and len(kinds) < 2:
        return None, f"Median α start is {found}; it needs runs of both kinds."
    return bool(fits), f"Median α start is {found}; we ask for below {LOW_ALPHA} if learned, above {HIGH_ALPHA} if not."


def _learns(group: Group) -> Judged:
    found = (paper.training_share(group) >= GOOD) & ~np.array([paper.is_innate(run) for run in group.runs])
    return _most(found, f"end at {GOOD:.0%} of the optimum or more and owe it to learning")


def _explores_young(group: Group) -> Judged:
    start, end = (paper.parameter(group, name) for name in ("alpha_start", "alpha_end"))
    found = (start < LOW_ALPHA) & (end > HIGH_ALPHA)
    return _most(found, f"have α start below {LOW_ALPHA} and α end above {HIGH_ALPHA}")


CLAIMS: list[tuple[int, str, Callable[[Group], Judged]]] = [
    (1, "a rigid innate path evolves.", _rigid),
    (1, "that path is the shortest, though some runs stick at a longer one.", _optimal),
    (2, "fitness stays poor.", _poor),
    (2, "a tendency to go right evolves.", _goes_right),
    (3, "the shortest path is reached.", _optimal),
    (3, "some runs evolve learners, and others an innate path.", _both_kinds),
    (3, "α start is low in the learners and high in the innate.", _kinds_differ),
    (4, "efficient learning evolves.", _learns),
    (4, "α starts low and ends high.", _explores_young),
]


def claims(settings: Mapping[int, Group]) -> Iterator[Claim]:
    """Each claim, judged by its setting's runs."""
    for number, text, judge in CLAIMS:
        held, evidence = judge(settings[number]) if number in settings else (None, "It needs runs of this setting.")
        yield Claim(f"Setting {number}: {text}", held, evidence)
