"""The search spaces, which `eda` offers too so that one import is enough."""

from problems.space import Bits, Categories, Reals

__all__ = ["Bits", "Categories", "Reals"]
