"""How far a run's results bore out each of its earlier campaigns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from eda.core.earlier import Source
from eda.surrogate.model import SurrogateModel
from eda.surrogate.transfer import GuidedOutcome

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["campaign", "objective", "rows", "links", "trust", "share"]
_SAMPLE = 300


def credits(
    sources: Sequence[Source], model: SurrogateModel | None, objectives: Sequence[str]
) -> pd.DataFrame:
    """A row for each campaign and objective, as in `Result.earlier`."""
    import pandas as pd

    lines = []
    for j, objective in enumerate(objectives):
        found = np.full((len(sources), 2), np.nan)
        outcome = model.objectives[j] if model and model.is_measured[:, j].sum() > 1 else None
        if model and isinstance(outcome, GuidedOutcome):
            anywhere = model.encoder(model.space.sample(_SAMPLE, np.random.default_rng(0)))
            found[outcome.guides.places] = outcome.credits(anywhere)
        for source, (trust, share) in zip(sources, found.tolist(), strict=True):
            count = int(np.isfinite(source.gains[:, j]).sum())
            lines.append((source.name, objective, count, len(source.links), trust, share))
    return pd.DataFrame(lines, columns=COLUMNS)


def as_records(table: pd.DataFrame) -> list[dict[str, object]]:
    """For JSON, with None for what is not known."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def in_words(table: pd.DataFrame) -> Iterator[str]:
    """A line for each row of `credits`."""
    is_several = table["objective"].nunique() > 1
    for name, objective, rows, links, trust, share in table[COLUMNS].itertuples(index=False):
        given = [
            f"{n:,} {what}{'s' * (n > 1)}" for n, what in ((rows, "run"), (links, "link")) if n
        ]
        line = f"{name}{f', for {objective}' * is_several}: {' and '.join(given) or 'not used'}"
        if trust == trust:
            verdict = "borne out" if trust > 0.8 else "of no help" if trust < 0.2 else "in doubt"
            line += f"; {verdict} (trust {trust:.0%}), and gives {share:.0%} of what is predicted"
        yield line
