"""The map psi(x), from which the feature map is built as one copy per label."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.kernel_approximation import Nystroem
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.sparsefuncs import mean_variance_axis

from ..migrations import opens_old_pickles

DEGREES = {"linear": 1, "quadratic": 2, "cubic": 3}
NAMED_MAPS = (*DEGREES, "threshold", "kernel")
THRESHOLD_LEVELS = np.arange(1, 10) / 10
KERNEL_LANDMARKS = 100
# A sparse matrix with no more columns than this is treated as a dense one.
NARROW_COLUMNS = 256


@opens_old_pickles
class Standardiser(TransformerMixin, BaseEstimator):
    """Standardise columns, and drop those that are constant or rescale an earlier one.

    A wide sparse matrix is scaled but not shifted, so that it ``stays_sparse_``. ``centred``
    then stands for the standardised matrix. With ``for_distances``, its columns share one scale:
    scaled apart, the rarest would decide every distance.
    """

    stays_sparse_ = False

    def __init__(self, for_distances: bool = False) -> None:
        self.for_distances = for_distances

    def fit(self, X: Any, y: Any = None) -> "Standardiser":
        self.stays_sparse_ = sparse.issparse(X) and X.shape[1] > NARROW_COLUMNS
        return self.fit_parts([sparse.csc_array(X, dtype=float) if self.stays_sparse_ else X])

    def fit_parts(self, parts: Iterable[Any]) -> "Standardiser":
        """Fit a matrix that comes a few columns at a time, so that no copy of it is made."""
        summaries = zip(*map(self._summarise, parts), strict=True)
        varies, mean, deviation, projections = map(np.concatenate, summaries)
        is_new = _first_of_their_kind(projections)
        self.kept_ = np.flatnonzero(varies)[is_new]
        self.mean_, self.scale_ = mean[is_new], deviation[is_new]
        if self.stays_sparse_ and self.for_distances and is_new.any():
            self.scale_[:] = np.sqrt(np.mean(self.scale_**2))
        return self

    def _summarise(self, part: Any) -> tuple[np.ndarray, ...]:
        """Which columns vary; and their means, deviations and projections on random directions."""
        columns = part if self.stays_sparse_ else _dense(part)
        low, high = (_dense(end).ravel() for end in (columns.min(axis=0), columns.max(axis=0)))
        size = np.maximum(-low, high)
        varies = high - low > 1e-13 * size
        # Dividing by the size first keeps the squares of extreme values finite.
        scaled, size = columns[:, np.flatnonzero(varies)] / size[varies], size[varies]
        if self.stays_sparse_:
            mean, variance = mean_variance_axis(scaled.tocsc(), axis=0)
        else:
            mean = scaled.mean(axis=0)
            scaled -= mean
            variance = np.einsum("ij,ij->j", scaled, scaled) / len(scaled)
        directions = np.random.default_rng(0).normal(size=(columns.shape[0], 4))
        directions = (directions - directions.mean(axis=0)) / np.sqrt(len(directions))
        projections = np.abs(scaled.T @ directions) / np.sqrt(variance)[:, None]
        return varies, mean * size, np.sqrt(variance) * size, projections

    def transform(self, X: Any) -> Any:
        if self.stays_sparse_:
            return sparse.csr_array(sparse.csr_array(X, dtype=float)[:, self.kept_] / self.scale_)
        X = X.toarray() if sparse.issparse(X) else np.asarray(X, dtype=float)
        return (X[:, self.kept_] - self.mean_) / self.scale_

    def centred(self, transformed: Any) -> Any:
        """The result of ``transform`` with mean zero: an operator, if it is sparse."""
        if not self.stays_sparse_:
            return transformed
        ones, shift = np.ones((transformed.shape[0], 1)), (self.mean_ / self.scale_)[None]
        return aslinearoperator(transformed) - aslinearoperator(ones) @ aslinearoperator(shift)


def _dense(X: Any) -> np.ndarray:
    return np.asfortranarray(X.toarray() if sparse.issparse(X) else X, dtype=float)


def _first_of_their_kind(projections: np.ndarray) -> np.ndarray:
    """Which columns are perfectly correlated with no earlier one.

    Such columns have equal projections on random directions, up to sign. Comparing those takes
    time and memory linear in the columns, where a correlation matrix takes their square.
    """
    order = np.argsort(projections[:, 0], kind="stable")
    starts = np.abs(np.diff(projections[order], axis=0, prepend=np.inf)).max(axis=1) > 3e-6
    is_first = np.zeros(len(order), dtype=bool)
    is_first[np.minimum.reduceat(order, np.flatnonzero(starts))] = True
    return is_first


class Thresholds(TransformerMixin, BaseEstimator):
    """One indicator ``x > t`` for each distinct decile ``t`` of each column."""

    def fit(self, X: np.ndarray, y: Any = None) -> "Thresholds":
        self.thresholds_ = []
        for column in X.T:
            # A cut at the maximum would be constant, so it moves to the next value down.
            deciles = np.quantile(column, THRESHOLD_LEVELS, method="lower")
            below_top = column[column < column.max()].max()
            self.thresholds_.append(np.unique(np.minimum(deciles, below_top)))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        pairs = zip(X.T, self.thresholds_, strict=True)
        return np.hstack([column[:, None] > cuts for column, cuts in pairs]).astype(float)


class FeatureMap(TransformerMixin, BaseEstimator):
    """psi(x): a constant column, then a named map of the standardised columns or a transformer.

    Parameters
    ----------
    features : "linear", "quadratic", "cubic", "threshold", "kernel" or a transformer
        Polynomials include cross terms. "threshold" cuts each column at its deciles. "kernel"
        is a Nyström map of a Gaussian kernel on 100 rows, with ``gamma = 1 / n_columns``.
    random_state : int, Generator or None
        Picks the rows of the "kernel" map.

    Examples
    --------
    The values 10 and 30 have mean 20 and deviation 10, so 40 becomes 2. Its features are 1, 2
    and 2 squared.

    >>> from lpc_helpers.minimax import FeatureMap
    >>> psi = FeatureMap("quadratic").fit([[10], [30]])
    >>> psi.transform([[10], [40]]).round(2).tolist()
    [[1.0, -1.0, 1.0], [1.0, 2.0, 4.0]]
    """

    def __init__(self, features: Any = "linear", random_state: Any = None) -> None:
        self.features = features
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> "FeatureMap":
        if hasattr(self.features, "fit") and hasattr(self.features, "transform"):
            self.steps_ = [clone(self.features).fit(X, y)]
            return self
        if not isinstance(self.features, str) or self.features not in NAMED_MAPS:
            raise ValueError(
                f"features must be one of {NAMED_MAPS} or a transformer, not {self.features!r}."
            )
        self.steps_ = [Standardiser(for_distances=True).fit(X)]
        if self.steps_[0].stays_sparse_ and self.features != "kernel":
            raise ValueError(
                f"The {self.features!r} map of {X.shape[1]:,} sparse columns is dense, and too "
                "wide to solve. Use features='kernel', or a transformer such as TruncatedSVD."
            )
        if len(self.steps_[0].kept_) and self.features != "linear":
            standardised = self.steps_[0].transform(X)
            self.steps_.append(self._named_step(standardised.shape[0]).fit(standardised))
        return self

    def transform(self, X: Any) -> np.ndarray:
        for step in self.steps_:
            X = step.transform(X)
        X = np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=float)
        if not np.isfinite(X).all():
            raise ValueError("The feature map gave NaN or infinity. Impute or rescale the columns.")
        # Column-major, as the solver works on whole columns of tall tables.
        psi = np.ones((len(X), 1 + X.shape[1]), order="F")
        psi[:, 1:] = X
        return psi

    def count_features(self, X: Any) -> int:
        """Count the features without building them. A transformer is tried on two rows of X.

        Returns
        -------
        int
            The number of columns that ``transform`` would give, the constant included.
        """
        last = self.steps_[-1]
        if isinstance(last, PolynomialFeatures):
            return 1 + last.n_output_features_
        if isinstance(self.features, str) and isinstance(last, Standardiser):
            return 1 + len(last.kept_)
        if sparse.issparse(X) or not hasattr(X, "__getitem__"):
            X = X.tocsr() if sparse.issparse(X) else np.asarray(X)
        X = X[:2]
        for step in self.steps_:
            X = step.transform(X)
        return 1 + np.shape(X)[1]

    def _named_step(self, n_rows: int) -> Any:
        if self.features == "threshold":
            return Thresholds()
        if self.features == "kernel":
            landmarks = min(KERNEL_LANDMARKS, n_rows)
            return Nystroem(n_components=landmarks, random_state=draw_seed(self.random_state))
        return PolynomialFeatures(DEGREES[self.features], include_bias=False, order="F")


def draw_seed(random_state: Any) -> int:
    """An integer seed for scikit-learn, which takes no Generator and would use the global state."""
    return int(np.random.default_rng(random_state).integers(2**31))
