"""The compiled cart-pole, pendulum and mountain car, against Gymnasium's own."""

import itertools
import math

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy.stats import kstest

from evoloom import DerivedEnv
from evoloom_plugins.environments.cartpole import CartPole
from evoloom_plugins.environments.mountain_car import MountainCar
from evoloom_plugins.environments.pendulum import Pendulum

TWINS = {
    "CartPole-v1": CartPole(),
    "Pendulum-v1": Pendulum(),
    "MountainCar-v0": MountainCar(),
    "MountainCarContinuous-v0": MountainCar(continuous=True),
}
# Gymnasium rounds the state of its continuous car to float32.
TOLERANCES = dict.fromkeys(TWINS, 1e-12) | {"MountainCarContinuous-v0": 1e-7}
pytestmark = pytest.mark.parametrize("name", TWINS)


def twins(name):
    return DerivedEnv(TWINS[name].task(), "rgb_array"), gymnasium.make(name)


def place(name, ours, state):
    if name == "Pendulum-v1":
        state = math.remainder(state[0], math.tau), state[1], math.sin(state[0]), math.cos(state[0])
    ours.state = state


def exact_observation(name, state):
    """What Gymnasium would show, if it did not round to float32."""
    return [math.cos(state[0]), math.sin(state[0]), state[1]] if name == "Pendulum-v1" else state


def test_a_step_from_any_state_agrees(name):
    ours, theirs = twins(name)
    rng, ends = np.random.default_rng(0), 0
    low, high = {"CartPole-v1": ([-2.5, -3, -0.22, -3], [2.5, 3, 0.22, 3]), "Pendulum-v1": ([-10, -8], [10, 8])}.get(
        name, ([-1.2, -0.07], [0.6, 0.07])
    )
    for state in rng.uniform(low, high, (2000, len(low))):
        ours.reset(), theirs.reset()
        place(name, ours, state)
        theirs.unwrapped.state = state
        space = ours.action_space
        action = 1.5 * rng.uniform(space.low, space.high) if space.shape else int(rng.integers(space.n))
        observation, reward, terminated, *_ = ours.step(action)
        _, their_reward, their_terminated, *_ = theirs.step(action)
        assert observation == pytest.approx(exact_observation(name, theirs.unwrapped.state), abs=TOLERANCES[name])
        assert (reward, terminated) == (pytest.approx(their_reward, abs=1e-12), their_terminated)
        ends += terminated
    assert (ends > 20) == (name != "Pendulum-v1")


@pytest.mark.parametrize("skilled", [False, True])
def test_whole_episodes_agree(name, skilled):
    """Between them, the two policies meet each way for an episode to end."""
    ours, theirs = twins(name)
    policy = {
        "CartPole-v1": lambda seen: int(seen @ [0.1, 0.5, 10, 2] > 0) if skilled else 1,
        "Pendulum-v1": lambda seen: np.array([math.copysign(2, seen[2]) if skilled else 0.5]),
        "MountainCar-v0": lambda seen: 2 * int(seen[1] >= 0) if skilled else 2,
        "MountainCarContinuous-v0": lambda seen: np.array([math.copysign(1, seen[1]) if skilled else 0.0]),
    }[name]
    ours.reset(seed=0)
    seen, _ = theirs.reset(seed=0)
    for number in itertools.count():
        if number % 100 == 0:  # an upright pole multiplies any rounding error by 2,800 in this time
            place(name, ours, theirs.unwrapped.state)
        action = policy(seen)
        seen, reward, terminated, truncated, _ = theirs.step(action)
        observation, *outcome, _ = ours.step(action)
        assert observation == pytest.approx(seen, abs=1e-5)
        assert outcome == [pytest.approx(reward, abs=1e-6), terminated, truncated]
        if terminated or truncated:
            break
    assert terminated == {"CartPole-v1": not skilled, "Pendulum-v1": False}.get(name, skilled)


def test_spaces_and_starts_agree(name):
    ours, theirs = twins(name)
    for space in "observation_space", "action_space":
        for limit in "low", "high", "n":
            wanted = getattr(getattr(theirs, space), limit, None)
            assert getattr(getattr(ours, space), limit, None) == pytest.approx(wanted)
    starts = [np.array([env.reset(seed=seed)[0] for seed in range(1000)]) for env in (ours, theirs)]
    assert kstest(*starts).pvalue.min() > 0.001


@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric and normalized|not having a spec)")
def test_it_passes_gymnasiums_checker(name):
    check_env(twins(name)[0])


def test_the_picture_follows_the_state(name):
    ours, _ = twins(name)
    ours.reset(seed=0)
    before = ours.render()
    ours.state = (ours.state[0] + 0.3, *ours.state[1:])
    assert before.dtype == np.uint8
    assert (before != ours.render()).any()
