"""Questions under evidence: one CPD, marginals, and samples."""

from collections.abc import Hashable
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from depnet.arrays.cpds import PRODUCT, probabilities
from depnet.arrays.statistics import MISSING
from depnet.checks import whole_number
from depnet.data.labels import find_variable, generator, listed
from depnet.data.variables import DiscreteVariable, label_index
from depnet.inference.elimination import Elimination, Posterior
from depnet.network.cpd import CPD
from depnet.network.flat_network import Evidence, FlatNetwork, evidence_codes, warn
from depnet.sampling.chains import Estimate, estimate, scatter, state_starts
from depnet.sampling.forward import blanket_gibbs, is_acyclic, logic_sample
from depnet.sampling.gibbs import gibbs

MAX_SAMPLE_CELLS = 500_000_000
_SAMPLE_CHAINS = 1024


class _Marginals(NamedTuple):
    chances: np.ndarray  # an entry per state of every variable
    errors: np.ndarray
    converged: np.ndarray  # an entry per variable
    sweeps: int


def conditional(network: nx.DiGraph, cpd: CPD, evidence: Evidence) -> pd.Series:
    name, codes = cpd.variable, evidence_codes(network, evidence)
    if absent := [parent for parent in cpd.parents if parent not in codes]:
        raise ValueError(
            f"the CPD of {name!r} needs a state for each parent, and has none for "
            f"{listed(absent)}. To average over them, use query."
        )
    chances = cpd.probabilities(np.array([[codes[parent] for parent in cpd.parents]]))[0]
    return pd.Series(chances, DiscreteVariable(name, cpd.states).index, name="probability")


def query(
    network: nx.DiGraph,
    variable: Hashable,
    evidence: Evidence,
    exact: bool,
    sweeps: int | None,
    seed: int | None,
) -> pd.Series:
    model = FlatNetwork(network)
    i = model.numbers[find_variable(variable, network)]
    found = _marginals(model, model.row(evidence), [i], exact, sweeps, seed)
    own = slice(*state_starts(model.cpds)[i : i + 2])
    answer = pd.Series(found.chances[own], model.variables[i].index, name="probability")
    answer.attrs = {
        "standard_error": found.errors[own].tolist(),
        "converged": bool(found.converged.all()),
        "sweeps": found.sweeps,
    }
    return answer


def marginals(
    network: nx.DiGraph, evidence: Evidence, exact: bool, sweeps: int | None, seed: int | None
) -> pd.DataFrame:
    model = FlatNetwork(network)
    found = _marginals(model, model.row(evidence), list(range(len(network))), exact, sweeps, seed)
    return pd.DataFrame(
        {
            "variable": label_index([v.name for v in model.variables for _ in v.states]),
            "state": label_index([state for v in model.variables for state in v.states]),
            "probability": found.chances,
            "standard_error": found.errors,
            "converged": np.repeat(found.converged, model.cpds.sizes),
        }
    )


def sample(network: nx.DiGraph, count: int, evidence: Evidence, seed: int | None) -> pd.DataFrame:
    model, count = FlatNetwork(network), whole_number("the number of rows", count, least=0)
    if count * len(network) > MAX_SAMPLE_CELLS:
        raise ValueError(f"a sample has at most {MAX_SAMPLE_CELLS:,} cells; draw it in parts.")
    row, rng = model.row(evidence), generator(seed)
    if is_acyclic(model.cpds.structure) and (row == MISSING).all():
        columns = logic_sample(model.cpds, count, rng).T
    elif posterior := _exact_posterior(model, row):
        columns = posterior.draw(np.zeros(count, dtype=int), rng).T
    else:
        columns = _gibbs_sample(model, row, count, rng)
    labelled = {i: v.index.take(columns[i]) for i, v in enumerate(model.variables)}
    return pd.DataFrame(labelled).set_axis(label_index(list(network)), axis=1)


