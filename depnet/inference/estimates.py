"""One question's answer, from whichever model should give it.

The table's distribution answers one component at a time, from the evidence in that component. A
variable whose parents are all given is answered by its CPD instead.
"""

from functools import partial, reduce

import numpy as np

from depnet.arrays.indicators import starts_of
from depnet.arrays.statistics import MISSING
from depnet.inference import chained, from_cpds, from_table
from depnet.inference.answers import Answer, tallies
from depnet.inference.chained import Chains
from depnet.inference.evidence import Given
from depnet.inference.predictor import is_chained, is_direct
from depnet.network.flat_network import FlatNetwork, warn
from depnet.network.rows import Rows
from depnet.sampling.chains import blocks

_CHAINS, _CHAIN_CELLS = (200, 1500), 40_000  # between these, to make so many cells
_SWEEPS, _NETWORK_SWEEPS = 2, 20
_FEW_ROWS = 400
_SUPPORT_ROWS = 200  # of the chains, that are read for how sure a regression is
_DRIFT, _NOTICEABLE = 4.5, 0.02  # in standard errors, and as a chance
# Rows' worth of doubt are added up from the rows that were fitted, and so come out too small.
_CAUTION = 0.7


def estimate(
    flat: FlatNetwork,
    given: Given,
    together: list[int] | None,
    method: str | None,
    sweeps: int | None,
    rng: np.random.Generator,
) -> Answer:
    """For the joint table of those `together`, or with None, for every state.

    With no `method`, each variable's answer is the best that a learned network has.
    """
    if method in ("network", "gibbs"):
        return _by_network(flat, given, together, method == "network", sweeps, rng)
    if together and len(together) > 1:
        return _joint_table(flat, given, together, method, rng)
    found: dict[int, Answer] = {}
    wanted = np.array(together or range(len(flat.sizes)))
    # The components with no evidence can share one answer.
    groups = np.where(
        np.isin(flat.components, flat.components[list(given.shares)]), flat.components, -1
    )
    for group in np.unique(groups[wanted]):
        own, asked = given.only(groups == group), wanted[groups[wanted] == group].tolist()
        found |= _in_component(flat, own, asked, method, rng)
    return Answer.joined([found[i] for i in wanted])


def draw(
    flat: FlatNetwork,
    given: Given,
    count: int,
    numbers: bool,
    method: str | None,
    rng: np.random.Generator,
) -> Rows:
    """New rows, which hold their numbers if those are asked for and known."""
    if method in ("network", "gibbs"):
        if not _needs_values(flat):
            return Rows.of_states(from_cpds.draw(flat, given, count, method == "network", rng))
        start = _start(flat, given, count, rng)
        return _swept(flat, given, start, np.ones(given.count), rng, cold=True)
    by_cpds = method is None
    rows = _by_components(flat, given, count, numbers or (by_cpds and flat.by_value), rng)
    if by_cpds and flat.by_value:
        return _swept(flat, given, rows, _shares_to_sweep(flat, given), rng)
    # A gate on bins would lead a chain away from the table, so it draws only the last unknown.
    for i in np.flatnonzero(flat.has_full_conditional & by_cpds).tolist():
        if i not in given.shares and len(others := flat.others(i)) and given.is_fixed[others].all():
            values = rows.levelled(flat.variables)[:, flat.parents[i]]
            rows.values[:, i] = flat.forecast(i, values).draw(rng)
            rows.states[:, i] = flat.variables[i].states_of(rows.values[:, i])
    return rows


def by_cpd(flat: FlatNetwork, given: Given, i: int, rng: np.random.Generator) -> Answer:
    rows = given.rows
    chances = flat.read(i, rows, chained.chances)[0]
    if model := flat.held[i].regression:
        inputs = np.vstack(model.inputs(*(own[:, flat.parents[i]] for own in rows)))
        return Answer.like_a_count(chances, _CAUTION * model.support(inputs, chances), "cpd")
    if not flat.origin:
        return Answer.like_a_count(chances, np.full(len(chances), np.inf), "cpd")
    in_bins = Given(given.count, given.shares).only(np.isin(range(given.count), flat.parents[i]))
    return Answer.like_a_count(chances, from_table.estimate(flat, in_bins, [i], rng)[1], "cpd")


