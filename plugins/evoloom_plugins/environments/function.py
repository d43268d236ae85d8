"""A function to be optimised without an agent.

Parameters: the block ``x``, held between ``low`` and ``high``; or a block for each of ``variables``.
With ``bits``, the function gets ``x > 0``.
Measures: ``value``, or those that ``measures`` names for a function that returns several numbers; and the constraints.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evoloom import Array, Environment, EvoloomError, Floats, Objective, import_code, nearest, setting
from evoloom_plugins.environments.calls import Calls
from evoloom_plugins.environments.results import one_result
from evoloom_plugins.environments.variable_blocks import storable_end, storable_entry
from evoloom_plugins.environments.variables import Bits, Variables, Vector

SIZE = 32
CONSTRAINED_POPULATION = 80  # integers under constraints make separate optima, of which a small one keeps too few
EDGE = 0.999  # of the default box, beyond which a champion is pointed out


class Standard(NamedTuple):
    function: Callable[[Floats], Array]
    bound: float
    minimise: bool


STANDARD = {
    "onemax": Standard(lambda x: (x > 0).sum(axis=1), 1.0, False),
    "leadingones": Standard(lambda x: np.logical_and.accumulate(x > 0, axis=1).sum(axis=1), 1.0, False),
    "rastrigin": Standard(lambda x: (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=1), 5.12, True),
    "rosenbrock": Standard(
        lambda x: (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1), 2.048, True
    ),
}


@dataclass
class Function(Environment):
    """A Python function of a vector or of named variables, or OneMax, LeadingOnes, Rastrigin or Rosenbrock."""

    function: Any = setting(
        "onemax",
        "`onemax`, `leadingones`, `rastrigin`, `rosenbrock`, or your own as `module:name`. "
        "Yours is maximised unless `minimise=true`.",
        names_code=True,
    )
    size: int = setting(SIZE, "Numbers in the vector, unless `low` or `high` is a list.", at_least=1)
    low: Any = setting(
        None, "The least value: a number, `-inf` or a list. By default the standard function's bound, or -1."
    )
    high: Any = setting(
        None, "The greatest value: a number, `inf` or a list. By default the standard function's bound, or 1."
    )
    bits: bool = setting(False, "Whether your function gets `size` booleans in place of numbers.")
    batched: bool = setting(False, "Whether your function takes the whole population, and returns `n` results.")
    noisy: bool = setting(False, "Whether your function takes a seed for its noise, as its second argument.")
    measures: list[str] = setting(["value"], "Names for the numbers that it returns. The first is the fitness.")
    variables: Any = setting(
        None,
        "Named variables in place of the vector, such as `{rate: {low: 1e-5, high: 1, log: true}, depth: "
        "{low: 1, high: 8, integer: true}, kind: {choices: [a, b]}, tour: {permutation: 17}}`. "
        "Your function gets a dict.",
    )
    constraints: list[str] = setting([], "Measures that must be at most 0. A feasible solution beats any other.")
    timeout: float | None = setting(
        None, "Seconds after which an evaluation is ended, and is invalid.", above=0, at_most=10**6
    )

    def __post_init__(self) -> None:
        self.low, self.high = storable_end(self.low), storable_end(self.high)
        if isinstance(self.variables, Mapping):
            self.variables = {name: storable_entry(entry) for name, entry in self.variables.items()}

    def prefers(self) -> dict[str, Any]:
        """The first algorithm of each list is the best; the last takes any encoding that the user may name."""
        standard, kinds = self._standard(), self._space().layout.kinds
        several = len(set(self.measures) - set(self.constraints)) > 1
        if (standard and not standard.minimise) or (self.bits and not several):
            return {"encoding": ["sign", "real"], "algorithm": "elitist_ga"}
        encodings = ["permutation", "real"] if "permutation" in kinds else ["sign" if self.bits else "real", "byte"]
        algorithms: list[Any]
        if several:
            algorithms = ["nsga2"]
        elif kinds <= {"real", "log"}:
            algorithms = ["cma_es", "elitist_ga"]
        elif "permutation" in kinds or kinds == {"choice"}:  # differences say nothing about values without an order
            algorithms = ["ga"]
        else:
            algorithms = [{"name": "de", "population": CONSTRAINED_POPULATION} if self.constraints else "de", "ga"]
        return {"encoding": encodings, "algorithm": algorithms}

    def task(self) -> Objective:
        standard, space, measures = self._standard(), self._space(), self._measures()
        if standard and (self.noisy or len(measures) > 1 or self.variables is not None):
            raise EvoloomError(
                f"{self.function} takes a vector and gives one value, without noise. Name your own function, or leave "
                "environment.variables, .measures, .constraints and .noisy as they are."
            )
        batched = self.batched or standard is not None
        function = standard.function if standard else self._own()
        calls = Calls(function, space, measures, self.noisy, costs=lambda: task.costs)
        task: Objective = Objective(
            layout=space.layout,
            evaluate=calls.batch if batched else calls.each,
            evaluate_one=None if batched else calls.one,
            batched=batched,
            literal=batched and isinstance(space, Vector),
            timeout=self.timeout,
            read=lambda result: one_result(result, measures),
            solution=space.solution,
            parameters=space.parameters,
            describe=lambda parameters: {"solution": space.text(parameters), **self._edge(parameters)},
            measures=measures,
            fitness=next((name for name in measures if name not in self.constraints), measures[0]),
            costs=measures if standard and standard.minimise else tuple(self.constraints),
            constraints=tuple(self.constraints),
            changes=self.noisy,
        )
        return task

    def _standard(self) -> Standard | None:
        return STANDARD.get(self.function.lower().replace("_", "")) if isinstance(self.function, str) else None

    def _space(self) -> Vector | Variables:
        if self.bits:
            if (self.low, self.high, self.variables) != (None, None, None):
                raise EvoloomError("Bits have no range. Leave out environment.low, .high and .variables, or .bits.")
            if self._standard():
                raise EvoloomError(
                    f"{self.function} takes numbers. Name your own function, or leave out environment.bits."
                )
            return Bits(self.size)
        if self.variables is not None:
            if (self.low, self.high, self.size) != (None, None, SIZE):
                raise EvoloomError("Each of environment.variables has its own range. Leave out .low, .high and .size.")
            return Variables(self.variables)
        bound = standard.bound if (standard := self._standard()) else 1.0
        low, high = -bound if self.low is None else self.low, bound if self.high is None else self.high
        return Vector(low, high, None if self.size == SIZE else self.size, SIZE)

    def _measures(self) -> tuple[str, ...]:
        """The constraints come last, unless ``measures`` says where."""
        for key, names in (("measures", self.measures), ("constraints", self.constraints)):
            if len(set(names)) < len(names):
                raise EvoloomError(f"environment.{key} names a measure twice: {', '.join(names)}.")
        if not self.measures:
            raise EvoloomError("environment.measures must name at least one measure.")
        unlisted = [name for name in self.constraints if name not in self.measures]
        if 0 < len(unlisted) < len(self.constraints):
            advice = nearest(unlisted[0], self.measures)
            raise EvoloomError(f"The constraint {unlisted[0]} is not in environment.measures. {advice}")
        return (*self.measures, *unlisted)

    def _edge(self, parameters: Floats) -> dict[str, str]:
        """A box that the user did not choose may hide a better solution."""
        if self.bits or self.variables is not None or self._standard():
            return {}
        on_edge = ((self.low is None) & (parameters <= -EDGE)) | ((self.high is None) & (parameters >= EDGE))
        note = (
            f"{on_edge.sum():,} of {len(parameters):,} numbers are on the edge of the default box, -1 to 1. "
            "A better solution may lie outside: set environment.low and environment.high."
        )
        return {"bounds": note} if on_edge.any() else {}

    def _own(self) -> Any:
        if self.function is None:
            return _no_function
        if callable(self.function):
            return self.function
        name = str(self.function)
        if ":" not in name:
            raise EvoloomError(f"There is no function {name}. {nearest(name, STANDARD)} Name your own as module:name.")
        if not callable(function := import_code(name)):
            raise EvoloomError(f"{name} is a {type(function).__name__}, which cannot be called. Name a function.")
        return function


def _no_function(*arguments: Any) -> Any:
    raise EvoloomError(
        "There is no function to call. Give environment.function, or score the solutions yourself with evoloom.Search."
    )
