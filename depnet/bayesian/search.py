"""pgmpy's hill climbing, told the best legal move at each step from cached score changes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd
from pgmpy.base import DAG
from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.structure_score import BaseStructureScore

from depnet.arrays.structure import Structure
from depnet.bayesian.moves import OPERATIONS, best_move, store_gains

# pgmpy's search ends by building a dense adjacency table, and the gains are as large.
MAX_VARIABLES = 2_000


class FamilyScore(BaseStructureScore):
    """A pgmpy score over the variables 0 to n - 1: a sum of one term per child and its parents.

    A subclass gives `_local_score(variable, parents)`, and for speed `toggle_gains`. Variables
    for which `varies` is false take no part in a search.
    """

    def __init__(self, varies: np.ndarray) -> None:
        # The base class would copy and scan a DataFrame, which costs more than a whole search.
        self.varies = varies
        self.variables = list(range(len(varies)))

    def local_score(self, variable: int, parents: tuple[int, ...]) -> float:
        return self._local_score(variable, parents)

    def toggle_gains(self, child: int, parents: np.ndarray) -> np.ndarray:
        """For each variable, what the score gains if it joins `parents`, or leaves them.

        The child's own entry is not read. Joining may be given as -inf wherever it cannot gain.
        """
        now, gains = set(parents.tolist()), np.zeros(len(self.varies))
        for other in np.flatnonzero(self.varies).tolist():
            if other != child:
                gains[other] = self.local_score(child, tuple(now ^ {other}))
        return gains - self.local_score(child, tuple(now))


def hill_climb(
    score: FamilyScore,
    *,
    max_parents: int = 8,
    start: Structure | None = None,
    order: np.ndarray | None = None,
    prior: np.ndarray | None = None,
) -> Structure:
    """Add, delete or reverse the arc that raises `score` most, until none does.

    The search begins from the acyclic graph `start`, or from no arcs. Ties go to the variables
    that come first in `order`. Each arc adds `prior[child, parent]` to the score.
    """
    n = len(score.varies)
    require_climbable(n)
    if score.varies.sum() < 2 or max_parents == 0:
        return Structure(np.zeros(n + 1, dtype=np.int64), np.empty(0, dtype=np.int64))
    graph = _StartGraph()
    graph.add_nodes_from(score.variables)
    if start is not None:
        children = np.repeat(np.arange(n), np.diff(start.starts))
        place = np.arange(len(children)) - start.starts[children]
        kept = score.varies[start.parents] & score.varies[children] & (place < max_parents)
        graph.add_edges_from(np.column_stack([start.parents, children])[kept].tolist())
    search = _CachedClimb(
        scoring_method=score,
        start_dag=graph,
        # Every move is a strict gain, so a tabu list could only end the search short of the top.
        tabu_length=0,
        max_indegree=min(max_parents, n - 1),
        return_type="dag",
        show_progress=False,
    )
    search.order, search.prior = np.arange(n) if order is None else order, prior
    found = search.fit(_no_rows(n)).causal_graph_
    lists = [sorted(found.predecessors(child)) for child in range(n)]
    parents = np.array([parent for group in lists for parent in group], dtype=np.int64)
    return Structure(np.cumsum([0, *map(len, lists)]), parents)


def require_climbable(n: int) -> None:
    if n > MAX_VARIABLES:
        raise ValueError(f"hill climbing takes at most {MAX_VARIABLES:,} variables, not {n:,}.")


@lru_cache(maxsize=1)
def _no_rows(n: int) -> pd.DataFrame:
    """The search reads only the column names; the score holds the data."""
    return pd.DataFrame(np.empty((0, n)))


class _StartGraph(DAG):
    def copy(self) -> DAG:
        """Itself: it is made for one search, and DAG.copy hunts for cycles in quadratic time."""
        return self


class _CachedClimb(HillClimbSearch):
    """After a move, only the one or two families that it changed are scored again."""

    order: np.ndarray
    prior: np.ndarray | None

    def _check_fit_data(self, X: pd.DataFrame) -> pd.DataFrame:
        n = X.shape[1]
        self._parents = np.zeros((n, self.max_indegree), dtype=np.int64)
        self._counts = np.zeros(n, dtype=np.int64)
        self._gains, self._ceilings = np.full((n, n), -np.inf), np.full(n, -np.inf)
        self._stale = np.flatnonzero(self.scoring_method.varies).tolist()
        return X

    def _legal_operations_dag(
        self, model: DAG, scoring_method: FamilyScore, **unused: object
    ) -> Iterator[tuple[tuple[str, tuple[int, int]], float]]:
        cache = self._parents, self._counts, self._gains, self._ceilings
        for child in self._stale:
            parents = np.array(list(model.predecessors(child)), dtype=np.int64)
            gains = scoring_method.toggle_gains(child, parents)
            if self.prior is not None:
                gains += self.prior[child]
                gains[parents] -= 2 * self.prior[child, parents]  # these would leave
            store_gains(*cache, scoring_method.varies, child, parents, gains)
        operation, parent, child, gain = best_move(*cache, self.order)
        if gain > 0:
            self._stale = [child, parent] if OPERATIONS[operation] == "flip" else [child]
            yield (OPERATIONS[operation], (parent, child)), gain
