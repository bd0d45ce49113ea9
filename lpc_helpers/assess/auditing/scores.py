"""Predicted true scores, from the guesses and the verdicts so far."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...noise.labels import MISSING
from .guesses import Guesses

# Prior deviations of the regression's weights, and of a true score around it.
LEVEL, SLOPE, GAP, KIND, NOISE = 0.3, 0.3, 0.1, 0.1, 0.2


@dataclass(frozen=True)
class ScoreBelief:
    """A linear regression of the true score on the guesses, their gaps and the row's kinds.

    So a judge that is always one point too harsh is as useful as an exact one.
    """

    weights: np.ndarray
    levels: np.ndarray
    level: float

    def chances(self, guesses: Guesses) -> Iterator[tuple[slice, np.ndarray]]:
        """Each row's expected score."""
        expected = self.weights @ _terms(guesses.choices) + self.levels[guesses.kinds].sum(axis=0)
        yield slice(None), (self.level + expected).clip(0, 1)


def fit_score_belief(guesses: Guesses, rows: np.ndarray, truth: np.ndarray) -> ScoreBelief:
    """The posterior mode. It starts halfway between the guesses and the middle of the scale."""
    n_guesses, has_kind = len(guesses.names), guesses.has_kind(rows)
    design = np.column_stack([_terms(guesses.choices[:, rows]).T, has_kind, np.ones(len(rows))])
    sizes = [n_guesses, n_guesses, has_kind.shape[1], 1]
    mean = np.repeat([0.5 / n_guesses, 0, 0, 0.5], sizes)
    precision = np.diag(np.repeat([SLOPE, GAP, KIND, LEVEL], sizes) ** -2.0) * NOISE**2
    found = mean + np.linalg.solve(design.T @ design + precision, (truth - design @ mean) @ design)
    return ScoreBelief(found[: 2 * n_guesses], found[2 * n_guesses : -1], found[-1])


def _terms(choices: np.ndarray) -> np.ndarray:
    is_gap = choices == MISSING
    return np.concatenate([np.where(is_gap, 0, choices - 0.5), is_gap])
