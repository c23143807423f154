"""Fill a table's gaps before learning, by chained equations (van Buuren 2018).

Only what was observed ever counts as an outcome; a filled cell serves as a parent.
"""

from dataclasses import replace

import numpy as np

from depnet.arrays.structure import Structure
from depnet.gates.regression.additive import least_squares
from depnet.gates.regression.columns import Column, Sample, design

_SWEEPS, _STEPS = 4, 2
_DONORS, _BLOCK_ROWS = 180, 100  # so many rows are offered to so many gaps
_FITTED_ROWS = 5000


def completed(sample: Sample, structure: Structure, rng: np.random.Generator) -> list[Column]:
    """The columns with each gap drawn, given the column's parents."""
    columns = list(sample.columns)
    gappy = [i for i, column in enumerate(columns) if not column.known.all()]
    for _ in range(_SWEEPS):
        for i in gappy:
            parents = [columns[p] for p in structure.parents_of(i)]
            columns[i] = _matched(sample.columns[i], parents, sample.weights, rng)
    return columns


def _matched(
    child: Column, parents: list[Column], weights: np.ndarray, rng: np.random.Generator
) -> Column:
    """Predictive mean matching: a gap takes after a row whose prediction is near its own."""
    values, gaps = child.values.copy(), np.flatnonzero(~child.known)
    if not len(child.rows):
        values[gaps] = rng.choice(
            values[child.known] if child.known.any() else child.knots, len(gaps)
        )
        return replace(child, values=values)
    rows, outcomes = child.rows[:_FITTED_ROWS], child.outcomes()[:_FITTED_ROWS]
    inputs, owners, is_bend = design(parents, rows)
    fit = least_squares(inputs, owners, is_bend, outcomes, weights[rows], 0, _STEPS)
    guesses, unit = inputs.T @ fit.weights, outcomes.std() or 1.0
    blocks = np.array_split(gaps, 1 + len(gaps) // _BLOCK_ROWS)
    all_wanted = np.array_split(design(parents, gaps)[0].T @ fit.weights, len(blocks))
    all_donors = rng.choice(
        len(rows), (len(blocks), _DONORS), p=weights[rows] / weights[rows].sum()
    )
    for some, wanted, donors in zip(blocks, all_wanted, all_donors, strict=True):
        offered = guesses[donors]
        distances = ((offered**2).sum(axis=1) - 2 * wanted @ offered.T) / unit**2
        nearest = (distances + 1e-6 * rng.random(distances.shape)).argmin(axis=1)
        values[some] = child.values[rows[donors[nearest]]]
        if child.outline:  # the donor's residual, unless it sits at an end, as a zero does
            low, high = child.outline.reach
            moves = (wanted - offered[nearest])[:, 0] * child.scale * (values[some] != low)
            values[some] = (values[some] + moves).clip(low, high)
    return replace(child, values=values)
