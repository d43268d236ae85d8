import pickle
import subprocess
import sys
from collections import Counter

import cloudpickle
import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

import evoloom
from evoloom import EvoloomError
from evoloom.cli.main import dispatch
from evoloom_plugins.environments.gymnasium import Gymnasium
from support import command, experiment, install, run


class Probe(gymnasium.Env):
    """Never ends, checks each action, and pays what ``pay`` says."""

    seeds = []  # noqa: RUF012

    def __init__(self, observations, actions, pay=lambda action, rng: 1.0):
        self.observation_space, self.action_space, self.pay = observations, actions, pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        Probe.seeds.append(seed)
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        return self.observation_space.sample(), self.pay(action, self.np_random), False, False, {}


def probe(line, *args):
    gymnasium.registry.pop("Probe-v0", None)
    gymnasium.register("Probe-v0", lambda: Probe(*args))
    return run(
        f"environment=gymnasium environment.id=Probe-v0 encoding=real agent.hidden=2 episodes=1 validation=0 {line}"
    )


@pytest.mark.parametrize(
    ("observations", "actions"),
    [
        (Box(0, 255, (2, 3), np.uint8), Box(np.float32([[0, -3]]), np.float32([[0.1, 7]]))),
        (Discrete(5, start=-2), Discrete(3, start=4)),
        (MultiDiscrete([[2, 3], [4, 5]]), MultiDiscrete([2, 3], start=[-1, 1])),
        (MultiBinary(4), MultiBinary([1, 2])),
        (Tuple([Discrete(2), Box(-np.inf, np.inf, (3,))]), Box(-np.inf, np.inf, (2,))),
        (Dict(b=Box(0, 1, ()), a=Dict(c=MultiBinary(3))), Box(0, 9, (2,), int)),
    ],
)
def test_every_kind_of_space_runs_and_gets_valid_actions(observations, actions):
    result = probe("environment.time_limit=3 algorithm.population=6 stop.generations=2", observations, actions)
    assert (result.evaluator, result.best_fitness, result.steps) == ("gymnasium", 3, 36)


def test_a_task_without_a_time_limit_is_cut_off():
    result = probe("algorithm.population=4 stop.generations=1 heldout_episodes=1", Discrete(2), Discrete(2))
    assert result.measures["steps"] == 1000


def test_a_generation_shares_its_episodes_and_no_episode_comes_again():
    Probe.seeds.clear()
    line = "environment.time_limit=1 algorithm.population=20 episodes=2 stop.generations=3 heldout_episodes=5"
    probe(line, Discrete(2), Discrete(2))
    uses = Counter(seed for seed in Probe.seeds if seed > 2)  # the tests of the task take the seeds 0 to 2
    assert sorted(count >= 20 for count in uses.values()) == [False] * 5 + [True] * 3 * 2


@pytest.mark.parametrize("algorithm", ["es", "elitist_ga"])
def test_luck_does_not_stay_on_top(algorithm):
    line = f"algorithm={algorithm} environment.time_limit=1 algorithm.population=10 stop.generations=30"
    result = probe(line, Discrete(2), Discrete(2), lambda action, rng: rng.normal())
    assert result.best_fitness == pytest.approx(result.history["mean"][-1])
    assert result.best_fitness < result.history["best"].max()


def test_unbounded_observations_are_normalised_and_the_champion_keeps_the_scaling(tmp_path):
    class Offset(Box):
        def sample(self):
            return self.np_random.normal(1000, 50, 1)

    line = "environment.time_limit=50 algorithm.population=4 stop.generations=20"
    evoloom.save_run(probe(line, Offset(-np.inf, np.inf, (1,), float), Discrete(2)), tmp_path)
    centre, factor, _ = evoloom.load_run(tmp_path).champion.scaling[:, 0]
    assert (centre, 1 / factor) == pytest.approx((1000, 50), rel=0.1)


def test_the_policy_earns_in_gymnasiums_own_loop_what_it_earned_held_out():
    result = run("environment=gymnasium encoding=real agent.hidden=4 episodes=2 stop.generations=10")
    env, policy, returns = gymnasium.make("CartPole-v1"), result.policy(), []
    for seed in range(30):
        (observation, _), total, over = env.reset(seed=seed), 0, False
        while not over:
            observation, reward, *ends, _ = env.step(policy(observation))
            total, over = total + reward, any(ends)
        returns.append(total)
    assert np.mean(returns) == pytest.approx(result.heldout_fitness, rel=0.2)
    assert np.mean(returns) > 100


def test_keyword_arguments_reach_the_task():
    line = "environment=gymnasium environment.id=FrozenLake-v1 environment.kwargs.map_name=8x8 agent=q_learner"
    assert experiment(line).environment.task().observation_space == Discrete(64)


def test_a_mistyped_id_gets_the_nearest():
    with pytest.raises(EvoloomError, match="CartPole"):
        experiment("environment=gymnasium environment.id=CartPol-v1")


@pytest.mark.parametrize(
    ("module", "task", "extra"), [("Box2D", "LunarLander-v3", "box2d"), ("mujoco", "Hopper-v5", "mujoco")]
)
def test_a_missing_extra_gets_the_install_line(module, task, extra, tmp_path):
    env = install(tmp_path, module, f"raise ModuleNotFoundError('No module named {module}')")
    done = command("run", "environment=gymnasium", f"environment.id={task}", cwd=tmp_path, env=env, ok=False)
    assert f'pip install ".[{extra}]"' in done.stderr


