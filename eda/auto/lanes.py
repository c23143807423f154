"""Keep one strategy's lanes going, and answer them from the archive where it can."""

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


class Lane:
    """One line of search, and what it last asked for: a point's `key`, or `rows` with `keys`."""

    __slots__ = ("key", "keys", "missing", "owner", "rows", "steps")

    def __init__(self, owner: Lanes) -> None:
        self.owner = owner
        # It yields points or rows, and is sent scores or a Population to match.
        self.steps: Generator[Any, Any, None] = owner.strategy.lane()
        self.key: int | None = None
        self.rows: Rows | None = None
        self.keys: list[int] = []
        self.missing = 0


class Lanes:
    """All the lanes of one strategy. `waiting` lists every strategy's lanes under their keys."""

    def __init__(self, strategy: Strategy, waiting: dict[int, list[Lane]]) -> None:
        self.strategy, self._archive, self._waiting = strategy, strategy.archive, waiting
        #: The lanes that have their answers. They take turns, so that none is left with stale work.
        self.ready: deque[Lane] = deque()
        #: Points that its lanes have asked for, with their keys, and that are yet to be proposed.
        self.wanted: deque[tuple[int, int]] = deque()
        #: The evaluations that it is owed.
        self.owed = 0.0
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
        """Advance lanes until one wants a point; False if none does."""
        while not self.wanted:
            if self._lookups <= 0 and not self._earn_lookups():
                return False
            if self.ready:
                lane = self.ready.popleft()
            elif self._open < self.strategy.most_lanes and self._open <= len(self._archive.pending):
                lane = Lane(self)
                self._open += 1
            else:
                return False
            try:
                self._advance(lane)
            except StopIteration:
                self._open -= 1
                return False
        return True

    def _advance(self, lane: Lane) -> None:
        """Answer a lane until it has to wait, or has had too many answers for nothing."""
        archive, send = self._archive, lane.steps.send
        find, key_of, scores, least = (
            archive.ids.get,
            archive.key,
            archive.scores,
            archive.least_repeats,
        )
        answer: Population | float | None = None
        if lane.rows is not None:
            answer = archive.outcomes(lane.rows, [find(key, -1) for key in lane.keys])
        elif lane.key is not None:
            i = find(lane.key)
            answer = FAILED if i is None else scores[i]
        while True:
            asked = send(answer)
            if type(asked) is not int:
                self._ask_for_rows(lane, asked)
                return
            key = key_of(asked)
            i = find(key)
            if i is None or (least > 1 and archive.repeats[i] < least):
                lane.key, lane.rows = key, None
                self._wait(lane, key, asked)
                return
            self._lookups -= 1
            if self._lookups <= 0:
                lane.key, lane.rows = key, None
                self.ready.append(lane)
                return
            answer = scores[i]

    def _ask_for_rows(self, lane: Lane, rows: Rows) -> None:
        archive, space = self._archive, self.strategy.task.space
        if not space.is_plain:
            rows = space.canonical(rows.astype(space.dtype, copy=False))
        points = archive.codec.points(rows)
        lane.rows, lane.keys = rows, list(map(archive.key, points))
        allowed = repeat(True) if space.is_plain else space.allowed(rows)
        for key, point, is_allowed in zip(lane.keys, points, allowed, strict=False):
            if is_allowed and key not in archive.ids:
                self._wait(lane, key, point)
        if not lane.missing:
            self._lookups -= tuning.LOOKUPS_PER_ARRAY
            self.ready.append(lane)

    def _wait(self, lane: Lane, key: int, point: int) -> None:
        lane.missing += 1
        self._waiting.setdefault(key, []).append(lane)
        self.wanted.append((key, point))

    def _earn_lookups(self) -> bool:
        earned = tuning.LOOKUPS_PER_EVALUATION * (self._archive.paid - self._counted_at)
        self._lookups = min(self._lookups + earned, self._most_lookups)
        self._counted_at = self._archive.paid
        return self._lookups > 0
