"""The Linear Probabilistic Classifier."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from ..features.frames import as_plain
from ..minimax.features import FeatureMap
from ..minimax.moments import estimate_moments
from ..minimax.progress import one_bar
from ..minimax.solver import FEWER_FEATURES
from ..minimax.uncertainty import NAMED_SETS, check_uncertainty, half_widths, statistic_ranges
from .minimax import MinimaxClassifier


class LPC(MinimaxClassifier):
    r"""The thesis's classifier: the one with the least worst-case error, learnt from noisy labels.

    Give it the transition matrix, and fit it as any scikit-learn classifier. For accuracy, set
    ``marginal="empirical"``. The default is the form of the thesis.

    It solves :math:`\min_h \max_p \ell(h, p)` over the distributions :math:`p` on the training
    points whose noisy moments :math:`\tilde\Phi T p` lie in a box around their estimates.

    This is the linear probabilistic classifier of Mazuelas, Zanoni and Pérez (2019), later called
    the minimax risk classifier. The correction for label noise is that of Buoncompagni (2020). The
    fixed marginal comes from Mazuelas et al. (2022), and the default width of 0.3 standard errors
    from Mazuelas et al. (2023).

    Parameters
    ----------
    transition : array, DataFrame, TransitionSet, dict by source, "estimate" or None
        ``transition[observed, true]``. It may be singular or rectangular. None: clean labels.
        "estimate" takes the matrix that ``NoisyLabelClassifier`` finds. ``transition_`` holds the
        matrix that was used.
    features : "linear", "quadratic", "cubic", "threshold", "kernel" or a transformer
        Named maps work on standardised columns; a transformer's output is used as it is.
        A constant column is always added. A wide sparse X needs "kernel" or a transformer.
        Features times labels may come to at most 10,000.
    uncertainty : float, "point", "clt" or "hoeffding"
        The half-width of the box in standard errors; zero; or a confidence set at level ``alpha``.
    alpha : float
        The failure probability of the "clt" and "hoeffding" sets.
    on_empty : "widen", "project" or "raise"
        For an empty set: widen it to 0.3 standard errors beyond the least width that works,
        move its centre by the QP (2.26), or raise ``EmptySetError``.
    marginal : "free" or "empirical"
        With "free", as in the thesis, the worst case may also move weight between the rows. With
        "empirical", the fixed marginal, it may change only their classes. Only "free"
        covers a whole ``TransitionSet``; "empirical" uses the set's ``matrix``.
    solver : "auto" or "cvxpy"
        The fast exact solver, or the program as the thesis writes it.
    random_state : int, Generator or None
        Picks the rows of the "kernel" map. Nothing else is random.
    feature_range : (low, high), optional
        Bounds on the features, known in advance, for "hoeffding". The set covers with
        probability ``1 - alpha`` only with these and a map that was not fitted to the data.
    combine : "weighted", "pooled" or "stacked"
        How several sources, and unlabelled rows, enter the moments.
    time_limit : float, optional
        Seconds after which the solver raises ``SolverError``.
    verbose : bool
        Show the fit's progress on stderr from the start. Otherwise it appears after 5 seconds.
        With ``TQDM_DISABLE=1`` in the environment, it never does.

    Attributes
    ----------
    classes_ : array
        The true classes, sorted.
    minimax_risk_ : float
        The value of the program. It is no guarantee: the adversary has only the training points.
    worst_case_ : (n, K) array
        The least favourable distribution on training rows and true classes.
    weights_, offset_
        The optimal mu and gamma.
    repair_ : Repair
        What was done to an empty set, and by how much.
    program_ : Program
        The program that was solved, after any repair. It holds the training features.
    duality_gap_ : float
        The checked gap, at most 1e-6.
    method_ : str
        The algorithm that gave the solution.

    Examples
    --------
    Half of all spam is labelled "ham". So 1 and 9 labels of "spam" in 20 rows mean that 10% of
    the rows at x = 0 are spam, and 90% of those at x = 1. The best rule errs on 10%.

    >>> from lpc_helpers import LPC, binary_transition
    >>> X = [[0]] * 20 + [[1]] * 20
    >>> y = ["spam"] + ["ham"] * 19 + ["spam"] * 9 + ["ham"] * 11
    >>> T = binary_transition(rho_plus=0.5, rho_minus=0)
    >>> model = LPC(T, uncertainty="point").fit(X, y)
    >>> model.predict([[0], [1]]).tolist()
    ['ham', 'spam']
    >>> model.predict_proba([[0], [1]]).round(2).tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    >>> round(model.minimax_risk_, 2)
    0.1

    ``score`` is agreement with the labels as given: 19 + 9 of the 40.

    >>> round(model.score(X, y), 2)
    0.7

    Without the matrix, "ham" wins everywhere.

    >>> LPC(uncertainty="point").fit(X, y).predict([[0], [1]]).tolist()
    ['ham', 'ham']
    """

    def __init__(
        self,
        transition: Any = None,
        *,
        features: Any = "linear",
        uncertainty: Any = 0.3,
        alpha: float = 0.05,
        on_empty: str = "widen",
        marginal: str = "free",
        solver: str = "auto",
        random_state: Any = None,
        feature_range: Any = None,
        combine: str = "weighted",
        time_limit: float | None = None,
        verbose: bool = False,
    ) -> None:
        self.transition = transition
        self.features = features
        self.uncertainty = uncertainty
        self.alpha = alpha
        self.on_empty = on_empty
        self.marginal = marginal
        self.solver = solver
        self.random_state = random_state
        self.feature_range = feature_range
        self.combine = combine
        self.time_limit = time_limit
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sources: Any = None) -> "LPC":
        """Learn from noisy ``y``. ``sources`` names each row's key in a dict of transitions.

        Returns
        -------
        self
            The fitted classifier.
        """
        self._check_solver_settings()
        check_uncertainty(self.uncertainty, self.alpha, NAMED_SETS)
        X = self._read_input(X, reset=True)
        y = self._check_target(y, np.shape(X)[0])
        with one_bar("LPC", self.verbose):
            self.feature_map_ = FeatureMap(self.features, self.random_state).fit(X, y)
            width = self.feature_map_.count_features(X)
            given = self._parse_within_limit(y, sources, width, FEWER_FEATURES)
            psi = self.feature_map_.transform(X)
            is_ranged = self.uncertainty == "hoeffding"
            ranges = statistic_ranges(psi, self.feature_range) if is_ranged else None
            # A transformer may be what makes X readable, so noise is estimated from its output.
            readable = X if isinstance(self.features, str) else psi
            labels = self._settle_noise(readable, y, sources, *given)
            moments = estimate_moments(psi, labels, self.combine)
            self._solve(psi, moments, half_widths(moments, self.uncertainty, self.alpha, ranges))
        self.classes_ = labels.classes
        return self

    @property
    def _covers_sets(self) -> bool:
        return self.marginal == "free"

    def _psi(self, X: Any) -> np.ndarray:
        return self.feature_map_.transform(self._read_input(X, reset=False))

    def _read_input(self, X: Any, *, reset: bool) -> Any:
        if isinstance(self.features, str):
            return self._read_features(X, reset=reset)
        # A transformer may want column names or text, so it does its own checking.
        validate_data(self, as_plain(X), reset=reset, skip_check_array=True)
        return X
