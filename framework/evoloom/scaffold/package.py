"""An installable package that holds one working plugin, its test and an experiment."""

import importlib.util
import keyword
import re
import shutil
from pathlib import Path

import jinja2

from evoloom import registry
from evoloom.config import catalogue
from evoloom.errors import EvoloomError
from evoloom.storage.files import writing

NAME = re.compile(r"[a-z][a-z0-9]*([_-][a-z0-9]+)*")
LONGEST_NAME = 40
VALUES = {"true", "false", "yes", "no", "on", "off", "null", "none", "inf", "nan"}  # as YAML and Hydra read them


def write_package(role: str, name: str, parent: Path) -> Path:
    """Write ``parent/name``, which must not exist, and return the plugin's source file."""
    module, folder = module_of(name), parent / name
    _refuse_bad_name(name)
    source = f"src/{module}/{role}.py"
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"src/{module}/__init__.py": "init.py",
        source: f"{role}.py",
        f"src/{module}/experiment/{name}.yaml": "experiment.yaml",
        f"tests/test_{module}.py": "test.py",
    }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("evoloom.scaffold"),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    plugin = "".join(word.capitalize() for word in (*re.split("[_-]", name), role))
    words = {"role": role, "name": name, "module": module, "plugin": plugin, "group": registry.GROUPS[role]}
    with writing(folder):
        try:
            folder.mkdir()
        except FileExistsError:
            raise EvoloomError(f"{folder} exists already. Choose another name, or move it away.") from None
        try:
            for path, template in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_text(templates.get_template(f"{template}.jinja").render(words), encoding="utf-8")
        except BaseException:
            shutil.rmtree(folder)
            raise
    return folder / source


def module_of(name: str) -> str:
    """The import name. Its prefix keeps a plugin called ``random`` or ``torch`` from hiding that module."""
    return f"evoloom_{name.replace('-', '_')}"


def _refuse_bad_name(name: str) -> None:
    if not NAME.fullmatch(name) or len(name) > LONGEST_NAME:
        raise EvoloomError(
            f"{name!r} cannot name a plugin. Use up to {LONGEST_NAME} lower-case letters and digits, starting with a "
            "letter, with _ or - between words, as in my_plugin."
        )
    if keyword.iskeyword(name) or name in VALUES:
        raise EvoloomError(f"{name} is a keyword of Python or YAML. Choose another name.")
    taken = {role: registry.names(role) for role in registry.ROLES} | {"experiment": list(catalogue.shipped())}
    for kind, names in taken.items():
        if name in names:
            raise EvoloomError(f"An installed {kind} is named {name} already. Choose another name.")
    if importlib.util.find_spec(module_of(name)):
        raise EvoloomError(f"A package {module_of(name)} is installed already. Choose another name.")
