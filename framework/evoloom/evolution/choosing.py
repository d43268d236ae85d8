"""Completing an experiment: what the user leaves unnamed suits what they name. Plugins say what, in ``prefers``."""

import contextlib
import copy
import dataclasses
import functools
import importlib.resources
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from evoloom import registry, settings
from evoloom.errors import EvoloomError, Mismatch, UnknownKey
from evoloom.evaluation.kinds import needs_agent
from evoloom.experiment import plugins
from evoloom.experiment.definition import Experiment, Stop, Unset
from evoloom.roles.environment import Task

Assemble = Callable[[Experiment, Task], object]  # raises Mismatch unless the plugins fit together
PRIORITY = registry.ROLES[::-1]  # whose preference counts first
PREFERABLE = ("episodes", "heldout_episodes", "fitness", "minimise", "stop")  # the keys whose default means "unset"


@functools.cache
def last_resort() -> dict[str, Any]:
    """The plugin for each role where none that is preferred fits. Its own preferences do not count."""
    import yaml

    return dict(yaml.safe_load((importlib.resources.files("evoloom_conf") / "unnamed.yaml").read_bytes()))


def completed(experiment: Experiment, task: Task | None, assemble: Assemble) -> tuple[Experiment, dict[str, Any]]:
    """A checked copy with a plugin in each role that needs one, and what was chosen for it, by key.

    Of the combinations that plugins prefer, the first that assembles wins. If none does, the first is given, and
    assembling it names the cause. ``task`` is the environment's, if the caller has built it.
    """
    experiment = experiment.checked()
    whole = all(experiment.names(role) for role in registry.ROLES if role != "agent")
    if not (whole and (experiment.names("agent") or (experiment.agent is None and experiment.chosen is not None))):
        experiment = _Search(experiment, task).best(assemble)
    chosen = experiment.chosen or {}
    experiment.stop = settings.checked(experiment.stop, "stop.")
    experiment = settings.checked(experiment, "")  # each default that is left becomes a plain number
    experiment.chosen = {key: value for key, value in chosen.items() if _value(experiment, key) == value}
    return experiment, experiment.chosen


def _wishes(plugin: Any) -> Mapping[str, Any]:
    wishes: Mapping[str, Any] = plugin.prefers() or (last_resort()["prefers"] if plugin.role == "environment" else {})
    return wishes


def _value(experiment: Experiment, key: str) -> Any:
    """What a key holds now. A script may have changed it since it was chosen."""
    if key in registry.ROLES:
        return experiment.name(key)
    role, _, name = key.rpartition(".")
    value = getattr(getattr(experiment, role) if role else experiment, name, None)
    return plugins.section_of(value)["name"] if hasattr(value, "prefers") else value


@dataclasses.dataclass(frozen=True)
class _Choice:
    """A combination in the making."""

    plugins: dict[str, Any]  # by role; the agent is None for a task that has none
    wishes: dict[str, Mapping[str, Any]]  # what the plugin in each role prefers
    chosen: dict[str, Any]
    passed: frozenset[tuple[str, str]] = frozenset()  # roles and names that have had their turn

    def preferred(self, role: str) -> dict[str, dict[str, Any]]:
        """The settings of each plugin that is preferred for a role, the best first."""
        found: dict[str, dict[str, Any]] = {}
        for wishes in (self.wishes[owner] for owner in PRIORITY if owner in self.wishes):
            wish = wishes.get(role) or []
            for section in map(plugins.section_of, wish if isinstance(wish, list | tuple) else [wish]):
                name = section.pop("name", None) or last_resort()[role]
                found[name] = section | found.get(name, {})
        return {name: values for name, values in found.items() if (role, name) not in self.passed}


