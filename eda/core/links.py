"""Links between variables that are known before a run, as columns of its space."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from itertools import combinations
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

if TYPE_CHECKING:
    import networkx as nx

    from problems.spaces.base import SearchSpace

Groups: TypeAlias = Collection[Collection[Hashable]]
MAX_LINKS = 1_000_000


class _HasNetwork(Protocol):
    @property
    def network(self) -> nx.Graph | None: ...


#: A graph, the result of an earlier run, or groups of variables that interact.
LinksLike: TypeAlias = "nx.Graph | _HasNetwork | Groups"


def no_links() -> np.ndarray:
    return np.zeros((0, 2), dtype=np.int64)


def read_links(given: LinksLike, space: SearchSpace) -> np.ndarray:
    """(links, 2) columns, each pair once: a graph's strongest first, and groups in their order.

    >>> import eda
    >>> read_links([[3, 1, 2], [2, 3]], eda.Bits(4)).tolist()
    [[1, 3], [2, 3], [1, 2]]
    """
    source = getattr(given, "network", given)
    if source is None:
        raise ValueError("links is the result of a run that has no network.")
    if hasattr(source, "edges"):
        edges = sorted(source.edges(data="strength", default=0), key=lambda edge: -edge[2])
        source = [edge[:2] for edge in edges]
    groups = positions_of("links", source, space)
    if (count := sum(len(group) * (len(group) - 1) // 2 for group in groups)) > MAX_LINKS:
        raise ValueError(f"links may hold at most {MAX_LINKS:,} pairs, not {count:,}.")
    # A subset or a permutation has several columns, none of which stands for the variable.
    columns = [
        [span.start for i in group if (span := space.spans[i]).stop == span.start + 1]
        for group in groups
    ]
    pairs = (tuple(sorted(pair)) for group in columns for pair in combinations(group, 2))
    return np.array(list(dict.fromkeys(pairs)), dtype=np.int64).reshape(-1, 2)


def positions_of(option: str, groups: object, space: SearchSpace) -> list[list[int]]:
    """Groups of variables, each given by its name or position, as lists of distinct positions."""
    n = len(space.names)
    positions = {name: i for names in (range(n), space.names) for i, name in enumerate(names)}
    try:
        return [list(dict.fromkeys(positions[v] for v in g)) for g in as_groups(option, groups)]
    except KeyError as stranger:
        raise ValueError(
            f"{option} names the variable {stranger}, which is not in the space; "
            f"positions run from 0 to {n - 1}."
        ) from None


def as_groups(option: str, given: Any) -> Groups:
    def is_list(value: object) -> bool:
        return hasattr(value, "__len__") and not isinstance(value, str | dict)

    if is_list(given) and all(map(is_list, given)):
        return given
    raise TypeError(f"{option} must be lists of variables, as in [[0, 1], [1, 2]], not {given!r}.")
