"""Which variables matter and which interact, from evaluations, whatever chose the points."""

from eda.explanation.explanation import Explanation

__all__ = ["Explanation"]
