"""What the blend expects before it is fitted. This matters where the labels say little."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

# The learners come simplest first. Each has half the head start of the one before, in log-odds.
HEAD_START = 2.0
# Held-out errors overstate the evidence between learners, as the rows share their models.
EVIDENCE_SHARE = 0.35
# Classes count as equally common until their squared imbalance is this many times that of chance.
BALANCE_HURDLE = 2.0


@dataclass(frozen=True)
class Prior:
    """The learners' likely ``shares``, and how far to believe that the classes are ``uneven``."""

    shares: np.ndarray
    uneven: float


def expect(scores: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Prior:
    """From the learners' held-out ``scores`` for these centred ``targets``."""
    (n_learners, _, n_classes), weights = scores.shape, weights / weights.sum()
    n_effective = 1 / (weights @ weights)
    errors = np.array([(weights @ (each - targets) ** 2).sum() for each in scores])
    log_likelihood = -n_effective * (n_classes - 1) / 2 * np.log(errors + 1e-12)
    shares = softmax(EVIDENCE_SHARE * log_likelihood + HEAD_START / 2 ** np.arange(n_learners))

    mean = weights @ targets
    by_chance = weights**2 @ ((targets - mean) ** 2).sum(axis=1)
    return Prior(shares, max(1 - BALANCE_HURDLE * by_chance / (mean @ mean + 1e-24), 0))
