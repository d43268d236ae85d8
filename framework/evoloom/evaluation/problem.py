"""A task joined with its agent. Code outside this package asks it, and never asks what kind of task there is."""

import functools
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from evoloom import streams
from evoloom.arrays import Array, Floats
from evoloom.errors import EvoloomError, Mismatch
from evoloom.evaluation import kinds
from evoloom.evaluation.bindings import task_bindings
from evoloom.evaluation.interface import Env
from evoloom.evaluation.life import idle
from evoloom.evaluation.scaling import RobustScaler, Scaler, Trial, scaler_for
from evoloom.evaluation.simulators import Maker
from evoloom.experiment.definition import Experiment
from evoloom.lanes import LANES
from evoloom.roles.agent import Controller
from evoloom.roles.channels import Channels
from evoloom.roles.encoding import literal_dtype
from evoloom.roles.environment import CompiledTask, Episodic, Occasion, Reduction, Stepped, Task
from evoloom.roles.objective import Objective
from evoloom.roles.python_controller import PythonController

if TYPE_CHECKING:
    from evoloom.evaluation.evaluator import Evaluator, Outcome
    from evoloom.evaluation.policy import Policy

CHUNK_BYTES = 2**20  # of parameters at a time, so that they stay in cache
CHUNK_LIVES = 2**17  # lives at a time, each of which has a row of totals
SAMPLE = (2, 8, 100)  # the individuals, episodes and steps from which the first scaling is found
EXAM_GENERATION = 10**11  # exams take held-out episodes that no other score reaches


