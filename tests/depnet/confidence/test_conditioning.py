import numpy as np
import pytest

from depnet.confidence.columns import Columns
from depnet.confidence.conditioning import Conditioner
from depnet.confidence.features import Features
from depnet.data.tables import encode


@pytest.mark.filterwarnings("ignore:Binned")
def test_any_sequence_of_sets_leaves_the_schur_complement():
    walk = np.random.default_rng(0).normal(size=(6, 400)).cumsum(axis=0)
    table = dict(enumerate(walk)) | {2: walk[2] > 0, 5: np.sign(walk[5].round()).astype(str)}
    features = Features(Columns.of(encode(table)))
    whole, conditioner, child = features.covariance, Conditioner(features), features.response(5)
    for given in [[], [1], [1, 3], [1, 2, 3], [2, 3], [1, 3], [1, 2, 4], [3], []]:
        fixed = features.of(*given)
        slopes = np.linalg.solve(whole[np.ix_(fixed, fixed)], whole[fixed])
        expected, own = whole - whole[:, fixed] @ slopes, features.of(0)
        left = conditioner.left(5, given, np.array([0]))
        assert left.child == pytest.approx(expected[np.ix_(child, child)], abs=1e-5)
        assert left.own[0] == pytest.approx(expected[np.ix_(own, own)], abs=1e-5)
        assert left.across[0] == pytest.approx(expected[np.ix_(own, child)], abs=1e-5)
        found = (left.root.T @ left.explained)[np.argsort(left.fixed)]
        assert found == pytest.approx(slopes, abs=1e-4)
