"""A tabular Q-learner whose innate table and learning parameters evolve (Unemi et al., 1994).

It takes action a with probability proportional to exp(α Q(s, a)), among the legal actions, and then learns
Q(s, a) ← Q(s, a) + β (r + γ max Q(s', ·) − Q(s, a)). α and β move linearly from birth to death.
"""

import dataclasses
import math
from dataclasses import dataclass
from typing import NamedTuple

from evoloom import (
    Agent,
    Array,
    Block,
    Channels,
    Controller,
    EvoloomError,
    Floats,
    Layout,
    Life,
    Mismatch,
    setting,
)
from evoloom.lanes import Real, fma, gather, load, scatter, spread, store, where
from evoloom.maths import clip, exp, maximum, rint

ALPHA, BETA, GAMMA = 0, 2, 4  # rows after the table; α and β each have a start and an end
CHOSEN, SCRATCH = 0, 1  # memory rows: the table row of the last action, then a row for each action
Q_LIMIT = 1e100  # a negative β makes values diverge, and they must stay finite


class Table(NamedTuple):
    state_levels: Array
    action_levels: Array
    actions: int  # all combinations of the action channels
    size: int


def _actions(life: Life, table: Table) -> int:
    """The compiler knows the length of the mask, and unrolls loops over it."""
    return len(life.legal) if len(life.legal) else table.actions


def _first_row(observation: Floats, table: Table) -> Real:
    state = load(observation, 0)
    for channel in range(1, len(observation)):
        state = fma(state, table.state_levels[channel], load(observation, channel))
    return state * table.actions


def _scheduled(life: Life, row: int, age: float) -> Real:
    start = load(life.parameters, row)
    return fma(load(life.parameters, row + 1) - start, age, start)


def _value(life: Life, first: Real, action: int, legal: Floats) -> Real:
    """Q of an action, or minus infinity where it is not legal."""
    value = gather(life.parameters, first, action)
    return where(load(legal, action) > 0.0, value, -math.inf) if len(legal) else value


def act(life: Life, table: Table, age: float) -> None:
    memory, first = life.memory, _first_row(life.observation, table)
    best = spread(-math.inf)
    for action in range(_actions(life, table)):
        value = _value(life, first, action, life.legal)
        store(memory, SCRATCH + action, value)
        best = maximum(best, value)
    alpha, total = _scheduled(life, table.size + ALPHA, age), spread(0.0)
    for action in range(_actions(life, table)):
        value = load(memory, SCRATCH + action)
        total += where(value > -math.inf, exp(alpha * (value - best)), 0.0)
        store(memory, SCRATCH + action, total)
    threshold, chosen = load(life.noise, 0) * total, spread(0.0)
    for action in range(_actions(life, table) - 1):
        chosen += where(load(memory, SCRATCH + action) <= threshold, 1.0, 0.0)
    store(memory, CHOSEN, first + chosen)
    for channel in range(len(life.action) - 1, 0, -1):
        levels = table.action_levels[channel]
        rest = rint((chosen + 0.5) / levels - 0.5)
        store(life.action, channel, chosen - rest * levels)
        chosen = rest
    store(life.action, 0, chosen)


def learn(life: Life, table: Table, age: float) -> None:
    first, best = _first_row(life.next_observation, table), spread(-math.inf)
    for action in range(_actions(life, table)):
        best = maximum(best, _value(life, first, action, life.next_legal))
    ahead = where((load(life.future, 0) > 0.0) & (best > -math.inf), best, 0.0)
    target = fma(load(life.parameters, table.size + GAMMA), ahead, load(life.reward, 0))
    chosen = load(life.memory, CHOSEN)
    value = gather(life.parameters, chosen, 0)
    learned = clip(fma(_scheduled(life, table.size + BETA, age), target - value, value), -Q_LIMIT, Q_LIMIT)
    scatter(life.parameters, chosen, 0, where(load(life.alive, 0) > 0.0, learned, value))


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
            act=act,
            learn=learn if self.learning else None,
            settings=Table(observations.levels, actions.levels, choices, states * choices),
            memory=SCRATCH + choices,
            draws=1,
            lamarckian=self.lamarckian and self.learning,
        )

    def variants(self) -> dict[str, Agent]:
        return {"innate": dataclasses.replace(self, learning=False)}
