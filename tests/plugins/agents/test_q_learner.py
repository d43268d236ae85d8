import math

import numpy as np
import pytest
from gymnasium.spaces import Discrete, MultiDiscrete
from scipy import special, stats

from evoloom import Channels, GymnasiumTask, Occasion, Policy, maths
from evoloom.evaluation.scaling import Scaler, Trial
from evoloom.evolution.assembly import Assembly
from evoloom_plugins.agents import q_learner
from evoloom_plugins.agents.q_learner import QLearner
from support import experiment, run

MOVES = [(-1, 0), (1, 0), (0, -1), (0, 1)]


def plain_life(walls, start, goal, parameters, draws, learning, goal_is_innate):
    """Unemi's learner, one step at a time. Gives its late arrivals and its last table."""
    q = parameters[:-5].reshape(*walls.shape, 4).copy()
    alpha0, alpha1, beta0, beta1, gamma = parameters[-5:]

    def options(cell):
        cells = {action: (cell[0] + dr, cell[1] + dc) for action, (dr, dc) in enumerate(MOVES)}
        inside = {a: c for a, c in cells.items() if 0 <= c[0] < walls.shape[0] and 0 <= c[1] < walls.shape[1]}
        return {action: cell for action, cell in inside.items() if not walls[cell]}

    here, arrivals = start, 0
    for step, draw in enumerate(draws):
        age, legal = step / (len(draws) - 1), options(here)
        weights = np.cumsum([math.exp((alpha0 + (alpha1 - alpha0) * age) * q[here][action]) for action in legal])
        action = list(legal)[np.searchsorted(weights, draw * weights[-1], side="right")]
        there = legal[action]
        ahead = max(q[there][a] for a in options(there)) if there != goal or goal_is_innate else 0.0
        if learning:
            q[here][action] += (beta0 + (beta1 - beta0) * age) * ((there == goal) + gamma * ahead - q[here][action])
        arrivals += there == goal and step >= len(draws) // 2
        here = start if there == goal else there
    return arrivals, q.ravel()


@pytest.mark.parametrize(
    ("learning", "goal_value", "change_every"), [(True, "innate", 0), (True, "zero", 1), (False, "innate", 1)]
)
def test_the_compiled_life_agrees_with_a_plain_loop_on_the_same_draws(learning, goal_value, change_every):
    assembly = Assembly(
        experiment(
            f"experiment=maze agent.learning={learning} agent.lamarckian=true environment.life=1500 "
            f"environment.goal_value={goal_value} environment.change_every={change_every} "
            + "environment.rows=3 environment.columns=4 environment.obstacles=2"
            * (not learning)
        )
    )
    layout, grid = assembly.layout, assembly.task.world(Occasion(3))
    parameters = np.random.default_rng(0).uniform(layout.low, layout.high, (6, layout.size))
    parameters[:, -5:-3] = [[0, 0], [63.75, 63.75], [0, 63.75], [2, 5], [1, 20], [30, 3]]
    parameters[:, -1] *= 0.9  # so that values stay small enough for the plain loop's exp
    trial = Trial(3, 0, False, 1, assembly.problem.scaling(assembly.problem.first_moments(0)))
    outcome, lives = (
        assembly.problem.evaluator.evaluate(parameters, 0, trial),
        assembly.problem.evaluator.lives(6, 0, trial),
    )
    ends = [divmod(int(cell), grid.walls.shape[1]) for cell in (grid.start, grid.goal)]
    for at, own in enumerate(parameters):
        draws = [maths.uniform(lives[at, 2], step) for step in range(1500)]
        arrivals, table = plain_life(grid.walls, *ends, own, draws, learning, goal_value == "innate")
        assert outcome.measures[at, 0] == arrivals
        if learning:
            assert outcome.learned[at, :-5] == pytest.approx(table, abs=1e-9)
    assert outcome.measures[:, 0].sum() > 0


def test_rough_weights_keep_within_their_stated_error():
    x = -np.concatenate([np.linspace(0, 40, 400_001), [1e100, np.inf]])
    assert np.abs(q_learner._rough_exp(x) - np.exp(x)).max() < q_learner.ROUGH


