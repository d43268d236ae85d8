import dataclasses

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple, flatten
from hypothesis import given
from hypothesis import strategies as st

from evoloom import Channels, Experiment, GymnasiumTask, Policy
from evoloom.evaluation.scaling import Scaler, Trial
from evoloom.evolution.assembly import Assembly
from evoloom.testing import agents as checks
from evoloom_plugins.agents import packing, single
from evoloom_plugins.agents.mlp import MLP
from evoloom_plugins.encodings.sign import Sign
from evoloom_plugins.environments.pendulum import Pendulum
from support import experiment


def build(agent, observations, actions, draw):
    """A policy with drawn parameters, and the same network in plain NumPy, up to its output sums."""
    controller = agent.controller(Channels(observations), Channels(actions))
    parameters = draw(controller.layout.size)
    task = GymnasiumTask(observation_space=observations, action_space=actions, horizon=1, make=None)
    scaling = Scaler(Channels(observations), agent.scaling).scaling(np.zeros((3, 1)))
    blocks = controller.layout.split(parameters)

    def plain(x):
        for layer in range(1, len(blocks) // (1 + agent.bias) + 1):
            x = blocks[f"w{layer}"] @ (np.tanh(x) if layer > 1 else x) + blocks.get(f"b{layer}", 0)
        return x

    return Policy(task, controller, parameters, scaling), plain, controller


@given(st.sampled_from([16, 17, 128, 256, 1000]), st.booleans(), st.integers(0, 10**6))
def test_the_folded_layer_agrees_with_numpy(hidden, scaling, seed):
    rng, high = np.random.default_rng(seed), np.array([1, 1, 1, 1, 4 * np.pi, 9 * np.pi])
    spaces = Box(-high, high, dtype=float), Box(-np.inf, np.inf, (1,), float)  # a linear output hides no error
    policy, plain, controller = build(MLP(hidden, scaling=scaling), *spaces, lambda size: rng.choice([-1.0, 1.0], size))
    assert policy.life.memory[controller.settings.spare, 0] == 1  # it is folded
    for x in [*rng.uniform(-high, high, (20, 6)), high, -high]:
        assert policy(x) == pytest.approx(plain(x / high if scaling else x), abs=1e-10)


@given(st.lists(st.integers(1, 40), max_size=3), st.integers(0, 10**6))
def test_any_depth_agrees_with_numpy_and_keeps_within_the_bounds(hidden, seed):
    rng = np.random.default_rng(seed)
    spaces = Box(0.0, 4.0, (6,), float), Box(-1.0, 5.0, (1,), float)
    policy, plain, _ = build(MLP(hidden), *spaces, lambda size: rng.normal(size=size))
    x = rng.uniform(0, 4, 6)
    assert policy(x) == pytest.approx(2 + 3 * np.tanh(plain(x / 2 - 1)), abs=1e-12)


@pytest.mark.parametrize("hidden", [[256, 256], [100, 33, 77], [200]])
def test_large_networks_agree_with_numpy(hidden):
    rng = np.random.default_rng(0)
    spaces = Box(-1.0, 1.0, (37,), float), Box(-np.inf, np.inf, (19,), float)
    policy, plain, controller = build(MLP(hidden, precision="float64"), *spaces, lambda size: rng.normal(0, 0.2, size))
    assert controller.tabular
    for x in rng.uniform(-1, 1, (5, 37)):
        assert policy(x) == pytest.approx(plain(x), abs=1e-12)


@given(
    st.sampled_from([[256, 256], [100, 33, 77], [200], [47, 130, 16]]),
    st.sampled_from([packing.BINARY, packing.TERNARY, packing.DENSE]),
    st.booleans(),
    st.integers(0, 10**6),
)
def test_each_form_of_a_float32_layer_agrees_with_numpy(hidden, form, bias, seed):
    rng, size = np.random.default_rng(seed), 0.1
    values = {packing.BINARY: [-size, size], packing.TERNARY: [-size, 0, size], packing.DENSE: rng.normal(0, size, 99)}
    spaces = Box(-1.0, 1.0, (37,), float), Box(-np.inf, np.inf, (19,), float)
    agent = MLP(hidden, weight_range=size, bias=bias)
    policy, plain, controller = build(agent, *spaces, lambda count: rng.choice(values[form], count))
    own = policy.life.parameters.ravel().view(np.float32)
    assert own[controller.settings.plan[:-1, packing.FORM]].tolist() == [form] * len(hidden)
    for x in rng.uniform(-1, 1, (3, 37)):
        assert policy(x) == pytest.approx(plain(x), abs=1e-5)


@pytest.mark.parametrize("place", [0, 36, 37, 200 * 37 - 1])
@pytest.mark.parametrize("odd", [0.0, 0.5])
def test_one_other_weight_is_not_rounded_to_a_bit(place, odd):
    rng = np.random.default_rng(0)
    spaces = Box(-1.0, 1.0, (37,), float), Box(-np.inf, np.inf, (19,), float)
    policy, plain, _ = build(
        MLP(200), *spaces, lambda size: np.where(np.arange(size) == place, odd, rng.choice([-1.0, 1.0], size))
    )
    x = rng.uniform(0.05, 0.1, 37)
    assert policy(x) == pytest.approx(plain(x), abs=1e-4)


def test_the_float32_tanh_is_right_to_a_few_units_in_the_last_place():
    x = np.concatenate([np.linspace(-12, 12, 100_000), np.geomspace(1e-30, 1e30, 1000)]).astype(np.float32)
    assert np.abs(single.tanh32(x) / np.tanh(x.astype(float)) - 1).max() < 5e-7


@given(st.lists(st.integers(1, 24), max_size=3), st.booleans(), st.integers(0, 10**6))
def test_a_small_network_in_float32_is_near_numpy_and_not_equal_to_it(hidden, bias, seed):
    rng, spaces = np.random.default_rng(seed), (Box(-1.0, 1.0, (37,), float), Box(-np.inf, np.inf, (19,), float))
    agent = MLP(hidden, bias=bias, precision="float32")
    policy, plain, _ = build(agent, *spaces, lambda size: rng.normal(0, 0.3, size))
    x = rng.uniform(-1, 1, 37)
    assert 1e-11 < np.abs(policy(x) - plain(x)).max() < 1e-5


@given(st.integers(1, 4), st.integers(0, 10**6))
def test_a_layer_of_few_units_agrees_with_numpy(units, seed):
    rng, spaces = np.random.default_rng(seed), (Box(0.0, 4.0, (6,), float), Box(-1.0, 5.0, (1,), float))
    policy, plain, _ = build(MLP([7, units]), *spaces, lambda size: rng.normal(size=size))
    x = rng.uniform(0, 4, 6)
    assert policy(x) == pytest.approx(2 + 3 * np.tanh(plain(x / 2 - 1)), abs=1e-12)


@pytest.mark.parametrize("check", ["determinism", "network"])
@pytest.mark.parametrize("hidden", [[96, 64], 32])
def test_the_float32_passes_keep_the_contract(check, hidden):
    checks.CHECKS[check](MLP(hidden, precision="float32"), Pendulum())


@pytest.mark.parametrize(
    ("hidden", "precision"),
    [(16, "float64"), (4096, "float64"), ([64, 64], "float64"), ([256, 256, 8], "float64"), ([256, 256], "float32")],
)
def test_a_run_stores_the_precision_that_it_has(hidden, precision):
    config = Assembly(experiment(f"agent.hidden={hidden}".replace(" ", ""))).config()
    assert config["agent"].pop("precision") == precision
    assert Experiment.upgraded(config)["agent"]["precision"] == "float64"


def test_discrete_observations_enter_one_hot_and_discrete_actions_take_the_largest_output():
    parts = {"a": Discrete(3, start=5), "b": Tuple([Box(-1, 1, (2, 2), float), MultiDiscrete([2, 4])])}
    observations, actions = Dict(parts, seed=0), MultiDiscrete([3, 4], start=[1, 0])
    rng = np.random.default_rng(0)
    policy, plain, _ = build(MLP(8), observations, actions, lambda size: rng.normal(size=size))
    for _ in range(50):
        seen = observations.sample()
        outputs = plain(flatten(observations, seen))
        assert policy(seen).tolist() == [1 + outputs[:3].argmax(), outputs[3:].argmax()]


@pytest.mark.parametrize(("hidden", "inputs"), [([], 6), ([128], 6), ([5, 7], 6), ([200, 100], 37)])
def test_a_network_without_biases_agrees_with_numpy(hidden, inputs):
    rng = np.random.default_rng(0)
    spaces = Box(-1.0, 1.0, (inputs,), float), Box(-np.inf, np.inf, (1 if inputs == 6 else 19,), float)
    policy, plain, controller = build(
        MLP(hidden, bias=False, precision="float64"), *spaces, lambda size: rng.choice([-1.0, 1.0], size)
    )
    assert [block.name[0] for block in controller.layout.blocks] == ["w"] * (len(hidden) + 1)
    for x in rng.uniform(-1, 1, (5, inputs)):
        assert policy(x) == pytest.approx(plain(x), abs=1e-10)


def test_a_masked_action_is_never_taken():
    rng = np.random.default_rng(0)
    policy, _, _ = build(MLP(4), MultiBinary(3), Discrete(4), lambda size: rng.normal(size=size))
    assert [policy([1, 0, 1], mask) for mask in np.eye(4)] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "line",
    [
        "agent.hidden=32",  # lanes with ±1 weights are folded and those with a 0 are not, side by side
        "agent.hidden=[128,128]",  # each life's layers are binary, ternary or neither
        "environment=cartpole episodes=3",  # stragglers start again
    ],
)
def test_a_score_does_not_depend_on_the_neighbours(line):
    assembly = Assembly(experiment(f"encoding=ternary {line}"))
    genomes = np.random.default_rng(0).choice(np.array([-1, 1], np.int8), (137, assembly.layout.size))
    genomes[::3, 5] = 0
    genomes[::4, len(genomes[0]) // 2], genomes[::5, len(genomes[0]) // 2] = 0, 2
    trial = Trial(
        0, 0, False, assembly.experiment.episodes, assembly.problem.scaling(assembly.problem.first_moments(0))
    )
    together = assembly.score(genomes, 0, trial)
    alone = together.join([assembly.score(genome[None], at, trial) for at, genome in enumerate(genomes)])
    assert all(map(np.array_equal, together[:3], alone[:3]))


@pytest.mark.parametrize("hidden", ["0", "2", "32", "[128,128]"])
def test_genes_that_are_read_as_they_are_score_as_decoded_ones_do(hidden):
    assembly = Assembly(experiment(f"encoding=ternary agent.hidden={hidden}"))
    problem, genomes = assembly.problem, np.random.default_rng(0).integers(-1, 2, (21, assembly.layout.size), np.int8)
    genomes[::2][genomes[::2] == 0] = 1
    trial = Trial(0, 0, False, 1, problem.scaling(problem.first_moments(0)))
    assert problem.readable(genomes) is genomes
    decoded = problem.evaluator.evaluate(genomes.astype(float), 0, trial)
    assert np.array_equal(assembly.score(genomes, 0, trial).measures, decoded.measures)


def test_genes_are_decoded_if_their_range_or_their_encoding_changes_them():
    class Halved(Sign):
        def decode(self, genomes, layout):
            return genomes / 2

    genomes = np.ones((1, 129), np.int8)
    for point in (experiment("agent.weight_range=0.5"), dataclasses.replace(experiment(), encoding=Halved())):
        assert (Assembly(point).problem.readable(genomes) == 0.5).all()


def test_okadas_network_has_8m_plus_1_parameters():
    assert Assembly(experiment("agent.hidden=128")).layout.size == 8 * 128 + 1
