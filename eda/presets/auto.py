"""The default optimiser, and its two halves."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from eda.core.algorithm import ProposingAlgorithm
from eda.core.registry import register
from eda.core.task import DISCRETE, STRUCTURED, Search, Task

if TYPE_CHECKING:
    from eda.auto.scheduler import Scheduler


@register("algorithm", "auto")
@dataclass(frozen=True)
class Auto(ProposingAlgorithm):
    """The default: suits itself to the space and the problem, with nothing to tune."""

    several_objectives: ClassVar[bool] = True
    looks_for_noise: ClassVar[bool] = True
    spaces: ClassVar[tuple[str, ...]] = (*DISCRETE, "reals", "mixed", *STRUCTURED)

    def start(self, task: Task) -> Scheduler:
        from eda.auto.portfolio import for_any_space
        from eda.auto.scheduler import Scheduler

        task.report.follows_explanation = True
        return Scheduler(task, for_any_space)

    def search(self, task: Task) -> Search:
        return self.start(task).search()


@register("algorithm", "probe")
@dataclass(frozen=True)
class Probe(Auto):
    """Half of auto: find the objective's terms by group testing, and anneal them."""

    spaces = DISCRETE

    def start(self, task: Task) -> Scheduler:
        return _half(task, probing=True, mixing=False)


@register("algorithm", "pyramid")
@dataclass(frozen=True)
class Pyramid(Auto):
    """Half of auto: mix hill-climbed points in a pyramid of populations."""

    spaces = DISCRETE

    def start(self, task: Task) -> Scheduler:
        return _half(task, probing=False, mixing=True)


def _half(task: Task, *, probing: bool, mixing: bool) -> Scheduler:
    from eda.auto.portfolio import for_discrete
    from eda.auto.scheduler import Scheduler

    return Scheduler(task, partial(for_discrete, probing=probing, mixing=mixing))
