"""The kernels that run lives. The capitalised globals are bound to a task and an agent at compile time.

``live`` runs whole lives of a compiled task. For a task that is stepped in Python, ``board`` and ``turn``
do the agent's share. Both paths call the same functions, so they give the same bits.
"""

from typing import Any, NamedTuple

import numpy as np

from evoloom.arrays import Array, Floats
from evoloom.lanes import LANES, EachLane, column, count, head, load, put_column, store, where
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
LEARNS = DISCRETE = SCALES = ADAPTS = RESTARTS = CONTINUING = False

RETURN, STEPS, OWN = 0, 1, 2  # rows of Books.totals; the task's own measures are followed by the moments
QUEUE = 3  # the column of `lives` that is a ring of the rows still to run
BOARDING = 16  # the steps that it costs to start a life, roughly


class Books(NamedTuple):
    """What the framework keeps beside each life."""

    places: Array  # (LANES,): each lane's row of `lives`, or -1 for a spare lane
    keys: Array  # (3, LANES) uint64: each lane's stream for the world, its stream for the agent, and its individual
    scaling: Floats  # (3, channels)
    levels: Array  # (channels,)
    state: Floats
    ended: Floats  # one row: 1 where the last step ended an episode
    signals: Floats  # the last step's value of each of the task's own measures
    totals: Floats
    horizon: int
    unscored: int
    tabular: bool
    abreast: int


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


def board(life: Life, books: Books, settings: Any, parameters: Floats, lives: Array) -> None:
    """Give each lane the life that ``books.places`` names. Spare lanes repeat the first, dead."""
    for lane in range(LANES):
        at = books.places[0 if books.places[lane] < 0 else lane]
        books.keys[0, lane], books.keys[1, lane] = lives[at, 1], lives[at, 2]
        books.keys[2, lane] = lives[at, 0]
        life.alive[0, lane] = 0.0 if books.places[lane] < 0 else 1.0
    if books.tabular:
        own = life.parameters.reshape(LANES, -1)
        for lane in range(books.abreast):
            individual = parameters[books.keys[2, lane]]
            for row in range(len(individual)):
                own[lane, row] = individual[row]
    else:
        for row in range(parameters.shape[1]):
            for lane in range(LANES):
                life.parameters[row, lane] = parameters[books.keys[2, lane], row]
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
            if count(~inside):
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


def collect(life: Life, books: Books, totals: Floats, learned: Floats) -> None:
    """Copy out the totals, with the task's own measures as means, and any parameters that ``learned`` has room for."""
    own = life.parameters.reshape(LANES, -1)
    for lane in range(LANES):
        at, scored = books.places[lane], max(books.totals[STEPS, lane] - books.unscored, 1.0)
        if at >= 0:
            for row in range(totals.shape[1]):
                totals[at, row] = books.totals[row, lane] / (scored if 0 <= row - OWN < len(books.signals) else 1.0)
            for row in range(learned.shape[1]):
                learned[at, row] = own[lane, row] if books.tabular else life.parameters[row, lane]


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
        books.places,
        books.keys,
        books.scaling,
        books.levels,
        books.state,
        books.ended,
        head(books.signals, signals),
        books.totals,
        books.horizon,
        books.unscored,
        books.tabular,
        books.abreast,
    )


def _cut_short(life: Life, books: Books, settings: Any, world: Any, others: bool) -> bool:
    """Run the lives on board, with time outside and lanes innermost. If ``others`` wait, give up on stragglers.

    That is once the lanes beside them have idled for longer than it would take to live their lives again.
    """
    _reset(life, books, world, 0)
    wasted = 0
    for step in range(books.horizon):
        _decide(life, books, settings, step)
        _step(life, books, world, step)
        _digest(life, books, settings, step)
        alive = count(load(life.alive, 0) > 0.0)
        wasted += books.abreast - alive
        if not alive or (others and 2 * step < books.horizon and wasted > alive * (step + BOARDING)):
            return alive > 0
    return False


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
    """Run every life. Stragglers go to the back of the queue, and start again among their own kind."""
    life, books = _sized(life, books)
    front, back = 0, len(lives)
    while front < back:
        for lane in range(LANES):
            boards = lane < books.abreast and front < back
            books.places[lane] = np.int64(lives[front % len(lives), QUEUE]) if boards else -1
            front += boards
        board(life, books, settings, parameters, lives)
        if _cut_short(life, books, settings, world, front < back):
            for lane in range(LANES):
                if life.alive[0, lane]:
                    lives[back % len(lives), QUEUE] = books.places[lane]
                    back += 1
        collect(life, books, totals, learned)


def enrol(lives: Array, first: int, episodes: int, world_key: Key, agent_key: Key) -> None:
    """Fill ``(n * episodes, 4)`` rows of: the individual, its episode's key, its own key, and a slot of the queue.

    Individuals share episodes. Their own draws depend on their place in the whole population, which starts
    at ``first``, and so not on how the population is split up.
    """
    for at in range(len(lives)):
        individual, episode = divmod(at, episodes)
        lives[at, 0], lives[at, QUEUE] = individual, at
        lives[at, 1] = split(world_key, episode)
        lives[at, 2] = split(split(agent_key, first + individual), episode)
