"""OpenAI-ES from evosax on gymnax's tasks, jitted end to end, in float32.

An agent is its parameters' shapes, its state at birth and its step, as evoloom's agent of that name has by default.
"""

import functools
import math

import gymnax
import jax
import jax.numpy as jnp
import optax
from evosax.algorithms import Open_ES

BATCH = 64  # episodes side by side; a population of 4,096 in one batch is 2 to 30 times slower


def weighted(weights, values, total):
    """A sum of rows fuses with its neighbours, where ``values @ weights`` would be a call of its own."""
    return sum((weights[at] * values[at] for at in range(len(values))), total)


def mlp(inputs, outputs, units=16):
    def step(net, state, observation):
        hidden = jnp.tanh(weighted(net["w1"], observation, net["b1"]))
        return (net["w2"] * hidden).sum(axis=1) + net["b2"], state

    return {"w1": (inputs, units), "b1": (units,), "w2": (outputs, units), "b2": (outputs,)}, lambda net: (), step


def rnn(inputs, outputs, units=8):
    def step(net, hidden, observation):
        hidden = jnp.tanh(weighted(net["u"], hidden, weighted(net["w1"], observation, net["b1"])))
        return (net["w2"] * hidden).sum(axis=1) + net["b2"], hidden

    return mlp(inputs, outputs, units)[0] | {"u": (units, units)}, lambda net: jnp.zeros(units), step


def plastic(inputs, outputs, units=8):
    def birth(net):
        rule, (trace, rate, forgetting) = net["rule"].clip(-1, 1), net["pace"].clip(-1, 1)
        constants = rule, (trace + 1) / 2, 10 ** (2 * rate - 2), 1 - 10 ** (2 * forgetting - 4)
        return net["w1"], net["w2"], 0 * net["w1"], 0 * net["w2"], constants

    def step(net, state, observation):
        w1, w2, e1, e2, ((a, b, c, d), trace, rate, kept) = state
        hidden = jnp.tanh(weighted(w1, observation, net["b1"]))
        output = (w2 * hidden).sum(axis=1) + net["b2"]
        post = jax.nn.one_hot(output.argmax(), outputs) if outputs > 1 else jnp.tanh(output)
        change = rate * jnp.tanh((net["modulator"] * hidden).sum() + net["baseline"])
        e1 = trace * e1 + (a * hidden + b) * observation[:, None] + (c * hidden + d)
        e2 = trace * e2 + (a * post + b)[:, None] * hidden + (c * post + d)[:, None]
        w1, w2 = ((kept * w + change * e).clip(-5, 5) for w, e in ((w1, e1), (w2, e2)))
        return output, (w1, w2, e1, e2, state[-1])

    rule = {"modulator": (units,), "baseline": (), "rule": (4,), "pace": (3,)}
    return mlp(inputs, outputs, units)[0] | rule, birth, step


AGENTS = {"mlp": mlp, "rnn": rnn, "plastic": plastic}


@functools.cache
def compiled(task, agent, population, generations, axis):
    """Individuals lie along ``axis`` of every array, the first or the last."""
    env, params = gymnax.make(task)
    inputs, space = math.prod(env.observation_space(params).shape), env.action_space(params)
    outputs = getattr(space, "n", 1)
    shapes, birth, think = AGENTS[agent](inputs, outputs)
    zeros = {name: jnp.zeros(shape) for name, shape in shapes.items()}
    strategy = Open_ES(population, zeros, optimizer=optax.adam(0.1), std_schedule=optax.constant_schedule(0.5))
    each = functools.partial(jax.vmap, in_axes=axis, out_axes=axis)

    def episodes(nets, key):
        """``step_env`` skips the automatic reset, and the loop ends once every episode has."""

        def advance(net, memory, observation, state):
            output, memory = think(net, memory, observation)
            action = output.argmax() if outputs > 1 else space.high * jnp.tanh(output[0])
            return memory, *env.step_env(key, state, action, params)[:4]

        def step(carry):
            *lives, alive, total, steps = carry
            *lives, reward, done = each(advance)(nets, *lives)
            return *lives, alive & ~done, total + reward * alive, steps + alive.sum()

        nets = jax.tree.map(lambda part: jnp.moveaxis(part, 0, axis), nets)
        first = each(lambda net: (birth(net), *env.reset_env(key, params)))(nets)
        start = *first, jnp.ones(BATCH, bool), jnp.zeros(BATCH), 0
        return jax.lax.while_loop(lambda carry: carry[3].any(), step, start)[4:]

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


def run(seed, task, agent, population, generations, axis):
    """The best return of the last generation, and the steps made before episodes ended."""
    best, steps = compiled(task, agent, population, generations, axis)(jax.random.key(seed, impl="rbg"))
    return float(best), int(steps)
