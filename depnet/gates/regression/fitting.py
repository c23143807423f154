"""Fit one column's regression on its parents."""

from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from depnet.data.pools import Pools
from depnet.gates.regression import growing, shapes
from depnet.gates.regression.additive import AdditiveFit, least_squares, logistic
from depnet.gates.regression.columns import Column, design
from depnet.gates.regression.growing import Grove, Inputs, Outcomes
from depnet.gates.regression.spreading import Classes, widening
from depnet.regression.model import Regression
from depnet.regression.terms import Term

# The rows whose unseen predictions weigh the members. A number's give its spread too.
_JUDGED_ROWS, _JUDGED_LABELS = 5000, 2500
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
    linear = least_squares(inputs, owners, is_bend, outcomes, weights, _JUDGED_LABELS)
    fit = logistic(inputs, outcomes, weights, linear)
    placed = np.eye(size)[common]
    floor = np.where(placed.any(axis=0), _FLOOR_ROWS / size, counts) / counts.sum()
    intercept = np.where(placed.any(axis=0), fit.intercept @ placed, -1000)
    terms = _terms(child, parents, fit._replace(weights=fit.weights @ placed), owners)
    model = Regression(variable, counts.sum(), intercept, terms, floor)

    classes, judged = child.values[child.rows].astype(int), len(fit.unseen)
    if ((outcomes[:judged] - fit.unseen) ** 2).sum() < 1:  # not one row is left to put right
        return model
    targets = outcomes[:, int(len(common) == 2) :]
    learned = Outcomes(targets, np.zeros(len(classes)), classes, size, weights)
    groves = _trial(model, child, parents, learned, fit.unseen @ placed, most_leaves)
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
    variable, weights, unit = child.variable, all_weights[child.rows], child.scale
    inputs, owners, is_bend = design(parents, child.rows)
    judged = _JUDGED_ROWS if parents else len(weights)
    fit = least_squares(inputs, owners, is_bend, child.outcomes(), weights, judged, folds=_FOLDS)
    fit = fit._replace(intercept=unit * fit.intercept, weights=unit * fit.weights)
    own = (unit * fit.unseen).clip(child.knots[0], child.knots[-1])
    if not parents:  # a mean without its row would seem to predict the row, backward
        own = np.full_like(own, fit.intercept[0])
    classes, size = Classes(child, weights), len(variable.states)
    model = Regression(
        variable,
        weights.sum(),
        fit.intercept,
        _terms(child, parents, fit, owners),
        np.full(size, _FLOOR_ROWS / size / (weights.sum() + _FLOOR_ROWS)),
        classes.spread_about(own[:, 0]),
    )
    model, means, chances = _with_forest(model, child, parents, classes, own, most_leaves)
    if child.outline or size <= 2 or not parents:
        return model
    if not (second := widening(parents, child, classes, chances, means)):
        return model
    fit = fit._replace(weights=np.hstack([fit.weights, second.weights]))
    intercept = np.append(fit.intercept, second.intercept)
    return replace(model, intercept=intercept, terms=_terms(child, parents, fit, owners))


def _with_forest(
    model: Regression,
    child: Column,
    parents: list[Column],
    classes: Classes,
    own: np.ndarray,
    most_leaves: int,
) -> tuple[Regression, np.ndarray, np.ndarray]:
    """If one helps the additive model's `own` means of the judged rows. Also the means and the
    chances of the classes that those rows then have."""
    assert model.spread
    unit, weights, values = child.scale, classes.weights[: len(own)], child.outcomes()
    deviation, chances = unit * (values.std() or 1.0), classes.chances(model.spread, own[:, 0])
    without = model, own[:, 0], chances
    # A few wild values would own their leaves, and decide how much the forest counts.
    values = shapes.drawn_in(unit * values)
    marks = np.unique(np.quantile(values, np.linspace(0, 1, _SHAPE_OUTPUTS + 2)[1:-1]))
    standard = (values - values.mean()) / deviation
    targets = np.hstack([standard, 2 * _SHAPE_WEIGHT * (values > marks)])
    learned = Outcomes(targets, values[:, 0], classes.of_rows, classes.count, classes.weights)
    if not (groves := _trial(model, child, parents, learned, own, most_leaves)):
        return without

    truth, flags = values[: len(own)], np.eye(classes.count)[classes.of_rows[: len(own)]]
    means, by_trees = (
        np.mean(each, axis=0) for each in ([g.means for g in groves], [g.chances for g in groves])
    )
    if not (
        growing.is_promising(truth / unit, own / unit, means / unit, weights)
        or growing.is_promising(_below(flags), _below(chances), _below(by_trees), weights)
    ):
        return without
    growing.finish(groves)
    members = [own, *(grove.means for grove in groves)]
    shares = growing.stacked(truth / unit, [member / unit for member in members], weights)
    blend, centre = np.average(members, 0, shares), np.average(truth[:, 0], 0, weights)
    misses, moves = (truth - blend) / deviation, (blend - centre) / deviation
    sharpness = growing.sharpness(misses, moves, weights)
    means = (centre + sharpness * (blend[:, 0] - centre)).clip(child.knots[0], child.knots[-1])
    chances = classes.chances(spread := classes.spread_about(means), means)
    mean_weight = shares[1:].sum()
    shares = shares[1:] if mean_weight else np.ones(len(groves))
    by_trees = np.average([grove.chances for grove in groves], 0, shares)
    shape_weight = growing.stacked(_below(flags), [_below(chances), _below(by_trees)], weights)[1]
    if not mean_weight and not shape_weight:
        return without
    model = replace(
        model,
        spread=spread,
        forest=growing.joined(groves, shares, 3 - int(np.floor(np.log10(deviation)))),
        mean_weight=mean_weight,
        shape_weight=shape_weight,
        sharpness=sharpness,
        centre=float(centre),
    )
    return model, means, chances + shape_weight * (by_trees - chances)


