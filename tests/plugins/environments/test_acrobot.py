"""The Acrobot, against Gymnasium's equations, and its shaped training episodes."""

import math

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control.acrobot import AcrobotEnv
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from evoloom import DerivedEnv, EvoloomError, Occasion
from evoloom_plugins.environments import acrobot_physics as physics
from evoloom_plugins.environments.acrobot import Acrobot
from support import run

ID = "evoloom_plugins:AcrobotHeight-v0"
LIMITS = np.array([math.pi, math.pi, 4 * math.pi, 9 * math.pi])


def their_step(state, torque):
    """Gymnasium's next state. Its action is an index into a list of torques."""
    env = AcrobotEnv()
    env.AVAIL_TORQUE, env.state = [torque], np.array(state)
    env.step(0)
    return env.state


def observation_of(state):
    return [math.cos(state[0]), math.sin(state[0]), math.cos(state[1]), math.sin(state[1]), *state[2:]]


def height_of(state):
    return (2 - math.cos(state[0]) - math.cos(state[0] + state[1])) / 4


def episode(env, policy):
    """The observations from the first on, the rewards, and whether it ended before the time limit."""
    seen, rewards, ended = [env.reset(seed=0)[0]], [], (False, False)
    while not any(ended):
        observation, reward, *ended, _ = env.step(policy(seen[-1]))
        seen.append(observation), rewards.append(reward)
    return np.array(seen), np.array(rewards), ended[0]


def idle(seen):
    return np.zeros(1)


def pump(seen):
    """Push the elbow the way that it moves, which adds energy."""
    return np.array([math.copysign(1, seen[5])])


def test_a_step_agrees_with_gymnasiums_equations():
    env, rng = DerivedEnv(Acrobot().task()), np.random.default_rng(0)
    env.reset(seed=0)
    for state, torque in zip(rng.uniform(-LIMITS, LIMITS, (2000, 4)), rng.uniform(-1, 1, 2000), strict=True):
        env.state = physics.state_at(*state)
        observation, reward, terminated, _, info = env.step(np.array([torque]))
        wanted = their_step(state, torque)
        assert observation == pytest.approx(observation_of(wanted), abs=1e-10)
        assert reward == info["height"] == pytest.approx(height_of(wanted), abs=1e-10)
        assert (info["effort"], terminated) == (pytest.approx(torque**2), False)


@given(st.floats(1, 1e6), st.sampled_from([-1.0, 1.0]))
def test_torque_stops_at_its_limit(size, sign):
    state = physics.state_at(0.3, -0.2, 1.0, 2.0)
    assert physics.advance(state, (sign * size,)) == physics.advance(state, (sign,))


@given(st.tuples(*[st.floats(-3, 3)] * 4))
def test_kinetic_energy_is_that_of_two_rods(state):
    angle1, angle2, speed1, speed2 = state
    elbow = speed1 * np.exp(1j * angle1)
    centres = elbow / 2, elbow + (speed1 + speed2) / 2 * np.exp(1j * (angle1 + angle2))
    wanted = (abs(centres[0]) ** 2 + abs(centres[1]) ** 2 + speed1**2 + (speed1 + speed2) ** 2) / 2
    assert physics.kinetic_energy(physics.state_at(*state)) == pytest.approx(wanted, abs=1e-12)


@pytest.mark.parametrize("settings", [{}, {"start_noise": 0.1}, {"shaped": True}])
def test_it_passes_gymnasiums_checker(settings):
    check_env(gymnasium.make(ID, **settings).unwrapped)


def test_an_episode_starts_at_exactly_zero_and_lasts_200_steps():
    seen, rewards, terminated = episode(gymnasium.make(ID), idle)
    assert (seen == [1, 0, 1, 0, 0, 0]).all()
    assert (rewards.tolist(), terminated) == ([0.0] * 200, False)


@pytest.mark.parametrize("line", ["", "agent.hidden=16 encoding=real"])
def test_a_champions_fitness_comes_back_exactly(line):
    done = run(f"experiment=acrobot_ga stop.evaluations=1000 {line}")
    _, rewards, _ = episode(gymnasium.make(ID), done.policy())
    assert rewards.cumsum()[-1] / 200 == done.best_fitness > 0.1  # cumsum adds in order


