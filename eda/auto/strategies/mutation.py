"""Small random changes to a point, of a size that suits each variable's kind."""

from __future__ import annotations

import numpy as np

from eda.auto import tuning
from eda.auto.strategy import Strategy
from eda.core.task import Steps


class Mutation(Strategy):
    """Follows the best point, and drifts from it across plateaus."""

    def search(self) -> Steps[None]:
        archive, space = self.archive, self.task.space
        here, score = archive.best_row, archive.best_score
        while True:
            if score < archive.best_score or archive.is_noisy:
                here, score = archive.best_row, archive.best_score
            for row in space.mutate(np.tile(here, (tuning.LONG_TURN, 1)), self.task.rng):
                yield row[None]
                found = archive.score(archive.codec.pack(row))
                if found >= archive.best_score and (row != here).any():
                    here, score = row, found
                    break
                if score < archive.best_score:
                    break