def _exact_posterior(model: FlatNetwork, row: np.ndarray) -> Posterior | None:
    plan = Elimination.of(model.cpds)
    posterior = plan.given(row[None]) if plan else None
    if posterior and not posterior.possible[0]:
        given = [v.name for v, code in zip(model.variables, row, strict=True) if code != MISSING]
        raise ValueError(f"the evidence on {listed(given)} is impossible in this network.")
    return posterior


def _gibbs_sample(
    model: FlatNetwork, row: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """(variables, count). A pilot run tells how far apart a chain's draws must be."""
    cpds, free = model.cpds, row == MISSING
    pilot = _estimate(model, row, free, [], None, rng)
    memory = pilot.disagreement.max() * pilot.sweeps  # sweeps per independent draw
    chains = int(np.clip(count, 1, _SAMPLE_CHAINS))
    drawn = (blanket_gibbs if is_acyclic(cpds.structure) else gibbs)(
        cpds,
        scatter(cpds, row, np.tile(free, (chains, 1)), rng),
        np.flatnonzero(free),
        rng,
        burn_in=int(np.clip(10 * memory, 50, 1000)),
        latency=int(np.clip(2 * memory, 2, 100)),
        draws=max(-(-count // chains), 1),
    )
    return drawn.transpose(2, 1, 0).reshape(len(row), -1)[:, :count]


def _marginals(
    model: FlatNetwork,
    row: np.ndarray,
    wanted: list[int],
    exact: bool,
    sweeps: int | None,
    seed: int | None,
) -> _Marginals:
    sweeps = None if sweeps is None else whole_number("sweeps", sweeps)
    if exact and (posterior := _exact_posterior(model, row)):
        chances = posterior.chances()[0]
        return _Marginals(chances, np.zeros_like(chances), np.ones(len(row), dtype=bool), 0)
    free, rng = _upstream(model, row, wanted), generator(seed)
    found = _estimate(model, row, free, wanted, sweeps, rng)
    given = np.flatnonzero(row != MISSING)
    found.chances[state_starts(model.cpds)[given] + row[given]] = 1.0
    found.errors[np.repeat(row != MISSING, model.cpds.sizes)] = 0.0
    return _Marginals(found.chances, found.errors, ~found.unsettled, found.sweeps)


def _upstream(model: FlatNetwork, row: np.ndarray, wanted: list[int]) -> np.ndarray:
    """The unknown variables that can influence the wanted ones; no other needs sampling."""
    if is_acyclic(model.cpds.structure) or (model.cpds.forms == PRODUCT).any():
        # In a Bayesian network children have a say too, and evidence anywhere may be impossible.
        return row == MISSING
    free, waiting = np.zeros(len(row), dtype=bool), list(wanted)
    while waiting:
        i = waiting.pop()
        if row[i] == MISSING and not free[i]:
            free[i] = True
            waiting.extend(model.cpds.structure.parents_of(i))
    return free


def _estimate(
    model: FlatNetwork,
    row: np.ndarray,
    free: np.ndarray,
    wanted: list[int],
    sweeps: int | None,
    rng: np.random.Generator,
) -> Estimate:
    cpds, names = model.cpds, list(model.numbers)
    found = estimate(
        cpds, np.maximum(row, 0), free, rng, wanted=np.array(wanted, dtype=int), sweeps=sweeps
    )
    for i in np.flatnonzero(row != MISSING).tolist():
        is_sampled = (free | (row != MISSING))[cpds.structure.parents_of(i)].all()
        if is_sampled and not probabilities(cpds, i, found.states)[:, row[i]].any():
            raise ValueError(
                f"the evidence looks impossible: no state was found in which {names[i]!r} can be "
                f"{model.variables[i].states[row[i]]!r}."
            )
    if found.unsettled.any():
        worst = np.argsort(-found.disagreement)[: found.unsettled.sum()]
        warn(
            f"The Gibbs chains disagree about {listed([names[i] for i in worst], 5)} after "
            f"{found.sweeps:,} sweeps, so the result and its standard error may be wrong. Nearly "
            "deterministic links trap a chain; more evidence or more sweeps may help."
        )
    return found
