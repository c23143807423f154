"""Answers from the joint distribution that was fitted to a network's table."""

from collections.abc import Collection
from functools import cache, partial

import numpy as np

from depnet.arrays.indicators import starts_of
from depnet.arrays.statistics import MISSING
from depnet.inference.answers import tallies
from depnet.inference.evidence import Given, Span
from depnet.joint.distribution import Cells, JointDistribution
from depnet.joint.junction import normalised
from depnet.joint.particles import Particles, draw_particles, resampled
from depnet.network.flat_network import FlatNetwork
from depnet.network.rows import Rows

_PARTICLES = (1500, 30_000)  # between these, three for each row of the table
_PARTICLE_CELLS = 3_000_000
_SPARE = 4  # rows drawn for each one wanted, when their weights differ
_GUIDANCE = 0.7  # below 1, so that the guide is broader than the truth
# A number or a range says more than its bin, so fewer rows bear on the answer.
_FINER_THAN_BINS = 0.5
_MISFIT_ALLOWANCE = 2  # it is measured on the rows that were fitted, and one column at a time


def estimate(
    flat: FlatNetwork, given: Given, together: list[int] | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The chances, as `tallies` lays them out, and the rows that a count as sure would need."""
    sizes, joint = flat.sizes, flat.joint
    is_fine = _is_finer_than_bins(joint, given)
    chances, rows = joint.states.estimate(given.weights)
    rows *= joint.efficiency
    if is_fine:
        misfit = joint.misfit(given.shares).repeat(sizes)
        rows = 1 / (1 / (_FINER_THAN_BINS * rows) + _MISFIT_ALLOWANCE * misfit)
    if together and len(together) > 1:
        starts = starts_of(sizes)
        each = [np.median(rows[starts[i] : starts[i + 1]]) for i in together]
        rows = np.full(sizes[together].prod(), min(each))
        if not is_fine:
            return _joint_table(joint, given, together), rows
        chances, draws = _from_particles(flat, joint, given, together, rng)
        return chances, 1 / (1 / rows + 1 / draws)
    wanted = np.isin(np.arange(len(sizes)), together or range(len(sizes))).repeat(sizes)
    if not is_fine:
        return chances[wanted], rows[wanted]
    drawn = np.ones(len(chances), dtype=bool)
    is_number = np.isin(np.arange(len(sizes)), joint.numeric).repeat(sizes)
    is_row = not given.spans and all(np.count_nonzero(own) == 1 for own in given.shares.values())
    if is_row and (wanted & ~is_number).any():
        chances, drawn = joint.label_chances(_cells(flat, given))[0], is_number
    if (drawn & wanted).any():
        shares, draws = _from_particles(flat, joint, given, None, rng)
        chances[drawn], rows[drawn] = shares[drawn], 1 / (1 / rows[drawn] + 1 / draws)
    return chances[wanted], rows[wanted]


def draw(
    flat: FlatNetwork,
    given: Given,
    count: int,
    numbers: bool,
    rng: np.random.Generator,
) -> Rows:
    """With numbers if they are asked for, or had to be drawn."""
    joint = flat.joint
    if not count or not (_is_finer_than_bins(joint, given) or (numbers and joint.blocks)):
        return Rows.of_states(joint.states.draw(given.weights, np.zeros(count, dtype=int), rng))
    ranged = [i for i in joint.numeric if i in given.shares and i not in given.points]
    is_uneven = len(ranged) > 1 or any(np.count_nonzero(given.shares[i]) > 1 for i in ranged)
    found = _particles(
        flat, joint, given, max(_SPARE * count, _PARTICLES[0]) if is_uneven else count, rng
    )
    taken = resampled(found.weights, count, rng) if is_uneven else slice(None)
    return Rows(found.states[taken], found.numbers[taken])


def expected(
    flat: FlatNetwork, rows: Rows, wanted: list[int], by_mean: Collection[int]
) -> dict[int, np.ndarray]:
    """Each wanted variable's (rows, states) chances or (rows, 1) mean, in its gaps."""
    joint, cells, starts = flat.joint, rows.cells(flat.variables), starts_of(flat.sizes)
    means, chances = cache(partial(joint.means, cells)), cache(partial(joint.label_chances, cells))
    found = {}
    for i in wanted:
        if i in by_mean and i in joint.numeric:
            found[i] = means()[:, [i]]
            continue
        own = chances()[:, starts[i] : starts[i + 1]]
        if i in joint.numeric and (at := cells.is_measured & (rows.states[:, i] == MISSING)).any():
            own[at] = joint.bin_chances(cells.take(at), i, np.array(flat.variables[i].cuts))
        found[i] = own @ flat.variables[i].levels[:, None] if i in by_mean else own
    return found


def filled(flat: FlatNetwork, rows: Rows, cases: np.ndarray, rng: np.random.Generator) -> Rows:
    """The rows `cases`, with every gap drawn given the rest of its row."""
    is_start = flat.by_value and not flat.is_bayesian  # of a chain, which reads the numbers itself
    states, numbers = flat.joint.draw(rows.cells(flat.variables), cases, rng, roughly=is_start)
    is_gap = rows.states[cases] == MISSING
    return Rows(
        np.where(is_gap, states, rows.states[cases]), np.where(is_gap, numbers, rows.values[cases])
    )


def _is_finer_than_bins(joint: JointDistribution, given: Given) -> bool:
    return not {*given.points, *given.spans}.isdisjoint(joint.numeric)


def _joint_table(joint: JointDistribution, given: Given, together: list[int]) -> np.ndarray:
    """By the chain rule: a case for each combination of all but the last variable."""
    (*firsts, last), starts = together, starts_of(joint.states.sizes)
    chances, logs = joint.states.chances(*given.in_every_case(firsts, joint.states.sizes))
    return (normalised(logs)[0][:, None] * chances[:, starts[last] : starts[last + 1]]).ravel()


def _cells(flat: FlatNetwork, given: Given) -> Cells:
    return given.rows.cells(flat.variables)


def _from_particles(
    flat: FlatNetwork,
    joint: JointDistribution,
    given: Given,
    together: list[int] | None,
    rng: np.random.Generator,
) -> tuple[np.ndarray, float]:
    """The chances, and how many independent draws they rest on."""
    count = min(
        np.clip(3 * joint.states.rows, *_PARTICLES), max(_PARTICLE_CELLS // given.count, 1000)
    )
    states, _, weights, variety = _particles(flat, joint, given, int(count), rng)
    weights /= weights.sum()
    return tallies(states.T, flat.sizes, together, weights), min(1 / (weights @ weights), variety)


def _particles(
    flat: FlatNetwork, joint: JointDistribution, given: Given, count: int, rng: np.random.Generator
) -> Particles:
    """With the state of each numeric variable set to its number's bin."""
    points, levels = np.full(given.count, np.nan), np.tile([[0.0], [1.0]], given.count)
    spans = {}
    for block in joint.blocks:
        for i, outline in zip(block.columns, block.outlines, strict=True):
            if i in given.points:
                points[i] = given.points[i]
            elif i in given.shares:
                span = spans[i] = given.spans.get(i) or _hull(
                    flat.variables[i].cuts, given.shares[i]
                )
                ends = (
                    outline.level(np.array(span.low), not span.has_low),
                    outline.level(np.array(span.high), span.has_high),
                )
                if ends[0] < ends[1]:
                    levels[:, i] = ends
                else:  # the table has no such numbers, so take the nearest that the range allows
                    points[i] = np.clip(np.mean(outline.reach), span.low, span.high)
    labels = {i: own for i, own in given.weights.items() if i not in joint.numeric}
    guide = joint.guide(_cells(flat, given))[0] ** _GUIDANCE
    found = draw_particles(joint, labels, points, levels, guide, count, rng)
    for i, span in spans.items():  # an open end, and rounding, must not let a number out
        low = span.low if span.has_low else np.nextafter(span.low, np.inf)
        high = span.high if span.has_high else np.nextafter(span.high, -np.inf)
        found.numbers[:, i] = found.numbers[:, i].clip(low, high)
    for i in joint.numeric:
        found.states[:, i] = flat.variables[i].bins_of(found.numbers[:, i])
        if i in spans:
            found.weights[given.shares[i][found.states[:, i]] == 0] *= 1e-30
    return found


def _hull(cuts: tuple[float, ...], shares: np.ndarray) -> Span:
    edges, allowed = [-np.inf, *cuts, np.inf], np.flatnonzero(shares)
    return Span(edges[allowed[0]], edges[allowed[-1] + 1])
