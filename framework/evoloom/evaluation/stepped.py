"""What the evaluators share whose loop over steps is in Python: one result for a seed, whatever the code draws from.

Lives first run side by side. If that draws from a generator that no reset has seeded, the result is thrown away.
From then on they run one at a time, with every generator seeded for the episode. A life that draws nothing gives the
same bits either way, so it does not matter when, or in which process, the change happens.
"""

import contextlib
from abc import abstractmethod

import numpy as np

from evoloom import streams
from evoloom.arrays import Array, Floats
from evoloom.evaluation import life as kernels
from evoloom.evaluation.agents import Agents
from evoloom.evaluation.generators import next_draws, seeded
from evoloom.evaluation.lives import LifeEvaluator
from evoloom.evaluation.scaling import Trial
from evoloom.evaluation.simulators import Simulator
from evoloom.roles.environment import Episodic, Occasion

WATCHING_SEED = 0x5EED_0F_57E9  # any that a task would not choose itself


class SteppedEvaluator(LifeEvaluator):
    """Runs up to ``together`` lives side by side. With ``remembers``, no environment serves two lives."""

    def __init__(self, task: Episodic, agents: Agents, together: int, remembers: bool = False) -> None:
        super().__init__(task, agents.space, agents.lamarckian)
        self.agents, self.alone = agents, False
        self._together, self._remembers, self._horizon = together, remembers, task.horizon
        self._simulators: list[Simulator] = []
        self._seed: int | None = None
        self._seen: list[Floats] | None = None
        with seeded(WATCHING_SEED):
            self._undisturbed = next_draws()

    def open(self, count: int, occasion: Occasion) -> list[Simulator]:
        """The environments for ``count`` lives. Keep them in ``_simulators``, to be closed."""
        return []

    @abstractmethod
    def run(self, simulators: list[Simulator], keys: list[int], occasion: Occasion) -> int:
        """Reset with these keys, then ``decide`` and step until all lives are over. Return the number of steps."""

    def decide(self, step: int) -> None:
        """Have the agents take in the last step, and choose their actions."""
        if self._seen is not None:
            space = self.space
            running = space.get(space.stack.alive)[:, 0] > 0
            self._seen.append(space.get(space.stack.observation)[running])
        self.agents.turn(step, step > 0, True)

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            while self._simulators:
                stack.callback(self._simulators.pop().close)

    def live(self, parameters: Floats, lives: Array, trial: Trial, totals: Floats, learned: Floats) -> float | None:
        if trial.seed != self._seed:
            self.close()
        self._seed, occasion = trial.seed, trial.occasion
        if not self.alone:
            with seeded(WATCHING_SEED):
                drawn = self._in_groups(self._together, parameters, lives, occasion, totals, learned)
                self.alone = drawn or next_draws() != self._undisturbed
            if not self.alone:
                return None
            self.close()
        if self._seen:
            self._seen.clear()
        self._in_groups(1, parameters, lives, occasion, totals, learned)
        return None

    def observe(self, parameters: Floats, trial: Trial, steps: int) -> Floats:
        horizon, self._horizon, self._seen = self._horizon, min(self._horizon, steps), []
        try:
            self.live(*self.prepare(parameters, self.lives(len(parameters), 0, trial), trial))
            return np.concatenate(self._seen)
        finally:
            self._horizon, self._seen = horizon, None

    def _in_groups(
        self, size: int, parameters: Floats, lives: Array, occasion: Occasion, totals: Floats, learned: Floats
    ) -> bool:
        """Run the lives, ``size`` at a time. Return whether an environment's own generators have spoiled that."""
        for start in range(0, len(lives), size):
            group = slice(start, start + size)
            keys = lives[group, kernels.WORLD_KEY].tolist()
            simulators = self.open(len(keys), occasion)
            with contextlib.ExitStack() as stack:
                if self.alone:
                    seed = streams.key(keys[0], "generators", 0)
                    stack.enter_context(simulators[0].generators.seeded(seed) if simulators else seeded(seed))
                self.agents.begin(parameters, lives[group])
                self.agents.turn(self.run(simulators, keys, occasion), True, False)
            self.agents.collect(totals[group], learned[group])
            last = self._remembers or start + size >= len(lives)
            if not self.alone and last and any(simulator.has_drawn() for simulator in self._simulators):
                return True
            if self._remembers:
                self.close()
        return False
