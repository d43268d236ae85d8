"""The two halves of a generation: proposing genomes, and updating the run with their scores."""

import logging
import math
from typing import TYPE_CHECKING, NamedTuple

from deap.tools import Logbook

from evoloom import streams
from evoloom.arrays import Array
from evoloom.errors import EvoloomError
from evoloom.evaluation.scaling import Trial
from evoloom.evolution import history
from evoloom.evolution.assembly import Assembly
from evoloom.evolution.champion import Champion
from evoloom.evolution.progress import Progress
from evoloom.kernels.routines import working_seconds
from evoloom.roles.algorithm import Scores

if TYPE_CHECKING:
    from evoloom.evaluation.evaluator import Outcome

log = logging.getLogger(__name__)


class Proposal(NamedTuple):
    """A generation that waits for its scores."""

    genomes: Array
    trial: Trial
    state: object
    started: float


def begin(assembly: Assembly, seed: int, found_noisy: bool = False) -> Progress:
    """A run before its first generation."""
    problem, start = assembly.problem, assembly.start
    moments = problem.first_moments(seed) if not start or start.scaling is None else problem.moments_of(start.scaling)
    state = assembly.experiment.algorithm.start(assembly.context(seed, found_noisy, start))
    return Progress(seed, state, moments, Logbook(), found_noisy=found_noisy)


class Generations:
    """Takes one run from each ``Progress`` to the next. It scores nothing itself."""

    def __init__(self, assembly: Assembly, progress: Progress) -> None:
        self.assembly, self.algorithm = assembly, assembly.experiment.algorithm
        self.context = assembly.context(progress.seed, progress.found_noisy, assembly.start)
        self.changes = assembly.problem.changes or progress.found_noisy
        self.episodes = assembly.episodes(assembly.experiment.episodes, self.context.noisy)
        self._column, self._rows = assembly.measures.index(assembly.fitness), history.Rows(assembly)
        self._sign = -1.0 if assembly.minimise else 1.0

    def trial(self, progress: Progress, generation: int) -> Trial:
        """The training episodes of a generation, with the input scaling that a run has reached."""
        return Trial(progress.seed, generation, False, self.episodes, self.assembly.problem.scaling(progress.moments))

    def propose(self, past: Progress) -> Proposal:
        """The next generation's genomes."""
        started, context, number = working_seconds(), self.context, past.generations
        context.generation = number
        streams.rewind(context.rng, past.seed, "breeding", number)
        genomes, state = self.algorithm.propose(past.state, context)
        shape: tuple[int, ...] = getattr(genomes, "shape", ())
        if len(shape) != 2 or not shape[0] or (shape[1] != context.genes and context.layout.fixed):
            raise EvoloomError(
                f"{self.assembly.experiment.name('algorithm')}.ask must give an array of one or more rows of "
                f"{context.genes} genes; it gives {shape or type(genomes).__name__}."
            )
        if not number and context.start is not None and shape[1] == len(context.start):
            genomes = genomes.copy()
            genomes[0] = context.start
        return Proposal(genomes, self.trial(past, number), state, started)

    def update(self, past: Progress, proposal: Proposal, outcome: "Outcome", idle: float = 0.0) -> Progress:
        """The run after a generation whose genomes have been scored. It has waited ``idle`` seconds for other runs."""
        assembly, context, genomes, number = self.assembly, self.context, proposal.genomes, past.generations
        if outcome.raised:
            _announce(past, outcome, len(genomes))
        measures = outcome.measures
        measured = measures[:, self._column]
        mean, spread, invalid = history.summarised(measured)
        if invalid or context.constraints:
            scores = context.scores(measures)
        else:
            scores = Scores(-measured if assembly.minimise else measured, measures)
        inherited = (
            assembly.experiment.encoding.encode(outcome.learned, assembly.layout) if context.lamarckian else genomes
        )
        state = self.algorithm.tell(proposal.state, inherited, scores, context)

        best, champion, latest = int(scores.fitness.argmax()), past.champion, None
        top, merit = float(measured[best]), float(scores.fitness[best])
        displaces = past.validation.measures is None and self._displaces(merit, champion)
        if displaces or (assembly.problem.has_exam and merit > -math.inf):
            scaling = proposal.trial.scaling
            found = Champion(genomes[best].copy(), top, measures[best].copy(), number, best, scaling, len(genomes))
            champion, latest = found if displaces else champion, found if assembly.problem.has_exam else None
        evaluations = past.evaluations + len(genomes)
        steps = past.steps + outcome.steps if assembly.problem.horizon else 0
        record = champion.fitness if champion else math.nan
        validated = past.validation.fitness if context.noisy else record
        values = [number + 1, evaluations, record, mean, top, invalid, steps, validated, spread]
        row = self._rows.row(values, measures[best], genomes, best)
        if columns := self.algorithm.columns(state, context):
            history.add_columns(row, columns, "algorithm")
        past.logbook.append(row)
        return Progress(
            past.seed,
            state,
            assembly.problem.moments_after(past.moments, outcome),
            past.logbook,
            champion,
            number + 1,
            evaluations,
            past.invalid + invalid,
            steps,
            past.seconds + working_seconds() - proposal.started - idle,
            latest,
            genomes,
            scores,
            past.validation,
            past.raised + outcome.raised,
            past.traceback or outcome.traceback,
            past.found_noisy,
            past.repeatable,
            past.code,
            past.versions,
        )

    def merit(self, champion: Champion) -> float:
        """A champion's score as the algorithm sees it."""
        if self.context.constraints:
            return float(self.context.scores(champion.measures[None]).fitness[0])
        return self._sign * champion.fitness

    def reaches(self, merit: float, target: float | None) -> bool:
        """Whether a score, as the algorithm sees it, is as good as ``stop.fitness``."""
        return target is not None and merit >= self._sign * target

    def _displaces(self, merit: float, champion: Champion | None) -> bool:
        record = -math.inf if champion is None or self.changes else self.merit(champion)
        # Where scores are noisy, an early individual can reach the ceiling by luck. A later equal is more evolved.
        return merit > record or (self.context.noisy and merit == record > -math.inf)


def _announce(past: Progress, outcome: "Outcome", count: int) -> None:
    """Show a run's first failed evaluation, and end a run in which nothing works."""
    if not past.generations and outcome.raised >= count:
        raise EvoloomError(f"All {count:,} evaluations of the first generation failed. The first:\n{outcome.traceback}")
    if not past.raised:
        log.warning("An evaluation failed. It ranks last, and the run goes on.\n%s", outcome.traceback.rstrip())
