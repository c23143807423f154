"""What every discrete model hands to a sampler."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from depnet.arrays.cpds import TABLE, Conditionals, Packed
from depnet.arrays.statistics import Data, as_data, associations
from depnet.arrays.structure import Structure
from depnet.sampling.forward import is_acyclic
from eda.core.population import Population

if TYPE_CHECKING:
    from depnet.network.graph import DependencyNetwork
    from problems.spaces.base import SearchSpace

# Pairwise statistics are square matrices: 10,000 variables need 1.2 GB.
MAX_MODELLED_VARIABLES = 10_000


def require_modellable(space: SearchSpace) -> None:
    if space.n > MAX_MODELLED_VARIABLES:
        raise ValueError(
            f"this model takes at most {MAX_MODELLED_VARIABLES:,} variables, not {space.n:,}."
        )


@dataclass
class FittedNetwork:
    """A discrete network as arrays, which the logic and Gibbs samplers draw from.

    A model of your own makes one with `from_tables`.

    cpds:        every variable's distribution given its parents.
    data:        the points that they were learned from, if known; they give the links' strengths.
    about:       a few words on how, which become the network's `graph`.
    is_bayesian: whether the CPDs multiply to the joint distribution.

    >>> import eda
    >>> seen = eda.Population(np.array([[0, 0], [1, 1]]), np.zeros(2), np.zeros(2))
    >>> copying = [[0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]]]
    >>> fitted = FittedNetwork.from_tables(seen, eda.Bits(2), [[], [0]], copying)
    >>> list(fitted.network(eda.Bits(2)).edges)
    [(0, 1)]
    """

    cpds: Conditionals
    data: Data | None
    about: dict[str, str]
    is_bayesian: bool = False

    @staticmethod
    def from_tables(
        selected: Population,
        space: SearchSpace,
        parents: Sequence[Sequence[int]],
        tables: Sequence[ArrayLike],
    ) -> FittedNetwork:
        """Returns the network with these full tables. With no cycle, it is a Bayesian network.

        selected: the points that the tables were learned from.
        space:    the task's space.
        parents:  for each variable, the positions of its parents.
        tables:   for each variable, probabilities with an axis for each parent and a last for it.
        """
        if not len(parents) == len(tables) == space.n:
            raise ValueError(
                f"give parents and a table for each of the {space.n} variables, "
                f"not {len(parents)} and {len(tables)}."
            )
        packed = [_full_table(space, i, parents[i], tables[i]) for i in range(space.n)]
        structure, data = Structure.from_lists(parents), as_data(selected.rows, space.sizes)
        cpds = Conditionals.joined(space.sizes, structure, packed)
        about = {"source": "population", "gate": "table"}
        return FittedNetwork(cpds, data, about, is_acyclic(structure))

    def network(self, space: SearchSpace) -> DependencyNetwork:
        """Returns it as a graph over the variables of `space`."""
        from depnet.network.graph import DependencyNetwork

        parents = self.cpds.parents
        children = np.repeat(np.arange(space.n), np.diff(self.cpds.parent_starts))
        information = np.zeros(len(parents))
        if len(parents) and self.data is not None:
            information = associations(self.data).information[parents, children]
        return DependencyNetwork.from_conditionals(
            self.cpds, information, space.names, space.labels, **self.about
        )


def _full_table(space: SearchSpace, child: int, parents: Sequence[int], given: ArrayLike) -> Packed:
    family, table = [*parents, child], np.asarray(given, dtype=float)
    if len(set(family)) < len(family) or min(family) < 0 or max(family) >= space.n:
        raise ValueError(
            f"the parents of variable {child} must be other variables, each once and by its "
            f"position from 0 to {space.n - 1}, not {family[:-1]}."
        )
    shape = tuple(space.sizes[family].tolist())
    if table.shape != shape:
        raise ValueError(f"variable {child} needs a table of shape {shape}, not {table.shape}.")
    rows = table.reshape(-1, shape[-1])
    if not (rows.min() >= 0 and np.abs(rows.sum(axis=1) - 1).max() < 1e-6):
        raise ValueError(
            f"the table of variable {child} must hold probabilities that add up to 1 on its "
            "last axis."
        )
    return Packed(TABLE, np.vstack([rows.mean(axis=0), rows]), np.arange(len(rows)))


def network_of(fitted: object, space: SearchSpace) -> DependencyNetwork | None:
    """Whatever a model returned as a graph, if it is one or can give one."""
    if hasattr(fitted, "network"):
        return fitted.network(space)
    from depnet.network.graph import DependencyNetwork

    return fitted if isinstance(fitted, DependencyNetwork) else None


def as_fitted_network(fitted: object, space: SearchSpace) -> FittedNetwork:
    """Whatever a model returned, as the logic and Gibbs samplers need it."""
    if isinstance(fitted, FittedNetwork):
        return fitted
    is_drawable = getattr(fitted, "is_drawable", True)
    network = network_of(fitted, space) if is_drawable else None
    if network is None:
        raise TypeError(
            "logic and Gibbs sampling need a discrete network, but the model gave "
            f"{type(fitted).__name__}; choose the sampler that is made for that model."
        )
    from depnet.data.labels import listed

    position = {name: i for i, name in enumerate(space.names)}
    if set(network) != set(position):
        raise ValueError(
            f"the model's network must have the space's variables, {listed(position)}, "
            f"not {listed(network)}."
        )
    cpds = [network.cpd(name) for name in position]
    for i, cpd in enumerate(cpds):
        codes = tuple(range(space.sizes[i]))
        states = tuple(space.labels[i]) if space.labels else codes
        if cpd.states not in (states, codes):
            raise ValueError(
                f"in the model's network, {cpd.variable!r} must have the states {listed(states)} "
                f"in that order, not {listed(cpd.states)}."
            )
    structure = Structure.from_lists([[position[name] for name in cpd.parents] for cpd in cpds])
    joined = Conditionals.joined(space.sizes, structure, [cpd.packed for cpd in cpds])
    return FittedNetwork(joined, None, {}, is_acyclic(structure))
