"""A regression as JSON: plain arrays, checked before anything reads them.

Its keys are these.

`column`, `rows`, `floor`: The variable's kind, cuts and so on; the rows fitted; a small chance for
each state that always holds.

`intercept`, `terms`: The additive model. For each parent: `knots`, and at each its `effects`,
`leverages` and the `ranks` that the forest reads; `points` that stand for each state. Outputs are a
label's log-odds, or a number's mean and any widening.

`spread`: For a number, at `knots` of its mean: a `table` of chances; or if binned, `slopes` and
quantiles of `residuals` in normal scores, the column's `values` at `levels`, and the `edges` of the
forest's classes.

`forest`: Nodes, depth first: the parent `tested` (-1 at a leaf), and `thresholds` in 1,024ths of a
rank. After the parents come the additive model's chances, or its mean's level, in 16,384ths.
For each leaf its `means`, and `sizes` entries of `classes` and `shares`. The trees'
`weights`; the forest's `mean_weight` and `shape_weight`; the `sharpness` of the average about its
`centre`.

`lookup`, `bounds`: The `numbers` in the `cells` of a table of one or two `parents` by their `keys`
(by default their knots), and their `reliability`; the parents that are `lower` and `upper` bounds.
"""

from typing import Any

import numpy as np
from scipy import sparse

from depnet.data.outlines import Outline
from depnet.data.variables import DiscreteVariable
from depnet.regression.forest import Forest
from depnet.regression.model import Bounds, Lookup, Regression
from depnet.regression.spreads import LOG_ODDS, NumberSpread, StateSpread
from depnet.regression.terms import POINTS, Term

Entry = dict[str, Any]

_LOOKUP_CELLS = 1_000_000


def regression_to_json(model: Regression) -> Entry:
    entry: Entry = {
        "rows": float(model.rows),
        "intercept": model.intercept.tolist(),
        "terms": [_lists(term._asdict()) for term in model.terms],
        "floor": model.floor.tolist(),
    }
    if isinstance(spread := model.spread, NumberSpread):
        fields = {name: own for name, own in spread._asdict().items() if name != "outline"}
        entry["spread"] = _lists(fields | spread.outline._asdict())
    elif spread:
        entry["spread"] = _lists(spread._asdict())
    if forest := model.forest:
        is_split = forest.tested >= 0
        entry["forest"] = _lists(
            {
                "mean_weight": model.mean_weight,
                "shape_weight": model.shape_weight,
                "sharpness": model.sharpness,
                "centre": model.centre,
                "weights": forest.weights,
                "tested": forest.tested,
                "thresholds": forest.thresholds[is_split],
                "means": forest.means if model.spread else [],
                "sizes": np.diff(forest.shares.indptr),
                "classes": forest.shares.indices,
                "shares": forest.shares.data.astype(int),
            }
        )
    if lookup := model.lookup:
        cells = np.flatnonzero(~np.isnan(lookup.table))
        entry["lookup"] = _lists(
            {
                "parents": lookup.parents,
                "cells": cells,
                "numbers": lookup.table.ravel()[cells],
                "reliability": lookup.reliability,
            }
        ) | {"keys": [own.tolist() for own in lookup.keys]}
    if model.bounds:
        entry["bounds"] = _lists(model.bounds._asdict())
    return entry


def _lists(fields: Entry) -> Entry:
    return {name: np.asarray(own).tolist() for name, own in fields.items()}


def regression_from_json(entry: Entry, variable: DiscreteVariable, sizes: list[int]) -> Regression:
    """Raises a ValueError unless everything fits the variable, and parents of these sizes."""
    size, spread = len(variable.states), None
    if "spread" in entry:
        spread = _spread(entry["spread"], variable)
    outputs = (
        1 + (isinstance(spread, StateSpread) and len(entry["intercept"]) == 2) if spread else size
    )
    terms = [_term(own, count, outputs) for own, count in zip(entry["terms"], sizes, strict=True)]
    floor, rows = _array(entry["floor"], size, least=0), float(_array(entry["rows"], least=1e-9))
    _require(floor.sum() <= 1)
    parts: Entry = {}
    if own := entry.get("forest"):
        classes = len(spread.edges) - 1 if isinstance(spread, NumberSpread) else size
        parts["forest"] = _forest(
            own, len(terms) + (1 if spread else size), classes, has_means=bool(spread)
        )
        for name in ("mean_weight", "shape_weight"):
            parts[name] = float(_array(own[name], least=0, most=1 + 1e-9))
        parts["sharpness"] = float(_array(own["sharpness"], least=0.5, most=2))
        parts["centre"] = float(_array(own["centre"]))
    if own := entry.get("lookup"):
        parts["lookup"] = _lookup(own, terms, variable)
    if own := entry.get("bounds"):
        parts["bounds"] = Bounds(*(_positions(own[side], len(terms)) for side in Bounds._fields))
    intercept = _array(entry["intercept"], outputs)
    return Regression(variable, rows, intercept, terms, floor, spread, **parts)


