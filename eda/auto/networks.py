"""The networks that the discrete `auto` reports."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise, permutations
from typing import TYPE_CHECKING, Any

import numpy as np

from depnet.arrays.cpds import PRODUCT, Conditionals, Packed
from depnet.arrays.statistics import as_data, associations
from depnet.arrays.structure import Structure, merit_structure
from depnet.gates import find_gate
from eda.classic.models.discrete import MAX_MODELLED_VARIABLES, FittedNetwork
from problems.spaces.base import SearchSpace
from problems.terms import Terms

if TYPE_CHECKING:
    from depnet.network.graph import DependencyNetwork
    from eda.auto.strategies.discrete.pyramid import PyramidMixing
    from eda.auto.strategies.probing.prober import Probing

_LEAST_CHECKS, _LEAST_MEMBERS = 10, 8
_MAX_LINKS = 1_000_000
_MAX_CPD_CELLS = 1_000_000

# For each group of variables, the weight of each joint state that a term names.
_Groups = dict[tuple[int, ...], dict[tuple[int, ...], float]]


def of_search(
    probing: Probing | None, pyramid: PyramidMixing | None, space: SearchSpace
) -> DependencyNetwork | None:
    """The probed model, unless it does not fit and the pyramid has enough points."""
    prober = probing.prober if probing else None
    checks = list(prober.checks) if prober else []
    record = {"unseen_points": len(checks), "predicted_exactly": sum(checks)}
    members = [point for level in pyramid.levels for point in level.points] if pyramid else []
    if prober and (prober.is_exact or prober.is_promising or len(members) < _LEAST_MEMBERS):
        return of_terms(prober.model.terms(), space, source="probing", **record)
    if not pyramid or len(members) < 2:
        return of_nothing(space)
    return of_population(pyramid.codec.rows(members), space, **record)


def exact_terms(probing: Probing | None) -> list[Terms]:
    """Each objective's probed model, if enough unseen far-off points were predicted exactly."""
    if not probing or not (prober := probing.prober):
        return []
    is_tried = sum(prober.checks) >= max(_LEAST_CHECKS, len(prober.checks) / 2)
    return [model.terms() for model in prober.models()] if prober.is_exact or is_tried else []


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
        return DependencyNetwork.from_links(space.names, _states(space), listed, **about)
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


def of_population(rows: np.ndarray, space: SearchSpace, **about: Any) -> DependencyNetwork | None:
    """The dependencies among good points, with mutual information as their strength."""
    if space.n > MAX_MODELLED_VARIABLES:
        return None
    data = as_data(rows, space.sizes)
    # Strict enough that independent variables seldom get even one link among them all.
    structure = merit_structure(associations(data), data.sizes, significance=0.05 / space.n)
    about = {"source": "population", "gate": "log-odds", "points": len(rows), **about}
    return FittedNetwork(find_gate("log-odds")(data, structure), data, about).network(space)


def of_nothing(space: SearchSpace) -> DependencyNetwork:
    """The variables alone, for a run that ended during its first climb."""
    from depnet.network.graph import DependencyNetwork

    return DependencyNetwork.from_links(space.names, _states(space), [], source="first climb")


def _states(space: SearchSpace) -> Any:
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
