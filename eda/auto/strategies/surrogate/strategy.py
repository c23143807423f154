"""The surrogate as a strategy."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from eda.auto.pricing import CostlyStrategy
from eda.core.earlier import have_results
from eda.core.task import Steps
from eda.surrogate import DESIGN_POINTS, MOST_PENDING

if TYPE_CHECKING:
    from eda.auto.strategies.surrogate.views import GlobalView


class Surrogate(CostlyStrategy):
    """Bayesian optimisation. It opens with a design, and then takes one point at a time."""

    needs_a_point = False
    _steps = 0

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
