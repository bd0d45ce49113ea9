"""Regression targets whose conditional mean is, as nearly as possible, the clean posterior."""

from typing import Any

import numpy as np
from scipy.special import softmax

from ...noise.sources import rows_to_distributions
from .forest import Forest
from .items import Items
from .workers import each_of

# A contrast between classes that the noise nearly erases is restored only this far.
MAX_AMPLIFICATION = 20
# Trees break ties between splits on the last bit of a sum. Sums of these steps are exact.
GRID = 2.0**-10


def regression_targets(items: Items, matrices: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Centred targets (items, K), and weights that say how informative each one is."""
    n_classes = matrices[0].shape[1]
    if items.has_repeats:
        beliefs = softmax(items.log_likelihood(matrices), axis=1) - 1 / n_classes
        weights = (beliefs**2).sum(axis=1) / (1 - 1 / n_classes)
    else:
        # blur[g] maps the centred clean posterior to the mean belief from source g's label.
        by_label = [rows_to_distributions(m) for m in matrices]
        blur = np.array([b.T @ m for b, m in zip(by_label, matrices, strict=True)]) - 1 / n_classes
        source = np.repeat(range(len(matrices)), list(map(len, matrices)))
        weights = items.answers @ blur.trace(axis1=1, axis2=2)[source] / (n_classes - 1)
        shares = np.bincount(source, items.answers.sum(axis=0)) / weights.sum()
        values, vectors = np.linalg.eigh(np.tensordot(shares, blur, axes=1))
        unblur = (vectors / np.maximum(values, values[-1] / MAX_AMPLIFICATION)) @ vectors.T
        beliefs = items.answers @ ((np.vstack(by_label) - 1 / n_classes) @ unblur)
    weights = np.maximum(weights, GRID * max(weights.max(), GRID))
    beliefs /= weights[:, None]
    return on_grid(beliefs), weights / weights.mean()


def fit_learners(
    learners: list[Any],
    features: Any,
    targets: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray | None,
) -> np.ndarray:
    """Fit each learner to its block, and return the held-out scores (learners, items, K).

    The targets are ``on_grid``.
    """
    n_items, n_classes = targets.shape
    weights = on_grid(weights / weights.mean()).clip(min=GRID).astype(float)
    task = targets, weights, groups
    # The largest array of a fit: in single precision, and laid out as the likelihood reads it.
    scores = np.empty((n_classes, len(learners), n_items), np.float32).transpose(1, 2, 0)
    simpler: list[np.ndarray] = []
    for learner, own in zip(learners, scores, strict=True):
        block = getattr(features, learner.block)
        if isinstance(learner, Forest):
            own[:] = learner.fit_held_out(block, *task, rivals=simpler)
        else:
            own[:] = learner.fit_held_out(block, *task)
            simpler.append(own)
    return scores


def restate(learners: list[Any], scores: np.ndarray, before: tuple, after: tuple) -> bool:
    """Carry the learners and their ``scores`` over to other targets and weights, if that can be.

    Least squares is linear in the targets, and one source's are linear in its labels. So its
    estimated matrix needs no second fit. Several sources' matrices change the weights, and do.
    """
    (old, old_weights), (new, weights) = before, after
    if not (all(hasattr(e, "restate") for e in learners) and np.allclose(old_weights, weights)):
        return False
    shares = np.add(old, 1 / old.shape[1], dtype=float)
    products = np.column_stack([each @ shares for each in new.T])
    change = np.linalg.lstsq(shares.T @ shares, products, rcond=1e-10)[0]
    misses = (np.abs(shares @ a - b).max() for a, b in zip(change.T, new.T, strict=True))
    if not all(miss < 10 * GRID for miss in misses):
        return False
    del shares
    for learner, own in zip(learners, scores, strict=True):
        learner.restate(change, shift := change.mean(axis=0))
        own[:] = own @ change + shift
    return True


def score_rows(learners: list[Any], features: Any) -> np.ndarray:
    """Each fitted learner's scores (learners, rows, K)."""

    def score(learner: Any) -> np.ndarray:
        return learner.predict(getattr(features, learner.block))

    return np.array([*each_of(score, learners, "scoring")])


def on_grid(values: np.ndarray) -> np.ndarray:
    steps = values / GRID
    return steps.round(out=steps).astype(np.float32, copy=False) * GRID  # which is exact
