"""Questions under evidence: one CPD, marginals by Gibbs sampling, and samples."""

from collections.abc import Hashable

import networkx as nx
import numpy as np
import pandas as pd

from depnet.chains import Estimate, estimate, is_acyclic, scatter, state_starts
from depnet.cpds import probabilities
from depnet.forward import blanket_gibbs, logic_sample
from depnet.gibbs import gibbs
from depnet.labels import find_variable, listed, whole_number
from depnet.model import Evidence, Model, evidence_codes, warn
from depnet.node_cpd import CPD
from depnet.statistics import MISSING
from depnet.variables import Variable, label_index

MAX_SAMPLE_CELLS = 500_000_000
_SAMPLE_CHAINS = 1024


def conditional(network: nx.DiGraph, cpd: CPD, evidence: Evidence) -> pd.Series:
    name, codes = cpd.variable, evidence_codes(network, evidence)
    if absent := [parent for parent in cpd.parents if parent not in codes]:
        raise ValueError(
            f"the CPD of {name!r} needs a state for each parent, and has none for "
            f"{listed(absent)}. To average over them, use query."
        )
    chances = cpd.probabilities(np.array([[codes[parent] for parent in cpd.parents]]))[0]
    return pd.Series(chances, Variable(name, cpd.states).index, name="probability")


def query(
    network: nx.DiGraph,
    variable: Hashable,
    evidence: Evidence,
    sweeps: int | None,
    seed: int | None,
) -> pd.Series:
    model = Model(network)
    i = model.numbers[find_variable(variable, network)]
    found = _marginals(model, model.row(evidence), [i], sweeps, np.random.default_rng(seed))
    own = slice(*state_starts(model.cpds)[i : i + 2])
    answer = pd.Series(found.chances[own], model.variables[i].index, name="probability")
    answer.attrs = {
        "standard_error": found.errors[own].tolist(),
        "converged": not found.unsettled.any(),
        "sweeps": found.sweeps,
    }
    return answer


def marginals(
    network: nx.DiGraph, evidence: Evidence, sweeps: int | None, seed: int | None
) -> pd.DataFrame:
    model = Model(network)
    everything = list(range(len(network)))
    found = _marginals(model, model.row(evidence), everything, sweeps, np.random.default_rng(seed))
    return pd.DataFrame(
        {
            "variable": label_index([v.name for v in model.variables for _ in v.states]),
            "state": label_index([state for v in model.variables for state in v.states]),
            "probability": found.chances,
            "standard_error": found.errors,
            "converged": np.repeat(~found.unsettled, model.cpds.sizes),
        }
    )


def sample(network: nx.DiGraph, count: int, evidence: Evidence, seed: int | None) -> pd.DataFrame:
    model, count = Model(network), whole_number("the number of rows", count, least=0)
    if count * len(network) > MAX_SAMPLE_CELLS:
        raise ValueError(f"a sample has at most {MAX_SAMPLE_CELLS:,} cells; draw it in parts.")
    row, rng = model.row(evidence), np.random.default_rng(seed)
    if is_acyclic(model.cpds.structure) and (row == MISSING).all():
        columns = logic_sample(model.cpds, count, rng).T
    else:
        columns = _gibbs_sample(model, row, count, rng)
    labelled = {i: v.index.take(columns[i]) for i, v in enumerate(model.variables)}
    return pd.DataFrame(labelled).set_axis(label_index(list(network)), axis=1)


def _gibbs_sample(
    model: Model, row: np.ndarray, count: int, rng: np.random.Generator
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
    model: Model, row: np.ndarray, wanted: list[int], sweeps: int | None, rng: np.random.Generator
) -> Estimate:
    sweeps = None if sweeps is None else whole_number("sweeps", sweeps)
    found = _estimate(model, row, _upstream(model, row, wanted), wanted, sweeps, rng)
    given = np.flatnonzero(row != MISSING)
    found.chances[state_starts(model.cpds)[given] + row[given]] = 1.0
    found.errors[np.repeat(row != MISSING, model.cpds.sizes)] = 0.0
    return found


def _upstream(model: Model, row: np.ndarray, wanted: list[int]) -> np.ndarray:
    """The unknown variables that can influence the wanted ones; no other needs sampling."""
    if is_acyclic(model.cpds.structure):  # children have a say as well
        return row == MISSING
    free, waiting = np.zeros(len(row), dtype=bool), list(wanted)
    while waiting:
        i = waiting.pop()
        if row[i] == MISSING and not free[i]:
            free[i] = True
            waiting.extend(model.cpds.structure.parents_of(i))
    return free


def _estimate(
    model: Model,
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
    for i in np.flatnonzero(row != MISSING):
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
