"""Subsets and permutations of items. Each is a space, and can be a variable of a `Space` too."""

from problems.spaces.items.item_space import MAX_ITEMS, ItemSpace
from problems.spaces.items.permutation import Permutation
from problems.spaces.items.subset import Subset

__all__ = ["MAX_ITEMS", "ItemSpace", "Permutation", "Subset"]
