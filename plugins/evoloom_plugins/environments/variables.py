"""The argument of a function: one vector, bits, or a dict of named variables."""

import copy
import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from evoloom import Array, Block, EvoloomError, Floats, Layout, nearest
from evoloom_plugins.environments.variable_blocks import read_block, read_numbers, read_range, real_block, storable

SHOWN = 20  # entries of an array that are printed


class Vector:
    """The block ``x``, which the function gets as an array."""

    def __init__(self, low: Any, high: Any, size: int | None, default_size: int) -> None:
        low, high, size = read_range(low, high, size, "environment")
        self.layout = Layout([real_block("x", (size or default_size,), low, high)])

    def solution(self, parameters: Array) -> Array:
        """A copy, which the function may change."""
        return parameters.astype(float)

    def parameters(self, solution: Any) -> Floats:
        """A list as parameters. One number stands for all."""
        if isinstance(solution, Mapping) and list(solution) == ["x"]:
            solution = solution["x"]
        return _checked(solution, self.layout.blocks[0], "start")

    def text(self, parameters: Floats) -> str:
        """The solution in a line."""
        return _brief(parameters)


class Bits(Vector):
    """The block ``x``, which the function gets as booleans: whether each number is above 0."""

    def __init__(self, size: int) -> None:
        super().__init__(-1.0, 1.0, size, size)

    def solution(self, parameters: Array) -> Array:
        """A new array, for one row or for many."""
        return parameters > 0

    def parameters(self, solution: Any) -> Floats:
        return np.where(super().parameters(solution) > 0, 1.0, -1.0)

    def text(self, parameters: Floats) -> str:
        shown = "".join(map(str, (parameters[: 4 * SHOWN] > 0).astype(int)))
        return shown + "..." * (len(parameters) > len(shown))


class Variables:
    """A block for each variable. The function gets a dict."""

    def __init__(self, entries: Any) -> None:
        if not (isinstance(entries, Mapping) and entries):
            raise EvoloomError(
                "environment.variables must give each variable's name and range, as in {rate: {low: 0, high: 1}}; "
                f"it is {reprlib.repr(entries)}."
            )
        self.blocks = {str(name): read_block(str(name), entry) for name, entry in entries.items()}
        # Configs that differ only in the order of their keys are the same run, so they need the same genes.
        self.layout = Layout([self.blocks[name] for name in sorted(self.blocks)])

    def columns(self, parameters: Floats) -> dict[str, Array]:
        """``(n, size)`` parameters as a new array of ``n`` values for each variable."""
        return {
            name: _values(parameters[:, self.layout.slices[name]].reshape(len(parameters), *block.shape), block)
            for name, block in self.blocks.items()
        }

    def solution(self, parameters: Floats) -> dict[str, Any]:
        """One row as Python values and new arrays."""
        solution: dict[str, Any] = {}
        for name, block in self.blocks.items():
            columns = self.layout.slices[name]
            if block.shape:
                solution[name] = _values(parameters[columns], block)
            elif block.kind == "choice":
                choice = block.details[int(parameters.item(columns.start))]
                solution[name] = copy.deepcopy(choice) if isinstance(choice, list | dict | np.ndarray) else choice
            else:
                value = parameters.item(columns.start)
                solution[name] = int(value) if block.kind == "integer" else value
        return solution

    def parameters(self, solution: Any) -> Floats:
        """The inverse of ``solution``."""
        if not isinstance(solution, Mapping):
            raise EvoloomError(
                f"start must give a value for each of {', '.join(self.blocks)} by name; it is {reprlib.repr(solution)}."
            )
        given = {str(name): value for name, value in solution.items()}
        if unknown := [name for name in given if name not in self.blocks]:
            raise EvoloomError(f"start names {unknown[0]}, which is no variable. {nearest(unknown[0], self.blocks)}")
        if missing := [name for name in self.blocks if name not in given]:
            raise EvoloomError(f"start gives no value for {', '.join(missing)}.")
        return np.concatenate([_checked(given[b.name], b, f"start.{b.name}") for b in self.layout.blocks])

    def text(self, parameters: Floats) -> str:
        """The solution in a line."""
        parts = [f"{name}={_brief(value)}" for name, value in self.solution(parameters).items()]
        return ", ".join(parts[:SHOWN] + ["..."] * (len(parts) > SHOWN))


def _values(part: Floats, block: Block) -> Array:
    if block.kind != "choice":
        return part.astype(float if block.kind in ("real", "log") else np.int64)
    choices = block.details
    alike = {type(choice) for choice in choices} in ({str}, {bool}, {int}, {float}, {int, float})
    table: Array = np.array(choices) if alike else np.fromiter(choices, object, len(choices))
    return table[part.astype(np.intp)]


def _checked(value: Any, block: Block, key: str) -> Floats:
    """The ``(block.size,)`` parameters of a value that the user gives."""
    if block.kind == "choice":
        many = block.shape and isinstance(value, list | tuple | np.ndarray)
        value = [_index(item, block.details, key) for item in value] if many else _index(value, block.details, key)
    numbers = read_numbers(value, key)
    if numbers.ndim and len(numbers) != block.size:
        raise EvoloomError(f"{key} must have {block.size} value(s); it has {len(numbers)}.")
    numbers = np.full(block.size, numbers)
    if block.kind == "permutation" and (np.sort(numbers) != np.arange(block.size)).any():
        raise EvoloomError(f"{key} must hold each number from 0 to {block.size - 1} once; it is {_brief(numbers)}.")
    low, high = (np.full(block.size, end) for end in block.limits or (block.low, block.high))
    for at in np.flatnonzero((numbers < low) | (numbers > high) | np.isinf(numbers)):
        where = f"[{at}]" * bool(block.shape)
        raise EvoloomError(f"{key}{where} is {numbers[at]:g}, which is outside its range, {low[at]:g} to {high[at]:g}.")
    if block.kind == "integer" and (numbers % 1).any():
        raise EvoloomError(f"{key} must be whole; it is {reprlib.repr(value)}.")
    return numbers


def _index(value: Any, choices: list[Any], key: str) -> int:
    value = storable(value)
    equal = [at for at, choice in enumerate(choices) if choice is value or storable(choice) == value]
    if not equal:
        raise EvoloomError(f"{key} cannot be {reprlib.repr(value)}. {nearest(str(value), map(str, choices))}")
    return next((at for at in equal if type(choices[at]) is type(value)), equal[0])  # True equals 1


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        shown = [_brief(item) for item in value[:SHOWN].tolist()]
        return f"[{', '.join(shown + [f'... ({len(value):,} in all)'] * (len(value) > SHOWN))}]"
    return f"{value:.6g}" if isinstance(value, float) else str(getattr(value, "__name__", value))
