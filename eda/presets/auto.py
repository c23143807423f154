"""The default optimiser, and its two halves."""

from dataclasses import dataclass

from eda.core.registry import register
from eda.core.task import DISCRETE, Search, Task


@register("algorithm", "auto")
@dataclass(frozen=True)
class Auto:
    """The default: suits itself to the space and the problem, with nothing to tune."""

    spaces = (*DISCRETE, "reals", "mixed")

    def search(self, task: Task) -> Search:
        # Each search is imported only if it is the one needed, to keep start-up quick.
        if task.space.kind == "mixed" or getattr(task.space, "ordered", False):
            from eda.auto import mixed

            return mixed.search(task)
        if task.space.kind == "reals":
            from eda.auto.strategies.continuous import restarts as reals

            return reals.search(task)
        if task.problem and task.problem.terms:
            from eda.auto.strategies.annealing.known_terms import StatedSearch

            return StatedSearch(task, task.problem.terms, task.problem.sense).run()
        return _black_box(task, probing=True, mixing=True)


@register("algorithm", "probe")
@dataclass(frozen=True)
class Probe:
    """Half of auto: find the objective's terms by group testing, and anneal them."""

    spaces = DISCRETE

    def search(self, task: Task) -> Search:
        return _black_box(task, probing=True, mixing=False)


@register("algorithm", "pyramid")
@dataclass(frozen=True)
class Pyramid:
    """Half of auto: mix hill-climbed points in a pyramid of populations."""

    spaces = DISCRETE

    def search(self, task: Task) -> Search:
        return _black_box(task, probing=False, mixing=True)


def _black_box(task: Task, *, probing: bool, mixing: bool) -> Search:
    from eda.auto.portfolio import BlackBoxSearch

    return BlackBoxSearch(task, probing=probing, mixing=mixing).run()
