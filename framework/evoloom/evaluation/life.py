"""The kernels that run lives. The capitalised globals are bound to a task and an agent at compile time.

``live`` runs whole lives of a compiled task. Where Python steps the task or the agent, ``begin``, ``turn``,
``move_world`` and ``collect`` do the rest. Both paths call the same functions, so they give the same bits.

These five take *stacks*: each table has a first axis, with an entry for each group of up to ``LANES`` lives.
Bindings hold only within one module, which is why this one is long.
"""

from typing import Any, NamedTuple

import numpy as np

from evoloom.arrays import Array, Floats
from evoloom.evaluation.scaling import FAR
from evoloom.lanes import LANES, EachLane, Flag, Real, column, count, fill, head, load, put_column, store, where
from evoloom.maths import Key, clip, maximum, rint, split, uniform
from evoloom.roles.agent import Life
from evoloom.roles.channels import UNBOUNDED

LOAD: Any = None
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
SIZED = True  # without ROWS, one kernel serves tasks of every size
LOADS = TABULAR = LEARNS = DISCRETE = SCALES = ADAPTS = ROBUST = ROUNDS = ONLY_SUMS = RESTARTS = CONTINUING = False

RETURN, STEPS, OWN = 0, 1, 2  # rows of Batch.totals; the task's own measures are followed by the scaler's tallies
MEAN, SUM, LAST, MAX = range(4)  # in the order of `Reduction`
INDIVIDUAL, WORLD_KEY, AGENT_KEY, QUEUE = range(4)  # columns of `lives`; the last is a ring of the rows still to run
START_COST = 16  # of starting a life, in steps, roughly
BIRTH = 2**40  # the step number of the draws for `begin`, which no life reaches


class Batch(NamedTuple):
    """What the framework keeps for the lives that run side by side."""

    numbers: Array  # (LANES,): each lane's row of `lives`, or -1 for a spare lane
    keys: Array  # (3, LANES) uint64: the first three columns of that row
    state: Floats
    ended: Floats  # one row: 1 where the last step ended an episode
    signals: Floats  # the last step's value of each of the task's own measures
    totals: Floats
    # The rest is shared by all the groups of a stack.
    stray: Floats  # two rows: 1 + the channel of an observation outside its discrete space, and its value
    scaling: Floats  # (3, channels)
    levels: Array  # (channels,)
    reductions: Array  # (measures,)
    horizon: int
    unscored: int
    numbered: bool
    width: int  # the lanes in use


def idle(life: Life, settings: Any, age: float) -> None:
    """A stage that an agent leaves out."""


def nothing(*_: Any) -> tuple[()]:
    """The measures or the mask of a task that has none."""
    return ()


def reset_key(episode: Key, step: int, numbered: bool = False) -> Key:
    """The key of a reset that comes after ``step`` steps."""
    return episode if numbered else split(episode, 2 * step)


def step_key(episode: Key, step: int) -> Key:
    """The key of step number ``step``."""
    return split(episode, 2 * step + 1)


def _group(life: Life, batch: Batch, at: int) -> tuple[Life, Batch]:
    """One group of a stack, with the sizes that the task fixes known to the compiler."""
    channels, choices, draws, actions, signals = ROWS
    if not SIZED:
        channels, choices, draws = life.observation.shape[1], life.legal.shape[1], life.noise.shape[1]
        actions, signals = life.action.shape[1], batch.signals.shape[1]
    return Life(
        life.parameters[at],
        life.memory[at],
        head(life.observation[at], channels),
        head(life.legal[at], choices),
        head(life.noise[at], draws),
        head(life.action[at], actions),
        head(life.reward[at], 1),
        head(life.next_observation[at], channels),
        head(life.next_legal[at], choices),
        life.future[at],
        life.alive[at],
    ), Batch(
        batch.numbers[at],
        batch.keys[at],
        batch.state[at],
        batch.ended[at],
        head(batch.signals[at], signals),
        batch.totals[at],
        batch.stray,
        batch.scaling,
        batch.levels,
        batch.reductions,
        batch.horizon,
        batch.unscored,
        batch.numbered,
        batch.width,
    )


@EachLane
def _draw(lane: int, life: Life, batch: Batch, row: int, step: int) -> None:
    life.noise[row, lane] = uniform(batch.keys[AGENT_KEY, lane], step * len(life.noise) + row)


