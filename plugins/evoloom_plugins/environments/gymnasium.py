"""Any Gymnasium task: a registered id, a ``gymnasium.Env`` class, or a function that makes one.

Observation, action and reward: the task's own. An action mask is obeyed.
Measures: ``return``, ``steps``, and each key of ``info`` that is named in ``measures``.
"""

import contextlib
import dataclasses
import functools
import inspect
import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import cloudpickle
import gymnasium
from gymnasium.envs.registration import EnvSpec, find_highest_version, get_env_id, load_env_creator, parse_env_id

from evoloom import (
    Environment,
    EvoloomError,
    GymnasiumTask,
    import_code,
    missing_extra,
    nearest,
    seeded_globals,
    setting,
)
from evoloom_plugins.environments.preferences import for_spaces

Env = gymnasium.Env[Any, Any]
DEFAULT_TIME_LIMIT = 1000
EXTRAS = {"box2d": "box2d", "mujoco": "mujoco", "imageio": "mujoco", "pygame": "render"}
_PROCESS = uuid.uuid4().hex


def _make(
    spec: EnvSpec,
    limit: int | None,
    kwargs: dict[str, Any],
    wrappers: tuple[Callable[[Env], Env], ...],
    render_mode: str | None = None,
) -> Env:
    options = kwargs | ({"render_mode": render_mode} if render_mode else {})
    try:
        env = gymnasium.make(spec, max_episode_steps=limit, disable_env_checker=True, **options)
    except (gymnasium.error.Error, ImportError, TypeError) as error:
        raise _refusal(spec.id, error) from None
    for wrapper in wrappers:
        try:
            env = wrapper(env)
        except (gymnasium.error.Error, ImportError, TypeError, ValueError, AssertionError) as error:
            env.close()
            name = getattr(getattr(wrapper, "func", wrapper), "__name__", wrapper)
            raise EvoloomError(f"The wrapper {name} cannot wrap {spec.id}: {error}") from None
    return env


def _refusal(name: str, error: Exception) -> EvoloomError:
    if isinstance(error, gymnasium.error.DependencyNotInstalled | ImportError):
        for word, extra in EXTRAS.items():
            if word in str(error).lower():
                return missing_extra(name, extra)
    return EvoloomError(f"Gymnasium cannot make {name}: {error}")


def _named(name: str, base: type) -> Any:
    """A subclass of ``base``, or a function of the module itself.

    A file may name what an installed plugin's module holds, and choose the arguments. So anything else that the
    module has imported, such as a function that runs commands, is refused.
    """
    found = import_code(name)
    if isinstance(found, type) and issubclass(found, base):
        return found
    if inspect.isfunction(found) and found.__module__ == name.partition(":")[0]:
        return found
    raise EvoloomError(f"{name} must be a subclass of gymnasium.{base.__name__}, or a function of that module.")


def _registered(name: str) -> EnvSpec | None:
    """The spec of an id. Without a version, it is the latest."""
    with contextlib.suppress(gymnasium.error.Error):
        space, plain, version = parse_env_id(name)
        latest = find_highest_version(space, plain) if version is None else version
        return gymnasium.registry.get(name) or gymnasium.registry.get(get_env_id(space, plain, latest))
    return None


def _spec(given: Any) -> EnvSpec:
    """A spec that holds its creator as an object, and so needs no registry."""
    if callable(given):
        return EnvSpec(re.sub(r"\W", "", getattr(given, "__name__", "function")), given)
    module, _, name = str(given).rpartition(":")
    members = vars(import_code(f"{module}:")) if module else {}
    if module and name.isidentifier() and name not in gymnasium.registry and (name in members or not _registered(name)):
        return EnvSpec(name, _named(given, gymnasium.Env))
    try:
        spec = _registered(name) or gymnasium.spec(name)
        creator: Any = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
    except (gymnasium.error.Error, ImportError) as error:
        raise _refusal(given, error) from None
    return dataclasses.replace(spec, entry_point=creator)