def test_start_noise_follows_its_schedule_and_leaves_heldout_starts_alone():
    task = Acrobot(start_noise=0.001, final_noise=0.1, anneal_generations=10, heldout_noise=0.5).task()
    for occasion, noise in {(0, 0): 0.001, (0, 5): 0.01, (0, 10): 0.1, (0, 99): 0.1, (0, 5, True): 0.5}.items():
        env = DerivedEnv(task, occasion=Occasion(*occasion))
        starts = np.array([env.reset(seed=seed) and env.state[:4] for seed in range(200)])
        assert starts.max(axis=0) == pytest.approx([noise] * 4, rel=0.1)
        assert starts.min(axis=0) == pytest.approx([-noise] * 4, rel=0.1)


def test_only_noise_makes_the_task_change():
    assert not Acrobot().task().changes
    assert not Acrobot(shaped=True, gusts=0).task().changes
    assert Acrobot(start_noise=0.1).task().changes
    assert Acrobot(shaped=True).task().changes


@pytest.mark.parametrize(
    ("settings", "cause"), [({"final_noise": 0.1}, "start_noise"), ({"shaped": True, "steps": 120}, "no time")]
)
def test_settings_that_cannot_work_are_refused(settings, cause):
    with pytest.raises(EvoloomError, match=cause):
        Acrobot(**settings).task()


def test_a_heldout_episode_of_the_shaped_task_is_the_plain_task():
    shaped = DerivedEnv(Acrobot(shaped=True, heldout_noise=0).task(), occasion=Occasion(0, heldout=True))
    seen, rewards, terminated = episode(shaped, pump)
    plain_seen, heights, _ = episode(gymnasium.make(ID), pump)
    assert heights.max() > 0.9
    assert (seen == plain_seen).all()
    assert (rewards.sum(), terminated) == (pytest.approx(heights.mean()), False)


def test_practice_ends_with_a_fall_and_the_swing_up_with_its_deadline():
    seen, rewards, terminated = episode(gymnasium.make(ID, shaped=True, deadline=40), idle)
    practised = int((seen[:, 0] == 1).argmax())
    assert seen[0].tolist() == [-1, 0, 1, 0, 0, 0]
    assert 5 < practised < 30
    assert (len(rewards) - practised, terminated) == (41, True)
    assert rewards[0] == pytest.approx(1 / 200, rel=0.01)
    assert rewards[practised:].sum() == pytest.approx(-0.2 * 10 / 11)  # hanging still has a nearness of 1/11


def test_practice_without_a_fall_lasts_its_steps():
    seen, *_ = episode(gymnasium.make(ID, shaped=True, gusts=0, practice=12), idle)
    assert seen[:14, 0].tolist() == [-1] * 12 + [1] * 2


def test_a_fall_from_the_top_ends_the_episode():
    env = gymnasium.make(ID, shaped=True, practice=0).unwrapped
    env.reset(seed=0)
    env.state = (*physics.state_at(math.pi - 0.01, 0, 0, 0), 0, 0)
    outcomes = [env.step(np.zeros(1)) for _ in range(20)]
    fall = [outcome[2] for outcome in outcomes].index(True)
    assert outcomes[fall][4]["height"] < 0.9 < outcomes[fall - 3][4]["height"]


def test_the_picture_shows_where_the_links_are():
    env = gymnasium.make(ID, render_mode="rgb_array").unwrapped
    env.reset(seed=0)
    for angle, rows, columns in (0, (120, 230), (120, 120)), (math.pi / 2, (120, 120), (120, 230)):
        env.state = physics.state_at(angle, 0, 0, 0)
        picture = env.render().astype(int)
        down, across = np.nonzero(picture[..., 2] - picture[..., 0] > 100)  # the links are blue
        assert (down.min(), down.max(), across.min(), across.max()) == pytest.approx(rows + columns, abs=8)
