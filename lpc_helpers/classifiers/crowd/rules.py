"""Labelling rules, which vote for their own classes and abstain on all other items.

A rule's evidence lies in which items it answers. Dawid and Skene's model ignores that, and would
explain the answers best by giving every item one class.
"""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from ...noise.sampling import FALSE_ALARM
from .answers import Answers

# The sources are taken for rules if one-sided ones have the say on this share of the items.
LEAST_SHARE = 0.15
# A rule starts with this many votes for each class, and this share of them right.
PRIOR_VOTES, PRIOR_PRECISION = 3, 0.75


def are_rules(votes: sparse.csr_array, source: np.ndarray, label: np.ndarray) -> bool:
    """Whether many items rest on sources that abstain, and that never give some class.

    ``votes`` has a row for each item, and a column for each pair of a ``source`` and a ``label``.
    """
    by_pair = votes.sum(axis=0)
    by_source, class_shares = np.bincount(source, by_pair), np.bincount(label, by_pair)
    covered = np.bincount(source, class_shares[label] * (by_pair > 0)) / by_pair.sum()
    is_one_sided = (covered**by_source < FALSE_ALARM) & (by_source.round() < votes.shape[0])
    voters, one_sided = votes.sum(axis=1), votes @ is_one_sided[source]
    return bool(np.mean((one_sided >= voters / 2)[voters > 0]) >= LEAST_SHARE)


def rule_posterior(crowd: Answers, shares: np.ndarray) -> np.ndarray:
    """P(class | votes and abstentions), if each rule fires at a rate of its own in each class.

    The rates are counted once, from the ``shares`` of the votes. Rules overlap too much for EM.
    """
    n_classes, (_, label, _) = len(crowd.classes), crowd.pairs
    is_own = label[:, None] == np.arange(n_classes)
    prior = np.where(is_own, PRIOR_PRECISION, (1 - PRIOR_PRECISION) / (n_classes - 1))
    fired, sizes = crowd.votes.T @ shares, shares.sum(axis=0) + 1
    log_rates = np.log((fired + PRIOR_VOTES * n_classes * prior) / sizes)
    return softmax(crowd.votes @ log_rates - fired.sum(axis=0) / sizes + np.log(sizes), axis=1)
