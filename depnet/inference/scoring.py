"""Judge a table's cells by the CPDs: to score a network, to find odd cells, and to recommend."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd

from depnet.arrays.indicators import starts_of
from depnet.arrays.statistics import MISSING
from depnet.checks import whole_number
from depnet.data.labels import find_variable, generator, listed
from depnet.data.variables import TableLike, as_frame, label_index
from depnet.gaussian import one_blas_thread
from depnet.inference import chained
from depnet.inference.chained import Chains
from depnet.inference.evidence import read_evidence
from depnet.inference.from_cpds import StatePredictor
from depnet.inference.predictor import Predictor
from depnet.network.flat_network import Evidence, FlatNetwork
from depnet.network.rows import Rows
from depnet.regression.forecasts import LEAST_TAIL, Forecast, StateForecast
from depnet.sampling.chains import blocks

_FAR_OUT = 0.1  # the weight of a value's tail, beside its odds of being a stray
_FILLINGS = 4  # of a row's gaps, to average a CPD over


def pseudo_log_likelihood(network: nx.DiGraph, table: TableLike, seed: int | None) -> float:
    flat, frame = FlatNetwork(network), as_frame(table)
    if not len(frame):
        raise ValueError("the table has no rows to score.")
    return score(flat, flat.rows(frame, flat.columns_in(frame)), generator(seed))[0]


def score(flat: FlatNetwork, rows: Rows, rng: np.random.Generator) -> tuple[float, float]:
    """The pseudo-log-likelihood per row, and the share of known cells predicted right.

    A missing parent is averaged over with the cell itself hidden, so that it cannot leak back.
    """
    gaps, total, right, cells = np.asfortranarray(rows.states == MISSING), 0.0, 0, 0
    hiding = _Hiding(flat, rows, rng)
    for i in np.flatnonzero(flat.sizes > 1).tolist():
        chances, known = np.zeros((len(gaps), flat.sizes[i])), ~gaps[:, i]
        is_open = gaps[:, flat.parents[i]].any(axis=1)
        with one_blas_thread():
            for block in blocks(np.flatnonzero(known & ~is_open), 50 * flat.sizes[i]):
                chances[block] = flat.read(i, rows.take(block), chained.chances)
            for block in blocks(np.flatnonzero(known & is_open), _FILLINGS * flat.sizes.sum()):
                chances[block] = hiding.chances(i, block)
        chances, truth = chances[known], rows.states[known, i]
        with np.errstate(divide="ignore"):
            total += np.log(chances[np.arange(len(truth)), truth]).sum()
        right, cells = right + (chances.argmax(axis=1) == truth).sum(), cells + len(truth)
    return float(total / len(gaps)), float(right / cells) if cells else 1.0


class _Hiding:
    """Predicts a known cell as if it were a gap, by the CPDs alone."""

    def __init__(self, flat: FlatNetwork, rows: Rows, rng: np.random.Generator) -> None:
        self._flat, self._rows, self._rng = flat, rows, rng
        self._by_states = cache(lambda: StatePredictor(flat.cpds, rng))

    def chances(self, i: int, at: np.ndarray) -> np.ndarray:
        flat, starts = self._flat, starts_of(self._flat.sizes)
        hidden = self._rows.take(at).only(np.arange(len(flat.sizes)) != i)
        if not flat.by_value:
            return self._by_states().predict(hidden.states)[0][:, starts[i] : starts[i + 1]]
        if flat.is_bayesian:
            return Predictor(flat, self._rng).expect(hidden, [i])[i]
        chains = Chains.scattered(flat, hidden, _FILLINGS, self._rng)
        chains.burn_in()
        chains.sweep()
        each = flat.forecast(i, chains.values[:, flat.parents[i]]).chances()
        return each.reshape(len(at), _FILLINGS, -1).mean(axis=1)


def surprise(network: nx.DiGraph, table: TableLike, seed: int | None) -> pd.DataFrame:
    flat, frame, rng = FlatNetwork(network), as_frame(table), generator(seed)
    columns = flat.columns_in(frame, all_needed=False)
    rows = flat.rows(frame, columns, warns=False)
    odds = np.full(rows.states.shape, np.nan)
    with one_blas_thread():
        for block in blocks(np.arange(len(frame)), 4 * flat.sizes.sum()):
            odds[block] = _odds(flat, rows.take(block), list(columns), rng)
    found = pd.DataFrame(np.nan, frame.index, frame.columns)
    for i, column in columns.items():
        is_unseen = frame[column].notna().to_numpy() & (rows.states[:, i] == MISSING)
        found[column] = np.log1p(np.where(is_unseen, np.inf, odds[:, i]).clip(0, 1 / LEAST_TAIL))
    return found


def _odds(flat: FlatNetwork, rows: Rows, wanted: list[int], rng: np.random.Generator) -> np.ndarray:
    """The odds against each known cell: as a stray from another row, or as a value far out.

    They are a harmonic mean over a few fillings of the row's gaps, so one that fits clears it.
    """
    starts = starts_of(flat.sizes)
    marginals = flat.joint.states.marginals if flat.origin else 1 / flat.sizes.repeat(flat.sizes)
    is_known, predictor = rows.states != MISSING, Predictor(flat, rng)
    cases = np.arange(len(is_known)).repeat(np.where(is_known.all(axis=1), 1, _FILLINGS))
    values, found = predictor.draw(rows.take(cases)), np.full(is_known.shape, np.nan)
    for i in wanted:
        own = cases[at := np.flatnonzero(is_known[cases, i])]
        forecast: Forecast
        if flat.has_full_conditional[i]:
            forecast = flat.forecast(i, values[np.ix_(at, flat.parents[i])])
        else:
            hidden = rows.take(own).only(np.arange(len(flat.sizes)) != i)
            forecast = StateForecast(flat.variables[i], predictor.expect(hidden, [i])[i])
        odds = forecast.odds(values[at, i], marginals[starts[i] : starts[i + 1]])
        odds += _FAR_OUT / np.maximum(forecast.tail(values[at, i]), LEAST_TAIL)
        found[is_known[:, i], i] = 1 / pd.Series(1 / odds).groupby(own).mean()
    return found


def recommend(
    network: nx.DiGraph, items: Iterable[Hashable] | Evidence, top: int | None
) -> pd.Series:
    flat = FlatNetwork(network)
    sizes = flat.sizes
    if not isinstance(items, Mapping | pd.Series):
        had = items if isinstance(items, Iterable) and not isinstance(items, str) else [items]
        names = [find_variable(item, network) for item in had]
        states = {name: flat.variables[flat.numbers[name]].states for name in names}
        items = {name: own[-1] for name, own in states.items() if len(own) <= 2}
    rows = read_evidence(flat, items).rows
    row = rows.states[0]
    if others := [flat.variables[i].name for i in np.flatnonzero((sizes > 2) & (row == MISSING))]:
        raise ValueError(
            f"an item has two states, but {listed(others, 8)} have more; pass the user's row as a "
            "dict that gives their states."
        )
    row[:] = np.maximum(row, 0)
    offered = np.flatnonzero((sizes == 2) & (row == 0)).tolist()
    scores = pd.Series(
        [flat.read(i, rows, chained.chances)[0, 1] for i in offered],
        label_index([flat.variables[i].name for i in offered]),
        dtype=float,
        name="probability",
    ).sort_values(ascending=False, kind="stable")
    return scores if top is None else scores.head(whole_number("top", top))
