"""Ridge regression on dense columns, or on a Gaussian kernel of them."""

from copy import copy
from functools import reduce
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh

from ..kernels import Kernel
from .folds import draw_folds
from .workers import each_of, tick

# A penalty p expects the features to explain 1/p of the targets' variance. Under heavy noise,
# chance often favours a larger one than these, and that would predict a single class.
PENALTIES = np.geomspace(1e-3, 1e2, 16)
BLOCK_ROWS = 1000
# With more rows than this for each feature, folds lose little, and take a third of the time.
ROWS_PER_FEATURE, FOLDS = 5, 10
# Features that vary less than this are rounding.
LEAST_VARIANCE = 1e-3
# This keeps the landmarks' kernel matrix invertible, as a share of its largest row sum.
JITTER = 1e-8
# Rounding in the sums, as a share of their trace. A penalty must outweigh it.
ROUNDING = 1e-15


class Linear:
    """A learner whose scores are a ``level`` plus features times ``coefficients``."""

    level: np.ndarray
    coefficients: np.ndarray

    def restate(self, change: np.ndarray, shift: np.ndarray) -> None:
        """Become the fit to ``targets @ change + shift``."""
        self.level = self.level @ change + shift
        self.coefficients = (self.coefficients @ change).astype(self.coefficients.dtype)


