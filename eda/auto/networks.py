"""The networks that the discrete `auto` reports."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from depnet.arrays.statistics import as_data, associations
from depnet.arrays.structure import merit_structure
from depnet.gates import find_gate
from eda.classic.models.discrete import MAX_MODELLED_VARIABLES, FittedNetwork
from eda.core.term_networks import of_terms, states
from problems.spaces.base import SearchSpace
from problems.terms import Terms

if TYPE_CHECKING:
    from depnet.network.graph import DependencyNetwork
    from eda.auto.strategies.discrete.pyramid import PyramidMixing
    from eda.auto.strategies.probing.prober import Probing

_LEAST_CHECKS, _LEAST_MEMBERS = 10, 8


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

    return DependencyNetwork.from_links(space.names, states(space), [], source="first climb")
