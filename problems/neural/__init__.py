"""Training a multilayer perceptron, as a problem over its weights.

After Cotta, Alba, Sagarna and Larrañaga, "Adjusting weights in artificial neural networks using
evolutionary algorithms" (2001).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from problems import data
from problems.checks import real_number, whole_number
from problems.problem import Problem
from problems.spaces.arrays import MAX_VARIABLES, Reals

WEIGHT_BOUND = 10.0
MAX_UNITS = 100_000
SCALINGS = ("standard", "range", "none")
#: The chapter's hidden layers for each shipped table.
CHAPTER_LAYERS = {"bc": (4, 3), "ecoli": (4, 2)}
_UNWANTED = np.empty((0, 0))


def neural_network(
    inputs: ArrayLike, targets: ArrayLike, *, layers: Sequence[int], penalty: float = 0.0
) -> Problem:
    """Minimise the RMSE of a network of sigmoid units, over weights from -10 to 10.

    inputs:  a row for each pattern.
    targets: a row for each pattern, from 0 to 1.
    layers:  the hidden layers' sizes.
    penalty: this times the squared weights, biases apart, is added to the sum of squared errors.

    Returns a `Problem` with a gradient.

    >>> xor = neural_network([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], layers=[2])
    >>> xor.space, xor([0] * 9)
    (Reals(9, -10, 10), 0.5)
    """
    error = NetworkError(inputs, targets, layers, penalty)
    name = "-".join(map(str, error.sizes)) + " network"
    space = Reals(weight_count(error.sizes), -WEIGHT_BOUND, WEIGHT_BOUND)
    return Problem(name, space, "min", error, gradient=error.gradient)


def breast_cancer() -> Problem:
    """The RMSE of a 9-4-3-1 network on the Wisconsin breast cancer table."""
    return _on_table("bc")


def ecoli() -> Problem:
    """The RMSE of a 7-4-2-8 network on the Ecoli table."""
    return _on_table("ecoli")


def _on_table(name: str) -> Problem:
    frame = data.table(name)
    classes, codes = np.unique(frame.pop("class"), return_inverse=True)
    inputs = frame.to_numpy(dtype=float)
    offset, scale = fit_scaling(inputs, "standard")
    targets = class_targets(codes, len(classes))
    problem = neural_network((inputs - offset) / scale, targets, layers=CHAPTER_LAYERS[name])
    return replace(problem, name=f"ann-{name}")


class NetworkError:
    """The objective of `neural_network`: takes rows of weights, and returns their errors."""

    def __init__(
        self, inputs: ArrayLike, targets: ArrayLike, layers: Sequence[int], penalty: float
    ) -> None:
        self._inputs, self._targets = _columns("inputs", inputs), _columns("targets", targets)
        if self._inputs.shape[1] != self._targets.shape[1]:
            raise ValueError(
                f"inputs has {self._inputs.shape[1]} rows but targets has "
                f"{self._targets.shape[1]}; give one row of each for every pattern."
            )
        if self._targets.min() < 0 or self._targets.max() > 1:
            raise ValueError("targets must lie from 0 to 1, as a sigmoid's output does.")
        if real_number("penalty", penalty) < 0:
            raise ValueError(f"penalty must be at least 0, not {penalty}.")
        self.sizes = layer_sizes(len(self._inputs), layers, len(self._targets))
        self._decay = np.concatenate(
            [np.tile([penalty] * fan + [0.0], units) for fan, units in pairwise(self.sizes)]
        )

    def __call__(self, population: np.ndarray) -> np.ndarray:
        from problems.neural import perceptron

        population = self._weights(population)
        totals = (population * population * self._decay).sum(axis=1)
        perceptron.share_rows(
            lambda part: perceptron.evaluate(
                population[part], self.sizes, self._inputs, self._targets, totals[part], _UNWANTED
            ),
            len(population),
            population.size * self._inputs.shape[1],
        )
        return np.sqrt(totals / self._targets.size)

    def gradient(self, weights: np.ndarray) -> np.ndarray:
        gradient, squares = self._backpropagate(self._weights(weights))
        return gradient / sqrt(squares * self._targets.size) if squares else gradient

    def epoch(
        self, weights: np.ndarray, move: np.ndarray, rate: float, momentum: float, per_pattern: bool
    ) -> None:
        """One pass of backpropagation (the chapter's eq. 1.9), changing both arrays in place."""
        from problems.neural import perceptron

        if per_pattern:
            patterns = (self.sizes, self._inputs, self._targets)
            perceptron.add_gradient(weights, *patterns, move, float(rate), float(momentum))
            weights /= 1 + rate * self._decay
        else:
            move[:] = momentum * move - rate * self._backpropagate(weights)[0]
            weights += move

    def _backpropagate(self, weights: np.ndarray) -> tuple[np.ndarray, float]:
        """The gradient of half the penalised sum of squares, and that sum."""
        from problems.neural import perceptron

        gradient = self._decay * weights
        squares = float((gradient * weights).sum())
        patterns = (self.sizes, self._inputs, self._targets)
        return gradient, squares + perceptron.add_gradient(weights, *patterns, gradient, 0.0, 0.0)

    def _weights(self, given: np.ndarray) -> np.ndarray:
        weights = np.ascontiguousarray(given, dtype=float)
        if weights.shape[-1] != len(self._decay):
            raise ValueError(f"this network has {len(self._decay)} weights, not {weights.shape}.")
        return weights


def layer_sizes(inputs: int, hidden: Sequence[int], outputs: int) -> np.ndarray:
    """The size of every layer, refused if the network is too large."""
    if np.ndim(hidden) != 1:
        raise TypeError(f"layers must list the hidden layers' sizes, as in (4, 3), not {hidden!r}.")
    sizes = [inputs, *(whole_number("a layer's size", size) for size in hidden), outputs]
    whole_number("the number of units", sum(sizes), most=MAX_UNITS)
    whole_number("the number of weights", weight_count(sizes), most=MAX_VARIABLES)
    return np.array(sizes, dtype=np.int64)


def weight_count(sizes: Sequence[int] | np.ndarray) -> int:
    return int(sum((fan + 1) * units for fan, units in pairwise(sizes)))


def network_outputs(weights: np.ndarray, sizes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """What one network answers to each row of `inputs`."""
    from problems.neural import perceptron

    if len(weights) != weight_count(sizes) or inputs.shape[1] != sizes[0]:
        raise ValueError(f"the weights or inputs do not fit layers of {sizes.tolist()} units.")
    network, out = np.array([weights], dtype=float), np.zeros((sizes[-1], len(inputs)))
    perceptron.evaluate(network, sizes, _columns("inputs", inputs), out, np.zeros(1), out)
    return out.T


def class_targets(codes: np.ndarray, classes: int) -> np.ndarray:
    """One output for two classes, and one for each class otherwise."""
    return (codes[:, None] == (np.arange(classes) if classes > 2 else 1)).astype(float)


def fit_scaling(inputs: np.ndarray, scaling: str) -> tuple[np.ndarray, np.ndarray]:
    """Each column's offset and scale: to mean 0 and deviation 1, to the range 0 to 1, or none."""
    if scaling == "none":
        return np.zeros(inputs.shape[1]), np.ones(inputs.shape[1])
    span = np.ptp(inputs, axis=0)
    if scaling == "range":
        return inputs.min(axis=0), np.where(span > 0, span, 1)
    deviation = inputs.std(axis=0)
    return inputs.mean(axis=0), np.where((span > 0) & (deviation > 0), deviation, 1)


def _columns(name: str, patterns: ArrayLike) -> np.ndarray:
    matrix = np.asarray(patterns, dtype=float)
    if matrix.ndim not in (1, 2) or not matrix.size:
        raise ValueError(f"{name} must have a row for each pattern, not shape {matrix.shape}.")
    if not (np.abs(matrix) <= 1e150).all():
        raise ValueError(
            f"{name} must be finite, at most 1e150 in size, and have no missing cells."
        )
    return np.array(matrix.reshape(len(matrix), -1).T, order="C")
