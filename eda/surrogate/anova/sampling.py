"""Posterior draws of the ANOVA kernel: its hyperparameters, and which pairs have their own term."""

from __future__ import annotations

import numpy as np

from eda.surrogate.anova.kernel import Anova, Pairs
from eda.surrogate.hamiltonian import HamiltonianChain
from eda.surrogate.kernels import Hyperparameter
from eda.surrogate.process import GaussianProcess, Observations, Posterior

_LOG_NOISE = Hyperparameter(-5.0, 3.0)
_FIT_STEPS = (5, 8, 12, 20, 40)  # in stages, between which the pairs are drawn
#: The variances that a pair's term may have; the first means that there is none.
_SIZES = np.array([0, 0.002, 0.01, 0.05, 0.25, 1.25])
_NEWCOMERS = 6  # the most promising absent pairs, which are weighed exactly in each sweep
_WIDEST = 64  # features of a pair; one with more is left to the kernel's product

Draw = tuple[Anova, np.ndarray]  # a kernel with its pairs, and theta


def process_of(kernel: Anova) -> GaussianProcess:
    return GaussianProcess(kernel, _LOG_NOISE)


def mode(kernel: Anova, data: Observations, rng: np.random.Generator) -> Draw:
    """Pairs are sought before the fit is done, since its product would soon take their place."""
    theta = process_of(kernel).fit(data, steps=_FIT_STEPS[0])
    for steps in _FIT_STEPS[1:]:
        kernel = _with_new_pairs(kernel, process_of(kernel).posterior(theta, data), rng)
        theta = process_of(kernel).fit(data, theta, steps)
    return kernel, theta


def draws(kernel: Anova, data: Observations, count: int, rng: np.random.Generator) -> list[Draw]:
    """States of a chain after its warm-up: Hamiltonian steps, with Gibbs steps between."""
    kernel, theta = mode(kernel, data, rng)
    chain, found = HamiltonianChain(process_of(kernel), data, theta, rng), []
    for step in range(count + count // 4):
        chain.step()
        if step % 2:
            changed = _with_new_pairs(kernel, chain.process.posterior(chain.theta, data), rng)
            if changed.pairs != kernel.pairs:
                chain.go_on_with(process_of(kernel := changed))
        found.append((kernel, chain.theta))
    return found[-count:]


def _with_new_pairs(kernel: Anova, posterior: Posterior, rng: np.random.Generator) -> Anova:
    """A Gibbs sweep. A term changes C by a matrix of low rank, so Woodbury's identity serves."""
    blocks, pairs = kernel.blocks(posterior.data.inputs), dict(kernel.pairs)
    inverse, alpha = posterior.factor.inverse, posterior.alpha / np.sqrt(posterior.amplitude)
    possible = len(blocks) * (len(blocks) - 1) // 2
    for i, j in [*pairs, *_promising(kernel, posterior, blocks, pairs)]:
        present = pairs.pop((i, j), 0.0)
        products = (blocks[i][:, :, None] * blocks[j][:, None]).reshape(len(alpha), -1)
        features = np.hstack([products, blocks[i], blocks[j]])
        solved = inverse @ features
        information, directions = np.linalg.eigh(features.T @ solved)
        scores, changes = alpha @ features @ directions, (_SIZES - present)[:, None]
        growth = np.maximum(1 + changes * information, 1e-12)
        log_odds = np.sum(changes * scores**2 / growth - np.log(growth), axis=1) / 2
        # About half a pair is expected in all, and each one found makes another likelier.
        log_odds[1:] += np.log((len(pairs) + 0.5) / (possible - len(pairs) + 1) / (len(_SIZES) - 1))
        chosen = int(np.argmax(log_odds + rng.gumbel(size=len(_SIZES))))
        if chosen:
            pairs[i, j] = float(_SIZES[chosen])
        if _SIZES[chosen] != present:
            solved, shrinkage = solved @ directions, changes[chosen] / growth[chosen]
            inverse = inverse - (solved * shrinkage) @ solved.T
            alpha = alpha - solved @ (shrinkage * scores)
    return kernel.with_pairs(pairs)


def _promising(
    kernel: Anova, posterior: Posterior, blocks: list[np.ndarray], present: Pairs
) -> list[tuple[int, int]]:
    """By the score test: what the residuals say for a pair, against what chance would."""
    features, widths = np.hstack(blocks), np.array([block.shape[1] for block in blocks])
    starts, widths = np.cumsum(widths) - widths, np.outer(widths, widths)
    squares = ((features.T * posterior.alpha) @ features) ** 2 / posterior.amplitude
    observed = np.add.reduceat(np.add.reduceat(squares, starts), starts, axis=1)
    expected = kernel.pair_information(posterior.data.inputs, posterior.factor.inverse)
    scores = (observed / np.maximum(expected, 1e-9) - 1) * np.sqrt(widths)
    scores[np.tri(len(scores), dtype=bool) | (widths > _WIDEST)] = -np.inf
    for pair in present:
        scores[pair] = -np.inf
    best = np.argsort(-scores, axis=None)[:_NEWCOMERS]
    return [divmod(int(at), len(scores)) for at in best if scores.flat[at] > -np.inf]
