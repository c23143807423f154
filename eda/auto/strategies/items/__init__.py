"""Strategies for a subset or a permutation, alone or among other variables."""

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