def _seat(life: Life, batch: Batch, lives: Array) -> None:
    """Give each lane the life that ``batch.numbers`` names. Spare lanes repeat the first, dead."""
    for lane in range(LANES):
        number = batch.numbers[0 if batch.numbers[lane] < 0 else lane]
        for row in range(QUEUE):
            batch.keys[row, lane] = lives[number, row]
        life.alive[0, lane] = 0.0 if batch.numbers[lane] < 0 else 1.0


def _copy(life: Life, batch: Batch, parameters: Array) -> None:
    """Give each lane its individual's parameters."""
    size, owners = parameters.shape[1], batch.keys[INDIVIDUAL]
    if TABULAR:
        own = life.parameters.reshape(LANES, -1)
        for lane in range(batch.width):
            individual = parameters[owners[lane]]
            for row in range(size):
                own[lane, row] = individual[row]
    elif size >= LANES:
        for row in range(0, size, LANES):
            fill(life.parameters, min(row, size - LANES), parameters, owners)
    else:
        for row in range(size):
            for lane in range(LANES):
                life.parameters[row, lane] = parameters[owners[lane], row]


def _begin(life: Life, batch: Batch, settings: Any) -> None:
    for row in range(len(life.memory)):
        store(life.memory, row, 0.0)
    for row in range(len(batch.totals)):
        store(batch.totals, row, 0.0)
    store(batch.ended, 0, 0.0)
    for row in range(len(life.noise)):
        _draw(life, batch, row, BIRTH)
    BEGIN(life, settings, 0.0)


def _add(totals: Floats, row: int, counted: Flag, value: Real) -> None:
    store(totals, row, load(totals, row) + where(counted, value, 0.0))


def _tally(observation: Floats, batch: Batch, alive: Flag) -> None:
    """Add raw observations to the sums from which the scaler learns."""
    totals, channels = batch.totals, len(observation)
    for row in range(channels):
        seen, first = load(observation, row), OWN + len(batch.signals) + row
        value = (seen - batch.scaling[0, row]) * batch.scaling[1, row] if ROBUST else seen
        near = abs(value) < (FAR if ROBUST else 1e100)  # one NaN must not spoil everyone's scaling
        _add(totals, first, alive & near, value)
        _add(totals, first + channels, alive & near, value * value)
        if ROBUST and count(alive & ~near):
            far = alive & ~near & (abs(seen) < UNBOUNDED)
            _add(totals, first + 2 * channels, alive & ~near, 1.0)
            _add(totals, first + 3 * channels, far, 1.0)
            _add(totals, first + 4 * channels, far, value)
            _add(totals, first + 5 * channels, far, value * value)


def _sense(observation: Floats, batch: Batch, used: Flag) -> None:
    """Turn raw observations into what the agent is promised."""
    for row in range(len(observation)):
        seen = load(observation, row)
        if DISCRETE and batch.levels[row]:
            # Agents index tables with it, so a value outside the space must not reach them.
            inside = (seen >= 0.0) & (seen <= batch.levels[row] - 1) & (seen == rint(seen))
            if count(~inside):
                store(observation, row, where(inside, seen, 0.0))
                store(batch.stray, 0, where(used & ~inside, row + 1.0, load(batch.stray, 0)))
                store(batch.stray, 1, where(used & ~inside, seen, load(batch.stray, 1)))
        elif SCALES:
            limit = batch.scaling[2, row]
            scaled = clip((seen - batch.scaling[0, row]) * batch.scaling[1, row], -limit, limit)
            store(observation, row, where(scaled == scaled, scaled, 0.0) if ROBUST else scaled)


def _age(batch: Batch, step: int) -> float:
    return min(step / max(batch.horizon - 1, 1), 1.0)


def _decide(life: Life, batch: Batch, settings: Any, step: int) -> None:
    alive = load(life.alive, 0) > 0.0
    if ADAPTS:
        _tally(life.observation, batch, alive)
    _sense(life.observation, batch, alive)
    for row in range(len(life.noise)):
        _draw(life, batch, row, step)
    ACT(life, settings, _age(batch, step))
    if ROUNDS:
        for row in range(len(life.action)):
            store(life.action, row, rint(load(life.action, row)))


