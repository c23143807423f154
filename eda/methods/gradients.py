"""Slopes for the searches that follow them, and backpropagation with momentum.

A problem's own gradient at a point comes with the evaluation of that point. Without one, a slope
costs an evaluation for each variable.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count
from typing import ClassVar

import numpy as np

from eda.core.population import Population
from eda.core.registry import register
from eda.core.task import Search, Steps, Task
from problems.checks import real_number, whole_number


def has_gradient(task: Task) -> bool:
    return task.problem is not None and task.problem.gradient is not None


def uphill(point: Population, task: Task) -> Steps[np.ndarray]:
    """The gradient of the value at one evaluated point; 0 wherever it cannot be had."""
    space, row, problem = task.space, point.rows[0], task.problem
    # A named space's gradient would be in the user's units, and not in those of its rows.
    if problem and problem.gradient and problem.space is space:
        slope = np.asarray(problem.gradient(row.copy()), dtype=float)
        if slope.shape != row.shape:
            raise ValueError(f"the gradient must have shape {row.shape}, not {slope.shape}.")
        slope = slope if problem.sense == "max" else -slope
    else:
        span = space.high - space.low
        step = np.minimum(1e-8 * np.maximum(np.abs(row), span / 10), span / 2)
        moved = np.where(row + step <= space.high, row + step, np.maximum(row - step, space.low))
        values = np.empty(space.n)
        for first in range(0, space.n, 256):
            part = np.arange(first, min(first + 256, space.n))
            rows = np.tile(row, (len(part), 1))
            rows[part - first, part] = moved[part]
            values[part] = (yield rows).values
        with np.errstate(all="ignore"):
            slope = (values - point.values[0]) / (moved - row)
    return np.where(np.abs(slope) < 1e150, slope, 0.0)


@register("local search", "backprop")
@dataclass(frozen=True, kw_only=True)
class Backpropagation:
    """Gradient steps with momentum, for `epochs` epochs that each cost an evaluation.

    On a network the step is `learning_rate` times the gradient of half the summed squared error,
    taken once an epoch or, with `per_pattern`, after every pattern. On any other problem it is
    that of the objective. As an algorithm it goes on until it stops moving.

    learning_rate: the step, as a multiple of the gradient.
    momentum:      the share of the last step that is added, from 0 to below 1.
    epochs:        how many it takes as a local search.
    per_pattern:   on a network, whether to step after every pattern.

    >>> import eda
    >>> mix = eda.Hybrid("es", Backpropagation(learning_rate=1))
    >>> eda.maximize(sum, eda.Reals(3, 0, 1), algorithm=mix, target=3, seed=1).value
    3.0
    """

    learning_rate: float = 0.1
    momentum: float = 0.5
    epochs: int = 10
    per_pattern: bool = False
    spaces: ClassVar[tuple[str, ...]] = ("reals",)

    def __post_init__(self) -> None:
        real_number("learning_rate", self.learning_rate, above=0, most=1e100)
        whole_number("epochs", self.epochs)
        if not 0 <= real_number("momentum", self.momentum) < 1:
            raise ValueError(f"momentum must be at least 0 and below 1, not {self.momentum}.")

    def improve(self, start: Population, task: Task) -> Steps[None]:
        return self._train(start, task, self.epochs)

    def search(self, task: Task) -> Search:
        yield from self._train((yield from task.first_population(1)), task, None)
        return "converged"

    def _train(self, point: Population, task: Task, epochs: int | None) -> Steps[None]:
        space, move = task.space, np.zeros(task.space.n)
        function = task.problem.function if task.problem and has_gradient(task) else None
        epoch = getattr(function, "epoch", None)
        for _ in count() if epochs is None else range(int(epochs)):
            row = point.rows[0].copy()
            if epoch:
                epoch(row, move, self.learning_rate, self.momentum, self.per_pattern)
            else:
                move = self.momentum * move + self.learning_rate * (yield from uphill(point, task))
                row += move
            rows = np.minimum(np.maximum(row, space.low), space.high)[None]
            if (rows == point.rows).all():
                return
            point = yield rows
