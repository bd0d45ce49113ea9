"""The test that bounds the wrong labels among the rows that pass unchecked.

Each row is checked with one chance. Rows pass, surest first, until the checks have found ``stop``
wrong ones. More than ``allowed`` wrong rows pass only if fewer than ``stop`` of the first
``allowed + stop`` wrong rows were checked. The chance makes that binomial tail equal to the risk.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.stats import nbinom

from ...noise.binomial import binomial_upper

# A forecast of the errors is taken to be as uncertain as a count of this many.
FORECAST_ERRORS = 10


class Test(NamedTuple):
    """A test, and the number of its ``sheet``. The default stands for none yet."""

    sheet: int = 0
    stop: int = 0
    allowed: int = 0


class Plan(NamedTuple):
    """A test, with the rows that it is expected to reach, and to leave ``unchecked``."""

    stop: int
    allowed: int
    reached: float
    unchecked: float


def chance_of_check(stop: Any, allowed: int, confidence: float) -> np.ndarray:
    return binomial_upper(stop - 1, allowed + stop, 1 - confidence) * (stop > 0)


def plan_test(doubt: np.ndarray, allowed: int, confidence: float) -> Plan:
    """The test that should leave most rows unchecked, given each one's chance of being wrong."""
    if len(doubt) <= allowed:
        return Plan(0, 0, len(doubt), len(doubt))
    stops = np.unique(np.geomspace(1, 10 * (allowed + 1), 60).astype(int))
    chances = chance_of_check(stops, allowed, confidence)
    errors = np.quantile(np.sort(doubt).cumsum(), np.linspace(0.01, 0.99, 50))
    # The errors that are found up to each of those places are then negative binomial.
    odds = np.outer(chances, errors) / FORECAST_ERRORS
    reached = len(doubt) * nbinom.cdf(stops[:, None] - 1, FORECAST_ERRORS, 1 / (1 + odds)).mean(1)
    unchecked = (1 - chances) * reached
    if unchecked[best := unchecked.argmax()] <= allowed:
        # With no test, this many rows can still go unchecked, each counted as wrong.
        return Plan(0, 0, allowed, allowed)
    return Plan(int(stops[best]), allowed, reached[best], unchecked[best])
