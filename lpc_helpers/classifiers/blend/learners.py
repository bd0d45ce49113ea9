"""Least-squares learners that can score each training example without having seen it.

The square loss is linear in the label, so noise in the targets averages out. Each learner's time
is linear in the rows, and its working memory is bounded.
"""

from typing import Any

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor
from sklearn.utils.extmath import randomized_svd

from ...features.encoder import Encoded
from ..kernels import Kernel
from .forest import Forest
from .ridge import Ridge
from .wide import WideRidge

# Gaussian kernels, as multiples of one over the total variance: wide, medium and narrow.
BANDWIDTHS = (0.15, 0.6, 2.4)
LANDMARKS = 600
# The variance of a larger table comes from a sample of its rows.
SAMPLE_ENTRIES = 2_000_000
LEAST_TOPICS, TOPIC_ROWS = 30, 4000


def make_learners(features: Encoded, rng: np.random.Generator) -> list[Any]:
    """The learners for each block that has columns. ``features`` may include unlabelled rows."""
    learners = _dense_learners(features.dense, rng) if features.dense.shape[1] else []
    return learners if features.wide is None else [*learners, WideRidge(int(rng.integers(2**31)))]


def topics(wide: Any, n_classes: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's direction among the main axes of all rows. Few verdicts go further there."""
    sample = wide[rng.permutation(wide.shape[0])[:TOPIC_ROWS]]
    count = min(max(LEAST_TOPICS, 5 * n_classes), *sample.shape)
    axes = randomized_svd(sample, count, n_iter=3, random_state=int(rng.integers(2**31)))[2]
    found = (wide @ axes.T).astype(float)
    return normalize(found - found.mean(axis=0))


def _dense_learners(X: np.ndarray, rng: np.random.Generator) -> list[Ridge | Forest]:
    """A linear model, three kernel models and three forests: the simplest first."""
    landmarks = X[rng.choice(len(X), min(LANDMARKS, len(X)), replace=False)].astype(float)
    variance = max(X[:: 1 + X.size // SAMPLE_ENTRIES].var(axis=0, dtype=float).sum(), 1e-12)
    kernels = [None, *(Kernel("rbf", width / variance) for width in BANDWIDTHS)]
    seeds, width = rng.integers(2**31, size=3), X.shape[1]
    return [
        *(Ridge(kernel, landmarks) for kernel in kernels),
        Forest(ExtraTreeRegressor, 2, max(int(0.33 * width), 1), seeds[0]),
        Forest(ExtraTreeRegressor, 8, max(int(0.7 * width), 1), seeds[1]),
        Forest(DecisionTreeRegressor, 5, int(width**0.5), seeds[2]),
    ]