def _wrapper(entry: Any) -> Callable[[Env], Env]:
    name, arguments = next(iter(entry.items())) if isinstance(entry, dict) and len(entry) == 1 else (entry, None)
    if not ((callable(name) or isinstance(name, str)) and isinstance(arguments, dict | None)):
        raise EvoloomError(f"Each of environment.wrappers is Name or {{Name: {{argument: value}}}}; one is {entry!r}.")
    if callable(name):
        return functools.partial(name, **arguments or {})
    if ":" in name:
        return functools.partial(_named(name, gymnasium.Wrapper), **arguments or {})
    # RecordVideo writes where its arguments say, which a file must not choose.
    known = {each.lower(): each for each in gymnasium.wrappers.__all__ if each[0].isupper() and each != "RecordVideo"}
    if name.lower() not in known:
        advice = nearest(name, known)
        raise EvoloomError(f"There is no wrapper {name} to use in gymnasium.wrappers. {advice} Name yours module:Name.")
    try:
        return functools.partial(getattr(gymnasium.wrappers, known[name.lower()]), **arguments or {})
    except (gymnasium.error.Error, ImportError) as error:
        raise _refusal(name, error) from None


def _time_limit(env: Env) -> int | None:
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, gymnasium.wrappers.TimeLimit):
            return env._max_episode_steps
        env = env.env
    return None


@dataclass
class Gymnasium(Environment):
    """Any Gymnasium task, by its id or its class."""

    id: Any = setting(
        "CartPole-v1",
        "A registered id, `module:Id` to import the module first, or `module:Class`. "
        "In Python, also a class or a function that makes an environment.",
        names_code=True,
    )
    kwargs: dict[str, Any] = setting(
        {}, "Keyword arguments for the task, as in `environment.kwargs.is_slippery=false`."
    )
    time_limit: int | None = setting(
        None, "The most steps in an episode: by default the task's own limit, or else 1,000.", at_least=1
    )
    life: int = setting(
        0, "Steps in a life of many episodes, over which an agent learns; 0 means one episode.", at_least=0
    )
    measures: list[str] = setting([], "Keys of the task's `info` to measure.")
    reductions: dict[str, Literal["mean", "sum", "last", "max"]] = setting(
        {"is_success": "last"},
        "For each measure, whether a life takes its `mean` (if it is not named), `sum`, `last` value or `max`.",
        absent={},
    )
    wrappers: list[Any] = setting(
        [],
        "Applied in order: a name in `gymnasium.wrappers` or `module:Name`, alone or as `{Name: {argument: value}}`.",
        names_code=True,
    )
    remembers: bool | None = setting(
        None, "Whether an episode depends on earlier ones, so that each life needs a new environment. `null` tests it."
    )

    def prefers(self) -> dict[str, Any]:
        return for_spaces(self.task())

    def task(self) -> GymnasiumTask:
        spec, wrappers = _spec(self.id), tuple(map(_wrapper, self.wrappers))
        with seeded_globals(0), contextlib.closing(_make(spec, self.time_limit, self.kwargs, wrappers)) as env:
            limit = _time_limit(env)
            for space in ("observation_space", "action_space"):
                if not isinstance(getattr(env, space, None), gymnasium.Space):
                    raise EvoloomError(f"{spec.id} has no {space}. Set self.{space} to a gymnasium.Space in __init__.")
            return GymnasiumTask(
                make=functools.partial(
                    _make, spec, self.time_limit if limit else DEFAULT_TIME_LIMIT, self.kwargs, wrappers
                ),
                observation_space=env.observation_space,
                action_space=env.action_space,
                horizon=self.life or limit or DEFAULT_TIME_LIMIT,
                restarts=self.life > 0,
                measures=tuple(self.measures),
                reductions={name: how for name, how in self.reductions.items() if name in self.measures},
                remembers=self.remembers,
                changes=True,
            )

    def __getstate__(self) -> dict[str, Any]:
        """A task that a script registers is unknown to a worker, so its spec travels with the settings."""
        spec = _registered(self.id) if isinstance(self.id, str) and ":" not in self.id else None
        if spec is None:
            return vars(self)
        if isinstance(spec.entry_point, str) and spec.entry_point.startswith("__main__:"):
            spec = _spec(self.id)
        return {**vars(self), "_spec": (_PROCESS, cloudpickle.dumps(spec))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        process, pickled = vars(self).pop("_spec", (_PROCESS, b""))
        if process != _PROCESS:
            spec = cloudpickle.loads(pickled)
            gymnasium.registry[spec.id] = spec
