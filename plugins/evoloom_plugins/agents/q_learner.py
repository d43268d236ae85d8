"""A tabular Q-learner whose innate table and learning parameters evolve (Unemi et al., 1994).

It takes action a with probability proportional to exp(α Q(s, a)), among the legal actions, and then learns
Q(s, a) ← Q(s, a) + β (r + γ max Q(s', ·) − Q(s, a)). α and β move linearly from birth to death.
"""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from evoloom import Agent, Array, Block, Channels, Controller, EvoloomError, Floats, Layout, Life, Mismatch, setting
from evoloom.lanes import Real, count, deposit, fetch, fma, load, spread, store, where
from evoloom.maths import clip, exp, maximum, minimum, rint

# Rows of memory: α and β, each at the start and the end, and γ; the last action's place in the table and
# its value; then two rows for each action.
ALPHA, BETA, GAMMA, PLACE, VALUE, SCRATCH = 0, 2, 4, 5, 6, 8
ROUGH = 1e-5  # the most by which `_rough_exp` errs
MOST_ROUGH = 32  # actions, beyond which some draw is too often near an edge
Q_LIMIT = 1e100  # a negative β makes values diverge, and they must stay finite


class Table(NamedTuple):
    state_levels: Array
    action_levels: Array
    actions: int  # all combinations of the action channels
    size: int


def _actions(life: Life, table: Table) -> int:
    """The compiler knows the length of one channel's mask, and unrolls loops over it."""
    return len(life.legal) if len(life.action) == 1 else table.actions


def _first_row(observation: Floats, table: Table) -> Real:
    state = load(observation, 0)
    for channel in range(1, len(observation)):
        state = fma(state, table.state_levels[channel], load(observation, channel))
    return state * table.actions


def _scheduled(life: Life, row: int, age: float) -> Real:
    start = load(life.memory, row)
    return fma(load(life.memory, row + 1) - start, age, start)


def _value(life: Life, table: Table, action: int, legal: Floats) -> Real:
    """The Q that was last looked up for an action, or minus infinity where it is not legal."""
    value = load(life.memory, SCRATCH + action)
    if len(life.action) == 1:
        return where(load(legal, action) > 0.0, value, -math.inf)
    first = len(legal)
    for channel in range(len(life.action) - 1 if len(legal) else -1, -1, -1):
        levels = table.action_levels[channel]
        first -= levels
        value, action = where(load(legal, first + action % levels) > 0.0, value, -math.inf), action // levels
    return value


def _look_up(life: Life, table: Table, first: Real, legal: Floats) -> Real:
    """Put a state's Q-values in the scratch rows, and give the largest that is legal."""
    for action in range(0, _actions(life, table), 4):
        fetch(life.parameters, first + action, life.memory, SCRATCH + action)
    best = spread(-math.inf)
    for action in range(_actions(life, table)):
        best = maximum(best, _value(life, table, action, legal))
    return best


def begin(life: Life, table: Table, age: float) -> None:
    for row in (0, 4):
        fetch(life.parameters, spread(table.size + row), life.memory, row)


def _rough_exp(x: Real) -> Real:
    """Within ``ROUGH`` of the exponential of a number that is at most 0: a cubic for x / 32, squared five times."""
    y = maximum(x, -16.0)
    y = fma(fma(fma(y, 1 / 196608, 1 / 2048), y, 1 / 32), y, 1.0)
    for _ in range(5):
        y = y * y
    return y


def _drawn_by(exponential: Callable[[Real], Real]) -> Callable[[Life, Table, Real, Real], tuple[Real, Real, Real]]:
    def drawn(life: Life, table: Table, best: Real, alpha: Real) -> tuple[Real, Real, Real]:
        """The action, its value, and how near the draw came to choosing another."""
        memory, actions, total = life.memory, _actions(life, table), spread(0.0)
        for action in range(actions):
            value = _value(life, table, action, life.legal)
            total += where(value > -math.inf, exponential(alpha * (value - best)), 0.0)
            store(memory, SCRATCH + actions + action, total)
        threshold, chosen, value = load(life.noise, 0) * total, spread(0.0), load(memory, SCRATCH)
        margin = spread(math.inf)
        for action in range(1, actions):
            edge = load(memory, SCRATCH + actions + action - 1)
            passed, margin = edge <= threshold, minimum(abs(edge - threshold), margin)
            chosen, value = where(passed, action, chosen), where(passed, load(memory, SCRATCH + action), value)
        return chosen, value, margin

    return drawn


