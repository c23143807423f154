"""Positions for the nodes of a graph, with neighbours about one unit apart."""

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from depnet.drawing.clustering import Clusters

_ASPECT = 1.4
_GAP = 1.3
_LEAST_TIE = 0.45
_LARGEST_PIECE = 450  # the work grows with the square of a piece's size
_MOST_STRESSED = 120  # Kamada and Kawai's layout is the clearest, but takes seconds on a long chain


def positions(pairs: sparse.csr_array, clusters: Clusters) -> np.ndarray:
    """(variables, 2), with y downwards. Each connected piece is laid out alone, then shelved."""
    order, groups = clusters
    if not len(order):
        return np.empty((0, 2))
    pairs = _without_loose_ties(pairs, groups)
    components = connected_components(pairs, directed=False)[1]
    is_huge = np.bincount(components)[components] > _LARGEST_PIECE
    pieces: dict[tuple, list[int]] = {}
    for i in order:
        pieces.setdefault((components[i], groups[i] if is_huge[i] else 0), []).append(i)
    members = sorted(pieces.values(), key=len, reverse=True)
    shapes = [
        _shape(pairs[own][:, own], groups[own]) if len(own) > 1 else np.zeros((1, 2))
        for own in members
    ]
    placed = np.empty((len(order), 2))
    placed[np.concatenate(members)] = np.concatenate(_shelved(shapes))
    return placed


def _without_loose_ties(pairs: sparse.csr_array, groups: np.ndarray) -> sparse.csr_array:
    """Two groups stay in one piece only through a link that is strong for both of its ends."""
    links = pairs.tocoo(copy=True)
    links.data[(links.data < _LEAST_TIE) & (groups[links.row] != groups[links.col])] = 0
    links.eliminate_zeros()
    return links.tocsr()


def _shape(pairs: sparse.csr_array, groups: np.ndarray) -> np.ndarray:
    count = len(groups)
    steps = np.arange(count)
    if count <= 12 and pairs.nnz >= 0.6 * count * (count - 1):
        angles = 2 * np.pi * steps / count + (np.pi / 2 if count == 2 else 0)
        return np.column_stack([np.sin(angles), -np.cos(angles)]) / (2 * np.sin(np.pi / count))
    if count > _LARGEST_PIECE or connected_components(pairs, directed=False)[0] > 1:
        angles = steps * np.pi * (3 - np.sqrt(5))  # a sunflower's seeds
        return 0.6 * np.sqrt(steps)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    lengths = pairs.tocoo(copy=True)
    is_between = groups[lengths.row] != groups[lengths.col]
    lengths.data = 2 - np.sqrt(lengths.data / lengths.data.max()) + is_between
    graph = nx.from_scipy_sparse_array(lengths)
    # The spectral start is unfolded; the jitter parts nodes that have the same neighbours.
    start = np.array(list(nx.spectral_layout(graph, weight=None).values()))
    start += np.random.default_rng(0).normal(0, 0.01, start.shape)
    if count <= _MOST_STRESSED:
        placed = nx.kamada_kawai_layout(graph, pos=dict(enumerate(start * np.sqrt(count))))
    else:
        placed = nx.spring_layout(graph, pos=dict(enumerate(start)), weight=None, seed=0)
    points = np.array(list(placed.values()))
    return _spread(points @ np.linalg.svd(points, full_matrices=False)[2].T)  # the long way across


def _spread(points: np.ndarray) -> np.ndarray:
    """Scale so that a typical node has a unit of room, and part those that have much less."""
    points = points / (np.median(KDTree(points).query(points, k=2)[0][:, 1]) + 1e-9)
    for _ in range(20):
        first, second = KDTree(points).query_pairs(0.85, output_type="ndarray").T
        apart = points[first] - points[second]
        gaps = np.linalg.norm(apart, axis=1, keepdims=True) + 1e-9
        shifts = apart / gaps * (0.9 - gaps) / 2
        np.add.at(points, first, shifts)
        np.add.at(points, second, -shifts)
    return points


def _shelved(shapes: list[np.ndarray]) -> list[np.ndarray]:
    """Rows of shapes, at whichever width lets the whole be drawn largest."""
    sizes = np.array([np.ptp(shape, axis=0) + _GAP for shape in shapes])
    ideal = max(np.sqrt(_ASPECT * sizes.prod(axis=1).sum()), sizes[:, 0].max())
    corners = min(
        (_corners(sizes, max(ideal * factor, sizes[0, 0])) for factor in np.linspace(0.7, 1.4, 15)),
        key=lambda found: ((found + sizes).max(axis=0) / (_ASPECT, 1)).max(),
    )
    return [shape - shape.min(axis=0) + at for shape, at in zip(shapes, corners, strict=True)]


def _corners(sizes: np.ndarray, width: float) -> np.ndarray:
    corners, x, y, tallest = [], 0.0, 0.0, 0.0
    for across, down in sizes.tolist():
        if x and x + across > width:
            x, y, tallest = 0.0, y + tallest, 0.0
        corners.append((x, y))
        x, tallest = x + across, max(tallest, down)
    return np.array(corners)
