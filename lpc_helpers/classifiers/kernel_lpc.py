"""The LPC whose uncertainty set is a ball around the kernel mean embedding."""

from typing import Any

import numpy as np

from ..minimax.features import Standardiser
from ..minimax.moments import Moments, count_blocks, estimate_moments
from ..minimax.progress import one_bar
from ..minimax.solver import check_size
from ..minimax.uncertainty import check_uncertainty
from .base import check_count
from .kernels import Kernel
from .minimax import MinimaxClassifier

# Directions of the landmarks' Gram matrix below this share of the largest are rounding.
EIGENVALUE_FLOOR = 1e-10
REMEDY = "Lower n_components."


class KernelLPC(MinimaxClassifier):
    r"""An ``LPC`` with a kernel, which can learn curved boundaries from noisy labels.

    Its worst case is over the distributions whose noisy mean embedding is near the observed one.

    It maximises :math:`\frac1n \sum_i f_{\tilde y_i}(x_i) - \varepsilon\|f\| + \gamma` subject to
    :math:`\sum_y (\sum_k T_{ky} f_k(x) + \gamma)^+ \le 1` at every training row, with each
    :math:`f_k` in the span of the kernel at some landmark rows. Columns are standardised first.

    Minimax risk classifiers with kernels are due to Mazuelas et al. (2023). The distance between
    mean embeddings is the maximum mean discrepancy of Gretton et al. (2012).

    Parameters
    ----------
    transition : array, DataFrame, dict by source, "estimate" or None
        ``transition[observed, true]``. It may be singular or rectangular.
    kernel, gamma
        As for ``MeanClassifier``.
    n_components : int
        The number of landmarks. With as many as there are rows, the program is the exact one.
        Numerically independent landmarks times labels may come to at most 10,000.
    uncertainty : float, "point" or "hoeffding"
        The radius: that many times the embedding's root-mean-square error; zero; or
        :math:`r (1 + \sqrt{2 \ln(1/\alpha)}) / \sqrt n`, where :math:`k(x, x) \le r^2`. The last
        covers with probability ``1 - alpha`` only for a bounded kernel and a scaling that was
        not fitted to these rows.
    random_state : int, Generator or None
        Picks the landmarks.
    alpha, on_empty, marginal, solver, combine, time_limit, verbose
        As for ``LPC``, whose fitted attributes this has too.

    Examples
    --------
    No line parts the corners of this square. A fifth of the labels at each corner is wrong.

    >>> from lpc_helpers import KernelLPC, symmetric_transition
    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> X = corners * 10
    >>> y = [0, 1, 1, 0] * 8 + [1, 0, 0, 1] * 2
    >>> model = KernelLPC(symmetric_transition(0.2), random_state=0)
    >>> model.fit(X, y).predict(corners).tolist()
    [0, 1, 1, 0]
    >>> round(model.randomised_score(corners, [0, 1, 1, 0]), 2)
    1.0
    """

    def __init__(
        self,
        transition: Any = None,
        *,
        kernel: Any = "rbf",
        gamma: float | None = None,
        n_components: int = 100,
        uncertainty: Any = 0.3,
        alpha: float = 0.05,
        on_empty: str = "widen",
        marginal: str = "free",
        solver: str = "auto",
        random_state: Any = None,
        combine: str = "weighted",
        time_limit: float | None = None,
        verbose: bool = False,
    ) -> None:
        self.transition = transition
        self.kernel = kernel
        self.gamma = gamma
        self.n_components = n_components
        self.uncertainty = uncertainty
        self.alpha = alpha
        self.on_empty = on_empty
        self.marginal = marginal
        self.solver = solver
        self.random_state = random_state
        self.combine = combine
        self.time_limit = time_limit
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sources: Any = None) -> "KernelLPC":
        """Learn from noisy ``y``. ``sources`` names each row's key in a dict of transitions."""
        self._check_solver_settings()
        check_uncertainty(self.uncertainty, self.alpha, ("point", "hoeffding"))
        check_count("n_components", self.n_components)
        self.kernel_ = Kernel(self.kernel, self.gamma)
        X = self._read_features(X, reset=True)
        y = self._check_target(y, X.shape[0])
        self.scaler_ = Standardiser(for_distances=True).fit(X)
        if self.scaler_.stays_sparse_:
            self.kernel_.check_uncentred()
        given = self._parse_within_limit(y, sources, 1, REMEDY)
        with one_bar("KernelLPC", self.verbose):
            points = self.scaler_.transform(X)
            self._fit_landmarks(points)
            check_size(count_blocks(given[0], self.combine), self.whitening_.shape[1], REMEDY)
            labels = self._settle_noise(X, y, sources, *given)
            psi = self.kernel_.apply(points, self.landmarks_, self.whitening_)
            moments = estimate_moments(psi, labels, self.combine)
            self._solve(psi, moments, np.zeros_like(moments.mean), self._radius(points, moments))
        self.classes_ = labels.classes
        return self

    def _fit_landmarks(self, points: np.ndarray) -> None:
        """Nyström's map, cut to the numerical rank: smooth kernels need few directions."""
        rng = np.random.default_rng(self.random_state)
        count = min(self.n_components, points.shape[0])
        self.landmarks_ = points[np.sort(rng.choice(points.shape[0], count, replace=False))]
        values, vectors = np.linalg.eigh(self.kernel_(self.landmarks_, self.landmarks_))
        if values[-1] <= 0 or values[0] < -1e-6 * values[-1]:
            raise ValueError(
                "The kernel must be positive semi-definite, and not zero on these rows."
            )
        kept = values > EIGENVALUE_FLOOR * values[-1]
        self.whitening_ = vectors[:, kept] / np.sqrt(values[kept])

    def _radius(self, points: np.ndarray, moments: Moments) -> float:
        if self.uncertainty != "hoeffding":
            errors = 0.0 if self.uncertainty == "point" else self.uncertainty
            return float(errors * np.linalg.norm(moments.standard_error))
        size = np.sqrt(self.kernel_.diagonal(points).max() * moments.influence)
        return float(size * (1 + np.sqrt(2 * np.log(1 / self.alpha))))

    def _psi(self, X: Any) -> np.ndarray:
        points = self.scaler_.transform(self._read_features(X, reset=False))
        return self.kernel_.apply(points, self.landmarks_, self.whitening_)