class Problem:
    """What parameters there are, what is measured of them, and how. Kernels are compiled on first use."""

    def __init__(self, experiment: Experiment, task: Task | None = None) -> None:
        self.task = task = task or experiment.environment.task()
        self._experiment, self._kind = experiment, kinds.entry_for(task, kinds.KINDS)
        self.controller: Controller | None = None
        """The agent's controller. For a ``PythonController`` it is a stand-in, with the layout and no stages."""
        self._python: PythonController | None = None
        self._scaler: Scaler | None = None
        self.observations: Channels | None = None
        self.actions: Channels | None = None
        self.measures = task.all_measures
        self.horizon = 0
        """The most steps in one episode of an evaluation, or 0 for a function."""
        self.objectives = task.objectives
        if isinstance(task, Episodic):
            self._join_agent(task, experiment)
        elif isinstance(task, Objective) and experiment.agent is None:
            self.layout = task.layout
            self.objectives = task.objectives or tuple(name for name in task.measures if name not in task.constraints)
        else:
            names = experiment.name("agent"), experiment.name("environment")
            raise Mismatch("observations", "none, so name no agent", *names)
        self.compiled = isinstance(task, CompiledTask) and not self._python
        """Whether an evaluation calls no Python of the task's or the agent's."""
        self.changes = task.changes or bool(self._scaler and self._scaler.tallies)
        """Whether the scores of different generations cannot be compared."""
        self.noisy = self.changes or bool(self.controller and self.controller.draws)
        """Whether a genome can score differently next time."""
        self.lamarckian = bool(self.controller and self.controller.lamarckian)
        self.has_exam = bool(task.exam)
        self.fills_missing = bool(self._scaler and self._scaler.robust)
        """Whether a scaled input that is NaN becomes 0."""
        self.scales_by_bounds = not (self.controller and self._scaler_under("auto").robust)
        """Whether ``scaling=auto`` and ``scaling=bounds`` come to the same here."""

    def _join_agent(self, task: Episodic, experiment: Experiment) -> None:
        if experiment.agent is None:
            raise EvoloomError(f"{experiment.name('environment')} needs an agent; none is given.")
        for name, reduction in task.reductions.items():
            if name not in task.measures or reduction not in get_args(Reduction):
                raise EvoloomError(
                    f"reductions must give one of {get_args(Reduction)} for some of the measures {task.measures}; "
                    f"it gives {reduction!r} for {name!r}."
                )
        self.observations, self.actions = Channels(task.observation_space), Channels(task.action_space)
        self.actions.writer()
        with experiment.between("agent", "environment"):
            controller: Controller | PythonController = experiment.agent.controller(self.observations, self.actions)
        if isinstance(controller, PythonController):
            self._python = controller
            controller = Controller(
                layout=controller.layout, act=idle, scaled=controller.scaled, draws=controller.noisy
            )
        self.controller, self.layout, self.horizon = controller, controller.layout, task.horizon
        self._scaler = self._scaler_under(experiment.scaling)
        if isinstance(task, CompiledTask):
            task_bindings(task, task.world(Occasion(experiment.seed)))
        else:
            self._maker  # noqa: B018  (a broken interface is named before anything runs)

    def _scaler_under(self, scaling: str) -> Scaler:
        assert isinstance(self.task, Episodic) and self.observations and self.controller
        return scaler_for(self.task, self.observations, self.controller.scaled, scaling)

    def _agent(self, lacking: str) -> tuple[Episodic, Controller | PythonController, Scaler]:
        if not (isinstance(self.task, Episodic) and self.controller and self._scaler):
            raise EvoloomError(f"This run optimised a function, so {lacking}")
        return self.task, self._python or self.controller, self._scaler

    @cached_property
    def _maker(self) -> Maker:
        assert isinstance(self.task, Episodic)
        return Maker(self.task, functools.partial(kinds.single_env, self.task, None, Occasion(0)))

    @cached_property
    def masked(self) -> bool:
        """Whether the task may forbid some discrete actions. A task that Python steps is tried, unless it says so."""
        if not (isinstance(self.task, Episodic) and self.actions and self.actions.discrete):
            return False
        return self.task.masked or (isinstance(self.task, Stepped) and self._maker.shows_masks())

    @cached_property
    def evaluator(self) -> "Evaluator":
        """The evaluator for this kind of task. Numba is imported here, and no earlier."""
        make = kinds.load((self._python and self._kind.for_python) or self._kind.evaluator)
        arguments: list[Any] = [*self._agent("")] if self.controller else [self.task]
        if isinstance(self.task, Stepped):
            arguments.append(self._maker)
        evaluator: Evaluator = make(*arguments)
        return evaluator

    @cached_property
    def _literal(self) -> np.dtype[Any] | None:
        return literal_dtype(self._experiment.encoding, self.layout)

    def decode(self, genomes: Array) -> Floats:
        """The parameters of ``(n, genes)`` genomes."""
        if self._literal is not None and genomes.dtype == self._literal:
            return genomes.astype(float)
        experiment = self._experiment
        parameters = experiment.encoding.decode(genomes, self.layout)
        if block := self.layout.illegal(parameters):
            raise EvoloomError(
                f"{experiment.name('algorithm')} and {experiment.name('encoding')} give {block.name} a value "
                f"that is no {block.kind}. Use another encoding, or an algorithm that varies with context.toolbox."
            )
        return parameters

    def readable(self, genomes: Array) -> Array:
        """The same numbers for the evaluator, without a copy where it needs none."""
        literal = self._literal is not None and self.evaluator.literal and genomes.dtype == self._literal
        return genomes if literal else self.decode(genomes)

    def close(self) -> None:
        """Close whatever evaluations have opened. Later ones open it again."""
        if "evaluator" in vars(self):
            self.evaluator.close()
        for test in vars(self).get("_tests", ()):
            test.close()

    def memory(self, episodes: int) -> int:
        """The bytes that evaluating needs, beyond the population."""
        rows = 2 * self.layout.size * (1 + episodes * self.lamarckian)
        return 8 * LANES * (rows + (self.controller.memory if self.controller else 0))

    def batch(self, episodes: int) -> int:
        """The most individuals to evaluate in one call."""
        if not self.horizon:
            return 2**62
        return max(1, min(self._rows_in_cache, CHUNK_LIVES // episodes) // LANES) * LANES

    @cached_property
    def _rows_in_cache(self) -> int:
        size = self.layout.size if self.layout.fixed else 1  # rows of varying length are far below their limit
        return CHUNK_BYTES // (size * (self._literal.itemsize if self.compiled and self._literal is not None else 8))

    def alike_for_all_seeds(self) -> bool:
        """Whether runs of different seeds begin in one world, keep one scaling, and give each life a lane."""
        task, controller, scaler = self.task, self.controller, self._scaler
        if not (self.compiled and isinstance(task, CompiledTask) and controller and scaler and self.layout.fixed):
            return False
        in_lanes = controller.abreast >= LANES and controller.load is None
        return in_lanes and not scaler.tallies and task.same_world([Occasion(0), Occasion(1)])

    def evaluate_together(self, populations: Sequence[Array], trials: Sequence[Trial]) -> "list[Outcome]":
        """Each population's outcome in its own trial, or none if they cannot share batches."""
        parameters = self.readable(np.concatenate(populations))
        return self.evaluator.evaluate_together(parameters, list(map(len, populations)), trials)

    def grain(self, episodes: int) -> int:
        """The individuals that take no longer to evaluate than one does."""
        if isinstance(self.task, Objective) and self.task.batched:
            return 2**62
        return max(1, int(self._kind.together) // episodes)

    def first_moments(self, seed: int) -> Floats:
        """What a run knows of its observations before its first generation, from a few short lives."""
        if not isinstance(self._scaler, RobustScaler):
            return np.zeros((3, self.observations.size if self.observations else 0))
        (individuals, episodes, steps), encoding = SAMPLE, self._experiment.encoding
        genomes = encoding.sample_genomes(individuals, self.layout, streams.generator(seed, "first scaling"))
        trial = Trial(seed, 0, False, episodes, self._scaler.by_bounds)
        try:
            return self._scaler.first_moments(self.evaluator.observe(self.readable(genomes), trial, steps))
        finally:
            self.close()

    def moments_after(self, moments: Floats, outcome: "Outcome") -> Floats:
        """The moments, with what a generation that began with them has seen."""
        if not (self._scaler and self._scaler.tallies):
            return moments
        sums = np.add.reduce(outcome.tallies)
        return self._scaler.after(moments, sums[0], sums[1:].reshape(self._scaler.tallies, -1))

    def moments_of(self, scaling: Floats) -> Floats:
        """Moments that give exactly a stored champion's scaling, and keep it."""
        channels = self.observations.size if self.observations else 0
        if scaling.shape[1] != channels:
            raise EvoloomError(f"That run's observations have {scaling.shape[1]} numbers; this task's have {channels}.")
        return Scaler.holding(scaling)

    def scaling(self, moments: Floats) -> Floats:
        """The input scaling of a generation that begins with these moments."""
        return self._scaler.scaling(moments) if self._scaler else moments

    @cached_property
    def _tests(self) -> list["Problem"]:
        return [Problem(self._experiment, task) for task, _, _ in self.task.exam or ()]

    def passes(self, genome: Array, scaling: Floats, seed: int) -> bool:
        """Whether a genome passes the task's exam, if it has one."""
        for number, (test, (_, episodes, good)) in enumerate(zip(self._tests, self.task.exam or (), strict=True)):
            trial = Trial(seed, EXAM_GENERATION + number, True, episodes, scaling)
            means = test.evaluator.evaluate(test.readable(genome[None]), 0, trial).measures[0]
            if not good(dict(zip(test.measures, means.tolist(), strict=True))):
                return False
        return True

    def solution(self, parameters: Floats) -> Any:
        """One individual as its function gets it, or an agent's blocks by name."""
        if isinstance(self.task, Objective):
            return self.task.solution(parameters)
        return self.layout.split(parameters)

    def parameters(self, solution: Any) -> Floats:
        """The inverse of ``solution``. An agent's parameters may also be given as one vector."""
        if isinstance(self.task, Objective):
            return np.asarray(self.task.parameters(solution), float)
        try:
            if not isinstance(solution, Mapping):
                return np.array(solution, float).reshape(self.layout.size)
            if set(solution) == set(self.layout.slices):
                return np.concatenate([np.array(solution[b.name], float).reshape(b.size) for b in self.layout.blocks])
        except (TypeError, ValueError):
            pass
        blocks = ", ".join(f"{block.name} {block.shape}" for block in self.layout.blocks)
        raise EvoloomError(f"The agent's parameters must be {self.layout.size:,} numbers, or these by name: {blocks}.")

    def describe(self, parameters: Floats) -> dict[str, str]:
        """Lines to print about a champion, by their labels."""
        return self.task.describe(parameters) if isinstance(self.task, Objective) else {}

    def policy(self, parameters: Floats, scaling: Floats) -> "Policy":
        """One individual as a function from observations to actions."""
        from evoloom.evaluation.policy import Policy

        task, controller, scaler = self._agent("it has no policy. Its result is in `solution`.")
        return Policy(task, controller, parameters, scaling, scaler)

    def film_facts(self) -> tuple[dict[str, Any], bool]:
        """The metadata of the task's environment, and whether a life is many episodes."""
        task, _, _ = self._agent("there is nothing to film.")
        simulator = self._maker.open(0)
        simulator.close()
        return simulator.env.metadata, task.restarts

    def watch(self, parameters: Floats, index: int, trial: Trial, wrap: Callable[[Env], Env]) -> None:
        """Repeat the lives of individual number ``index`` in an environment that renders, inside ``wrap``."""
        from evoloom.evaluation.lockstep import GymnasiumEvaluator

        task, controller, scaler = self._agent("there is nothing to film.")
        occasion = trial.occasion
        watched = GymnasiumEvaluator(
            task, controller, scaler, self._maker, lambda: wrap(kinds.single_env(task, "rgb_array", occasion))
        )
        try:
            watched.evaluate(parameters[None], index, trial)
        finally:
            watched.close()
