"""Unemi's lives in jitted, vmapped JAX, in float32. It makes the rollouts alone: nothing evolves."""

import jax
import jax.numpy as jnp
import numpy as np

LIFE, POPULATION = 4000, 100
WALLS = {(1, 2), (2, 2), (3, 2), (4, 5), (0, 7), (1, 7), (2, 7)}
START, GOAL = 18, 8
TARGETS = [[(r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)] for r in range(6) for c in range(9)]
LEGAL = np.array([[0 <= r < 6 and 0 <= c < 9 and (r, c) not in WALLS for r, c in cell] for cell in TARGETS])
NEXT = jnp.array([[9 * r + c for r, c in cell] for cell in TARGETS])


def life(table, traits, draws):
    """Illegal actions hold a vast negative value, which spares the mask."""
    alpha0, alpha1, beta0, beta1, gamma = traits

    def step(carry, now):
        (q, cell, row, arrivals), (age, draw) = carry, now
        weights = jnp.exp((alpha0 + (alpha1 - alpha0) * age + 1e-9) * (row - row.max()))
        first, second, third = weights[0], weights[0] + weights[1], weights[0] + weights[1] + weights[2]
        threshold = draw * (third + weights[3])
        action = sum((edge <= threshold).astype(int) for edge in (first, second, third))
        there = NEXT[cell, action]
        arrived = there == GOAL
        change = (beta0 + (beta1 - beta0) * age) * (arrived + gamma * q[there].max() - row[action])
        q = q.at[cell, action].add(change, mode="promise_in_bounds")
        cell = jnp.where(arrived, START, there)
        return (q, cell, q[cell], arrivals + (arrived & (age >= 0.5))), None

    q = jnp.where(LEGAL, table, -1e30)
    return jax.lax.scan(step, (q, START, q[START], 0), (jnp.linspace(0, 1, LIFE), draws))[0][3]


@jax.jit
def generation(key):
    tables, traits, draws = jax.random.split(key, 3)
    return jax.vmap(life, (0, 0, 1))(
        jax.random.uniform(tables, (POPULATION, 54, 4)),
        jax.random.uniform(traits, (POPULATION, 5)) * jnp.array([63.75, 63.75, 1, 1, 1]),
        jax.random.uniform(draws, (LIFE, POPULATION)),
    )


def run(seed, generations):
    """The most arrivals of any life, and the steps made."""
    keys = jax.random.split(jax.random.key(seed, impl="rbg"), generations)
    return int(max(np.max(generation(key)) for key in keys)), generations * POPULATION * LIFE
