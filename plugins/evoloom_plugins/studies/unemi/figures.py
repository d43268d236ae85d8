"""The course of evolution in each setting, and mazes with what a champion would do in them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from evoloom import Array, Floats, Group, Run, band, panels
from evoloom_plugins.environments.grids import DOWN, LEFT, RIGHT, UP, Grid
from evoloom_plugins.studies.unemi import paper

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SIDES = {UP: (0, -1), DOWN: (0, 1), LEFT: (-1, 0), RIGHT: (1, 0)}
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
ARROW = np.array([(0, -0.15), (0.3, 0), (0, 0.15)])  # of a certain move to the right, in cells
MOST_CELLS = 2500  # beyond this, a cell is too small to show four arrows
EXAMPLES = 4
ROWS = {  # each row of the chart of evolution: its lines, as a colour and dashes
    "share of the optimum": {"best": ("C6", "-"), "mean": ("C5", "--")},
    "α (population mean)": {"alpha_start": ("C0", "-"), "alpha_end": ("C1", "--")},
    "β and γ (population mean)": {"beta_start": ("C2", "-"), "beta_end": ("C3", "--"), "gamma": ("C4", ":")},
}


def _course(run: Run, name: str) -> tuple[Floats, Floats]:
    history = run.history
    if name == "mean":  # the history's mean is of the fitness, which may be a share already
        values = history["mean"] / (1 if run.fitness == "share" else np.maximum(history["best_optimum"], 1))
    else:
        values = history["best_share" if name == "best" else f"{name}_mean"]
    return history["generation"], values


def evolution(settings: Mapping[int, Group], figure: "Figure") -> None:
    """Fitness and the five parameters over the generations, with a column for each setting."""
    count = len(settings)
    places = panels(figure, count * len(ROWS), count, left=0.7, right=1.05, top=0.5, across=0.2, down=0.25)
    for row, (quantity, lines) in enumerate(ROWS.items()):
        own = places[row * count : (row + 1) * count]
        for axes, (number, group) in zip(own, settings.items(), strict=True):
            config = group.config
            low, high = ((0, 1), (0, config["agent.alpha_high"] or 1), (min(0, config["agent.beta_low"]), 1))[row]
            for name, (colour, dashes) in lines.items():
                if name != "mean" or group.runs[0].fitness in ("return", "share"):
                    band(axes, [_course(run, name) for run in group.runs], colour, linestyle=dashes, linewidth=1.1)
            axes.set_ylim(low - 0.03 * high, 1.03 * high)
            axes.tick_params(labelleft=axes is own[0], labelbottom=row == len(ROWS) - 1)
            axes.set_title(f"Setting {number}\n{paper.NAMES[number]}" if row == 0 else "")
            axes.set_xlabel("generation" if row == len(ROWS) - 1 else "")
        own[0].set_ylabel(quantity)
        labels = [paper.PARAMETERS.get(name, name) for name in lines][: len(own[-1].lines)]
        own[-1].legend(own[-1].lines, labels, loc="center left", bbox_to_anchor=(1.0, 0.5))


def _shapes(axes: "Axes", corners: Array, colour: str) -> None:
    from matplotlib.collections import PolyCollection

    axes.add_collection(PolyCollection(list(corners), facecolors=colour, linewidths=0))


def _maze(axes: "Axes", grid: Grid, title: str, chances: Floats | None = None) -> None:
    rows, columns = grid.walls.shape
    axes.set(xlim=(-0.55, columns - 0.45), ylim=(rows - 0.45, -0.55), aspect="equal", title=title)
    axes.set_axis_off()
    if grid.walls.size > MOST_CELLS:
        axes.imshow(grid.walls, cmap="Greys", vmin=0, vmax=1.3)
        return
    centres = np.column_stack(np.divmod(np.arange(grid.walls.size), columns)[::-1])
    axes.hlines(np.arange(rows + 1) - 0.5, -0.5, columns - 0.5, color="0.75", linewidth=0.6)
    axes.vlines(np.arange(columns + 1) - 0.5, -0.5, rows - 0.5, color="0.75", linewidth=0.6)
    _shapes(axes, centres[grid.walls.ravel(), None] + SQUARE, "0.3")
    for cell, letter in ((grid.start, "S"), (grid.goal, "G")):
        x, y = centres[int(cell)]
        axes.text(x, y, letter, ha="center", va="center_baseline", color="C1", weight="bold")
    if chances is not None:
        acted = np.arange(len(centres)) != grid.goal
        for action, (x, y) in SIDES.items():
            turned = ARROW @ np.array([(x, y), (-y, x)])
            arrows = 0.15 * np.array([x, y]) + np.sqrt(chances[acted, action, None, None]) * turned
            _shapes(axes, centres[acted, None] + arrows, "C0")


def policies(runs: Mapping[str, Run], figure: "Figure") -> None:
    """Each champion's last maze, with the chance of each action as an arrow in its cell."""
    places = panels(figure, len(runs), 2, left=0.2, top=0.5, bottom=0.1, across=0.3, down=0.6)
    for axes, (name, run) in zip(places, runs.items(), strict=True):
        grid = paper.maze(run, run.champion.generation)
        alpha = "alpha_start" if run.config["agent"]["learning"] else "alpha_end"
        title = f"{name}\nseed {run.seed}, {paper.PARAMETERS[alpha]} = {float(run.blocks[alpha]):.1f}"
        _maze(axes, grid, title, paper.probabilities(run, grid, alpha))


def examples(run: Run, figure: "Figure") -> None:
    """The first few mazes of a run in a changing world."""
    for generation, axes in enumerate(panels(figure, EXAMPLES, EXAMPLES, left=0.2, bottom=0.1, across=0.2)):
        grid = paper.maze(run, generation)
        _maze(axes, grid, f"Generation {generation + 1}: {grid.shortest} steps")
