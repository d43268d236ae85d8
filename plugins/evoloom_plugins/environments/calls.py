"""Calling the user's function with an argument through which it cannot change our arrays."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from evoloom import Array, EvoloomError, Floats
from evoloom_plugins.environments.results import batch_result, one_result
from evoloom_plugins.environments.variables import Bits, Variables, Vector

WORTH_LENDING = 2**17  # bytes of a population, from which a copy costs as much as a cheap function


class VectorIndividual(np.ndarray[Any, Any]):
    """An array that can hold a ``fitness``, as DEAP's individuals do."""

    fitness: Any


class DictIndividual(dict[str, Any]):
    """The same for named variables."""

    fitness: Any


class Calls:
    """A function's three forms for an ``Objective``. ``costs`` gives the measures that the run minimises."""

    def __init__(
        self,
        function: Callable[..., Any],
        space: Vector | Variables,
        measures: tuple[str, ...],
        seeded: bool,
        costs: Callable[[], tuple[str, ...]],
    ) -> None:
        self.function, self.space, self.measures, self.seeded, self.costs = function, space, measures, seeded, costs
        self.reads_fitness = False
        self.writes: bool | None = None  # whether it needs an array that it may change; the first call shows

    def one(self, parameters: Floats, seed: int) -> Any:
        """The measures of one row."""
        solution = self._individual(parameters) if self.reads_fitness else self.space.solution(parameters)
        try:
            result = self.function(solution, seed % 2**32) if self.seeded else self.function(solution)
        except AttributeError as error:
            # DEAP's penalties read `fitness.weights`. Only they get a subclass of array, which slows arithmetic.
            if self.reads_fitness or error.name != "fitness":
                raise
        else:
            return one_result(result, self.measures)
        self.reads_fitness = True
        return self.one(parameters, seed)

    def each(self, parameters: Floats, seed: int) -> Floats:
        """``(n, measures)``, from a call for each row."""
        return np.array([self.one(row, seed) for row in parameters], float).reshape(-1, len(self.measures))

    def batch(self, parameters: Array, seed: int) -> Floats:
        """``(n, measures)``, from one call. A large array is lent read-only, if the function accepts that."""
        if isinstance(self.space, Variables):
            return self._batch(self.space.columns(parameters), len(parameters), seed)
        if isinstance(self.space, Bits) or parameters.dtype == np.int8:
            return self._batch(self.space.solution(parameters), len(parameters), seed)
        large = parameters.nbytes >= WORTH_LENDING
        if large and self.writes is False:
            lent = parameters.view()
            lent.flags.writeable = False
            try:
                return self._batch(lent, len(parameters), seed)
            except EvoloomError:
                raise
            except Exception:  # each library refuses a read-only array in its own way
                self.writes = True
        copy = parameters.copy()
        values = self._batch(copy, len(parameters), seed)
        if large and self.writes is None:
            self.writes = not np.array_equal(copy, parameters)
        return values

    def _batch(self, argument: Any, count: int, seed: int) -> Floats:
        result = self.function(argument, seed % 2**32) if self.seeded else self.function(argument)
        return batch_result(result, count, self.measures)

    def _individual(self, parameters: Floats) -> Any:
        solution = self.space.solution(parameters)
        individual = DictIndividual(solution) if isinstance(solution, dict) else solution.view(VectorIndividual)
        weights = tuple(-1.0 if name in self.costs() else 1.0 for name in self.measures)
        individual.fitness = SimpleNamespace(weights=weights)
        return individual
