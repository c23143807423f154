"""Fit one column's regression on its parents."""

from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from depnet.data.variables import LEAST_LABEL_ROWS
from depnet.gates.regression import growing, shapes
from depnet.gates.regression.additive import AdditiveFit, least_squares, logistic
from depnet.gates.regression.columns import Column, design
from depnet.gates.regression.growing import Grove, Outcomes
from depnet.gates.regression.rules import find_lookup
from depnet.gates.regression.spreading import class_edges, number_spread, state_spread
from depnet.regression.model import Regression
from depnet.regression.spreads import NumberSpread, StateSpread, extremeness, widened
from depnet.regression.terms import Term

_JUDGED_ROWS = 5000  # whose unseen predictions weigh the members and give the spread
_FOLDS = 12
_FOREST_ROWS = 30  # fewer get no forest
_FLOOR_ROWS = 0.1  # spread over the states, so that none is impossible
_RANK_PRIOR = 5  # rows of the mean in each label's, for the order in which a forest reads them
_SHAPE_OUTPUTS = 3  # thresholds of a number that its trees split for, beside its mean
_SHAPE_WEIGHT = 0.4  # of each, in the number's standard deviations


def fit_regression(
    child: Column, parents: list[Column], weights: np.ndarray, most_leaves: int
) -> Regression:
    """The parents have no gaps. Each tree has at most `most_leaves`."""
    fit = _fit_label if child.is_label or len(child.knots) < 2 else _fit_number
    parents = shapes.with_steps(child, shapes.with_level_tails(child, parents, weights), weights)
    return fit(child, parents, weights, most_leaves)


def _fit_label(
    child: Column, parents: list[Column], all_weights: np.ndarray, most_leaves: int
) -> Regression:
    variable, size = child.variable, len(child.variable.states)
    states = variable.states_of(child.values[child.known])
    counts = np.bincount(states, all_weights[child.known], size) + _FLOOR_ROWS / size
    if not child.is_label or len(child.common) < 2:
        terms = [_term(parent, np.zeros((len(parent.knots), size))) for parent in parents]
        return Regression(variable, counts.sum(), np.log(counts), terms, np.zeros(size))
    weights, outcomes, common = all_weights[child.rows], child.outcomes(), child.common
    inputs, owners, is_bend = design(parents, child.rows)
    linear = least_squares(inputs, owners, is_bend, outcomes, weights, _JUDGED_ROWS)
    fit = logistic(inputs, outcomes, weights, linear)
    placed = np.eye(size)[common]
    floor = np.where(placed.any(axis=0), _FLOOR_ROWS / size, counts) / counts.sum()
    intercept = np.where(placed.any(axis=0), fit.intercept @ placed, -1000)
    terms = _terms(child, parents, fit._replace(weights=fit.weights @ placed), owners)
    model = Regression(variable, counts.sum(), intercept, terms, floor)

    classes, judged = child.values[child.rows].astype(int), len(fit.unseen)
    targets = outcomes[:, int(len(common) == 2) :]
    learned = Outcomes(targets, np.zeros(len(classes)), classes, size, weights)
    groves = _trial(model, child, parents, learned, most_leaves)
    truth, weights = outcomes[:judged], weights[:judged]
    if not groves or not growing.is_promising(
        truth, fit.unseen, np.mean([g.chances[:, common] for g in groves], axis=0), weights
    ):
        return model
    growing.finish(groves)
    members = [fit.unseen, *(grove.chances[:, common] for grove in groves)]
    shares = growing.stacked(truth, members, weights)
    if not shares[1:].any():
        return model
    blend = np.average(members, 0, shares)
    moves = xlogy(blend, blend) - blend * xlogy(blend, blend).sum(axis=1, keepdims=True)
    return replace(
        model,
        forest=growing.joined(groves, shares[1:], 0),
        shape_weight=shares[1:].sum(),
        sharpness=growing.sharpness(truth - blend, moves, weights),
    )


