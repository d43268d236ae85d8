"""Any registered Gymnasium task.

Observation, action and reward: the task's own. An ``action_mask`` in its ``info`` is obeyed.
Measures: ``return``, ``steps``, and the mean of each key of ``info`` that is named in ``measures``.
"""

import contextlib
import functools
from dataclasses import dataclass
from typing import Any

import gymnasium

from evoloom import Environment, EvoloomError, GymnasiumTask, missing_extra, setting

DEFAULT_TIME_LIMIT = 1000
EXTRAS = {"box2d": "box2d", "mujoco": "mujoco", "imageio": "mujoco", "pygame": "render"}


def _make(
    name: str, limit: int | None, kwargs: dict[str, Any], render_mode: str | None = None
) -> gymnasium.Env[Any, Any]:
    options = kwargs | ({"render_mode": render_mode} if render_mode else {})
    try:
        return gymnasium.make(name, max_episode_steps=limit, disable_env_checker=True, **options)
    except (gymnasium.error.Error, ImportError, TypeError) as error:
        if isinstance(error, gymnasium.error.DependencyNotInstalled | ImportError):
            for word, extra in EXTRAS.items():
                if word in str(error).lower():
                    raise missing_extra(name, extra) from None
        raise EvoloomError(f"Gymnasium cannot make {name}: {error}") from None


@dataclass
class Gymnasium(Environment):
    """Any registered Gymnasium task, by its id."""

    id: str = setting("CartPole-v1", "The task's id. `module:Id` imports the module first.", names_code=True)
    kwargs: dict[str, Any] = setting(
        {}, "Keyword arguments for the task, as in `environment.kwargs.is_slippery=false`."
    )
    time_limit: int | None = setting(
        None, "The most steps in an episode: by default the task's own limit, or else 1,000.", at_least=1
    )
    life: int = setting(
        0, "Steps in a life of many episodes, over which an agent learns; 0 means one episode.", at_least=0
    )
    measures: list[str] = setting([], "Keys of the task's `info` to average over a life.")

    def task(self) -> GymnasiumTask:
        with contextlib.closing(_make(self.id, self.time_limit, self.kwargs)) as env:
            limit = (env.spec and env.spec.max_episode_steps) or DEFAULT_TIME_LIMIT
            _, info = env.reset(seed=0)
            return GymnasiumTask(
                make=functools.partial(_make, self.id, limit, self.kwargs),
                observation_space=env.observation_space,
                action_space=env.action_space,
                horizon=self.life or limit,
                restarts=self.life > 0,
                masked="action_mask" in info and isinstance(env.action_space, gymnasium.spaces.Discrete),
                measures=tuple(self.measures),
                changes=True,
            )
