"""A network as a graph or a matrix."""

from __future__ import annotations

from typing import TYPE_CHECKING

from depnet.drawing import figures
from eda.plots.axes import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from depnet.network.graph import DependencyNetwork


def network(net: DependencyNetwork, *, threshold: float = 0.0, ax: Axes | None = None) -> Axes:
    """The graph of `net`, with the links whose strength is at least `threshold`.

    Thicker is stronger, a link with no arrow goes both ways, and colours mark linked groups.
    Returns the Axes: `ax`, or that of a new figure.

    >>> import depnet, problems
    >>> net = depnet.learn(problems.table("ecoli"))
    >>> network(net, threshold=0.05).figure.savefig("network.png")
    """
    ax = axes(ax, 8, 5.8)
    figures.draw_graph(net, ax, threshold)
    return ax


def matrix(
    net: DependencyNetwork,
    *,
    threshold: float = 0.0,
    clustered: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The interaction matrix: each link's strength, with linked variables side by side.

    net:       a network, from `depnet.learn` or a result.
    threshold: weaker links are left out.
    clustered: if false, the variables keep their own order.
    ax:        where to draw; by default a new figure.

    Returns the Axes.

    >>> import depnet, problems
    >>> net = depnet.learn(problems.table("ecoli"))
    >>> matrix(net).figure.savefig("matrix.png")
    """
    ax = axes(ax, 7.4, 6.6)
    figures.draw_matrix(net, ax, threshold, clustered)
    return ax
