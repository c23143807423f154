"""pgmpy's BIC and BDeu, counted on bit-packed columns.

A set of rows is a bit mask. A family's *cells* are the sets that share a parent configuration
and a state of the child. Both scores are a sum over cells less a sum over configurations.
"""

from math import lgamma

import numpy as np
from pgmpy.structure_score import BIC, BDeu

from depnet.arrays.kernels import inlined, kernel, pack, popcount
from depnet.arrays.statistics import Data
from depnet.bayesian.search import FamilyScore


class _PackedScore(FamilyScore):
    def __init__(self, data: Data, prior: float) -> None:
        columns, rows = data.columns, data.columns.shape[1]
        if not data.complete.all():
            raise ValueError("a Bayesian network's score needs rows with no missing value.")
        super().__init__((columns != columns[:, :1]).any(axis=1))
        # A plane is the rows in which one variable has one state; state 0 is what is left over.
        first_plane = np.append(0, (data.sizes - 1).cumsum())
        owners = np.repeat(np.arange(len(columns)), data.sizes - 1)
        states = (np.arange(len(owners)) - first_plane[owners] + 1).astype(np.int16)
        planes = np.ascontiguousarray(pack(columns[owners] == states[:, None]).T)
        counts = np.arange(rows + 1)
        x_log_x = counts * np.log(np.maximum(counts, 1))
        self._counting = planes, first_plane, data.known[0].copy(), x_log_x, float(prior)

    def _local_score(self, variable: int, parents: tuple[int, ...]) -> float:
        return _family_score(*self._counting, variable, np.array(parents, dtype=np.int64))

    def toggle_gains(self, child: int, parents: np.ndarray) -> np.ndarray:
        return _toggle_gains(*self._counting, child, parents)


class PackedBIC(_PackedScore, BIC):
    """Log-likelihood, less ln(rows) / 2 for each free parameter (Schwarz 1978)."""

    def __init__(self, data: Data) -> None:
        super().__init__(data, prior=0)


class PackedBDeu(_PackedScore, BDeu):
    """Log marginal likelihood under a uniform Dirichlet prior (Heckerman and others 1995).

    Unlike pgmpy's own, it stays right when a state of the child never occurs.
    """

    def __init__(self, data: Data, equivalent_sample_size: float = 10) -> None:
        super().__init__(data, prior=equivalent_sample_size)
        self.equivalent_sample_size = equivalent_sample_size


@inlined
def _term(count: int, x_log_x: np.ndarray, weight: float) -> float:
    """What a set of `count` rows adds: BDeu's term for a prior `weight`, or BIC's if that is 0."""
    if weight == 0 or count == 0:
        return x_log_x[np.uint64(count)]
    return lgamma(count + weight) - lgamma(weight)


@inlined
def _penalty(parameters: float, x_log_x: np.ndarray, prior: float) -> float:
    rows = len(x_log_x) - 1
    return 0.0 if prior else 0.5 * x_log_x[rows] / rows * parameters


@kernel
def _split(
    masks: np.ndarray, planes: np.ndarray, first: int, last: int
) -> tuple[np.ndarray, np.ndarray]:
    """Cut each mask by the planes `first:last`: the non-empty pieces, and where each came from."""
    words = len(planes)
    room = min(len(masks) * (last - first + 1), 64 * words) + 1
    pieces, origins = np.empty((room, words), dtype=np.uint64), np.empty(room, dtype=np.int64)
    rest, count = np.empty(words, dtype=np.uint64), 0
    for m in range(len(masks)):
        for w in range(words):
            rest[w] = masks[m, w]
        for plane in range(first, last + 1):
            occupied = np.uint64(0)
            for w in range(words):
                piece = rest[w] & planes[w, plane] if plane < last else rest[w]
                pieces[count, w] = piece
                rest[w] ^= piece
                occupied |= piece
            origins[count] = m
            count += occupied != 0
    return pieces[:count], origins[:count]


