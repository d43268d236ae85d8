"""The Acrobot of Sutton and Barto's book, with continuous torque, scored by the height of its tip.

Observation: the cosine and sine of both joint angles, and both angular velocities.
Action: the torque at the elbow, in [-1, 1].
Reward: the tip's height after the step, from 0 (hanging) to 1 (upright). No episode ends early.
Measures: ``height`` and ``effort`` (squared torque), each a mean over the steps.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Box

from evoloom import Array, CompiledTask, Environment, Occasion, setting
from evoloom.lanes import fma
from evoloom.maths import Key, clip, sincos, uniform, wrap
from evoloom_plugins.environments.canvas import Canvas

DT = 0.2  # seconds
GRAVITY = 9.8
MAX_SPEEDS = (4 * math.pi, 9 * math.pi)

State = tuple[
    float, ...
]  # θ1, θ2, ω1, ω2, then sin θ1, cos θ1, sin θ2, cos θ2, kept to save computing them again


class World(NamedTuple):
    start_noise: float


def _state(angle1: float, angle2: float, speed1: float, speed2: float) -> State:
    return (angle1, angle2, speed1, speed2, *sincos(angle1), *sincos(angle2))


def _accelerations(state: State, torque: float) -> tuple[float, float]:
    """The book's equations for unit masses, lengths and inertias, with centres of mass halfway along."""
    _, _, speed1, speed2, sin1, cos1, sin2, cos2 = state
    d1, d2 = 3.5 + cos2, fma(0.5, cos2, 1.25)
    phi2 = 0.5 * GRAVITY * fma(sin1, cos2, cos1 * sin2)
    phi1 = fma(-sin2, speed2 * fma(0.5, speed2, speed1), fma(1.5 * GRAVITY, sin1, phi2))
    elbow = fma(-0.5 * speed1 * speed1, sin2, torque) - phi2
    inverse = 1.0 / fma(1.25, d1, -d2 * d2)  # of the mass matrix's determinant
    return -fma(d2, elbow, 1.25 * phi1) * inverse, fma(d1, elbow, d2 * phi1) * inverse


def _slope(state: State, torque: float) -> State:
    return (state[2], state[3], *_accelerations(state, torque))


def _along(start: State, slope: State, time: float) -> State:
    return (
        fma(time, slope[0], start[0]),
        fma(time, slope[1], start[1]),
        fma(time, slope[2], start[2]),
        fma(time, slope[3], start[3]),
    )


def _ahead(state: State, slope: State, time: float) -> State:
    angle1, angle2, speed1, speed2 = _along(state, slope, time)
    return _state(angle1, angle2, speed1, speed2)


def _height(state: State) -> float:
    _, _, _, _, sin1, cos1, sin2, cos2 = state
    return (2.0 - cos1 - fma(cos1, cos2, -sin1 * sin2)) * 0.25  # type: ignore[no-any-return]


def reset(world: World, key: Key) -> State:
    low, high = -world.start_noise, world.start_noise
    return _state(
        uniform(key, 0, low, high),
        uniform(key, 1, low, high),
        uniform(key, 2, low, high),
        uniform(key, 3, low, high),
    )


def observe(state: State, world: World) -> tuple[float, ...]:
    _, _, speed1, speed2, sin1, cos1, sin2, cos2 = state
    return cos1, sin1, cos2, sin2, speed1, speed2


def step(state: State, action: tuple[float], world: World, key: Key) -> tuple[State, float, bool]:
    """One step of fourth-order Runge-Kutta."""
    torque = clip(action[0], -1.0, 1.0)
    k1 = _slope(state, torque)
    k2 = _slope(_ahead(state, k1, DT / 2), torque)
    k3 = _slope(_ahead(state, k2, DT / 2), torque)
    k4 = _slope(_ahead(state, k3, DT), torque)
    angle1, angle2, speed1, speed2 = _along(
        _along(_along(_along(state, k1, DT / 6), k2, DT / 3), k3, DT / 3), k4, DT / 6
    )
    after = _state(
        wrap(angle1),
        wrap(angle2),
        clip(speed1, -MAX_SPEEDS[0], MAX_SPEEDS[0]),
        clip(speed2, -MAX_SPEEDS[1], MAX_SPEEDS[1]),
    )
    return after, _height(after), False


def measure(state: State, action: tuple[float], world: World) -> tuple[float, float]:
    return _height(state), action[0] * action[0]


def render(state: State, world: World) -> Array:
    elbow = math.sin(state[0]), -math.cos(state[0])
    tip = elbow[0] + math.sin(state[0] + state[1]), elbow[1] - math.cos(state[0] + state[1])
    canvas = Canvas(-2.2, 2.2, -2.2, 2.2)
    canvas.guide((-2.2, 0.0), (2.2, 0.0))
    canvas.links([(0.0, 0.0), elbow, tip])
    return canvas.pixels()


@dataclass
class Acrobot(Environment):
    """A two-link pendulum that must raise its tip, as in Okada's study."""

    steps: int = setting(200, "Steps of 0.2 s in an episode.", at_least=1, at_most=10_000_000)
    start_noise: float = setting(
        0.0,
        "In training, angles and velocities start uniformly within this of 0, anew each generation.",
        at_least=0,
        at_most=math.pi,
    )
    heldout_noise: float = setting(0.1, "The same for held-out episodes.", at_least=0, at_most=math.pi)

    def task(self) -> CompiledTask:
        high = np.array([1.0, 1.0, 1.0, 1.0, *MAX_SPEEDS])
        return CompiledTask(
            observation_space=Box(-high, high, dtype=np.float64),
            action_space=Box(-1.0, 1.0, (1,), dtype=np.float64),
            horizon=self.steps,
            reset=reset,
            observe=observe,
            step=step,
            measure=measure,
            measures=("height", "effort"),
            fitness="height",
            costs=("effort",),
            changes=self.start_noise > 0,
            world=self._world,
            render=render,
            fps=round(1 / DT),
        )

    def _world(self, occasion: Occasion) -> World:
        return World(float(self.heldout_noise if occasion.heldout else self.start_noise))
