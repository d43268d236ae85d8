"""A function of a vector, to be optimised without an agent.

Parameters: the block ``x``, held between ``low`` and ``high``.
Measures: ``value``, or those that ``measures`` names for a function that returns several numbers.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evoloom import Array, Block, Environment, EvoloomError, Floats, Layout, Objective, nearest, setting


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
    """A Python function of a vector, or OneMax, LeadingOnes, Rastrigin or Rosenbrock."""

    function: Any = setting(
        "onemax",
        "`onemax`, `leadingones`, `rastrigin`, `rosenbrock`, or your own as `module:name`. "
        "Yours is maximised unless `minimise=true`.",
        names_code=True,
    )
    size: int = setting(32, "Numbers in the vector.", at_least=1)
    low: float | None = setting(None, "The least value of each: by default the standard function's bound, or -1.")
    high: float | None = setting(None, "The greatest value of each: by default the standard function's bound, or 1.")
    batched: bool = setting(False, "Whether your function takes an `(n, size)` array and returns `n` results.")
    noisy: bool = setting(False, "Whether your function is random. It then takes a seed as its second argument.")
    measures: list[str] = setting(["value"], "Names for the numbers that it returns. The first is the fitness.")

    def task(self) -> Objective:
        standard = STANDARD.get(str(self.function).lower().replace("_", ""))
        function, bound, minimise = standard or (self._own(), 1.0, False)
        low, high = -bound if self.low is None else self.low, bound if self.high is None else self.high
        if low >= high:
            raise EvoloomError(f"environment.low ({low}) must be below environment.high ({high}).")
        if not self.measures or (standard and (self.noisy or len(self.measures) > 1)):
            raise EvoloomError(
                f"{self.function} gives one value, without noise. Leave environment.measures and .noisy as they are."
            )
        batched = self.batched or standard is not None

        def evaluate(vectors: Floats, seed: int) -> Floats:
            extra, vectors = (seed % 2**32,) * self.noisy, vectors.copy()
            values = np.array(function(vectors, *extra) if batched else [function(x, *extra) for x in vectors], float)
            if values.shape[:1] != (len(vectors),) or values.size != len(vectors) * len(self.measures):
                raise EvoloomError(
                    f"The function must give {len(self.measures)} number(s) a vector; for {len(vectors)} vectors "
                    f"it gives the shape {values.shape}. Check environment.batched and environment.measures."
                )
            return values.reshape(len(vectors), -1)

        return Objective(
            layout=Layout([Block("x", (self.size,), low, high, bounded=True)]),
            evaluate=evaluate,
            measures=tuple(self.measures),
            fitness=self.measures[0],
            costs=tuple(self.measures) if minimise else (),
            changes=self.noisy,
        )

    def _own(self) -> Any:
        if callable(self.function):
            return self.function
        name = str(self.function)
        if ":" not in name:
            raise EvoloomError(f"There is no function {name}. {nearest(name, STANDARD)} Name your own as module:name.")
        try:
            return pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise EvoloomError(
                f"The function {name} cannot be imported: {error}. Write it as module:name, without .py."
            ) from None
