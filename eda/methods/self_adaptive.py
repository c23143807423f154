"""The self-adaptive (1, λ) evolution strategy (Schwefel 1977; Bäck 1996)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from eda.classic.algorithm import MAX_POPULATION
from eda.core.registry import register
from eda.core.task import Search, Task, require_room
from problems.checks import real_number, whole_number

_LONGEST_STEP = 0.1  # of a variable's range
# With one parent, the step sizes drift apart until most variables stand still, even on a sphere.
_LEAST_SHARE = 1e-3  # of the longest step


@register("algorithm", "es")
@dataclass(frozen=True, kw_only=True)
class SelfAdaptiveES:
    """The self-adaptive (1,10)-ES: one parent, and a step size for each variable that evolves.

    `step` is the first step size, as a share of each variable's range.
    """

    offspring: int = 10
    step: float = 0.05
    spaces: ClassVar[tuple[str, ...]] = ("reals",)

    def __post_init__(self) -> None:
        whole_number("offspring", self.offspring, 2, MAX_POPULATION)
        real_number("step", self.step, above=0, most=1)

    def search(self, task: Task) -> Search:
        space, rng, count = task.space, task.rng, int(self.offspring)
        require_room("offspring", count, space)
        span = space.high - space.low
        shared_rate, own_rate = (2 * space.n) ** -0.5, (2 * space.n) ** -0.25
        parent, steps = (yield from task.first_population(1)).rows[0], np.full(space.n, self.step)
        while True:
            with task.phase("sampling"):
                change = own_rate * rng.standard_normal((count, space.n))
                change += shared_rate * rng.standard_normal((count, 1))
                tried = np.minimum(steps * np.exp(change), max(self.step, _LONGEST_STEP))
                tried = np.maximum(tried, _LEAST_SHARE * tried.max(axis=1, keepdims=True))
                rows = parent + span * tried * rng.standard_normal((count, space.n))
                rows = np.minimum(np.maximum(rows, space.low), space.high)
            if (rows == parent).all() and (steps < 1e-16).all():
                return "converged"
            offspring = yield rows
            best = offspring.best_first()[0]
            parent, steps = offspring.rows[best], tried[best]
