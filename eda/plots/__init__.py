"""matplotlib plots. Each draws on `ax`, or on a new figure if none is given, and returns the Axes.

They need the `plot` extra.
"""

from eda.plots.explanations import effect, effects, front, interactions
from eda.plots.gates import gate_comparison, learning_curve
from eda.plots.networks import matrix, network
from eda.plots.runs import convergence, success_grid, time_split

__all__ = [
    "convergence",
    "effect",
    "effects",
    "front",
    "gate_comparison",
    "interactions",
    "learning_curve",
    "matrix",
    "network",
    "success_grid",
    "time_split",
]
