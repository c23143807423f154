"""The search spaces, which `eda` offers too so that one import is enough."""

from problems.named import Choice, Int, Real, Space
from problems.space import Bits, Categories, Reals

__all__ = ["Bits", "Categories", "Choice", "Int", "Real", "Reals", "Space"]
