"""The kernels that run lives. The capitalised globals are bound to a task and an agent at compile time.

``live`` runs whole lives of a compiled task. For a task that is stepped in Python, ``board`` and ``turn``
do the agent's share. Both paths call the same functions, so they give the same bits.
"""

from typing import Any, NamedTuple

import numpy as np

from evoloom.arrays import Array, Floats
from evoloom.lanes import LANES, EachLane, any_lane, column, head, load, put_column, store, where
from evoloom.maths import Key, clip, split, uniform
from evoloom.roles.agent import Life

BEGIN: Any = None
ACT: Any = None
LEARN: Any = None
RESET: Any = None
OBSERVE: Any = None
STEP: Any = None
MEASURE: Any = None
LEGAL: Any = None
STATE: tuple[float, ...] = ()  # zeros, as many as a state has
ACTION: tuple[float, ...] = ()
ROWS: tuple[int, ...] = ()  # of observation, legal, noise, action and signals
LEARNS = TABULAR = DISCRETE = SCALES = ADAPTS = RESTARTS = CONTINUING = False

RETURN, STEPS, OWN = 0, 1, 2  # rows of Books.totals; the task's own measures are followed by the moments


class Books(NamedTuple):
    """What the framework keeps beside each life."""

    keys: Array  # (2, LANES) uint64: each lane's stream for the world, and for the agent
    scaling: Floats  # (3, channels)
    levels: Array  # (channels,)
    state: Floats
    ended: Floats  # one row: 1 where the last step ended an episode
    signals: Floats  # the last step's value of each of the task's own measures
    totals: Floats
    horizon: int
    unscored: int


def idle(life: Life, settings: Any, age: float) -> None:
    """A stage that an agent leaves out."""


def nothing(*_: Any) -> tuple[()]:
    """The measures or the mask of a task that has none."""
    return ()


def reset_key(episode: Key, step: int) -> Key:
    """The key of a reset that comes after ``step`` steps."""
    return split(episode, 2 * step)


def step_key(episode: Key, step: int) -> Key:
    """The key of step number ``step``."""
    return split(episode, 2 * step + 1)


def board(life: Life, books: Books, settings: Any, parameters: Floats, lives: Array, start: int) -> None:
    """Give each lane a new life, from row ``start`` of ``lives`` on. Spare lanes repeat the last one, dead."""
    for lane in range(LANES):
        at = min(start + lane, len(lives) - 1)
        books.keys[0, lane], books.keys[1, lane] = lives[at, 1], lives[at, 2]
        life.alive[0, lane] = 1.0 if start + lane < len(lives) else 0.0
    own, size = life.parameters.reshape(LANES, -1), parameters.shape[1]
    tile = size if TABULAR else 64  # transposing a tile at a time stays in the nearest cache
    for first in range(0, size, tile):
        for lane in range(LANES):
            individual = parameters[lives[min(start + lane, len(lives) - 1), 0]]
            for row in range(np.uint64(first), np.uint64(min(first + tile, size))):
                if TABULAR:
                    own[lane, row] = individual[row]
                else:
                    life.parameters[row, lane] = individual[row]
    for row in range(len(life.memory)):
        store(life.memory, row, 0.0)
    for row in range(len(books.totals)):
        store(books.totals, row, 0.0)
    BEGIN(life, settings, 0.0)


def _sense(observation: Floats, life: Life, books: Books) -> None:
    """Turn raw observations into what the agent is promised."""
    for row in range(len(observation)):
        seen = load(observation, row)
        if DISCRETE and books.levels[row]:
            # Agents index tables with it, so a value outside the space must spoil the score and not the memory.
            inside = (seen >= 0.0) & (seen <= books.levels[row] - 1)
            if any_lane(~inside):
                store(observation, row, where(inside, seen, 0.0))
                spoiled = ~inside & (load(life.alive, 0) > 0.0)
                store(books.totals, RETURN, where(spoiled, np.nan, load(books.totals, RETURN)))
        elif SCALES:
            scaled = (seen - books.scaling[0, row]) * books.scaling[1, row]
            store(observation, row, clip(scaled, -books.scaling[2, row], books.scaling[2, row]))


@EachLane
def _draw(lane: int, life: Life, books: Books, row: int, step: int) -> None:
    life.noise[row, lane] = uniform(books.keys[1, lane], step * len(life.noise) + row)


def _age(books: Books, step: int) -> float:
    return min(step / max(books.horizon - 1, 1), 1.0)


def _decide(life: Life, books: Books, settings: Any, step: int) -> None:
    if ADAPTS:
        alive, channels, sums = load(life.alive, 0) > 0.0, len(life.observation), OWN + len(books.signals)
        for row in range(channels):
            seen = load(life.observation, row)
            seen = where(alive & (abs(seen) < 1e100), seen, 0.0)  # one NaN must not spoil everyone's scaling
            store(books.totals, sums + row, load(books.totals, sums + row) + seen)
            store(books.totals, sums + channels + row, load(books.totals, sums + channels + row) + seen * seen)
    _sense(life.observation, life, books)
    for row in range(len(life.noise)):
        _draw(life, books, row, step)
    ACT(life, settings, _age(books, step))


