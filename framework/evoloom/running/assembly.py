"""Joining environment, agent, encoding and algorithm, and refusing what cannot work, before anything runs."""

import contextlib
import dataclasses
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import psutil
from rich.filesize import decimal

from evoloom import registry, streams
from evoloom.arrays import Array
from evoloom.errors import EvoloomError, Mismatch, nearest
from evoloom.evaluation.scaling import Scaler, Trial
from evoloom.evaluation.workspace import task_bindings
from evoloom.lanes import LANES
from evoloom.roles.agent import Controller
from evoloom.roles.algorithm import Context
from evoloom.roles.channels import Channels
from evoloom.roles.environment import CompiledTask, Episodic, Objective, Occasion
from evoloom.roles.layout import Layout
from evoloom.running import operators
from evoloom.running.experiment import Experiment

if TYPE_CHECKING:
    from evoloom.evaluation.evaluator import Evaluator, Outcome

POPULATION_COPIES = 6  # parents, children, a checkpoint and the operators' temporaries
CHUNK_FLOATS = 2**17  # decoded parameters at a time, so that they stay in cache
CHUNK_STEPS = 2**24  # steps in one kernel call, during which Ctrl-C waits


class Assembly:
    """An experiment whose parts fit. Making one is quick: kernels are compiled on first use."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment = experiment.checked()
        self.task = task = experiment.environment.task()
        self.controller: Controller | None = None
        self.scaler: Scaler | None = None
        self.measures = task.measures
        if isinstance(task, Episodic):
            self._join_agent(task)
        elif isinstance(task, Objective) and experiment.agent is None:
            self.layout = task.layout
        else:
            raise Mismatch(
                "observations", "none, so name no agent", experiment.name("agent"), experiment.name("environment")
            )
        self.fitness = experiment.fitness or task.fitness
        if self.fitness not in self.measures:
            advice = nearest(self.fitness, self.measures)
            raise EvoloomError(f"{experiment.name('environment')} has no measure {self.fitness}. {advice}")
        self.minimise = self.fitness in task.costs if experiment.minimise is None else experiment.minimise
        self.changes = task.changes or bool(self.scaler and self.scaler.adapts)
        self.memory = self._memory()
        self.measure_columns = [f"best_{name}" for name in self.measures]
        self.traits = Layout([block for block in self.layout.blocks if not block.shape])
        self.trait_genes = [self.layout.places[name].start for name in self.traits.places]
        with self._between("algorithm", "encoding"):
            experiment.algorithm.start(self.context(experiment.seed))

    def _join_agent(self, task: Episodic) -> None:
        if self.experiment.agent is None:
            raise EvoloomError(f"{self.experiment.name('environment')} needs an agent; none is given.")
        observations, actions = Channels(task.observation_space), Channels(task.action_space)
        actions.writer()
        with self._between("agent", "environment"):
            self.controller = self.experiment.agent.controller(observations, actions)
        self.layout = self.controller.layout
        self.scaler = Scaler(observations, self.controller.scaled)
        self.measures = ("return", "steps", *task.measures)
        if isinstance(task, CompiledTask):
            task_bindings(task, task.world(Occasion(self.experiment.seed)))
            self.measures += ("optimum", "share") if task.optimum else ()

    @contextlib.contextmanager
    def _between(self, needer: str, giver: str) -> Iterator[None]:
        try:
            yield
        except Mismatch as error:
            needs, given, _, role = error.args
            giver = role if role in registry.ROLES else giver
            raise Mismatch(needs, given, self.experiment.name(needer), self.experiment.name(giver)) from None

    def _memory(self) -> int:
        """An estimate of the bytes that a run needs, or a refusal if they are not there."""
        experiment, genes = self.experiment, self.layout.size
        alleles = experiment.encoding.alleles()
        individual = genes * (8 if alleles is None else alleles.itemsize) * POPULATION_COPIES + 32 * len(self.measures)
        lanes = 2 * genes + (self.controller.memory if self.controller else 0)
        if self.controller and self.controller.lamarckian:
            individual += 32 * genes
            lanes += 2 * genes * experiment.episodes
        need = experiment.algorithm.population * individual + 8 * LANES * lanes + experiment.algorithm.memory(genes)
        free = psutil.virtual_memory().available
        if need > free:
            raise EvoloomError(
                f"{experiment.name('algorithm')} with {experiment.algorithm.population:,} genomes of {genes:,} genes "
                f"needs about {decimal(need)} of memory, and {decimal(free)} is free. "
                "Use a smaller population or fewer parameters."
            )
        return need

    def context(self, seed: int) -> Context:
        """A new context for the algorithm, with its generator at the stream that ``start`` uses."""
        rng, encoding = streams.generator(seed, "start"), self.experiment.encoding
        costs = tuple(
            name for name in self.measures if (self.minimise if name == self.fitness else name in self.task.costs)
        )
        return Context(
            layout=self.layout,
            alleles=encoding.alleles(),
            measures=self.measures,
            costs=costs,
            fitness=self.fitness,
            noisy=self.changes or bool(self.controller and self.controller.draws),
            lamarckian=bool(self.controller and self.controller.lamarckian),
            rng=rng,
            toolbox=operators.toolbox(encoding, self.layout.size, rng),
        )

    @cached_property
    def evaluator(self) -> "Evaluator":
        """The evaluator for this kind of task. Numba is imported here, and no earlier."""
        from evoloom.evaluation.compiled import CompiledEvaluator
        from evoloom.evaluation.evaluator import ObjectiveEvaluator
        from evoloom.evaluation.stepped import SteppedEvaluator

        if isinstance(self.task, Objective):
            return ObjectiveEvaluator(self.task)
        assert isinstance(self.task, Episodic) and self.controller
        if isinstance(self.task, CompiledTask):
            return CompiledEvaluator(self.task, self.controller)
        return SteppedEvaluator(self.task, self.controller)

    @cached_property
    def variants(self) -> dict[str, "Assembly"]:
        """The same experiment under each of the agent's variants."""
        agents = self.experiment.agent.variants() if self.experiment.agent else {}
        return {name: Assembly(dataclasses.replace(self.experiment, agent=agent)) for name, agent in agents.items()}

    def score(self, genomes: Array, first: int, trial: Trial) -> "Outcome":
        """Decode and evaluate genomes, a chunk at a time. The first is individual number ``first``."""
        steps = getattr(self.task, "horizon", 1) * trial.episodes
        size = max(1, min(CHUNK_FLOATS // self.layout.size, CHUNK_STEPS // steps) // LANES) * LANES
        decode, evaluate = self.experiment.encoding.decode, self.evaluator.evaluate
        if len(genomes) <= size:
            return evaluate(decode(genomes, self.layout), first, trial)
        starts = range(0, len(genomes), size)
        parts = [evaluate(decode(genomes[at : at + size], self.layout), first + at, trial) for at in starts]
        return parts[0].join(parts)

    def no_moments(self) -> Array:
        """The moments of a run that has seen nothing."""
        return np.zeros((3, len(self.scaler.running) if self.scaler else 0))
