"""Keep one strategy's searches going, and answer them from the archive where it can."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator
from itertools import repeat
from typing import Any

from eda.auto import tuning
from eda.auto.points import FAILED
from eda.auto.strategy import Strategy
from eda.core.population import Population
from problems.spaces.types import Rows


class Coroutine:
    """One search under way, and what it last asked for: a point's `key`, or `rows` with `keys`."""

    __slots__ = ("key", "keys", "missing", "owner", "rows", "steps")

    def __init__(self, owner: Driver) -> None:
        self.owner = owner
        # It yields points or rows, and is sent scores or a Population to match.
        self.steps: Generator[Any, Any, None] = owner.strategy.search()
        self.key: int | None = None
        self.rows: Rows | None = None
        self.keys: list[int] = []
        self.missing = 0


class Driver:
    """Runs one strategy's searches. `waiting` lists those of every strategy under their keys."""

    def __init__(self, strategy: Strategy, waiting: dict[int, list[Coroutine]]) -> None:
        self.strategy, self._archive, self._waiting = strategy, strategy.archive, waiting
        #: The searches that have their answers. They take turns, so that no work goes stale.
        self.ready: deque[Coroutine] = deque()
        #: Points that they have asked for, with their keys, and that are yet to be proposed.
        self.wanted: deque[tuple[int, int]] = deque()
        self._open = 0
        self._most_lookups = tuning.LOOKUPS_IN_HAND + tuning.LOOKUPS_PER_STATE * sum(
            self._archive.codec.sizes
        )
        self._lookups, self._counted_at = self._most_lookups, 0

    def next_point(self) -> tuple[int, int] | None:
        """The key and the point that the strategy wants next; None if it has none for now."""
        while self.wanted or self.think():
            key, _ = wish = self.wanted.popleft()
            if key in self._waiting and key not in self._archive.pending:
                return wish
        return None

    def think(self) -> bool:
        """Advance searches until one wants a point; False if none does."""
        while not self.wanted:
            if self._lookups <= 0 and not self._earn_lookups():
                return False
            if self.ready:
                search = self.ready.popleft()
            elif self._open < self.strategy.max_searches and self._open <= len(
                self._archive.pending
            ):
                search = Coroutine(self)
                self._open += 1
            else:
                return False
            try:
                self._advance(search)
            except StopIteration:
                self._open -= 1
                if not self.ready:
                    return False
        return True

    def _advance(self, search: Coroutine) -> None:
        """Answer a search until it has to wait, or has had too many answers for nothing."""
        archive, send = self._archive, search.steps.send
        find, key_of, scores, least = (
            archive.ids.get,
            archive.key,
            archive.scores,
            archive.least_repeats,
        )
        answer: Population | float | None = None
        if search.rows is not None:
            answer = archive.outcomes(search.rows, [find(key, -1) for key in search.keys])
        elif search.key is not None:
            i = find(search.key)
            answer = FAILED if i is None else scores[i]
        while True:
            asked = send(answer)
            if type(asked) is not int:
                self._ask_for_rows(search, asked)
                return
            key = key_of(asked)
            i = find(key)
            if i is None or (least > 1 and archive.repeats[i] < least):
                search.key, search.rows = key, None
                self._wait(search, key, asked)
                return
            self._lookups -= 1
            if self._lookups <= 0:
                search.key, search.rows = key, None
                self.ready.append(search)
                return
            answer = scores[i]

    def _ask_for_rows(self, search: Coroutine, rows: Rows) -> None:
        archive, space = self._archive, self.strategy.task.space
        if not space.is_plain:
            rows = space.canonical(rows.astype(space.dtype, copy=False))
        points = archive.codec.points(rows)
        search.rows, search.keys = rows, list(map(archive.key, points))
        allowed = repeat(True) if space.is_plain else space.allowed(rows)
        for key, point, is_allowed in zip(search.keys, points, allowed, strict=False):
            if is_allowed and key not in archive.ids:
                self._wait(search, key, point)
        if not search.missing:
            self._lookups -= tuning.LOOKUPS_PER_ARRAY
            self.ready.append(search)

    def _wait(self, search: Coroutine, key: int, point: int) -> None:
        search.missing += 1
        self._waiting.setdefault(key, []).append(search)
        self.wanted.append((key, point))

    def _earn_lookups(self) -> bool:
        earned = tuning.LOOKUPS_PER_EVALUATION * (self._archive.paid - self._counted_at)
        self._lookups = min(self._lookups + earned, self._most_lookups)
        self._counted_at = self._archive.paid
        return self._lookups > 0
