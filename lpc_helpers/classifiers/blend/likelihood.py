"""The likelihood of the labels under a softmax of weighted scores, and its slopes."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from .items import Items, safe_log

# Batches of this many scores for each learner stay in the processor's cache.
BATCH_ENTRIES = 20_000


class Misfit(NamedTuple):
    """Minus the log-likelihood, its slopes, and the expected ``counts`` of (label, true class)."""

    cost: float
    by_weight: np.ndarray
    by_offset: np.ndarray
    counts: np.ndarray


class Likelihood:
    """That of the items' answers, or of ``soft`` labels in their place."""

    def __init__(self, scores: np.ndarray, items: Items, soft: np.ndarray | None) -> None:
        # Classes come first here, since numpy is slow along a short last axis.
        self.scores = np.ascontiguousarray(scores.transpose(2, 0, 1))
        self.weights, self.soft = items.weights, soft
        # Each batch makes a square of counts, so it has at least as many rows as there are classes.
        n_classes = scores.shape[2]
        batches = gen_batches(len(items.rows), max(BATCH_ENTRIES // n_classes, n_classes))
        self.batches = [(rows, part := items.answers[rows], part.T) for rows in batches]

    def misfit(self, weights: np.ndarray, offsets: np.ndarray, matrices: list) -> Misfit:
        log_matrix = safe_log(np.vstack(matrices))
        total: list[Any] = [0] * len(Misfit._fields)
        for rows, answers, by_label in self.batches:
            scores, mass = self.scores[:, :, rows].astype(float), self.weights[rows]
            logits = weights @ scores + offsets[:, None]
            chances, cost = _normalised(logits)
            if self.soft is None:
                logits += (answers @ log_matrix).T
                posterior, explained = _normalised(logits)
            else:
                posterior = self.soft[rows].T
                explained = (posterior * logits).sum(axis=0)
            slope = (chances - posterior) * mass
            part = Misfit(
                cost=mass @ (cost - explained),
                by_weight=(scores @ slope[..., None]).sum(axis=(0, 2)),
                by_offset=slope.sum(axis=1),
                counts=by_label @ (posterior * mass).T,
            )
            total = [so_far + new for so_far, new in zip(total, part, strict=True)]
        return Misfit(*total)


def _normalised(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The softmax of each column, and the logarithm of its sum of exponentials."""
    top = logits.max(axis=0)
    chances = np.exp(logits - top)
    total = chances.sum(axis=0)
    chances /= total
    return chances, top + np.log(total)
