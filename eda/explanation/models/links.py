"""Gibbs steps on which pairs of columns have a term of their own in the kernel."""

from __future__ import annotations

import numpy as np

from eda.explanation.models.kernel import Gram, Pairs, Solved

#: The variances that such a term may have; the first means that there is none.
_SIZES = np.array([0, 0.002, 0.01, 0.05, 0.25, 1.25])
_NEWCOMERS = 6  # the most promising absent pairs, which are weighed exactly in each sweep
_WIDEST = 64  # features of a pair; one with more is left to the kernel's spread part


def redrawn_pairs(gram: Gram, pairs: Pairs, solved: Solved, rng: np.random.Generator) -> Pairs:
    n, pairs = len(gram.basis), dict(pairs)
    possible, inverse, alpha = n * (n - 1) // 2, solved.inverse, solved.alpha
    for i, j in [*pairs, *_promising(gram, pairs, solved)]:
        present = pairs.pop((i, j), 0.0)
        block = (gram.blocks[i][:, :, None] * gram.blocks[j][:, None]).reshape(len(alpha), -1)
        block = np.hstack([block, gram.blocks[i], gram.blocks[j]])
        through = inverse @ block
        gains, directions = np.linalg.eigh(block.T @ through)
        pulls, changes = alpha @ block @ directions, (_SIZES - present)[:, None]
        growth = np.maximum(1 + changes * gains, 1e-12)
        odds = np.sum(changes * pulls**2 / growth - np.log(growth), axis=1) / 2
        # About half a link is expected in all, and each one found makes another likelier.
        odds[1:] += np.log((len(pairs) + 0.5) / (possible - len(pairs) + 1) / (len(_SIZES) - 1))
        chosen = int(np.argmax(odds + rng.gumbel(size=len(odds))))
        if chosen:
            pairs[i, j] = float(_SIZES[chosen])
        if _SIZES[chosen] != present:
            through, shrink = through @ directions, changes[chosen] / growth[chosen]
            inverse = inverse - (through * shrink) @ through.T
            alpha = alpha - through @ (shrink * pulls)
    return pairs


def _promising(gram: Gram, pairs: Pairs, solved: Solved) -> list[tuple[int, int]]:
    """By the score test: what the residuals say for a pair, against what chance would."""
    joint, starts = np.hstack(gram.blocks), gram.joint_starts
    pulls = ((joint.T * solved.alpha) @ joint) ** 2
    pulls = np.add.reduceat(np.add.reduceat(pulls, starts[:-1]), starts[:-1], axis=1)
    expected = (gram.kernels * gram.summing(solved.inverse)) @ gram.kernels.T
    widths = np.outer(np.diff(starts), np.diff(starts))
    scores = (pulls / np.maximum(expected, 1e-9) - 1) * np.sqrt(widths)
    scores[np.tri(len(scores), dtype=bool) | (widths > _WIDEST)] = -np.inf
    for pair in pairs:
        scores[pair] = -np.inf
    best = np.argsort(-scores, axis=None)[:_NEWCOMERS]
    return [divmod(int(at), len(scores)) for at in best if scores.flat[at] > -np.inf]
