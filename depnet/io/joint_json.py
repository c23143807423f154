"""A table's joint distribution as JSON: probabilities, means and covariances, and no row.

Its keys are these.

`rows`, `misfit`: How many rows were fitted, and the model's own error; they size the intervals.

`efficiency`: The share of its rows that a table with sampling weights is worth.

`sizes`: Each variable's states; one more if a gap counts as a state.

`mixtures`, `weights`: Models of the states, and their weights. Each has the variables' `parents`,
the `shares` of its components, and for each variable flat `tables` (parents, state, component) and
the rows that `support` them.

`blocks`: Numeric `columns` that belong together, with the `labels` that bear on them. `outlines`
give each column's shape at a few knots. `mixtures` and `weights` are Gaussian mixtures, each with
its `scale`, `shares`, `means` and the lower triangles of its `covariances`.
"""

from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from depnet.data.outlines import Outline
from depnet.joint.distribution import JointDistribution
from depnet.joint.junction import Junction
from depnet.joint.numbers.block import Block, ScaledMixture
from depnet.joint.numbers.gaussians import GaussianMixture
from depnet.joint.numbers.scales import Scale
from depnet.joint.states.mixture import StateMixture
from depnet.joint.states.model import StateModel

Entry = dict[str, Any]

_MOST_CLIQUE_CELLS = 1e9  # far above any that is learned; more would only exhaust the memory


def joint_to_json(joint: JointDistribution) -> Entry:
    states = joint.states
    return {
        "rows": states.rows,
        "misfit": float(states.misfit),
        "efficiency": joint.efficiency,
        "sizes": states.inner_sizes.tolist(),
        "weights": states.weights.tolist(),
        "mixtures": [
            {
                "parents": [list(own) for own in member.parents],
                "shares": _short(member.shares),
                "tables": [_short(table) for table in member.tables],
                "support": [_short(rows) for rows in member.support],
            }
            for member in states.members
        ],
        "blocks": [_block_to_json(block) for block in joint.blocks],
    }


def _short(numbers: np.ndarray) -> list[float]:
    """32-bit numbers, with just the digits that bring each back exactly."""
    return numbers.ravel().astype(str).astype(float).tolist()


def _block_to_json(block: Block) -> Entry:
    lower = np.tril_indices(block.members[0].mixture.means.shape[1])
    return {
        "columns": block.columns,
        "labels": block.labels,
        "outlines": [
            {
                "values": o.values.tolist(),
                "levels": o.levels.tolist(),
                "marks": marks.tolist(),
                "whole": o.is_whole,
            }
            for o, marks in zip(block.outlines, block.marks, strict=True)
        ],
        "misfit": block.misfit.tolist(),
        "weights": block.weights.tolist(),
        "mixtures": [
            {
                "scale": np.array(scale).tolist(),
                "shares": mixture.shares.tolist(),
                "means": mixture.means.tolist(),
                "covariances": mixture.covariances[:, *lower].tolist(),
            }
            for scale, mixture in block.members
        ],
    }


def joint_from_json(entry: Entry, sizes: np.ndarray, numeric: list[int]) -> JointDistribution:
    """Raises a ValueError unless everything fits variables of these sizes."""
    n = len(sizes)
    inner = _array(entry["sizes"], n).astype(int)
    _require(np.isin(inner - sizes, (0, 1)).all(), "sizes")
    members = [_mixture(own, inner) for own in entry["mixtures"]]
    rows, misfit = _array([entry["rows"], entry["misfit"]], 2)
    efficiency = float(_array(entry.get("efficiency", 1)))
    _require(rows >= 1 and misfit >= 0 and 0 < efficiency <= 1, "counts")
    states = StateModel(sizes, members, _shares(entry["weights"], len(members)), int(rows), misfit)
    joint = JointDistribution(
        states, [_block(own, sizes, numeric) for own in entry["blocks"]], efficiency
    )
    _require(len(set(joint.numeric)) == len(joint.numeric), "columns")
    return joint


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"the {what} of its distribution do not fit its variables")


def _array(numbers: object, *shape: int) -> np.ndarray:
    found = np.array(numbers, dtype=float)
    _require(found.size == np.prod(shape) and np.isfinite(found).all(), "numbers")
    return found.reshape(shape)


def _shares(numbers: object, *shape: int, axis: int = -1) -> np.ndarray:
    found = _array(numbers, *shape)
    _require((found > 0).all() and np.allclose(found.sum(axis=axis), 1, atol=1e-4), "probabilities")
    return found


def _positions(numbers: list[int], allowed: range | list[int]) -> list[int]:
    is_sound = all(type(i) is int and i in allowed for i in numbers)
    _require(is_sound and len(set(numbers)) == len(numbers), "positions")
    return numbers


def _mixture(entry: Entry, sizes: np.ndarray) -> StateMixture:
    parents = [tuple(_positions(own, range(len(sizes)))) for own in entry["parents"]]
    TopologicalSorter(dict(enumerate(parents))).prepare()
    k, tables, support = len(entry["shares"]), [], []
    for own, size, table, rows in zip(
        parents, sizes, entry["tables"], entry["support"], strict=True
    ):
        tables.append(_shares(table, *sizes[list(own)], size, k, axis=-2).astype(np.float32))
        support.append(_array(rows, *sizes[list(own)], k).clip(0).astype(np.float32))
    families = [(*own, i) for i, own in enumerate(parents)]
    _require(Junction.of(families, sizes.tolist(), _MOST_CLIQUE_CELLS / max(k, 1)), "arcs")
    return StateMixture(parents, _shares(entry["shares"], k).astype(np.float32), tables, support)


def _block(entry: Entry, sizes: np.ndarray, numeric: list[int]) -> Block:
    columns, labels = (
        _positions(entry["columns"], numeric),
        _positions(entry["labels"], range(len(sizes))),
    )
    _require(columns and len(entry["outlines"]) == len(columns), "columns")
    outlines, marks = [], []
    for own in entry["outlines"]:
        knots = _array([own["values"], own["levels"], own["marks"]], 3, len(own["values"]))
        _require(knots.shape[1] > 1 and (np.diff(knots) >= 0).all(), "outlines")
        outlines.append(Outline(knots[0], knots[1], bool(own["whole"])))
        marks.append(knots[2])
    width, members = len(columns), []
    d = width + sizes[labels].sum()
    for own in entry["mixtures"]:
        k, scale = len(own["shares"]), Scale(*_array(own["scale"], 4, width))
        lower, (i, j) = _array(own["covariances"], k, d * (d + 1) // 2), np.tril_indices(d)
        covariances = np.empty((k, d, d))
        covariances[:, i, j] = covariances[:, j, i] = lower
        is_sound = (np.linalg.eigvalsh(covariances) > 0).all()
        _require(is_sound and (scale.bend > 0).all() and (scale.spread > 0).all(), "spreads")
        mixture = GaussianMixture(
            _shares(own["shares"], k), _array(own["means"], k, d), covariances, width
        )
        members.append(ScaledMixture(scale, mixture))
    weights = _shares(entry["weights"], len(members))
    misfit = _array(entry["misfit"], width, width + len(labels)).clip(0, 1)
    return Block(columns, labels, outlines, members, weights, marks, misfit)