def _below(chances: np.ndarray) -> np.ndarray:
    return chances.cumsum(axis=1)[:, :-1]


def _trial(
    model: Regression,
    child: Column,
    parents: list[Column],
    outcomes: Outcomes,
    unseen: np.ndarray,
    most_leaves: int,
) -> list[Grove]:
    """`unseen` has the additive model's guesses at the judged rows. No tree is grown on those,
    since among rows that are alike they give the outcome away."""
    if not parents or len(child.rows) < _FOREST_ROWS:
        return []
    values = np.column_stack([parent.values[child.rows] for parent in parents])
    fitted = model.ranks(values, model.guesses(model.additive(values)))
    inputs = Inputs(fitted, model.ranks(values[: len(unseen)], unseen), len(parents))
    return growing.trial_groves(inputs, outcomes, most_leaves)


def _terms(
    child: Column, parents: list[Column], fit: AdditiveFit, owners: np.ndarray
) -> list[Term]:
    terms, precision = [], np.linalg.inv(fit.covariance)
    for p, parent in enumerate(parents):
        own, basis = np.flatnonzero(owners == p), parent.basis
        term = _term(parent, basis @ fit.weights[own])
        # With the other effects held: the errors of parents that go together cancel in any row.
        leverages = (basis @ np.linalg.inv(precision[np.ix_(own, own)]) * basis).sum(axis=1)
        if parent.is_label:
            states = parent.values[child.rows].astype(int)
            counts = np.bincount(states, minlength=len(parent.knots))
            # A prior that suits most labels may be wrong for a rare one.
            leverages = np.maximum(leverages, 1 / np.maximum(counts, 1) - 1 / len(states))
            hosts = Pools.of(states, None, len(counts), True).hosts
            term = term._replace(ranks=_label_ranks(hosts[states], len(hosts), child)[hosts])
        for low, high in parent.steps:  # on which side a number there lies is not known
            leverages[(parent.knots > low) & (parent.knots < high)] = 1
        terms.append(term._replace(leverages=leverages.clip(0)))
    return terms


def _term(parent: Column, effects: np.ndarray) -> Term:
    count = len(parent.knots)
    return Term(parent.knots, effects, np.zeros(count), np.arange(count), parent.points)


def _label_ranks(states: np.ndarray, size: int, child: Column) -> np.ndarray:
    """Labels in the order of their outcomes' first principal component (Coppersmith, Hong and
    Hosking 1999), so that one split can part any number of them."""
    counts = np.bincount(states, minlength=size)
    if child.is_label:
        cells = states * len(child.knots) + child.values[child.rows].astype(int)
        totals = np.bincount(cells, minlength=size * len(child.knots))
    else:
        totals = np.bincount(states, child.outcomes()[:, 0], size)
    totals = totals.reshape(size, -1)
    totals = totals - np.outer(counts, totals.sum(axis=0) / len(states))
    means = totals / (counts + _RANK_PRIOR)[:, None]
    axis = np.linalg.svd(means * np.sqrt(counts)[:, None], full_matrices=False)[2][0]
    return np.unique(means @ axis, return_inverse=True)[1]
