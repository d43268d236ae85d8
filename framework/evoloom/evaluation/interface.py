"""Reading what a ``gymnasium.Env`` gives: rewards, masks and measures. A broken interface is named here."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import gymnasium
import numpy as np

from evoloom.arrays import Array, Floats
from evoloom.errors import EvoloomError, nearest
from evoloom.roles.channels import Channels
from evoloom.roles.environment import Episodic, GymnasiumTask, Occasion

Env: TypeAlias = gymnasium.Env[Any, Any]
MASK = "action_mask"
OLD_RESET = (
    "The task's reset follows the old Gym interface. Define `reset(self, *, seed=None, options=None)`, "
    "call `super().reset(seed=seed)` in it, and return `(observation, info)`."
)
OLD_STEP = "The task's step follows the old Gym interface. Return `(observation, reward, terminated, truncated, info)`."


class Moment(NamedTuple):
    """One step, or the start of an episode. Only a compiled task has a state."""

    state: tuple[float, ...]
    observation: Any
    legal: Any
    action: Any = ()
    reward: Any = 0.0
    terminated: Any = False
    measures: Any = ()


def made_env(task: GymnasiumTask, render_mode: str | None, occasion: Occasion) -> Env:
    """One of the task's environments."""
    return task.make(render_mode=render_mode)


def number(value: Any, name: str = "reward") -> float:
    """A number, which may come in an array of one."""
    array = np.asarray(value)
    if array.size != 1 or array.dtype.kind not in "biuf":
        raise EvoloomError(f"The task's {name} must be one number; it is {value!r}.")
    return float(array.item())


def mask_method(env: Any) -> Callable[[], Any] | None:
    """The ``action_masks`` method of an environment or of one that it wraps."""
    while not callable(getattr(env, "action_masks", None)):
        if not isinstance(env, gymnasium.Wrapper | gymnasium.vector.VectorWrapper):
            return None
        env = env.env
    return env.action_masks  # type: ignore[no-any-return]


def mask_of(info: Any, method: Callable[[], Any] | None) -> Any:
    """The mask that holds after a reset or a step, or ``None``."""
    mask = info.get(MASK) if info else None
    return method() if mask is None and method else mask


def flat_mask(mask: Any, actions: Channels) -> Array:
    """``(choices,)`` flags from a mask as Gymnasium's ``sample`` takes it, or from one that is flat already."""
    flat = _flattened(mask)
    if len(flat) == actions.choices:
        return flat
    if isinstance(actions.space, gymnasium.spaces.MultiBinary) and len(flat) == actions.size:
        # Gymnasium's 0 and 1 fix a bit, and 2 leaves it free. A boolean says whether it may be set.
        return np.column_stack([(flat != 1) | (flat.dtype == bool), flat != 0]).ravel()
    raise EvoloomError(f"An action mask for {actions} needs {actions.choices} entries; this one has {len(flat)}.")


def flat_masks(masks: Any, actions: Channels, given: Any = True) -> Floats:
    """``(n, choices)`` flags from a mask for each row, or from a tuple with an array for each channel.

    Everything is legal in a row that is not ``given``.
    """
    masks = np.hstack(masks) if isinstance(masks, tuple) else masks
    legal = np.ones((len(masks), actions.choices))
    rows = np.flatnonzero(np.broadcast_to(given, len(masks)))
    if isinstance(masks, np.ndarray) and masks.shape == legal.shape:
        legal[rows] = masks[rows]
    else:
        for row in rows:
            legal[row] = flat_mask(masks[row], actions)
    return legal


def _flattened(mask: Any) -> Array:
    if isinstance(mask, tuple | list) and len(mask) and not np.isscalar(mask[0]):
        return np.concatenate([_flattened(part) for part in mask])
    return np.ravel(mask)


def missing_measure(task: Episodic, name: str, info: Any) -> float:
    """What a step counts as if its ``info`` lacks a measure."""
    if task.reductions.get(name, "mean") == "mean":
        advice = nearest(name, info) if info else "It is empty in this step."
        raise EvoloomError(
            f"The task's info has no key {name} to measure. {advice} "
            "If only some steps give it, make its reduction last, max or sum."
        )
    return 0.0


def measures_in(task: Episodic, info: Any) -> list[float]:
    """A step's value of each of the task's own measures."""
    return [
        number(info[name], name) if info and name in info else missing_measure(task, name, info)
        for name in task.measures
    ]


def random_action(actions: Channels, legal: Any, rng: np.random.Generator) -> Floats:
    """A random action that is legal. A continuous one is often at a bound, as an evolved agent's is."""
    if len(legal):
        parts = np.split(np.array(legal, bool) * (1 + rng.random(len(legal))), actions.levels.cumsum()[:-1])
        return np.array([part.argmax() for part in parts], float)
    if actions.discrete:
        return rng.integers(actions.levels).astype(float)
    low, high = np.where(actions.bounded, actions.low, -1.0), np.where(actions.bounded, actions.high, 1.0)
    real: Floats = np.clip(low + (high - low) * rng.uniform(-0.3, 1.3, actions.size), actions.low, actions.high)
    return np.where(actions.whole, np.rint(real), real)


def random_episode(env: Env, task: Episodic, seed: int, steps: int, rng: np.random.Generator) -> Iterator[Moment]:
    """Up to ``steps`` steps of one episode under random actions, with the interface checked at each."""
    observations, actions, method = Channels(task.observation_space), Channels(task.action_space), mask_method(env)
    read, write = observations.reader() or np.ravel, actions.writer()

    def sight(observation: Any, info: Any) -> Moment:
        seen, mask = np.array(read(observation), float), mask_of(info, method) if actions.discrete else None
        if seen.size != observations.size:
            raise EvoloomError(
                f"An observation has {seen.size} numbers, but its space {observations} has {observations.size}."
            )
        return Moment((), seen, () if mask is None else flat_mask(mask, actions).copy())

    yield (now := sight(*_reset(env, seed)))
    for _ in range(min(task.horizon, steps)):
        action = random_action(actions, now.legal, rng)
        observation, reward, terminated, truncated, info = _step(env, write(action))
        now = sight(observation, info)._replace(action=action, reward=number(reward), terminated=bool(terminated))
        yield now._replace(measures=measures_in(task, info))
        if terminated or truncated:
            return


def _reset(env: Env, seed: int) -> tuple[Any, Any]:
    try:
        result = env.reset(seed=seed)
    except TypeError:
        try:
            inspect.signature(env.unwrapped.reset).bind(seed=seed, options=None)
        except TypeError:
            raise EvoloomError(OLD_RESET) from None
        raise
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict | None)):
        raise EvoloomError(OLD_RESET)
    return result


def _step(env: Env, action: Any) -> Any:
    try:
        observation, reward, terminated, truncated, info = env.step(action)
    except ValueError as error:  # here, or in a wrapper
        if "expected 5, got 4" in str(error):
            raise EvoloomError(OLD_STEP) from None
        raise
    return observation, reward, terminated, truncated, info