@kernel
def _cells(
    planes: np.ndarray,
    first_plane: np.ndarray,
    everyone: np.ndarray,
    child: int,
    parents: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """The cells' masks, sizes and configuration numbers, and how many configurations can exist."""
    masks, possible = everyone.reshape(1, -1), 1.0
    for parent in parents:
        masks = _split(masks, planes, first_plane[parent], first_plane[parent + 1])[0]
        possible *= first_plane[parent + 1] - first_plane[parent] + 1
    masks, configurations = _split(masks, planes, first_plane[child], first_plane[child + 1])
    sizes = np.zeros(len(masks), dtype=np.int64)
    for cell in range(len(masks)):
        for w in range(masks.shape[1]):
            sizes[cell] += popcount(masks[cell, w])
    return masks, sizes, configurations, possible


@kernel
def _family_score(
    planes: np.ndarray,
    first_plane: np.ndarray,
    everyone: np.ndarray,
    x_log_x: np.ndarray,
    prior: float,
    child: int,
    parents: np.ndarray,
) -> float:
    _, sizes, configurations, possible = _cells(planes, first_plane, everyone, child, parents)
    states = first_plane[child + 1] - first_plane[child] + 1
    score, together = -_penalty(possible * (states - 1), x_log_x, prior), 0
    for cell in range(len(sizes)):
        score += _term(sizes[cell], x_log_x, prior / possible / states)
        together += sizes[cell]
        if cell + 1 == len(sizes) or configurations[cell + 1] != configurations[cell]:
            score -= _term(together, x_log_x, prior / possible)
            together = 0
    return score


@kernel
def _toggle_gains(
    planes: np.ndarray,
    first_plane: np.ndarray,
    everyone: np.ndarray,
    x_log_x: np.ndarray,
    prior: float,
    child: int,
    parents: np.ndarray,
) -> np.ndarray:
    counting = planes, first_plane, everyone, x_log_x, prior
    now = _family_score(*counting, child, parents)
    masks, sizes, configurations, possible = _cells(planes, first_plane, everyone, child, parents)
    n, states = len(first_plane) - 1, first_plane[child + 1] - first_plane[child] + 1
    gains, weights = np.empty(n), np.empty(n)
    can_gain = False
    for j in range(n):
        with_j = possible * (first_plane[j + 1] - first_plane[j] + 1)
        gains[j], weights[j] = (
            -now - _penalty(with_j * (states - 1), x_log_x, prior),
            prior / with_j,
        )
        can_gain |= gains[j] > 0  # what remains to be added is a log-probability, at most 0
    if can_gain:
        inside = np.zeros((2, planes.shape[1]), dtype=np.int64)
        in_cell, in_configuration, together = inside[0], inside[1], 0
        for cell in range(len(sizes)):
            in_cell[:] = 0
            for w in range(len(planes)):
                word, plane_words = masks[cell, w], planes[w]
                if word:
                    for plane in range(len(in_cell)):
                        in_cell[plane] += popcount(word & plane_words[plane])
            _add_terms(gains, 1.0, in_cell, sizes[cell], first_plane, x_log_x, weights, states)
            for plane in range(len(in_cell)):
                in_configuration[plane] += in_cell[plane]
            together += sizes[cell]
            if cell + 1 == len(sizes) or configurations[cell + 1] != configurations[cell]:
                _add_terms(
                    gains, -1.0, in_configuration, together, first_plane, x_log_x, weights, 1
                )
                in_configuration[:], together = 0, 0
    else:
        gains[:] = -np.inf
    for parent in parents:
        gains[parent] = _family_score(*counting, child, parents[parents != parent]) - now
    return gains


@kernel
def _add_terms(
    gains: np.ndarray,
    sign: float,
    per_plane: np.ndarray,
    size: int,
    first_plane: np.ndarray,
    x_log_x: np.ndarray,
    weights: np.ndarray,
    shared_by: int,
) -> None:
    """Add to each variable the terms of the pieces into which it cuts one set of `size` rows."""
    for j in range(len(gains)):
        rest, total, weight = size, 0.0, weights[j] / shared_by if weights[j] else 0.0
        for plane in range(np.uint64(first_plane[j]), np.uint64(first_plane[j + 1])):
            total += _term(per_plane[plane], x_log_x, weight)
            rest -= per_plane[plane]
        gains[j] += sign * (total + _term(rest, x_log_x, weight))