def _digest(life: Life, books: Books, settings: Any, step: int) -> None:
    alive = load(life.alive, 0)
    store(books.totals, STEPS, load(books.totals, STEPS) + alive)
    if step >= books.unscored:
        store(books.totals, RETURN, load(books.totals, RETURN) + where(alive > 0.0, load(life.reward, 0), 0.0))
        for row in range(len(books.signals)):
            signal = where(alive > 0.0, load(books.signals, row), 0.0)
            store(books.totals, OWN + row, load(books.totals, OWN + row) + signal)
    if LEARNS:
        _sense(life.next_observation, life, books)
        LEARN(life, settings, _age(books, step))
    if not RESTARTS:
        store(life.alive, 0, where(load(books.ended, 0) > 0.0, 0.0, alive))


def turn(life: Life, books: Books, settings: Any, step: int, digest: bool, decide: bool) -> None:
    """Take in the outcome of the step before ``step``, then choose the actions of ``step``."""
    if digest:
        _digest(life, books, settings, step - 1)
    if decide:
        _decide(life, books, settings, step)


def _show(lane: int, observation: Floats, legal: Floats, state: Any, world: Any) -> None:
    put_column(observation, lane, OBSERVE(state, world))
    put_column(legal, lane, LEGAL(state, world))


@EachLane
def _reset(lane: int, life: Life, books: Books, world: Any, step: int) -> None:
    put_column(books.state, lane, RESET(world, reset_key(books.keys[0, lane], step)))
    _show(lane, life.observation, life.legal, column(books.state, lane, STATE), world)


@EachLane
def _step(lane: int, life: Life, books: Books, world: Any, step: int) -> None:
    before, action = column(books.state, lane, STATE), column(life.action, lane, ACTION)
    after, reward, terminated = STEP(before, action, world, step_key(books.keys[0, lane], step))
    put_column(books.state, lane, after)
    state = column(books.state, lane, STATE)
    put_column(books.signals, lane, MEASURE(state, action, world))
    put_column(life.reward, lane, (reward,))
    put_column(books.ended, lane, (terminated,))
    if LEARNS:
        put_column(life.future, lane, (CONTINUING or not terminated,))
        _show(lane, life.next_observation, life.next_legal, state, world)
    # A state past the end is never stepped, so the task's author need not allow for one.
    if RESTARTS:
        put_column(books.state, lane, RESET(world, reset_key(books.keys[0, lane], step + 1)))
        before = column(books.state, lane, STATE)
    put_column(books.state, lane, before if terminated else state)
    _show(lane, life.observation, life.legal, column(books.state, lane, STATE), world)


def move_world(life: Life, books: Books, world: Any, step: int, reset: bool) -> None:
    """Reset or step the task alone, for the Gymnasium environment that is derived from it."""
    if reset:
        _reset(life, books, world, step)
    else:
        _step(life, books, world, step)


def collect(life: Life, books: Books, start: int, totals: Floats, learned: Floats) -> None:
    """Copy out the lanes' totals, with the task's own measures as means, and, if ``learned`` has columns, their parameters."""
    own = life.parameters.reshape(LANES, -1)
    for lane in range(min(LANES, len(totals) - start)):
        for row in range(totals.shape[1]):
            steps = max(books.totals[STEPS, lane] - books.unscored, 1.0) if 0 <= row - OWN < len(books.signals) else 1.0
            totals[start + lane, row] = books.totals[row, lane] / steps
        for row in range(learned.shape[1]):
            learned[start + lane, row] = own[lane, row] if TABULAR else life.parameters[row, lane]


def _sized(life: Life, books: Books) -> tuple[Life, Books]:
    """The same tables, with the sizes that the task fixes known to the compiler."""
    channels, choices, draws, actions, signals = ROWS
    return Life(
        life.parameters,
        life.memory,
        head(life.observation, channels),
        head(life.legal, choices),
        head(life.noise, draws),
        head(life.action, actions),
        head(life.reward, 1),
        head(life.next_observation, channels),
        head(life.next_legal, choices),
        life.future,
        life.alive,
    ), Books(
        books.keys,
        books.scaling,
        books.levels,
        books.state,
        books.ended,
        head(books.signals, signals),
        books.totals,
        books.horizon,
        books.unscored,
    )


def live(
    life: Life,
    books: Books,
    settings: Any,
    world: Any,
    parameters: Floats,
    lives: Array,
    totals: Floats,
    learned: Floats,
) -> None:
    """Run every life, ``LANES`` at a time, with time outside and lanes innermost."""
    life, books = _sized(life, books)
    for start in range(0, len(lives), LANES):
        board(life, books, settings, parameters, lives, start)
        _reset(life, books, world, 0)
        for step in range(books.horizon):
            _decide(life, books, settings, step)
            _step(life, books, world, step)
            _digest(life, books, settings, step)
            if not any_lane(load(life.alive, 0) > 0.0):
                break
        collect(life, books, start, totals, learned)


def enrol(lives: Array, first: int, episodes: int, world_key: Key, agent_key: Key) -> None:
    """Fill ``(n * episodes, 3)`` rows of: the individual, its episode's key and its own key.

    Individuals share episodes. Their own draws depend on their place in the whole population, which starts
    at ``first``, and so not on how the population is split up.
    """
    for at in range(len(lives)):
        individual, episode = divmod(at, episodes)
        lives[at, 0] = individual
        lives[at, 1] = split(world_key, episode)
        lives[at, 2] = split(split(agent_key, first + individual), episode)
