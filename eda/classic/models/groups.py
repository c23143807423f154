"""Models made of joint tables over groups of variables."""

from collections.abc import Sequence
from dataclasses import dataclass

from depnet.arrays.statistics import Data
from depnet.arrays.structure import Structure
from depnet.learning.partition import mdl_partition
from depnet.learning.trees import chain_rule
from eda.classic.models.acyclic import AcyclicModel
from eda.classic.models.prior import link_prior
from eda.core.links import as_groups, positions_of
from eda.core.registry import register
from eda.core.task import Task
from problems.checks import whole_number


@register("model", "partition")
@dataclass(frozen=True)
class PartitionModel(AcyclicModel):
    """Independent groups of variables, merged greedily by minimum description length.

    >>> import eda
    >>> mix = eda.EDA(PartitionModel(), "logic", population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    def structure(self, data: Data, previous: Structure | None, task: Task) -> Structure:
        n = task.space.n
        groups = mdl_partition(data, task.rng.permutation(n), link_prior(data, task.known_links))
        return chain_rule(groups, n, max_parents=n)


@register("model", "factorisation")
@dataclass(frozen=True, kw_only=True)
class FactorisedModel(AcyclicModel):
    """A fixed structure: the groups of variables in `factors`, or else the problem's own.

    factors:     lists of variables, each by its position or, in a Space, its name. They may
                 overlap.
    max_parents: in a large group, a variable depends on this many before it.

    >>> import eda
    >>> mix = eda.EDA(FactorisedModel(factors=[range(5), range(4, 12)]), "logic", population=400)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    factors: Sequence[Sequence[int | str]] | None = None
    max_parents: int = 12

    def __post_init__(self) -> None:
        whole_number("max_parents", self.max_parents, least=0)
        if self.factors is not None:
            as_groups("factors", self.factors)

    def check(self, task: Task) -> None:
        self._groups(task)

    def structure(self, data: Data, previous: Structure | None, task: Task) -> Structure:
        return previous or chain_rule(self._groups(task), task.space.n, int(self.max_parents))

    def _groups(self, task: Task) -> list[list[int]]:
        own = task.problem.factors if task.problem else None
        factors = own if self.factors is None else self.factors
        if factors is None:
            raise ValueError(
                "a factorisation is needed, and this objective has none of its own: give the "
                "groups of interacting variables as the option factors=[[0, 1], [1, 2], ...], or "
                "let ecga or hboa learn them."
            )
        return positions_of("factors", factors, task.space)
