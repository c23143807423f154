"""Spend the last evaluations of a run on direct tests of its likeliest links."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np

from eda.core.algorithm import Proposer
from eda.core.population import Population
from eda.core.task import Task
from eda.explanation.explanation import Explanation
from eda.explanation.rectangles import CORNER_SIGNS, LEAST_REPEATS, chance_of_equal_repeats
from eda.explanation.sobol import SURE
from problems.spaces.types import Rows

#: A rectangle takes up to three new points, and the repeats that measure noise come first.
LEAST_TO_CONFIRM = 3 + LEAST_REPEATS
_ROUNDS, _LEAST_IN_ROUND = 4, 6  # the model is fitted anew for each
_CANDIDATES, _TRIES = 40, 60  # links in a round, and rectangles weighed for each
_FEW_CELLS = 400_000  # of those rectangles' rows
#: After this many tests a link's claim to another is halved: without noise, and with it.
_PATIENCE, _PATIENCE_UNDER_NOISE = 0.5, 6.0


class _Link(NamedTuple):
    explanation: Explanation
    first: slice
    second: slice
    claim: float
    tests: int

    @property
    def key(self) -> tuple[int, int]:
        return self.first.start, self.second.start


class Confirming(Proposer):
    """A search that leaves `count` evaluations of the budget. Those of no use go back to it.

    `evaluated` gives the run's evaluations so far, and `committed` counts those under way too.
    """

    def __init__(
        self,
        start: Callable[[Task], Proposer],
        task: Task,
        count: int,
        evaluated: Callable[[], Population],
        committed: Callable[[], int],
    ) -> None:
        self._task, self._count, self._left = task, count, count
        self._evaluated, self._committed = evaluated, committed
        self._own_task = replace(task)
        self._search = start(self._hinted())
        self._queue = task.initial.rows[:0]
        self._rng = np.random.default_rng(0)
        self._planned: Counter[tuple[int, int]] = Counter()
        self._taken: set[bytes] = set()
        #: For each link, the rectangle whose levels its later ones share, so that they pool.
        self._patterns: dict[tuple[int, int], Rows] = {}

    @property
    def stop_reason(self) -> str | None:  # type: ignore[override]
        return None if self._left else self._search.stop_reason

    def natural_count(self) -> int | None:
        if (room := self._room()) <= 0:
            return None
        count = self._search.natural_count() or self._task.batch
        return None if self._room() <= 0 else int(min(count, room))

    def propose(self, count: int) -> Rows:
        if (room := self._room()) > 0:
            rows = self._search.propose(int(min(count, room)))
            if len(rows) or self._room() > 0:
                return rows
        while len(self._queue) < min(count, self._left):
            with self._task.phase("confirming"):
                more = self._next_round(count)
            if not len(more):
                break
            self._queue = np.vstack([self._queue, more])
        rows, self._queue = self._queue[:count], self._queue[count:]
        if len(rows):
            self._left -= len(rows)
            return rows
        if self._left == self._count:
            self._task.report.notes.append("There was no interaction to test directly.")
        self._left = 0
        self._hinted()
        return rows if self._search.stop_reason else self._search.propose(count)

    def observe(self, outcomes: Population) -> None:
        self._search.observe(outcomes)

    def cancel(self, rows: Rows) -> None:
        self._search.cancel(rows)

    def _hinted(self) -> Task:
        task, own = self._task, self._own_task
        own.batch, own.budget = task.batch, task.budget and max(1, task.budget - self._left)
        return own

    def _room(self) -> float:
        """How many more points the search may propose before the tests."""
        budget = self._hinted().budget
        if self._left and self._search.stop_reason:
            return 0
        return (budget or inf) - self._committed() if self._left else inf

    def _next_round(self, wanted: int) -> Rows:
        tried, left = self._evaluated(), self._left - len(self._queue)
        self._taken.update(row.tobytes() for row in tried.rows)
        explanations = [Explanation(self._task.space, tried.rows, own) for own in tried.table.T]
        seen, links = explanations[0].findings.seen, _open_links(explanations)
        is_noisy, rows = self._task.noisy or seen.scatter > 0, [self._queue[:0]]
        patience = _PATIENCE_UNDER_NOISE if is_noisy else _PATIENCE
        size = min(left, max(wanted, _LEAST_IN_ROUND, -(-self._count // _ROUNDS)))
        may_be_luck = not seen.scatter and chance_of_equal_repeats(seen) > (1 - SURE) / 2
        if (seen.freedom < LEAST_REPEATS or may_be_luck) and left >= LEAST_REPEATS:
            # A value that many points have could come again by luck, so the rarest are repeated.
            rows.append(seen.rows[np.lexsort((-seen.values, seen.frequencies))[:LEAST_REPEATS]])
        has_test = False
        while links and ((spent := sum(map(len, rows))) < size or not has_test):
            link = max(
                links,
                key=lambda link: link.claim / (patience + max(link.tests, self._planned[link.key])),
            )
            new = self._rectangle(link, left - spent, is_noisy=is_noisy)
            if len(new):
                self._planned[link.key] = max(link.tests, self._planned[link.key]) + 1
                self._taken.update(row.tobytes() for row in new)
                rows.append(new)
                has_test = True
            else:
                links.remove(link)
        return np.vstack(rows) if has_test else rows[0]

    def _rectangle(self, link: _Link, most: int, *, is_noisy: bool) -> Rows:
        """The new corners of one about an evaluated point, where the model expects most of it."""
        space, rng, seen = self._task.space, self._rng, link.explanation.findings.seen
        tries = int(np.clip(_FEW_CELLS // (4 * space.n), 4, _TRIES))
        corners = np.repeat(seen.rows[rng.integers(len(seen), size=tries), None], 4, axis=1)
        donors = space.sample(tries, rng)
        for span, changed in ((link.first, [1, 3]), (link.second, [2, 3])):
            if span.stop - span.start == 1 and space.sizes[span.start] == 2:
                donors[:, span] = 1 - corners[:, 0, span]
            corners[:, changed, span] = donors[:, None, span]
            if is_noisy and link.key in self._patterns:
                corners[:, :, span] = self._patterns[link.key][:, span]
        flat, ends = corners.reshape(-1, space.n), [link.first.start, link.second.start]
        is_sound = (space.canonical(flat) == flat).all(axis=1) & space.active(flat)[:, ends].all(1)
        is_sound[is_sound] = space.allowed(flat[is_sound])
        is_new = np.reshape([row.tobytes() not in self._taken for row in flat], (-1, 4))
        costs = is_new.sum(axis=1)
        is_open = is_sound.reshape(-1, 4).all(axis=1) & (costs > 0) & (costs <= most)
        for other in (1, 2):
            is_open &= (corners[:, 0] != corners[:, other]).any(axis=1)
        if not is_open.any():
            return flat[:0]
        model = link.explanation.findings.model
        assert model  # it listed the link
        means = model.predict(corners[is_open].reshape(-1, space.n))[0].reshape(-1, 4)
        chosen = np.flatnonzero(is_open)[np.argmax(np.abs(means @ CORNER_SIGNS) / costs[is_open])]
        self._patterns.setdefault(link.key, corners[chosen])
        return corners[chosen, is_new[chosen]]


def _open_links(explanations: list[Explanation]) -> list[_Link]:
    """The likeliest that are not confirmed; or, if a model lists none, its important variables'."""
    found = []
    for explanation in explanations:
        parts, effects, links = explanation.findings.view()
        claims = links.confidence + 0.1 * links.strength / (links.strength.max(initial=0) or 1)
        listed = list(zip(links.pairs.tolist(), claims, links.tests, links.confirmed, strict=True))
        if not listed and explanation.findings.model:
            leading = np.sort(np.argsort(-effects.importance, kind="stable")[:8]).tolist()
            listed = [([a, b], 0.1, 0, False) for a in leading for b in leading if a < b]
        found += [
            _Link(explanation, parts.columns(a), parts.columns(b), claim, tests)
            for (a, b), claim, tests, is_confirmed in listed
            if not is_confirmed
        ]
    return sorted(found, key=lambda link: -link.claim)[:_CANDIDATES]
