"""What every discrete model hands to a sampler."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from depnet.arrays.cpds import Conditionals
from depnet.arrays.statistics import Data, associations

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
    """CPDs, the data that they were learned from, and a few words on how."""

    cpds: Conditionals
    data: Data
    about: dict[str, Any]

    def network(self, space: SearchSpace) -> DependencyNetwork:
        from depnet.network.graph import DependencyNetwork

        parents = self.cpds.parents
        children = np.repeat(np.arange(space.n), np.diff(self.cpds.parent_starts))
        information = associations(self.data).information[parents, children] if len(parents) else []
        return DependencyNetwork.from_conditionals(
            self.cpds, np.array(information), space.names, space.labels, **self.about
        )
