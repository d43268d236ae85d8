import copy
import dataclasses
import io

import numpy as np
import pytest
from rich.console import Console

import evoloom
from support import run


@pytest.fixture(scope="session")
def template():
    return run("environment=function stop.evaluations=500")


@pytest.fixture(scope="session")
def runs(template):
    """Runs with given scores. Dotted keys change the config; keywords change the runs' own fields."""

    def make(scores, settings=None, heldout=None, **fields):
        config = copy.deepcopy(template.config)
        for key, value in (settings or {}).items():
            *sections, last = key.split(".")
            (config[sections[0]] if sections else config)[last] = value
        return [
            dataclasses.replace(
                template,
                seed=seed,
                best_fitness=float(score),
                heldout_fitness=float(unseen),
                config=config | {"seed": seed},
                **{"history": template.history | {"best": np.linspace(0, score, template.generations)}} | fields,
            )
            for seed, (score, unseen) in enumerate(zip(scores, scores if heldout is None else heldout, strict=True))
        ]

    return make


@pytest.fixture(scope="session")
def printed():
    """What a report prints at 80 columns."""

    def text(report):
        console = Console(file=io.StringIO(), width=80)
        (report if isinstance(report, evoloom.Report) else evoloom.Report(report)).print(console)
        return console.file.getvalue()

    return text


@pytest.fixture(scope="session")
def said(printed):
    """The same, without its line breaks."""
    return lambda report: " ".join(printed(report).split())
