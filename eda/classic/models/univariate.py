"""Independent variables: the model of UMDA and PBIL."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from depnet.arrays.cpds import Conditionals
from depnet.arrays.statistics import Data, as_data
from depnet.arrays.structure import Structure
from depnet.gates.pairwise import fit_mean
from eda.classic.models.acyclic import FittedBayesian
from eda.core.population import Population
from eda.core.registry import register
from eda.core.task import DISCRETE, Task
from problems.checks import real_number


@register("model", "univariate")
@dataclass(frozen=True, kw_only=True)
class UnivariateModel:
    """One distribution for each variable, and no links.

    learning_rate: how far each generation moves them towards the selected points' frequencies.

    >>> import eda
    >>> mix = eda.EDA(UnivariateModel(learning_rate=0.5), "logic", population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    learning_rate: float = 1.0
    spaces: ClassVar[tuple[str, ...]] = DISCRETE

    def __post_init__(self) -> None:
        real_number("learning_rate", self.learning_rate, above=0, most=1)

    def fit(
        self, selected: Population, previous: FittedBayesian | None, task: Task
    ) -> FittedBayesian:
        with task.phase("parameters"):
            data = as_data(selected.rows, task.space.sizes)
            cpds = marginals(data)
            before = previous.cpds.numbers if previous else 1 / np.repeat(data.sizes, data.sizes)
            cpds.numbers[:] += (1 - self.learning_rate) * (before - cpds.numbers)
            return FittedBayesian(cpds, data)


def marginals(data: Data) -> Conditionals:
    """Parentless CPDs, whose `numbers` are each variable's smoothed frequencies, end to end."""
    return fit_mean(data, Structure(np.zeros(len(data.sizes) + 1, np.int64), np.empty(0, np.int64)))
