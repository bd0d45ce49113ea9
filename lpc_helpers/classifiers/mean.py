"""The mean classifier: the closed-form minimiser of the unhinged loss."""

from numbers import Real
from typing import Any

import numpy as np

from ..minimax.features import Standardiser
from .base import check_count
from .given_noise import ScoringClassifier
from .herding import herd
from .kernels import Kernel

# A fitted threshold is chosen on at most this many rows, which keeps fitting linear in n.
THRESHOLD_ROWS = 5000


class MeanClassifier(ScoringClassifier):
    r"""A classifier that picks the class whose rows are most similar, by the unhinged loss.

    It takes the sign of the kernel mean :math:`f(x) = \frac1n \sum_i y_i k(x_i, x)`.

    Each :math:`y_i` is replaced by its unbiased estimate from the noisy label. Symmetric noise
    only rescales :math:`f`, so it needs no transition. With more than two classes there is one
    such score for each class against the rest. Unlabelled rows are ignored.

    Parameters
    ----------
    transition : array, DataFrame, dict by source, "estimate" or None
        ``transition[observed, true]``. A singular matrix is refused.
    kernel : "linear", "rbf", "laplacian", "poly" or callable
        A callable takes two tables and returns their positive semi-definite Gram matrix.
    gamma : float, optional
        The kernel's coefficient; ``1 / n_columns`` by default.
    threshold : float or "fit"
        For two classes, the score above which the second is predicted. "fit" takes the one
        with the least noise-corrected training error.
    max_points : int, optional
        Compress the mean to at most this many points by the kernel herding of Chen et al. (2010),
        in the Frank–Wolfe form of Bach et al. (2012).
    standardise : bool
        Standardise the columns first. Without it, this is the rule of van Rooyen et al. (2015).

    Attributes
    ----------
    classes_ : array
    points_, dual_coef_ : arrays
        The score is ``kernel(x, points_) @ dual_coef_ - threshold_``, on the prepared columns.
    threshold_ : float
    compression_error_ : float
        The distance from the full mean. Herding moves no score by more than this times
        ``sqrt(k(x, x))``.

    Examples
    --------
    The mean of ``y * x`` is (2 + 1 + 1 + 2) / 4, so the score is 1.5 x.

    >>> from lpc_helpers import MeanClassifier
    >>> X, y = [[-2], [-1], [1], [2]], [-1, -1, 1, 1]
    >>> model = MeanClassifier(standardise=False).fit(X, y)
    >>> model.decision_function([[-1], [2]]).round(2).tolist()
    [-1.5, 3.0]

    Flipping a quarter of each point's labels halves the score, and changes no prediction.

    >>> model = model.fit(X * 4, y * 3 + [1, 1, -1, -1])
    >>> model.decision_function([[-1], [2]]).round(2).tolist()
    [-0.75, 1.5]
    >>> model.predict([[-1], [2]]).tolist()
    [-1, 1]
    """

    def __init__(
        self,
        transition: Any = None,
        *,
        kernel: Any = "linear",
        gamma: float | None = None,
        threshold: float | str = 0.0,
        max_points: int | None = None,
        standardise: bool = True,
    ) -> None:
        self.transition = transition
        self.kernel = kernel
        self.gamma = gamma
        self.threshold = threshold
        self.max_points = max_points
        self.standardise = standardise

    def fit(self, X: Any, y: Any, sources: Any = None) -> "MeanClassifier":
        """Learn from noisy ``y``. ``sources`` names each row's key in a dict of transitions."""
        self.kernel_ = Kernel(self.kernel, self.gamma)
        X = self._read_features(X, reset=True)
        labels = self._read_labels(X, y, sources)
        self._check_settings(len(labels.classes))
        X = X[labels.labelled]
        scaler = Standardiser(for_distances=not self._is_one_vector)
        self.scaler_ = scaler.fit(X) if self.standardise else None
        if self.scaler_ is not None and self.scaler_.stays_sparse_ and not self._is_one_vector:
            self.kernel_.check_uncentred()
        points = self._prepare(X)
        targets = labels.unbiased_targets()
        # Centred, so that what all classes share does not enter the mean that herding chases.
        signs = 2 * (targets - 1 / targets.shape[1])
        signs = signs[:, 1:] if signs.shape[1] == 2 else signs

        mixture, self.compression_error_ = np.full(len(signs), 1 / len(signs)), 0.0
        if self.max_points is not None and self.max_points < len(signs):
            mixture, self.compression_error_ = herd(self.kernel_, points, signs, self.max_points)
        weights = mixture[:, None] * signs
        if self._is_one_vector:
            self.points_, self.dual_coef_ = (points.T @ weights).T, np.eye(signs.shape[1])
        else:
            self.points_, self.dual_coef_ = points[mixture > 0], weights[mixture > 0]
        if self.threshold == "fit":
            self.threshold_ = self._best_threshold(X, signs[:, 0])
        else:
            self.threshold_ = float(self.threshold)
        self.classes_ = labels.classes
        return self

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return self.kernel_.apply(self._prepare(X), self.points_, self.dual_coef_) - self.threshold_

    @property
    def _is_one_vector(self) -> bool:
        return self.kernel == "linear" and self.max_points is None

    def _prepare(self, X: Any) -> Any:
        if self.scaler_ is None:
            return X
        points = self.scaler_.transform(X)
        return self.scaler_.centred(points) if self._is_one_vector else points

    def _best_threshold(self, X: Any, signs: np.ndarray) -> float:
        """The cut that leaves the most negative total of corrected labels below it."""
        rows = np.linspace(0, len(signs) - 1, min(len(signs), THRESHOLD_ROWS)).astype(int)
        scores = self.kernel_.apply(self._prepare(X[rows]), self.points_, self.dual_coef_)[:, 0]
        levels, level_of = np.unique(scores, return_inverse=True)
        below = np.append(0, np.bincount(level_of, signs[rows]).cumsum())
        cuts = np.concatenate([[levels[0] - 1], (levels[:-1] + levels[1:]) / 2, [levels[-1] + 1]])
        ties = cuts[below <= below.min() + 1e-9]
        return float(ties[np.abs(ties).argmin()])

    def _check_settings(self, n_classes: int) -> None:
        is_number = isinstance(self.threshold, Real) and np.isfinite(float(self.threshold))
        if not (is_number or self.threshold == "fit"):
            raise ValueError(f"threshold must be a number or 'fit', not {self.threshold!r}.")
        if n_classes > 2 and self.threshold != 0:
            raise ValueError(f"threshold must be 0 with {n_classes} classes: it is for two.")
        if self.max_points is not None:
            check_count("max_points", self.max_points)