@pytest.mark.parametrize("side", [0, 1])
def test_a_draw_beside_an_edge_is_decided_by_exact_weights(side):
    """The rough weight of the first action is too low by 6e-6."""
    policy, edge = one_state(Discrete(2), [0.0, 1.0], alpha=4.0), special.expit(-4.0)
    life, controller = policy.life, QLearner().controller(Channels(Discrete(1)), Channels(Discrete(2)))
    life.noise[0] = edge + (1e-9 if side else -1e-9)
    q_learner.act(life, controller.settings, 0.0)
    assert life.action[0, 0] == side


def one_state(actions, values, alpha, beta=0.0, gamma=0.0):
    observations = Channels(Discrete(1))
    controller = QLearner().controller(observations, Channels(actions))
    task = GymnasiumTask(observation_space=Discrete(1), action_space=actions, horizon=10, make=None)
    scaling = Scaler(observations, False).scaling(np.zeros((3, 1)))
    return Policy(task, controller, [*values, alpha, alpha, beta, beta, gamma], scaling)


@pytest.mark.parametrize("alpha", [0.0, 8.0, 63.75])
@pytest.mark.parametrize("mask", [[1, 1, 1, 1], [1, 0, 1, 0], [0, 1, 1, 1]])
def test_action_frequencies_follow_the_boltzmann_formula(alpha, mask):
    values, legal = np.array([0.95, 1.0, 0.97, 0.93]), np.array(mask, bool)
    policy = one_state(Discrete(4), values, alpha)
    counts = np.bincount([policy(0, mask) for _ in range(6000)], minlength=4)
    assert not counts[~legal].any()
    assert stats.chisquare(counts[legal], 6000 * special.softmax(alpha * values[legal])).pvalue > 1e-4


def test_several_action_channels_are_one_joint_choice():
    for best in range(6):
        assert tuple(one_state(MultiDiscrete([2, 3]), np.eye(6)[best], 63.75)(0)) == divmod(best, 3)


@pytest.mark.parametrize(("terminated", "then"), [(True, 1), (False, 0)])
def test_only_termination_takes_the_future_as_zero(terminated, then):
    policy = one_state(Discrete(2), [1.0, 0.5], 63.75, beta=1.0, gamma=1.0)
    assert policy(0) == 0
    policy.learn(0.0, 0, terminated)
    assert policy(0) == then


def test_what_is_learned_is_inherited_only_by_lamarckians():
    line = "experiment=maze environment.change_every=0 stop.generations=12 agent.lamarckian="
    darwin, lamarck = (run(line + switch) for switch in ("false", "true"))
    assert darwin.history["mean"][0] == lamarck.history["mean"][0]
    assert lamarck.variants["innate"]["share"] > 0.5 > darwin.variants["innate"]["share"]


def test_a_negative_learning_rate_leaves_every_score_finite():
    result = run("experiment=maze agent.beta_low=-1 stop.generations=3")
    assert result.invalid == 0
    assert -1 <= result.history["beta_start_mean"][0] < 0.25


def test_masks_of_several_channels_hold_in_acting_and_in_learning():
    seen, done = Discrete(2), MultiDiscrete([3, 2])
    controller = QLearner().controller(Channels(seen), Channels(done))
    task = GymnasiumTask(observation_space=seen, action_space=done, horizon=9, make=None, masked=True)
    q = np.array([[0.0] * 6, [0.1, 0.9, 0.3, 0.8, 0.4, 0.7]])
    policy = Policy(task, controller, np.r_[q.ravel(), 0, 0, 1, 1, 1], np.array([[0.0], [1.0], [np.inf]]))
    mask = (np.int8([0, 1, 1]), np.int8([1, 0]))
    assert {tuple(policy(0, mask)) for _ in range(40)} == {(1, 0), (2, 0)}
    first, second = policy(0, mask)
    policy.learn(0.0, 1, False, mask)
    assert policy.life.parameters.ravel()[2 * first + second] == 0.4  # the best legal value of the next state
