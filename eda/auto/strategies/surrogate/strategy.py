"""The surrogate as a strategy."""

from __future__ import annotations

from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from eda.auto.archive import Archive
from eda.auto.pricing import allowance, step_seconds
from eda.auto.strategy import Strategy
from eda.core.earlier import have_results
from eda.core.task import Steps, Task
from eda.surrogate import DESIGN_POINTS, MOST_PENDING

if TYPE_CHECKING:
    from eda.auto.strategies.surrogate.views import GlobalView


class Surrogate(Strategy):
    """Bayesian optimisation. It opens with a design, and then takes one point at a time.

    At first its points are nearly free, so it takes them all. Their price then rises steeply, and
    it keeps a share only as far as it finds better points that much more often than the others.
    """

    needs_a_point = gives_way = False

    def __init__(self, archive: Archive, task: Task) -> None:
        super().__init__(archive, task)
        self._given, self._columns, self._steps = len(archive), len(task.space.free), 0
        self._allowance = cache(partial(allowance, task.space))  # a run's budget may be raised

    def is_ready(self) -> bool:
        # At a higher price it could only be chosen for want of any other.
        return self._columns > 0 and self.price() <= 1 + self.archive.paid - self._given

    def price(self) -> float:
        points, budget = len(self.archive) + len(self.archive.pending), self.task.budget
        seconds = (points - self._given + DESIGN_POINTS) * step_seconds(points, self._columns)
        left = None if budget is None else max(budget - self._given, 1)
        return (seconds / self._allowance(left)) ** 2

    def search(self) -> Steps[None]:
        archive, task = self.archive, self.task
        design = 0 if have_results(task.earlier) else DESIGN_POINTS
        while True:
            under_way = len(archive) + len(archive.pending)
            if under_way < design or len(archive) < 2:
                size = max(design - under_way, self.width - len(archive.pending), 1)
                yield task.space.design(size, task.first_rng)
                continue
            if len(archive.pending) >= MOST_PENDING or task.out_of_time():
                return
            from depnet.gaussian import one_blas_thread

            with task.phase("surrogate"), one_blas_thread():
                row = self._view().next_row()
            if row is None:
                return
            yield row[None]

    def _view(self) -> GlobalView:
        self._steps += 1
        ready = [view for view in self._views if view.is_ready()]
        return ready[self._steps % len(ready)]

    @cached_property
    def _views(self) -> list[GlobalView]:
        # Imported late, because SciPy takes longer to load than a cheap run takes to finish.
        from eda.auto.strategies.surrogate.views import views

        return views(self.archive, self.task)
