"""The first points of a search that has earlier campaigns to go by, and no results yet.

The first is the best guess of all the campaigns. Each further one adds most to the expected best,
in case another campaign is right, or none.
"""

from __future__ import annotations

import numpy as np

from eda.surrogate.batches import unlikeness
from eda.surrogate.model import SurrogateModel
from eda.surrogate.slices import Slice
from eda.surrogate.transfer import Guides
from problems.spaces import moves
from problems.spaces.types import Rows

#: How many points are compared at the end, beyond those wanted, and how many are drawn or changed
#: at a time before.
_FINALISTS, _CANDIDATES = 120, 60
_CLIMBS = 3


def opening_rows(
    model: SurrogateModel,
    count: int,
    taken: Rows,
    rng: np.random.Generator,
    within: Slice | None = None,
) -> Rows:
    """Up to `count` allowed rows, each adding most to the expected best of those before it.

    The expectation is over outcomes drawn from the prior, so the first row is the best guess, and
    the next are for when other campaigns are right, or none is. Each draw weighs several objectives
    in its own way.
    """
    encoder, guides = model.encoder, [each for each in model.first_guides if each.each]
    shares = rng.dirichlet(np.ones(len(guides)), len(guides[0].draws)).T
    weights = np.hstack([own.draws * s[:, None] for own, s in zip(guides, shares, strict=True)])
    rows, means = _finalists(model, guides, weights, within or Slice(model.space), rng)
    rows, means = (each[: _FINALISTS + count + len(taken)] for each in (rows, means))
    is_new = ~np.isin(moves.keys(rows), moves.keys(taken))
    inputs = encoder(np.vstack([taken, rows[is_new]]))
    means = np.vstack([_means(model, guides, taken), means[is_new]])
    root = np.linalg.cholesky(1 - unlikeness(encoder, inputs, inputs) + 0.01 * np.eye(len(means)))
    unknown = root @ rng.standard_normal((len(means), len(weights)))
    outcomes = means @ weights.T + unknown - unknown.mean(axis=1, keepdims=True)
    chosen = list(range(len(taken)))
    for _ in range(min(count, int(is_new.sum()))):
        worth = np.maximum(outcomes, outcomes[chosen].max(axis=0, initial=-np.inf)).mean(axis=1)
        worth[chosen] = -np.inf
        chosen.append(int(worth.argmax()))
    return inputs.rows[chosen[len(taken) :]]


def _finalists(
    model: SurrogateModel,
    guides: list[Guides],
    weights: np.ndarray,
    within: Slice,
    rng: np.random.Generator,
) -> tuple[Rows, np.ndarray]:
    """Rows with the guides' means: some at random, then the best by a few of the `weights`."""
    space, views = model.space, np.vstack([weights.mean(axis=0), weights[1:12]])
    rows = np.vstack([within.sample(_CANDIDATES, rng), within.near(model.hints, rng)])
    means = _means(model, guides, rows)
    for _ in range(_CLIMBS):
        tops = rows[list(dict.fromkeys((means @ views.T).argmax(axis=0).tolist()))[:5]]
        around = np.vstack([space.neighbours(row, rng, _CANDIDATES) for row in tops])
        around = within.near(around, rng)
        rows, means = np.vstack([rows, around]), np.vstack([means, _means(model, guides, around)])
    by_rank = np.argsort(-means @ views.T, axis=0, kind="stable").ravel()
    order = np.append(np.arange(min(_CANDIDATES // 2, len(rows))), by_rank)
    firsts = np.sort(np.unique(moves.keys(rows)[order], return_index=True)[1])
    kept = order[firsts]
    kept = kept[space.allowed(rows[kept])]
    return rows[kept], means[kept]


def _means(model: SurrogateModel, guides: list[Guides], rows: Rows) -> np.ndarray:
    inputs = model.encoder(rows)
    return np.hstack([own(inputs) for own in guides])
