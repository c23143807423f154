"""What each of an EDA's four parts has to do. A part needs the method, and no base class."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np

from eda.core.population import Population
from eda.core.task import Task

if TYPE_CHECKING:
    from problems.spaces.types import Rows

_Learned = TypeVar("_Learned")
_Drawn = TypeVar("_Drawn", contravariant=True)


class Model(Protocol[_Learned]):
    """Learns a distribution from the selected points.

    It may also have `check(task)`, to refuse a problem before any evaluation is paid for.

    >>> import eda
    >>> class Frequencies:
    ...     spaces = ["bits"]
    ...     def fit(self, selected, previous, task):
    ...         ones = (selected.rows.sum(axis=0) + 1) / (len(selected) + 2)
    ...         tables = [[1 - share, share] for share in ones]
    ...         return eda.FittedNetwork.from_tables(selected, task.space, [[]] * len(ones), tables)
    >>> mix = eda.EDA(Frequencies(), "logic", population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    @property
    def spaces(self) -> Collection[str]:
        """The kinds of space that it can model: bits, categories, reals."""

    def fit(self, selected: Population, previous: _Learned | None, task: Task) -> _Learned:
        """Returns what the sampler draws from; it comes back next time as `previous`.

        The logic and Gibbs samplers take a `FittedNetwork`, a `depnet.DependencyNetwork` over the
        space's variables, or anything whose `network(space)` returns one.
        """


class Sampler(Protocol[_Drawn]):
    """Draws new points from what a model has learned.

    >>> import eda
    >>> class FlipOne:
    ...     def sample(self, fitted, count, task):
    ...         rows = task.rng.choice(fitted.rows, count)
    ...         rows[np.arange(count), task.rng.integers(task.space.n, size=count)] ^= 1
    ...         return rows
    >>> mix = eda.EDA("parents", FlipOne(), population=50)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    def sample(self, fitted: _Drawn, count: int, task: Task) -> Rows:
        """Returns `count` rows of `task.space`, drawn from `fitted` with `task.rng`."""


class Selection(Protocol):
    """Picks the points that the model learns from.

    >>> import eda
    >>> class BestTen:
    ...     def select(self, population, rng):
    ...         return population[population.best_first()[:10]]
    >>> mix = eda.EDA("univariate", "logic", BestTen(), population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    def select(self, population: Population, rng: np.random.Generator) -> Population:
        """Returns some of `population`, with any randomness taken from `rng`."""


class Replacement(Protocol):
    """Forms the next population.

    >>> import eda
    >>> class Forget:
    ...     def replace(self, old, new, task):
    ...         return new
    >>> mix = eda.EDA("univariate", "logic", replacement=Forget(), population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    def replace(self, old: Population, new: Population, task: Task) -> Population:
        """Returns the next population, from the `old` one and its `new` offspring."""
