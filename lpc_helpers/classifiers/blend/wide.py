"""The learner for many sparse columns, such as n-grams. Its time is linear in the entries."""

from copy import copy
from functools import partial

import numpy as np
from scipy import sparse
from scipy.linalg import helmert
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.utils.sparsefuncs import mean_variance_axis

from .folds import draw_folds
from .ridge import Linear
from .workers import each_of, tick

# As multiples of the total variance. Iterating is fastest for the largest, so it comes first.
PENALTIES = np.geomspace(30, 0.03, 7)
# Going on to a tenth of this changes held-out error in the fourth digit.
TOLERANCE = 1e-2
# Below this many rows, a second copy of the matrix is small and pays for itself.
FEW_ROWS = 30_000


class WideRidge(Linear):
    """Ridge regression by conjugate gradients, tuned and scored by cross-validation."""

    block = "wide"

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def fit_held_out(
        self,
        X: sparse.csr_matrix,
        targets: np.ndarray,
        weights: np.ndarray,
        groups: np.ndarray | None = None,
    ) -> np.ndarray:
        """Fit, and return each row's score from the model that left its fold out."""
        # Each row of targets sums to zero, so one column fewer holds them all.
        basis = helmert(targets.shape[1]).astype(X.dtype)
        scores = self._fit_columns(X, targets @ basis.T, weights, groups)
        self.restate(basis, np.zeros(targets.shape[1]))
        return scores @ basis

    def _fit_columns(
        self,
        X: sparse.csr_matrix,
        targets: np.ndarray,
        weights: np.ndarray,
        groups: np.ndarray | None,
    ) -> np.ndarray:
        fold = draw_folds(len(targets), groups, self.seed)
        # By columns, a product jumps about in one number a row, and those stay in the cache.
        X = X.tocsc() if X.shape[0] < FEW_ROWS else X
        spread = mean_variance_axis(X, axis=0)[1]
        penalties = PENALTIES * max(float(spread.sum()), 1e-12)
        folds = [np.flatnonzero(fold == number) for number in range(fold.max() + 1)]

        def solve(left_out: int, penalty: float, start: np.ndarray) -> WideRidge:
            kept = weights * (fold != left_out)
            return copy(self)._solve(X, targets, kept, penalty, spread, start)

        scores, least, first = np.zeros(targets.shape), np.inf, folds[0]
        start = np.zeros((X.shape[1], targets.shape[1]), X.dtype)
        for penalty in penalties:
            tick("text model")
            found = (tried := solve(0, penalty, start)).predict(X)[first]
            error = weights[first] @ ((found - targets[first]) ** 2).sum(axis=1)
            if error >= least:
                break
            chosen, least, scores[first], start = penalty, error, found, tried.coefficients
        # Each fold starts afresh, since another's solution has seen its rows.
        afresh = partial(solve, penalty=chosen, start=np.zeros_like(start))
        others = each_of(afresh, range(1, len(folds)), "text model")
        for rows, fit in zip(folds[1:], others, strict=True):
            scores[rows], start = fit.predict(X)[rows], start + fit.coefficients
        self._solve(X, targets, weights, chosen, spread, start / len(folds))
        return scores

    def _solve(
        self,
        X: sparse.csr_matrix,
        targets: np.ndarray,
        weights: np.ndarray,
        penalty: float,
        spread: np.ndarray,
        start: np.ndarray,
    ) -> "WideRidge":
        """Solve for all classes at once. scikit-learn's Ridge passes over X once for each."""
        shape, weights = (X.shape[1], targets.shape[1]), weights.astype(X.dtype)
        level, mean = np.average(targets, axis=0, weights=weights), X.T @ weights / weights.sum()

        def normal_matrix(flat: np.ndarray) -> np.ndarray:
            columns = flat.reshape(shape)
            fitted = weights[:, None] * (X @ columns - mean @ columns)
            return (X.T @ fitted).ravel() + float(penalty) * flat

        products = (X.T @ (weights[:, None] * (targets - level)).astype(X.dtype)).ravel()
        inverse = np.repeat(1 / (spread * weights.sum() + float(penalty)), shape[1])
        system, scaling = (
            LinearOperator((len(products),) * 2, each, dtype=X.dtype)
            for each in (normal_matrix, inverse.__mul__)
        )
        flat, _ = cg(system, products, start.ravel(), rtol=TOLERANCE, M=scaling)
        self.coefficients = flat.reshape(shape)
        self.level = level - mean @ self.coefficients
        return self

    def predict(self, X: sparse.csr_matrix) -> np.ndarray:
        return X @ self.coefficients + self.level
