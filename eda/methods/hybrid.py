"""Add a local search to any algorithm. Every point that it tries is paid for."""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Sequence
from dataclasses import KW_ONLY, dataclass
from math import inf
from typing import ClassVar, Protocol, TypeVar, cast

import numpy as np

from eda.core import registry
from eda.core.algorithm import Algorithm
from eda.core.population import Population
from eda.core.task import DISCRETE, Search, Steps, Task
from problems.checks import real_number, whole_number
from problems.spaces.base import SearchSpace
from problems.spaces.types import PointsLike

ALL_SPACES = (*DISCRETE, "reals", "mixed")
_Asked = TypeVar("_Asked")
_Reply = TypeVar("_Reply")


class LocalSearch(Protocol):
    @property
    def spaces(self) -> Collection[str]: ...

    def improve(self, start: Population, task: Task) -> Steps[None]:
        """Yield rows to try, beginning from the one evaluated point in `start`."""


@registry.register("algorithm", "hybrid")
@dataclass(init=False)
class Hybrid:
    """Any algorithm, with a local search from the points that it proposes.

    The algorithm is handed the best point that each search tried.

    algorithm:    an algorithm, or its name.
    local_search: "hill-climb", "backprop", "lbfgs", such an object with options, or a function
                  `(x, score, rng)` that either returns one point to try, or yields points and is
                  sent their scores. A higher score is better in either sense, and an infeasible
                  or failed point scores -inf.
    fraction:     the share of each batch, best first, that is searched from.

    >>> import eda
    >>> def fill_a_gap(x, score, rng):
    ...     x[x.argmin()] = 1
    ...     return x
    >>> eda.maximize(sum, eda.Bits(9), algorithm=Hybrid("steady-ga", fill_a_gap), budget=900).value
    9.0
    """

    algorithm: Algorithm
    local_search: LocalSearch
    _: KW_ONLY
    fraction: float

    def __init__(
        self,
        algorithm: Algorithm | str = "edna-rtr",
        local_search: LocalSearch | Callable[..., object] | str = "hill-climb",
        *,
        fraction: float = 1.0,
    ) -> None:
        real_number("fraction", fraction, above=0, most=1)
        if isinstance(algorithm, str):
            algorithm = registry.algorithm(algorithm)
        if isinstance(algorithm, type) or not isinstance(algorithm, Algorithm):
            raise TypeError(f"algorithm must be a name or an algorithm, not {algorithm!r}.")
        self.algorithm, self.local_search = algorithm, _as_local_search(local_search)
        self.fraction = fraction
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
                rows = next(search) if outcome is None else search.send(outcome)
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


def _as_local_search(given: object) -> LocalSearch:
    if isinstance(given, str):
        return registry.make("local search", given)
    if not isinstance(given, type):
        if hasattr(given, "improve"):
            return cast(LocalSearch, given)
        if callable(given):
            return _FromFunction(given)
    raise TypeError(f"local_search must be a name or a function, not {given!r}.")


def side_by_side(
    searches: Sequence[Steps[None]], starts: Sequence[Population]
) -> Steps[list[Population]]:
    """Run searches in step, so that their points form wide batches. Returns the best of each."""
    bests = list(starts)
    replies: dict[int, Population | None] = dict.fromkeys(range(len(searches)))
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


def _advance(search: Generator[_Asked, _Reply, object], reply: _Reply | None) -> _Asked | None:
    try:
        return next(search) if reply is None else search.send(reply)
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


def _one_row(point: PointsLike, space: SearchSpace) -> np.ndarray:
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
    """Try every other state of each variable, keeping gains, for at most `passes` passes.

    passes: a pass that gains nothing ends the climb early.

    >>> import eda
    >>> mix = eda.Hybrid("steady-ga", HillClimb(passes=2))
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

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
