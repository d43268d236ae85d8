"""The end of a run: scoring the champion on what training never saw."""

import dataclasses
import functools
import platform
from importlib.metadata import version
from typing import Any

import numpy as np

from evoloom import registry
from evoloom.arrays import Array, Floats
from evoloom.errors import EvoloomError
from evoloom.evaluation.scaling import Trial
from evoloom.evolution.assembly import Assembly
from evoloom.evolution.champion import Champion
from evoloom.evolution.generations import Generations
from evoloom.evolution.progress import Progress
from evoloom.evolution.repeating import comes_back, scored_alone
from evoloom.evolution.result import Run
from evoloom.evolution.validation import row_of
from evoloom.experiment.definition import Experiment

LIBRARIES = ("evoloom", "deap", "gymnasium", "numba", "numpy")


def heldout(assembly: Assembly, champion: Champion, seed: int, noisy: bool) -> dict[str, float]:
    """The champion's mean measures over held-out episodes. Where the world changes, each has its own world."""
    episodes = assembly.episodes(assembly.experiment.heldout_episodes, noisy)
    worlds = episodes if assembly.task.changes else 1
    trials = [Trial(seed, world, True, episodes // worlds, champion.scaling) for world in range(worlds)]
    measures = np.mean([scored_alone(assembly, champion, 0, trial) for trial in trials], axis=0)
    return _named(assembly, measures)


def _scores(assembly: Assembly, champion: Champion, seed: int, noisy: bool) -> dict[str, Any]:
    unseen = heldout(assembly, champion, seed, noisy)
    variants = {name: heldout(variant, champion, seed, noisy) for name, variant in assembly.variants.items()}
    return {"heldout": unseen, "heldout_fitness": unseen[assembly.fitness], "variants": variants}


def rescored(assembly: Assembly, run: Run) -> Run:
    """A finished run with its champion scored on this assembly's held-out episodes."""
    try:
        return dataclasses.replace(run, **_scores(assembly, run.champion, run.seed, run.noisy))
    finally:
        assembly.close()


def close_run(generations: Generations, progress: Progress, stopped_by: str) -> Run:
    """The result of a run that has reached a limit."""
    assembly, noisy = generations.assembly, generations.context.noisy
    run = unscored_run(generations, progress, stopped_by, assembly.problem.evaluator.name)
    vars(run).update(_scores(assembly, run.champion, run.seed, noisy))
    if run.repeatable and not assembly.problem.compiled and (noisy or run.heldout != run.measures):
        run.repeatable = comes_back(assembly, run.champion, run.seed, noisy)
    return run


def unscored_run(generations: Generations, progress: Progress, stopped_by: str, evaluator: str) -> Run:
    """The same, with no more evaluations. Its held-out scores are NaN."""
    assembly, context, champion = generations.assembly, generations.context, progress.champion
    if champion is None:
        raise EvoloomError(
            f"All {progress.evaluations:,} evaluations gave NaN or infinite {assembly.fitness}. Check the environment."
        )
    history, parameters = progress.history(), assembly.problem.decode(champion.genome[None])[0]
    last = row_of(progress) | ({} if context.noisy else {"validation": champion.fitness})
    for name, value in last.items():
        history.setdefault(name, np.full(progress.generations, np.nan))[-1] = value
    archive = generations.algorithm.archive(progress.state, context)
    solution = assembly.problem.solution(parameters) if assembly.experiment.agent is None else None
    if archive:
        archive = archive._replace(solutions=_solutions(assembly, archive.genomes, solution))
    return Run(
        seed=progress.seed,
        best_fitness=champion.fitness,
        validation_fitness=last["validation"],
        heldout_fitness=np.nan,
        evaluations=progress.evaluations,
        generations=progress.generations,
        steps=progress.steps,
        validation_steps=progress.validation.spent,
        seconds=progress.seconds,
        invalid=progress.invalid,
        raised=progress.raised,
        traceback=progress.traceback,
        stopped_by=stopped_by,
        evaluator=evaluator,
        fitness=assembly.fitness,
        minimise=assembly.minimise,
        noisy=context.noisy,
        repeatable=progress.repeatable,
        feasible=not context.violation(champion.measures[None])[0],
        measures=_named(assembly, champion.measures),
        heldout=dict.fromkeys(assembly.measures, np.nan),
        variants={},
        description=assembly.problem.describe(parameters),
        code=progress.code,
        versions=versions(assembly.experiment),
        config=assembly.config() | {"seed": progress.seed},
        source=assembly.experiment,
        history=history,
        champion=champion,
        blocks=assembly.layout.split(parameters),
        known_solution=solution,
        archive=archive,
    )


def _named(assembly: Assembly, measures: Floats) -> dict[str, float]:
    return dict(zip(assembly.measures, measures.tolist(), strict=True))


def versions(experiment: Experiment) -> dict[str, str]:
    """Of Python, the main libraries and each plugin's package."""
    return dict(_versions(tuple((role, experiment.name(role)) for role in registry.ROLES if getattr(experiment, role))))


@functools.cache
def _versions(plugins: tuple[tuple[str, str], ...]) -> dict[str, str]:
    points = [point for role, name in plugins for point in registry.points(role) if point.name == name]
    packages = {*LIBRARIES, *(point.dist.name for point in points if point.dist)}
    return {"python": platform.python_version()} | {package: version(package) for package in sorted(packages)}


def _solutions(assembly: Assembly, genomes: Array, example: Any) -> Any:
    """As the function gets them, if that is by name or as a vector of another dtype. Otherwise their parameters."""
    problem, rows = assembly.problem, assembly.problem.decode(genomes)
    if type(example) is dict and assembly.layout.fixed:
        return list(map(problem.solution, rows))
    if type(example) is np.ndarray and example.dtype != rows.dtype and example.shape == rows.shape[1:]:
        return np.array(list(map(problem.solution, rows)), example.dtype).reshape(rows.shape)
    return rows
