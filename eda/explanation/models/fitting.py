"""Choose and fit a model at a bounded cost, however many points and variables there are."""

from __future__ import annotations

import numpy as np

from eda.explanation.models.basis import BAND_ENDS, Basis
from eda.explanation.models.expansion import Expansion
from eda.explanation.models.kernel import Gram
from eda.explanation.models.observations import Observations, spread_order
from eda.explanation.models.posterior import VariancePosterior
from eda.explanation.models.process import AveragedProcess
from eda.explanation.models.regression import MOST_FEATURES, TermSelection
from eda.explanation.models.variance import FittedObjective
from problems.spaces.base import SearchSpace

#: A process costs columns times points squared. These bound that, and the points, while its
#: variances are drawn and when it is conditioned on more points afterwards.
_DRAWING, _CONDITIONING = (3e6, 320), (1e7, 1000)
_MOST_PROCESS_COLUMNS = 128
_DRAWS, _DRAWS_CONDITIONED = 24, 4
#: For a regression: the most points, and the most points times features.
_MOST_POINTS, _MOST_CELLS = 10_000, 12_000_000
_LEFT_OUT, _MOST_LEFT_OUT = 5, 500  # one point in this many, up to this many
_NEARLY_EXACT = 0.999  # skill


def fit(space: SearchSpace, seen: Observations) -> FittedObjective:
    rng = np.random.default_rng(0)
    basis = _basis(space, seen)
    seen = seen.thinned(space, min(_MOST_POINTS, _MOST_CELLS // len(basis.owner)))
    has_process = len(basis) <= _MOST_PROCESS_COLUMNS
    if has_process and len(seen) <= _points(basis, *_DRAWING):
        return _process(basis, seen, rng)
    order = rng.permutation(len(seen))
    test, train = map(seen.__getitem__, np.split(order, [_count_left_out(len(seen))]))
    regression = _regression(basis, train, test)
    if not has_process or regression.skill > _NEARLY_EXACT:
        return regression
    process = _process(basis, train, rng)
    process.skill = _skill(test.values, process.predict(test.rows).mean)
    return process if process.skill > regression.skill else regression


def _count_left_out(count: int) -> int:
    return min(max(count // _LEFT_OUT, 2), _MOST_LEFT_OUT)


def _basis(space: SearchSpace, seen: Observations) -> Basis:
    """With very many columns, only those that go with the values, and only smooth curves."""
    columns = space.free
    if len(columns) > MOST_FEATURES:
        first = seen[np.arange(min(len(seen), _MOST_CELLS // space.n + 2))]
        places = space.to_unit(first.rows)[:, columns]
        places -= places.mean(axis=0)
        hints = np.abs(first.values @ places) / (np.linalg.norm(places, axis=0) + 1e-9)
        columns = np.sort(columns[np.argsort(-hints, kind="stable")[:MOST_FEATURES]])
    degree = MOST_FEATURES // max(1, space.is_ordered[columns].sum())
    return Basis(space, columns, int(np.clip(degree, BAND_ENDS[0], BAND_ENDS[-1])))


def _points(basis: Basis, work: float, most: int) -> int:
    return min(most, int(np.sqrt(work / len(basis))))


def _process(basis: Basis, seen: Observations, rng: np.random.Generator) -> AveragedProcess:
    few = _points(basis, *_DRAWING)
    if len(seen) > few:
        features = basis.features(seen.rows)[:, basis.joint] * basis.spectrum[basis.joint] ** 0.5
        seen = seen[spread_order(features, _points(basis, *_CONDITIONING))]
    gram = Gram(basis, seen[np.arange(min(few, len(seen)))])
    posterior = VariancePosterior(gram, rng)
    draws = posterior.draws(posterior.mode(), _DRAWS)[1::2]
    if len(seen) > few:
        gram, draws = Gram(basis, seen), draws[:: len(draws) // _DRAWS_CONDITIONED]
    return AveragedProcess(gram, draws)


def _regression(basis: Basis, train: Observations, test: Observations) -> Expansion:
    selection = TermSelection(basis, train)
    selection.select()
    mean, _, high = selection.expansion().predict(test.rows)
    selection.take(test)
    model = selection.expansion()
    model.skill = _skill(test.values, mean)
    model.widening = max(1.0, float(np.quantile(np.abs(test.values - mean) / (high - mean), 0.9)))
    return model


def _skill(values: np.ndarray, predicted: np.ndarray) -> float:
    return float(1 - np.mean((values - predicted) ** 2) / (np.var(values) or 1))
