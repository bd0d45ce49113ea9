"""A ``NoisyLabelClassifier`` for the package's own use, which may have encoded its rows already."""

import warnings
from typing import Any

import numpy as np

from ..features.encoder import ColumnWarning, Encoded
from .noisy import NoisyLabelClassifier, SampleWarning


class _FromEncoded(NoisyLabelClassifier):
    """It cannot predict, so it refits to corrected labels only if some rows have no label."""

    _predicts = False

    def _read_table(self, X: Encoded, *, reset: bool) -> np.ndarray:
        return X.dense

    def _fit_features(self, X: Encoded, checked: Any, items: Any) -> tuple[Encoded, np.ndarray]:
        return X, items


def fit_quietly(X: Any, y: Any, settings: dict[str, Any], **known: Any) -> NoisyLabelClassifier:
    """``known`` holds the other arguments of ``fit``, and any ``given`` probabilities.

    There is no warning of changed columns or picked rows, since the caller knows of those.
    """
    model = (_FromEncoded if isinstance(X, Encoded) else NoisyLabelClassifier)(**settings)
    with warnings.catch_warnings(), model._working(verbose=False):
        warnings.simplefilter("ignore", ColumnWarning)
        warnings.simplefilter("ignore", SampleWarning)
        return model._fit(X, y, **known)
