"""A knapsack of 20 items, packed by DEAP alone."""

import random

import numpy as np
from deap import algorithms, base, creator, tools

WEIGHTS, VALUES = np.random.default_rng(0).integers(1, 30, (2, 20))


def worth(taken):
    return VALUES @ taken - 10 * max(0, WEIGHTS @ taken - 100)


creator.create("FitnessMax", base.Fitness, weights=(1.0,))
creator.create("Individual", list, fitness=creator.FitnessMax)
toolbox = base.Toolbox()
toolbox.register("individual", tools.initRepeat, creator.Individual, lambda: random.randint(0, 1), 20)
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", lambda taken: (worth(taken),))
toolbox.register("select", tools.selTournament, tournsize=3)
toolbox.register("mate", tools.cxUniform, indpb=0.5)
toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)

random.seed(1)
best = tools.HallOfFame(1)
algorithms.eaSimple(toolbox.population(200), toolbox, cxpb=0.7, mutpb=0.3, ngen=60, halloffame=best, verbose=False)
print(best[0].fitness.values[0], best[0])
