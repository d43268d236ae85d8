import dataclasses
import signal

import pytest

import evoloom
from evoloom.evaluation.compiled import CompiledEvaluator
from evoloom.evolution import sharing
from evoloom.evolution.assembly import Assembly
from evoloom.evolution.processes import Interrupted
from evoloom.experiment.options import Launch
from evoloom.launching.job import execute
from evoloom.launching.plan import Plan
from evoloom.storage import checkpoint
from support import bits, experiment

SMALL = "algorithm.population=10 stop.generations=12"


@pytest.fixture
def shared(monkeypatch):
    """How many runs shared each evaluation."""
    counts, evaluate = [], CompiledEvaluator.evaluate_together

    def counted(*args):
        counts.append(len(outcomes := evaluate(*args)))
        return outcomes

    monkeypatch.setattr(CompiledEvaluator, "evaluate_together", counted)
    return counts


def side_by_side(point, out, runs, callbacks=()):
    planned = Plan([(point, Launch(out=str(out), runs=runs))]).runs()
    return execute([run.job for run in planned], planned[0].point.assembly, callbacks)


def assert_as_alone(point, out, runs):
    alone = [evoloom.run(dataclasses.replace(point, seed=seed)) for seed in range(runs)]
    assert [bits(run) for run in sorted(evoloom.load_sweep(out), key=lambda run: run.seed)] == list(map(bits, alone))


class Halt(evoloom.Callback):
    def __init__(self, error, seed):
        self.error, self.seed = error, seed

    def on_generation(self, progress):
        if (progress.seed, progress.generations) == (self.seed, 5):
            raise self.error


@pytest.mark.parametrize(
    "line",
    [
        SMALL,
        f"{SMALL} environment.start_noise=0.1 episodes=2 validation=0.5",  # each run has its own episodes
        f"{SMALL} stop.fitness=0.2 stop.generations=40",  # runs end at different times
        f"experiment=maze {SMALL} environment.change_every=0 environment.life=300 agent.lamarckian=true",  # own draws
    ],
)
def test_runs_that_share_batches_get_the_bits_that_they_get_alone(line, shared, tmp_path):
    point = experiment(line)
    assert sharing.most_sharing(Assembly(point)) >= 5
    side_by_side(point, tmp_path, 5)
    assert max(shared) >= 4
    assert_as_alone(point, tmp_path, 5)


def test_a_sweep_of_shared_runs_has_the_same_bits(tmp_path):
    evoloom.sweep([experiment(SMALL)], out=tmp_path, runs=7, workers=1)
    assert_as_alone(experiment(SMALL), tmp_path, 7)


def test_an_interruption_saves_every_run_and_those_in_different_worlds_go_on_apart(shared, tmp_path):
    point = experiment(f"{SMALL} environment.start_noise=0.1 environment.final_noise=0.5")
    with pytest.raises(Interrupted):
        side_by_side(point, tmp_path, 3, [Halt(Interrupted(signal.SIGTERM), 1)])
    assert [checkpoint.load(path).generations for path in sorted(tmp_path.glob("*/seed-*"))] == [5, 5, 4]
    shared.clear()
    side_by_side(point, tmp_path, 3)
    assert set(shared) == {0}
    assert_as_alone(point, tmp_path, 3)


def test_one_runs_failure_harms_no_other(tmp_path):
    endings = side_by_side(experiment(SMALL), tmp_path, 3, [Halt(ValueError("no"), 1)])
    assert [ending.failure for ending in endings] == [None, "ValueError: no", None]


def test_a_run_is_charged_only_its_share_of_the_time(monkeypatch, tmp_path):
    clock, live = [0.0], CompiledEvaluator.live

    def slow(*args):
        clock[0] += 12.0
        return live(*args)

    monkeypatch.setattr(CompiledEvaluator, "live", slow)
    monkeypatch.setattr("time.perf_counter", lambda: clock[0])
    side_by_side(experiment(SMALL), tmp_path, 4)
    assert [run.seconds for run in evoloom.load_sweep(tmp_path)] == pytest.approx([12 + 11 * 3] * 4)


@pytest.mark.parametrize(
    "line",
    [
        "algorithm.population=48",  # its lanes are full
        "experiment=maze algorithm.population=10",  # each seed has its own mazes
        "environment=cartpole algorithm.population=10",  # and here its own scaling
        "environment=function algorithm.population=10",
    ],
)
def test_runs_that_would_gain_nothing_stay_apart(line):
    assert sharing.most_sharing(Assembly(experiment(line))) == 1
