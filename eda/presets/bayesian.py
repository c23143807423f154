"""EDAs on Bayesian networks, as the EDNA paper ran them."""

from eda.classic.algorithm import EDA
from eda.classic.models.bayesian import BayesianModel, StockBayesianModel
from eda.classic.parts import Sampler
from eda.classic.replacement import KeepBest, RestrictedTournament
from eda.classic.selection import Truncation
from eda.core.registry import register


@register("algorithm", "ebna")
def ebna(
    *,
    population: int = 1024,
    score: str = "bic",
    max_parents: int = 8,
    warm_start: bool = True,
    sampler: Sampler | str = "logic",
    stock: bool = False,
) -> EDA:
    """A Bayesian network by hill climbing, with truncation (Larrañaga and others 2000)."""
    kind = StockBayesianModel if stock else BayesianModel
    model = kind(score=score, max_parents=max_parents, warm_start=warm_start)
    return EDA(model, sampler, Truncation(), KeepBest(), population)


@register("algorithm", "hboa")
def hboa(
    *,
    population: int = 1024,
    score: str = "bic",
    max_parents: int = 8,
    warm_start: bool = True,
    sampler: Sampler | str = "logic",
    window: int | None = None,
    stock: bool = False,
) -> EDA:
    """EBNA with restricted tournaments; full tables, without Pelikan's decision graphs."""
    kind = StockBayesianModel if stock else BayesianModel
    model = kind(score=score, max_parents=max_parents, warm_start=warm_start)
    return EDA(model, sampler, Truncation(), RestrictedTournament(window), population)
