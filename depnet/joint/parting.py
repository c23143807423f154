"""Give each state that was fitted in a pool its share of that."""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from depnet.data.pools import Pools
from depnet.joint.numbers.gaussians import LABEL_RIDGE, GaussianMixture
from depnet.joint.states.mixture import StateMixture


def parted_states(mixture: StateMixture, pools: list[Pools]) -> StateMixture:
    pools = [own.padded(t.shape[-2]) for own, t in zip(pools, mixture.tables, strict=True)]
    tables, support = [], []
    for i, parents in enumerate(mixture.parents):
        table, rows = mixture.tables[i], mixture.support[i]
        for axis, (hosts, shares) in enumerate(pools[p] for p in parents):
            table = table.take(hosts, axis)
            rows = rows.take(hosts, axis) * shares.reshape(-1, *[1] * (rows.ndim - axis - 1))
        table = table.take(pools[i].hosts, -2) * pools[i].shares[:, None]
        tables.append((table / table.sum(axis=-2, keepdims=True)).astype(np.float32))
        support.append(rows.round(1).astype(np.float32))
    return replace(mixture, tables=tables, support=support)


def parted_gaussians(mixture: GaussianMixture, pools: list[Pools]) -> GaussianMixture:
    """As if each pool's labels, whose indicators follow the numbers, were dealt out at random."""
    parts = (np.eye(len(hosts))[hosts] * shares[:, None] for hosts, shares in pools)
    deal = block_diag(np.eye(mixture.width), *parts)
    means, covariances = mixture.means @ deal.T, deal @ mixture.covariances @ deal.T
    is_dealt = deal.max(axis=1) < 1
    dealt = deal * is_dealt[:, None]
    covariances -= dealt * mixture.means[:, None] @ dealt.T
    covariances[:, is_dealt, is_dealt] += means[:, is_dealt] + LABEL_RIDGE
    return replace(mixture, means=means, covariances=covariances)
