"""Exact inference in a mixture of Bayesian networks, against the full joint table."""

import numpy as np
import pytest
from scipy.stats import chisquare

from depnet.joint.states.mixture import StateMixture
from depnet.joint.states.model import StateModel


def random_model(rng):
    sizes, members, full = rng.integers(2, 4, 5), [], 0
    for components, weight in ((1, 0.3), (3, 0.7)):
        parents = [tuple(rng.permutation(i)[:2].tolist()) for i in range(5)]
        tables = [
            rng.dirichlet(np.full(size, 3), (*sizes[list(own)], components)).swapaxes(-1, -2)
            for own, size in zip(parents, sizes, strict=True)
        ]
        shares, operands = rng.dirichlet(np.ones(components)), []
        for i, table in enumerate(tables):
            operands += [table, [*parents[i], i, 5]]
        full = full + weight * np.einsum(*operands, shares, [5], range(5))
        members.append(StateMixture(parents, shares, tables, [t[..., 0, :] for t in tables]))
    return StateModel(sizes, members, np.array([0.3, 0.7]), 100), full


@pytest.mark.parametrize("seed", range(5))
def test_chances_and_draws_follow_the_joint_table(seed):
    rng = np.random.default_rng(seed)
    model, full = random_model(rng)
    evidence = {i: rng.uniform(0.3, 1, (model.sizes[i], 1)) for i in (1, 4)}
    full = np.einsum("abcde,b,e->abcde", full, evidence[1][:, 0], evidence[4][:, 0])
    singles = np.concatenate([np.einsum(full, range(5), [i]) for i in range(5)]) / full.sum()
    chances, log_mass = model.chances(evidence)
    assert chances[0] == pytest.approx(singles)
    assert model.answer(evidence)[0] == pytest.approx(singles)
    assert np.exp(log_mass[0]) == pytest.approx(full.sum())
    drawn = model.draw(evidence, np.zeros(50_000, dtype=int), rng)
    counts = np.bincount(np.ravel_multi_index(drawn.T, full.shape), minlength=full.size)
    assert chisquare(counts, 50_000 * full.ravel() / full.sum()).pvalue > 1e-4
