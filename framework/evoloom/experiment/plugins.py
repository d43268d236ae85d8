"""Plugins to and from config. A plugin's *section* is its name with its settings: ``{"name": "es", "sigma": 0.1}``."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, get_origin

from evoloom import registry, settings
from evoloom.errors import EvoloomError
from evoloom.experiment.imports import import_code
from evoloom.roles.plugin import Plugin


def load(role: str, name: str) -> type[Any]:
    """The class of an installed plugin, or the one that ``module:Class`` names."""
    if ":" not in name:
        return registry.load(role, registry.spelled(role, name))
    kind: type[Any] = import_code(name)
    if any(base.__module__ == "gymnasium.core" for base in getattr(kind, "__mro__", ())):
        raise EvoloomError(f"{name} is a Gymnasium task. Use environment=gymnasium environment.id={name}.")
    if _role(kind) != role:
        raise EvoloomError(f"{name} is no {role}. It must be a @dataclass that extends evoloom.{role.title()}.")
    return kind


def roles_of(name: str) -> list[str]:
    """Each role, ``study`` included, that has a plugin of this name. ``module:Class`` is imported."""
    roles = (*registry.ROLES, "study")
    if ":" not in name:
        return [role for role in roles if name in registry.names(role)]
    if (role := _role(import_code(name))) is None:
        raise EvoloomError(f"{name} is no plugin. It must be a @dataclass that extends a role, such as evoloom.Agent.")
    return [role]


def _role(kind: Any) -> str | None:
    if not (isinstance(kind, type) and dataclasses.is_dataclass(kind)):
        return None
    return kind.role if issubclass(kind, Plugin) else "study" if hasattr(kind, "report") else None


def as_section(given: Any) -> dict[str, Any]:
    """A name, or a mapping, as a new section."""
    return {} if given is None else dict(given) if isinstance(given, Mapping) else {"name": given}


def build(role: str, given: Any, key: str) -> Any:
    """A new, checked plugin from an object, a name or a section. ``key`` is its place in the config."""
    if isinstance(given, str | Mapping):
        values = as_section(given)
        if (name := values.pop("name", None)) is None:
            raise EvoloomError(f"{key} has settings but no name. Add {key}=NAME; `evoloom list` shows the names.")
        return of_class(load(role, str(name)), values, key)
    if isinstance(given, Plugin) and given.role == role and dataclasses.is_dataclass(given):
        return of_class(type(given), settings.values_of(given), key)
    raise EvoloomError(
        f"{key} must be a name, or an instance of a dataclass that extends evoloom.{role.title()}; "
        f"it is {given!r:.100}."
    )


def of_class(kind: type[Any], values: Mapping[str, Any], key: str) -> Any:
    """A checked plugin from its class and settings. Those that hold plugins become objects."""
    values = dict(values)
    for name, role in settings.held_roles(kind).items():
        default, hint = settings.defaults(kind)[name], settings.hints(kind)[name]
        if name in values or default not in (None, settings.REQUIRED):
            values[name] = _held(role, hint, values.get(name, default), default, f"{key}.{name}")
    return settings.build(kind, values, f"{key}.")


def _held(role: str, hint: Any, given: Any, default: Any, key: str) -> Any:
    """The value of a setting that holds plugins."""
    if given is None and default is None:
        return None
    lists = [get_origin(option) in (list, tuple, Sequence) for option in settings.options(hint)]
    if all(lists) or (any(lists) and isinstance(given, list | tuple)):
        items = given if isinstance(given, list | tuple) else [given]
        return [build(role, item, f"{key}.{index}") for index, item in enumerate(items)]
    if isinstance(given, Mapping) and "name" not in given and default is not None:
        given = section_of(default) | dict(given)
    return build(role, given, key)


def section_of(given: Any) -> dict[str, Any]:
    """A plugin object, a name or a section, as a section. Its values are not copied."""
    if isinstance(given, Plugin):
        return {"name": registry.name_of(given.role, given), **settings.values_of(given)}
    return as_section(given)


class Use(NamedTuple):
    """One place in a config where a plugin is named."""

    role: str
    key: str
    name: str
    section: dict[str, Any]
    """The config's own mapping, which may be changed in place. It is a new one where only a name is given."""


def named_in(config: Mapping[str, Any], imports: bool = True) -> Iterator[Use]:
    """Each plugin that a config names, those within settings too.

    A plugin's class is loaded only after it has been yielded, so that the caller can refuse it first.
    Without ``imports``, plugins that are not installed are left out.
    """
    for role in registry.ROLES:
        yield from _uses(role, role, config.get(role), None, imports)


def _uses(role: str, key: str, given: Any, default: Any, imports: bool) -> Iterator[Use]:
    if isinstance(given, list):
        for index, item in enumerate(given):
            yield from _uses(role, f"{key}.{index}", item, None, imports)
        return
    section = given if isinstance(given, dict) else as_section(given)
    name = section.get("name") if section.get("name") is not None or not section else section_of(default).get("name")
    if name is None or not (imports or name in registry.names(role)):
        return
    yield Use(role, key, str(name), section)
    kind = load(role, str(name))
    for field, inner in settings.held_roles(kind).items():
        if field in section:
            yield from _uses(inner, f"{key}.{field}", section[field], settings.defaults(kind).get(field), imports)
