"""A config as YAML that Hydra reads back unchanged."""

import re
from collections.abc import Mapping
from typing import Any

import yaml


def escaped(text: str) -> str:
    """Text in which OmegaConf finds no interpolation."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


class _Dumper(yaml.CSafeDumper):
    pass


def _string(dumper: Any, text: str) -> Any:
    """OmegaConf takes more words for numbers than YAML does, 1e4 among them, so all but names are quoted."""
    style = "|" if "\n" in text else None if text[:1].isalpha() else "'"
    return dumper.represent_scalar("tag:yaml.org,2002:str", escaped(text), style)


_Dumper.add_representer(str, _string)


def config_text(config: Mapping[str, Any]) -> str:
    """The content of a run's ``config.yaml``."""
    return yaml.dump(dict(config), Dumper=_Dumper, sort_keys=False, allow_unicode=True)
