"""Fit a table's joint distribution."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from depnet.arrays.cpds import Conditionals
from depnet.arrays.indicators import starts_of
from depnet.arrays.statistics import MISSING, Associations
from depnet.joint.distribution import Cells, JointDistribution, cpd_chances
from depnet.joint.numbers.block import Block
from depnet.joint.numbers.checking import checked
from depnet.joint.numbers.fitting import Ladder, find_blocks, stacked
from depnet.joint.numbers.scales import Outline, without_strays
from depnet.joint.states.fitting import fit_states, recounted

_MOST_CELLS, _LEAST_ROWS = 10_000_000, 2000
_MOST_HELD, _LEAST_HELD = 1000, 5  # a fifth of the rows judges the parts
_TRIALS, _TRIAL_CELLS, _HIDDEN = 800, 40_000, 8  # a trial hides every eighth cell of a held row
_PRIOR_CELLS = 20  # the weight of all variables' experience in each one's trust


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
    finite = {i: without_strays(own) for i, own in numbers.items()}
    values = {i: own[order] for i, own in finite.items() if not np.isnan(own[order]).all()}
    unseen, finished = [], []
    for own, labels in find_blocks(found, sizes, list(values)) if values else []:
        outlines = [Outline.of(finite[i][~np.isnan(finite[i])], cuts[i]) for i in own]
        block = Block(own, labels, outlines, [], np.ones(0), [], np.zeros(0))
        table = np.transpose([values[i] for i in own])
        parted = np.transpose([o.parted(x) for o, x in zip(outlines, table.T, strict=True)])
        ladder = Ladder(parted, block.flags(rows, sizes), outlines, held)
        unseen.append(replace(block, members=ladder.members, weights=ladder.weights))
        block = replace(unseen[-1], members=ladder.finished())
        finished.append(checked(block, states, table, rows, rng))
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
