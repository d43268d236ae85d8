"""Okada's GA run in JAX, jitted end to end, in float32 with gymnax's integrator.

As a script, it makes one run of 128 units and 50 individuals and prints the best fitness.
"""

import functools

import jax
import jax.numpy as jnp
from gymnax.environments.classic_control import acrobot

STEPS, EVALUATIONS = 200, 10_000
PARAMS = acrobot.EnvParams()
SPEEDS = jnp.array([[4 * jnp.pi], [9 * jnp.pi]])


def heights(control, count):
    """The mean heights of ``count`` Acrobots, which lie along the last axis of the state."""

    def step(carry, _):
        state, cos, sin, total = carry
        torque = control((cos[0], sin[0], cos[1], sin[1], *(state[2:] / SPEEDS)))
        moved = jax.vmap(acrobot.rk4, (1, None), 1)(jnp.vstack([state, torque]), PARAMS)
        angles = moved[:2] - 2 * jnp.pi * jnp.round(moved[:2] / (2 * jnp.pi))
        cos, sin = jnp.cos(angles), jnp.sin(angles)
        height = (2 - cos[0] - cos[0] * cos[1] + sin[0] * sin[1]) / 4
        return (jnp.vstack([angles, moved[2:4].clip(-SPEEDS, SPEEDS)]), cos, sin, total + height), None

    zeros = jnp.zeros((4, count))
    return jax.lax.scan(step, (zeros, zeros[:2] + 1, zeros[:2], zeros[0]), length=STEPS)[0][3] / STEPS


def fitness(genomes, hidden):
    """Individuals are the first axis of the weights, which is the faster layout of those tried."""
    w1 = genomes[:, : 6 * hidden].reshape(-1, 6, hidden).transpose(1, 0, 2)
    b1, w2, b2 = genomes[:, 6 * hidden : 7 * hidden], genomes[:, 7 * hidden : -1], genomes[:, -1]

    def control(inputs):
        units = jnp.tanh(sum((w * x[:, None] for w, x in zip(w1, inputs, strict=True)), b1))
        return jnp.tanh((units * w2).sum(axis=1) + b2)

    return heights(control, len(genomes))


@jax.jit
def deep_fitness(key):
    """One network of two layers of 256 units at a time, so that its weights stay in cache. Nothing evolves."""
    layers = [jax.random.rademacher(key, shape, jnp.float32) for shape in ((7, 256), (257, 256), (257, 1))]

    def control(inputs):
        values = jnp.concatenate(inputs)
        for layer in layers:
            values = jnp.tanh(jnp.append(values, 1.0) @ layer)
        return values

    return heights(control, 1)


def run_deep(seed, evaluations):
    """The best fitness, and the steps made."""
    keys = jax.random.split(jax.random.key(seed, impl="rbg"), evaluations)
    return max(float(deep_fitness(key)[0]) for key in keys), evaluations * STEPS


@functools.partial(jax.jit, static_argnums=(1, 2))
def evolve(key, hidden, population):
    genes, kept, pairs = 8 * hidden + 1, population // 5, population // 2

    def generation(carry, key):
        genomes, elites, elite_fitness = carry
        scores, pool = jnp.concatenate([fitness(genomes, hidden), elite_fitness]), jnp.vstack([genomes, elites])
        elite_fitness, best = jax.lax.top_k(scores, kept)
        picking, varying = jax.random.split(key)
        parents = jnp.vstack([pool[best], genomes])[jax.random.randint(picking, (2, pairs), 0, kept + population)]
        draws = jax.random.bits(varying, (2, pairs, genes))
        children = jnp.where(draws[0] & 1, parents, parents[::-1])
        children = jnp.where(draws < 2**32 // genes, -children, children).reshape(population, genes)
        return (children, pool[best], elite_fitness), None

    first = jax.random.rademacher(key, (population, genes), jnp.float32)
    start = first, first[:kept], jnp.full(kept, -jnp.inf)
    return jax.lax.scan(generation, start, jax.random.split(key, EVALUATIONS // population))[0][2][0]


def run(seed, hidden, population):
    """The best fitness, and the steps made."""
    return float(evolve(jax.random.key(seed, impl="rbg"), hidden, population)), EVALUATIONS * STEPS


if __name__ == "__main__":
    print(run(0, 128, 50)[0])
