"""The agent's contract, checked by calling its stages on made-up lives."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from evoloom.champion.network import layered
from evoloom.champion.symbols import Untraceable
from evoloom.champion.tracing import Newborn, trace
from evoloom.kernels.compiler import kernel, ready
from evoloom.lanes import LANES
from evoloom.roles.agent import Agent, Controller, Life, Stage
from evoloom.roles.behaviour import Behaviour
from evoloom.roles.environment import Environment
from evoloom.testing import python_controllers
from evoloom.testing.comparing import TOLERANCE, NotApplicable, close, leaving, repeats, require, require_layout, same
from evoloom.testing.lives import STEPS, Case, by_row, cases

WRITTEN = ("parameters", "memory", "action")
STAGE: Any = None  # bound when `_call_stage` is compiled
Check = Callable[[Agent, Environment | None], None]


def shapes_and_ranges(agent: Agent, environment: Environment | None) -> None:
    for case in cases(agent, environment):
        require_layout(case.controller.layout)
        low, high, levels = case.actions.low[:, None], case.actions.high[:, None], case.actions.levels[:, None]
        for life in case.lives()[1:]:
            action = life.action
            inside = np.isfinite(action) & (low <= action) & (action <= high) & ((levels == 0) | (action % 1 == 0))
            require(inside, f"{case.name}, act gives {action[~inside][:1].tolist()}, which is outside the space.")
            for channel, mask in case.masks(life.legal).items():
                taken = mask[action[channel].astype(int), np.arange(LANES)]
                require(taken, f"{case.name}, act takes an action that life.legal rules out.")


def determinism(agent: Agent, environment: Environment | None) -> None:
    for case in cases(agent, environment):
        repeats(functools.partial(lambda task: Case(agent, task).lives(), case.task), "actions", "life.noise")
        rows = case.controller.memory - case.controller.packed
        both = ([life._replace(memory=life.memory[:rows]) for life in case.lives(neighbours=seed)] for seed in (0, 1))
        one, other = ([[table[:, 0] for table in life] for life in lives] for lives in both)
        require(same(one, other), f"{case.name}, one life depends on the lives in the other lanes.")


def arguments_unchanged(agent: Agent, environment: Environment | None) -> None:
    for case in cases(agent, environment):
        case.lives(functools.partial(_watched, case.controller))


def _watched(controller: Controller, name: str, stage: Stage, life: Life, age: float) -> None:
    given = {field: table for field, table in life._asdict().items() if field not in WRITTEN}
    settings, last = controller.settings, by_row(life, controller)[:, -1]
    dead = last.copy()
    leaving(lambda: stage(life, settings, age), name, settings=settings, **given)
    require(name == "begin" or same(dead, last), f"{name} changes parameters where life.alive is 0.")


def compiled_against_python(agent: Agent, environment: Environment | None) -> None:
    for case in cases(agent, environment):
        case.lives()  # first, since Python checks the indices that a kernel trusts
        case.lives(functools.partial(_both_ways, case, functools.cache(lambda stage: kernel(_call_stage, STAGE=stage))))


def _both_ways(
    case: Case, compile_once: Callable[[Stage], Any], name: str, stage: Stage, life: Life, age: float
) -> None:
    twin, settings = copy.deepcopy(life), case.controller.settings
    ready(compile_once(stage), twin, settings, age)(twin, settings, age)
    stage(life, settings, age)
    for field in WRITTEN:
        require(
            close(getattr(twin, field), getattr(life, field)),
            f"{case.name}, {name} writes one life.{field} compiled and another in Python.",
        )


def _call_stage(life: Life, settings: Any, age: float) -> None:
    """A stage may be a closure, which Numba cannot keep on disk as a kernel of its own."""
    STAGE(life, settings, age)


def network(agent: Agent, environment: Environment | None) -> None:
    """What ``evoloom export`` would write for an agent in rows acts as the agent does."""
    for case in cases(agent, environment):
        if not case.controller.network or case.controller.learn:
            raise NotApplicable
        born, *steps = case.lives()
        layers = case.controller.network(case.controller.layout.split(born.parameters[:, 0]))
        behaviour, parameters = layered(layers, case.observations, case.actions, scaled=False)
        fault = "Controller.network does not act as act does, so an export would be wrong."
        _require_same_actions(case, behaviour, parameters, np.zeros(behaviour.memory), steps, fault)


def export(agent: Agent, environment: Environment | None) -> None:
    """The same for an agent that is written for one life."""
    for case in cases(agent, environment):
        if not isinstance(case.controller, Behaviour):
            raise NotApplicable
        born, *steps = case.lives()
        fault = "an export would act otherwise. A stage must keep all that changes in life.state."
        try:
            _require_same_actions(case, case.controller, born.parameters[:, 0], born.memory[:, 0], steps, fault)
        except Untraceable:
            raise NotApplicable from None


def _require_same_actions(
    case: Case, behaviour: Behaviour, parameters: Any, memory: Any, steps: list[Life], fault: str
) -> None:
    observations, actions = case.observations, case.actions
    unscaled = np.array([[0.0], [1.0], [np.inf]]).repeat(observations.size, axis=1)
    program = trace(Newborn(behaviour, parameters, memory, observations, actions, unscaled, True, STEPS))
    state: Any = 0.0
    tolerance = max(case.controller.tolerance, TOLERANCE)
    for before, life in zip([steps[0], *steps], steps, strict=False):
        seen, legal = life.observation[:, 0] + observations.start, life.legal[:, 0]
        given = {"observation": seen, "next_observation": seen, "action_mask": legal, "next_action_mask": legal}
        given |= {"noise": life.noise[: behaviour.settings.draws, 0], "state": state}
        outputs = program.run(**given, reward=before.reward[0, 0], future=before.future[0, 0])
        taken = np.where(actions.whole, np.rint(life.action[:, 0]), life.action[:, 0])
        require(close(outputs["action"] - actions.start, taken, tolerance), f"{case.name}, {fault}")
        state = outputs.get("next_state")


def _for_any_controller(name: str, compiled: Check) -> Check:
    def check(agent: Agent, environment: Environment | None) -> None:
        chosen = python_controllers.CHECKS.get(name) if python_controllers.applies(agent, environment) else compiled
        if chosen is None:
            raise NotApplicable
        chosen(agent, environment)

    return check


_COMPILED = {
    "shapes and ranges": shapes_and_ranges,
    "determinism": determinism,
    "arguments unchanged": arguments_unchanged,
    "compiled against Python": compiled_against_python,
    "network": network,
    "export": export,
}
CHECKS = {name: _for_any_controller(name, check) for name, check in _COMPILED.items()}
