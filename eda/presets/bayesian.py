"""EDAs on Bayesian networks."""

from typing import Any

from eda.classic.algorithm import EDA
from eda.classic.models.bayesian import BayesianModel, StockBayesianModel
from eda.classic.models.decision_graphs import DecisionGraphModel
from eda.classic.parts import Sampler
from eda.classic.replacement import KeepBest, RestrictedTournament
from eda.classic.selection import Tournament, Truncation
from eda.core.registry import register
from problems.checks import unknown

LOCAL_STRUCTURES = ("table", "graph")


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
    local_structure: str = "table",
    score: str | None = None,
    max_parents: int | None = None,
    warm_start: bool | None = None,
    sampler: Sampler | str = "logic",
    window: int | None = None,
    stock: bool = False,
) -> EDA:
    """EBNA with restricted tournaments: full tables, or Pelikan and Goldberg's decision graphs.

    With `local_structure="table"`, as the EDNA paper ran it, the defaults are those of `ebna`.
    With "graph", as it was published, the network is learned anew in each generation from the
    winners of binary tournaments, by a score of its own and with no limit on parents.
    """
    given = {"score": score, "max_parents": max_parents, "warm_start": warm_start}
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if local_structure not in LOCAL_STRUCTURES:
        raise unknown("local_structure", local_structure, LOCAL_STRUCTURES)
    replacement = RestrictedTournament(window)
    if local_structure == "table":
        model = (StockBayesianModel if stock else BayesianModel)(**options)
        return EDA(model, sampler, Truncation(), replacement, population)
    if score or warm_start or stock:
        raise ValueError('score, warm_start and stock are only for local_structure="table".')
    graphs = DecisionGraphModel(max_parents=max_parents)
    return EDA(graphs, sampler, Tournament(size=2, fraction=1), replacement, population)
