"""The model of hBOA as published: a Bayesian network with decision graphs."""

from dataclasses import dataclass
from typing import ClassVar

from depnet.arrays.statistics import as_data
from depnet.learning.decision_graphs import learn_decision_graphs
from eda.classic.models.acyclic import FittedBayesian
from eda.classic.models.discrete import require_modellable
from eda.classic.models.prior import link_prior
from eda.core.population import Population
from eda.core.registry import register
from eda.core.task import DISCRETE, Task
from problems.checks import whole_number


@register("model", "decision-graphs")
@dataclass(frozen=True, kw_only=True)
class DecisionGraphModel:
    """A Bayesian network whose CPDs are decision graphs, grown by splitting and merging leaves.

    max_parents: the most parents that a variable may have; by default there is no limit.

    >>> import eda
    >>> mix = eda.EDA(DecisionGraphModel(), "logic", population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    max_parents: int | None = None
    spaces: ClassVar[tuple[str, ...]] = DISCRETE

    def __post_init__(self) -> None:
        whole_number("max_parents", self.max_parents or 0, least=0)

    def check(self, task: Task) -> None:
        require_modellable(task.space)

    def fit(
        self, selected: Population, previous: FittedBayesian | None, task: Task
    ) -> FittedBayesian:
        n = task.space.n
        with task.phase("structure"):
            data = as_data(selected.rows, task.space.sizes)
            cpds = learn_decision_graphs(
                data,
                task.rng.permutation(n),
                max_parents=n if self.max_parents is None else int(self.max_parents),
                prior=link_prior(data, task.known_links),
            )
        return FittedBayesian(cpds, data, gate="tree")
