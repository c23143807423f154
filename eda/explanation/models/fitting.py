"""Choose and fit a model at a bounded cost, however many points and variables there are."""

from __future__ import annotations

import numpy as np

from eda.explanation.models.basis import BAND_ENDS, Basis
from eda.explanation.models.checking import Check, checked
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
#: Steps of the chain: as many as this much work allows, within these bounds.
_CHAIN_WORK, _STEPS = 1.6e7, (24, 72)
_DRAWS, _DRAWS_CONDITIONED = 24, 4  # the most that are kept
#: For a regression: the most points, and the most points times features.
_MOST_POINTS, _MOST_CELLS = 10_000, 12_000_000
_LEFT_OUT, _MOST_LEFT_OUT = 5, 1000  # one point in this many, up to this many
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
    process.skill = _check(process, test).skill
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
    count = len(gram.seen)
    steps = int(np.clip(_CHAIN_WORK / count**2 / (len(basis) + count / 15), *_STEPS))
    draws = posterior.draws(posterior.mode(), steps)[:: -max(2, steps // _DRAWS)]
    if len(seen) > few:
        gram, draws = Gram(basis, seen), draws[:: len(draws) // _DRAWS_CONDITIONED]
    return AveragedProcess(gram, draws)


def _regression(basis: Basis, train: Observations, test: Observations) -> Expansion:
    selection = TermSelection(basis, train)
    selection.select()
    before = selection.expansion()
    selection.take(test)
    model = selection.expansion(test.values - before.predict(test.rows).mean)
    model.skill, model.widening = _check(before, test)
    return model


def _check(model: FittedObjective, test: Observations) -> Check:
    mean, _, high = model.predict(test.rows)
    return checked(model.basis, test, test.values - mean, high - mean)
