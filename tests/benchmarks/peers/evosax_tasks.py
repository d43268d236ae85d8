"""OpenAI-ES from evosax on gymnax's tasks, jitted end to end, in float32."""

import functools

import gymnax
import jax
import jax.numpy as jnp
import optax
from evosax.algorithms import Open_ES

HIDDEN = 16
BATCH = 64  # episodes side by side; a population of 4,096 in one batch is 2 to 30 times slower


@functools.cache
def compiled(task, population, generations):
    env, params = gymnax.make(task)
    inputs, space = env.observation_space(params).shape[0], env.action_space(params)
    outputs = getattr(space, "n", 1)
    shapes = {"w1": (inputs, HIDDEN), "b1": (HIDDEN,), "w2": (outputs, HIDDEN), "b2": (outputs,)}
    zeros = {name: jnp.zeros(shape) for name, shape in shapes.items()}
    strategy = Open_ES(population, zeros, optimizer=optax.adam(0.1), std_schedule=optax.constant_schedule(0.5))

    def act(net, observation):
        units = jnp.tanh(sum((net["w1"][at] * observation[at] for at in range(inputs)), net["b1"]))
        output = (net["w2"] * units).sum(axis=1) + net["b2"]
        return output.argmax() if outputs > 1 else space.high * jnp.tanh(output[0])

    def episodes(nets, key):
        """``step_env`` skips the automatic reset, and the loop ends once every episode has."""

        def step(carry):
            observation, state, alive, total, steps = carry
            advance = jax.vmap(lambda net, seen, state: env.step_env(key, state, act(net, seen), params))
            observation, state, reward, done, _ = advance(nets, observation, state)
            return observation, state, alive & ~done, total + reward * alive, steps + alive.sum()

        first = jax.vmap(lambda _: env.reset_env(key, params))(jnp.zeros(BATCH))
        start = *first, jnp.ones(BATCH, bool), jnp.zeros(BATCH), 0
        return jax.lax.while_loop(lambda carry: carry[2].any(), step, start)[3:]

    def generation(state, key):
        asking, living, telling = jax.random.split(key, 3)
        nets, state = strategy.ask(asking, state, strategy.default_params)
        batches = jax.tree.map(lambda part: part.reshape(-1, BATCH, *part.shape[1:]), nets)
        returns, steps = jax.lax.map(lambda batch: episodes(batch, living), batches)
        returns = returns.ravel()
        return strategy.tell(telling, nets, -returns, state, strategy.default_params)[0], (returns.max(), steps)

    @jax.jit
    def evolve(key):
        state = strategy.init(key, zeros, strategy.default_params)
        best, steps = jax.lax.scan(generation, state, jax.random.split(key, generations))[1]
        return best[-1], steps.sum()

    return evolve


def run(seed, task, population, generations):
    """The best return of the last generation, and the steps made before episodes ended."""
    best, steps = compiled(task, population, generations)(jax.random.key(seed, impl="rbg"))
    return float(best), int(steps)
