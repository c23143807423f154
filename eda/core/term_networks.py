"""The dependency network of an objective that is a sum of terms."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise, permutations
from typing import TYPE_CHECKING, Any

import numpy as np

from depnet.arrays.cpds import PRODUCT, Conditionals, Packed
from depnet.arrays.structure import Structure
from problems.spaces.base import SearchSpace
from problems.terms import Terms

if TYPE_CHECKING:
    from depnet.network.graph import DependencyNetwork

_MAX_LINKS = 1_000_000
_MAX_CPD_CELLS = 1_000_000

# For each group of variables, the weight of each joint state that a term names.
_Groups = dict[tuple[int, ...], dict[tuple[int, ...], float]]


def of_terms(terms: Terms, space: SearchSpace, **about: Any) -> DependencyNetwork | None:
    """Variables that share a term are each other's parents; None if that is too many links.

    A link's strength is the largest weight of a term that it is in. The CPDs are those of
    P(x) ~ exp(value / temperature), and are left out if they would be very large.
    """
    from depnet.network.graph import DependencyNetwork

    orders = np.diff(terms.starts)
    if (orders * (orders - 1)).sum() > _MAX_LINKS:
        return None
    groups, links = _grouped(terms), defaultdict[tuple[int, ...], float](float)
    for group, weights in groups.items():
        for link in permutations(group, 2):
            links[link] = max(links[link], *map(abs, weights.values()))
    if sum(len(g) * space.sizes[list(g)].prod(dtype=float) for g in groups) > _MAX_CPD_CELLS:
        listed = ((parent, child, strength) for (parent, child), strength in links.items())
        return DependencyNetwork.from_links(space.names, states(space), listed, **about)
    parents: list[list[int]] = [[] for _ in range(space.n)]
    for parent, child in sorted(links):
        parents[child].append(parent)
    sizeable = np.abs(terms.weights[terms.weights != 0])
    temperature = float(np.median(sizeable)) / 2 if len(sizeable) else 1.0
    cpds = _boltzmann(groups, parents, space.sizes, temperature)
    strengths = np.array([links[p, child] for child, own in enumerate(parents) for p in own])
    return DependencyNetwork.from_conditionals(
        cpds, strengths, space.names, space.labels, temperature=temperature, **about
    )


def states(space: SearchSpace) -> Any:
    return space.labels or [range(size) for size in space.sizes]


def _grouped(terms: Terms) -> _Groups:
    groups: _Groups = defaultdict(lambda: defaultdict(float))
    literals = list(zip(terms.variables.tolist(), terms.states.tolist(), strict=True))
    spans = pairwise(terms.starts.tolist())
    for (start, end), weight in zip(spans, terms.weights.tolist(), strict=True):
        if weight and end > start:
            group, states = zip(*sorted(literals[start:end]), strict=True)
            groups[group][states] += weight
    return groups


def _boltzmann(
    groups: _Groups, parents: list[list[int]], sizes: np.ndarray, temperature: float
) -> Conditionals:
    numbers: list[list[float]] = [[] for _ in parents]
    keys: list[list[int]] = [[] for _ in parents]
    position = [{parent: at for at, parent in enumerate(own)} for own in parents]
    size_of = sizes.tolist()
    for group, weights in groups.items():
        for child in group:
            strides, cells = {child: 1}, size_of[child]
            keys[child] += [len(numbers[child]), len(group) - 1]
            for parent in group:
                if parent != child:
                    keys[child] += [position[child][parent], cells]
                    strides[parent], cells = cells, cells * size_of[parent]
            table = [0.0] * cells
            for states, weight in weights.items():
                cell = sum(strides[i] * state for i, state in zip(group, states, strict=True))
                table[cell] = weight / temperature
            numbers[child] += table
    cpds = [Packed(PRODUCT, np.array(n), np.array(k)) for n, k in zip(numbers, keys, strict=True)]
    return Conditionals.joined(sizes, Structure.from_lists(parents), cpds)
