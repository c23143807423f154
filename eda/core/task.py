"""What a run gives an algorithm, and what the algorithm reports back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from eda.core.aims import Aims
from eda.core.earlier import Source
from eda.core.links import no_links
from eda.core.population import Population
from eda.core.statistics import Estimate
from problems.problem import Problem
from problems.spaces.base import SearchSpace

if TYPE_CHECKING:
    from depnet.network.graph import DependencyNetwork
    from problems.terms import Terms

_Returned = TypeVar("_Returned")
#: Yields rows, is sent their outcomes, and returns something.
Steps = Generator[np.ndarray, Population, _Returned]
#: Steps that return the reason to end the run.
Search = Steps[str]

DISCRETE = ("bits", "categories")
#: The kinds of space in which not every mix of codes is a point.
STRUCTURED = ("subset", "permutation", "structured")
#: The most that one generation's points may take. A run holds about ten copies of them.
MAX_GENERATION_BYTES = 2**28


@dataclass
class Report:
    """What an algorithm tells the run about itself."""

    #: Builds the current model as a network; called only if someone asks.
    network: Callable[[], DependencyNetwork | None] = lambda: None
    #: Things that the user should hear, each a sentence.
    notes: list[str] = field(default_factory=list)
    #: Under noise, the row believed best and its mean value, which a single value would overstate.
    estimate: Estimate | None = None
    #: Whether a point has been evaluated again, so that noise would have been seen.
    has_repeated: bool = False
    timings: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    #: Each objective as a sum, with higher better, if the algorithm has found them out exactly.
    terms: Callable[[], list[Terms]] = list
    #: Whether the run's network should follow its explanation, as the algorithm is no one model.
    follows_explanation: bool = False


@dataclass
class Task:
    """What an algorithm is given. `dataclasses.replace` makes the task of a sub-search.

    space:       the coded space, whose rows the algorithm proposes.
    rng:         the source of all its randomness, so that a seed repeats the run.
    first_rng:   draws the first population alone, so that algorithms with one seed start alike.
    initial:     points that are already evaluated; often empty.
    batch:       how many points are evaluated at once.
    noisy:       whether the user says that one point's value may vary.
    problem:     the objective, if it is a Problem that may be looked into. Its sense is its own.
    report:      where the algorithm leaves its model, notes and estimate.
    budget:      a hint: the run's evaluations in all, `initial` included; None if none was given.
    objectives:  how many there are. With several, outcomes have `objectives`.
    pending:     rows already under evaluation at the start, or None. A proposer hears of them.
    out_of_time: says whether the run's `seconds` are over. Long thinking should ask now and then,
                 and give up if so: what it then proposes is not used.
    may_repeat:  whether it may ask for an evaluated point again, to measure the noise.
    aims:        the outcomes' limits and values to match, if there are any. Values and violations
                 already allow for them, and outcomes then have `quantities` to model.
    known_links: pairs of columns that are thought to interact, of shape (links, 2), the likeliest
                 first. They may be wrong. A search of other columns must not be given them.
    earlier:     related campaigns, as rows of `space` with gains on their own scales. They are no
                 results. The run has already evaluated their best guesses, among `initial`.

    Resuming can change `batch` and `budget` during a search, so read them when they are needed.

    >>> import eda
    >>> class Random:
    ...     spaces = ["bits"]
    ...     def search(self, task):
    ...         yield from task.first_population(10)
    ...         while True:
    ...             with task.phase("sampling"):
    ...                 rows = task.space.sample(task.batch, task.rng)
    ...             yield rows
    >>> "sampling" in eda.maximize(sum, eda.Bits(9), algorithm=Random(), budget=20).timings
    True
    """

    space: SearchSpace
    rng: np.random.Generator
    first_rng: np.random.Generator
    initial: Population
    batch: int = 1
    noisy: bool = False
    problem: Problem | None = None
    report: Report = field(default_factory=Report)
    budget: int | None = None
    objectives: int = 1
    pending: np.ndarray | None = None
    out_of_time: Callable[[], bool] = lambda: False
    may_repeat: bool = True
    aims: Aims | None = None
    known_links: np.ndarray = field(default_factory=no_links)
    earlier: Sequence[Source] = ()

    def first_population(self, size: int) -> Steps[Population]:
        """Returns, to `yield from`, the best initial points, filled to `size` with random ones."""
        require_room("population", size, self.space)
        if len(self.initial) >= size:
            return self.initial[self.initial.best_first()[:size]]
        drawn = yield self.space.sample(size - len(self.initial), self.first_rng)
        return Population.join(self.initial, drawn)

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Returns a context whose time goes to `Result.timings[name]`. Yield no rows inside."""
        started = perf_counter()
        yield
        self.report.timings[name] += perf_counter() - started


def require_room(name: str, count: int, space: SearchSpace) -> None:
    if count * space.n > (most := MAX_GENERATION_BYTES // np.dtype(space.dtype).itemsize):
        raise ValueError(
            f"{name} times variables must be at most {most:,} on this space; "
            f"lower the {name} to {most // space.n:,} or less."
        )
