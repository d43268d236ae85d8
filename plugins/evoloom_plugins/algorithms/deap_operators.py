"""The operators of ``deap.tools``, found by name and held to what they can do with a run's genes.

Crossover and mutation get Python lists, on which alone they are all correct: floats for real genes, and for
discrete ones the numbers 0, 1, ... of their alleles.
"""

import functools
import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from deap import tools

from evoloom import Array, Context, EvoloomError, Floats, Mismatch, nearest
from evoloom_plugins.algorithms.alleles import allele_numbers
from evoloom_plugins.algorithms.candidates import candidates, rows_of

PREFIXES = {"select": "sel", "mate": "cx", "mutate": "mut"}
SUPPLIED = {"select": 2, "mate": 2, "mutate": 1}  # the leading arguments, which are not the user's to give
UNFIT = {
    name: reason
    for reason, names in {
        "needs permutations, which no encoding gives": "cxOrdered cxPartialyMatched cxUniformPartialyMatched",
        "changes the length of a genome": "cxMessyOnePoint",
        "needs a step size with each gene; see algorithm=cma_es": "cxESBlend cxESTwoPoint cxESTwoPoints mutESLogNormal",
        "needs several objectives; see algorithm=nsga2": "selNSGA3 selTournamentDCD",
    }.items()
    for name in names.split()
}
BOUNDED = {"cxSimulatedBinaryBounded", "mutPolynomialBounded"}
ARITHMETIC = {"cxBlend", "cxSimulatedBinary", "mutGaussian", *BOUNDED}
NEED_TWO_GENES = {"cxOnePoint", "cxTwoPoint", "cxTwoPoints", "mutShuffleIndexes"}
PROPORTIONAL = {"selRoulette", "selStochasticUniversalSampling"}
LIMITS = {
    "indpb": (0, 1),
    "tournsize": (1, 1000),
    "fitness_size": (1, 1000),
    "eta": (0, 1000),
    "epsilon": (0, math.inf),
}


def names(role: str) -> list[str]:
    """The functions of ``deap.tools`` for a role. Nothing else can be named, so a file cannot call other code."""
    return [
        name for name, value in vars(tools).items() if name.startswith(PREFIXES[role]) and inspect.isfunction(value)
    ]


