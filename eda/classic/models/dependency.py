"""EDNA's model: a dependency network learned from pairwise statistics."""

from dataclasses import dataclass
from typing import Literal

from depnet.arrays.statistics import as_data
from depnet.arrays.structure import merit_structure
from depnet.gates import find_gate
from depnet.learning.trees import chow_liu
from eda.classic.models.discrete import FittedNetwork, require_modellable
from eda.classic.models.prior import favoured
from eda.core.population import Population
from eda.core.registry import register
from eda.core.task import DISCRETE, Task
from problems.checks import real_number, whole_number


@register("model", "dependency")
@dataclass(frozen=True, kw_only=True)
class DependencyModel:
    """A dependency network: parents chosen by merit, and combined by a gate.

    gate:         the name of the rule that combines a variable's parents.
    max_parents:  the most parents that a variable may have.
    significance: the level of the G-test that a parent must pass.
    warm_start:   True begins the search from the last generation's graph. "tree" begins it from
                  the Chow-Liu tree, so that a clique is not cut off by choosing only its own.

    >>> import eda
    >>> mix = eda.EDA(DependencyModel(gate="mean"), "gibbs", population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    gate: str = "log-odds"
    max_parents: int = 8
    significance: float = 0.05
    warm_start: bool | Literal["tree"] = False

    def __post_init__(self) -> None:
        find_gate(self.gate)
        whole_number("max_parents", self.max_parents, least=0)
        real_number("significance", self.significance, above=0, most=1)
        if self.warm_start not in (False, True, "tree"):
            raise ValueError(f'warm_start must be True, False or "tree", not {self.warm_start!r}.')

    @property
    def spaces(self) -> tuple[str, ...]:
        return ("bits",) if self.gate == "noisy-or" else DISCRETE

    def check(self, task: Task) -> None:
        require_modellable(task.space)

    def fit(
        self, selected: Population, previous: FittedNetwork | None, task: Task
    ) -> FittedNetwork:
        with task.phase("structure"):
            data = as_data(selected.rows, task.space.sizes)
            found, order = favoured(data, task.known_links), task.rng.permutation(task.space.n)
            start = previous.cpds.structure if previous and self.warm_start else None
            structure = merit_structure(
                found,
                data.sizes,
                max_parents=int(self.max_parents),
                significance=self.significance,
                order=order,
                start=chow_liu(found.information, order) if self.warm_start == "tree" else start,
            )
        with task.phase("parameters"):
            cpds = find_gate(self.gate)(data, structure)
        return FittedNetwork(cpds, data, {"source": "population", "gate": self.gate})
