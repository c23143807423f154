"""Choose the scale and the model, and fit it at a bounded cost, however large the run."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from eda.explanation.models.decomposition import Model
from eda.explanation.models.evaluations import Evaluations, spread_order
from eda.explanation.models.expansion import Expansion
from eda.explanation.models.process import AveragedProcess, observations
from eda.explanation.models.regression import MOST_FEATURES, TermSelection
from eda.explanation.models.validation import validated
from eda.surrogate.anova import sampling
from eda.surrogate.anova.basis import BAND_ENDS, OrthonormalBasis
from eda.surrogate.anova.kernel import Anova
from eda.surrogate.transforms import Scale, learn_scale
from problems.spaces.base import SearchSpace
from problems.spaces.types import Rows

#: A process costs columns times points squared. These bound that, and the points, while its
#: hyperparameters are drawn and when it is conditioned on more points afterwards.
_DRAWING, _CONDITIONING = (3e6, 320), (6e6, 800)
_MOST_PROCESS_COLUMNS = 128
#: Steps of the chain: as many as this much work allows, within these bounds.
_CHAIN_WORK, _STEPS = 1.6e7, (24, 48)
_DRAWS, _DRAWS_WORK = 16, 1.2e7  # the most that are kept; as many as this much work allows
#: For a regression: the most points, and the most points times features.
_MOST_POINTS, _MOST_TRAINING = 10_000, 12_000_000
_LEFT_OUT, _MOST_LEFT_OUT = 5, 1000  # one point in this many, up to this many
_GOOD, _NEARLY_EXACT = 0.8, 0.999  # skills
_ODDS_ON_LINEAR = 20.0
#: The points by which a process, or at least a regression, judges a scale.
_FOR_SCALE = 120, 1000


def fit(space: SearchSpace, rows: Rows, values: np.ndarray) -> tuple[Evaluations, Model]:
    """A model, and the evaluations on its scale.

    The evidence for a logarithm may rest on small values that are only noise about 0, so the
    logarithm must also be explained well, or no worse than the values themselves.
    """
    seen = Evaluations.of(rows, values)
    sizes = seen.scale.sign * values
    is_wide = 0 < sizes.min() < sizes.max() / 2
    if not is_wide or (scale := _likelier_scale(space, seen)).name == "linear":
        return seen, _fit(space, seen)
    logarithms = Evaluations.of(rows, values, scale)
    log = _fit(space, logarithms)
    if log.skill > _GOOD or log.skill > (linear := _fit(space, seen)).skill:
        return logarithms, log
    return seen, linear


def _likelier_scale(space: SearchSpace, seen: Evaluations) -> Scale:
    basis = _basis(space, seen)
    seen = seen.thinned(space, max(_FOR_SCALE[1], 2 * len(basis.owner)))
    if is_small := _suits_a_process(basis, seen):
        seen = _spread(basis, seen, _FOR_SCALE[0])

    def log_evidence(targets: np.ndarray) -> float:
        if not is_small:
            return TermSelection(basis, replace(seen, values=targets)).select().log_evidence
        data = observations(basis, replace(seen, values=targets, scatter=0.0))
        kernel, theta = sampling.mode(Anova(basis), data, np.random.default_rng(0))
        return sampling.process_of(kernel).log_posterior(theta, data)[0]

    return learn_scale(seen.means, log_evidence, _ODDS_ON_LINEAR)


def _fit(space: SearchSpace, seen: Evaluations) -> Model:
    """A process for few points, a regression for many columns, and otherwise the better of both."""
    rng = np.random.default_rng(0)
    basis = _basis(space, seen)
    seen = seen.thinned(space, min(_MOST_POINTS, _MOST_TRAINING // len(basis.owner)))
    if _suits_a_process(basis, seen):
        return _process(basis, seen, rng)
    left_out = min(max(len(seen) // _LEFT_OUT, 2), _MOST_LEFT_OUT)
    order = rng.permutation(len(seen))
    order = order[np.argsort(~seen.is_stray[order], kind="stable")]  # any model can bend to those
    test, train = map(seen.__getitem__, np.split(order, [left_out]))
    regression = _regression(basis, train, test)
    if len(basis) > _MOST_PROCESS_COLUMNS or regression.skill > _NEARLY_EXACT:
        return regression
    process = _process(basis, train, rng)
    process.skill, _ = _validated(process, test)
    return process if process.skill > regression.skill else regression


def _basis(space: SearchSpace, seen: Evaluations) -> OrthonormalBasis:
    """With very many columns, only those that go with the values, and only smooth curves."""
    columns = space.free
    if len(columns) > MOST_FEATURES:
        first = seen[np.arange(min(len(seen), _MOST_TRAINING // space.n + 2))]
        places = space.to_unit(first.rows)[:, columns]
        places -= places.mean(axis=0)
        hints = np.abs(first.values @ places) / (np.linalg.norm(places, axis=0) + 1e-9)
        columns = np.sort(columns[np.argsort(-hints, kind="stable")[:MOST_FEATURES]])
    degree = MOST_FEATURES // max(1, space.is_ordered[columns].sum())
    return OrthonormalBasis(space, columns, int(np.clip(degree, BAND_ENDS[0], BAND_ENDS[-1])))


def _suits_a_process(basis: OrthonormalBasis, seen: Evaluations) -> bool:
    return len(basis) <= _MOST_PROCESS_COLUMNS and len(seen) <= _points(basis, *_DRAWING)


def _points(basis: OrthonormalBasis, work: float, most: int) -> int:
    return min(most, int(np.sqrt(work / len(basis))))


def _spread(basis: OrthonormalBasis, seen: Evaluations, count: int) -> Evaluations:
    features = basis.features(seen.rows)[:, basis.joint] * basis.spectrum[basis.joint] ** 0.5
    return seen[spread_order(features, count)]


def _process(
    basis: OrthonormalBasis, seen: Evaluations, rng: np.random.Generator
) -> AveragedProcess:
    few = _points(basis, *_DRAWING)
    if len(seen) > few:
        seen = _spread(basis, seen, _points(basis, *_CONDITIONING))
    data = observations(basis, seen[np.arange(min(few, len(seen)))])
    count = len(data.targets)
    steps = int(np.clip(_CHAIN_WORK / count**2 / (len(basis) + count / 15), *_STEPS))
    chain = sampling.draws(Anova(basis), data, steps, rng)
    kept = int(np.clip(_DRAWS_WORK / len(seen) ** 2 / len(basis), 3, min(_DRAWS, steps // 2)))
    return AveragedProcess(seen, chain[:: -(steps // kept)][:kept])


def _regression(basis: OrthonormalBasis, train: Evaluations, test: Evaluations) -> Expansion:
    selection = TermSelection(basis, train).select()
    before = selection.expansion()
    selection.take(test)
    model = selection.expansion(test.values - before.predict(test.rows)[0])
    model.skill, model.widening = _validated(before, test)
    return model


def _validated(model: Model, test: Evaluations) -> tuple[float, float]:
    mean, variance = model.predict(test.rows)
    return validated(model.basis, test, test.values - mean, variance + model.residual)