def _in_component(
    flat: FlatNetwork, given: Given, asked: list[int], method: str | None, rng: np.random.Generator
) -> dict[int, Answer]:
    free = [i for i in asked if i not in given.shares and method is None]
    is_fixed, rows, starts = given.is_fixed[None], given.rows, starts_of(flat.sizes)
    found = {i: by_cpd(flat, given, i, rng) for i in free if is_direct(flat, i, is_fixed)[0]}
    for i in asked:
        if given.row[i] != MISSING:
            chances = (given.shares[i] > 0).astype(float)
            found[i] = Answer.like_a_count(chances, np.full(len(chances), np.inf), "given")
    rows = rows.only(is_fixed)
    if swept := [i for i in free if i not in found and is_chained(flat, i, rows)[0]]:
        chains = _chains(flat, given, from_table.draw(flat, given, _count(flat), True, rng), rng)
        chains.burn_in()
        # Chains that start from the table's distribution are as unsure as it is of the parents,
        # but no more than a count of the matching rows.
        states = flat.joint.states
        matching = states.rows * np.exp(states.chances(given.weights)[1])
        rough = np.maximum(states.estimate(given.weights)[1], matching) * flat.joint.efficiency
        for i, each in chains.average(dict.fromkeys(swept, chained.chances), _SWEEPS).items():
            own = _averaged(chains, i, each, "chains")
            rest = np.minimum(own.rows, rough[starts[i] : starts[i + 1]])
            found[i] = Answer.like_a_count(own.chances, rest, "chains")
    if left := [i for i in asked if i not in found]:
        chances, support = from_table.estimate(flat, given, left if len(left) == 1 else None, rng)
        for i in left:
            own_states = slice(None) if len(left) == 1 else slice(starts[i], starts[i + 1])
            found[i] = Answer.like_a_count(chances[own_states], support[own_states], "table")
    return found


def _joint_table(
    flat: FlatNetwork,
    given: Given,
    together: list[int],
    method: str | None,
    rng: np.random.Generator,
) -> Answer:
    """The product of a table for each component, and for each variable that is given."""
    keys = [-1 - i if given.is_fixed[i] else flat.components[i] for i in together]
    parts, order = [], []
    for key in dict.fromkeys(keys):
        own = [i for i, k in zip(together, keys, strict=True) if k == key]
        evidence = given.only(flat.components == flat.components[own[0]])
        if len(own) == 1:
            parts.append(estimate(flat, evidence, own, method, None, rng))
        else:
            parts.append(
                Answer.like_a_count(*from_table.estimate(flat, evidence, own, rng), "table")
            )
        order += own

    def laid_out(cells: np.ndarray) -> np.ndarray:
        return (
            cells.reshape(flat.sizes[order]).transpose([order.index(i) for i in together]).ravel()
        )

    chances = laid_out(reduce(np.multiply.outer, [part.chances for part in parts]))
    rows = laid_out(reduce(np.minimum.outer, [part.rows for part in parts]))
    return Answer.like_a_count(chances, rows, Answer.joined(parts).method)


def _by_network(
    flat: FlatNetwork,
    given: Given,
    together: list[int] | None,
    exact: bool,
    sweeps: int | None,
    rng: np.random.Generator,
) -> Answer:
    """By the CPDs alone."""
    i = together[0] if together and len(together) == 1 else None
    if (
        exact
        and i is not None
        and i not in given.shares
        and flat.held[i].regression
        and is_direct(flat, i, given.is_fixed[None])[0]
    ):
        return by_cpd(flat, given, i, rng)
    if _needs_values(flat):
        return _by_long_chains(flat, given, together, sweeps or _NETWORK_SWEEPS, rng)
    found = from_cpds.estimate(flat, given, together, exact, sweeps, rng)
    if not flat.origin:
        return found
    by_table = estimate(flat, given, together, "table", None, np.random.default_rng(0))
    return found._replace(rows=1 / (1 / by_table.rows + 1 / found.rows))


def _needs_values(flat: FlatNetwork) -> bool:
    """A Bayesian network of regressions is read through their tables, by bins."""
    return flat.by_value and not flat.is_bayesian


