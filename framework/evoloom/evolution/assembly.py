"""Joining environment, agent, encoding and algorithm, and refusing what cannot work, before anything runs."""

import dataclasses
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rich.filesize import decimal

from evoloom import streams
from evoloom.arrays import Array
from evoloom.errors import EvoloomError, nearest
from evoloom.evaluation.problem import Problem
from evoloom.evaluation.scaling import Trial
from evoloom.evolution import choosing, operators
from evoloom.evolution.memory import free_memory
from evoloom.evolution.start import Start, start_of
from evoloom.experiment.definition import Experiment, label_of
from evoloom.roles.algorithm import Context
from evoloom.roles.encoding import Encoding
from evoloom.roles.environment import Task

if TYPE_CHECKING:
    from evoloom.evaluation.evaluator import Outcome

POPULATION_COPIES = 6  # parents, children, a checkpoint and the operators' temporaries
SURELY_FREE = 2**25  # bytes, for which asking the system is not worth a millisecond


class Assembly:
    """An experiment whose parts fit. Making one is quick: kernels are compiled on first use."""

    def __init__(self, experiment: Experiment, task: Task | None = None) -> None:
        if task is None and experiment.names("environment"):
            task = experiment.checked().environment.task()
        experiment, self.chosen = choosing.completed(experiment, task, Assembly)
        self.experiment = experiment
        self.problem = problem = Problem(experiment, task)
        if experiment.agent and problem.observations and problem.actions:
            experiment.agent = experiment.agent.settled(problem.observations, problem.actions)
        self.task, self.layout, self.measures = problem.task, problem.layout, problem.measures
        self.fitness = experiment.fitness or self.task.fitness
        for name in (self.fitness, *self.task.constraints):
            if name not in self.measures:
                advice = nearest(name, self.measures)
                advice += " Or add it to environment.measures." * hasattr(experiment.environment, "measures")
                raise EvoloomError(f"{experiment.name('environment')} has no measure {name}. {advice}")
        self.minimise = self.fitness in self.task.costs if experiment.minimise is None else experiment.minimise
        self.task.costs = self._costs()  # a function may ask for its directions, as DEAP's penalties do
        with experiment.between("encoding", "agent" if experiment.agent else "environment"):
            self._nobody = experiment.encoding.sample_genomes(0, self.layout, streams.generator(0, "start"))
        self.memory = self._memory()
        self.as_declared = False
        """Whether a run has seen scores repeat as the plugins say, so that the next seeds need not look again."""
        with experiment.between("algorithm", "encoding"):
            context = self.context(experiment.seed, start=self.start)
            experiment.algorithm = experiment.algorithm.settled(context)
            experiment.algorithm.start(context)

    @property
    def inert(self) -> set[str]:
        """The top-level settings whose value makes no difference to this experiment."""
        without_effect = {"validation": not self.problem.noisy, "scaling": self.problem.scales_by_bounds}
        return {key for key, holds in without_effect.items() if holds}

    def _memory(self) -> int:
        """An estimate of the bytes that a run needs, or a refusal if they are not there."""
        experiment, nobody = self.experiment, self._nobody
        genes, population = nobody.shape[1], getattr(experiment.algorithm, "population", None) or 1
        individual = genes * (nobody.itemsize * POPULATION_COPIES + 32 * self.problem.lamarckian)
        individual += 32 * len(self.measures) + 8 * self.layout.size * (self.problem.batch(1) >= population)
        need = population * individual + self.problem.memory(experiment.episodes) + experiment.algorithm.memory(genes)
        if need > SURELY_FREE and need > (free := free_memory()):
            raise EvoloomError(
                f"{experiment.name('algorithm')} with {population:,} genomes of {genes:,} genes "
                f"needs about {decimal(need)} of memory, and {decimal(free)} is free. "
                "Use a smaller population or fewer parameters."
            )
        return int(need)

    def _costs(self) -> tuple[str, ...]:
        """``minimise`` turns the fitness and, unless the task gives them different directions, every objective."""
        declared, turned = set(self.task.costs), {self.fitness}
        objectives = set(self.problem.objectives)
        if self.experiment.minimise is not None and (objectives <= declared or not objectives & declared):
            turned |= objectives
        return tuple(name for name in self.measures if (self.minimise if name in turned else name in declared))

    @cached_property
    def start(self) -> Start | None:
        """Where the search begins, if the user says."""
        return None if self.experiment.start is None else start_of(self.experiment, self.problem)

    def config(self, label: Callable[[Any], str] = label_of) -> dict[str, Any]:
        """Every setting, as it is stored."""
        return dataclasses.replace(self.experiment, start=self.start and self.start.label).config(label)

    def episodes(self, wanted: int, noisy: bool) -> int:
        """A function without noise is called once, however many episodes are wanted."""
        return wanted if noisy or self.problem.noisy or self.problem.horizon else 1

    def fits(self, genome: Array) -> bool:
        """Whether a stored genome has the length and type of this experiment's."""
        return genome.dtype == self._nobody.dtype and (len(genome) == self._nobody.shape[1] or not self.layout.fixed)

    def close(self) -> None:
        """Close whatever evaluations have opened. Later ones open it again."""
        for assembly in (self, *vars(self).get("variants", {}).values()):
            assembly.problem.close()

    def context(self, seed: int, found_noisy: bool = False, start: Start | None = None) -> Context:
        """A new context for the algorithm, with its generator at the stream that ``start`` uses."""
        rng, encoding = streams.generator(seed, "start"), self.experiment.encoding
        return Context(
            layout=self.layout,
            alleles=encoding.alleles() if isinstance(encoding, Encoding) else None,
            genewise=isinstance(encoding, Encoding),
            measures=self.measures,
            costs=self.task.costs,
            fitness=self.fitness,
            objectives=self.problem.objectives,
            constraints=self.task.constraints,
            noisy=self.problem.noisy or found_noisy,
            start=start.genome if start else None,
            lamarckian=self.problem.lamarckian,
            rng=rng,
            toolbox=operators.toolbox(encoding, self.layout, rng, start.genome if start else None),
        )

    @cached_property
    def variants(self) -> dict[str, "Assembly"]:
        """The same experiment under each of the agent's variants."""
        agents = self.experiment.agent.variants() if self.experiment.agent else {}
        return {
            name: Assembly(dataclasses.replace(self.experiment, agent=agent, start=None))
            for name, agent in agents.items()
        }

    def score(self, genomes: Array, first: int, trial: Trial) -> "Outcome":
        """Decode and evaluate genomes, a batch at a time. The first is individual number ``first``."""
        problem = self.problem
        size, evaluate, readable = problem.batch(trial.episodes), problem.evaluator.evaluate, problem.readable
        if len(genomes) <= size:
            return evaluate(readable(genomes), first, trial)
        parts = [evaluate(readable(genomes[at : at + size]), first + at, trial) for at in range(0, len(genomes), size)]
        return parts[0].join(parts)
