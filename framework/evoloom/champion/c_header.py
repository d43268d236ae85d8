"""A network as a C header that includes nothing."""

import json
import re
from collections.abc import Mapping
from typing import Any

import jinja2
import numpy as np

from evoloom.arrays import Array
from evoloom.champion.network import TIE, Network
from evoloom.champion.outputs import MARK

NO_LIMIT = 3e38  # C spells infinity only in math.h, and this fits a float


def c_header(network: Network, stem: str, about: Mapping[str, Any]) -> bytes:
    """The header. Its C names begin with what can be kept of ``stem``."""
    parameters = np.concatenate([part.ravel() for layer in network.layers for part in layer])
    magnitude = abs(parameters[0])
    packed = bool((abs(parameters) == magnitude).all())
    name = re.sub(r"[^A-Za-z0-9]+", "_", stem).strip("_")[:40]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("evoloom.champion", "."),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    templates.filters.update(numbers=_numbers, comment=_comment)
    text = templates.get_template("header.h.jinja").render(
        mark=MARK,
        name=name if name[:1].isalpha() else f"champion_{name}".rstrip("_"),
        about=about,
        network=network,
        sizes=np.array([network.layers[0][0].shape[1], *(len(biases) for _, biases in network.layers)]),
        packed=packed,
        parameters=np.packbits(parameters > 0, bitorder="little") if packed else parameters,
        magnitude=float(magnitude),
        tie=TIE,
    )
    return text.encode("ascii")


def _numbers(values: Array) -> str:
    """An array's initialiser. ``repr`` gives the shortest digits that read back exactly."""
    finite = np.nan_to_num(values, posinf=NO_LIMIT, neginf=-NO_LIMIT).tolist()
    each = 4 if values.dtype.kind == "f" else 20
    rows = [", ".join(map(repr, finite[at : at + each])) for at in range(0, len(finite), each)]
    return "{" + rows[0] + "}" if len(rows) == 1 else "{\n    " + ",\n    ".join(rows) + "\n}"


def _comment(value: Any) -> str:
    """One line of JSON in which nothing can end a comment, begin one, or make a trigraph."""
    return json.dumps(value).replace("*", r"\u002a").replace("?", r"\u003f")
