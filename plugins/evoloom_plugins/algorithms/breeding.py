"""Crossover and mutation that suit every encoding, for algorithms whose own idea lies in selection."""

from evoloom import Array, Context


def default_rate(context: Context) -> float:
    """One mutation a genome on average. A lone gene must be able to stay as it is."""
    return 1 / max(context.layout.size, 2)


def breed(parents: Array, crossover_rate: float, mutation_rate: float | None, context: Context) -> Array:
    """Turn parents that come in random order into their children, in place, by uniform crossover and mutation."""
    pairs = context.rng.binomial(len(parents) // 2, crossover_rate)
    context.toolbox.mate(parents[:pairs], parents[pairs : 2 * pairs])
    rate = default_rate(context) if mutation_rate is None else mutation_rate
    return context.clip(context.toolbox.mutate(parents, rate))
