"""The same knapsack and the same operators, in evoloom."""

import numpy as np

import evoloom
from evoloom_plugins.algorithms.deap_ga import DeapGA
from evoloom_plugins.encodings.sign import Sign
from evoloom_plugins.environments.function import Function

WEIGHTS, VALUES = np.random.default_rng(0).integers(1, 30, (2, 20))


def worth(taken):
    return VALUES @ taken - 10 * max(0, WEIGHTS @ taken - 100)


algorithm = DeapGA(
    population=200,
    select="selTournament",
    select_args={"tournsize": 3},
    mate="cxUniform",
    mate_args={"indpb": 0.5},
    mutate="mutFlipBit",
    mutate_args={"indpb": 0.1},
    cxpb=0.7,
    mutpb=0.3,
)
experiment = evoloom.Experiment(
    environment=Function(worth, size=20, low=0, high=1),
    encoding=Sign(),  # two alleles, which decode to low and high
    algorithm=algorithm,
    stop=evoloom.Stop(generations=61),
    seed=1,
)
run = evoloom.run(experiment)
print(run.best_fitness, run.blocks["x"].astype(int).tolist())
