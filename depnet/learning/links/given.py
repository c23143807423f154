"""The links that a user gives, requires or forbids."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import NamedTuple, TypeAlias

import networkx as nx
import numpy as np

from depnet.arrays.statistics import Associations
from depnet.arrays.structure import Structure
from depnet.data.labels import find_variable, listed

#: A graph, (parent, child) pairs or {child: parents}.
Pairs: TypeAlias = nx.Graph | Mapping[Hashable, Iterable[Hashable]] | Iterable[tuple]


def numbered(
    links: Pairs | None, names: list[Hashable], varying: np.ndarray, option: str
) -> list[tuple[int, int]]:
    """(parent, child), by position among the `varying` variables; a constant's are left out."""
    if links is None:
        return []
    if isinstance(links, nx.Graph):
        links = [(parent, child) for parent in links for child in links.adj[parent]]
    elif isinstance(links, Mapping):
        groups = {child: [p] if np.isscalar(p) else p for child, p in links.items()}
        links = [(parent, child) for child, parents in groups.items() for parent in parents]
    elif isinstance(links, str) or not isinstance(links, Iterable):
        raise TypeError(f"{option} takes pairs of variables, as in [('a', 'b')], not {links!r}.")
    numbers, known, pairs = {names[i]: at for at, i in enumerate(varying)}, set(names), []
    for link in links:
        if isinstance(link, str) or not isinstance(link, Collection) or len(link) != 2:
            raise ValueError(f"each link in {option} is a (parent, child) pair, not {link!r}.")
        parent, child = (n if n in known else find_variable(n, names) for n in link)
        if parent == child:
            raise ValueError(f"{parent!r} cannot be its own parent.")
        if parent in numbers and child in numbers:
            pairs.append((numbers[parent], numbers[child]))
        elif option == "required":
            constant = child if parent in numbers else parent
            raise ValueError(f"{constant!r} is constant, so no link with it can be required.")
    return list(dict.fromkeys(pairs))


def as_structure(pairs: Iterable[tuple[int, int]], count: int) -> Structure:
    parents: list[list[int]] = [[] for _ in range(count)]
    for parent, child in pairs:
        parents[child].append(parent)
    return Structure.from_lists(parents)


class Constraints(NamedTuple):
    """A pair holds both ways, unless its reverse is in the other list."""

    required: Structure
    forbidden: Structure

    @staticmethod
    def of(
        required: Pairs | None, forbidden: Pairs | None, names: list[Hashable], varying: np.ndarray
    ) -> "Constraints":
        wanted = numbered(required, names, varying, "required")
        barred = numbered(forbidden, names, varying, "forbidden")
        for pair in sorted({*wanted} & {*barred})[:1]:
            parent, child = (names[varying[i]] for i in pair)
            raise ValueError(f"the link {parent!r} -> {child!r} is both required and forbidden.")

        def both_ways(own: list[tuple[int, int]], other: set[tuple[int, int]]) -> Structure:
            back = [(child, parent) for parent, child in own if (child, parent) not in other]
            return as_structure(dict.fromkeys(own + back), len(varying))

        return Constraints(both_ways(wanted, {*barred}), both_ways(barred, {*wanted}))

    def require_room(self, max_parents: int, names: list[Hashable]) -> None:
        for i in np.flatnonzero(np.diff(self.required.starts) > max_parents)[:1]:
            parents = [names[p] for p in self.required.parents_of(i)]
            raise ValueError(
                f"{names[i]!r} has more required links ({listed(parents, 8)}) than "
                f"max_parents={max_parents}; raise that."
            )

    def allowed(self, found: Associations) -> Associations:
        """A forbidden pair has no support, so that a search looks for other parents instead."""
        if not len(self.forbidden.parents):
            return found
        support = found.support.copy()
        support[self.forbidden.children, self.forbidden.parents] = 0
        return found._replace(support=support)

    def applied(self, structure: Structure, max_parents: int | None) -> Structure:
        """Required parents come first, and push out the last of the others if there is no room."""
        if not len(self.required.parents) and not len(self.forbidden.parents):
            return structure

        def parents_of(i: int) -> np.ndarray:
            own, first = structure.parents_of(i), self.required.parents_of(i)
            rest = own[~np.isin(own, [*first, *self.forbidden.parents_of(i)])]
            return np.append(first, rest)[:max_parents]

        return Structure.from_lists([parents_of(i) for i in range(len(structure.starts) - 1)])
