"""Add a local search to any algorithm. Every point that it tries is paid for."""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Sequence
from dataclasses import KW_ONLY, dataclass
from math import inf
from typing import Any, ClassVar, Protocol

import numpy as np

from eda.core import registry
from eda.core.algorithm import Algorithm
from eda.core.population import Population
from eda.core.task import DISCRETE, Search, Steps, Task
from problems.checks import real_number, whole_number

ALL_SPACES = (*DISCRETE, "reals", "mixed")


class LocalSearch(Protocol):
    @property
    def spaces(self) -> Collection[str]: ...

    def improve(self, start: Population, task: Task) -> Steps[None]:
        """Yield rows to try, beginning from the one evaluated point in `start`."""


@registry.register("algorithm", "hybrid")
@dataclass
class Hybrid:
    """Any algorithm, with a local search from the points that it proposes.

    The algorithm is handed the best point that each search tried. `fraction` is the share of each
    batch, best first, that is searched from. `local_search` is "hill-climb", "backprop", "lbfgs",
    such an object with options, or a function `(x, score, rng)` that either returns one point to
    try, or yields points and is sent their scores. A higher score is better in either sense, and
    an infeasible or failed point scores -inf.

    >>> import eda
    >>> def fill_a_gap(x, score, rng):
    ...     x[x.argmin()] = 1
    ...     return x
    >>> eda.maximize(sum, eda.Bits(9), algorithm=Hybrid("steady-ga", fill_a_gap), budget=900).value
    9.0
    """

    algorithm: Any = "edna-rtr"
    local_search: Any = "hill-climb"
    _: KW_ONLY
    fraction: float = 1.0

    def __post_init__(self) -> None:
        real_number("fraction", self.fraction, above=0, most=1)
        if isinstance(self.algorithm, str):
            self.algorithm = registry.algorithm(self.algorithm)
        if isinstance(self.algorithm, type) or not isinstance(self.algorithm, Algorithm):
            raise TypeError(f"algorithm must be a name or an algorithm, not {self.algorithm!r}.")
        local = self.local_search
        if isinstance(local, str):
            self.local_search = registry.make("local search", local)
        elif isinstance(local, type) or not (callable(local) or hasattr(local, "improve")):
            raise TypeError(f"local_search must be a name or a function, not {local!r}.")
        elif not hasattr(local, "improve"):
            self.local_search = _FromFunction(local)
        if not self.spaces:
            raise ValueError(
                f"the algorithm searches {' and '.join(self.algorithm.spaces)}, "
                f"but the local search needs {' or '.join(self.local_search.spaces)}."
            )

    @property
    def spaces(self) -> Collection[str]:
        allowed = getattr(self.local_search, "spaces", ALL_SPACES)
        return tuple(kind for kind in self.algorithm.spaces if kind in allowed)

    def search(self, task: Task) -> Search:
        search, outcome = self.algorithm.search(task), None
        while True:
            try:
                rows = search.send(outcome)
            except StopIteration as end:
                return end.value
            outcome = Population.join((yield rows))
            # Rounded at random, so that a batch of one is searched from now and then.
            chosen = outcome.best_first()[: int(self.fraction * len(rows) + task.rng.random())]
            starts = [outcome[[i]] for i in chosen[~outcome.failed[chosen]]]
            searches = [self.local_search.improve(start, task) for start in starts]
            for i, best in zip(chosen, (yield from side_by_side(searches, starts)), strict=False):
                outcome.rows[i], outcome.values[i] = best.rows[0], best.values[0]
                outcome.violations[i] = best.violations[0]


def side_by_side(
    searches: Sequence[Steps[Any]], starts: Sequence[Population]
) -> Steps[list[Population]]:
    """Run searches in step, so that their points form wide batches. Returns the best of each."""
    bests = list(starts)
    replies: dict[int, Any] = dict.fromkeys(range(len(searches)))
    while True:
        asked = {}
        for number, reply in replies.items():
            if (rows := _advance(searches[number], reply)) is not None:
                asked[number] = rows
        if not asked:
            return bests
        seen, at, replies = (yield np.concatenate(list(asked.values()))), 0, {}
        for number, rows in asked.items():
            replies[number] = own = seen[at : at + len(rows)]
            at += len(rows)
            top = own[own.best_first()[:1]] if len(own) > 1 else own
            if len(top) and standing(top) >= standing(bests[number]):
                bests[number] = top


def standing(point: Population) -> tuple[float, float]:
    """For comparing single points: greater is better."""
    return -point.violations[0], point.values[0]


def _advance(search: Generator[Any, Any, Any], reply: Any) -> Any:
    try:
        return search.send(reply)
    except StopIteration:
        return None


@dataclass(frozen=True)
class _FromFunction:
    function: Callable
    spaces: ClassVar[tuple[str, ...]] = ALL_SPACES

    def improve(self, start: Population, task: Task) -> Steps[None]:
        space = task.space
        answer = self.function(space.decode(start.rows)[0], _score(start), task.rng)
        if not isinstance(answer, Generator):
            if answer is not None:
                yield _one_row(answer, space)
            return
        score = None
        while (point := _advance(answer, score)) is not None:
            score = _score((yield _one_row(point, space)))


def _score(point: Population) -> float:
    return -inf if point.violations[0] else float(point.values[0])


def _one_row(point: Any, space: Any) -> np.ndarray:
    try:
        rows = space.encode(point)
    except (ValueError, TypeError) as error:
        raise type(error)(f"the local search gave a point that does not fit: {error}") from None
    if len(rows) != 1:
        raise ValueError(f"the local search must give one point at a time, not {len(rows)}.")
    return rows


@registry.register("local search", "hill-climb")
@dataclass(frozen=True, kw_only=True)
class HillClimb:
    """Try every other state of each variable, keeping gains, for at most `passes` passes."""

    passes: int = 1
    spaces: ClassVar[tuple[str, ...]] = DISCRETE

    def __post_init__(self) -> None:
        whole_number("passes", self.passes)

    def improve(self, start: Population, task: Task) -> Steps[None]:
        best, sizes = start, task.space.sizes
        for _ in range(int(self.passes)):
            before = best
            for variable in task.rng.permutation(np.flatnonzero(sizes > 1)):
                size, rows = sizes[variable], np.repeat(best.rows, sizes[variable] - 1, axis=0)
                rows[:, variable] = (rows[0, variable] + task.rng.permutation(size - 1) + 1) % size
                tried = yield rows
                top = tried[tried.best_first()[:1]]
                best = top if standing(top) > standing(best) else best
            if best is before:
                return
