"""The genome around which a search begins: an earlier run's champion, or parameter values."""

import hashlib
import re
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from evoloom.arrays import Array, Floats, stacked
from evoloom.errors import EvoloomError, one_line
from evoloom.evaluation.problem import Problem
from evoloom.evolution import champion
from evoloom.experiment.definition import Experiment
from evoloom.roles.layout import Layout


class Start(NamedTuple):
    genome: Array
    scaling: Floats | None
    label: Any
    """What the stored config says. For a run, it ends in a digest of the champion, which tells one from another."""


def start_of(experiment: Experiment, problem: Problem) -> Start:
    """Read and check ``experiment.start``."""
    given, layout, encoding = experiment.start, problem.layout, experiment.encoding
    if isinstance(given, str | Path):
        name = re.sub(r"#[0-9a-f]{12}$", "", str(given))
        found, blocks, solution = _stored(Path(name).expanduser())
    elif hasattr(given, "champion"):
        name, found, blocks, solution = str(given.folder or "<run>"), given.champion, given.blocks, given.known_solution
    else:
        return Start(_encoded(experiment, _checked(problem.parameters(given), layout), layout), None, given)
    parameters = _checked(by_value(_joined(blocks, layout, name), solution, problem), layout)
    own = encoding.sample_genomes(1, layout, np.random.default_rng(0))[0]
    same_genes = own.dtype == found.genome.dtype and (own.shape == found.genome.shape or not layout.fixed)
    if same_genes and np.array_equal(encoding.decode(found.genome[None], layout)[0], parameters):
        genome = stacked([own[None], found.genome[None]])[1]  # with room to grow, if its length varies
    else:
        genome = _encoded(experiment, parameters, layout)
    digest = hashlib.blake2b(parameters.tobytes() + found.scaling.tobytes(), digest_size=6).hexdigest()
    return Start(genome, found.scaling if found.scaling.size else None, f"{name}#{digest}")


def by_value(parameters: Floats, solution: Any, problem: Problem) -> Floats:
    """Another run's parameters for this problem. A choice is stored as an index, which may mean another one here."""
    problem.layout.check(parameters)
    if solution is None or "choice" not in problem.layout.kinds or problem.controller:
        return parameters
    try:
        return problem.parameters(solution)
    except EvoloomError as error:
        raise EvoloomError(f"That run's champion does not fit this experiment: {error}") from None


def _stored(folder: Path) -> tuple[champion.Champion, dict[str, Floats], Any]:
    files = sorted(folder.rglob(champion.FILE)) if folder.is_dir() else []
    if not files:
        raise EvoloomError(f"start={folder} holds no finished run. Give a run's folder, or values in [...] or {{...}}.")
    if len(files) > 1:
        raise EvoloomError(f"start={folder} holds {len(files)} runs. Name one, such as {files[0].parent}")
    try:
        with np.load(files[0], allow_pickle=False) as arrays:
            return *champion.from_arrays(dict(arrays)), champion.solution_in(arrays)
    except (OSError, EOFError, ValueError, LookupError, TypeError, BadZipFile) as error:
        raise EvoloomError(f"start: {files[0]} is damaged ({one_line(error)[:120]}).") from None


def _joined(blocks: dict[str, Floats], layout: Layout, name: str) -> Floats:
    theirs, ours = {key: block.shape for key, block in blocks.items()}, {b.name: b.shape for b in layout.blocks}
    if theirs != ours and (layout.fixed or theirs.keys() != ours.keys()):
        raise EvoloomError(
            f"start={name} has the parameters {_shapes(theirs)}, and this experiment has {_shapes(ours)}. "
            "Give the agent or the function the same settings as that run's."
        )
    return np.concatenate([blocks[key].ravel() for key in ours])


def _shapes(shapes: dict[str, tuple[int, ...]]) -> str:
    return ", ".join(f"{name}[{'×'.join(map(str, shape))}]" if shape else name for name, shape in shapes.items())


def _checked(values: Any, layout: Layout) -> Floats:
    try:
        parameters = np.array(values, float).ravel()
    except (TypeError, ValueError):
        raise EvoloomError(f"start must be a run's folder, or {layout.size} numbers; it is {values!r:.80}.") from None
    if not layout.fixed:
        return parameters
    if len(parameters) != layout.size or not np.isfinite(parameters).all():
        raise EvoloomError(f"start must have {layout.size} finite numbers; it is {values!r:.80}.")
    for block in layout.blocks:
        part = parameters[layout.slices[block.name]]
        outside = (part < block.low) | (part > block.high)
        if block.bounded and block.details is None and outside.any():
            at = layout.slices[block.name].start + int(outside.argmax())
            raise EvoloomError(
                f"start gives {block.name} the value {parameters[at]:g}, which is outside its range, "
                f"{layout.low[at]:g} to {layout.high[at]:g}. Change the value or widen the range."
            )
    if illegal := layout.illegal(parameters[None]):
        raise EvoloomError(f"start gives {illegal.name} a value that is no {illegal.kind}.")
    return parameters


def _encoded(experiment: Experiment, parameters: Floats, layout: Layout) -> Array:
    genome: Array = experiment.encoding.encode(parameters[None], layout)[0]
    return genome
