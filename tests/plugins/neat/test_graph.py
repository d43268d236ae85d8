import dataclasses
import graphlib
from collections import defaultdict

import gymnasium
import numpy as np
import onnxruntime
import pytest
from gymnasium.spaces import Box, flatten
from hypothesis import given, settings
from hypothesis import strategies as st

import evoloom
from evoloom import Channels, EvoloomError, GymnasiumTask, Mismatch, Policy
from evoloom.evaluation.scaling import Trial
from evoloom_plugins.neat.agent import Graph
from evoloom_plugins.neat.encoding import GraphGenes
from evoloom_plugins.neat.genes import FIRST_OUTPUT
from plugins.agents.lifetimes import AMOUNTS, OBSERVATIONS
from plugins.neat.graphs import GENES, INPUTS, OUTPUTS, connections, grown, layout_of
from support import experiment, run

SEEDS = st.integers(0, 10**6)
GROWING = "encoding=graph encoding.add_node=0.5 encoding.add_connection=1 algorithm.population=20 heldout_episodes=1"


def policy_of(agent, parameters):
    task = GymnasiumTask(observation_space=OBSERVATIONS, action_space=AMOUNTS, horizon=50, make=None)
    unscaled = np.array([[0.0], [1.0], [np.inf]]).repeat(3, axis=1)
    return Policy(task, agent.controller(Channels(OBSERVATIONS), Channels(AMOUNTS)), parameters, unscaled)


@settings(max_examples=25)
@given(st.booleans(), st.booleans(), st.integers(0, 40), SEEDS)
def test_a_life_agrees_with_a_plain_loop_over_the_genes(recurrent, bias, rounds, seed):
    layout = layout_of(agent := Graph(recurrent, bias))
    genome = grown(layout, 4, rounds, seed)[:1]
    links, values = connections(genome, enabled_only=True), defaultdict(float)
    policy, outputs = policy_of(agent, GENES.decode(genome, layout)), range(FIRST_OUTPUT, FIRST_OUTPUT + OUTPUTS)
    sources = {node: [source for source, target in links if target == node] for _, node in links}
    order = sorted(sources) if recurrent else list(graphlib.TopologicalSorter(sources).static_order())
    assert bias or all(source != INPUTS for source, _ in links)
    OBSERVATIONS.seed(seed)
    for _ in range(6):
        seen = OBSERVATIONS.sample()
        values.update(enumerate([*flatten(OBSERVATIONS, seen), 1.0]))
        for node in filter(sources.__contains__, order):
            values[node] = np.tanh(sum(links[source, node] * values[source] for source in sources[node]))
        assert policy(seen) == pytest.approx([2 + 3 * values[node] for node in outputs], abs=1e-9)


def test_graphs_of_different_sizes_score_together_as_they_do_alone():
    done = run("experiment=double_pole_blind_neat stop.generations=1")
    assembly, trial = done.assembly(), Trial(0, 0, False, 1, done.champion.scaling)
    genomes = np.vstack([grown(assembly.layout, 10, rounds, 0) for rounds in (30, 0, 8, 1)])
    alone = [assembly.score(genome[None], 0, trial).measures[0] for genome in genomes]
    assert np.array_equal(assembly.score(genomes, 0, trial).measures, alone)
    assert len(np.unique(alone, axis=0)) > 10


@settings(max_examples=20)
@given(st.booleans(), st.integers(0, 6), st.integers(0, 25), SEEDS)
def test_graphs_grow_in_order_up_to_their_limits(recurrent, nodes, added, seed):
    for genome in grown(layout_of(Graph(recurrent, nodes=nodes, connections=added)), 4, 60, seed):
        links = list(connections(genome))
        hidden = {node for link in links for node in link if INPUTS < node < FIRST_OUTPUT}
        assert links == sorted(links, key=lambda link: link[::-1])
        assert len(links) == np.count_nonzero(genome[::2]) <= (INPUTS + 1) * OUTPUTS + added
        assert hidden <= {target for _, target in links}
        assert len(hidden) <= nodes
        assert hidden or not nodes or added < 12


def test_the_same_split_gives_the_same_node_and_keeps_the_weight():
    layout, rng, nodes = layout_of(Graph()), np.random.default_rng(0), defaultdict(set)
    encoding = GraphGenes(add_node=1, add_connection=0, weights=0)
    encoding.mutate_genomes(genomes := encoding.sample_genomes(200, layout, rng), 1.0, layout, rng)
    for genome in genomes:
        every, enabled = connections(genome), connections(genome, enabled_only=True)
        ((source, target),) = every.keys() - enabled.keys()
        (node,) = {node for _, node in every if node < FIRST_OUTPUT}
        assert (enabled[source, node], enabled[node, target]) == (1, every[source, target])
        nodes[source, target].add(node)
    assert len(nodes) == len(set.union(*nodes.values())) == sum(map(len, nodes.values())) == (INPUTS + 1) * OUTPUTS


