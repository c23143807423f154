"""Models in which a variable has at most one parent."""

from dataclasses import dataclass

from depnet.arrays.statistics import Data, entropies
from depnet.arrays.structure import Structure
from depnet.learning.trees import chow_liu, greedy_chain
from eda.classic.models.acyclic import AcyclicModel
from eda.classic.models.prior import favoured
from eda.core.registry import register
from eda.core.task import Task


@register("model", "tree")
@dataclass(frozen=True)
class TreeModel(AcyclicModel):
    """The Chow-Liu tree: the most likely network with one parent for each variable.

    >>> import eda
    >>> mix = eda.EDA(TreeModel(), "logic", population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    def structure(self, data: Data, previous: Structure | None, task: Task) -> Structure:
        return chow_liu(
            favoured(data, task.known_links).information, task.rng.permutation(task.space.n)
        )


@register("model", "chain")
@dataclass(frozen=True)
class ChainModel(AcyclicModel):
    """A chain through all the variables, built greedily by conditional entropy.

    >>> import eda
    >>> mix = eda.EDA(ChainModel(), "logic", population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    def structure(self, data: Data, previous: Structure | None, task: Task) -> Structure:
        order = task.rng.permutation(task.space.n)
        information = favoured(data, task.known_links).information
        return greedy_chain(information, entropies(data), order)