def _fit_number(
    child: Column, parents: list[Column], all_weights: np.ndarray, most_leaves: int
) -> Regression:
    variable, weights, values = child.variable, all_weights[child.rows], child.outcomes()
    inputs, owners, is_bend = design(parents, child.rows)
    judged = _JUDGED_ROWS if parents else len(values)
    fit = least_squares(inputs, owners, is_bend, values, weights, judged, folds=_FOLDS)
    unit = child.scale
    deviation, values = unit * (values.std() or 1.0), unit * values
    fit = fit._replace(
        intercept=unit * fit.intercept, weights=unit * fit.weights, unseen=unit * fit.unseen
    )
    judged, size = len(fit.unseen), len(variable.states)
    truth, some = values[:judged], weights[:judged]
    own = fit.unseen.clip(child.knots[0], child.knots[-1])
    if not parents:  # a mean without its row would seem to predict the row, backward
        own = np.full_like(own, fit.intercept[0])
    if outline := child.outline:
        ends = (outline.level(values[:, 0], inclusive) for inclusive in (False, True))
        low, high = np.sort(list(ends), axis=0)
        # Ties are broken at random.
        levels = low + (high - low) * np.random.default_rng(0).random(len(low))
        edges = class_edges(outline, variable.cuts)
        classes, count = np.digitize(levels, edges[1:-1]), len(edges) - 1
    else:
        classes, count = variable.states_of(values[:, 0]), size
    is_below = classes[:judged, None] <= np.arange(count - 1)

    tilts = np.zeros(judged)
    if parents and not outline and size > 2:
        chances = state_spread(variable.levels, classes[:judged], own[:, 0], some).chances(
            own[:, 0]
        )
        scores = extremeness(variable.levels, chances)
        if second := _widening(inputs[:, :judged], owners, is_bend, chances, scores, classes, some):
            tilts = second.unseen[:, 0]
            fit = fit._replace(
                intercept=np.append(fit.intercept, second.intercept),
                weights=np.hstack([fit.weights, second.weights]),
            )

    def spread_about(means: np.ndarray) -> tuple[StateSpread | NumberSpread, np.ndarray]:
        """And each judged row's chance of being in or below each class."""
        if outline:
            found = number_spread(outline, edges, levels[:judged], means[:, 0], some)
            return found, found.below(means[:, 0], np.tile(edges[1:-1], (judged, 1)))
        table = state_spread(variable.levels, classes[:judged], means[:, 0], some)
        chances = widened(variable.levels, table.chances(means[:, 0]), tilts)
        return table, chances.cumsum(axis=1)[:, :-1]

    spread, below = spread_about(own)
    model = Regression(
        variable,
        weights.sum(),
        fit.intercept,
        _terms(child, parents, fit, owners),
        np.full(size, _FLOOR_ROWS / size / (weights.sum() + _FLOOR_ROWS)),
        spread,
        lookup=find_lookup(child, parents) if outline else None,
    )
    # A few wild values would own their leaves, and decide how much the forest counts.
    values = shapes.drawn_in(values)
    truth, standard = values[:judged], (values - values.mean()) / deviation
    marks = np.unique(np.quantile(values, np.linspace(0, 1, _SHAPE_OUTPUTS + 2)[1:-1]))
    targets = np.hstack([standard, 2 * _SHAPE_WEIGHT * (values > marks)])
    learned = Outcomes(targets, values[:, 0], classes, count, weights)
    if not (groves := _trial(model, child, parents, learned, most_leaves)):
        return model

    def trees_below(shares: np.ndarray) -> np.ndarray:
        chances = np.average([grove.chances for grove in groves], 0, shares)
        return chances.cumsum(axis=1)[:, :-1]

    even = np.ones(len(groves))
    helps_mean = growing.is_promising(
        truth / unit, own / unit, np.mean([g.means for g in groves], axis=0) / unit, some
    )
    if not helps_mean and not growing.is_promising(is_below, below, trees_below(even), some):
        return model
    growing.finish(groves)
    members = [own, *(grove.means for grove in groves)]
    shares = growing.stacked(truth / unit, [member / unit for member in members], some)
    blend, centre = np.average(members, 0, shares), np.average(truth[:, 0], 0, some)
    sharpness = growing.sharpness((truth - blend) / deviation, (blend - centre) / deviation, some)
    blend = centre + sharpness * (blend - centre)
    spread, below = spread_about(blend.clip(child.knots[0], child.knots[-1]))
    mean_weight = shares[1:].sum()
    shares = shares[1:] if mean_weight else even
    shape_weight = growing.stacked(is_below, [below, trees_below(shares)], some)[1]
    if not mean_weight and not shape_weight:
        return model
    forest = growing.joined(groves, shares, 3 - int(np.floor(np.log10(deviation))))
    return replace(
        model,
        spread=spread,
        forest=forest,
        mean_weight=mean_weight,
        shape_weight=shape_weight,
        sharpness=sharpness,
        centre=float(centre),
    )


