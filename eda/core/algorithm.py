"""The contract between a run and an algorithm, in two forms, and the way from each to the other.

An algorithm only proposes and learns; the run evaluates, counts and decides when to wait. A run
always talks to a `Proposer`. An algorithm that is simpler as a generator is wrapped in one.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Collection
from typing import Protocol, runtime_checkable

import numpy as np

from eda.core.population import Population
from eda.core.task import Search, Task


@runtime_checkable
class Algorithm(Protocol):
    """A way to search. It holds settings only, so that one object can serve any number of runs.

    Any object with `spaces` and `search` is one. For an algorithm that need not wait for its
    points, see `ProposingAlgorithm`. One that can rank several objectives says so with an
    attribute `several_objectives = True`.

    >>> import eda
    >>> class Climb:
    ...     spaces = ["bits"]
    ...     def search(self, task):
    ...         best = yield from task.first_population(1)
    ...         for flip in np.eye(task.space.n, dtype=np.int16):
    ...             both = Population.join(best, (yield best.rows ^ flip))
    ...             best = both[both.best_first()[:1]]
    ...         return "converged"
    >>> eda.maximize(sum, eda.Bits(20), algorithm=Climb())
    <Result: max 20, 21 evaluations, stop_reason='converged'>
    """

    @property
    def spaces(self) -> Collection[str]:
        """The kinds of space that it searches: bits, categories, reals, mixed."""

    def search(self, task: Task) -> Search:
        """Returns a generator that searches `task.space`.

        It yields a 2-D array of rows, and is sent them back as a `Population` once all are
        evaluated. It pays for each row that it yields. It may end the run by returning a reason.
        """


class Proposer(Protocol):
    """One search under way. Subclass it, and write `propose` and `observe`.

    What it proposes must follow from its task and the calls so far, and not from the clock: a
    journal resumes by making the same calls again. `ProposingAlgorithm` has another example.

    >>> class Random(Proposer):
    ...     def __init__(self, task):
    ...         self.task = task
    ...     def propose(self, count):
    ...         return self.task.space.sample(count, self.task.rng)
    ...     def observe(self, outcomes):
    ...         pass
    >>> search = Random(task=None)
    >>> search.cancel(np.zeros((0, 3))), search.natural_count(), search.stop_reason
    (None, None, None)
    """

    #: Set it, as soon as it is known, when there will be nothing more to propose: "converged" or
    #: "exhausted". The run ends once the outstanding points are in.
    stop_reason: str | None = None

    def propose(self, count: int) -> np.ndarray:
        """Returns up to `count` new rows, whatever is outstanding; none if it has to wait.

        It may only wait while something is outstanding: otherwise the run ends.
        """

    def observe(self, outcomes: Population) -> None:
        """Take `outcomes`: of any proposed rows, in any order, and of rows it never proposed."""

    def cancel(self, rows: np.ndarray) -> None:
        """Hear that these outstanding `rows` will not be evaluated."""
        return

    def natural_count(self) -> int | None:
        """Returns how many rows a run that waits for all of them should ask for now.

        That may be a generation; None stands for `task.batch`. It is asked only when nothing is
        outstanding, any number of times, and asking must not change what is proposed.
        """
        return None


class ProposingAlgorithm(Algorithm, Protocol):
    """An algorithm that can propose while points are outstanding, so that no worker waits.

    Subclass it, give it `spaces`, and write `start`.

    >>> import eda
    >>> class Mutations(Proposer):
    ...     def __init__(self, task):
    ...         self.task, self.best = task, task.initial
    ...     def propose(self, count):
    ...         if not len(self.best):
    ...             return self.task.space.sample(count, self.task.rng)
    ...         return self.best.rows[0] ^ (self.task.rng.random((count, 12)) < 0.1)
    ...     def observe(self, outcomes):
    ...         both = Population.join(outcomes, self.best)
    ...         self.best = both[both.best_first()[:1]]
    >>> class Mutate(ProposingAlgorithm):
    ...     spaces = ["bits"]
    ...     def start(self, task):
    ...         return Mutations(task)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=Mutate(), target=12, seed=1).value
    12.0
    """

    def start(self, task: Task) -> Proposer:
        """Returns a new search of `task.space`."""

    def search(self, task: Task) -> Search:
        return as_search(self.start(task), task)


def as_search(proposer: Proposer, task: Task) -> Search:
    """A proposer as a generator, for algorithms that wrap another."""
    while not proposer.stop_reason:
        rows = proposer.propose(proposer.natural_count() or task.batch)
        if not len(rows):
            break
        told = yield rows
        # A local search answers with the points that it has moved them to.
        if told.rows is not rows and (moved := (told.rows != rows).any(axis=1)).any():
            proposer.cancel(rows[moved])
        proposer.observe(told)
    return proposer.stop_reason or "converged"


class GeneratorProposer(Proposer):
    """A generator as a proposer: it hands out what was yielded, then waits until all of it is in.

    A cancelled row is answered as failed. Rows that the generator did not yield are left out.
    """

    def __init__(self, search: Search, task: Task) -> None:
        self._search, self._task = search, task
        self._rows = task.initial.rows[:0]
        #: How many of the rows were handed out, and how many were answered.
        self._handed = self._answered = 0
        self._answers: Population | None = None
        #: Where the unanswered rows are, among the first `_indexed`.
        self._places: dict[bytes, deque[int]] = defaultdict(deque)
        self._indexed = 0

    def natural_count(self) -> int:
        # The generator goes on only when more is wanted, so a run never pays for a model in vain.
        while self._answered == len(self._rows) and not self.stop_reason:
            try:
                self._rows = self._search.send(self._answers)  # type: ignore[arg-type]
            except StopIteration as end:
                self.stop_reason, self._rows = end.value or "converged", self._rows[:0]
            self._handed = self._answered = self._indexed = 0
            self._answers = None if len(self._rows) else self._all_failed(self._rows)
        return len(self._rows) - self._handed

    def propose(self, count: int) -> np.ndarray:
        count = min(count, self.natural_count())
        self._handed += count
        if count == len(self._rows):
            return self._rows
        return self._rows[self._handed - count : self._handed]

    def observe(self, outcomes: Population) -> None:
        if self._answered == len(self._rows):
            return
        if outcomes.rows is self._rows and not self._indexed:
            self._answers, self._answered = outcomes, len(outcomes.rows)
            return
        for place in range(self._indexed, self._handed):
            self._places[self._key(self._rows[place])].append(place)
        self._indexed = self._handed
        chosen, places = [], []
        for i, row in enumerate(outcomes.rows):
            if waiting := self._places.get(key := self._key(row)):
                chosen.append(i)
                places.append(waiting.popleft())
                if not waiting:
                    del self._places[key]
        if chosen:
            if self._answers is None:
                self._answers = self._all_failed(self._rows)
            self._answers.score(places, outcomes[chosen])
            self._answered += len(chosen)

    def cancel(self, rows: np.ndarray) -> None:
        self.observe(self._all_failed(rows.copy()))

    def exchange(self, outcome: Population) -> np.ndarray:
        """`observe` the one outstanding row, and propose the next if that too comes alone.

        Otherwise it returns no rows. This is a sequential search's inner loop.
        """
        if len(self._rows) == 1:
            try:
                self._rows = rows = self._search.send(outcome)
            except StopIteration as end:
                self.stop_reason, rows = end.value or "converged", self._rows[:0]
                self._rows = rows
            if len(rows) == 1:
                return rows
            self._handed = 0
            self._answers = None if len(rows) else self._all_failed(rows)
        else:
            self.observe(outcome)
        return self._rows[:0]

    def _key(self, row: np.ndarray) -> bytes:
        return row.astype(self._rows.dtype, copy=False).tobytes()

    def _all_failed(self, rows: np.ndarray) -> Population:
        return Population.of_failures(rows, self._task.objectives)
