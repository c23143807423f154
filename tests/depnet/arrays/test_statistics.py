import numpy as np
import pytest
from scipy.stats import chi2, entropy
from sklearn.metrics import mutual_info_score

from depnet.arrays.statistics import MISSING, as_data, associations, count_family, entropies
from depnet.arrays.structure import Structure, merit_structure


def correlated_rows(sizes, count, missing=0.0, seed=0):
    rng = np.random.default_rng(seed)
    rows = rng.integers(sizes, size=(count, len(sizes)))
    for i in range(1, len(sizes)):
        copied = rng.random(count) < 0.5
        rows[copied, i] = rows[copied, rng.integers(i)] % sizes[i]
    rows[rng.random(rows.shape) < missing] = MISSING
    return rows


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("sizes", [[2] * 5, [2, 3, 1, 7, 2]])
def test_information_and_entropy_match_other_libraries(sizes, missing):
    rows = correlated_rows(sizes, 131, missing)
    rows[:, 4] = 1  # a constant column
    data = as_data(rows, sizes)
    found = associations(data)
    for i, j in zip(*np.triu_indices(5, 1), strict=True):
        known = rows[(rows[:, [i, j]] != MISSING).all(axis=1)]
        expected = mutual_info_score(known[:, i], known[:, j])
        assert (
            found.information[i, j] == found.information[j, i] == pytest.approx(expected, abs=1e-11)
        )
        assert found.support[i, j] == len(known)
    assert entropies(data) == pytest.approx([entropy(np.bincount(c[c >= 0])) for c in rows.T])


@pytest.mark.parametrize("count", [10, 500])
def test_family_counts_match_a_plain_tally(count):
    rows = correlated_rows([3, 4, 5], count, missing=0.1)
    keys, counts = count_family(as_data(rows, [3, 4, 5]), 0, np.array([2, 1]))
    tally = {}
    for child, second, first in rows[(rows != MISSING).all(axis=1)]:
        tally.setdefault(first * 4 + second, [0, 0, 0])[child] += 1
    assert dict(zip(keys.tolist(), counts.tolist(), strict=True)) == tally


def plain_merit(information, count, sizes, child, most):
    def is_significant(j):
        freedom = (sizes[child] - 1) * (sizes[j] - 1)
        return 2 * count * information[child, j] > chi2.ppf(0.95, freedom)

    def merit(j):
        return information[child, j] - sum(information[p, j] for p in parents) / (len(parents) + 1)

    parents = []
    while len(parents) < most:
        left = [j for j in range(len(sizes)) if j not in (child, *parents) and is_significant(j)]
        if not left or merit(max(left, key=merit)) <= 0:
            break
        parents.append(max(left, key=merit))
    return parents


@pytest.mark.parametrize("most", [0, 2, 8])
def test_merit_matches_a_plain_reference(most):
    sizes = np.array([2, 3, 2, 2, 4, 2, 2, 3, 2, 2])
    found = associations(as_data(correlated_rows(sizes, 400), sizes))
    structure = merit_structure(found, sizes, max_parents=most)
    for child in range(len(sizes)):
        expected = plain_merit(found.information, 400, sizes, child, most)
        assert structure.parents_of(child).tolist() == expected


def test_a_warm_start_keeps_only_the_parents_that_still_qualify():
    rng = np.random.default_rng(0)
    base = rng.integers(2, size=2000)
    close, far = (base ^ (rng.random(2000) < noise) for noise in (0.05, 0.3))
    rows, sizes = np.column_stack([base, close, far, np.zeros(2000, int)]), np.full(4, 2)
    found = associations(as_data(rows, sizes))
    start = Structure.from_lists([[3, 2], [], [], []])
    assert merit_structure(found, sizes, max_parents=1).parents_of(0).tolist() == [1]
    assert merit_structure(found, sizes, max_parents=1, start=start).parents_of(0).tolist() == [2]