def test_a_child_has_its_parents_structure_and_matching_genes_of_both():
    layout = layout_of(Graph())
    children = (parents := grown(layout, 40, 6, 0)).copy()
    GENES.cross_genomes(children[:20], children[20:], layout, np.random.default_rng(1))
    assert (children != parents).any(axis=1).sum() > 30
    for child, own, other in zip(children, parents, np.roll(parents, 20, axis=0), strict=True):
        child, own, other = map(connections, (child, own, other))
        assert child.keys() == own.keys()
        for link, weight in own.items():
            theirs = other.get(link, weight)
            assert child[link] in (weight, theirs, (weight + theirs) / 2)


def test_a_recurrent_graph_survives_encoding():
    layout = layout_of(Graph(recurrent=True))
    tables = GENES.decode(grown(layout, 30, 25, 0), layout)
    assert np.array_equal(GENES.decode(GENES.encode(tables, layout), layout), tables)


def test_the_limits_change_no_result_and_widen_no_row():
    small, large = (run(f"experiment=xor {limits}") for limits in ("", "agent.nodes=20000 agent.connections=50000"))
    assert np.array_equal(small.champion.genome, large.champion.genome)
    assert len(large.champion.genome) < 100


@pytest.mark.parametrize("recurrent", [False, True])
def test_an_exported_champion_acts_as_its_policy_over_an_episode(recurrent, tmp_path):
    line = f"environment=gymnasium environment.id=Pendulum-v1 agent=graph agent.recurrent={recurrent} algorithm=neat"
    done = run(f"{line} {GROWING} environment.time_limit=10 episodes=1 stop.generations=15")
    assert done.blocks["links"][0, 3] > 0  # hidden nodes
    assert evoloom.replay(done).exact
    session = onnxruntime.InferenceSession(evoloom.export(done, tmp_path / "pilot.onnx"))
    state = {port.name: np.zeros((1, port.shape[1])) for port in session.get_inputs() if port.name == "state"}
    assert bool(state) == recurrent
    env, policy = gymnasium.make("Pendulum-v1"), done.policy()
    seen = env.reset(seed=0)[0]
    for _ in range(200):
        action, *after = session.run(None, {"observation": seen[None], **state})
        state, wanted = dict(zip(state, after, strict=True)), policy(seen)
        assert action[0] == pytest.approx(wanted, abs=1e-5)
        seen = env.step(wanted)[0]


@pytest.mark.parametrize("algorithm", ["es", "ga", "elitist_ga"])
def test_other_algorithms_grow_graphs_too(algorithm):
    done = run(f"experiment=xor algorithm={algorithm} stop.evaluations=20000")
    assert done.blocks["links"][0, 3] > 0
    assert done.best_fitness > 8.9  # three answers of four


def test_what_does_not_fit_is_refused():
    for line in ("agent=graph encoding=real", "agent=mlp encoding=graph", "agent=mlp algorithm=neat"):
        with pytest.raises(Mismatch, match=r"agent=graph|a graph"):
            run(f"environment=xor {line}")
    with pytest.raises(Mismatch, match="at most 100,000 pairs"):
        Graph().controller(Channels(Box(0, 1, (400, 400))), Channels(AMOUNTS))
    done = run("experiment=xor")
    for line, cause in (("xor agent.nodes=0", "Raise agent.nodes"), ("double_pole_neat", "has 2 inputs")):
        with pytest.raises(EvoloomError, match=cause):
            evoloom.run(dataclasses.replace(experiment(f"experiment={line}"), start=done))


def test_a_champion_with_loops_or_biases_is_refused_by_an_agent_without_them():
    line = f"experiment=double_pole_blind_neat {GROWING} agent.bias=true stop.generations=10"
    done = run(line)
    for change, mend in (("agent.recurrent=false", "agent.recurrent=true"), ("agent.bias=false", "agent.bias=true")):
        with pytest.raises(EvoloomError, match=mend):
            evoloom.run(dataclasses.replace(experiment(f"{line} {change}"), start=done))
        with pytest.raises(EvoloomError, match=mend):
            evoloom.evaluate(done, change)


def test_a_report_draws_the_champion_and_imports_no_stored_code(tmp_path):
    done = run(f"experiment=double_pole_blind_neat {GROWING} stop.generations=10")
    stored = dataclasses.replace(done, source=None)
    report = evoloom.Report([stored])
    report.write(tmp_path)
    assert not report.notes
    links, _, _, hidden = done.blocks["links"][0]
    assert f"Hidden nodes: {hidden:.0f}. Connections: {links:.0f}." in (tmp_path / "report/champions.svg").read_text()
    for name in ("evoloom_plugins.neat.agent:Graph", "mlp"):
        other = dataclasses.replace(stored, config=done.config | {"agent": {"name": name}})
        assert "champions" not in [getattr(item, "name", "") for item in evoloom.Report([other]).sections["Results"]]
