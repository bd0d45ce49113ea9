"""Learn P(true class | row, labels) from verified examples.

The log-odds of each class pool what the labels say, what a model of the labels says, and what
models of the verified examples alone say. All scores are held out, so the pool sees a verified
example as it will see the others.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax, softmax

from ...noise.labels import MISSING
from ...noise.sources import rows_to_distributions
from .stack import score_gain

# Normal priors on the weights, as a mean and a deviation. The verified models share their mean.
LIKELIHOOD_WEIGHT, MODEL_WEIGHT, VOTE_WEIGHT = (0.8, 0.5), (0.6, 0.5), (0.0, 1.0)
VERIFIED_WEIGHT = (0.5, 0.2)
# The deviations of tables that lead to a class from a constant, a vote, the model and a source.
BIAS, VOTE_TABLE, MODEL_TABLE, SOURCE_TABLE = 0.5, 0.7, 0.4, 0.4
# Real labels surprise any model, so no class starts out less likely than this.
LEAST_LIKELIHOOD, LEAST_CHANCE = 0.03, 0.001
FOLDS = 10
# The log-odds against the pool, before the verdicts have tested it.
POOL_HURDLE = 2.0
# The prior deviations of a shift in the log-odds of a wrong label, and of the log of their scale.
ODDS_SHIFT, ODDS_SCALE = 2.0, 0.5
TINY = 1e-12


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
    if keys.shape[1] > len(rows):
        # The tables move only along the verified examples' keys, so many classes cost no more.
        keys = keys @ np.linalg.qr(keys[rows].toarray().T)[0]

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


def rescaled_posterior(evidence: Evidence, _: list[np.ndarray], truth: np.ndarray) -> np.ndarray:
    """The labels' posterior with its doubts made as large as the verdicts show, in the same order.

    This is Platt's scaling of the log-odds that an example's likeliest label is wrong.
    """
    is_said = evidence.likelihood.argmax(axis=1)[:, None] == np.arange(evidence.model.shape[1])
    others = np.where(is_said, 0, evidence.posterior + TINY * (evidence.likelihood > 0))
    odds = np.log((others.sum(axis=1) + TINY) / (evidence.posterior[is_said] + TINY))
    rows = np.flatnonzero((truth != MISSING) & evidence.is_labelled)
    sign = np.where(is_said[rows, truth[rows]], -1, 1)

    def rescaled(standard: np.ndarray, odds: np.ndarray) -> np.ndarray:
        return ODDS_SHIFT * standard[0] + np.exp(ODDS_SCALE * standard[1]) * odds

    def cost(standard: np.ndarray) -> float:
        return standard @ standard / 2 - log_expit(sign * rescaled(standard, odds[rows])).sum()

    best = minimize(cost, np.zeros(2), jac="3-point", tol=1e-7).x
    wrong = expit(rescaled(best, odds))[:, None]
    found = np.where(is_said, 1 - wrong, wrong * rows_to_distributions(others))
    can_move = evidence.is_labelled & ((evidence.likelihood > 0).sum(axis=1) > 1)
    return np.where(can_move[:, None], found, evidence.posterior)


def corrected_posteriors(
    evidence: Evidence, scores: list[np.ndarray], truth: np.ndarray, groups: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, float]:
    """The pooled posterior, the rescaled one, and the chance that the first is the better.

    A verified example is judged with its fold's verdicts left out.
    """
    known = np.flatnonzero(truth != MISSING)
    verified, own_scores = evidence.rows(known), [each[known] for each in scores]
    fold = pd.factorize(known if groups is None else groups[known])[0] % FOLDS

    def cross_validated(posterior_of: Callable[..., np.ndarray]) -> np.ndarray:
        found = posterior_of(evidence, scores, truth)
        found[known] = verified.posterior
        for number in np.unique(fold) if fold.any() else []:
            others = np.where(fold == number, MISSING, truth[known])
            left_out = posterior_of(verified, own_scores, others)[fold == number]
            found[known[fold == number]] = left_out
        return found

    pooled, rescaled = cross_validated(pooled_posterior), cross_validated(rescaled_posterior)
    by_pool, by_labels = (each[known, truth[known]] + LEAST_CHANCE for each in (pooled, rescaled))
    return pooled, rescaled, expit(np.log(by_pool / by_labels).sum() - POOL_HURDLE)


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
