"""What a way of searching must offer in order to take part in `auto`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Generator
from math import inf
from random import Random
from typing import TypeVar

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.core.task import Steps, Task

_Returned = TypeVar("_Returned")
#: Yields one point at a time, packed as an integer, and is sent its score.
Moves = Generator[int, float, _Returned]

#: The claim of a strategy that goes before all others.
FIRST = inf


class Strategy(ABC):
    """A way of searching that competes with others for evaluations. `portfolio.py` lists them."""

    #: How many of its lanes may be open at once.
    most_lanes = inf
    #: How many evaluations it gets in a row.
    turn = 1
    #: Whether it has to wait until the archive holds a point.
    needs_a_point = True
    #: Whether a run that waits for its points should take each array whole, if it searches alone.
    has_generations = False
    #: Its rate of records is an average over about this many of its evaluations.
    success_memory = tuning.SUCCESS_MEMORY

    def __init__(self, archive: Archive, task: Task) -> None:
        self.archive, self.task = archive, task
        #: The evaluations that it has been given.
        self.spent = 0
        #: Its share of the latest new best points, from 0 to 1.
        self.lead = tuning.FIRST_LEAD
        #: Set it to end the whole search.
        self.stop_reason: str | None = None
        self._success, self._success_at = 0.0, 0

    @staticmethod
    def suits(task: Task) -> bool:
        """Whether it can search the task's space."""
        return True

    @abstractmethod
    def lane(self) -> Steps[None] | Moves[None]:
        """A line of search: it yields rows, and is sent their outcomes once all are in.

        Known rows are answered at no cost, and forbidden or cancelled ones as failed. Whenever all
        of a strategy's lanes are waiting and a point is wanted, another lane is opened.
        """

    def claim(self) -> float:
        """Its share of the evaluations now, relative to the others' claims; 0 to rest."""
        return 1.0

    @property
    def width(self) -> int:
        """How many points are evaluated at once."""
        return min(self.task.batch, self.task.budget or self.task.batch)

    @property
    def success(self) -> float:
        """How often, lately, one of its points has been the best so far."""
        return self._success * (1 - 1 / self.success_memory) ** (self.spent - self._success_at)

    @property
    def bonus(self) -> float:
        """A factor for its claim, from 1 up, that rewards success."""
        return 1 + tuning.SUCCESS_BONUS * self.success

    def hear_of_record(self, *, is_own: bool) -> None:
        self.lead += tuning.LEAD_WEIGHT * (is_own - self.lead)
        if is_own:
            self._success = self.success + 1 / self.success_memory
            self._success_at = self.spent


class DiscreteStrategy(Strategy):
    """A strategy for bits and categories, whose lanes are `Moves`."""

    turn = tuning.LONG_TURN

    def __init__(self, archive: Archive, task: Task) -> None:
        super().__init__(archive, task)
        self.codec, self.rng = archive.codec, task.rng
        # The standard library draws single numbers ten times faster than numpy.
        self.random = Random(int(task.rng.integers(2**63)))

    def random_point(self) -> int:
        return self.codec.pack(self.task.space.sample(1, self.rng)[0])

    def shuffled_changes(self) -> list[tuple[int, int]]:
        changes = self.codec.changes
        return [changes[i] for i in self.rng.permutation(len(changes)).tolist()]
