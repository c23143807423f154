"""The search spaces, which `eda` offers too so that one import is enough."""

from problems.spaces.arrays import Bits, Categories, Reals
from problems.spaces.items import Permutation, Subset
from problems.spaces.named import Candidates, Space
from problems.spaces.variables import Choice, Int, Levels, Real

__all__ = [
    "Bits",
    "Candidates",
    "Categories",
    "Choice",
    "Int",
    "Levels",
    "Permutation",
    "Real",
    "Reals",
    "Space",
    "Subset",
]
