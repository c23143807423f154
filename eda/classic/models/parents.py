"""A genetic algorithm as two parts of an EDA: its model is the selected points themselves."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from depnet.arrays.statistics import as_data
from eda.classic.models.acyclic import FittedBayesian
from eda.classic.models.univariate import marginals
from eda.core.population import Population
from eda.core.registry import register
from eda.core.task import DISCRETE, Task
from problems.checks import real_number, unknown

if TYPE_CHECKING:
    from depnet.network.graph import DependencyNetwork
    from problems.spaces.base import SearchSpace

CROSSOVERS = ("uniform", "one-point", "two-point")


@dataclass
class Parents:
    rows: np.ndarray
    #: Its network is only a summary, which the logic and Gibbs samplers must refuse.
    is_drawable: ClassVar[bool] = False

    def unlinked(self, space: SearchSpace) -> FittedBayesian:
        """Their marginals: crossover knows of no link."""
        data = as_data(self.rows, space.sizes)
        return FittedBayesian(marginals(data), data)

    def network(self, space: SearchSpace) -> DependencyNetwork:
        return self.unlinked(space).network(space)


@register("model", "parents")
@dataclass(frozen=True)
class ParentsModel:
    """No model: the selected points, for the crossover sampler."""

    spaces: ClassVar[tuple[str, ...]] = DISCRETE

    def fit(self, selected: Population, previous: Parents | None, task: Task) -> Parents:
        return Parents(selected.rows)


@register("sampler", "crossover")
@dataclass(frozen=True, kw_only=True)
class Crossover:
    """Cross two random parents, then mutate; for the parents model.

    crossover:      "uniform", "one-point" or "two-point".
    crossover_rate: the probability that a pair is crossed.
    mutation_rate:  the probability that a variable then moves to another state; by default one over
                    the number of variables.

    >>> import eda
    >>> mix = eda.EDA("parents", Crossover(crossover="two-point"), population=50)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    crossover: str = "uniform"
    crossover_rate: float = 0.9
    mutation_rate: float | None = None
    spaces: ClassVar[tuple[str, ...]] = DISCRETE

    def __post_init__(self) -> None:
        if self.crossover not in CROSSOVERS:
            raise unknown("crossover", self.crossover, CROSSOVERS)
        for name in ("crossover_rate", "mutation_rate"):
            if real_number(name, getattr(self, name) or 0, most=1) < 0:
                raise ValueError(f"{name} must be at least 0, not {getattr(self, name)}.")

    def sample(self, fitted: Parents, count: int, task: Task) -> np.ndarray:
        if not isinstance(fitted, Parents):
            raise TypeError(
                "the crossover sampler needs the parents model; sample a learned model with "
                "logic, gibbs or gibbs-chains."
            )
        rng, n, sizes = task.rng, task.space.n, task.space.sizes
        pairs = fitted.rows[rng.integers(len(fitted.rows), size=(2, count))]
        crossed = rng.random((count, 1)) < self.crossover_rate
        rows = np.where(crossed & self._from_father(count, n, rng), pairs[1], pairs[0])
        rate = 1 / max(n, 2) if self.mutation_rate is None else self.mutation_rate
        at, i = np.divmod(rng.choice(rows.size, rng.binomial(rows.size, rate), replace=False), n)
        rows[at, i] = (rows[at, i] + rng.integers(1, np.maximum(sizes[i], 2))) % sizes[i]
        return rows

    def _from_father(self, count: int, n: int, rng: np.random.Generator) -> np.ndarray:
        if self.crossover == "uniform":
            return rng.integers(2, size=(count, n), dtype=bool)
        cuts = rng.integers(
            1, max(n, 2), size=(1 if self.crossover == "one-point" else 2, count, 1)
        )
        return np.logical_xor.reduce(np.arange(n) >= cuts)
