import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

import evoloom
from evoloom import EvoloomError, Occasion
from evoloom_plugins.environments.maze import Maze
from support import bits, run

CLEAN = "S..#\n.#..\n...G\n"


def test_suttons_maze_is_a_gymnasium_environment_with_a_14_step_path():
    env = gymnasium.make("evoloom_plugins:SuttonMaze-v0", render_mode="rgb_array")
    check_env(env.unwrapped)
    cell, info = env.reset(seed=0)
    assert (cell, info["action_mask"].tolist()) == (2 * 9, [1, 1, 0, 1])
    assert env.step(2)[0] == cell
    outcomes = [env.step("UDLR".index(move))[1:3] for move in "DDRRRURRRRRUUU"]
    assert outcomes == [(0.0, False)] * 13 + [(1.0, True)]
    assert env.render().shape == (180, 270, 3)
    task = Maze().task()
    assert task.optimum(task.world(Occasion(0))) == 143


@given(st.integers(1, 8), st.integers(2, 10), st.floats(0, 1), st.integers(0, 1000))
def test_a_random_maze_has_its_obstacles_and_scipys_shortest_path(rows, columns, fullness, seed):
    obstacles = round(fullness * (rows - 1) * columns)
    grid = Maze(change_every=1, rows=rows, columns=columns, obstacles=obstacles).task().world(Occasion(seed))
    assert grid.walls.sum() == obstacles
    assert (grid.start % columns, grid.goal % columns) == (0, columns - 1)
    cells, free = np.argwhere(np.ones((rows, columns))), ~grid.walls.ravel()
    beside = (np.abs(cells[:, None] - cells).sum(axis=2) == 1) & free & free[:, None]
    assert shortest_path(beside.astype(float), indices=int(grid.start))[int(grid.goal)] == grid.shortest


@given(st.integers(1, 60), st.floats(0.01, 1))
def test_the_optimum_is_the_most_arrivals_that_any_timing_allows(life, scored):
    task = Maze(grid=CLEAN, life=life, scored=scored).task()
    best = max(sum(step > task.unscored for step in range(first, life + 1, 5)) for first in range(5, 66))
    assert task.optimum(task.world(Occasion(0))) == best


def test_the_maze_changes_when_it_should_and_held_out_mazes_are_others():
    world = Maze(change_every=3).task().world
    mazes = [world(Occasion(0, generation)).walls.tobytes() for generation in range(6)]
    assert [mazes.index(maze) for maze in mazes] == [0, 0, 0, 3, 3, 3]
    assert world(Occasion(0, 0, heldout=True)).walls.tobytes() not in mazes


@pytest.mark.parametrize(
    "text",
    [CLEAN.replace("\n", "\r\n"), "\ufeff" + CLEAN, CLEAN.replace("\n", "  \n\n"), CLEAN.lower(), "\n" + CLEAN[:-1]],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(text, tmp_path):
    (tmp_path / "maze.txt").write_bytes(text.encode())
    assert Maze(file=str(tmp_path / "maze.txt")).grid == CLEAN.strip()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"S..\n\n..\n..G", "line 3: this row has 2 cells"),
        (b"...\n..G", "no start"),
        (b"S.G\n..G", "line 2: a second goal"),
        (b"S#.\n#.G", "no path"),
        (b"S.x\n..G", "line 1: 'X' is not"),
        (b"", "no start"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_gets_its_line_or_cause(content, cause, tmp_path):
    (tmp_path / "maze.txt").write_bytes(content)
    with pytest.raises(EvoloomError, match=f"maze.txt.*{cause}"):
        Maze(file=str(tmp_path / "maze.txt")).task()


def test_too_many_obstacles_or_cells_are_refused():
    with pytest.raises(EvoloomError, match="at most 45"):
        Maze(obstacles=46).task()
    with pytest.raises(EvoloomError, match="1,000,000 cells"):
        Maze(rows=10**6, columns=10**6).task()


def test_a_run_on_a_file_repeats_after_the_file_is_gone(tmp_path):
    (tmp_path / "maze.txt").write_text(CLEAN)
    line = f"experiment=maze environment.change_every=0 environment.file={tmp_path}/maze.txt stop.generations=3"
    first = run(line)
    (tmp_path / "maze.txt").unlink()
    assert bits(evoloom.run(evoloom.Experiment.from_config(first.config))) == bits(first)
