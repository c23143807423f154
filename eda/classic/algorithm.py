"""The classic EDA: select, learn a model, sample it, replace."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from eda.core import registry
from eda.core.population import Population
from eda.core.task import Search, Task
from problems.checks import whole_number

if TYPE_CHECKING:
    from depnet.network.graph import DependencyNetwork

MAX_POPULATION = 1_000_000
MAX_CELLS = 500_000_000


class Fitted(Protocol):
    """A model of one generation's selected points."""

    def network(self, space: Any) -> DependencyNetwork: ...


class Model(Protocol):
    @property
    def spaces(self) -> Collection[str]: ...

    def fit(self, selected: Population, previous: Any, task: Task) -> Fitted:
        """`previous` is what the last call returned, or None."""


class Sampler(Protocol):
    def sample(self, fitted: Any, count: int, task: Task) -> np.ndarray: ...


class Selection(Protocol):
    def select(self, population: Population, rng: np.random.Generator) -> Population: ...


class Replacement(Protocol):
    def replace(self, old: Population, new: Population, task: Task) -> Population: ...


@dataclass
class EDA:
    """An algorithm of four parts, each given as an object or by its name.

    Every generation learns `model` from what `selection` picks, draws `offspring` new points (by
    default a whole population) with `sampler`, and lets `replacement` form the next population.
    It stops as "converged" once the population is one point, unless `converge` is false.
    """

    model: Any = "dependency"
    sampler: Any = "gibbs-chains"
    selection: Any = "truncation"
    replacement: Any = "truncation"
    population: int = 1024
    offspring: int | None = None
    converge: bool = True

    def __post_init__(self) -> None:
        self.population = whole_number("population", self.population, 2, MAX_POPULATION)
        if self.offspring is not None:
            self.offspring = whole_number("offspring", self.offspring, 1, MAX_POPULATION)
        self.model = _part("model", self.model, "fit")
        self.sampler = _part("sampler", self.sampler, "sample")
        self.selection = _part("selection", self.selection, "select")
        self.replacement = _part("replacement", self.replacement, "replace")
        drawn = getattr(self.sampler, "spaces", self.spaces)
        if not set(drawn) & set(self.spaces):
            raise ValueError(
                f"the sampler {type(self.sampler).__name__} draws {' and '.join(drawn)}, but the "
                f"model {type(self.model).__name__} learns {' and '.join(self.spaces)}."
            )

    @property
    def spaces(self) -> Collection[str]:
        return self.model.spaces

    def search(self, task: Task) -> Search:
        if max(self.population, self.offspring or 0) * task.space.n > MAX_CELLS:
            raise ValueError(
                f"population times variables must be at most {MAX_CELLS:,}; lower the population."
            )
        if hasattr(self.model, "check"):  # lets it refuse before anything is paid for
            self.model.check(task)
        population = yield from task.first_population(self.population)
        fitted = None
        while True:
            with task.phase("selection"):
                selected = self.selection.select(population, task.rng)
            fitted = self.model.fit(selected, fitted, task)
            task.report.network = partial(fitted.network, task.space)
            with task.phase("sampling"):
                rows = self.sampler.sample(fitted, self.offspring or self.population, task)
            offspring = yield rows
            with task.phase("replacement"):
                population = self.replacement.replace(population, offspring, task)
            if self.converge and (population.rows == population.rows[0]).all():
                return "converged"


def _part(role: str, part: Any, method: str) -> Any:
    if isinstance(part, str):
        return registry.make(role, part)
    if isinstance(part, type) or not hasattr(part, method):
        raise TypeError(f"{role} must be a name or an object with a {method} method, not {part!r}.")
    return part
