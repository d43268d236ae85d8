"""The environment role: the world, and what is measured in it."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import gymnasium
import numpy as np

from evoloom import streams
from evoloom.arrays import Array
from evoloom.roles.plugin import Plugin

RETURN, STEPS = "return", "steps"
LIFE_MEASURES = (RETURN, STEPS)
"""What every life measures, before the task's own measures."""
OPTIMUM_MEASURES = ("optimum", "share")
"""What it measures after them, if the task knows its best possible return."""

Reduction: TypeAlias = Literal["mean", "sum", "last", "max"]
Exam: TypeAlias = Sequence[tuple["Task", int, Callable[[dict[str, float]], bool]]]


class Occasion(NamedTuple):
    """When a world is wanted. ``generation`` counts from 0; held-out episodes are numbered the same way."""

    seed: int
    generation: int = 0
    heldout: bool = False

    def rng(self) -> np.random.Generator:
        """A generator for drawing a world, which is this occasion's alone."""
        return streams.generator(self.seed, "held-out world" if self.heldout else "world", self.generation)


@dataclass(kw_only=True)
class Task:
    """What an environment builds. Use a ``CompiledTask``, a ``GymnasiumTask``, a ``VectorTask`` or an ``Objective``."""

    measures: tuple[str, ...] = ()
    """Names of the task's own measures."""
    fitness: str = RETURN
    """The measure to evolve for, unless the experiment names another."""
    costs: tuple[str, ...] = ()
    """The measures for which lower is better."""
    objectives: tuple[str, ...] = ()
    """The measures to trade off, if there are several. For an ``Objective``, all but the constraints by default."""
    constraints: tuple[str, ...] = ()
    """The measures that must be at most 0. A genome that meets them all beats any that does not."""
    changes: bool = False
    """Whether generations meet different episodes, so that their scores cannot be compared."""
    exam: Exam | None = None
    """Tests of success, in order. Each is a task with the same spaces, a number of episodes, and a function that says
    whether the mean measures pass. Each generation's best takes them, and the run ends when it passes all."""

    @property
    def all_measures(self) -> tuple[str, ...]:
        """The names of all that an evaluation measures, in the order of its columns."""
        return tuple(self.measures)


@dataclass(kw_only=True)
class Episodic(Task):
    """A world in which an agent lives. Every life measures ``return`` and ``steps`` besides ``measures``."""

    observation_space: gymnasium.Space[Any]
    action_space: gymnasium.Space[Any]
    horizon: int
    """The most steps in a life."""
    restarts: bool = False
    """Whether the end of an episode starts another within the same life, which then lasts ``horizon`` steps."""
    continuing: bool = False
    """Whether a learner values a terminal state like any other. Otherwise it is worth 0."""
    unscored: int = 0
    """The steps at the start of a life that count toward no measure but ``steps``."""
    reductions: dict[str, Reduction] = field(default_factory=dict)
    """How a measure's values at each step become one for the life: their ``mean`` unless it is named here."""
    masked: bool = False
    """Whether some discrete actions may be illegal. A ``CompiledTask`` is masked if it has ``legal``. The masks of
    other tasks are found and obeyed whatever this says."""
    typical: gymnasium.Space[Any] | None = None
    """A space like ``observation_space`` whose bounds match what the task shows. They then scale the inputs, which
    makes no score depend on what a run has seen."""
    numbered: bool = False
    """Whether each reset gets the episode's number (0, 1, ...) as its key or seed, for a fixed list of starts."""

    @property
    def all_measures(self) -> tuple[str, ...]:
        return (*LIFE_MEASURES, *self.measures)


@dataclass(kw_only=True)
class Stepped(Episodic):
    """A task that is stepped in Python. Each of ``measures`` is a key of ``info``."""

    remembers: bool | None = None
    """Whether an episode depends on earlier ones, so that each life needs a new environment. ``None`` tests it."""


@dataclass(kw_only=True)
class VectorTask(Stepped):
    """A task that steps a whole batch of episodes in one call.

    ``reset(seed=seeds)`` gets a list with a seed for each row. A row must depend only on its own seed and actions.
    """

    make: Callable[..., Any]
    """``make(count)`` makes a ``gymnasium.vector.VectorEnv`` of ``count`` rows. The spaces are those of one row."""
    batch: int = 4096
    """The most rows."""


@dataclass(kw_only=True)
class GymnasiumTask(Stepped):
    """A task whose episodes each have a ``gymnasium.Env``."""

    make: Callable[..., gymnasium.Env[Any, Any]]
    """Makes one environment. It takes ``render_mode`` as a keyword."""


@dataclass(kw_only=True)
class CompiledTask(Episodic):
    """A task written as plain functions of numbers, which run compiled across the population.

    A state, an observation and an action are tuples of floats. ``key`` feeds ``evoloom.maths.uniform``.
    """

    reset: Callable[..., Any]
    """``reset(world, key) -> state``"""
    observe: Callable[..., Any]
    """``observe(state, world) -> observation``"""
    step: Callable[..., Any]
    """``step(state, action, world, key) -> (state, reward, terminated)``"""
    measure: Callable[..., Any] | None = None
    """``measure(state, action, world)``: a value for each of ``measures`` after a step."""
    legal: Callable[..., Any] | None = None
    """``legal(state, world)``: for each level of each discrete action channel, whether it may be taken."""
    world: Callable[[Occasion], Any] = lambda occasion: ()
    """The constants that the functions read: a tuple or named tuple of numbers and arrays."""
    optimum: Callable[[Any], float] | None = None
    """The best possible return in a world. If given, lives also measure ``optimum`` and their ``share`` of it."""
    render: Callable[[Any, Any], Array] | None = None
    """``render(state, world)``: a ``(height, width, 3)`` uint8 picture. It is not compiled."""
    fps: int = 20

    def __post_init__(self) -> None:
        self.masked = self.legal is not None

    @property
    def all_measures(self) -> tuple[str, ...]:
        return (*super().all_measures, *(OPTIMUM_MEASURES if self.optimum else ()))

    def same_world(self, occasions: list[Occasion]) -> bool:
        """Whether these all have one world. Arrays in it count as equal only if they are the same object."""
        worlds = list(map(self.world, occasions))
        try:
            return worlds.count(worlds[0]) == len(worlds)
        except ValueError:
            return False


class Environment(Plugin):
    """Subclass this as a dataclass, and register it under ``evoloom.environments``."""

    role = "environment"

    @abstractmethod
    def task(self) -> Task:
        """Build a ``CompiledTask``, a ``GymnasiumTask``, a ``VectorTask`` or an ``Objective``."""
