"""The bases of the estimators that need a matrix before they can learn."""

from typing import Any

import numpy as np

from ..noise.parsing import Transition
from ..noise.sources import NoisyLabels, read_labels
from .base import NoisyClassifier
from .noisy import NoisyLabelClassifier


class GivenNoiseClassifier(NoisyClassifier):
    """It takes the matrix as given, and leaves "estimate" to ``NoisyLabelClassifier``."""

    def _read_labels(self, X: Any, y: Any, sources: Any) -> NoisyLabels:
        return self._settle_noise(X, y, sources, *self._parse_labels(y, sources, X.shape[0]))

    def _settle_noise(
        self, X: Any, y: Any, sources: Any, labels: NoisyLabels, parsed: Transition
    ) -> NoisyLabels:
        """The parsed labels, with any matrix that is to be estimated filled in."""
        if parsed.to_estimate:
            # An estimator with no random_state must give the same model every time.
            seed = getattr(self, "random_state", 0)
            estimator = NoisyLabelClassifier(self.transition, random_state=seed)
            labels = read_labels(y, estimator.fit(X, y, sources).transition_, sources)
        self.transition_ = labels.named_transition(parsed.guessed)
        return labels


class ScoringClassifier(GivenNoiseClassifier):
    """A subclass supplies ``_scores``: one column for two classes, and otherwise one per class."""

    def decision_function(self, X: Any) -> np.ndarray:
        """The score of the second class, or one score per class if there are more than two."""
        scores = self._scores(self._read_features(X, reset=False))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class with the highest score."""
        scores = self.decision_function(X)
        best = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return self.classes_[best]

    def _scores(self, X: Any) -> np.ndarray:
        raise NotImplementedError