class Ridge(Linear):
    """Ridge regression on the features or a Nyström map, tuned by held-out error."""

    block = "dense"

    def __init__(self, kernel: Kernel | None, landmarks: np.ndarray) -> None:
        self.kernel, self.landmarks = kernel, landmarks

    def fit_held_out(
        self,
        X: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        groups: np.ndarray | None = None,
    ) -> np.ndarray:
        """Fit, and score each row without it, or without its fold if rows are many or grouped."""
        metric = self._metric(X)
        if groups is None and len(X) <= ROWS_PER_FEATURE * max(len(metric), len(self.landmarks)):
            return self._fit_by_rows(self._map(X), targets, weights, metric)
        fold = draw_folds(len(X), groups, 0, count=FOLDS)
        return self._fit_by_folds(X, targets, weights, metric, fold)

    def predict(self, X: np.ndarray) -> np.ndarray:
        shift = self.level - self.centre @ self.coefficients
        return shift + np.vstack([self._map(rows) @ self.coefficients for rows in _blocks(X)])

    def _fit_by_rows(
        self, features: np.ndarray, targets: np.ndarray, weights: np.ndarray, metric: np.ndarray
    ) -> np.ndarray:
        """Exact leave-one-out scores, which the leverages give for every penalty at once."""
        tick(self._stage)
        total, sums = weights.sum(), _sums(features, targets, weights)
        penalties, basis, shrinkage, path = self._path(sums, metric)
        features -= self.centre
        features, targets = features @ basis, targets - self.level
        fitted = np.tensordot(features, path, axes=1)
        leverage = 1 / total + np.square(features, out=features) @ shrinkage
        own = np.minimum(weights[:, None] * leverage, 1 - 1e-6)[..., None]
        scores = (fitted - own * targets[:, None]) / (1 - own)
        best = np.argmin(weights @ ((scores - targets[:, None]) ** 2).sum(axis=2))
        self.coefficients = basis @ path[:, best]
        # Leaving a row out moves the mean away from its label, which can outweigh a weak signal.
        share = weights / np.maximum(total - weights, 1e-12)
        return self.level + scores[:, best] + share[:, None] * targets

    def _fit_by_folds(
        self,
        X: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        metric: np.ndarray,
        fold: np.ndarray,
    ) -> np.ndarray:
        """One pass over the rows serves every fold, whose sums are taken from those of all."""
        folds = [np.flatnonzero(fold == number) for number in range(fold.max() + 1)]

        def sums_of(rows: np.ndarray) -> Any:
            parts = _blocks(rows)
            return sum(_sums(self._map(X[part]), targets[part], weights[part]) for part in parts)

        sums = list(each_of(sums_of, folds, self._stage))
        whole, judges = reduce(np.add, sums), reduce(np.add, sums[: max(len(folds) // 3, 1)])
        penalties, basis, _, path = self._path(whole - judges, metric)
        tried = np.moveaxis(np.tensordot(basis, path, axes=1), 1, 0)
        ridge = metric * penalties[np.argmin([self._error(each, judges) for each in tried])]
        ridge += np.eye(len(ridge)) * ROUNDING * whole.trace()

        def solved(learner: Ridge, sums: np.ndarray) -> Ridge:
            gram, products = learner._centre(sums, len(metric))
            factor = cho_factor((gram + ridge).T, overwrite_a=True, check_finite=False)
            learner.coefficients = cho_solve(factor, products, check_finite=False)
            return learner

        def held_out(number: int) -> np.ndarray:
            learner, rows = solved(copy(self), whole - sums[number]), folds[number]
            return np.vstack([learner.predict(X[part]) for part in _blocks(rows)])

        scores = np.empty(targets.shape)
        for rows, found in zip(
            folds, each_of(held_out, range(len(folds)), self._stage), strict=True
        ):
            scores[rows] = found
        solved(self, whole)
        return scores

    @property
    def _stage(self) -> str:
        return "linear model" if self.kernel is None else "kernel model"

    def _map(self, X: np.ndarray) -> np.ndarray:
        """A fresh array. scikit-learn's ``rbf_kernel`` takes twice as long."""
        X = X.astype(float)
        if self.kernel is None:
            return X
        assert self.kernel.gamma is not None
        values = X @ (2 * self.kernel.gamma * self.landmarks.T)
        values -= self.kernel.gamma * np.einsum("ij,ij->i", X, X)[:, None]
        values -= self.kernel.gamma * np.einsum("ij,ij->i", self.landmarks, self.landmarks)
        return np.exp(values, out=values)

    def _metric(self, X: np.ndarray) -> np.ndarray:
        """The quadratic form of the coefficients that is penalised."""
        if self.kernel is None:
            return np.eye(X.shape[1])
        inner = self._map(self.landmarks)
        return inner + JITTER * inner.sum(axis=1).max() * np.eye(len(inner))

    def _centre(self, sums: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Set the means, and return the features' centred products with themselves and targets."""
        means = sums[0, 1:] / sums[0, 0]
        self.centre, self.level = means[:width], means[width:]
        centred = sums[1 : width + 1, 1:] - np.outer(sums[0, 1 : width + 1], means)
        return centred[:, :width], centred[:, width:]

    def _path(self, sums: np.ndarray, metric: np.ndarray) -> tuple[np.ndarray, ...]:
        """The penalties, a basis of uncorrelated features, how much each penalty shrinks each
        of those, and their coefficients (features, penalties, K)."""
        gram, products = self._centre(sums, len(metric))
        spectrum, basis = np.linalg.eigh(gram) if self.kernel is None else eigh(gram, metric)
        spectrum = spectrum.clip(min=0)
        penalties = PENALTIES * max(spectrum.sum() / sums[0, 0], LEAST_VARIANCE)
        shrinkage = 1 / np.add.outer(spectrum, penalties)
        return penalties, basis, shrinkage, shrinkage[..., None] * (basis.T @ products)[:, None]

    def _error(self, coefficients: np.ndarray, sums: np.ndarray) -> float:
        """The squared error on the rows that have these sums."""
        shift = self.level - self.centre @ coefficients
        miss = np.vstack([shift, coefficients, -np.eye(len(shift))])
        return float(np.vdot(miss, sums @ miss))


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(BLOCK_ROWS, len(rows), BLOCK_ROWS))


def _sums(features: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted sums of products among a constant, the features and the targets."""
    block = np.column_stack([np.ones(len(weights)), features, targets])
    block *= np.sqrt(weights[:, None])
    return block.T @ block
