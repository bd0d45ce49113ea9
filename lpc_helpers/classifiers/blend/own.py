"""A learner that the user brings: any classifier with ``predict_proba``."""

from copy import copy
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from ...noise.labels import positions
from .folds import draw_folds
from .stack import score_gain
from .workers import each_of

# No class is ruled out, since the blend works with logarithms.
LEAST_CHANCE = 0.01


class Raw(NamedTuple):
    """Rows as the user gave them."""

    raw: Any

    def rows(self, chosen: np.ndarray) -> "Raw":
        return Raw(_safe_indexing(self.raw, chosen))


class OwnClassifier:
    """A classifier of each target's likeliest class, scored by cross-validation.

    Its probabilities are mapped to the mean target of each such class, which undoes the noise.
    """

    block = "raw"

    def __init__(self, estimator: Any, classes: np.ndarray, seed: int) -> None:
        self.estimator, self.classes, self.seed = estimator, classes, seed

    def fit_held_out(
        self, X: Any, targets: np.ndarray, weights: np.ndarray, groups: np.ndarray | None = None
    ) -> np.ndarray:
        """Fit, and return each row's score from the model that left its fold out."""
        best = targets.argmax(axis=1)
        members = (best == np.arange(len(self.classes))[:, None]) * weights
        self.mean_targets = members @ targets / members.sum(axis=1, keepdims=True).clip(1e-12)
        # The second round of estimating the noise seldom changes what the classifier is given.
        if (task := (best.tobytes(), weights.tobytes())) != getattr(self, "task", None):
            fold = draw_folds(len(best), groups, self.seed, strata=best)
            self.task, self.held_out = task, np.zeros(targets.shape)

            def held_out(number: int) -> np.ndarray:
                (own := copy(self))._fit(X, best, weights * (fold != number))
                return own._chances(_safe_indexing(X, np.flatnonzero(fold == number)))

            for number, found in enumerate(each_of(held_out, range(fold.max() + 1), "estimator")):
                self.held_out[fold == number] = found
            self._fit(X, best, weights)
        return self._scores(self.held_out)

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(self._chances(X))

    def _fit(self, X: Any, best: np.ndarray, weights: np.ndarray) -> None:
        rows = np.flatnonzero(weights) if weights.any() else np.arange(len(best))
        self.model = clone(self.estimator) if np.ptp(best[rows]) else DummyClassifier()
        unseeded = (k for k, v in self.model.get_params().items() if v is None)
        self.model.set_params(**{k: self.seed for k in unseeded if k.endswith("random_state")})
        name = weight_parameter(self.model)
        extra = {name: weights[rows]} if name and np.ptp(weights[rows]) else {}
        self.model.fit(_safe_indexing(X, rows), self.classes[best[rows]], **extra)

    def _chances(self, X: Any) -> np.ndarray:
        found = self.model.predict_proba(X)
        chances = np.zeros((len(found), len(self.classes)))
        chances[:, positions(np.asarray(self.model.classes_), self.classes)] = found
        return chances

    def _scores(self, chances: np.ndarray) -> np.ndarray:
        return as_scores((chances @ self.mean_targets + 1 / len(self.classes)).clip(min=0))


def weight_parameter(estimator: Any) -> str | None:
    """The argument of ``fit`` that takes weights, if there is one."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (inner := weight_parameter(last)) and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def check_estimator(estimator: Any, *, is_weighted: bool) -> None:
    if isinstance(estimator, type) or not hasattr(estimator, "predict_proba"):
        raise ValueError(
            f"estimator must be a classifier with predict_proba, which {estimator!r} is not. "
            "CalibratedClassifierCV gives one to a classifier that lacks it."
        )
    if is_weighted and not weight_parameter(estimator):
        raise ValueError(f"sample_weight was given, but the fit of {estimator!r} takes none.")


def as_scores(chances: np.ndarray, least: float = LEAST_CHANCE) -> np.ndarray:
    """Scores that the blend, at the weight that it expects, turns back into these chances."""
    logs = np.log(chances + least)
    logs -= logs.mean(axis=1, keepdims=True)
    logs /= score_gain(chances.shape[1])
    return logs
