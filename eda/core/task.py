"""The contract between a run and an algorithm.

An algorithm only proposes and learns. Its `search` is a generator: it yields a 2-D array of rows,
and is sent the same rows back as a `Population` once all of them are evaluated. It pays for each
row that it yields, and never sees the budget or the clock. It may end the run by returning a
stop reason.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, runtime_checkable

import numpy as np

from eda.core.population import Population
from problems.problem import Problem

if TYPE_CHECKING:
    from depnet.network.graph import DependencyNetwork

_Returned = TypeVar("_Returned")
Steps = Generator[np.ndarray, Population, _Returned]
Search = Steps[str]

DISCRETE = ("bits", "categories")


@dataclass
class Report:
    """What an algorithm tells the run about itself."""

    #: Builds the current model as a network; called only if someone asks.
    network: Callable[[], DependencyNetwork | None] = lambda: None
    #: Things that the user should hear, each a sentence.
    notes: list[str] = field(default_factory=list)
    #: Under noise, the row believed best and its mean value, which a single value would overstate.
    estimate: tuple[np.ndarray, float] | None = None
    timings: dict[str, float] = field(default_factory=lambda: defaultdict(float))


@dataclass
class Task:
    """What an algorithm is given. `dataclasses.replace` makes the task of a sub-search."""

    space: Any  # the coded space: Categories, Reals, or a Space that mixes them
    rng: np.random.Generator
    #: Draws the first population alone, so that algorithms with one seed start alike.
    first_rng: np.random.Generator
    #: The user's starting points, already evaluated; often empty.
    initial: Population
    batch: int = 1
    noisy: bool = False
    #: The objective, if it is a Problem that may be looked into. Its sense is its own.
    problem: Problem | None = None
    report: Report = field(default_factory=Report)

    def first_population(self, size: int) -> Steps[Population]:
        """The best of the initial points, filled up to `size` with random ones."""
        if len(self.initial) >= size:
            return self.initial[self.initial.best_first()[:size]]
        drawn = yield self.space.sample(size - len(self.initial), self.first_rng)
        return Population.join(self.initial, drawn)

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Add the time inside to `Result.timings[name]`. Do not yield rows inside."""
        started = perf_counter()
        yield
        self.report.timings[name] += perf_counter() - started


@runtime_checkable
class Algorithm(Protocol):
    """Holds settings only, so that one object can serve any number of runs."""

    @property
    def spaces(self) -> Collection[str]:
        """The kinds of space that it searches: bits, categories, reals, mixed."""

    def search(self, task: Task) -> Search: ...
