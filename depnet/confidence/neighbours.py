"""Each column's neighbours, by stepwise selection, and what they say of each link to it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from depnet.confidence.columns import Columns, Part
from depnet.confidence.features import EXPLAINED, Features
from depnet.confidence.regression import Regression
from depnet.confidence.strata import Strata

Model: TypeAlias = Regression | Strata

_MOST_NEIGHBOURS = 24
_MOST_COUNTED = 24  # the columns that a table of counts tries
#: A log Bayes factor up to this makes no link likely, and so is not checked.
FAINT = 1.0


class Finding(NamedTuple):
    """What the neighbours of one end say of a link, in log Bayes factors."""

    child: int
    other: int
    evidence: float  # over having no link
    lead: float  # over the best column that could stand in for `other`


class _Fit(NamedTuple):
    model: type[Model]
    neighbours: list[int]
    evidence: np.ndarray  # (1 + neighbours, columns): given them all, then without each in turn
    is_exact: bool = False  # whether the neighbours determine the column


def findings(
    columns: Columns, parts: Sequence[Part], suspects: Mapping[int, list[int]]
) -> Iterator[Finding]:
    """`suspects` has neighbours to start from, for columns that no single other may predict."""

    @lru_cache(1)
    def models_of(at: int) -> dict[type[Model], Model]:
        features = Features(own := columns.take(parts[at].columns))
        return {Regression: Regression(features), Strata: Strata(own, features)}

    fits, neighbours = dict[int, _Fit](), dict[int, set[int]]()
    for at, (children, names) in enumerate(parts):
        for child in children:
            start = [names.index(i) for i in suspects.get(child, [])]
            fits[child] = _better_fit(models_of(at), names.index(child), start, len(columns.codes))
            neighbours[child] = {names[i] for i in fits[child].neighbours}

    for at, (children, names) in enumerate(parts):
        for child in children:
            models, end = models_of(at), names.index(child)
            rows = models[Regression].features.rows[end].clip(1e-9)
            for place, given, evidence, lead in _links(fits[child], rows, len(columns.codes)):
                other = names[place]
                if evidence > FAINT:
                    evidence = models[fits[child].model].checked(end, given, place)
                # A model that fits one end badly takes in columns that only make up for that. So
                # the other end's model must show the link too, given the neighbours they share.
                shared = [i for i in given if names[i] in neighbours.get(other, ())]
                if evidence > FAINT and shared and child not in neighbours[other]:
                    back = models[fits[other].model].evidence(place, shared, np.array([end]))
                    evidence = min(evidence, back.item())
                yield Finding(child, other, evidence, lead)


def _log_odds(neighbours: int, count: int) -> float:
    """The prior of one more neighbour, which grows with those found (Scott and Berger 2010)."""
    return np.log(min((2 * neighbours + 1) / max(count - neighbours - 1, 1), 0.5))


def _links(
    fit: _Fit, rows: np.ndarray, count: int
) -> Iterator[tuple[int, list[int], float, float]]:
    """Each other column, at its best as one more neighbour or in the place of one: the neighbours
    that it is then tested beside, its evidence and its lead. `rows` has the child's with each."""
    _, neighbours, evidence, is_exact = fit
    prior = _log_odds(len(neighbours), count)
    own_worth = np.logaddexp(0, evidence[0] + prior)  # what a column gains beside the neighbours
    leads = np.full(evidence.shape, np.inf)
    for slot, gone in enumerate(neighbours, 1):
        # A column is no better for having fewer gaps.
        leads[slot] = evidence[slot] * rows[gone] / rows.clip(rows[gone]) - evidence[slot, gone]
        # Many sets may determine a column. They are all right, so none takes from the one found.
        leads[slot, gone] = np.inf if is_exact else np.delete(own_worth - leads[slot], gone).min()
    odds = np.minimum(evidence + prior, leads)
    for other, slot in enumerate(odds.argmax(axis=0).tolist()):
        if evidence[slot, other] > -np.inf:
            given = [i for at, i in enumerate(neighbours, 1) if at != slot]
            yield other, given, evidence[slot, other], leads[slot, other]


def _better_fit(
    models: Mapping[type[Model], Model], child: int, suspects: list[int], count: int
) -> _Fit:
    """The regression or the table of counts, by generalised cross-validation on the same rows."""
    features = models[Regression].features
    others = np.delete(np.arange(len(features.known)), child)
    regression = _stepwise(models[Regression], child, [], others, count)
    likeliest = others[np.argsort(-regression.evidence.max(axis=0)[others], kind="stable")]
    counted = np.union1d(likeliest[:_MOST_COUNTED], suspects).astype(int)
    best, least = regression, 1.0
    for start in [[], suspects] if suspects else [[]]:
        table = _stepwise(models[Strata], child, start, counted, count)
        rows = features.whole_rows(child, *table.neighbours)
        error, cells = models[Strata].error(child, table.neighbours, rows)
        rival, slopes = models[Regression].error(child, regression.neighbours, rows)
        used, known = features.weights[rows].sum(), features.rows[child, child]
        if cells >= used / 2:
            continue
        if error <= EXPLAINED * used:
            return table._replace(is_exact=True)
        ratio = error / (rival + 1e-9) * ((1 - slopes / known) / (1 - cells / used)) ** 2
        if ratio < least:
            best, least = table, ratio
    return best


def _stepwise(model: Model, child: int, start: list[int], others: np.ndarray, count: int) -> _Fit:
    """Add the best column while any helps, then drop the weakest that has become needless."""

    @cache
    def evidence(given: frozenset[int]) -> np.ndarray:
        found = np.full(len(model.features.known), -np.inf)
        if len(offered := np.array([i for i in others.tolist() if i not in given])):
            found[offered] = model.evidence(child, sorted(given), offered)
        return found

    def step(now: frozenset[int]) -> frozenset[int]:
        if len(now) < _MOST_NEIGHBOURS and evidence(now).max() + _log_odds(len(now), count) > 0:
            return now | {int(evidence(now).argmax())}
        worth, weakest = min(((evidence(now - {i})[i], i) for i in now), default=(np.inf, 0))
        return now - {weakest} if now and worth + _log_odds(len(now) - 1, count) <= 0 else now

    now, tried = frozenset(start), set[frozenset[int]]()
    while now not in tried and len(tried) < 3 * _MOST_NEIGHBOURS:
        tried.add(now)
        now = step(now)
    neighbours = sorted(now)
    slots = [now, *(now - {i} for i in neighbours)]
    return _Fit(type(model), neighbours, np.array([evidence(given) for given in slots]))
