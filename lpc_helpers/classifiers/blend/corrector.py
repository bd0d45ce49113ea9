"""Learn P(true class | row, labels) from verified examples, and say how far to trust it.

The log-odds of each class pool what the labels say, what a model of the labels says, and what
models of the verified examples alone say. All scores are held out, so the pool sees a verified
example as it will see the others.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from scipy.stats import binom

from ...noise.labels import MISSING
from ...noise.sampling import FALSE_ALARM, extremes, looks_random
from .stack import score_gain

# Normal priors on the weights, as a mean and a deviation. The verified models share their mean.
LIKELIHOOD_WEIGHT, MODEL_WEIGHT, VOTE_WEIGHT = (0.8, 0.5), (0.6, 0.5), (0.0, 1.0)
VERIFIED_WEIGHT = (0.5, 0.5)
# The deviations of tables that lead to a class from a constant, a vote, the model and a source.
BIAS, VOTE_TABLE, MODEL_TABLE, SOURCE_TABLE = 0.5, 0.7, 0.4, 0.4
# Real labels surprise any model, so no class starts out less likely than this.
LEAST_LIKELIHOOD, LEAST_CHANCE = 0.03, 0.01
# The pool gets half of the say with this many verified examples, or picked ones near a row.
HALF_SAY, HALF_SAY_NEARBY = 15, 2
# As shares of a label's examples, by doubt: how far up verdicts speak, and which are not suspects.
REACH, UNSUSPECTED = 0.1, 0.7
LEAST_UNSUSPECTED = 5
FOLDS = 10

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


@dataclass(frozen=True)
class Evidence:
    """What is known of each example before any verdict, with a column for each class.

    ``likelihood`` is that of its labels, scaled to sum to 1, and ``votes`` their shares. ``model``
    holds held-out probabilities. ``answers`` has a column for each source and label.
    """

    likelihood: np.ndarray
    votes: np.ndarray
    model: np.ndarray
    posterior: np.ndarray
    answers: sparse.csr_array

    @property
    def is_labelled(self) -> np.ndarray:
        return self.answers.sum(axis=1) > 0

    def rows(self, chosen: np.ndarray) -> "Evidence":
        return Evidence(*(part[chosen] for part in vars(self).values()))


def pooled_posterior(evidence: Evidence, scores: list[np.ndarray], truth: np.ndarray) -> np.ndarray:
    """``scores`` come from the verified examples alone, whose ``truth`` is not ``MISSING``."""
    rows, n_classes = np.flatnonzero(truth != MISSING), evidence.model.shape[1]
    wanted = np.eye(n_classes)[truth[rows]]
    share = VERIFIED_WEIGHT[0] / max(len(scores), 1), VERIFIED_WEIGHT[1]
    terms = np.array(
        [
            np.log(evidence.likelihood + LEAST_LIKELIHOOD),
            np.log(evidence.model + LEAST_CHANCE),
            evidence.votes,
            *(score_gain(n_classes) * _to_scale(each, rows, wanted) for each in scores),
        ]
    )
    mean, deviation = np.array(
        [LIKELIHOOD_WEIGHT, MODEL_WEIGHT, VOTE_WEIGHT, *[share] * len(scores)]
    ).T
    keys = _table_keys(evidence)

    def logits(standard: np.ndarray, terms: np.ndarray, keys: sparse.csr_array) -> np.ndarray:
        weights, tables = np.split(standard, [len(terms)])
        pooled = np.tensordot(mean + deviation * weights, terms, axes=1)
        return pooled + keys @ tables.reshape(-1, n_classes)

    def cost(standard: np.ndarray, terms: np.ndarray, keys: sparse.csr_array) -> tuple:
        fitted = log_softmax(logits(standard, terms, keys), axis=1)
        excess = np.exp(fitted) - wanted
        slope = np.append(deviation * np.tensordot(terms, excess, axes=2), keys.T @ excess)
        return standard @ standard / 2 - (fitted * wanted).sum(), standard + slope

    start = np.zeros(len(terms) + keys.shape[1] * n_classes)
    # Leaving a row out tilts its score against its class. A negative weight would exploit that.
    least = np.full(len(start), -np.inf)
    least[3 : len(terms)] = -share[0] / share[1]
    bounds, options = [(low, np.inf) for low in least], {"ftol": 1e-13, "gtol": 1e-7}
    arguments = terms[:, rows], keys[rows]
    best = minimize(cost, start, arguments, "L-BFGS-B", jac=True, bounds=bounds, options=options)

    # What a stated matrix rules out stays ruled out, unless a verdict shows otherwise.
    is_possible = evidence.likelihood > 0
    is_possible |= not is_possible[rows, truth[rows]].all()
    return softmax(np.where(is_possible, logits(best.x, terms, keys), -np.inf), axis=1)


def cross_validated_pool(
    evidence: Evidence, scores: list[np.ndarray], truth: np.ndarray, groups: np.ndarray | None
) -> np.ndarray:
    """The pooled posterior of each verified example, with its fold's verdicts left out."""
    known = np.flatnonzero(truth != MISSING)
    evidence, scores = evidence.rows(known), [each[known] for each in scores]
    fold = pd.factorize(known if groups is None else groups[known])[0] % FOLDS
    pooled = evidence.posterior.copy()
    for number in np.unique(fold):
        is_left_out = fold == number
        if not is_left_out.all():
            others = np.where(is_left_out, MISSING, truth[known])
            pooled[is_left_out] = pooled_posterior(evidence, scores, others)[is_left_out]
    return pooled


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


def _to_scale(scores: np.ndarray, rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Centred, and scaled by least squares, since a model of few rows may be far too timid."""
    scores = scores - scores[rows].mean(axis=0)
    return scores * max((scores[rows] * wanted).sum(), 0) / ((scores[rows] ** 2).sum() + 1e-6)


def _table_keys(evidence: Evidence) -> sparse.csr_array:
    """The rows of the tables that apply to each example, times their prior deviations."""
    # Verified examples with no label may be of another mix, so they get their own bias.
    has_label = evidence.is_labelled[:, None]
    keys = [
        BIAS * has_label,
        ~has_label * 2.0,
        VOTE_TABLE * evidence.votes,
        MODEL_TABLE * evidence.model * has_label,
    ]
    return sparse.hstack([np.hstack(keys), SOURCE_TABLE * evidence.answers], format="csr")
