"""The evaluators that step many lives in one call: a ``VectorTask``, and a compiled task under a Python policy."""

import functools

import numpy as np

from evoloom.arrays import Array, Floats
from evoloom.evaluation import life as kernels
from evoloom.evaluation.agents import agents_of
from evoloom.evaluation.bindings import task_bindings
from evoloom.evaluation.scaling import Scaler, Trial
from evoloom.evaluation.simulators import Maker, Simulator
from evoloom.evaluation.stepped import SteppedEvaluator
from evoloom.evaluation.vector_env import Rows, Sight
from evoloom.kernels.compiler import kernel, ready
from evoloom.lanes import LANES
from evoloom.roles.agent import Controller
from evoloom.roles.environment import CompiledTask, Occasion, VectorTask
from evoloom.roles.python_controller import PythonController

MOST_FLOATS = 2**21  # of the parameters of the lives that run side by side
KEPT_SIZES = 4  # vector environments stay open for training, its last group, validation and held-out episodes


def _most_lives(controller: Controller | PythonController) -> int:
    return max(LANES, MOST_FLOATS // controller.layout.size)


class VectorEvaluator(SteppedEvaluator):
    """Gives each life a row of one vector environment."""

    name = "vector"

    def __init__(
        self, task: VectorTask, controller: Controller | PythonController, scaler: Scaler, maker: Maker
    ) -> None:
        remembers, together = maker.remembers(task.remembers), min(task.batch, _most_lives(controller))
        super().__init__(task, agents_of(task, controller, scaler), together, remembers)
        self.task, self._maker = task, maker
        self._by_count: dict[int, Simulator] = {}

    def close(self) -> None:
        self._by_count.clear()
        super().close()

    def open(self, count: int, occasion: Occasion) -> list[Simulator]:
        if count not in self._by_count:
            # Closing one that has drawn would hide that it has.
            if len(self._by_count) >= KEPT_SIZES and not any(simulator.has_drawn() for simulator in self._simulators):
                self.close()
            self._by_count[count] = self._maker.open(occasion.seed, functools.partial(self.task.make, count))
            self._simulators.append(self._by_count[count])
        return [self._by_count[count]]

    def run(self, simulators: list[Simulator], keys: list[int], occasion: Occasion) -> int:
        task, space = self.task, self.space
        stack, batch, rows = space.stack, space.batch, Rows(simulators[0].env, task, space.observations, space.actions)
        self._show(stack.observation, stack.legal, rows.reset([key % 2**32 for key in keys]))
        running, steps = np.ones(len(keys), bool), 0
        while steps < self._horizon and running.any():
            self.decide(steps)
            step = rows.step(space.get(stack.action), running)
            space.put(stack.reward, step.reward)
            self._show(stack.observation, stack.legal, step.shown)
            if task.measures:
                space.put(batch.signals, step.measures)
            if self.agents.learns:
                space.put(stack.future, ~step.terminated | task.continuing)
                self._show(stack.next_observation, stack.next_legal, step.reached)
            if not task.restarts and (over := step.terminated | step.truncated).any():
                running &= ~over
                space.put(batch.ended, ~running)
            steps += 1
        return steps

    def _show(self, observations: Floats, legal: Floats, sight: Sight) -> None:
        self.space.put(observations, sight.observation)
        if sight.legal is None:
            legal.fill(1.0)
        else:
            self.space.put(legal, sight.legal)


class PythonPolicyEvaluator(SteppedEvaluator):
    """Steps a compiled task in its kernel, between the turns of a Python policy."""

    name = "python"

    def __init__(self, task: CompiledTask, controller: PythonController, scaler: Scaler) -> None:
        world = task.world(Occasion(0))
        bindings = task_bindings(task, world)
        super().__init__(task, agents_of(task, controller, scaler, len(bindings["STATE"])), _most_lives(controller))
        self.task, space = task, self.space
        self._move = kernel(kernels.move_world, **bindings, **space.bindings)
        ready(self._move, space.stack, space.batch, world, 0, True)

    def live(self, parameters: Floats, lives: Array, trial: Trial, totals: Floats, learned: Floats) -> float | None:
        self._world = self.task.world(trial.occasion)
        super().live(parameters, lives, trial, totals, learned)
        return self.task.optimum(self._world) if self.task.optimum else None

    def run(self, simulators: list[Simulator], keys: list[int], occasion: Occasion) -> int:
        stack, batch = self.space.stack, self.space.batch
        self._move(stack, batch, self._world, 0, True)
        for step in range(self._horizon):
            self.decide(step)
            self._move(stack, batch, self._world, step, False)
            if not self.task.restarts and not (stack.alive > batch.ended).any():
                break
        return step + 1
