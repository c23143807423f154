"""The model of EBNA and hBOA: a Bayesian network found by pgmpy's hill climbing."""

from dataclasses import dataclass

from depnet.arrays.statistics import Data
from depnet.arrays.structure import Structure
from eda.classic.models.acyclic import AcyclicModel
from eda.classic.models.prior import link_prior
from eda.core.registry import register
from eda.core.task import Task
from problems.checks import real_number, unknown, whole_number

SCORES = ("bic", "bdeu")


@register("model", "bayesian")
@dataclass(frozen=True, kw_only=True)
class BayesianModel(AcyclicModel):
    """A Bayesian network, by hill climbing on the BIC or BDeu `score`.

    score:                  "bic" or "bdeu".
    max_parents:            the most parents that a variable may have.
    warm_start:             whether the search begins from the last generation's graph.
    equivalent_sample_size: the weight of BDeu's prior.

    >>> import eda
    >>> mix = eda.EDA(BayesianModel(score="bdeu"), "logic", population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    score: str = "bic"
    max_parents: int = 8
    warm_start: bool = True
    equivalent_sample_size: float = 10

    def __post_init__(self) -> None:
        if self.score not in SCORES:
            raise unknown("score", self.score, SCORES)
        whole_number("max_parents", self.max_parents, least=0)
        real_number("equivalent_sample_size", self.equivalent_sample_size, above=0)

    def check(self, task: Task) -> None:
        from depnet.bayesian.search import require_climbable

        require_climbable(task.space.n)

    def structure(self, data: Data, previous: Structure | None, task: Task) -> Structure:
        from depnet.bayesian.scores import PackedBDeu, PackedBIC
        from depnet.bayesian.search import hill_climb

        is_bic = self.score == "bic"
        return hill_climb(
            PackedBIC(data) if is_bic else PackedBDeu(data, self.equivalent_sample_size),
            max_parents=int(self.max_parents),
            start=previous if self.warm_start else None,
            order=task.rng.permutation(task.space.n),
            prior=link_prior(data, task.known_links),
        )


@register("model", "bayesian-stock")
@dataclass(frozen=True, kw_only=True)
class StockBayesianModel(BayesianModel):
    """The same, by pgmpy's own score and search with nothing replaced; far slower."""

    def structure(self, data: Data, previous: Structure | None, task: Task) -> Structure:
        from depnet.bayesian.stock import stock_hill_climb

        return stock_hill_climb(
            data,
            equivalent_sample_size=None if self.score == "bic" else self.equivalent_sample_size,
            max_parents=int(self.max_parents),
            start=previous if self.warm_start else None,
            order=task.rng.permutation(task.space.n),
        )
