"""An order of the variables that puts strongly linked ones side by side."""

from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy import sparse

#: A link shapes the picture if it has this share of the strongest link at one of its ends.
_NOTABLE_SHARE = 0.25
_LINKS_PER_VARIABLE = 6
_MOST_SERIATED, _MOST_POLISHED = 3000, 150


class Clusters(NamedTuple):
    order: np.ndarray  # the variables, group after group, with unlinked ones last
    groups: np.ndarray  # each variable's group, numbered along the order; -1 if it has no link


def undirected(
    count: int, parents: np.ndarray, children: np.ndarray, strengths: np.ndarray
) -> sparse.csr_array:
    """The symmetric matrix of the links that matter, each relative to the strongest at its ends.

    A block whose links are all weak, as when it has nearly converged, is then as plain as any.
    """
    scaled = strengths / (strengths.max(initial=0) or 1) + 1e-9
    best = np.zeros(count)
    np.maximum.at(best, np.append(parents, children), np.tile(scaled, 2))
    standing = scaled / np.minimum(best[parents], best[children])
    kept = np.argsort(-standing, kind="stable")[: _LINKS_PER_VARIABLE * count + 5000]
    kept = kept[standing[kept] >= _NOTABLE_SHARE]
    relative = scaled / np.sqrt(best[parents] * best[children])
    matrix = sparse.csr_array(
        (relative[kept], (parents[kept], children[kept])), shape=(count, count)
    )
    return matrix.maximum(matrix.T).tocsr()


def cluster(pairs: sparse.csr_array) -> Clusters:
    """Groups by Louvain's method; average linkage orders the groups, and the members of each."""
    count = pairs.shape[0]
    groups = np.full(count, -1)
    if not pairs.nnz:
        return Clusters(np.arange(count), groups)
    found = nx.community.louvain_communities(nx.from_scipy_sparse_array(pairs), seed=0)
    members = [np.array(own) for own in sorted(map(sorted, found)) if len(own) > 1]
    sizes = np.array([len(own) for own in members])
    owners = np.repeat(np.arange(len(members)), sizes)
    shares = sparse.csr_array(
        (1 / sizes[owners], (owners, np.concatenate(members))), shape=(len(members), count)
    )
    order = []
    for number, at in enumerate(_seriate(shares @ pairs @ shares.T)):
        own = members[at]
        order.append(own[_seriate(pairs[own][:, own])])
        groups[own] = number
    return Clusters(np.concatenate([*order, np.flatnonzero(groups < 0)]), groups)


def _seriate(affinity: sparse.csr_array) -> np.ndarray:
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    count = affinity.shape[0]
    if not 2 < count <= _MOST_SERIATED:
        return np.arange(count)
    closeness = squareform(affinity.toarray(), checks=False)
    if np.ptp(closeness) == 0:
        return np.arange(count)
    distances = closeness.max() - closeness
    return leaves_list(linkage(distances, "average", optimal_ordering=count <= _MOST_POLISHED))