def _record(life: Life, batch: Batch, settings: Any, step: int) -> None:
    """Add a step's outcome to the totals, let the agent learn from it, and end the lives that are over."""
    totals, alive = batch.totals, load(life.alive, 0)
    store(totals, STEPS, load(totals, STEPS) + alive)
    if step >= batch.unscored:
        _add(totals, RETURN, alive > 0.0, load(life.reward, 0))
        for row in range(len(batch.signals)):
            signal, before = load(batch.signals, row), load(totals, OWN + row)
            if ONLY_SUMS or batch.reductions[row] <= SUM:
                _add(totals, OWN + row, alive > 0.0, signal)
            else:
                if batch.reductions[row] == MAX and step > batch.unscored:
                    signal = where(before == before, maximum(signal, before), before)
                store(totals, OWN + row, where(alive > 0.0, signal, before))
    if LEARNS:
        _sense(life.next_observation, batch, (alive > 0.0) & (load(life.future, 0) > 0.0))
        LEARN(life, settings, _age(batch, step))
    if not RESTARTS:
        store(life.alive, 0, where(load(batch.ended, 0) > 0.0, 0.0, alive))


def _collect(life: Life, batch: Batch, totals: Floats, learned: Floats) -> None:
    """Copy out the totals, and any parameters that ``learned`` has room for."""
    for lane in range(LANES):
        number, scored = batch.numbers[lane], max(batch.totals[STEPS, lane] - batch.unscored, 1.0)
        if number >= 0:
            for row in range(totals.shape[1]):
                mean = 0 <= row - OWN < len(batch.signals) and batch.reductions[row - OWN] == MEAN
                totals[number, row] = batch.totals[row, lane] / (scored if mean else 1.0)
            for row in range(learned.shape[1]):
                place = lane * len(life.parameters) + row if TABULAR else row * LANES + lane
                learned[number, row] = life.parameters[place // LANES, place % LANES]


def _show(lane: int, observation: Floats, legal: Floats, state: Any, world: Any) -> None:
    put_column(observation, lane, OBSERVE(state, world))
    put_column(legal, lane, LEGAL(state, world))


@EachLane
def _reset(lane: int, life: Life, batch: Batch, world: Any, step: int) -> None:
    put_column(batch.state, lane, RESET(world, reset_key(batch.keys[WORLD_KEY, lane], step, batch.numbered)))
    _show(lane, life.observation, life.legal, column(batch.state, lane, STATE), world)


@EachLane
def _step(lane: int, life: Life, batch: Batch, world: Any, step: int) -> None:
    before, action = column(batch.state, lane, STATE), column(life.action, lane, ACTION)
    after, reward, terminated = STEP(before, action, world, step_key(batch.keys[WORLD_KEY, lane], step))
    put_column(batch.state, lane, after)
    state = column(batch.state, lane, STATE)
    put_column(batch.signals, lane, MEASURE(state, action, world))
    put_column(life.reward, lane, (reward,))
    put_column(batch.ended, lane, (terminated,))
    if LEARNS:
        put_column(life.future, lane, (CONTINUING or not terminated,))
        _show(lane, life.next_observation, life.next_legal, state, world)
    # A state past the end is never stepped, so the task's author need not allow for one.
    if RESTARTS:
        put_column(batch.state, lane, RESET(world, reset_key(batch.keys[WORLD_KEY, lane], step + 1, batch.numbered)))
        before = column(batch.state, lane, STATE)
    put_column(batch.state, lane, before if terminated else state)
    _show(lane, life.observation, life.legal, column(batch.state, lane, STATE), world)


def begin(stack: Life, batches: Batch, settings: Any, parameters: Floats, lives: Array) -> None:
    """Begin the lives that ``batches.numbers`` names."""
    for at in range(len(stack.alive)):
        life, batch = _group(stack, batches, at)
        _seat(life, batch, lives)
        if LOADS:
            for lane in range(LANES):
                if batch.numbers[lane] >= 0:
                    LOAD(life, settings, parameters[batch.keys[INDIVIDUAL, lane]], lane)
        else:
            _copy(life, batch, parameters)
        _begin(life, batch, settings)


def turn(stack: Life, batches: Batch, settings: Any, step: int, record: bool, decide: bool) -> None:
    """Take in the outcome of the step before ``step``, then choose the actions of ``step``."""
    for at in range(len(stack.alive)):
        life, batch = _group(stack, batches, at)
        if record:
            _record(life, batch, settings, step - 1)
        if decide:
            _decide(life, batch, settings, step)


def move_world(stack: Life, batches: Batch, world: Any, step: int, reset: bool) -> None:
    """Reset or step a compiled task alone."""
    for at in range(len(stack.alive)):
        life, batch = _group(stack, batches, at)
        if reset:
            _reset(life, batch, world, step)
        else:
            _step(life, batch, world, step)


def collect(stack: Life, batches: Batch, totals: Floats, learned: Floats) -> None:
    """Fill each life's row of ``totals`` and ``learned``."""
    for at in range(len(stack.alive)):
        life, batch = _group(stack, batches, at)
        _collect(life, batch, totals, learned)


def live(
    stack: Life,
    batches: Batch,
    settings: Any,
    world: Any,
    parameters: Floats,
    genes: Array,
    lives: Array,
    totals: Floats,
    learned: Floats,
    cursor: Array,
    budget: int,
) -> bool:
    """Run lives for up to ``budget`` steps, with time outside and lanes innermost. Return whether all are over.

    The parameters come either as float64 or, in ``genes``, as int8, so that one kernel serves every encoding.
    ``cursor`` says where to go on: the two ends of the queue, the next step, and the steps that dead lanes have wasted.
    A few long lives would keep the other lanes idle. Once that has cost more than their own steps so far, they
    are put at the back of the queue, to start again beside other long lives. An agent with ``load`` spends nothing on
    dead lanes, so its lives stay. They take lanes only while another like the last would fit in the cache.
    """
    life, batch = _group(stack, batches, 0)
    front, back, step, wasted = cursor[0], cursor[1], cursor[2], cursor[3]
    while step or front < back:
        if not step:
            cached = share = 0.0
            for lane in range(LANES):
                used = lane < batch.width and front < back and cached + share <= 1.0
                batch.numbers[lane] = np.int64(lives[front % len(lives), QUEUE]) if used else -1
                front += used
                if LOADS and used:
                    owner = lives[batch.numbers[lane], INDIVIDUAL]
                    if len(genes):
                        share = LOAD(life, settings, genes[owner], lane)
                    else:
                        share = LOAD(life, settings, parameters[owner], lane)
                    cached += share
            _seat(life, batch, lives)
            if not LOADS:
                _copy(life, batch, genes) if len(genes) else _copy(life, batch, parameters)
            _begin(life, batch, settings)
            _reset(life, batch, world, 0)
        while True:
            _decide(life, batch, settings, step)
            _step(life, batch, world, step)
            _record(life, batch, settings, step)
            alive = count(load(life.alive, 0) > 0.0)
            wasted += batch.width - alive
            early = not LOADS and front < back and 2 * step < batch.horizon
            postpone = early and wasted > alive * (step + START_COST)
            step, budget = step + 1, budget - 1
            if not alive or postpone or step >= batch.horizon:
                break
            if budget <= 0:
                cursor[0], cursor[1], cursor[2], cursor[3] = front, back, step, wasted
                return False
        if step < batch.horizon:
            for lane in range(LANES):
                if life.alive[0, lane]:
                    lives[back % len(lives), QUEUE] = batch.numbers[lane]
                    back += 1
        _collect(life, batch, totals, learned)
        step = wasted = 0
        if budget <= 0:
            break
    cursor[0], cursor[1], cursor[2], cursor[3] = front, back, 0, 0
    return bool(front >= back)


def list_lives(lives: Array, first: int, episodes: int, world_key: Key, agent_key: Key, numbered: bool) -> None:
    """Fill the ``(n * episodes, 4)`` rows of ``lives``.

    Individuals share episodes. Their own draws depend on their index in the whole population, which starts
    at ``first``, and so not on how the population is split up.
    """
    for number in range(len(lives)):
        individual, episode = divmod(number, episodes)
        lives[number, INDIVIDUAL], lives[number, QUEUE] = individual, number
        lives[number, WORLD_KEY] = np.uint64(episode) if numbered else split(world_key, episode)
        lives[number, AGENT_KEY] = split(split(agent_key, first + individual), episode)
