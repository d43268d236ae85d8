"""The built-in plugins. Importing this package registers its Gymnasium environments."""

from typing import Any

import gymnasium


def _acrobot(render_mode: str | None = None, **settings: Any) -> gymnasium.Env[Any, Any]:
    from evoloom import DerivedEnv
    from evoloom_plugins.environments.acrobot import Acrobot

    return DerivedEnv(Acrobot(**settings).task(), render_mode)


def _maze(render_mode: str | None = None, **settings: Any) -> gymnasium.Env[Any, Any]:
    from evoloom import DerivedEnv
    from evoloom_plugins.environments.maze import Maze

    return DerivedEnv(Maze(**settings).task(), render_mode)


gymnasium.register("AcrobotHeight-v0", _acrobot)
gymnasium.register("SuttonMaze-v0", _maze)
