"""The fast scores and search against stock pgmpy, so that an upgrade cannot break them unseen."""

from functools import partial
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy.base import DAG
from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.structure_score import BIC, BDeu
from scipy.special import gammaln

from depnet.arrays.statistics import as_data
from depnet.arrays.structure import Structure
from depnet.bayesian import search
from depnet.bayesian.scores import PackedBDeu, PackedBIC
from depnet.bayesian.search import FamilyScore, hill_climb
from depnet.bayesian.stock import stock_hill_climb

SCORES = [(PackedBIC, BIC), (PackedBDeu, BDeu)]
SIZES = [[2] * 7, [2, 3, 4, 2, 3, 2]]


def related_rows(sizes, seed, count=300):
    rng = np.random.default_rng(seed)
    rows = rng.integers(sizes, size=(count, len(sizes)))
    for i in range(2, len(sizes)):
        a, b = rng.choice(i, 2, replace=False)
        made = np.minimum(rows[:, a] + rows[:, b], sizes[i] - 1)
        rows[:, i] = np.where(rng.random(count) < 0.75, made, rows[:, i])
    return rows


def stock_score(kind, rows, sizes):
    frame = pd.DataFrame(rows).rename(columns=str)
    return kind(frame, state_names={str(i): list(range(s)) for i, s in enumerate(sizes)})


def as_dag(structure):
    dag = DAG()
    for child in range(len(structure.starts) - 1):
        dag.add_node(str(child))
        dag.add_edges_from((str(parent), str(child)) for parent in structure.parents_of(child))
    return dag


def best_stock_gain(stock, dag, max_parents):
    climber = HillClimbSearch()
    climber.variables_ = list(dag)
    moves = climber._legal_operations_dag(dag, stock, [], max_parents, [], [])
    return max(gain for _, gain in moves)


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize(("ours", "theirs"), SCORES)
def test_scores_equal_stock_pgmpy(ours, theirs, sizes):
    rows = related_rows(sizes, seed=0)
    fast, stock = ours(as_data(rows, sizes)), stock_score(theirs, rows, sizes)
    assert isinstance(fast, theirs)
    for count in range(5):
        for parents in combinations([0, 1, 2, 4, 5], count):
            expected = stock.local_score("3", tuple(map(str, parents)))
            assert fast.local_score(3, parents) == pytest.approx(expected, abs=1e-9, rel=0)


@pytest.mark.parametrize("sizes", [*SIZES, [1, 2, 9, 2, 30]])
@pytest.mark.parametrize("kind", [PackedBIC, PackedBDeu])
def test_gains_equal_differences_of_scores(kind, sizes):
    score = kind(as_data(related_rows(sizes, seed=1), sizes))
    others = score.varies & (np.arange(len(sizes)) != 3)
    for parents in ([], [1], [4, 1], [1, 2, 4]):
        parents = np.array(parents, dtype=np.int64)
        fast = score.toggle_gains(3, parents)[others]
        plain = FamilyScore.toggle_gains(score, 3, parents)[others]
        pruned = fast == -np.inf
        assert (plain[pruned] <= 0).all()
        np.testing.assert_allclose(fast[~pruned], plain[~pruned], atol=1e-9)


def test_bdeu_of_a_constant_child_is_the_textbook_value():
    rows = np.array([[0, 0]] * 3 + [[1, 0]] * 5)
    seen = np.array([3, 5])
    expected = (gammaln(5) - gammaln(5 + seen) + gammaln(2.5 + seen) - gammaln(2.5)).sum()
    assert PackedBDeu(as_data(rows, [2, 2])).local_score(1, (0,)) == pytest.approx(expected)


def by_stock(data, kind, **settings):
    prior = None if kind is PackedBIC else 10
    return stock_hill_climb(data, equivalent_sample_size=prior, **settings)


@pytest.mark.parametrize(("ours", "theirs"), SCORES)
def test_both_searches_reach_the_same_score_where_there_is_one_summit(ours, theirs):
    rng, sizes = np.random.default_rng(0), [2] * 7
    blocks = [rng.choice(8, 400, p=[0.35, *[0.05] * 6, 0.35]) for _ in range(2)]
    bits = [block >> i & 1 for block in blocks for i in range(3)]
    rows = np.column_stack([*bits, np.zeros(400, dtype=int)])
    data, stock = as_data(rows, sizes), stock_score(theirs, rows, sizes)
    for _ in range(2):
        settings = {"max_parents": 8, "start": None, "order": rng.permutation(7)}
        quick = as_dag(hill_climb(ours(data), **settings))
        slow = as_dag(by_stock(data, ours, **settings))
        assert len(quick.edges) >= 6
        assert stock.score(quick) == pytest.approx(stock.score(slow), abs=1e-8)


@pytest.mark.parametrize(("sizes", "max_parents"), [(SIZES[0], 8), (SIZES[0], 1), (SIZES[1], 8)])
@pytest.mark.parametrize("kind", [PackedBIC, PackedBDeu])
def test_neither_search_can_improve_the_others_result(kind, sizes, max_parents):
    """With several summits they may part, since pgmpy leaves a tie's direction to rounding."""
    found, settings = None, {"max_parents": max_parents, "order": np.arange(len(sizes))[::-1]}
    for seed, is_ours_first in (2, True), (3, False):  # the second starts from the other's data
        data = as_data(related_rows(sizes, seed), sizes)
        searches = [partial(hill_climb, kind(data)), partial(by_stock, data, kind)]
        first, second = searches if is_ours_first else reversed(searches)
        dag = as_dag(found := first(start=found, **settings))
        assert dag.edges and max(dict(dag.in_degree).values()) <= max_parents
        assert set(as_dag(second(start=found, **settings)).edges) == set(dag.edges)


def test_pgmpy_applies_each_move_and_each_is_the_stock_best(monkeypatch):
    sizes = SIZES[0]
    rows = related_rows(sizes, seed=4)
    stock, hook, made = stock_score(BIC, rows, sizes), search._CachedClimb._legal_operations_dag, []

    def watched(self, model, **given):
        for move, gain in hook(self, model, **given):
            dag = nx.relabel_nodes(nx.DiGraph(model), str)
            dag.get_parents = lambda node, dag=dag: list(dag.pred[node])
            assert gain == pytest.approx(best_stock_gain(stock, dag, 8), abs=1e-8)
            made.append(move[0])
            yield move, gain

    monkeypatch.setattr(search._CachedClimb, "_legal_operations_dag", watched)
    backwards = Structure.from_lists([range(i + 1, min(i + 3, 7)) for i in range(7)])
    hill_climb(PackedBIC(as_data(rows, sizes)), start=backwards)
    assert set(made) == {"+", "-", "flip"}


def test_a_wide_search_stays_acyclic_and_leaves_constants_out():
    sizes = [2] * 150
    rows = related_rows(sizes, seed=5)
    first = hill_climb(PackedBDeu(as_data(rows, sizes)))
    rows[:, :10] = 1
    dag = as_dag(hill_climb(PackedBDeu(as_data(rows, sizes)), start=first))
    assert nx.is_directed_acyclic_graph(dag) and len(dag.edges) > 150
    assert all(dag.degree[str(i)] == 0 for i in range(10))


def test_any_decomposable_score_can_be_climbed():
    class Wanted(FamilyScore):
        def _local_score(self, variable, parents):
            return -len(set(parents) ^ ({0, 1} if variable == 2 else set()))

    found = hill_climb(Wanted(np.ones(4, dtype=bool)))
    assert set(as_dag(found).edges) == {("0", "2"), ("1", "2")}
