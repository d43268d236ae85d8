"""A graph as parameters: the table ``links``, which the encoding writes and the agent runs from top to bottom.

Its first row counts the links, inputs, outputs and hidden nodes. Each later row is a link: its source, target and
weight, and 1 if it is the last link into that target. Nodes are numbered from 0: inputs, bias, outputs, hidden nodes.
"""

from typing import NamedTuple

import numpy as np

from evoloom import Array, Block, EvoloomError, Floats, Layout, Mismatch

SOURCE, TARGET, WEIGHT, LAST = range(COLUMNS := 4)
LINKS, INPUTS, OUTPUTS, HIDDEN = range(COLUMNS)


class Form(NamedTuple):
    """What all the graphs of a run have in common."""

    inputs: int
    outputs: int
    bias: bool
    recurrent: bool
    most_hidden: int
    most_genes: int


class GraphLayout(Layout):
    """Room for the largest graph. A row of parameters ends with its own graph, so the rest costs no time."""

    def __init__(self, form: Form) -> None:
        super().__init__([Block("links", (1 + form.most_genes, COLUMNS), kind="graph", details=form)])
        self.fixed, self.slices = False, {"links": slice(None)}

    def split(self, parameters: Floats) -> dict[str, Floats]:
        return {"links": parameters.reshape(-1, COLUMNS)}

    def check(self, parameters: Floats) -> None:
        table, form = self.split(parameters)["links"], form_of(self)
        count, inputs, outputs, _ = table[0].astype(int).tolist()
        if (inputs, outputs) != (form.inputs, form.outputs):
            raise EvoloomError(
                f"The graph has {inputs} inputs and {outputs} outputs, and this task needs {form.inputs} and "
                f"{form.outputs}. Start from a run with the same spaces."
            )
        if not form.recurrent and delayed(table).any():
            raise EvoloomError("The graph has loops, and this agent is feedforward. Add agent.recurrent=true.")
        if not form.bias and (table[1 : 1 + count, SOURCE] == inputs).any():
            raise EvoloomError("The graph has biases, and this agent has none. Add agent.bias=true.")


def delayed(table: Floats) -> Array:
    """For each link, whether it carries the last step's value. The outputs are computed last."""
    count, inputs, outputs, hidden = table[0].astype(int).tolist()
    ends = table[1 : 1 + count, [SOURCE, TARGET]]
    order = np.where((ends > inputs) & (ends <= inputs + outputs), ends + outputs + hidden, ends)
    return order[:, 0] >= order[:, 1]


def form_of(layout: Layout) -> Form:
    """The form of a graph's layout, or a refusal of any other."""
    if not isinstance(layout, GraphLayout):
        raise Mismatch("agent=graph (with agent.recurrent=true for memory)", "other parameters")
    form: Form = layout.blocks[0].details
    return form
