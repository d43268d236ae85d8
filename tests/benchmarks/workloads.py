"""What a user might bring, for ``breadth``. Each is cheap, so that the time is evoloom's own."""

from dataclasses import dataclass

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import VectorEnv

from evoloom import Environment, VectorTask


def bowl(x):
    return -(x @ x)


def noisy_bowl(x, seed):
    return bowl(x) + np.random.default_rng(seed).normal()


def count(bits):
    return np.count_nonzero(bits)


def three(x):
    return x[0], x[1], bowl(x)


def tour(v):
    return -np.abs(np.diff(v["order"])).sum()


def mixed(v):
    """A value, and a constraint."""
    return bowl(v["x"]) - abs(v["n"] - 7) + (v["kind"] == "b"), v["x"].sum() - 1


def write_table(path, rows):
    inputs = np.random.default_rng(0).uniform(-1, 1, (rows, 3))
    table = np.column_stack([inputs, np.sin(3 * inputs[:, 0]) * inputs[:, 1] + np.sqrt(inputs[:, 2] + 1)])
    np.savetxt(path, table, delimiter=",", header="a,b,c,y", comments="")


class Points(VectorEnv):
    def __init__(self, count):
        self.num_envs = count

    def reset(self, *, seed=None, options=None):
        self.place = np.array(seed, np.uint64)[:, None] % 100 / 50.0 - 1
        return self.place, {}

    def step(self, actions):
        self.place, never = self.place + 0.1 * actions, np.zeros(self.num_envs, bool)
        return self.place, -abs(self.place[:, 0]), never, never, {}


@dataclass
class Homing(Environment):
    """Points that must move to 0, a batch at a time."""

    def task(self):
        spaces = {"observation_space": Box(-10.0, 10.0, (1,), float), "action_space": Box(-1.0, 1.0, (1,), float)}
        return VectorTask(make=Points, horizon=50, changes=True, **spaces)
