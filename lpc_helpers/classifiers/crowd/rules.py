"""Labelling rules, which vote for their own classes and abstain on all other items.

A rule's evidence lies in which items it answers. Dawid and Skene's model ignores that, and would
explain the answers best by giving every item one class.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from ...noise.labels import MISSING
from ...noise.sampling import FALSE_ALARM
from ...noise.sources import rows_to_distributions
from .answers import Answers

# The sources are taken for rules if one-sided ones give most votes on this share of the items.
LEAST_SHARE = 0.15
# They are lazy workers if the others agree among themselves, and at most this share as well with
# them. Both take so many pairs of votes to show.
LEAST_AGREEMENT, LAZY_SHARE, LEAST_PAIRS = 0.2, 0.5, 100
# A rule starts with this many votes for each class, and this share of them right.
PRIOR_VOTES, PRIOR_PRECISION = 3, 0.75
# The vote gets so many more answers, spread evenly. Beside it, the rates have this weight.
EVEN_VOTES, RATES_WEIGHT = 0.5, 0.25


def are_rules(votes: sparse.csr_array, source: np.ndarray, label: np.ndarray) -> bool:
    """Whether many items rest on sources that abstain, and that never give some class.

    ``votes`` has a row for each item, and a column for each pair of a ``source`` and a ``label``.
    """
    by_pair = votes.sum(axis=0)
    by_source, class_shares = np.bincount(source, by_pair), np.bincount(label, by_pair)
    covered = np.bincount(source, class_shares[label] * (by_pair > 0)) / by_pair.sum()
    is_one_sided = (covered**by_source < FALSE_ALARM) & (by_source.round() < votes.shape[0])
    voters, one_sided = votes.sum(axis=1), votes @ is_one_sided[source]
    if np.mean((one_sided >= voters / 2)[voters > 0]) < LEAST_SHARE:
        return False
    # A worker who always gives one class is no rule, and the other sources can show that.
    to_label = sparse.csr_array((np.ones(len(label)), (np.arange(len(label)), label)))
    own = (votes * is_one_sided[source] @ to_label).toarray()
    others = (votes * ~is_one_sided[source] @ to_label).toarray()
    among_others = _agreement(others, others, is_same=True)
    with_others = _agreement(own, others, is_same=False)
    return not (among_others > LEAST_AGREEMENT and with_others < LAZY_SHARE * among_others)


def _agreement(first: np.ndarray, second: np.ndarray, *, is_same: bool) -> float:
    """Cohen's kappa of pairs of votes on one item, one from each tally. NaN if they are few."""
    pairs = first.T @ second - is_same * np.diag(first.sum(axis=0))
    if (total := pairs.sum()) < LEAST_PAIRS:
        return np.nan
    by_chance = pairs.sum(axis=1) @ second.sum(axis=0) / second.sum()
    return (pairs.trace() - by_chance) / max(total - by_chance, 1)


def rule_posterior(crowd: Answers, tally: np.ndarray) -> np.ndarray:
    """The vote, with ties broken by the rules' rates of firing, and reweighted by any verdicts."""
    n_classes, (_, label, _) = len(crowd.classes), crowd.pairs
    is_own = label[:, None] == np.arange(n_classes)
    # Each rule fires at a rate of its own in each class. Rules overlap too much to refine it by EM.
    shares = tally / tally.sum(axis=1, keepdims=True).clip(min=1e-12)
    prior = np.where(is_own, PRIOR_PRECISION, (1 - PRIOR_PRECISION) / (n_classes - 1))
    fired, sizes = crowd.votes.T @ shares, shares.sum(axis=0) + 1
    log_rates = np.log((fired + PRIOR_VOTES * n_classes * prior) / sizes)
    by_rates = softmax(crowd.votes @ log_rates - fired.sum(axis=0) / sizes + np.log(sizes), axis=1)
    vote = rows_to_distributions(tally + EVEN_VOTES / n_classes)
    logits = np.log(RATES_WEIGHT * by_rates + (1 - RATES_WEIGHT) * vote)

    known = np.flatnonzero(crowd.verified != MISSING)
    votes, wanted = crowd.votes[known], np.eye(n_classes)[crowd.verified[known]]

    def cost(extra: np.ndarray) -> tuple[float, np.ndarray]:
        """For each rule's ``extra`` log-odds, which have a standard normal prior."""
        fitted = log_softmax(logits[known] + votes @ (extra[:, None] * is_own), axis=1)
        slope = (votes.T @ (np.exp(fitted) - wanted))[is_own]
        return extra @ extra / 2 - np.vdot(fitted, wanted), extra + slope

    extra = minimize(cost, np.zeros(len(label)), method="L-BFGS-B", jac=True).x
    return softmax(logits + crowd.votes @ (extra[:, None] * is_own), axis=1)
