"""What a way of searching must offer in order to take part in `auto`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import replace
from math import inf
from random import Random
from typing import TypeVar

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.core.population import Population
from eda.core.task import Report, Steps, Task
from problems.spaces.base import SearchSpace

_Returned = TypeVar("_Returned")
#: Yields one point at a time, packed as an integer, and is sent its score.
Moves = Generator[int, float, _Returned]


class Strategy(ABC):
    """A way of searching that competes for evaluations, by the rule in `scheduler.py`."""

    #: How many of its searches may be under way at once.
    max_searches = inf
    #: How many evaluations it gets in a row.
    turn = 1
    #: Whether it has to wait until the archive holds a point.
    needs_a_point = True
    #: Whether a run that waits for its points should take each array whole, if it searches alone.
    has_generations = False
    #: Whether it stands back while another strategy is urgent.
    gives_way = True

    def __init__(self, archive: Archive, task: Task) -> None:
        self.archive, self.task = archive, task
        #: The evaluations that it has been given, their price, and what it owes of that.
        self.spent, self._charged, self.debt = 0, 0.0, 0.0
        #: Set it to end the whole search.
        self.stop_reason: str | None = None

    @staticmethod
    def suits(task: Task) -> bool:
        """Whether it can search the task's space."""
        return True

    @abstractmethod
    def search(self) -> Steps[None] | Moves[None]:
        """Yields rows, and is sent their outcomes once all are in.

        Known rows are answered at no cost, and forbidden or cancelled ones as failed. Whenever all
        of a strategy's searches are waiting and a point is wanted, another is started.
        """

    def is_ready(self) -> bool:
        """Whether it has anything to do now."""
        return True

    def is_urgent(self) -> bool:
        """Whether it is at a job of bounded cost, which only pays once it is finished."""
        return False

    def price(self) -> float:
        """What one of its points costs, in evaluations."""
        return 1.0

    def charge(self, price: float) -> None:
        self.spent += 1
        self._charged += price
        self.debt += price

    def credit(self) -> None:
        """For a success."""
        self.debt = tuning.UNFORGIVEN * self._charged

    def subtask(self, initial: Population, space: SearchSpace) -> Task:
        """For a search within this one. The whole deals with noise, and tells it the means."""
        task = replace(self.task, space=space, initial=initial, objectives=1, problem=None)
        task.earlier, task.aims = (), None
        return replace(task, noisy=False, may_repeat=False, report=Report(), pending=None)

    @property
    def width(self) -> int:
        """How many points are evaluated at once."""
        return min(self.task.batch, self.task.budget or self.task.batch)


class DiscreteStrategy(Strategy):
    """A strategy for bits and categories, whose searches are `Moves`."""

    turn = tuning.LONG_TURN

    def __init__(self, archive: Archive, task: Task) -> None:
        super().__init__(archive, task)
        self.codec, self.rng = archive.codec, task.rng
        # The standard library draws single numbers ten times faster than numpy.
        self.random = Random(int(task.rng.integers(2**63)))

    def note_progress(self) -> None:
        """Count a step towards a new best as a success, unless such steps have long led nowhere."""
        archive = self.archive
        if len(archive) < 2 * archive.improved_at + tuning.STALL_SWEEPS * len(self.codec.changes):
            self.credit()

    def random_point(self) -> int:
        return self.codec.pack(self.task.space.sample(1, self.rng)[0])

    def shuffled_changes(self) -> list[tuple[int, int]]:
        changes = self.codec.changes
        return [changes[i] for i in self.rng.permutation(len(changes)).tolist()]
