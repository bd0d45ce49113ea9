"""How far verdicts speak for the other examples, given their number and how they were chosen."""

import numpy as np
import pandas as pd
from scipy.stats import binom

from ...noise.labels import MISSING
from ...noise.sampling import FALSE_ALARM, extremes, looks_random
from .corrector import Evidence

# The pool gets half of the say with this many verified examples, or picked ones near a row.
HALF_SAY, HALF_SAY_NEARBY = 15, 2
# As shares of a label's examples, by doubt: how far up verdicts speak, and which are not suspects.
REACH, UNSUSPECTED = 0.1, 0.7
LEAST_UNSUSPECTED = 5

PICKED = (
    "The verified rows are no random sample: they lean toward certain labels, or toward rows that "
    "look wrong. They mend themselves and rows like them, and say little of the rest. Rows drawn "
    "at random would teach the model much more."
)
ONLY_ERRORS = (
    "The verified rows are no random sample, or else the labels are worse than chance: most of "
    "their labels are wrong. They mend only themselves. If you gave only the corrections, add the "
    "rows that were checked and found right, best of all rows drawn at random."
)


class SampleWarning(UserWarning):
    """The verified rows do not look like a random sample, so less is learnt from them.

    Examples
    --------
    Every fifth label is wrong. Passing on the corrections alone, without the rows that were
    checked and found right, draws the warning.

    >>> import warnings
    >>> import pandas as pd
    >>> from lpc_helpers import NoisyLabelClassifier, SampleWarning
    >>> X = pd.DataFrame({"x": [row / 100 for row in range(100)]})
    >>> y_true = X["x"] >= 0.5
    >>> y = y_true ^ (X.index % 5 == 2)
    >>> model = NoisyLabelClassifier(random_state=0)
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     model = model.fit(X, y, verified=y_true[y != y_true])
    >>> any(each.category is SampleWarning for each in caught)
    True
    """


def trust_in_pool(evidence: Evidence, truth: np.ndarray) -> tuple[np.ndarray, str]:
    """Each example's share of the say that goes to the pool, and any caution about the sample."""
    trust = np.full(len(truth), _say((truth != MISSING).sum(), HALF_SAY))
    labelled, n_classes = np.flatnonzero(evidence.is_labelled), evidence.model.shape[1]
    said, truth = evidence.likelihood[labelled].argmax(axis=1), truth[labelled]
    if not (is_verified := truth != MISSING).any():
        return trust, ""
    doubt = pd.Series(1 - evidence.posterior[labelled, said]).round(12)
    rank = doubt.groupby(said).rank(pct=True).to_numpy()
    traits = np.column_stack([np.eye(n_classes)[said], extremes(doubt, is_verified.sum())])
    is_random = looks_random(is_verified, traits)

    # Suspects may well be mostly wrong. Other rows are so only if their verdicts chose them.
    unsuspected = is_verified & (rank <= UNSUSPECTED)
    judges = unsuspected if unsuspected.sum() >= LEAST_UNSUSPECTED else is_verified
    right, chance = (said == truth)[judges].sum(), 1 / n_classes
    if right < chance * judges.sum():
        is_clear = binom.cdf(right, judges.sum(), chance) < FALSE_ALARM
        if is_clear and (is_random or judges is unsuspected):
            return 0 * trust, ONLY_ERRORS
        return 0 * trust, "" if is_random else PICKED
    if is_random:
        return trust, ""
    for label in range(n_classes):
        own = said == label
        nearby = np.searchsorted(np.sort(rank[own & is_verified]), rank[own] + REACH, "right")
        trust[labelled[own]] *= _say(nearby, HALF_SAY_NEARBY)
    return trust, PICKED


def _say(count: np.ndarray, half: int) -> np.ndarray:
    return count**2 / (count**2 + half**2)
