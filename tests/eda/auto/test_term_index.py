import numpy as np
import pytest

from eda.auto.strategies.probing.term_index import STATES, Term, TermIndex


def test_sums_match_a_plain_scan_as_terms_come_change_and_go():
    rng = np.random.default_rng(0)

    def literals(size):
        variables = rng.choice(12, size, replace=False)
        return Term((variables * STATES + rng.integers(2, size=size)).tolist())

    index, weights, largest = TermIndex(12), {}, 0
    for _ in range(1500):
        term = literals(rng.integers(2, 5))
        weights[term] = rng.normal() if rng.random() < 0.8 else 0.0
        index.put(term, weights[term])
        asked = literals(rng.integers(13))
        inside = [weight for term, weight in weights.items() if weight and term <= asked]
        assert index.inside(asked) == (pytest.approx(sum(inside)), len(inside))
        largest = max(largest, len(inside))
    assert largest > 50
