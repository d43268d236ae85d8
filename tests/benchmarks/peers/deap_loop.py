"""Okada's GA run as it is usually written: DEAP's operators on lists, and Gymnasium's Acrobot."""

import random

import numpy as np
from deap import base, tools
from gymnasium.envs.classic_control import AcrobotEnv

STEPS = 200
BOUNDS = np.array([1, 1, 1, 1, 4 * np.pi, 9 * np.pi])


class Fitness(base.Fitness):
    weights = (1.0,)


class Individual(list):
    def __init__(self, genes):
        super().__init__(genes)
        self.fitness = Fitness()


def evaluate(individual, env, hidden):
    weights = 2.0 * np.array(individual) - 1
    w1, b1, w2, b2 = np.split(weights, [6 * hidden, 7 * hidden, 8 * hidden])
    w1, total = w1.reshape(hidden, 6), 0.0
    observation, _ = env.reset(options={"low": 0.0, "high": 0.0})
    for _ in range(STEPS):
        env.AVAIL_TORQUE = np.tanh(w2 @ np.tanh(w1 @ (observation / BOUNDS) + b1) + b2)  # a continuous torque
        observation = env.step(0)[0]
        total += (2 - np.cos(env.state[0]) - np.cos(env.state[0] + env.state[1])) / 4
    return (total / STEPS,)


def run(seed, hidden, population, evaluations):
    """The best fitness, and the steps made."""
    random.seed(seed)
    env, genes, elites = AcrobotEnv(), 8 * hidden + 1, tools.HallOfFame(population // 5)
    individuals = [Individual(random.choices((0, 1), k=genes)) for _ in range(population)]
    for _ in range(evaluations // population):
        for individual in individuals:
            individual.fitness.values = evaluate(individual, env, hidden)
        elites.update(individuals)
        individuals = [Individual(parent) for parent in tools.selRandom([*elites, *individuals], population)]
        for mother, father in zip(individuals[::2], individuals[1::2], strict=True):
            tools.cxUniform(mother, father, 0.5)
        for child in individuals:
            tools.mutFlipBit(child, 1 / genes)
    return elites[0].fitness.values[0], evaluations * STEPS
