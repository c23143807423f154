"""The search spaces, which `eda` offers too so that one import is enough."""

from problems.spaces.arrays import Bits, Categories, Reals
from problems.spaces.named import Choice, Int, Real, Space

__all__ = ["Bits", "Categories", "Choice", "Int", "Real", "Reals", "Space"]