def _widening(
    inputs: np.ndarray,
    owners: np.ndarray,
    is_bend: np.ndarray,
    chances: np.ndarray,
    scores: np.ndarray,
    states: np.ndarray,
    weights: np.ndarray,
) -> AdditiveFit | None:
    """One Newton step toward the tilts of a scale's `chances`, if they clearly gain."""
    rows, information = np.arange(len(weights)), (chances * scores**2).sum(axis=1)
    information += 0.1 * information.mean() + 1e-12
    targets = (scores[rows, states[rows]] / information)[:, None]
    weights = weights * information / information.mean()
    fit = least_squares(inputs, owners, is_bend, targets, weights, len(rows), steps=5)
    gains = weights * (targets**2 - (targets - fit.unseen) ** 2)[:, 0]
    if gains.sum() <= np.sqrt(gains @ gains):
        return None
    by = growing.sharpness(targets - fit.unseen, fit.unseen, weights)
    return fit._replace(
        intercept=by * fit.intercept, weights=by * fit.weights, unseen=by * fit.unseen
    )


def _trial(
    model: Regression, child: Column, parents: list[Column], outcomes: Outcomes, most_leaves: int
) -> list[Grove]:
    if not parents or len(child.rows) < _FOREST_ROWS:
        return []
    pairs = zip(model.terms, parents, strict=True)
    ranks = np.column_stack([term.rank(parent.values[child.rows]) for term, parent in pairs])
    judged = min(len(ranks), _JUDGED_ROWS)
    return growing.trial_groves(ranks.astype(np.float32), outcomes, judged, most_leaves)


def _terms(
    child: Column, parents: list[Column], fit: AdditiveFit, owners: np.ndarray
) -> list[Term]:
    terms, outcomes = [], child.outcomes()
    for p, parent in enumerate(parents):
        own, basis = np.flatnonzero(owners == p), parent.basis
        term = _term(parent, basis @ fit.weights[own])
        leverages = (basis @ fit.covariance[np.ix_(own, own)] * basis).sum(axis=1)
        if parent.is_label:
            states = parent.values[child.rows].astype(int)
            counts = np.bincount(states, minlength=len(parent.knots))
            # A prior that suits most labels may be wrong for a rare one.
            leverages = np.maximum(leverages, 1 / np.maximum(counts, 1) - 1 / len(states))
            term = term._replace(ranks=_label_ranks(states, counts, outcomes))
        for low, high in parent.steps:  # on which side a number there lies is not known
            leverages[(parent.knots > low) & (parent.knots < high)] = 1
        terms.append(term._replace(leverages=leverages.clip(0)))
    return terms


def _term(parent: Column, effects: np.ndarray) -> Term:
    count = len(parent.knots)
    return Term(parent.knots, effects, np.zeros(count), np.arange(count), parent.points)


def _label_ranks(states: np.ndarray, counts: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Labels in the order of their outcomes' first principal component (Coppersmith, Hong and
    Hosking 1999), so that one split can part any number of them."""
    totals = [np.bincount(states, own - own.mean(), len(counts)) for own in outcomes.T]
    means = np.transpose(totals) * ((counts >= LEAST_LABEL_ROWS) / (counts + _RANK_PRIOR))[:, None]
    axis = np.linalg.svd(means * np.sqrt(counts)[:, None], full_matrices=False)[2][0]
    return np.unique(means @ axis, return_inverse=True)[1]
