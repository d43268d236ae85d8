"""Unemi et al.'s study of when evolution favours learning, in a fixed and a changing maze."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evoloom import Chart, Group, Item, Study, Table
from evoloom_plugins.studies.unemi import figures, paper
from evoloom_plugins.studies.unemi.claims import claims


@dataclass
class Unemi(Study):
    """Each setting's share of the optimum and evolved parameters, the paper's claims, and its figures."""

    def report(self, groups: Sequence[Group]) -> Iterator[Item]:
        settings, caveats, departs = paper.match(groups)
        if settings:
            yield from caveats
            yield _fitness(settings)
            yield _parameters(settings, departs)
        else:
            yield "None of these runs is of a Q-learner in one of the paper's four settings."
        yield from claims(settings)
        if settings:
            yield from _charts(settings)


def _fitness(settings: Mapping[int, Group]) -> Table:
    rows = []
    for number, group in settings.items():
        unlearned = [run.variants["innate"]["share"] for run in group.runs]
        shares = (paper.training_share(group), paper.heldout_share(group), unlearned)
        innate = sum(map(paper.is_innate, group.runs))
        medians = [f"{np.median(values):.1%}" for values in shares]
        rows.append([f"{number} {paper.NAMES[number]}", *medians, innate, len(group.runs) - innate])
    return Table(
        "fitness",
        "Unemi's four settings: fitness as a share of the maze's optimum",
        ["setting", "training", "held-out", "learning off", "innate", "learned"],
        rows,
        "Medians of the runs. Training is each generation's best over the last tenth of a run; held-out is the "
        "champion in new lives. The last columns count runs: one is innate if its champion keeps "
        f"{paper.INNATE:.0%} of its held-out score with learning off.",
    )


def _parameters(settings: Mapping[int, Group], departs: bool) -> Table:
    def row(name: str, values: Sequence[float]) -> list[str]:
        return [name, *(f"{value:.{1 if place < 2 else 2}f}" for place, value in enumerate(values))]

    rows = []
    for number, group in settings.items():
        medians = [float(np.median(paper.parameter(group, name))) for name in paper.PARAMETERS]
        rows.append(row(f"{number} {paper.NAMES[number]}", medians))
        if number == 2:
            rows.append(row("2 in the paper (one run)", paper.FIGURE_6))
    return Table(
        "parameters",
        f"The evolved parameters{', with other settings than the paper' * departs}",
        ["setting", *paper.PARAMETERS.values()],
        rows,
        "Medians of the champions. Without learning, β and γ do nothing and only drift.",
    )


def _charts(settings: Mapping[int, Group]) -> Iterator[Chart]:
    yield Chart(
        "evolution",
        "The course of evolution",
        functools.partial(figures.evolution, settings),
        "The median of the runs, with their middle half shaded.",
        (9.0, 6.8),
    )
    shown = {}
    for number, group in settings.items():
        for innate in (True, False):
            if runs := [run for run in group.ranked() if paper.is_innate(run) == innate]:
                kind = f", {'an innate' if innate else 'a learned'} run" * group.config["agent.learning"]
                shown[f"Setting {number}: {paper.NAMES[number]}{kind}"] = runs[len(runs) // 2]
    yield Chart(
        "actions",
        "What the champions are born to do",
        functools.partial(figures.policies, shown),
        "The median run of each kind, in its champion's maze. An arrow's area is the chance of that move "
        "under the innate Q-values: at birth for a learner, and otherwise at the end of life. Obstacles are dark; "
        "S is the start and G the goal.",
        (9.0, 3.4 * -(-len(shown) // 2)),
    )
    if changing := settings.get(4) or settings.get(2):
        yield Chart(
            "mazes",
            "Random mazes",
            functools.partial(figures.examples, changing.runs[0]),
            f"The first mazes of seed {changing.runs[0].seed}, with the length of the shortest path.",
            (9.0, 1.9),
        )
