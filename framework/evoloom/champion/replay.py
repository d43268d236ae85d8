"""Running a champion again, on the very episodes that made it champion."""

from pathlib import Path
from typing import NamedTuple

from evoloom.evaluation.scaling import Trial
from evoloom.running.result import Run
from evoloom.storage.sweep import load_run


class Replay(NamedTuple):
    """A champion's fitness as its run recorded it, and as it is today."""

    recorded: float
    replayed: float

    @property
    def exact(self) -> bool:
        """Whether the two agree to the last bit."""
        return self.recorded == self.replayed


def replay(run: Run | str | Path, gif: str | Path | None = None, *, trust: bool = False) -> Replay:
    """Score the champion of a run, or of a run's folder, again. With ``gif``, also film it into that file."""
    run = loaded(run, trust)
    if gif is not None:
        from evoloom.champion.film import film, save_gif

        save_gif(film(run), Path(gif))
    assembly = run.assembly()
    return Replay(run.best_fitness, measured(run, assembly.experiment.episodes)[assembly.fitness])


def loaded(run: Run | str | Path, trust: bool) -> Run:
    """A run whose plugins are built, and fit its champion."""
    run = run if isinstance(run, Run) else load_run(Path(run).expanduser())
    run.parameters(trust)
    return run


def trial_of(run: Run, episodes: int) -> Trial:
    """The champion's trial, or its first ``episodes`` episodes."""
    return Trial(run.seed, run.champion.generation, False, episodes, run.champion.scaling)


def measured(run: Run, episodes: int) -> dict[str, float]:
    """The champion's measures in that trial."""
    assembly = run.assembly()
    outcome = assembly.score(run.champion.genome[None], run.champion.place, trial_of(run, episodes))
    return dict(zip(assembly.measures, outcome.measures[0].tolist(), strict=True))