_roughly_drawn, _drawn = _drawn_by(_rough_exp), _drawn_by(exp)


def act(life: Life, table: Table, age: float) -> None:
    memory, first = life.memory, _first_row(life.observation, table)
    best, alpha = _look_up(life, table, first, life.legal), _scheduled(life, ALPHA, age)
    # Rough weights choose the same action as exact ones, unless the draw is very near the edge between two.
    actions, chosen, value, margin = _actions(life, table), spread(0.0), spread(0.0), spread(0.0)
    if actions <= MOST_ROUGH:
        chosen, value, margin = _roughly_drawn(life, table, best, alpha)
    if count(~((margin > 2 * ROUGH * actions) & (alpha >= 0.0))):
        chosen, value, margin = _drawn(life, table, best, alpha)
    store(memory, PLACE, first + chosen)
    store(memory, VALUE, value)
    for channel in range(len(life.action) - 1, 0, -1):
        levels = table.action_levels[channel]
        rest = rint((chosen + 0.5) / levels - 0.5)
        store(life.action, channel, chosen - rest * levels)
        chosen = rest
    store(life.action, 0, chosen)


def learn(life: Life, table: Table, age: float) -> None:
    best = _look_up(life, table, _first_row(life.next_observation, table), life.next_legal)
    ahead = where((load(life.future, 0) > 0.0) & (best > -math.inf), best, 0.0)
    target, value = fma(load(life.memory, GAMMA), ahead, load(life.reward, 0)), load(life.memory, VALUE)
    learned = clip(fma(_scheduled(life, BETA, age), target - value, value), -Q_LIMIT, Q_LIMIT)
    deposit(life.parameters, load(life.memory, PLACE), where(load(life.alive, 0) > 0.0, learned, value))


@dataclass
class QLearner(Agent):
    """A Q-learner whose innate table and learning parameters evolve."""

    learning: bool = setting(True, "Whether the table changes during a life.")
    lamarckian: bool = setting(False, "Whether the table at the end of a life is encoded back into the genome.")
    q_low: float = setting(0.0, "The least innate Q-value.")
    q_high: float = setting(1.0, "The greatest innate Q-value.")
    alpha_high: float = setting(63.75, "The greatest α (inverse temperature). The least is 0.", at_least=0)
    beta_low: float = setting(0.0, "The least β (learning rate). The greatest is 1.", at_least=-1, at_most=1)

    def controller(self, observations: Channels, actions: Channels) -> Controller:
        if not observations.discrete:
            raise Mismatch("discrete observations", str(observations))
        if not actions.discrete:
            raise Mismatch("discrete actions", str(actions))
        if self.q_low >= self.q_high:
            raise EvoloomError(f"agent.q_low ({self.q_low}) must be below agent.q_high ({self.q_high}).")
        states, choices = math.prod(observations.levels.tolist()), math.prod(actions.levels.tolist())
        ranges = {
            "alpha_start": (0.0, self.alpha_high),
            "alpha_end": (0.0, self.alpha_high),
            "beta_start": (self.beta_low, 1.0),
            "beta_end": (self.beta_low, 1.0),
            "gamma": (0.0, 1.0),
        }
        return Controller(
            layout=Layout(
                [Block("q", (states, choices), self.q_low, self.q_high, bounded=True)],
                [Block(name, (), low, high, bounded=True) for name, (low, high) in ranges.items()],
            ),
            begin=begin,
            act=act,
            learn=learn if self.learning else None,
            settings=Table(observations.levels, actions.levels, choices, states * choices),
            memory=SCRATCH + 2 * choices + 2,
            tabular=True,
            draws=1,
            lamarckian=self.lamarckian and self.learning,
        )

    def variants(self) -> dict[str, Agent]:
        return {"innate": dataclasses.replace(self, learning=False)}
