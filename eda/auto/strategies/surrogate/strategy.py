"""The surrogate as a strategy: when it leads a run, and how it hands over."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from eda.auto.archive import Archive
from eda.auto.strategies.surrogate import tuning
from eda.auto.strategy import FIRST, Strategy
from eda.core.task import Steps, Task
from eda.surrogate import DESIGN_POINTS, MOST_PENDING

if TYPE_CHECKING:
    from eda.auto.strategies.surrogate.views import GlobalView


class Surrogate(Strategy):
    """Bayesian optimisation. It opens with a design, and then takes one point at a time.

    `is_lasting` keeps it in runs of any budget, for spaces that have no fast search of their own.
    """

    needs_a_point = False

    def __init__(self, archive: Archive, task: Task, *, is_lasting: bool = False) -> None:
        super().__init__(archive, task)
        self._is_lasting, self._known_before = is_lasting, len(archive)
        self._steps = 0
        self._budget, self._leading = task.budget, self.leading_evaluations()

    def leading_evaluations(self) -> int:
        """How many evaluations it takes before the other strategies get any."""
        budget, columns = self.task.budget, len(self.task.space.free)
        left = None if budget is None else budget - self._known_before
        if left is not None and left <= tuning.SMALL_BUDGET:
            return left if 0 < columns <= tuning.MOST_COLUMNS_IN_SMALL_BUDGET else 0
        is_cheap = left is not None and left > tuning.LARGE_BUDGET and not self._is_lasting
        return tuning.LEADING_EVALUATIONS * (0 < columns <= tuning.MOST_COLUMNS and not is_cheap)

    def claim(self) -> float:
        if self._budget != self.task.budget:
            self._budget, self._leading = self.task.budget, self.leading_evaluations()
        if not self._leading:
            return 0.0
        done = len(self.archive) + len(self.archive.pending) - self._known_before
        if done < self._leading:
            return FIRST
        earliness = self._leading / done
        lasting = tuning.LASTING_CLAIM * min(1, 6 * earliness) ** 2 * self._is_lasting
        return (tuning.FADING_CLAIM * earliness**3 + lasting) * self.bonus

    def lane(self) -> Steps[None]:
        archive, task = self.archive, self.task
        while True:
            under_way = len(archive) + len(archive.pending)
            if under_way < DESIGN_POINTS or len(archive) < 2:
                size = max(DESIGN_POINTS - under_way, self.width - len(archive.pending), 1)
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