class _Search:
    def __init__(self, experiment: Experiment, task: Task | None) -> None:
        self.given = experiment
        self.errors: list[EvoloomError] = []
        self.tasks = {id(experiment.environment): (experiment.environment, task)} if task else {}

    def best(self, assemble: Assemble) -> Experiment:
        named = self._with_no_agent(
            {role: getattr(self.given, role) for role in registry.ROLES if self.given.names(role)}
        )
        if len(named) == len(registry.ROLES):
            return self.given
        wishes = {role: _wishes(plugin) for role, plugin in named.items() if plugin}
        first = None
        for choice in self._combinations(_Choice(named, wishes, {})):
            experiment = self._experiment(choice)
            first = first or experiment
            if not any(choice.wishes.values()):  # there is no other combination
                break
            try:
                assemble(experiment, copy.copy(self._task(experiment.environment)))
            except Mismatch:
                continue
            except EvoloomError:  # such as too little memory, on which the choice must not depend
                pass
            return experiment
        if first is None:
            raise min(self.errors, key=lambda error: isinstance(error, UnknownKey))
        return first

    def _task(self, environment: Any) -> Task:
        if id(environment) not in self.tasks:
            self.tasks[id(environment)] = environment, environment.task()
        return self.tasks[id(environment)][1]

    def _with_no_agent(self, plugins: dict[str, Any]) -> dict[str, Any]:
        """Close the agent's role where the task has none. One that the user speaks of stays, to be refused."""
        unspoken = "environment" in plugins and "agent" not in plugins and self.given.agent is None
        return (
            plugins | {"agent": None} if unspoken and not needs_agent(self._task(plugins["environment"])) else plugins
        )

    def _combinations(self, choice: _Choice) -> Iterator[_Choice]:
        choice = dataclasses.replace(choice, plugins=self._with_no_agent(choice.plugins))
        left = [role for role in PRIORITY if role not in choice.plugins]
        if not left:
            yield choice
            return
        # The environment comes first, since it decides whether there is an agent. A role for which nothing is
        # preferred waits, since a plugin that is chosen meanwhile may prefer something for it.
        role = "environment" if "environment" in left else next(filter(choice.preferred, left), left[-1])
        preferred = choice.preferred(role)
        for name, values in (preferred or {last_resort()[role]: {}}).items():
            own = getattr(self.given, role) or {}
            values = {key: value for key, value in values.items() if key not in own}
            try:
                plugin = plugins.build(role, {"name": name, **values, **own}, role)
            except EvoloomError as error:
                if isinstance(error, UnknownKey) and "Did you mean" not in str(error):
                    error = UnknownKey(f"No {role} is named, so {name} was tried. {error}{_takers(role, own)}")
                self.errors.append(error)
                continue
            chosen = {role: name} | {f"{role}.{key}": value for key, value in values.items()}
            wishes: dict[str, Mapping[str, Any]] = choice.wishes | {role: _wishes(plugin) if preferred else {}}
            yield from self._combinations(
                _Choice(choice.plugins | {role: plugin}, wishes, choice.chosen | chosen, choice.passed)
            )
        if preferred and role != "environment":
            passed = choice.passed | {(role, name) for name in preferred}
            yield from self._combinations(dataclasses.replace(choice, passed=passed))

    def _experiment(self, choice: _Choice) -> Experiment:
        extra: dict[str, Any] = {}
        for role in registry.ROLES:
            wishes = {key: value for key, value in choice.wishes.get(role, {}).items() if key not in registry.ROLES}
            if fixed := wishes.keys() - PREFERABLE:
                raise EvoloomError(
                    f"The {role} {registry.name_of(role, choice.plugins[role])} prefers {min(fixed)}. "
                    f"Only plugins and these keys can be preferred: {', '.join(PREFERABLE)}."
                )
            extra |= {key: value for key, value in wishes.items() if _is_unset(getattr(self.given, key))}
        own = {} if self.given.stop.fitness is None else {"fitness": self.given.stop.fitness}
        limits = {key: value for key, value in extra.pop("stop", {}).items() if key not in own}
        stop = settings.build(Stop, limits | own, "stop.") if limits else self.given.stop
        experiment = settings.checked(dataclasses.replace(self.given, **choice.plugins, **extra, stop=stop), "")
        order = (*registry.ROLES, *extra, "stop")
        keys = sorted(
            [*choice.chosen, *extra, *(f"stop.{key}" for key in limits)],
            key=lambda key: order.index(key.partition(".")[0]),
        )
        experiment.chosen = {key: _value(experiment, key) for key in keys}
        return experiment


def _is_unset(value: Any) -> bool:
    return value is None or isinstance(value, Unset) or (isinstance(value, Stop) and value.is_unset)


def _takers(role: str, keys: Mapping[str, Any]) -> str:
    """A sentence that names the plugins that have all these settings."""
    found = []
    for name in registry.names(role):
        with contextlib.suppress(EvoloomError):
            found += [f"{role}={name}"] * (keys.keys() <= settings.defaults(registry.load(role, name)).keys())
    return f" Or add {' or '.join(found)}." if found else ""
