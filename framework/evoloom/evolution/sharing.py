"""Runs of one experiment that advance side by side, so that their lives fill the same batches.

A life's outcome never depends on its neighbours, so each run gets the bits that it gets alone.
"""

import contextlib
import math
from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from evoloom.evolution.assembly import Assembly
from evoloom.evolution.generations import Proposal
from evoloom.kernels.routines import working_seconds
from evoloom.lanes import LANES

if TYPE_CHECKING:
    from evoloom.evaluation.evaluator import Outcome

T = TypeVar("T")
Course: TypeAlias = Generator[Proposal, "tuple[Outcome, float] | None", T]
"""A run that pauses with each proposal. It is sent the outcome and its share of the seconds, or else scores it."""
MOST_FILLED = 0.9  # the share of the lanes that a lone run fills, above which sharing gains too little


def most_sharing(assembly: Assembly) -> int:
    """How many runs of an experiment are worth making side by side."""
    experiment, problem = assembly.experiment, assembly.problem
    population = getattr(experiment.algorithm, "population", None) or 1
    lives = population * experiment.episodes
    if lives > MOST_FILLED * LANES * math.ceil(lives / LANES) or not problem.alike_for_all_seeds():
        return 1
    return max(1, min(problem.batch(experiment.episodes) // population, LANES))


def side_by_side(courses: Sequence[Course[T]], assembly: Assembly) -> list[T]:
    """Take each course to its end, and give the results."""
    results: dict[Course[T], T] = {}
    answers: list[tuple[Course[T], Any]] = [(course, None) for course in courses]
    with contextlib.ExitStack() as stack:
        for course in courses:
            stack.callback(course.close)  # an interruption reaches each run, which then saves itself
        while answers:
            asked = {}
            for course, answer in answers:
                try:
                    asked[course] = course.send(answer)
                except StopIteration as end:
                    results[course] = end.value
            answers = list(zip(asked, _scored(list(asked.values()), assembly), strict=True))
    return [results[course] for course in courses]


def _scored(proposals: list[Proposal], assembly: Assembly) -> "Sequence[tuple[Outcome, float] | None]":
    if len(proposals) > 1:
        started, (genomes, trials, *_) = working_seconds(), zip(*proposals, strict=True)
        with contextlib.suppress(Exception):  # each run then scores alone, and the one at fault meets its error
            if outcomes := assembly.problem.evaluate_together(genomes, trials):
                seconds = (working_seconds() - started) / len(outcomes)
                return [(outcome, seconds) for outcome in outcomes]
    return [None] * len(proposals)
