"""The tables of ``docs/defaults.md``. They count episodes and not seconds, so they need no quiet machine.

python tests/benchmarks/defaults.py compare
python tests/benchmarks/defaults.py tasks [ID ...] [--seeds 0 1 2]
python tests/benchmarks/defaults.py experiments [NAME ...] [--seeds 0 1 2]
"""

import argparse
import dataclasses
import statistics
import sys

import gymnasium

import evoloom
from evoloom_plugins.environments.gymnasium import Gymnasium

TASKS = {
    "CartPole-v1": 475,
    "Acrobot-v1": -100,
    "MountainCarContinuous-v0": 90,
    "Pendulum-v1": -200,
    "LunarLander-v3": 200,
    "MountainCar-v0": -110,
    "InvertedPendulum-v5": 950,
    "LunarLanderContinuous-v3": 200,
    "Reacher-v5": -3.75,
    "FrozenLake-v1": 0.7,
}
EXPERIMENTS = {
    "cartpole": 475,
    "pendulum": -200,
    "mountain_car": -110,
    "lunar_lander": 200,
    "frozen_lake": 45,
    "mujoco": 325,
    "hopper": 3000,
    "half_cheetah": 3400,
}
COMPILED = {"cartpole": 475, "pendulum": -200, "mountain_car": -110, "mountain_car environment.continuous=true": 90}
CHANGES = (
    "",
    "agent.weight_range=1",
    "agent.hidden=0",
    "algorithm.covariance=full",
    "algorithm=openai_es",
    "algorithm=elitist_ga",
    "episodes=8 stop.evaluations=1750",
    "stop.evaluations=3500",
    "validation=0",
)


class Counted(gymnasium.Wrapper):
    """Counts every episode that is begun, whatever it is for."""

    episodes = 0

    def reset(self, **options):
        Counted.episodes += 1
        return super().reset(**options)


def runs(line, seeds):
    """Each run, and its episodes but for the held-out ones. Those of a compiled task are not counted."""
    (point,) = evoloom.compose(*line.split())
    if isinstance(point.environment, Gymnasium):
        point.environment.wrappers = [Counted]
    for seed in seeds:
        Counted.episodes = 0
        yield evoloom.run(dataclasses.replace(point, seed=seed)), max(Counted.episodes - point.heldout_episodes, 0)


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def compare(seeds):
    """For each change to the defaults: the runs that reach the mark, and the median held-out return."""
    for change in CHANGES:
        cells = []
        for task, mark in COMPILED.items():
            scores = [run.heldout_fitness for run, _ in runs(f"environment={task} {change}", seeds)]
            cells.append(f"{sum(score >= mark for score in scores)} ({statistics.median(scores):.0f})")
        row(f"`{change}`" if change else "none", *cells)


def report(name, line, mark, seeds):
    """Each seed's held-out return, the runs that reach the mark, and the most episodes that a run took."""
    scores, most = [], 0
    for run, episodes in runs(line, seeds):
        scores, most = [*scores, run.heldout["return"]], max(most, episodes)
        print(f"{name}, seed {run.seed}: {scores[-1]:.2f}", file=sys.stderr)
    reached = f"{sum(score >= mark for score in scores)} of {len(scores)}"
    row(f"`{name}`", mark, ", ".join(f"{score:.4g}" for score in scores), reached, f"{most:,}" if most else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", choices=["compare", "tasks", "experiments"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", nargs="+", type=int)
    given = parser.parse_args()
    if given.table == "compare":
        compare(given.seeds or range(2000, 2010))
        return
    marks, key = (
        (TASKS, "environment=gymnasium environment.id") if given.table == "tasks" else (EXPERIMENTS, "experiment")
    )
    for name in given.names or marks:
        report(name, f"{key}={name}", marks[name], given.seeds or range(5))


if __name__ == "__main__":
    main()
