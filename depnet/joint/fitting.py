"""Fit a table's joint distribution."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from depnet.arrays.cpds import Conditionals
from depnet.arrays.indicators import alike_rows, starts_of
from depnet.arrays.statistics import MISSING, Associations
from depnet.joint.distribution import Cells, JointDistribution, cpd_chances
from depnet.joint.numbers.block import Block
from depnet.joint.numbers.drawing import Draws
from depnet.joint.numbers.fitting import Ladder, find_blocks, stacked
from depnet.joint.numbers.scales import Outline
from depnet.joint.states.fitting import fit_states, recounted
from depnet.joint.states.model import StateModel

_MOST_CELLS, _LEAST_ROWS = 10_000_000, 2000
_MOST_HELD, _LEAST_HELD = 1000, 5  # a fifth of the rows judges the parts
_TRIALS, _TRIAL_CELLS, _HIDDEN = 800, 40_000, 8  # a trial hides every eighth cell of a held row
_PRIOR_CELLS = 20  # the weight of all variables' experience in each one's trust
_MARKING_DRAWS = (3000, 20_000)


def fit_joint(
    columns: np.ndarray,
    numbers: Mapping[int, np.ndarray],
    cuts: Mapping[int, tuple[float, ...]],
    found: Associations,
    cpds: Conditionals,
    optimism: np.ndarray,
) -> JointDistribution:
    """From (variables, rows) states, and the values and cuts of the numeric variables.

    `optimism` is how many nats a row each CPD gains by having seen the rows; infinite for one
    that is never to be trusted.
    """
    rng, sizes = np.random.default_rng(0), cpds.sizes
    order = rng.permutation(columns.shape[1])[: max(_MOST_CELLS // len(sizes), _LEAST_ROWS)]
    rows, held = np.ascontiguousarray(columns[:, order].T), min(len(order) // 5, _MOST_HELD)
    held *= held >= _LEAST_HELD
    states = fit_states(rows, sizes, found.information, rng)
    finite = {i: np.where(np.isfinite(own), own, np.nan) for i, own in numbers.items()}
    values = {i: own[order] for i, own in finite.items() if not np.isnan(own[order]).all()}
    unseen, finished = [], []
    for own, labels in find_blocks(found, sizes, list(values)) if values else []:
        outlines = [Outline.of(finite[i][~np.isnan(finite[i])], cuts[i]) for i in own]
        block = Block(own, labels, outlines, [], np.ones(0), [])
        steps = np.array([outline.is_whole for outline in outlines])
        table = np.transpose([values[i] for i in own])
        ladder = Ladder(table, block.flags(rows, sizes), block.reaches, steps, held)
        unseen.append(replace(block, members=ladder.members, weights=ladder.weights))
        finished.append(_marked(replace(unseen[-1], members=ladder.finished()), states, rng))
    trust, optimism = (
        np.zeros(len(sizes)),
        np.where(np.isin(range(len(sizes)), list(numbers)), np.inf, optimism),
    )
    if held and np.isfinite(optimism).any():
        trial = JointDistribution(recounted(states, rows[held:]), unseen, trust)
        known = np.full((held, len(sizes)), np.nan)
        for i, own_values in values.items():
            known[:, i] = own_values[:held]
        trust = _trust(trial, rows[:held], known, cpds, optimism)
    return JointDistribution(states, finished, trust)


def _marked(block: Block, states: StateModel, rng: np.random.Generator) -> Block:
    """The block with its own quantiles, found by drawing."""
    count, width = int(np.clip(10 * states.rows, *_MARKING_DRAWS)), len(block.columns)
    labels = states.draw({}, np.zeros(count, dtype=int), rng)
    first, which = alike_rows(labels[:, block.labels])
    blank, limits = np.full((len(first), width), np.nan), np.full((2, width), [[-np.inf], [np.inf]])
    drawn = Draws(block, blank, block.flags(labels[first], states.sizes), limits).draw(which, rng)[
        0
    ]
    tail, places = 0.5 / min(states.rows + 1, count), (np.arange(count) + 0.5) / count
    pairs = zip(np.sort(drawn.T), block.outlines, strict=True)
    return replace(
        block, marks=[np.interp(o.levels.clip(tail, 1 - tail), places, x) for x, o in pairs]
    )


def _trust(
    joint: JointDistribution,
    rows: np.ndarray,
    numbers: np.ndarray,
    cpds: Conditionals,
    optimism: np.ndarray,
) -> np.ndarray:
    """The weight of each CPD beside the joint distribution that best predicts hidden cells."""
    n, starts = len(cpds.sizes), starts_of(cpds.sizes)
    period = min(_HIDDEN, n)
    trials = np.arange(min(period * len(rows), _TRIALS, max(_TRIAL_CELLS // n, 10 * period)))
    truth, numbers = rows[trials % len(rows)], numbers[trials % len(rows)]
    turns = (trials + trials // len(rows) * (1 - len(rows))) % period
    hidden = np.random.default_rng(0).permutation(n) % period == turns[:, None]
    states, numbers = np.where(hidden, MISSING, truth), np.where(hidden, np.nan, numbers)
    chances = joint.label_chances(Cells(states, numbers, ~np.isnan(numbers).all(axis=1)), cpds)
    scored = hidden & (truth != MISSING) & np.isfinite(optimism)
    fits = {}
    for i, at, own in cpd_chances(cpds, states, chances, scored):
        by_cpd = own[np.arange(len(at)), truth[at, i]] * np.exp(-optimism[i])
        fits[i] = np.column_stack([chances[at, starts[i] + truth[at, i]], by_cpd])
    trust = np.zeros(n)
    if fits:
        overall = stacked(np.vstack(list(fits.values())), np.array([2, 0.1]))
        trust[list(fits)] = [stacked(own, _PRIOR_CELLS * overall)[1] for own in fits.values()]
    return trust.round(3)
