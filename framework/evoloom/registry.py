"""Finding installed plugins by role and name. stevedore discovers and loads them; it is imported on first use."""

import dataclasses
import functools
import inspect
import os
from typing import TYPE_CHECKING, Any

from evoloom.errors import EvoloomError, nearest, one_line, source_line

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint, EntryPoints

ROLES = ("environment", "agent", "encoding", "algorithm")
GROUPS = {role: f"evoloom.{role}s" for role in (*ROLES, "experiment")} | {"study": "evoloom.studies"}


@functools.cache
def _bypass_disk_cache() -> None:
    """stevedore compares file times to 128 seconds, so its cache can miss a plugin that was just reinstalled."""
    from stevedore import _cache

    _cache.get_group_all = _cache.Cache(os.devnull).get_group_all


@functools.cache
def discovered(role: str) -> list["EntryPoint"]:
    """The entry points of a role. Nothing is imported."""
    from stevedore import NamedExtensionManager

    _bypass_disk_cache()
    return NamedExtensionManager[Any](GROUPS[role], names=[]).list_entry_points()


@functools.cache
def points(role: str) -> "EntryPoints":
    """The same with the distribution of each, in ``dist``, which stevedore does not keep."""
    found: EntryPoints = _with_distributions().select(group=GROUPS[role])
    return found


@functools.cache
def _with_distributions() -> Any:
    from importlib.metadata import entry_points

    return entry_points()


def names(role: str) -> list[str]:
    """The names of a role's plugins. Nothing is imported."""
    return sorted({point.name for point in discovered(role)})


@functools.cache
def packages() -> set[str]:
    """The top-level packages that provide plugins."""
    return {point.module.partition(".")[0] for role in GROUPS for point in discovered(role)}


def entry(role: str, name: str) -> "EntryPoint":
    """The one entry point of this name. Two are refused here, before stevedore would import both."""
    found = [point for point in discovered(role) if point.name == name]
    if not found:
        others = (f"Did you mean {other}={name}?" for other in GROUPS if name in names(other))
        raise EvoloomError(f"There is no {role} named {name}. {next(others, nearest(name, names(role)))}")
    if len(found) > 1:
        owners = " and ".join(sorted(point.dist.name for point in points(role).select(name=name) if point.dist))
        raise EvoloomError(f"The packages {owners} each provide the {role} {name}. Uninstall or rename one.")
    return found[0]


@functools.cache
def load(role: str, name: str) -> type[Any]:
    """Import one plugin's class, and no other."""
    from stevedore import DriverManager

    point = entry(role, name)
    try:
        plugin = DriverManager[Any](point.group, name).driver
    except Exception as error:
        cause = source_line(error, point.module.partition(".")[0]) + one_line(error)
        raise EvoloomError(f"The {role} {name} ({point.value}) fails to import. {cause}") from error
    if not (isinstance(plugin, type) and dataclasses.is_dataclass(plugin)):
        raise EvoloomError(f"The {role} {name} ({point.value}) is not a dataclass. Add @dataclass to it.")
    return plugin


def name_of(role: str, plugin: object) -> str:
    """A plugin object's registered name; or else ``module:Class``; or, if it cannot be imported, its class's name."""
    return _name_of(role, type(plugin))  # type: ignore[arg-type]


@functools.lru_cache(256)
def _name_of(role: str, kind: type) -> str:
    for point in discovered(role):
        if point.attr == kind.__qualname__ and f"{kind.__module__}.".startswith(f"{point.module}."):
            return point.name
    importable = kind.__module__ not in ("__main__", "__mp_main__", "builtins") and "<" not in kind.__qualname__
    return f"{kind.__module__}:{kind.__qualname__}" if importable else kind.__name__


def spelled(role: str, name: str) -> str:
    """A name as it is installed, where only its letter case differs."""
    return name if name in names(role) or name.lower() not in names(role) else name.lower()


def summary(plugin: type[Any]) -> str:
    """The first line of a plugin's docstring."""
    return (inspect.getdoc(plugin) or "").partition("\n")[0]
