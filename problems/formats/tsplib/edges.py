"""The edges that a tour must take, and those that it may."""

from dataclasses import dataclass

import numpy as np

from problems.formats.tsplib.keywords import Keywords

_FIXED, _GRAPH = "FIXED_EDGES_SECTION", "EDGE_DATA_SECTION"


@dataclass(frozen=True, eq=False)
class Edges:
    """Each edge is one number, from `_keys`. `present` is None in a complete graph."""

    is_directed: bool
    fixed: np.ndarray
    present: np.ndarray | None

    def faults(self, tours: np.ndarray) -> np.ndarray:
        """For each tour, the fixed edges that it lacks and its steps along no edge."""
        steps = _keys(
            np.array([tours, np.roll(tours, -1, axis=1)]), tours.shape[1], self.is_directed
        )
        lacking = [len(np.setdiff1d(self.fixed, each)) for each in steps]
        astray = 0 if self.present is None else (~np.isin(steps, self.present)).sum(axis=1)
        return np.array(lacking, dtype=float) + astray


def read_edges(file: Keywords, n: int, is_directed: bool) -> Edges | None:
    """None if every tour is allowed."""
    if _FIXED not in file and _GRAPH not in file:
        return None
    fixed = _pairs(file, _FIXED, n) if _FIXED in file else np.empty((2, 0), dtype=int)
    present = _keys(_graph(file, n), n, is_directed) if _GRAPH in file else None
    return Edges(is_directed, _keys(fixed, n, is_directed), present)


def _keys(ends: np.ndarray, n: int, is_directed: bool) -> np.ndarray:
    these, those = ends.astype(np.int64)
    return these * n + those if is_directed else np.minimum(these * n + those, those * n + these)


def _graph(file: Keywords, n: int) -> np.ndarray:
    layout = file.word("EDGE_DATA_FORMAT", "EDGE_LIST")
    if layout == "EDGE_LIST":
        return _pairs(file, _GRAPH, n)
    if layout != "ADJ_LIST":
        cause = f"the edges must be an EDGE_LIST or an ADJ_LIST, not {layout}."
        raise file.error("EDGE_DATA_FORMAT", cause)
    cities = _cities(file, _GRAPH, n)
    is_end = cities < 0
    is_head = np.roll(is_end, 1)
    heads = cities[is_head][is_head.cumsum() - 1]
    return np.array([heads, cities])[:, ~is_head & ~is_end]


def _pairs(file: Keywords, key: str, n: int) -> np.ndarray:
    cities = _cities(file, key, n)
    ends = cities[cities >= 0]
    if len(ends) % 2:
        raise file.error(key, "each edge needs two cities.")
    return ends.reshape(-1, 2).T


def _cities(file: Keywords, key: str, n: int) -> np.ndarray:
    """From 0, and negative for the -1 that ends a list."""
    part = file.section(key)
    numbers = part.numbers
    # No header counts the edges, so only the end mark shows that they are all there.
    if not len(numbers) or numbers[-1] != -1:
        raise file.error(key, f"{key} does not end with -1. Is the file cut short?")
    is_city = (numbers >= 1) & (numbers <= n) & (numbers % 1 == 0)
    part.require(is_city | (numbers == -1), np.arange(len(numbers)), "there is no city {}.")
    return numbers.astype(np.int32) - 1
