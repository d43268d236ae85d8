"""What a control task gets where the user names nothing else."""

import statistics

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiBinary

import evoloom
from evoloom_plugins.environments.gymnasium import Gymnasium
from support import experiment, run


class Still(gymnasium.Env):
    def __init__(self, observations, actions):
        self.observation_space, self.action_space = observations, actions

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(self.observation_space.shape, self.observation_space.dtype)[()], {}

    def step(self, action):
        return self.reset()[0], 0.0, True, False, {}


@pytest.mark.parametrize(
    ("observations", "actions", "hidden", "weight_range", "episodes"),
    [
        (Box(-1, 1, (4,)), Discrete(5), 16, 4, 2),
        (Box(-1, 1, (4,)), Box(-1, 1, (1,)), 16, 4, 2),
        (Box(-1, 1, (4,)), Box(-1, 1, (2,)), 0, 0.2, 1),
        (Discrete(9), Discrete(4), 0, 1, 8),
        (MultiBinary(3), Discrete(2), 16, 4, 2),  # a linear policy could not compute the parity of the bits
    ],
)
def test_the_spaces_decide(observations, actions, hidden, weight_range, episodes):
    environment = Gymnasium(lambda: Still(observations, actions))
    chosen = evoloom.run(evoloom.Experiment(environment=environment, stop=evoloom.Stop(generations=1))).experiment()
    assert (chosen.agent.hidden, chosen.agent.weight_range, chosen.episodes) == (hidden, weight_range, episodes)


@pytest.mark.parametrize("twin", ["cartpole", "pendulum", "mountain_car"])
def test_a_compiled_task_gets_what_gymnasiums_own_gets(twin):
    stock = {"cartpole": "CartPole-v1", "pendulum": "Pendulum-v1", "mountain_car": "MountainCar-v0"}[twin]
    ours, theirs = experiment(f"environment={twin}"), experiment(f"environment=gymnasium environment.id={stock}")
    assert ours.config() | {"environment": None} == theirs.config() | {"environment": None}


@pytest.mark.parametrize(
    ("task", "mark"),
    [("cartpole", 475), ("pendulum", -200), ("mountain_car", -110), ("mountain_car environment.continuous=true", 90)],
)
def test_naming_only_the_task_solves_it(task, mark):
    assert statistics.median(run(f"environment={task} seed={seed}").heldout_fitness for seed in range(3)) >= mark
