"""What a learned network keeps of its table: the joint distribution and, until saved, the rows."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from depnet.arrays.cpds import Conditionals
from depnet.arrays.indicators import table_associations
from depnet.data.tables import EncodedTable
from depnet.gaussian import one_blas_thread
from depnet.joint.distribution import JointDistribution


@dataclass(eq=False, repr=False)
class Origin:
    """Every CPD of the network points to it, so that copies share it and an edit shows."""

    names: tuple[Hashable, ...]
    table: EncodedTable | None
    # The distribution; or until it is first needed, the CPDs and their optimism; see `fit_joint`.
    _joint: JointDistribution | tuple[Conditionals, np.ndarray]
    links: np.ndarray | None = None  # (links, 2): the positions of each parent and child learned
    _confidences: np.ndarray | None = None

    def confidences(self) -> list[tuple[Hashable, Hashable, float]]:
        """Each learned link's parent, child and confidence."""
        from depnet.confidence import confidences

        if not self.table or self.links is None or not len(self.links):
            return []
        if self._confidences is None:
            with one_blas_thread():
                self._confidences = confidences(self.table, self.links)
        found = zip(self.links.tolist(), self._confidences.tolist(), strict=True)
        return [(self.names[p], self.names[c], sure) for (p, c), sure in found]

    def joint(self) -> JointDistribution:
        if isinstance(waiting := self._joint, JointDistribution):
            return waiting
        from depnet.joint.fitting import fit_joint

        assert self.table
        variables, columns, _, numbers, _ = self.table
        cuts = {i: variables[i].cuts for i in numbers}
        with one_blas_thread():  # so that rounding does not depend on the number of cores
            found = table_associations(columns, self.table.sizes)
            self._joint = fit_joint(columns, numbers, cuts, found, *waiting)
        return self._joint
