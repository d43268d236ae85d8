"""A finished run, whether it was just made or loaded from its folder."""

import dataclasses
import html
import math
import pickle
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evoloom.arrays import Array, Floats
from evoloom.errors import EvoloomError
from evoloom.evolution.champion import Champion
from evoloom.experiment.definition import Experiment
from evoloom.experiment.trust import refuse_named_code
from evoloom.roles.algorithm import Archive

if TYPE_CHECKING:
    from evoloom.evaluation.policy import Policy
    from evoloom.evolution.assembly import Assembly

TRUST = "If you trust this run, add --trust (in Python, trust=True)."
ENDINGS = {"exam": "passing the task's exam", "caller": "the caller"}


@dataclass(kw_only=True, eq=False, repr=False)
class Summary:
    """What ``result.json`` holds. ``docs/run-folders.md`` describes each field."""

    seed: int
    best_fitness: float
    validation_fitness: float = math.nan
    heldout_fitness: float
    evaluations: int
    generations: int
    steps: int
    validation_steps: int = 0
    seconds: float
    invalid: int
    raised: int = 0
    traceback: str = ""
    stopped_by: str
    evaluator: str
    fitness: str
    minimise: bool
    noisy: bool
    repeatable: bool = True
    feasible: bool = True
    measures: dict[str, float]
    heldout: dict[str, float]
    variants: dict[str, dict[str, float]]
    description: dict[str, str] = field(default_factory=dict)
    code: str = ""
    revision: int = 1
    versions: dict[str, str]
    config: dict[str, Any]
    folder: Path | None = None
    source: Any = None
    """The ``Experiment`` itself, if this process has it. Otherwise it is built from ``config``."""

    def __repr__(self) -> str:
        scores = f"{self.fitness} {self.best_fitness:.6g}, held-out {self.heldout_fitness:.6g}"
        scores += "" if self.feasible else ", infeasible"
        return f"<{type(self).__name__}: seed {self.seed}, {scores}, {self.evaluations:,} evaluations>"

    def _repr_html_(self) -> str:
        rows = (
            f"<tr><th>{html.escape(name)}</th><td>{html.escape(text)}</td></tr>" for name, text in self.lines().items()
        )
        return f"<table>{''.join(rows)}</table>" + "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)

    def lines(self) -> dict[str, str]:
        """What the command prints of a run, by label. The score to believe comes first."""
        scores = {"best fitness": f"{self.best_fitness:.6g}", "held-out fitness": f"{self.heldout_fitness:.6g}"}
        if self.noisy:
            validated = {"validation fitness": f"{self.validation_fitness:.6g}"} if self.validation_steps else {}
            scores = {
                "held-out fitness": scores["held-out fitness"],
                **validated,
                "best fitness": scores["best fitness"],
            }
        scores[next(iter(scores))] += f"  ({self.fitness}, {'minimised' if self.minimise else 'maximised'})"
        counts = {"generation": self.generations, "evaluation": self.evaluations, "step": self.steps}
        work = ", ".join(f"{count:,} {name}{'s' * (count > 1)}" for name, count in counts.items() if count)
        return {
            **scores,
            **{f"held-out, {name}": f"{measures[self.fitness]:.6g}" for name, measures in self.variants.items()},
            **self.description,
            "work": f"{work}, {self.seconds:.2f} s ({self.evaluator} evaluator)",
            "stopped by": ENDINGS.get(self.stopped_by, f"stop.{self.stopped_by}"),
            **({"folder": str(self.folder)} if self.folder else {}),
        }

    def __getstate__(self) -> dict[str, Any]:
        from evoloom.evolution.sending import dumps

        return {"pickled": dumps({key: value for key, value in vars(self).items() if key != "_assembly"})}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(pickle.loads(state["pickled"]))

    def record(self) -> dict[str, Any]:
        """The fields that are stored."""
        return {
            item.name: getattr(self, item.name) for item in fields(Summary) if item.name not in ("folder", "source")
        }

    @property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the scores."""
        cause = self.traceback.strip().rpartition("\n")[2]
        said = {
            "The champion's score does not come back when its evaluation is repeated, so the seed does not decide this "
            "run. The task may read a clock, hardware or a generator of its own.": not self.repeatable,
            "No genome met the constraints. The champion is the one that came nearest.": not self.feasible,
            f"{self.raised:,} evaluations failed, and were ranked last. The first: {cause}": self.raised,
        }
        return [note for note, holds in said.items() if holds]


@dataclass(kw_only=True, eq=False, repr=False)
class Run(Summary):
    """A summary with the history and the champion."""

    history: dict[str, Array]
    """An array for each column. ``pandas.DataFrame`` takes it as it is."""
    champion: Champion
    blocks: dict[str, Floats]
    """The champion's decoded parameters."""
    # These two have factories, since a class attribute would hide what `LazyRun` reads.
    archive: Archive | None = field(default_factory=lambda: None)
    known_solution: Any = field(default_factory=lambda: None)

    @property
    def solution(self) -> Any:
        """The champion as the function gets it. For an agent, its blocks by name."""
        if self.config.get("agent"):
            return self.blocks
        if self.known_solution is not None:
            return self.known_solution
        if self.source is None:
            refuse_named_code(self.config, (), "If you trust this run, call run.experiment(trust=True) first.")
        return self.as_solution(self.parameters())

    def as_solution(self, parameters: Floats, trust: bool = False) -> Any:
        """Any ``(size,)`` parameters, such as a row of ``archive.solutions``, as the function gets them."""
        return self.assembly(trust).problem.solution(parameters)

    def experiment(self, trust: bool = False) -> Experiment:
        """The run's experiment. A stored config that names Python code is built only with ``trust``."""
        if self.source is None:
            if not trust:
                refuse_named_code(self.config, (), TRUST)
            self.source = Experiment.from_config(Experiment.upgraded(self.config, trust=True))
        return dataclasses.replace(self.source, seed=self.seed)  # type: ignore[no-any-return]

    def assembly(self, trust: bool = False) -> "Assembly":
        """The run's plugins, joined."""
        from evoloom.evolution.assembly import Assembly

        if "_assembly" not in vars(self):
            self._assembly = Assembly(dataclasses.replace(self.experiment(trust), start=None))
        return self._assembly

    def parameters(self, trust: bool = False) -> Floats:
        """The champion's decoded parameters as one vector."""
        assembly = self.assembly(trust)
        if not assembly.fits(self.champion.genome):
            raise EvoloomError(
                "The installed plugins lay out their parameters differently from this run's. Install its versions."
            )
        vector: Floats = assembly.problem.decode(self.champion.genome[None])[0]
        return vector

    def policy(self, trust: bool = False) -> "Policy":
        """The champion as a function from observations to actions."""
        return self.assembly(trust).problem.policy(self.parameters(trust), self.champion.scaling)
