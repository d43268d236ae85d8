"""What the control tasks prefer where the user names nothing. ``docs/defaults.md`` has the comparison behind it.

The size of the first weights is set by the agent's ``weight_range``, and not by ``sigma``. It then holds for any
algorithm, and a search around a ``start`` keeps its smaller steps.
"""

from typing import Any

from evoloom import Channels, CompiledTask, GymnasiumTask

CONTROL: dict[str, Any] = {"encoding": ["real", "byte"], "algorithm": ["cma_es", "elitist_ga"]}
MANY_MOTORS = 2  # continuous actions


def for_spaces(task: CompiledTask | GymnasiumTask) -> dict[str, Any]:
    """The preferences of a task whose episodes vary, from the kinds and sizes of its spaces."""
    observations, actions = Channels(task.observation_space), Channels(task.action_space)
    if (actions.levels == 0).sum() >= MANY_MOTORS:
        # Several motors at full force flail, and a search seldom finds its way back from there.
        return _preferences({"hidden": 0, "weight_range": 0.2}, {"start_range": 0.0}, episodes=1)
    if observations.discrete and observations.size == 1:
        # One-hot inputs make a linear policy a table, which can hold any policy. Its scores take few values.
        return _preferences({"hidden": 0}, {}, episodes=8)
    # Large weights act at full force from the start, and so find rewards that a policy near rest never sees.
    return _preferences({"hidden": 16, "weight_range": 4.0}, {"covariance": "diagonal", "start_range": 0.5}, episodes=2)


def _preferences(network: dict[str, Any], search: dict[str, Any], episodes: int) -> dict[str, Any]:
    return CONTROL | {
        "agent": {"name": "mlp", **network},
        "algorithm": [{"name": "cma_es", "population": 32, **search}, "elitist_ga"],
        "episodes": episodes,
        "heldout_episodes": 100,  # as in Gymnasium's definitions of a solved task
        "stop": {"evaluations": 7000},
    }
