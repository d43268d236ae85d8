"""The tables that lives run in, and the bindings that fit the kernels to them."""

import math
from typing import get_args

import numpy as np

from evoloom.arrays import Array, Floats
from evoloom.errors import EvoloomError
from evoloom.evaluation import life as kernels
from evoloom.evaluation.scaling import Scaler
from evoloom.lanes import LANES, table
from evoloom.roles.agent import Controller, Life
from evoloom.roles.channels import Channels
from evoloom.roles.environment import Episodic, Reduction, Stepped


class Workspace:
    """Room for lives of one controller in one task, in groups of ``width``.

    ``stack`` and ``batch`` have a first axis of groups. ``life`` is the first group of ``stack``.
    """

    def __init__(self, task: Episodic, controller: Controller, scaler: Scaler | None = None, state: int = 0) -> None:
        self.observations, self.actions = Channels(task.observation_space), Channels(task.action_space)
        scaler = scaler or Scaler(self.observations, controller.scaled)
        channels, measures = self.observations.size, len(task.measures)
        # A task that Python steps may show its first mask at any time.
        choices = self.actions.choices if task.masked or isinstance(task, Stepped) or self.actions.size == 1 else 0
        self.draws = controller.draws
        self.width = min(max(controller.abreast, 1), LANES)
        self._rows = {  # a wide read of the last parameter takes the LANES zeros after it
            "parameters": controller.layout.size + (LANES + controller.room) * controller.tabular,
            "memory": controller.memory,
            "observation": channels,
            "next_observation": channels,
            "legal": choices,
            "next_legal": choices,
            "noise": controller.draws,
            "action": self.actions.size,
            "state": state,
            "signals": measures,
            "totals": kernels.OWN + measures + channels * scaler.tallies,
        }
        reductions = [get_args(Reduction).index(task.reductions.get(name, "mean")) for name in task.measures]
        self._shared = (
            table(2),
            scaler.by_bounds.copy(),
            self.observations.levels,
            np.array(reductions, np.int64),
            int(task.horizon),
            int(task.unscored),
            bool(task.numbered),
            self.width,
        )
        self.bindings = {
            "LOAD": controller.load,
            "LOADS": controller.load is not None,
            "TABULAR": controller.tabular,
            "BEGIN": controller.begin or kernels.idle,
            "ACT": controller.act,
            "LEARN": controller.learn or kernels.idle,
            "LEARNS": controller.learn is not None,
            "ROWS": (channels, choices, controller.draws, self.actions.size, measures),
            "DISCRETE": bool(self.observations.levels.any()),
            "SCALES": controller.scaled,
            "ADAPTS": scaler.tallies > 0,
            "ROBUST": scaler.robust,
            "ROUNDS": bool(self.actions.whole.any()),
            "ONLY_SUMS": max(reductions, default=0) <= kernels.SUM,
            "RESTARTS": task.restarts,
            "CONTINUING": task.continuing,
        }
        self.count = 0
        """The lives that ``assign`` was last given."""
        self._allocate(1)

    def _allocate(self, groups: int) -> None:
        def tables(name: str) -> Floats:
            rows = self._rows.get(name, 1)
            return table(groups * rows).reshape(groups, rows, LANES)

        self.stack = Life(*map(tables, Life._fields))
        self.stack.legal[:] = self.stack.next_legal[:] = self.stack.future[:] = 1.0
        self.life = Life(*(stacked[0] for stacked in self.stack))
        numbers, keys = np.full((groups, LANES), -1), np.zeros((groups, 3, LANES), np.uint64)
        state, ended, signals, totals = map(tables, ("state", "ended", "signals", "totals"))
        self.batch = kernels.Batch(numbers, keys, state, ended, signals, totals, *self._shared)

    def assign(self, count: int) -> None:
        """Give lanes to the first ``count`` rows of ``lives``, making as many groups as they need."""
        if (groups := math.ceil(count / self.width)) != len(self.stack.alive):
            self._allocate(groups)
        self.count, self.batch.numbers[:] = count, -1
        self.put(self.batch.numbers[:, None], np.arange(count))

    def get(self, stacked: Floats) -> Floats:
        """A table's values as ``(count, rows)``, which may be a view of it."""
        groups, rows, _ = stacked.shape
        return stacked[:, :, : self.width].transpose(0, 2, 1).reshape(groups * self.width, rows)[: self.count]

    def put(self, stacked: Array, values: Array) -> None:
        """The inverse of ``get``. For a table of one row, ``values`` may be ``(count,)``."""
        (full, rest), rows = divmod(self.count, self.width), stacked.shape[1]
        values = values.reshape(self.count, rows)
        if full:
            stacked[:full, :, : self.width] = values[: self.count - rest].reshape(full, self.width, rows).swapaxes(1, 2)
        if rest:
            stacked[full, :, :rest] = values[self.count - rest :].T

    def check_observations(self) -> None:
        """Refuse any observation that has been outside its discrete space."""
        stray, channels = self.batch.stray, self.observations
        if self.bindings["DISCRETE"] and np.count_nonzero(stray[0]):
            number, value = stray[:, stray[0].argmax()]
            channel, stray[:] = int(number) - 1, 0.0
            first = channels.start[channel]
            raise EvoloomError(
                f"The task gave the observation {value + first:g}{f' in channel {channel}' * (channels.size > 1)}, "
                f"which is outside its space {channels}: it must be a whole number from {first:g} to "
                f"{first + channels.high[channel]:g}. Mend the observation, or widen observation_space."
            )
