"""States that too few rows have are fitted as one with others.

Whatever was fitted to a unique label would describe its row, and a saved network would hold that.
"""

from typing import NamedTuple

import numpy as np

from depnet.arrays.statistics import MISSING
from depnet.data.variables import LEAST_LABEL_ROWS


class Pools(NamedTuple):
    """Of one variable's states."""

    hosts: np.ndarray  # the state that each is fitted as
    shares: np.ndarray  # each one's part of its host

    @staticmethod
    def of(states: np.ndarray, weights: np.ndarray | None, size: int, is_label: bool) -> "Pools":
        """A rare value joins the nearest common one. Rare labels join each other or, if they are
        still too few, the commonest."""
        counts, mass = (np.bincount(states - MISSING, own, size + 1)[1:] for own in (None, weights))
        hosts, common = np.arange(size), np.flatnonzero(counts >= LEAST_LABEL_ROWS)
        rare = np.flatnonzero((counts > 0) & (counts < LEAST_LABEL_ROWS))
        if not len(common) or (is_label and counts[rare].sum() >= LEAST_LABEL_ROWS):
            hosts[rare] = rare[:1]
        elif is_label:
            hosts[rare] = counts.argmax()
        else:
            hosts[rare] = common[abs(rare[:, None] - common).argmin(axis=1)]
        mass = np.maximum(mass, 1e-9)
        return Pools(hosts, mass / np.bincount(hosts, mass)[hosts])

    def joined(self, states: np.ndarray) -> np.ndarray:
        return np.append(self.hosts, MISSING).astype(states.dtype)[states]

    def padded(self, size: int) -> "Pools":
        """With any further state, which stands for a gap."""
        more = np.arange(len(self.hosts), size)
        return Pools(np.append(self.hosts, more), np.append(self.shares, np.ones(len(more))))
