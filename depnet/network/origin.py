"""What a learned network keeps of its table: the joint distribution and, until saved, the rows."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from depnet.arrays.structure import Structure
from depnet.data.tables import EncodedTable
from depnet.gaussian import one_blas_thread
from depnet.joint.distribution import JointDistribution


@dataclass(eq=False, repr=False)
class Origin:
    """Every CPD of the network points to it, so that copies share it and an edit shows."""

    names: tuple[Hashable, ...]
    table: EncodedTable | None
    _joint: JointDistribution | None = None  # fitted when it is first needed
    gate: Any = None  # as `learn` was given it
    suspects: Structure | None = None  # each variable's parents, and those that nearly were
    links: np.ndarray | None = None  # (links, 2): the positions of each parent and child learned
    confidences: Mapping[tuple[int, int], float] | None = None  # if learning has worked them out

    @cached_property
    def link_attributes(self) -> dict[tuple[Hashable, Hashable], dict[str, float]]:
        """For each learned (parent, child): its confidence and, if it has one, its effect."""
        from depnet.confidence.effects import effects
        from depnet.confidence.posterior import confidences

        if not self.table or self.links is None or not len(self.links):
            return {}
        links = [(parent, child) for parent, child in self.links.tolist()]
        sure = confidences(self.table, links) if self.confidences is None else self.confidences
        found = {link: {"confidence": sure.get((min(link), max(link)), 0.0)} for link in links}
        for link, effect in effects(self.table, links).items():
            found[link]["effect"] = effect
        return {(self.names[p], self.names[c]): own for (p, c), own in found.items()}

    def joint(self) -> JointDistribution:
        if self._joint:
            return self._joint
        from depnet.joint.fitting import fit_joint

        assert self.table
        with one_blas_thread():  # so that rounding does not depend on the number of cores
            self._joint = fit_joint(self.table)
        return self._joint
