"""One individual as a function from observations to actions."""

from typing import Any

import numpy as np

from evoloom import streams
from evoloom.arrays import Floats
from evoloom.evaluation.stepped import agent_kernels
from evoloom.evaluation.workspace import Workspace
from evoloom.roles.agent import Controller
from evoloom.roles.environment import Episodic


class Policy:
    """Call it with an observation as the environment gives it. It runs the code that training ran."""

    def __init__(self, task: Episodic, controller: Controller, parameters: Floats, scaling: Floats) -> None:
        self._space = Workspace(task, controller)
        self._space.books.scaling[:], self._space.books.places[0] = scaling, 0
        self._parameters = np.array(parameters, float, ndmin=2)
        self._board, self._turn, _ = agent_kernels(self._space, controller.settings)
        self._read, self._write = self._space.observations.reader(), self._space.actions.writer()
        self._continuing = task.continuing
        self.reset()

    def reset(self, seed: int = 0) -> None:
        """Begin a new life: forget what was learned, and seed the agent's own draws."""
        self._board(self._parameters, np.array([[0, 0, streams.key(seed, "policy", 0)]], np.uint64))
        self._step = 0

    def __call__(self, observation: Any, action_mask: Any = None) -> Any:
        life = self._space.life
        self._show(life.observation, life.legal, observation, action_mask)
        self._turn(self._step, False, True)
        self._step += 1
        return self._write(life.action[:, 0])

    def learn(self, reward: float, observation: Any, terminated: bool, action_mask: Any = None) -> None:
        """Tell a learning agent what its last action led to."""
        life = self._space.life
        life.reward[:], life.future[:] = reward, self._continuing or not terminated
        self._show(life.next_observation, life.next_legal, observation, action_mask)
        self._turn(self._step, True, False)

    def _show(self, observations: Floats, legal: Floats, observation: Any, action_mask: Any) -> None:
        observations[:] = np.reshape(self._read(observation) if self._read else observation, (len(observations), 1))
        legal[:] = 1.0 if action_mask is None else np.reshape(action_mask, (-1, 1))
