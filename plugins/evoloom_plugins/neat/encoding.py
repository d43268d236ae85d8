"""NEAT's genomes, under any algorithm that varies with the toolbox. ``genes.py`` says what a row holds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evoloom import Array, EvoloomError, Floats, GenomeEncoding, Layout, setting
from evoloom_plugins.neat import genes, variation
from evoloom_plugins.neat.genes import FIRST_OUTPUT, NODES
from evoloom_plugins.neat.layout import COLUMNS, SOURCE, TARGET, WEIGHT, Form, form_of


@dataclass
class GraphGenes(GenomeEncoding):
    """Connections with innovation numbers. A graph starts with no hidden node, and grows by mutation."""

    add_node: float = setting(0.1, "The chance that a mutation splits a connection.", at_least=0, at_most=1)
    add_connection: float = setting(0.5, "The chance that a mutation adds a connection.", at_least=0, at_most=1)
    weights: float = setting(0.8, "The chance that a mutation changes the weights.", at_least=0, at_most=1)
    replace: float = setting(0.6, "The weights that are then drawn anew, on average.", at_least=0, at_most=1e6)
    step: float = setting(3.0, "The most by which each of the others moves.", at_least=0, at_most=1e6)
    weight_range: float = setting(2.0, "New weights are within plus and minus this.", above=0, at_most=1e6)

    def prefers(self) -> dict[str, Any]:
        return {"agent": "graph", "algorithm": "neat"}

    def sample_genomes(self, count: int, layout: Layout, rng: np.random.Generator) -> Array:
        form = form_of(layout)
        targets = FIRST_OUTPUT + np.arange(form.outputs)
        numbers = (targets[:, None] * NODES + np.arange(form.inputs + form.bias)).ravel()
        genomes = np.zeros((count, 2 * form.most_genes))
        genomes[:, : 2 * len(numbers) : 2] = numbers
        genomes[:, 1 : 2 * len(numbers) : 2] = rng.uniform(-1, 1, (count, len(numbers))) * self.weight_range
        return genomes

    def mutate_genomes(self, genomes: Array, rate: float, layout: Layout, rng: np.random.Generator) -> None:
        """Mutate a graph with the chance ``rate`` times the width of a row."""
        rates = variation.Rates(*(float(getattr(self, name)) for name in variation.Rates._fields))
        chance = float(rate * genomes.shape[1])
        variation.mutate(genomes, chance, form_of(layout), rates, _node_list(genomes), _key(rng))

    def cross_genomes(self, mothers: Array, fathers: Array, layout: Layout, rng: np.random.Generator) -> None:
        variation.cross(mothers, fathers, _key(rng))

    def decode(self, genomes: Array, layout: Layout) -> Floats:
        form, most = form_of(layout), genes.longest(genomes)
        tables = np.zeros((len(genomes), COLUMNS * (1 + most)))
        links, hidden = genes.write_links(genomes, form, _node_list(genomes), tables)
        _check_size(most, hidden, form)
        return tables[:, : COLUMNS * (1 + links)]

    def encode(self, parameters: Floats, layout: Layout) -> Array:
        form = form_of(layout)
        genomes = np.zeros((len(parameters), 2 * form.most_genes))
        for genome, row in zip(genomes, parameters, strict=True):
            layout.check(row)
            pairs = _genes(layout.split(row)["links"], form)
            genome[: pairs.size] = pairs.ravel()
        return genomes


def _key(rng: np.random.Generator) -> np.uint64:
    return np.uint64(rng.bit_generator.random_raw())


def _node_list(genomes: Array) -> Array:
    return np.empty(genomes.shape[1] // 2, np.int64)


def _check_size(count: int, hidden: int, form: Form) -> None:
    if count > form.most_genes or hidden > form.most_hidden:
        raise EvoloomError(
            f"A graph has {hidden:,} hidden nodes and {count:,} connections, which is more than this agent takes. "
            "Raise agent.nodes and agent.connections."
        )


def _genes(table: Floats, form: Form) -> Floats:
    """The ``(genes, 2)`` genome of a table of links. Its hidden nodes get new numbers, in the same order."""
    count, inputs, outputs, hidden = table[0].astype(int).tolist()
    _check_size(count, hidden, form)
    inner = inputs + (FIRST_OUTPUT - inputs) // (hidden + 1) * np.arange(1, hidden + 1)
    nodes = np.concatenate([np.arange(inputs + 1), FIRST_OUTPUT + np.arange(outputs), inner])
    links = table[1 : 1 + count]
    if not np.isin(links[:, [SOURCE, TARGET]], np.arange(len(nodes))).all() or (links[:, TARGET] <= inputs).any():
        raise EvoloomError("These parameters are no table of a graph's links. Start from a run of agent=graph.")
    sources, targets = nodes[links[:, [SOURCE, TARGET]].astype(int)].T
    unfed = np.setdiff1d(inner, targets)  # a disabled gene keeps such a node
    numbers = np.concatenate([targets * NODES + sources, -unfed * NODES])
    _check_size(len(numbers), hidden, form)
    weights = np.concatenate([links[:, WEIGHT], np.zeros(len(unfed))])
    pairs: Floats = np.column_stack([numbers, weights])[np.abs(numbers).argsort()]
    return pairs
