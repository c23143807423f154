"""How gates compare on a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from depnet.drawing.figures import name_ticks
from depnet.drawing.lettering import drawable
from depnet.drawing.palette import CATEGORIES, INK
from depnet.gates import GATES
from eda.plots.axes import axes, legend, tidy
from problems.checks import unknown

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MARKERS = "osD^vPX*"
_MEASURES = {
    "pseudo_log_likelihood": "held-out pseudo-log-likelihood per row",
    "accuracy": "held-out accuracy",
}


def gate_comparison(
    comparison: pd.DataFrame, *, measure: str = "pseudo_log_likelihood", ax: Axes | None = None
) -> Axes:
    """One column of what `depnet.compare_gates` returns, highest first.

    comparison: that table.
    measure:    the column.
    ax:         where to draw; by default a new figure.

    Returns the Axes.

    >>> import depnet, problems
    >>> comparison = depnet.compare_gates(problems.table("ecoli"), gates=["mean", "log-odds"])
    >>> gate_comparison(comparison, measure="accuracy").get_xlabel()
    'held-out accuracy'
    """
    values = _measured(comparison, measure, ["gate"], "compare_gates").sort_values(ascending=False)
    ax, rows = axes(ax, 7, 1.4 + 0.42 * len(values)), np.arange(len(values))
    dots = {"held-out rows": ax.scatter(values, rows, s=55, color=CATEGORIES[0], zorder=3)}
    if f"train_{measure}" in comparison:
        trained = comparison.loc[values.index, f"train_{measure}"]
        dots["training rows"] = ax.scatter(trained, rows, s=110, marker="|", color=CATEGORIES[1])
        legend(ax, dots, columns_above=2)
    for row, value in enumerate(values):
        ax.annotate(
            f"{value:.4g}",
            (value, row),
            (0, 7),
            textcoords="offset points",
            ha="center",
            size=8,
            color=INK,
        )
    name_ticks(ax.yaxis, rows, drawable(values.index))
    ax.set(ylim=(len(rows) - 0.6, -0.8), xlabel=_MEASURES.get(measure, measure))
    ax.margins(x=0.08)
    return tidy(ax, "y")


def learning_curve(
    curve: pd.DataFrame, *, measure: str = "pseudo_log_likelihood", ax: Axes | None = None
) -> Axes:
    """One column of what `depnet.learning_curve` returns, against the rows learned from.

    curve:   that table.
    measure: the column.
    ax:      where to draw; by default a new figure.

    Returns the Axes.

    >>> import depnet, problems
    >>> curve = depnet.learning_curve(problems.table("ecoli"), gates=["mean"], sizes=[50, 200])
    >>> learning_curve(curve).get_xlabel()
    'rows learned from'
    """
    values = _measured(curve, measure, ["gate", "rows"], "learning_curve")
    ax, lines = axes(ax, 7, 4.4), {}
    gates = list(dict.fromkeys([*GATES, *values.index.unique("gate")]))
    for gate, own in values.groupby(level="gate", sort=False):
        i = gates.index(gate)  # a gate looks the same in every plot, and in the explorer
        colour, marker = CATEGORIES[i % len(CATEGORIES)], _MARKERS[i % len(_MARKERS)]
        lines[str(gate)] = ax.plot(own.droplevel("gate"), color=colour, marker=marker, ms=5)[0]
    sizes = values.index.unique("rows")
    ax.set(xscale="log", xlabel="rows learned from", ylabel=_MEASURES.get(measure, measure))
    ax.set_xticks(sizes, [f"{size:,}" for size in sizes])
    ax.minorticks_off()
    legend(ax, lines)
    return tidy(ax, "y")


def _measured(table: pd.DataFrame, measure: str, index: list[str], source: str) -> pd.Series:
    if not isinstance(table, pd.DataFrame) or list(table.index.names) != index:
        raise TypeError(f"expected the table that depnet.{source} returns.")
    if measure not in table:
        raise unknown("measure", measure, table.columns)
    return table[measure]
