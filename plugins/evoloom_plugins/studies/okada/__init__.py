"""Okada's comparison of a GA and an ES that train networks of ±1 weights to swing up the Acrobot."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evoloom import Chart, Claim, Group, Item, Study, Table
from evoloom_plugins.studies.okada import figures, paper
from evoloom_plugins.studies.okada.paper import CONFIGURATIONS, ES, GA, Cell

REMARKS = {
    GA: "The paper's row (a) 256 repeats its row (a) 128, probably by misprint.",
    ES: "The paper gives no settings for its ES; ours are a fit to this table.",
}
OTHERWISE = ", with other settings,"
STILL, SWINGING = 0.05, 0.3  # mean heights; the paper describes both in words only


@dataclass
class Okada(Study):
    """Tables 2 and 3 beside the paper's, its significance tests, and its figures."""

    def report(self, groups: Sequence[Group]) -> Iterator[Item]:
        from evoloom_plugins.studies.okada.claims import choice_of_test, claims  # `evoloom list` needs no SciPy

        cells, caveats, departs = paper.match(groups)
        if cells:
            yield from caveats
        else:
            yield (
                "None of these runs is of the paper's Acrobot task with one of its algorithms, populations and network "
                "sizes, so its figures are not shown."
            )
        for number, algorithm in enumerate((GA, ES), 2):
            if own := {cell: group for cell, group in cells.items() if cell.algorithm == algorithm}:
                yield _table(number, algorithm, own, departs)
        yield from claims({cell: group.training for cell, group in cells.items()})
        yield _swings([group for cell, group in cells.items() if cell.algorithm == GA])
        if {cell.algorithm for cell in cells} == {GA, ES}:
            yield choice_of_test()
        if cells:
            yield from _charts(cells, departs)


def _table(number: int, algorithm: str, cells: Mapping[Cell, Group], departs: bool) -> Table:
    rows, gaps = [], []
    for cell, group in cells.items():
        ours, theirs = paper.statistics(group.training), paper.published(cell)
        paired = [value for pair in zip(ours, theirs, strict=True) for value in pair]
        rows.append([CONFIGURATIONS[cell.population], cell.hidden, *paired, float(np.median(group.heldout))])
        gaps.append(abs(ours[-1] - theirs[-1]))
    counts = " to ".join(map(str, sorted({extreme(len(g.runs) for g in cells.values()) for extreme in (min, max)})))
    return Table(
        f"table{number}",
        f"Okada's Table {number} ({figures.NAMES[algorithm]}): ours{OTHERWISE * departs} beside the paper's",
        ["", "units", *(name for own in paper.STATISTICS for name in (own, "paper")), "held-out"],
        rows,
        f"Runs a row: {counts} here, {paper.RUNS} in the paper. Our medians are {np.mean(gaps):.3f} from the paper's "
        f"on average, and {max(gaps):.3f} at most. {REMARKS[algorithm]}",
    )


def _swings(groups: list[Group]) -> Claim:
    text = "An untrained network hardly moves the Acrobot, and one that the GA trained swings it high."
    if not groups:
        return Claim(text, None, "It needs a run of the GA.")
    before = np.median([run.history["mean"][0] for group in groups for run in group.runs])
    after = np.median(np.concatenate([group.training for group in groups]))
    return Claim(
        text,
        bool(before < STILL and after > SWINGING),
        f"Mean height is {before:.3f} in first generations and {after:.3f} for champions (medians); "
        f"we ask for under {STILL} and over {SWINGING}.",
    )


def _charts(cells: Mapping[Cell, Group], departs: bool) -> Iterator[Chart]:
    yield Chart(
        "medians",
        f"Our medians{OTHERWISE * departs} beside the paper's",
        functools.partial(figures.medians, cells),
        "The bars span the middle half of our runs.",
        (9.0, 3.2),
    )
    cell = max(cells, key=lambda cell: (cell.algorithm == GA, cell.population, -abs(cell.hidden - 128)))
    which = f"The {figures.NAMES[cell.algorithm]} in {CONFIGURATIONS[cell.population]} with {cell.hidden} units"
    yield Chart(
        "curves",
        "The best, median and worst runs (Figure 5)",
        functools.partial(figures.curves, cells[cell]),
        f"{which}.",
        (9.0, 2.8),
    )
    best = cells[cell].ranked()[0]
    yield Chart(
        "episode",
        "An episode before and after training (Figure 6)",
        functools.partial(figures.episodes, best),
        f"{which}: a random network, and the champion of the best run (seed {best.seed}).",
        (9.0, 3.8),
    )
