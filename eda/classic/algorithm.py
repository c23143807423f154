"""The classic EDA: select, learn a model, sample it, replace."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, TypeVar

from eda.classic.models.discrete import network_of
from eda.classic.parts import Model, Replacement, Sampler, Selection
from eda.core import registry
from eda.core.task import Search, Task, require_room
from problems.checks import whole_number

_Part = TypeVar("_Part")

MAX_POPULATION = 1_000_000


@dataclass(init=False)
class EDA:
    """An algorithm of four parts, each given as an object or by its name.

    model:       learned each generation from the selected points.
    sampler:     draws new points from the model.
    selection:   picks the points to learn from.
    replacement: forms the next population from the old one and the new points.
    population:  how many points are kept.
    offspring:   how many a generation draws; by default a whole population.
    converge:    whether to stop as "converged" once the population is one point.

    >>> import eda
    >>> mix = EDA("tree", "logic", eda.Tournament(size=4), population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    model: Model
    sampler: Sampler
    selection: Selection
    replacement: Replacement
    population: int
    offspring: int | None
    converge: bool
    #: The parts compare points through `Population`, which then ranks them by front.
    several_objectives: ClassVar[bool] = True

    def __init__(
        self,
        model: Model | str = "dependency",
        sampler: Sampler | str = "gibbs-chains",
        selection: Selection | str = "truncation",
        replacement: Replacement | str = "truncation",
        population: int = 1024,
        offspring: int | None = None,
        converge: bool = True,
    ) -> None:
        self.population = whole_number("population", population, 2, MAX_POPULATION)
        if offspring is not None:
            offspring = whole_number("offspring", offspring, 1, MAX_POPULATION)
        self.offspring, self.converge = offspring, converge
        self.model = _part("model", model, "fit")
        self.sampler = _part("sampler", sampler, "sample")
        self.selection = _part("selection", selection, "select")
        self.replacement = _part("replacement", replacement, "replace")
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
        require_room("offspring", self.offspring or 0, task.space)
        if hasattr(self.model, "check"):  # lets it refuse before anything is paid for
            self.model.check(task)
        population = yield from task.first_population(self.population)
        fitted = None
        while True:
            with task.phase("selection"):
                selected = self.selection.select(population, task.rng)
            fitted = self.model.fit(selected, fitted, task)
            task.report.network = partial(network_of, fitted, task.space)
            with task.phase("sampling"):
                rows = self.sampler.sample(fitted, self.offspring or self.population, task)
            offspring = yield rows
            with task.phase("replacement"):
                population = self.replacement.replace(population, offspring, task)
            if self.converge and (population.rows == population.rows[0]).all():
                return "converged"


def _part(role: str, part: _Part | str, method: str) -> _Part:
    if isinstance(part, str):
        return registry.make(role, part)
    if isinstance(part, type) or not hasattr(part, method):
        raise TypeError(f"{role} must be a name or an object with a {method} method, not {part!r}.")
    return part
