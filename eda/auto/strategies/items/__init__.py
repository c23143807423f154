"""Strategies for a subset or a permutation, alone or among other variables.

A subset gets the surrogate, with a variable for each item, and a climb by exchanges that starts
again from a shaken copy of the best. A permutation gets a walk that reverses, swaps or shifts
items, screened by a model that learns whether adjacency or position matters. If one of those views
explains nearly everything and the budget allows, about n²/2 or n² evaluations measure every weight,
and the sum is annealed.
"""

from __future__ import annotations

from eda.auto.archive import Archive
from eda.auto.strategy import Strategy
from eda.core.task import Task
from problems.spaces.items import Permutation, Subset


def for_items(archive: Archive, task: Task) -> list[Strategy]:
    """The strategies for each subset and permutation of the task's space."""
    strategies: list[Strategy] = []
    for span, group in task.space.groups:
        if isinstance(group, Permutation) and group.n > 2:
            from eda.auto.strategies.items.additive import AdditiveOrdering
            from eda.auto.strategies.items.ordering_walk import OrderingWalk

            walk = OrderingWalk(archive, task, span, group)
            strategies += [walk, AdditiveOrdering(archive, task, span, group, walk)]
        elif isinstance(group, Subset) and group.count > 1:
            from eda.auto.strategies.items.subsets import Exchanges

            strategies.append(Exchanges(archive, task, span, group))
    return strategies
