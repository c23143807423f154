"""Links between variables that are known before a run, as columns of its space."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable
from itertools import combinations
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from problems.spaces.base import SearchSpace

Groups: TypeAlias = Collection[Collection[Hashable]]
MAX_LINKS = 1_000_000


def no_links() -> np.ndarray:
    return np.zeros((0, 2), dtype=np.int64)


def read_links(given: Groups, space: SearchSpace) -> np.ndarray:
    """(links, 2) columns, each pair once, from groups of variables that interact.

    >>> import eda
    >>> read_links([[3, 1, 2], [2, 3]], eda.Bits(4)).tolist()
    [[1, 3], [2, 3], [1, 2]]
    """
    groups = positions_of("a list", given, space)
    if (count := sum(len(group) * (len(group) - 1) // 2 for group in groups)) > MAX_LINKS:
        raise ValueError(f"there may be at most {MAX_LINKS:,} links, not {count:,}.")
    # A subset or a permutation has several columns, none of which stands for the variable.
    columns = [
        [span.start for i in group if (span := space.spans[i]).stop == span.start + 1]
        for group in groups
    ]
    return distinct_links(pair for group in columns for pair in combinations(group, 2))


def distinct_links(pairs: Iterable[tuple[int, int]]) -> np.ndarray:
    found = dict.fromkeys(tuple(sorted(pair)) for pair in pairs)
    return np.array(list(found), dtype=np.int64).reshape(-1, 2)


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
