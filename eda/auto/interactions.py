"""Which variables interact, by regression on the points that were evaluated.

Each variable gets a curve of its own. Two are linked if products of their curves explain a good
part of what is left, beyond what chance would.
"""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from depnet.gaussian import one_blas_thread
from eda.auto.archive import Archive
from problems.spaces.variables import Choice, Int, Variable

if TYPE_CHECKING:
    from depnet.network.graph import DependencyNetwork

_MOST_POINTS = 1500
_MOST_VARIABLES = 60  # those with the largest effects are tested in pairs
_MOST_LEVELS = 12
_OWN_DEGREE, _JOINT_DEGREE = 6, 2
_LEAST_SHARE = 0.1  # of the variance that is otherwise unexplained
_LEAST_OF_ALL = 1e-4  # of all the variance


def network(archive: Archive, space: Any) -> DependencyNetwork:
    from depnet.network.graph import DependencyNetwork

    with one_blas_thread():
        pairs = _interacting_pairs(archive, space)
    links = [link for (a, b), share in pairs.items() for link in [(a, b, share), (b, a, share)]]
    graph = DependencyNetwork.from_links(space.names, None, links, source="regression")
    for name, variable in zip(space.names, space.variables, strict=True):
        if isinstance(variable, Choice | Int) and variable.size <= 1000:
            graph.nodes[name]["states"] = tuple(variable.labels)
    return graph


def _interacting_pairs(archive: Archive, space: Any) -> dict[tuple[int, int], float]:
    """Each with the share of the otherwise unexplained variance that it explains."""
    points = archive.population()
    points = points[(points.violations < np.inf) & (np.abs(points.values) < 1e150)]
    if len(points) < 20 or np.ptp(points.values) == 0:
        return {}
    # Early points are spread widely; late ones huddle round the best.
    points = points[
        np.unique((np.linspace(0, 1, _MOST_POINTS) ** 2 * (len(points) - 1)).astype(int))
    ]
    places, values = space.to_unit(points.rows), points.values - points.values.mean()
    own = {i: _basis(space.variables[i], places[:, i], _OWN_DEGREE) for i in space.free.tolist()}
    telling = sorted(own, key=lambda i: -np.linalg.norm(own[i].T @ values))
    known = np.full((len(values), 1), len(values) ** -0.5)
    for i in telling:
        known = np.hstack([known, _beyond(own[i], known)])
        if known.shape[1] > len(values) / 2:
            return {}
    joint = {
        i: _basis(space.variables[i], places[:, i], _JOINT_DEGREE)
        for i in telling[:_MOST_VARIABLES]
    }
    blocks = {
        (a, b): (joint[a][:, :, None] * joint[b][:, None]).reshape(len(values), -1)
        for a, b in combinations(joint, 2)
    }
    left = values - known @ (known.T @ values)
    promising = sorted(blocks, key=lambda pair: -np.linalg.norm(blocks[pair].T @ left))
    return _select({pair: blocks[pair] for pair in promising[: 4 * len(joint)]}, known, values)


def _select(
    blocks: dict[tuple[int, int], np.ndarray], known: np.ndarray, values: np.ndarray
) -> dict[tuple[int, int], float]:
    """Forward selection by BIC, then each pair is weighed against all the others chosen."""
    count, floor = len(values), _LEAST_OF_ALL * values @ values
    left = values - known @ (known.T @ values)
    blocks = {pair: _beyond(block, known) for pair, block in blocks.items()}
    open_blocks, chosen, used = dict(blocks), [], known.shape[1]

    def evidence(block: np.ndarray) -> float:
        share = min(np.sum((block.T @ left) ** 2) / (left @ left), 1 - 1e-16)
        return -(count - used) * np.log1p(-share) - 2 * block.shape[1] * np.log(count)

    while open_blocks and left @ left > floor and used < count / 2:
        pair = max(open_blocks, key=lambda pair: evidence(open_blocks[pair]))
        if evidence(block := open_blocks.pop(pair)) <= 0:
            break
        chosen.append(pair)
        left, used = left - block @ (block.T @ left), used + block.shape[1]
        open_blocks = {other: _beyond(rest, block) for other, rest in open_blocks.items()}
    shares = {}
    for pair in chosen:
        others = _beyond(
            np.hstack([known[:, :1], *(blocks[p] for p in chosen if p != pair)]), known
        )
        explained = np.sum((_beyond(blocks[pair], others).T @ values) ** 2)
        if explained > max(_LEAST_SHARE * (explained + left @ left), floor):
            shares[pair] = explained / (explained + left @ left)
    return shares


def _basis(variable: Variable, places: np.ndarray, degree: int) -> np.ndarray:
    """Orthonormal centred columns: polynomials of an ordered variable, or a choice's indicators."""
    if variable.ordered:
        columns = np.polynomial.legendre.legvander(2 * places - 1, degree)[:, 1:]
    else:
        levels, counts = np.unique(places, return_counts=True)
        columns = places[:, None] == levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
    return _beyond(columns.astype(float), np.full((len(places), 1), len(places) ** -0.5))


def _beyond(columns: np.ndarray, known: np.ndarray) -> np.ndarray:
    """An orthonormal basis of what `columns` add to the orthonormal `known`."""
    directions, sizes, _ = np.linalg.svd(columns - known @ (known.T @ columns), full_matrices=False)
    return directions[:, sizes > 1e-7 * np.linalg.norm(columns)]
