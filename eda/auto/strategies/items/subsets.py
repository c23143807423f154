"""A climb among subsets, by exchanges."""

from __future__ import annotations

from eda.auto.strategies.items.group import GroupStrategy
from eda.core.task import Steps


class Exchanges(GroupStrategy):
    """Climbs by exchanging one item, and starts again from a shaken copy of the best."""

    def search(self) -> Steps[None]:
        archive, here = self.archive, self.archive.best_row
        while True:
            yield here[None]
            best, score = archive.best, self.score(here)
            rows = self.placed(here, self.group.neighbours(here[self.span], self.rng))
            for row in rows[self.task.space.allowed(rows)]:
                if archive.is_new(row):
                    yield row[None]
                if self.score(row) > score + archive.slack or archive.best != best:
                    here = row if archive.best == best else archive.best_row
                    break
            else:
                shaken = self.group.mutate(
                    archive.best_row[None, self.span], self.rng, shares=self.rng.uniform(0.05, 0.4)
                )
                here = self.placed(archive.best_row, shaken)[0]
