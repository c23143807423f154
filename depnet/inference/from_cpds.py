"""Answers from a network's CPDs alone: exact where they form a Bayesian network, else by Gibbs."""

import numpy as np

from depnet.arrays.cpds import PRODUCT, Conditionals, probabilities
from depnet.arrays.indicators import starts_of
from depnet.arrays.statistics import MISSING
from depnet.data.labels import listed
from depnet.inference.answers import Answer, tallies
from depnet.inference.elimination import Elimination
from depnet.inference.evidence import Given
from depnet.joint.junction import Posterior, known_states, normalised
from depnet.joint.particles import resampled
from depnet.network.flat_network import FlatNetwork, warn
from depnet.sampling import chains
from depnet.sampling.forward import blanket_gibbs, is_acyclic, logic_sample
from depnet.sampling.gibbs import gibbs

_SAMPLE_CHAINS = 1024
_COUNTED_DRAWS = 50_000  # for what chains cannot average: a joint table, or a set as evidence
_SPARE = 10  # rows drawn for each one wanted, when a set or a range rejects some
# For each row with gaps. Few variables are free in one, so short chains are enough.
_ROW_CHAINS, _BURN_IN, _SWEEPS = 4, 8, 12
_EXACT_CELLS = 100_000  # for each row


def estimate(
    flat: FlatNetwork,
    given: Given,
    together: list[int] | None,
    exact: bool,
    sweeps: int | None,
    rng: np.random.Generator,
) -> Answer:
    """For the joint table of those `together`, or with None, for every state."""
    sizes, row = flat.sizes, given.row
    if exact and (plan := Elimination.of(flat.cpds)):
        chances = _exactly(flat, plan, given, together)
        return Answer.sampled(
            chances, np.zeros_like(chances), np.ones(len(chances), bool), 0, "exact"
        )
    if (together and len(together) > 1) or (row[list(given.shares)] == MISSING).any():
        states, weights, pilot = _gibbs_rows(flat, given, _COUNTED_DRAWS, sweeps, rng)
        chances = tallies(states.T, sizes, together, weights / weights.sum()).clip(0, 1)
        draws = weights.sum() ** 2 / (weights @ weights) / 2  # a chain's draws are not quite apart
        errors = np.sqrt((chances * (1 - chances) + 1 / draws) / draws)
        converged = np.full(len(chances), not pilot.unsettled.any())
        return Answer.sampled(chances, errors, converged, pilot.sweeps, "gibbs")
    wanted = together or list(range(len(sizes)))
    found = _run_chains(flat, row, _upstream(flat, row, wanted), wanted, sweeps, rng)
    known = np.flatnonzero(row != MISSING)
    found.chances[starts_of(sizes)[known] + row[known]] = 1.0
    found.errors[np.repeat(row != MISSING, sizes)] = 0.0
    converged = np.repeat(~found.unsettled & ~(bool(together) & found.unsettled.any()), sizes)
    own = np.isin(np.arange(len(sizes)), wanted).repeat(sizes)
    return Answer.sampled(
        found.chances[own], found.errors[own], converged[own], found.sweeps, "gibbs"
    )


def draw(
    flat: FlatNetwork, given: Given, count: int, exact: bool, rng: np.random.Generator
) -> np.ndarray:
    """(count, variables)."""
    if exact and not given.shares and is_acyclic(flat.cpds.structure):
        return logic_sample(flat.cpds, count, rng)
    if exact and (plan := Elimination.of(flat.cpds)):
        zeros = np.zeros(count, dtype=int)
        return _possible(flat, plan, given).draw(zeros, zeros, rng)
    if (given.row[list(given.shares)] != MISSING).all():
        return _gibbs_rows(flat, given, count, None, rng)[0]
    states, weights, _ = _gibbs_rows(flat, given, max(_SPARE * count, _COUNTED_DRAWS), None, rng)
    return states[resampled(weights, count, rng)]


