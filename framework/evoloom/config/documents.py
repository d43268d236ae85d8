"""Reading an experiment file as people write it."""

import itertools
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from hydra.core.override_parser.types import Quote, QuotedString
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from evoloom.errors import EvoloomError
from evoloom.registry import ROLES
from evoloom.storage.config_text import config_text, escaped
from evoloom.storage.sweep import flatten

MAX_BYTES = 10_000_000
MAX_VALUES = 100_000


class Document(NamedTuple):
    """An experiment file, taken apart."""

    bases: list[Any]  # Hydra defaults that come before its own values
    choices: dict[str, Any]  # config group to option
    sections: dict[str, dict[str, Any]]  # role to settings
    rest: dict[str, Any]


def read(path: Path) -> Document:
    """Parse a file. It may be written for Hydra, or with none of Hydra's ceremony."""
    tree = _parse(path)
    bases, choices = [], {}
    for item in _list(tree.pop("defaults", None)) + _list(tree.pop("experiment", None)):
        for group, option in item.items() if isinstance(item, dict) else [("experiment", item)]:
            bare = str(group).removeprefix("override ").strip().lstrip("/")
            if bare in ROLES or bare.startswith("hydra/"):
                choices[bare] = option
            elif option not in ("_self_", "config", "/config"):
                bases.append(option if bare == "experiment" else {group: option})
    sections = {}
    for role in ROLES:
        section = tree.pop(role, None) or {}
        if isinstance(section, list):
            raise EvoloomError(f"{path}: {role} takes one name. To try several, put the list under `sweep:`.")
        sections[role] = _lower(section, path) if isinstance(section, dict) else {"name": section}
        if (name := sections[role].pop("name", None)) is not None:
            choices[role] = str(name)
    if isinstance(tree.get("stop"), dict):
        tree["stop"] = _lower(tree["stop"], path)
    _sweep_into_hydra(tree, path)
    return Document(bases, choices, sections, tree)


def _parse(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise EvoloomError(f"{path} is over {MAX_BYTES:,} bytes, which is too large for an experiment file.")
        text = path.read_text(encoding="utf-8-sig")
        root = yaml.compose(text, yaml.SafeLoader)
        if not isinstance(root, yaml.MappingNode):
            raise EvoloomError(f"{path} must hold keys and values, such as `algorithm: NAME`.")
        if next(itertools.islice(_nodes(root), MAX_VALUES, None), None):
            raise EvoloomError(f"{path} has over {MAX_VALUES:,} values, which is too large for an experiment file.")
        if {"format", "best_fitness", "config"} <= {str(key.value) for key, _ in root.value}:  # a run's result.json
            text = config_text(json.loads(text)["config"])
        loaded: Any = OmegaConf.to_container(OmegaConf.create(text))
    except OSError as error:
        raise EvoloomError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise EvoloomError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (yaml.YAMLError, OmegaConfBaseException, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise EvoloomError(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: this is not valid YAML: {cause}."
        ) from None
    return _nested(_lower(loaded, path), path)


def _nodes(node: yaml.Node) -> Iterator[yaml.Node]:
    """Every value, with aliases expanded."""
    yield node
    for child in () if isinstance(node, yaml.ScalarNode) else node.value:
        yield from _nodes(child[1] if isinstance(child, tuple) else child)


def _nested(flat: dict[str, Any], path: Path) -> dict[str, Any]:
    """Open up keys written as on the command line, such as ``agent.hidden``."""
    tree: dict[str, Any] = {}
    for key, value in sorted(flat.items(), key=lambda item: item[0].count(".")):
        *parents, last = key.split(".")
        node = tree
        for parent in parents:
            child = node.get(parent) or {}
            node[parent] = child if isinstance(child, dict) else {"name": child}
            node = node[parent]
        if last in node:
            raise EvoloomError(f"{path} sets {key} twice. Keep one.")
        node[last] = value
    return tree


def _sweep_into_hydra(tree: dict[str, Any], path: Path) -> None:
    """Move ``sweep`` to the sweeper's parameters, where a list stands for its values one at a time."""
    try:
        native = tree.get("hydra", {}).get("sweeper", {}).get("params") or {}
        axes = flatten({**native, **_lower(tree.pop("sweep", None) or {}, path)})
    except (AttributeError, TypeError):
        raise EvoloomError(f"{path}: a sweep must map keys to values, as in `agent.hidden: [16, 32]`.") from None
    for key, values in axes.items():
        if values in ([], None):
            raise EvoloomError(f"{path}: the sweep gives {key} no values. List some, or remove the key.")
    if axes:
        params = {open_key(key): _axis(values) for key, values in axes.items()}
        tree.setdefault("hydra", {}).setdefault("sweeper", {})["params"] = params


def _axis(values: Any) -> str:
    return values if isinstance(values, str) else ",".join(map(literal, _list(values)))


def open_key(override: str) -> str:
    """Let an override add to a plugin's free-form mapping, as ``environment.kwargs.gravity`` does, without ``+``."""
    key, _, value = override.partition("=")
    inside = key.count(".") + value.startswith("{") > 1
    return f"++{override}" if key.partition(".")[0] in ROLES and inside else override


def out_override(folder: str | Path) -> str:
    """A folder is text, whatever Hydra's grammar would make of its commas, brackets, digits or accents."""
    return f"out={literal(escaped(str(folder)))}"


def literal(value: Any) -> str:
    """A value in the grammar of Hydra's overrides."""
    if isinstance(value, list):
        return f"[{','.join(map(literal, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str):
        return QuotedString(value, Quote.single).with_quotes()
    return "null" if value is None else str(value)


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _lower(mapping: Mapping[Any, Any], path: Path) -> dict[str, Any]:
    """Keys in lower case, up to any free-form part."""
    lowered = {}
    for key, value in mapping.items():
        parts = str(key).split(".", 2)
        name = ".".join([part.lower() for part in parts[:2]] + parts[2:])
        if name in lowered:
            raise EvoloomError(f"{path} sets {name} twice. Keep one.")
        lowered[name] = value
    return lowered
