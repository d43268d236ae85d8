"""The agent role: how parameters act, and learn within a life."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from evoloom.arrays import Array, Floats
from evoloom.lanes import LANES
from evoloom.roles.channels import Channels
from evoloom.roles.layout import Layout
from evoloom.roles.plugin import Plugin
from evoloom.roles.python_controller import PythonController

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Life(NamedTuple):
    """All that an agent reads and writes. Each field is a table with a column a life: see ``evoloom.lanes``."""

    parameters: Floats
    """A row for each parameter of the layout: this life's own copy, which learning may change."""
    memory: Floats
    """``Controller.memory`` rows for the agent's own use, zero at birth."""
    observation: Floats
    """A row for each observation channel."""
    legal: Floats
    """A row for each choice of each discrete action channel: 1 if it may be taken. With no rows, all may."""
    noise: Floats
    """``Controller.draws`` rows of uniform numbers in [0, 1), new at birth and at each step."""
    action: Floats
    """A row for each action channel, written by ``act``."""
    reward: Floats
    """One row: what the action earned."""
    next_observation: Floats
    """What the action led to, before any restart."""
    next_legal: Floats
    future: Floats
    """One row: 0 if the action ended the episode in a state that is worth nothing more, else 1."""
    alive: Floats
    """One row: 0 once a life is over. Its lane runs on, and must then learn nothing."""


Stage = Callable[[Life, Any, float], None]
"""``stage(life, settings, age)``, where age runs from 0 at the first step to 1 at the last."""


@dataclass(kw_only=True)
class Controller:
    """An agent for one task, written in rows of lives. ``Behaviour`` is the simpler way to make one."""

    layout: Layout
    act: Stage
    begin: Stage | None = None
    """Runs once at birth."""
    learn: Stage | None = None
    """Runs after each step."""
    settings: Any = ()
    """The constants that the stages read: a tuple or named tuple of numbers and arrays."""
    memory: int = 0
    packed: int = 0
    """How many of the last rows of ``memory`` are not a column a life, such as those that ``lanes.singles`` views."""
    draws: int = 0
    scaled: bool = False
    """Whether continuous observations arrive scaled."""
    tabular: bool = False
    """Whether ``Life.parameters`` is filled lane by lane, for an agent that uses ``lanes.fetch`` or ``stretch``."""
    room: int = 0
    """If ``tabular``: numbers for the agent's own use in each lane of ``Life.parameters``, after the parameters and
    ``LANES`` zeros. Unlike ``memory``, they are not cleared at birth."""
    load: Callable[[Life, Any, Array, int], float] | None = None
    """For a ``tabular`` agent that skips dead lanes and is not Lamarckian: ``load(life, settings, parameters, lane)``
    runs at birth in place of the copy of one life's ``(size,)`` parameters, which are float64 or int8, and writes
    what the stages read of them. It returns the share of a core's cache that this takes, so that no more lives run
    abreast than fit there."""
    abreast: int = LANES
    """Lives that run side by side. An agent that skips dead lanes may ask for fewer, to stay in cache."""
    lamarckian: bool = False
    """Whether the parameters at the end of a life are encoded back into the genome."""
    network: Callable[[dict[str, Floats]], list[tuple[Floats, Floats]]] | None = None
    """For export, if the agent is layers of tanh units under a linear one, from which ``vectors.choose`` acts: from
    decoded blocks to each layer's ``(units, inputs)`` weights and its biases, which may be empty."""
    tolerance: float = 0.0
    """How far an action may be from that of ``network``, if ``act`` rounds more coarsely than float64."""


class Agent(Plugin):
    """Subclass this as a dataclass, and register it under ``evoloom.agents``."""

    role = "agent"

    @abstractmethod
    def controller(self, observations: Channels, actions: Channels) -> Controller | PythonController:
        """Build a ``Behaviour`` or another controller for a task's spaces, or raise ``Mismatch``."""

    def settled(self, observations: Channels, actions: Channels) -> "Agent":
        """This agent as a run stores it. A setting without effect in these spaces should take its ``absent`` value."""
        return self

    def variants(self) -> dict[str, "Agent"]:
        """Agents of the same layout under which a champion is also scored, such as one that cannot learn."""
        return {}

    @staticmethod
    def draw(blocks: dict[str, Floats], axes: "Axes") -> None:
        """Draw a champion from its decoded blocks. If an agent defines this, reports show the picture."""