class StatePredictor:
    """The distributions of missing cells: exact if that is cheap, or else by Gibbs sampling."""

    def __init__(self, cpds: Conditionals, rng: np.random.Generator) -> None:
        self.cpds, self.rng, self._plan = cpds, rng, Elimination.of(cpds, _EXACT_CELLS)

    def predict(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every cell's distribution as (rows, states of all variables), and a draw of each row."""
        cells = self._plan.junction.cells if self._plan else _ROW_CHAINS * self.cpds.sizes.sum()
        parts = [self._predict(rows[at]) for at in chains.blocks(np.arange(len(rows)), cells)]
        return np.vstack([own for own, _ in parts]), np.vstack([drawn for _, drawn in parts])

    def _predict(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self._plan:
            return self._by_gibbs(rows)
        anything = {0: np.ones((self.cpds.sizes[0], len(rows)))}
        posterior = self._plan.given(anything | known_states(rows, self.cpds.sizes))
        chances = posterior.chances(np.ones((len(rows), 1)))
        drawn = posterior.draw(np.arange(len(rows)), np.zeros(len(rows), dtype=int), self.rng)
        # A row that cannot occur gets the nearest that can.
        if (odd := np.isneginf(posterior.log_mass[:, 0])).any():
            chances[odd], drawn[odd] = self._by_gibbs(rows[odd])
        return chances, drawn

    def _by_gibbs(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        repeated = np.repeat(rows.astype(np.int16), _ROW_CHAINS, axis=0)
        free = repeated == MISSING
        states = chains.scatter(self.cpds, repeated, free, self.rng)
        chains.advance(self.cpds, states, free, _BURN_IN, self.rng)
        chances = chains.advance(self.cpds, states, free, _SWEEPS, self.rng)
        return chances.reshape(len(rows), _ROW_CHAINS, -1).mean(axis=1), states[::_ROW_CHAINS]


def _possible(flat: FlatNetwork, plan: Elimination, given: Given) -> Posterior:
    posterior = plan.given(given.weights)
    if np.isneginf(posterior.log_mass).all():
        names = [flat.variables[i].name for i in sorted(given.shares)]
        raise ValueError(f"the evidence on {listed(names)} is impossible in this network.")
    return posterior


def _exactly(
    flat: FlatNetwork, plan: Elimination, given: Given, together: list[int] | None
) -> np.ndarray:
    posterior, starts = _possible(flat, plan, given), starts_of(flat.sizes)
    if together is None:
        return posterior.chances(np.ones((1, 1)))[0]
    *firsts, last = together
    if not firsts:
        return posterior.chances(np.ones((1, 1)))[0, starts[last] : starts[last + 1]]
    evidence, count = given.in_every_case(firsts, flat.sizes)
    parts, logs = [], []
    for block in chains.blocks(np.arange(count), plan.junction.cells):
        posterior = plan.given({i: own[:, block] for i, own in evidence.items()})
        parts.append(
            posterior.chances(np.ones((len(block), 1)))[:, starts[last] : starts[last + 1]]
        )
        logs.append(posterior.log_mass[:, 0])
    return (normalised(np.concatenate(logs))[0][:, None] * np.vstack(parts)).ravel()


def _gibbs_rows(
    flat: FlatNetwork, given: Given, count: int, sweeps: int | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, chains.Estimate]:
    """(count, variables), each row's weight under sets and ranges, and the pilot run that told
    how far apart a chain's draws must be."""
    cpds, row = flat.cpds, given.row
    free = row == MISSING
    pilot = _run_chains(flat, row, free, [], sweeps, rng)
    memory = pilot.disagreement.max() * pilot.sweeps  # sweeps per independent draw
    lanes = int(np.clip(count, 1, _SAMPLE_CHAINS))
    drawn = (blanket_gibbs if is_acyclic(cpds.structure) else gibbs)(
        cpds,
        chains.scatter(cpds, row, np.tile(free, (lanes, 1)), rng),
        np.flatnonzero(free),
        rng,
        burn_in=int(np.clip(10 * memory, 50, 1000)),
        latency=int(np.clip(2 * memory, 2, 100)),
        draws=max(-(-count // lanes), 1),
    )
    states, weights = drawn.swapaxes(0, 1).reshape(-1, len(row))[:count], np.ones(count)
    for i, shares in given.shares.items():
        weights *= shares[states[:, i]] / shares.max()
    if count and not weights.any():
        raise ValueError(f"the evidence looks impossible: none of {count:,} draws agreed with it.")
    return states, weights, pilot


def _upstream(flat: FlatNetwork, row: np.ndarray, wanted: list[int]) -> np.ndarray:
    """The unknown variables that can influence the wanted ones; no other needs sampling."""
    if is_acyclic(flat.cpds.structure) or (flat.cpds.forms == PRODUCT).any():
        # In a Bayesian network children have a say too, and evidence anywhere may be impossible.
        return row == MISSING
    free, waiting = np.zeros(len(row), dtype=bool), list(wanted)
    while waiting:
        i = waiting.pop()
        if row[i] == MISSING and not free[i]:
            free[i] = True
            waiting.extend(flat.cpds.structure.parents_of(i))
    return free


def _run_chains(
    flat: FlatNetwork,
    row: np.ndarray,
    free: np.ndarray,
    wanted: list[int],
    sweeps: int | None,
    rng: np.random.Generator,
) -> chains.Estimate:
    cpds, names = flat.cpds, list(flat.numbers)
    found = chains.estimate(
        cpds, np.maximum(row, 0), free, rng, wanted=np.array(wanted, dtype=int), sweeps=sweeps
    )
    for i in np.flatnonzero(row != MISSING).tolist():
        is_sampled = (free | (row != MISSING))[cpds.structure.parents_of(i)].all()
        if is_sampled and not probabilities(cpds, i, found.states)[:, row[i]].any():
            raise ValueError(
                f"the evidence looks impossible: no state was found in which {names[i]!r} can be "
                f"{flat.variables[i].states[row[i]]!r}."
            )
    if found.unsettled.any():
        worst = np.argsort(-found.disagreement)[: found.unsettled.sum()]
        warn(
            f"The Gibbs chains disagree about {listed([names[i] for i in worst], 5)} after "
            f"{found.sweeps:,} sweeps, so the result and its standard error may be wrong. Nearly "
            "deterministic links trap a chain; more evidence or more sweeps may help."
        )
    return found