def _by_long_chains(
    flat: FlatNetwork,
    given: Given,
    together: list[int] | None,
    sweeps: int,
    rng: np.random.Generator,
) -> Answer:
    chains = _chains(flat, given, _start(flat, given, _count(flat), rng), rng)
    wanted, half = together or list(range(given.count)), max(sweeps // 2, 1)
    moving = [i for i in wanted if not given.is_fixed[i]]
    # A set or a range refuses some draws, so its forecasts are not its distribution.
    readings = {i: chained.chances for i in moving if i not in given.shares}
    chains.burn_in(cold=not flat.origin)
    early, late = chains.average(readings, half), chains.average(readings, half)
    states = Rows.of_values(flat.variables, chains.values).states
    found = {}
    for i in wanted:
        each = late[i] if i in late else np.eye(flat.sizes[i])[states[:, i]]
        found[i] = _averaged(chains, i, each, "gibbs")
        moves = each - early.get(i, each)
        allowed = np.maximum(_DRIFT * moves.std(axis=0) / np.sqrt(len(each)), _NOTICEABLE)
        found[i].converged[:] = (abs(moves.mean(axis=0)) <= allowed).all()
    answer = Answer.joined(list(found.values()))._replace(sweeps=2 * half)
    if not answer.converged.all():
        warn(
            f"The Gibbs chains still drift after {answer.sweeps:,} sweeps, so the result and its "
            "standard error may be wrong. More evidence or more sweeps may help."
        )
    if not together or len(together) == 1:
        return answer
    chances = tallies(states.T, flat.sizes, together) / len(states)
    rows = np.full(len(chances), 1 / (1 / len(states) + 1 / np.median(answer.rows)))
    converged = np.full(len(chances), answer.converged.all())
    return Answer.like_a_count(chances, rows, "gibbs")._replace(
        converged=converged, sweeps=2 * half
    )


def _averaged(chains: Chains, i: int, each: np.ndarray, method: str) -> Answer:
    """From each chain's (chains, states) chances."""
    chances, errors = each.mean(axis=0), each.std(axis=0) / np.sqrt(len(each))
    found = Answer.sampled(chances, errors, np.ones(len(chances), dtype=bool), 0, method)
    if model := chains.flat.held[i].regression:
        support = model.support(chains.values[:_SUPPORT_ROWS, chains.flat.parents[i]], chances)
        found = found._replace(rows=1 / (1 / found.rows + 1 / (_CAUTION * support)))
    return found


def _count(flat: FlatNetwork) -> int:
    return int(np.clip(_CHAIN_CELLS // len(flat.sizes), *_CHAINS))


def _start(flat: FlatNetwork, given: Given, count: int, rng: np.random.Generator) -> Rows:
    """Rows that agree with the evidence: the table's, or without one, any."""
    if flat.origin:
        return _by_components(flat, given, count, True, rng)
    rows = Rows.of_states(rng.integers(flat.sizes, size=(count, given.count)))
    for i, shares in given.shares.items():
        rows.states[:, i] = rng.choice(len(shares), count, p=shares / shares.sum())
        if span := given.spans.get(i):
            ends = np.nextafter(span[:2], span[1::-1])
            rows.values[:, i] = flat.variables[i].levels[rows.states[:, i]].clip(*ends)
    return rows


def _by_components(
    flat: FlatNetwork, given: Given, count: int, numbers: bool, rng: np.random.Generator
) -> Rows:
    """From the table's distribution, with each component drawn apart from the others."""
    informed, plain = set(flat.components[list(given.shares)]), None
    rows = Rows.of_states(np.empty((count, given.count), dtype=np.int16))
    for component in np.unique(flat.components):
        inside = flat.components == component
        if component in informed:
            found = from_table.draw(flat, given.only(inside), count, numbers, rng)
        else:
            found = plain = plain or from_table.draw(flat, Given(given.count), count, numbers, rng)
        order = rng.permutation(count)
        for whole, part in zip(rows, found, strict=True):
            whole[:, inside] = part[:, inside][order]
    rows.values[:, list(given.points)] = list(given.points.values())
    return rows


def _shares_to_sweep(flat: FlatNetwork, given: Given) -> np.ndarray:
    """Of each variable's cells in a sample. Regressions from few rows disagree, and lead a chain
    away from the table, so those matter only as far as they hold what it cannot."""
    shares, is_fixed = np.ones(given.count), given.is_fixed[None]
    for i, model in enumerate(cpd.regression for cpd in flat.held):
        if model and not (model.has_jumps or model.bounds or is_direct(flat, i, is_fixed)[0]):
            shares[i] = max(model.rows**2 / (model.rows**2 + _FEW_ROWS**2), model.shape_weight**2)
    return shares


def _chains(
    flat: FlatNetwork,
    given: Given,
    start: Rows,
    rng: np.random.Generator,
    shares: np.ndarray | float = 1.0,
) -> Chains:
    """In which such `shares` of the cells move. A variable given by its bin moves inside it."""
    values = start.levelled(flat.variables)
    values[:, list(given.points)] = list(given.points.values())
    is_binned = np.array([bool(variable.cuts) for variable in flat.variables])
    free = ~given.is_fixed | (is_binned & ~np.isin(range(given.count), list(given.points)))
    limits = {i: partial(given.allows, i, flat.variables[i]) for i in given.shares}
    return Chains(flat, values, free & (rng.random(values.shape) < shares), rng, limits)


def _swept(
    flat: FlatNetwork,
    given: Given,
    rows: Rows,
    shares: np.ndarray,
    rng: np.random.Generator,
    *,
    cold: bool = False,
) -> Rows:
    values = np.empty(rows.values.shape)
    for block in blocks(np.arange(len(values)), 4 * flat.sizes.sum()):
        chains = _chains(flat, given, rows.take(block), rng, shares)
        chains.burn_in(cold=cold)
        values[block] = chains.values
    return Rows.of_values(flat.variables, values)
