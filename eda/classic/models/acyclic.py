"""What the discrete models without cycles share: each is a Bayesian network."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from depnet.arrays.cpds import Conditionals
from depnet.arrays.statistics import Data, as_data
from depnet.arrays.structure import Structure
from depnet.gates import pairwise, table
from eda.classic.models.discrete import FittedNetwork, require_modellable
from eda.core.population import Population
from eda.core.task import DISCRETE, Task


class FittedBayesian(FittedNetwork):
    """A network whose CPDs multiply to its joint distribution."""

    def __init__(self, cpds: Conditionals, data: Data, gate: str = "table") -> None:
        super().__init__(cpds, data, {"source": "population", "gate": gate}, is_bayesian=True)


class AcyclicModel(ABC):
    """A subclass chooses the structure; the parameters are add-one smoothed frequencies."""

    spaces: ClassVar[tuple[str, ...]] = DISCRETE

    @abstractmethod
    def structure(self, data: Data, previous: Structure | None, task: Task) -> Structure: ...

    def check(self, task: Task) -> None:
        require_modellable(task.space)

    def fit(
        self, selected: Population, previous: FittedNetwork | None, task: Task
    ) -> FittedBayesian:
        with task.phase("structure"):
            data = as_data(selected.rows, task.space.sizes)
            structure = self.structure(data, previous.cpds.structure if previous else None, task)
        with task.phase("parameters"):
            # The mean of one conditional is that conditional, and is quicker to fit.
            gate = pairwise.fit_mean if np.diff(structure.starts).max() <= 1 else table.fit
            return FittedBayesian(gate(data, structure), data)
