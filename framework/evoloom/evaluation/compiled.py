"""The compiled evaluator: task and agent fused in one kernel."""

import functools
import itertools
import time
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from numba._dispatcher import compute_fingerprint

from evoloom.arrays import Array, Floats
from evoloom.evaluation import life as kernels
from evoloom.evaluation.bindings import task_bindings
from evoloom.evaluation.evaluator import Outcome
from evoloom.evaluation.lives import LifeEvaluator
from evoloom.evaluation.scaling import Scaler, Trial
from evoloom.evaluation.workspace import Workspace
from evoloom.kernels.compiler import kernel, ready
from evoloom.roles.agent import Controller
from evoloom.roles.environment import CompiledTask, Occasion

CALL_SECONDS = 0.1  # Ctrl-C waits for the kernel to return
NO_FLOATS, NO_GENES = np.empty((0, 0)), np.empty((0, 0), np.int8)


def _by_type(parameters: Array) -> tuple[Floats, Array]:
    return (NO_FLOATS, parameters) if parameters.dtype == np.int8 else (parameters, NO_GENES)


class CompiledEvaluator(LifeEvaluator):
    """Runs whole lives, and returns to Python only a few times a second."""

    name, literal = "compiled", True

    def __init__(self, task: CompiledTask, controller: Controller, scaler: Scaler) -> None:
        world = task.world(Occasion(0))
        bindings = task_bindings(task, world)
        space = Workspace(task, controller, scaler, len(bindings["STATE"]))
        super().__init__(task, space, controller.lamarckian)
        self.task, self._tables = task, (space.stack, space.batch, controller.settings)
        self._cursor, self._budget = np.zeros(4, np.int64), 1
        self._kernel = kernel(kernels.live, **bindings, **space.bindings)
        self._ready: dict[bytes, Callable[..., bool]] = {}
        self._for(world)

    def _for(self, world: Any) -> Callable[..., bool]:
        """The kernel for this type of world. Numba's own dispatch would look at every table in every call."""
        try:
            types = compute_fingerprint(world)
        except (NotImplementedError, ValueError):  # such as for an enum
            types = repr(numba.typeof(world)).encode()
        if types not in self._ready:
            floats, lives = self.space.life.memory, self.space.batch.keys[0]  # any 2-D arrays of the right types
            examples = (*self._tables, world, floats, NO_GENES, lives, floats, floats, self._cursor, self._budget)
            self._ready[types] = functools.partial(ready(self._kernel, *examples), *self._tables)
        return self._ready[types]

    def live(self, parameters: Array, lives: Array, trial: Trial, totals: Floats, learned: Floats) -> float | None:
        world = self.task.world(trial.occasion)
        self._cursor[:] = 0, len(lives), 0, 0
        live, both, started = self._for(world), _by_type(parameters), time.perf_counter()
        while not live(world, *both, lives, totals, learned, self._cursor, self._budget):
            # The budget decides only when the kernel pauses, so the clock changes no result.
            seconds, started = time.perf_counter() - started, time.perf_counter()
            self._budget = max(1, int(self._budget * CALL_SECONDS / max(seconds, CALL_SECONDS / 16)))
        return self.task.optimum(world) if self.task.optimum else None

    def evaluate_together(self, parameters: Array, counts: Sequence[int], trials: Sequence[Trial]) -> list[Outcome]:
        first = trials[0]
        alike = (trial.episodes == first.episodes and trial.scaling is first.scaling for trial in trials)
        if not (all(alike) and self.task.same_world([trial.occasion for trial in trials])):
            return []
        lives = np.concatenate([self.lives(count, 0, trial) for count, trial in zip(counts, trials, strict=True)])
        lives[:, kernels.QUEUE] = numbers = np.arange(len(lives))
        lives[:, kernels.INDIVIDUAL] = numbers // first.episodes
        measures, tallies, learned, *_ = self.outcome(parameters, lives, first)
        ends = itertools.pairwise(itertools.accumulate(counts, initial=0))
        return [Outcome(measures[start:end], tallies[start:end], learned[start:end]) for start, end in ends]

    def observe(self, parameters: Array, trial: Trial, steps: int) -> Floats:
        parameters, lives, _, totals, learned = self.prepare(parameters, self.lives(len(parameters), 0, trial), trial)
        world, life = self.task.world(trial.occasion), self.space.life
        self._cursor[:] = 0, len(lives), 0, 0
        seen = []
        for _ in range(steps):
            running = life.alive[0] > 0 if self._cursor[2] else None
            over = self._for(world)(world, *_by_type(parameters), lives, totals, learned, self._cursor, 1)
            seen.append(life.observation.T[self.space.batch.numbers[0] >= 0 if running is None else running])
            if over:
                break
        return np.concatenate(seen)