class Operator:
    """One of DEAP's functions with its arguments. Call its methods inside ``context.seeded_globals()``."""

    def __init__(self, role: str, name: str, arguments: Mapping[str, Any], context: Context) -> None:
        self.role, self.name, self.arguments, self.context = role, name, arguments, context

    @functools.cached_property
    def function(self) -> Callable[..., Any]:
        if self.name not in (known := names(self.role)):
            hint = nearest(self.name, set(known) - set(UNFIT))
            raise EvoloomError(f"deap.tools has no {self.name} for algorithm.{self.role}. {hint}")
        return getattr(tools, self.name)  # type: ignore[no-any-return]

    def select(self, fitness: Floats, count: int) -> Array:
        """The rows of at most ``count`` parents. An invalid genome is one only if all are invalid."""
        valid = fitness > -np.inf
        values = fitness if valid.any() else np.zeros_like(fitness)
        if self.name in PROPORTIONAL:  # slices of a wheel cannot be negative, nor all empty
            values = values - fitness.min(initial=0.0, where=valid)
            values = values / values.max() if values.max() > 0 else values + 1
        rivals = candidates(values[:, None], np.flatnonzero(values > -np.inf))
        return rows_of(self.function(rivals, count, **self.arguments))

    def vary(self, genomes: Array) -> Array:
        """New genomes from each row of ``(n, genes)``, or from each pair of rows for a crossover."""
        alleles, together = self.context.alleles, SUPPLIED[self.role]
        if self.name in BOUNDED:  # beyond their bounds they give complex numbers
            genomes = genomes.clip(self.arguments["low"], self.arguments["up"])
        numbers = genomes.copy() if alleles is None else allele_numbers(genomes, alleles)
        for start in range(0, len(numbers), together):
            group = numbers[start : start + together]
            group[:] = self.function(*group.tolist(), **self.arguments)
        return numbers if alleles is None else alleles[numbers]

    def check(self) -> None:
        """Refuse whatever would fail, or go wrong in silence, during the run."""
        parameters = list(inspect.signature(self.function).parameters.values())[SUPPLIED[self.role] :]
        if self.name in UNFIT:
            raise EvoloomError(f"algorithm.{self.role} cannot be {self.name}: it {UNFIT[self.name]}.")
        self._check_genes()
        self._check_arguments([each.name for each in parameters if each.default is each.empty])
        if "up" in self.arguments:
            self._check_bounds(np.array(self.arguments["low"]), np.array(self.arguments["up"]))
        self._rehearse()

    def _check_genes(self) -> None:
        alleles = self.context.alleles
        given = "real genes" if alleles is None else f"genes of {len(alleles)} values"
        if self.name in ARITHMETIC and alleles is not None:
            raise Mismatch(f"real genes for {self.name}", given)
        if self.name == "mutUniformInt" and alleles is None:
            raise Mismatch(f"discrete genes for {self.name}", given)
        if self.name == "mutFlipBit" and (alleles is None or len(alleles) != 2):
            raise Mismatch(f"genes of 2 values for {self.name}", given)
        if self.name in NEED_TWO_GENES and self.context.layout.size < 2:
            raise Mismatch(f"two or more genes for {self.name}", "one")

    def _check_arguments(self, needed: list[str]) -> None:
        key = f"algorithm.{self.role}_args"
        for name, value in self.arguments.items():
            if name not in needed:
                raise EvoloomError(f"{self.name} takes no {name} in {key}. {nearest(name, needed)}")
            values, (low, high) = value if isinstance(value, list) else [value], LIMITS.get(name, (-math.inf, math.inf))
            if not all(isinstance(each, int | float) and math.isfinite(each) for each in values):
                raise EvoloomError(f"{key}.{name} must be a finite number; it is {value!r}.")
            if not all(low <= each <= high for each in values):
                raise EvoloomError(f"{key}.{name} must be from {low} to {high}; it is {value}.")
            if isinstance(value, list) and len(value) != self.context.layout.size:
                raise EvoloomError(f"{key}.{name} has {len(value)} numbers for {self.context.layout.size} genes.")
        if missing := [name for name in needed if name not in self.arguments]:
            example = ",".join(f"{name}:..." for name in needed)
            raise EvoloomError(f"{self.name} lacks {' and '.join(missing)}. Write {key}='{{{example}}}'.")

    def _check_bounds(self, low: Array, up: Array) -> None:
        key, alleles = f"algorithm.{self.role}_args", self.context.alleles
        if alleles is None and not (low < up).all():
            raise EvoloomError(f"{key}.low must be below {key}.up.")
        whole = low.dtype.kind == up.dtype.kind == "i"
        if alleles is not None and not (whole and ((low >= 0) & (low <= up) & (up < len(alleles))).all()):
            raise EvoloomError(f"{self.name} numbers the alleles: {key} needs integers 0 ≤ low ≤ up < {len(alleles)}.")

    def _rehearse(self) -> None:
        """Call the function once on a few genes, every one of which it must touch."""
        arguments = {**self.arguments, "indpb": 1.0} if self.arguments.get("indpb") is not None else self.arguments
        rehearsal = Operator(self.role, self.name, arguments, self.context)
        lists = any(isinstance(value, list) for value in arguments.values())
        try:
            if self.role == "select":
                rehearsal.select(np.arange(4.0), 4)
            else:
                rehearsal.vary(self.context.toolbox.population(2)[:, : None if lists else 16])
        except (ArithmeticError, AssertionError, TypeError, ValueError) as error:
            raise EvoloomError(f"{self.name} fails with algorithm.{self.role}_args={self.arguments}: {error}") from None
