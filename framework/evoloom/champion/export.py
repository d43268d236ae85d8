"""Taking a champion away: as NumPy arrays, an ONNX model or a C header."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from evoloom.champion.c_header import c_header
from evoloom.champion.network import layered
from evoloom.champion.onnx_model import onnx_model
from evoloom.champion.outputs import MARK, save
from evoloom.champion.tracing import Newborn, trace
from evoloom.champion.trials import loaded
from evoloom.errors import EvoloomError
from evoloom.evolution.champion import stored_blocks
from evoloom.evolution.result import Run
from evoloom.roles.behaviour import Behaviour
from evoloom.storage.files import npz

MOST_PARAMETERS = {".h": 10_000_000, ".onnx": 100_000_000}  # what compilers, and a 2 GB protobuf, can take
CHANNELS = ("levels", "start", "low", "high", "whole")


def export(run: Run | str | Path, to: str | Path, *, trust: bool = False) -> Path:
    """Write the champion of a run, or of a run's folder. The ending of ``to`` chooses the format."""
    path = Path(to)
    ending = path.suffix.lower()
    if ending not in (".npz", *MOST_PARAMETERS):
        raise EvoloomError(f"{path} must end in .onnx, .h or .npz.")
    run = loaded(run, trust)
    about = {"best_fitness": run.best_fitness, "heldout_fitness": run.heldout_fitness} | run.config
    if ending == ".npz":
        save(path, npz({MARK: json.dumps(about), **_arrays(run)}))
    else:
        newborn = _newborn(run, ending)
        program, discrete = trace(newborn), newborn.actions.discrete
        save(
            path,
            c_header(program, discrete, path.stem, about) if ending == ".h" else onnx_model(program, discrete, about),
        )
    return path


def _arrays(run: Run) -> dict[str, Any]:
    arrays, problem = {"genome": run.champion.genome, **stored_blocks(run.blocks)}, run.assembly().problem
    if problem.observations:
        arrays |= zip(("scaling/centre", "scaling/factor", "scaling/limit"), run.champion.scaling, strict=True)
        for side, channels in (("observation", problem.observations), ("action", problem.actions)):
            arrays |= {f"{side}/{name}": getattr(channels, name) for name in CHANNELS}
    return arrays


def _newborn(run: Run, ending: str) -> Newborn:
    problem = run.assembly().problem
    controller, observations, actions = problem.controller, problem.observations, problem.actions
    if not (controller and observations and actions):
        raise EvoloomError(f"This run optimised a function, so it has no network for {ending}. Export it as .npz.")
    if problem.layout.size > MOST_PARAMETERS[ending]:
        raise EvoloomError(
            f"{ending} takes up to {MOST_PARAMETERS[ending]:,} parameters, and this network has "
            f"{problem.layout.size:,}. Export it as .npz."
        )
    if not np.isfinite(parameters := run.parameters()).all():
        raise EvoloomError("Some of this champion's weights are NaN or infinite. Export it as .npz.")
    if isinstance(controller, Behaviour):
        born = run.policy().life
        behaviour, parameters, memory = controller, born.parameters[:, 0], born.memory[:, 0]
    elif controller.network and not controller.learn:
        layers = controller.network(problem.layout.split(parameters))
        behaviour, parameters = layered(layers, observations, actions, controller.scaled)
        memory = np.zeros(behaviour.memory)
    else:
        raise EvoloomError(
            f"The agent {run.config['agent']['name']} cannot be written as {ending}, which takes a network or an agent "
            "that is written for one life. "
            "Export its parameters as .npz, or use load_run(...).policy() in Python."
        )
    task = run.champion.scaling, problem.masked, problem.horizon, problem.fills_missing
    return Newborn(behaviour, parameters, memory, observations, actions, *task)