OWN = """
import gymnasium
from os import system
from subprocess import run

class Walk(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Box(0, 9, (1,)), gymnasium.spaces.Discrete(2)
    def __init__(self, pay=1.0): self.pay = pay
    def reset(self, *, seed=None, options=None): return [0.0], {}
    def step(self, action): return [1.0], self.pay, False, False, {}

class Plus(gymnasium.RewardWrapper):
    def __init__(self, env, more=1.0):
        super().__init__(env)
        self.more = more
    def reward(self, reward): return reward + self.more
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_walk.py").write_text(OWN)
    yield __import__("own_walk")
    del sys.modules["own_walk"]


def first_reward(environment):
    env = environment.task().make()
    env.reset(seed=0)
    return env.step(0)[1]


def test_a_class_or_a_function_needs_no_registration(own):
    named = experiment("environment=gymnasium environment.id=own_walk:Walk environment.kwargs.pay=3").environment
    assert [first_reward(each) for each in (named, Gymnasium(own.Walk), Gymnasium(lambda: own.Walk(5)))] == [3, 1, 5]
    assert named.task().horizon == 1000
    assert Gymnasium(lambda: gymnasium.make("Pendulum-v1")).task().horizon == 200


def test_wrappers_apply_in_order(own):
    clip, plus = {"ClipReward": {"max_reward": 0.5}}, {"own_walk:Plus": {"more": 2}}
    assert first_reward(Gymnasium(own.Walk, wrappers=[clip, plus])) == 2.5
    assert first_reward(Gymnasium(own.Walk, wrappers=[own.Plus, "own_walk:Plus", clip])) == 0.5
    line = "environment=gymnasium environment.wrappers=[{FrameStackObservation:{stack_size:3}},FlattenObservation]"
    assert experiment(line).environment.task().observation_space.shape == (12,)
    assert Gymnasium(own.Walk, wrappers=[{"TimeLimit": {"max_episode_steps": 1500}}]).task().horizon == 1500


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"wrappers": ["FlatenObservation"]}, "flattenobservation"),
        ({"wrappers": ["vector"]}, "no wrapper"),
        ({"wrappers": ["RecordVideo"]}, "no wrapper"),
        ({"wrappers": [{"ClipReward": {"most": 1}}]}, "ClipReward cannot wrap"),
        ({"wrappers": [{"ClipReward": 1}]}, "Name: {argument"),
        ({"wrappers": ["own_walk:run"]}, "subclass of gymnasium.Wrapper"),
        ({"id": "own_walk:system"}, "subclass of gymnasium.Env"),
        ({"id": "own_walk:Wakl"}, "Walk"),
    ],
)
def test_a_wrong_wrapper_or_class_is_named(settings, words, own):
    with pytest.raises(EvoloomError, match=words):
        Gymnasium(**settings).task()


@pytest.mark.parametrize("wrapper", ["'own_walk:Plus'", "{'own_walk:Plus': {more: 1}}"])
def test_a_file_cannot_name_a_wrapper_of_its_own(wrapper, own, tmp_path):
    (tmp_path / "e.yaml").write_text(f"environment: {{name: gymnasium, wrappers: [FlattenObservation, {wrapper}]}}")
    with pytest.raises(EvoloomError, match="names Python code"):
        dispatch(["run", "e.yaml"])


def test_a_task_that_a_script_registers_reaches_another_process():
    gymnasium.register("Longer-v0", lambda: gymnasium.make("CartPole-v1"), max_episode_steps=77)
    environment = Gymnasium("Longer-v0")
    assert pickle.loads(pickle.dumps(environment)) == environment
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).task().horizon)"
    done = subprocess.run([sys.executable, "-c", code], input=cloudpickle.dumps(environment), capture_output=True)
    assert done.stdout.split() == [b"77"], done.stderr


class Reach(gymnasium.Env):
    """Move a point to the origin, in ten steps and with no time limit of Gymnasium's."""

    observation_space, action_space = Box(-np.inf, np.inf, (2,), float), Box(-1.0, 1.0, (2,), float)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.point, self.steps = self.np_random.uniform(-1, 1, 2), 0
        return self.point, {}

    def step(self, action):
        self.point, self.steps = self.point + 0.3 * action, self.steps + 1
        return self.point, -float(np.hypot(*self.point)), False, self.steps == 10, {}


def test_the_defaults_steer_gently_with_two_motors_and_validate_short_episodes():
    result = evoloom.run(evoloom.Experiment(environment=Gymnasium(Reach), stop=evoloom.Stop(generations=40)))
    assert result.heldout_fitness > -1  # at full force it is -2.5, and at best -0.6
    assert 0 < result.validation_steps <= 0.1 * result.steps


def test_a_forgotten_space_is_named():
    class Blind(gymnasium.Env):
        action_space = Discrete(2)

    with pytest.raises(EvoloomError, match=r"Set self\.observation_space"):
        Gymnasium(Blind).task()


@pytest.mark.parametrize(
    ("line", "mend"),
    [
        ("environment.id=CartPole-v1", "add environment=gymnasium"),
        ("environment=gymnasium.envs.classic_control:CartPoleEnv", "Use environment=gymnasium environment.id="),
        ("environment=gymnasium fitness=is_success", "add it to environment.measures"),
        ("environment=gymnasium agent=neat", "algorithm=neat"),
    ],
)
def test_a_newcomers_mistake_is_answered_with_its_mend(line, mend):
    with pytest.raises(EvoloomError, match=mend):
        run(line)