def _require(holds: object) -> None:
    if not holds:
        raise ValueError("its regression does not fit its states and parents")


def _array(numbers: Any, *shape: int, least: float = -1e300, most: float = 1e300) -> np.ndarray:
    found = np.array(numbers, dtype=float)
    _require(found.shape == shape and ((found >= least) & (found <= most)).all())
    return found


def _rising(numbers: Any, fewest: int = 1, **limits: float) -> np.ndarray:
    found = _array(numbers, len(numbers), **limits)
    _require(len(found) >= fewest and (np.diff(found) >= 0).all())
    return found


def _positions(numbers: Any, count: int, least: int = 0) -> np.ndarray:
    return _array(numbers, len(numbers), least=least, most=count - 1).astype(np.int64)


def _term(entry: Entry, size: int, outputs: int) -> Term:
    count = len(knots := _rising(entry["knots"]))
    return Term(
        knots,
        _array(entry["effects"], count, outputs),
        _array(entry["leverages"], count, least=0),
        _array(entry["ranks"], count),
        _array(entry["points"], size, POINTS),
    )


def _spread(entry: Entry, variable: DiscreteVariable) -> StateSpread | NumberSpread:
    count = len(knots := _rising(entry["knots"]))
    if not variable.cuts:
        table = _array(entry["table"], count, len(variable.states), least=0)
        _require(np.allclose(table.sum(axis=1), 1))
        return StateSpread(knots, table)
    values, levels = _rising(entry["values"], 2), _rising(entry["levels"], least=0, most=1 + 1e-9)
    edges, residuals = _rising(entry["edges"], 2), _array(entry["residuals"], count, len(LOG_ODDS))
    _require(len(values) == len(levels) and (np.diff(residuals) >= 0).all())
    _require(edges[0] == 0 and edges[-1] == 1 and (np.diff(edges) > 0).all())
    outline = Outline(values, levels, bool(entry["is_whole"]))
    return NumberSpread(outline, knots, _array(entry["slopes"], count), residuals, edges)


def _lookup(entry: Entry, terms: list[Term], variable: DiscreteVariable) -> Lookup:
    parents = _positions(entry["parents"], len(terms))
    keys = [_rising(own) for own in entry.get("keys", [terms[p].knots for p in parents])]
    _require(1 <= len(parents) == len(keys) <= 2 and np.prod([*map(len, keys)]) <= _LOOKUP_CELLS)
    table = np.full([*map(len, keys)], np.nan)
    cells = _positions(entry["cells"], table.size)
    table.flat[cells] = numbers = _array(entry["numbers"], len(cells))
    _require(variable.cuts or np.isin(numbers, variable.levels).all())
    return Lookup(parents, keys, table, float(_array(entry["reliability"], least=0, most=1)))


def _forest(entry: Entry, columns: int, classes: int, *, has_means: bool) -> Forest:
    """The order of the nodes says where each leads, so no file can send the kernel astray."""
    tested = _positions(entry["tested"], columns, least=-1)
    roots, right, waiting = [0], np.zeros(len(tested), dtype=np.int64), []
    for node, parent in enumerate(tested.tolist()):
        if parent >= 0:
            waiting.append(node)
        elif waiting:
            right[waiting.pop()] = node + 1
        else:
            roots.append(node + 1)
    _require(roots.pop() == len(tested) and roots)
    weights, leaves = _array(entry["weights"], len(roots), least=0), int((tested < 0).sum())
    thresholds = np.zeros(len(tested), dtype=np.int64)
    thresholds[tested >= 0] = _array(entry["thresholds"], len(tested) - leaves, least=0, most=2**40)
    starts = np.append(
        0, _array(entry["sizes"], leaves, least=1, most=classes).astype(int).cumsum()
    )
    held = _positions(entry["classes"], classes)
    _require(np.isclose(weights.sum(), 1) and len(held) == starts[-1])
    shares = _array(entry["shares"], len(held), least=1, most=1e9), held, starts
    means = _array(entry["means"], leaves) if has_means else np.zeros(leaves)
    table = sparse.csr_array(shares, shape=(leaves, classes))
    return Forest(np.array(roots), weights, tested, thresholds, right, means, table)
