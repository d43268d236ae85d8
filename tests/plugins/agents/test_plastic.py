import dataclasses

import numpy as np
import pytest
from gymnasium.spaces import flatten
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

import evoloom
from evoloom import EvoloomError
from evoloom.evaluation.scaling import Trial
from evoloom.evolution.assembly import Assembly
from evoloom_plugins.agents.plastic import Plastic
from plugins.agents.lifetimes import AMOUNTS, CHOICES, OBSERVATIONS, drawn
from support import experiment, run


class Plain:
    """The rule as the docs give it, on whole matrices."""

    def __init__(self, agent, blocks):
        self.agent, self.blocks = agent, blocks
        self.weights = [blocks[name].copy() for name in ("w1", "w2") if name in blocks]
        self.traces = [np.zeros_like(weights) for weights in self.weights]

    def outputs(self, x):
        self.layers = [x, np.tanh(self.weights[0] @ x + self.blocks.get("b1", 0))] if self.agent.hidden else [x]
        return self.weights[-1] @ self.layers[-1] + self.blocks.get("b2", 0)

    def change(self, post, expected, reward):
        blocks, first = self.blocks, 0
        signal = {
            "none": lambda: 1,
            "reward": lambda: reward + blocks["baseline"],
            "neuron": lambda: np.tanh(blocks["modulator"] @ self.layers[-1] + blocks["baseline"]),
        }[self.agent.modulation]()
        ends = zip(self.layers, [*self.layers[1:], post], [*self.layers[1:], expected], strict=True)
        for w, e, (pre, post, expected) in zip(self.weights, self.traces, ends, strict=True):
            rule = (
                blocks["rule"][first : first + w.size].reshape(*w.shape, -1)
                if len(blocks["rule"]) > 1
                else blocks["rule"]
            )
            terms = np.broadcast_arrays(np.outer(post, pre), pre, post[:, None], 1.0, np.outer(expected, pre))
            e[:] = blocks["trace"] * e + sum(rule[..., at] * terms[at] for at in range(rule.shape[-1]))
            w[:] = (1 - 10 ** blocks["log_forgetting"]) * w + 10 ** blocks["log_rate"] * signal * e
            w[:], first = w.clip(-self.agent.limit, self.agent.limit), first + w.size


AGENTS = st.builds(
    Plastic,
    hidden=st.integers(0, 4),
    rule=st.sampled_from(["shared", "each"]),
    modulation=st.sampled_from(["none", "neuron", "reward"]),
    learning=st.booleans(),
    bias=st.booleans(),
    limit=st.sampled_from([1.0, 5.0]),
)


@settings(max_examples=40)
@given(AGENTS, st.integers(0, 10**6))
def test_a_life_agrees_with_numpy(agent, seed):
    policy, blocks = drawn(agent, AMOUNTS, seed)
    plain = Plain(agent, blocks)
    for reward in np.random.default_rng(seed).normal(0, 0.05, 10):
        seen = OBSERVATIONS.sample()
        post = np.tanh(plain.outputs(flatten(OBSERVATIONS, seen)))
        assert policy(seen) == pytest.approx(2 + 3 * post, abs=1e-7)
        policy.learn(reward, seen, False)
        if agent.learning:
            plain.change(post, post, reward)


@pytest.mark.parametrize("seed", range(5))
def test_an_explorer_draws_from_the_softmax_and_learns_from_what_it_took(seed):
    agent = Plastic(hidden=3, rule="each", modulation="reward", explore=True)
    policy, blocks = drawn(agent, CHOICES, seed)
    plain = Plain(agent, blocks)
    for reward in np.random.default_rng(seed).normal(0, 0.05, 20):
        seen = OBSERVATIONS.sample()
        chances, action = list(map(softmax, np.split(plain.outputs(flatten(OBSERVATIONS, seen)), [3]))), policy(seen)
        draws = policy.life.noise[:, 0]
        assert action.tolist() == [one.cumsum().searchsorted(draw) for one, draw in zip(chances, draws, strict=True)]
        policy.learn(reward, seen, False)
        plain.change(flatten(CHOICES, action), np.concatenate(chances), reward)


def test_an_explorer_adds_noise_to_continuous_outputs():
    agent = Plastic(modulation="reward", explore=True)
    policy, blocks = drawn(agent, AMOUNTS, 0)
    plain = Plain(agent, blocks)
    for reward in np.random.default_rng(0).normal(0, 0.05, 10):
        seen = OBSERVATIONS.sample()
        outputs, action = plain.outputs(flatten(OBSERVATIONS, seen)), policy(seen)
        post = np.tanh(outputs + policy.life.noise[:, 0] - 0.5)
        assert action == pytest.approx(2 + 3 * post, abs=1e-7)
        policy.learn(reward, seen, False)
        plain.change(post, np.tanh(outputs), reward)


def test_random_weights_are_uniform_and_new_in_each_life():
    policy, blocks = drawn(Plastic(hidden=0, birth="random", learning=False, bias=False, weight_range=0.5), AMOUNTS, 0)
    assert "w2" not in blocks

    def weights(seed):
        policy.reset(seed)
        return np.arctanh((policy({"at": 5, "speed": np.zeros(2)}) - 2) / 3)

    born = np.array([weights(seed) for seed in range(400)])
    assert (weights(0) == born[0]).all()
    assert np.sort(born.ravel()) == pytest.approx(np.linspace(-0.5, 0.5, 800), abs=0.06)
    assert abs(np.corrcoef(born.T)[0, 1]) < 0.15


def test_a_lamarckian_life_hands_on_the_weights_that_it_ended_with():
    """Lives of the cart end at different steps, and the lanes of those that are over run on."""
    done = run("environment=cartpole agent=plastic agent.lamarckian=true algorithm=elitist_ga stop.generations=2")
    assembly, trial = done.assembly(), Trial(0, 0, False, 1, done.champion.scaling)
    genomes = np.random.default_rng(0).uniform(-1, 1, (16, assembly.layout.size))
    together = assembly.score(genomes, 0, trial)
    assert len(set(together.measures[:, 1])) > 3
    for at, genome in enumerate(genomes):
        assert (assembly.score(genome[None], at, trial).learned == together.learned[at]).all()
    changed = assembly.layout.split((together.learned != assembly.problem.decode(genomes)).any(axis=0))
    assert {name for name, block in changed.items() if block.any()} == {"w1", "w2"}
    assert evoloom.replay(done).exact and set(done.variants) == {"innate"}


def test_weights_that_are_not_inherited_cannot_be_lamarckian():
    with pytest.raises(EvoloomError, match=r"agent\.birth=innate"):
        evoloom.run(dataclasses.replace(experiment(), agent=Plastic(birth="random", lamarckian=True)))


def test_the_rule_that_the_docs_give_learns_new_mazes():
    chosen = experiment("experiment=unemi_plastic")
    rule = [-0.37, -0.17, -1.86, 2.71, 0.96, -0.27, 0.13, -0.06, 0.69, -0.035, 0.94, -0.165, -3.16]
    shares = []
    for assembly in (learning := Assembly(chosen), learning.variants["innate"]):
        genome, scaling = assembly.layout.to_unit(np.array([rule])), np.array([[0.0], [1.0], [np.inf]])
        outcomes = [assembly.score(genome, 0, Trial(seed, 0, True, 4, scaling)) for seed in range(20)]
        shares.append(np.mean([outcome.measures[0, assembly.measures.index("share")] for outcome in outcomes]))
    assert shares[0] > 0.85 and shares[1] < 0.5
