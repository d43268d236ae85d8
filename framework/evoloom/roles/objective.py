"""A task with no agent: a function of the parameters themselves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evoloom.arrays import Floats
from evoloom.roles.environment import Task
from evoloom.roles.layout import Layout


@dataclass(kw_only=True)
class Objective(Task):
    """A function of the parameters themselves. It needs no agent."""

    layout: Layout
    evaluate: Callable[[Floats, int], Floats]
    """Maps ``(n, layout.size)`` parameters to ``(n, len(measures))`` values. The integer seeds any noise.

    It may not change the parameters. A row for which it raises an exception is invalid, and the run goes on.
    """
    evaluate_one: Callable[[Floats, int], Any] | None = None
    """The same for one ``(layout.size,)`` row, if rows are scored in turn. A failure then repeats no other row."""
    batched: bool = False
    """Whether ``evaluate`` must get each population whole: not split over workers, and with no known rows left out."""
    literal: bool = False
    """Whether ``evaluate`` also takes int8 parameters. Genes of -1, 0 and 1 then reach it without being decoded."""
    timeout: float | None = None
    """The seconds after which an evaluation is ended, and is invalid. Evaluations then run in another process."""
    read: Callable[[Any], Any] = lambda result: result
    """The measures in what the user gives for one solution, for ``Search.tell``."""
    solution: Callable[[Floats], Any] = lambda parameters: parameters
    """One individual's ``(layout.size,)`` parameters as the user thinks of them, for ``run.solution``."""
    parameters: Callable[[Any], Any] = lambda solution: solution
    """The inverse of ``solution``, for ``start``."""
    describe: Callable[[Floats], dict[str, str]] = lambda parameters: {}
    """Lines to print about the champion, by their labels, such as its formula."""
