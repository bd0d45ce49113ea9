"""What the minimax estimators share: solve a program, keep its solution, apply its rule."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..minimax.moments import Moments, count_blocks
from ..minimax.program import Program, SolverError, class_scores
from ..minimax.progress import Progress, TimeLimitError
from ..minimax.repair import REPAIRS, solve_with_repair
from ..minimax.rule import level_ties, project_to_simplex, randomised_rule
from ..minimax.solver import SOLVERS, check_size
from ..noise.labels import MISSING, class_columns, encode_labels
from ..noise.parsing import Transition
from ..noise.sources import NoisyLabels
from .base import check_choice, check_positive
from .given_noise import GivenNoiseClassifier

MARGINALS = ("free", "empirical")
# A row this many times as far out as the typical one leaves the others too few digits.
OUTLIER_RATIO = 1e3


class MinimaxClassifier(GivenNoiseClassifier):
    """A subclass supplies ``_psi`` and builds the uncertainty set."""

    on_empty: str
    marginal: str
    solver: str
    combine: str
    time_limit: float | None
    verbose: bool

    def class_scores(self, X: Any) -> np.ndarray:
        """The scores ``Phi(x, y) . mu + gamma``, one column per class.

        Returns
        -------
        (n, K) array
            The scores from which ``predict_proba`` makes its rule. They may be negative.
        """
        check_is_fitted(self, "classes_")
        mixing, doubts = self.program_.mixing, self.program_.doubts
        return class_scores(self._psi(X), self.weights_, mixing, doubts) + self.offset_

    def predict_proba(self, X: Any) -> np.ndarray:
        """The randomised rule h(y | x). It is a way to act, not an estimate of P(y | x).

        Returns
        -------
        (n, K) array
            The chance with which the rule answers each of ``classes_``, for each row of X.
        """
        scores = self.class_scores(X)
        rule = project_to_simplex if self.program_.fixed_marginal else randomised_rule
        return level_ties(rule(scores))

    def predict(self, X: Any) -> np.ndarray:
        """The argmax rule: the likeliest class under h, and the first of them in a tie.

        Returns
        -------
        (n,) array
            One of ``classes_`` for each row of X.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def randomised_score(self, X: Any, y: Any) -> float:
        """The accuracy of the randomised rule: the mean of h(y | x), so nothing is sampled.

        Returns
        -------
        float
            The mean over the labelled rows, from 0 to 1.
        """
        probabilities = self.predict_proba(X)
        y = self._check_target(y, len(probabilities))
        columns = class_columns(y, self.classes_)
        chance = np.where(columns == MISSING, 0, probabilities[np.arange(len(columns)), columns])
        return float(chance[~pd.isna(np.asarray(y))].mean())

    @property
    def _covers_sets(self) -> bool:
        """Whether a ``TransitionSet`` is covered whole, or stands for its best guess."""
        return False

    def _psi(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def _check_solver_settings(self) -> None:
        check_choice("on_empty", self.on_empty, REPAIRS)
        check_choice("marginal", self.marginal, MARGINALS)
        check_choice("solver", self.solver, SOLVERS)
        if self.time_limit is not None:
            check_positive("time_limit", self.time_limit)

    def _parse_within_limit(
        self, y: Any, sources: Any, features: int, remedy: str
    ) -> tuple[NoisyLabels, Transition]:
        """Parse the labels, and refuse a program that is too large before any of it is built."""
        if self.transition is None or isinstance(self.transition, str):
            # Parsing makes square matrices with a row for each label.
            check_size(len(encode_labels(y)[0]), features, remedy)
        labels, parsed = self._parse_labels(y, sources, len(y))
        check_size(count_blocks(labels, self.combine), features, remedy)
        return labels, parsed

    def _solve(
        self, psi: np.ndarray, moments: Moments, half_width: np.ndarray, radius: float = 0.0
    ) -> None:
        fixed = self.marginal == "empirical"
        doubts = moments.doubts if self._covers_sets else ()
        program = Program(psi, moments.mixing, moments.mean, half_width, radius, fixed, doubts)
        try:
            with Progress(self.time_limit) as progress:
                self.program_, solution, self.repair_ = solve_with_repair(
                    program, moments.standard_error, self.on_empty, self.solver, progress
                )
        except SolverError as error:
            distance = np.abs(psi - np.median(psi, axis=0)).max(axis=1)
            is_far = distance.max() > OUTLIER_RATIO * np.median(distance) > 0
            if isinstance(error, TimeLimitError) or not is_far:
                raise
            raise SolverError(
                f"The row at position {distance.argmax()} is an outlier, far from all the others, "
                f"and is the likely cause. Correct it, or clip its values. {error}"
            ) from None
        self.weights_, self.offset_ = solution.weights, solution.offset
        self.minimax_risk_, self.worst_case_ = solution.minimax_risk, solution.worst_case
        self.duality_gap_, self.method_ = solution.gap, solution.method
