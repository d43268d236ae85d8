"""A graph as a picture: inputs on the left, outputs on the right, and hidden nodes by their depth between them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from evoloom import Array, Floats
from evoloom_plugins.neat.layout import SOURCE, TARGET, WEIGHT, delayed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LINKS = 300  # the strongest are drawn
MOST_LABELS = 24  # in one column
LEGIBLE = 10  # points across a hidden node, from which it shows its number in the table of links


def draw_graph(table: Floats, axes: "Axes") -> None:
    """Draw a table of links, as ``layout`` describes it."""
    count, inputs, outputs, hidden = table[0].astype(int).tolist()
    links, first_hidden = table[1 : 1 + count], inputs + 1 + outputs
    pairs = links[:, [SOURCE, TARGET]].astype(int)
    late, depths = delayed(table), (np.arange(first_hidden + hidden) > inputs).astype(int)
    for source, target in pairs[~late].tolist():
        depths[target] = max(depths[target], depths[source] + 1)
    depths[inputs + 1 : first_hidden] = 1 + depths[first_hidden:].max(initial=0)
    shown = np.union1d(pairs, np.delete(np.arange(first_hidden), inputs))
    points = _points(depths, shown)
    size = float(np.clip(150 / np.bincount(depths[shown]).max(), 2, 13))

    strengths = np.abs(links[:, WEIGHT]) / np.abs(links[:, WEIGHT]).max(initial=1e-300)
    for link in strengths.argsort()[-MOST_LINKS:]:
        (source, target), colour = pairs[link], "C0" if links[link, WEIGHT] > 0 else "C1"
        style = {"color": colour, "linewidth": 0.4 + 2.2 * strengths[link], "linestyle": "--" if late[link] else "-"}
        _link(axes, points[source], points[target], style, size)
    for nodes, face in ((shown[shown < first_hidden], "0.85"), (shown[shown >= first_hidden], "white")):
        axes.plot(*points[nodes].T, "o", markersize=size, color="0.2", markerfacecolor=face, zorder=4)
    names = [*(f"in {at}" for at in range(inputs)), "bias", *(f"out {at}" for at in range(outputs))]
    for node in shown[shown < first_hidden]:
        side, beside = (-1, inputs) if node <= inputs else (1, outputs)
        if beside <= MOST_LABELS:
            place: dict[str, Any] = {"xytext": (side * size, 0), "textcoords": "offset points", "va": "center"}
            axes.annotate(names[node], points[node], ha="right" if side < 0 else "left", **place)
    for node in shown[shown >= first_hidden] if size >= LEGIBLE else ():
        axes.annotate(str(node), points[node], ha="center", va="center_baseline", size=6, zorder=5)
    omitted = f", of which the {MOST_LINKS} strongest are drawn" * (count > MOST_LINKS)
    axes.set(xlim=(-0.2, 1.2), ylim=(0, 1), xticks=[], yticks=[], frame_on=False)
    axes.set_xlabel(
        f"Hidden nodes: {hidden}. Connections: {count}{omitted}.\nBlue is positive, orange negative, dashed delayed."
    )


def _points(depths: Array, shown: Array) -> Floats:
    points = np.zeros((len(depths), 2))
    for depth in np.unique(depths[shown]):
        column = shown[depths[shown] == depth]
        inner = 0 < depth < depths.max()
        shift = (0.25 if depth % 2 else -0.25) * inner  # so that a link that skips a column passes no node
        points[column, 0] = depth / depths.max()
        points[column, 1] = 1 - (np.arange(len(column)) + 0.5 + shift) / len(column)
    return points


def _link(axes: "Axes", start: Floats, end: Floats, style: dict[str, object], size: float) -> None:
    if (start == end).all():
        ring = {"boxstyle": f"circle,pad={0.6 * size}", "fill": False, **style}
        axes.annotate(" ", tuple(start), (0, 0.9 * size), textcoords="offset points", size=1, bbox=ring)
        return
    bend = f"arc3,rad={0.25 if style['linestyle'] == '--' else 0}"
    arrow = {"arrowstyle": "-|>", "connectionstyle": bend, "shrinkA": size / 2, "shrinkB": size / 2 + 1, **style}
    axes.annotate("", tuple(end), tuple(start), arrowprops=arrow)
