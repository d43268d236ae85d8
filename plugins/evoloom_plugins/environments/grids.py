"""Maze plans: Sutton's, a user's from text, and random ones. Cells are numbered row by row from the top left."""

import functools
from typing import NamedTuple

import numpy as np

from evoloom import Array, EvoloomError

UP, DOWN, LEFT, RIGHT = range(4)
MAX_CELLS = 1_000_000
ATTEMPTS = 20  # at scattering obstacles freely, before a path is kept clear of them
SUTTON = """
.......#G
..#....#.
S.#....#.
..#......
.....#...
.........
"""


class Grid(NamedTuple):
    """A solvable maze."""

    walls: Array  # (rows, columns) bool
    moves: Array  # (cells,) floats; bit a is set if action a is legal there
    start: float
    start_moves: float
    goal: float
    columns: float
    shortest: int  # steps from start to goal


def _grid(walls: Array, start: int, goal: int) -> Grid | None:
    """The maze, or ``None`` if no path joins the start and the goal."""
    rows, columns = walls.shape
    free = np.zeros((rows + 2, columns + 2), np.uint8)
    free[1:-1, 1:-1] = ~walls
    moves = (free[:-2, 1:-1] << UP | free[2:, 1:-1] << DOWN | free[1:-1, :-2] << LEFT | free[1:-1, 2:] << RIGHT).ravel()
    distance = _distance(moves.tolist(), columns, start, goal)
    if distance is None:
        return None
    return Grid(walls, moves.astype(float), float(start), float(moves[start]), float(goal), float(columns), distance)


def _distance(moves: list[int], columns: int, start: int, goal: int) -> int | None:
    """Breadth-first search."""
    strides = _strides(columns)
    distances, queue = {start: 0}, [start]
    for cell in queue:
        for stride in strides[moves[cell]]:
            if cell + stride not in distances:
                distances[cell + stride] = distances[cell] + 1
                queue.append(cell + stride)
    return distances.get(goal)


@functools.cache
def _strides(columns: int) -> list[list[int]]:
    """For each set of legal moves, what they add to a cell's number."""
    each = {UP: -columns, DOWN: columns, LEFT: -1, RIGHT: 1}
    return [[stride for action, stride in each.items() if moves >> action & 1] for moves in range(16)]


def tidy(text: str, source: str) -> str:
    """A maze's rows in upper case, without blank lines or padding. ``source`` names it in messages."""
    rows = [(number, line.strip().upper()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    marks: dict[str, int] = {}
    for number, row in rows:
        if strange := set(row) - set(".#SG"):
            raise EvoloomError(
                f"{source}, line {number}: {min(strange)!r} is not . (free), # (obstacle), S (start) or G (goal)."
            )
        if len(row) != len(rows[0][1]):
            raise EvoloomError(
                f"{source}, line {number}: this row has {len(row)} cells and the first has {len(rows[0][1])}. "
                "Make them equal."
            )
        for mark, name in (("S", "start"), ("G", "goal")):
            marks[mark] = marks.get(mark, 0) + row.count(mark)
            if marks[mark] > 1:
                raise EvoloomError(f"{source}, line {number}: a second {name}. A maze has one {mark}.")
    for mark, name in (("S", "start"), ("G", "goal")):
        if not marks.get(mark):
            raise EvoloomError(f"{source} has no {name}. Mark one cell with {mark}.")
    return "\n".join(row for _, row in rows)


def parse(text: str, source: str) -> Grid:
    """A maze from its picture in text."""
    rows = tidy(text, source).split("\n")
    check_size(len(rows), len(rows[0]))
    cells = "".join(rows)
    walls = np.frombuffer(cells.encode(), np.uint8).reshape(len(rows), -1) == ord("#")
    grid = _grid(walls, cells.index("S"), cells.index("G"))
    if grid is None:
        raise EvoloomError(f"{source} has no path from S to G. Remove an obstacle.")
    return grid


def check_size(rows: int, columns: int, obstacles: int = 0) -> None:
    """Refuse a maze that is too large, or too full to be solvable."""
    if rows * columns > MAX_CELLS:
        raise EvoloomError(f"A maze may have {MAX_CELLS:,} cells; this one has {rows * columns:,}.")
    if obstacles > (rows - 1) * columns:
        raise EvoloomError(
            f"environment.obstacles={obstacles} leaves no path across a {rows} by {columns} maze. "
            f"Use at most {(rows - 1) * columns}."
        )


def draw(rows: int, columns: int, obstacles: int, rng: np.random.Generator) -> Grid:
    """A random solvable maze, with its start in the left column and its goal in the right."""
    attempt = 0
    while True:
        first, last = rng.integers(rows, size=2).tolist()
        clear = [first * columns, (last + 1) * columns - 1]
        if attempt >= ATTEMPTS:
            spare = (rows - 1) * columns - obstacles
            last = min(max(last, first - spare), first + spare)
            strides = rng.permutation([1] * (columns - 1) + [columns if last > first else -columns] * abs(last - first))
            clear = (first * columns + np.append(0, strides.cumsum())).tolist()
        lots = rng.random(rows * columns)
        lots[clear] = 2.0
        walls = np.zeros(rows * columns, bool)
        walls[lots.argpartition(obstacles)[:obstacles]] = True
        if grid := _grid(walls.reshape(rows, columns), clear[0], clear[-1]):
            return grid
        attempt += 1
