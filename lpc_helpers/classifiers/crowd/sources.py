"""How often each source is wrong, given what is believed of the items."""

import numpy as np
import pandas as pd
from scipy.stats import beta

from ...noise.binomial import binomial_lower
from ...noise.labels import MISSING, brief, positions
from .answers import Answers, read_answers

TAIL = 0.025
# Shares of the items that a source might know, guessing on the rest. The last is a useful one.
SKILLS = (1 / 24, 1 / 12, 1 / 6, 1 / 3)
STRONG_EVIDENCE = np.log(20)


def source_table(answers: pd.DataFrame, posterior: pd.DataFrame) -> pd.DataFrame:
    """Each source's ``answers``, ``error``, ``lower``, ``upper`` and ``no_better_than_chance``.

    ``answers`` has the columns ``item``, ``source`` and ``label``. ``posterior`` has a row for
    each item and a column for each class, from any model. The worst source comes first.

    ``error`` is the share of the source's votes that the posterior expects to be wrong. The range
    allows for the number of votes and for the posterior's own doubt. It is no guarantee: it
    cannot allow for errors that the posterior is sure of.
    """
    crowd = read_answers(answers["label"], answers["item"], answers["source"])
    if posterior.index.has_duplicates:
        raise ValueError("posterior must have one row for each item, but its index has repeats.")
    rows = posterior.index.get_indexer(crowd.items)
    if len(absent := crowd.item[rows[crowd.item] == MISSING]):
        raise ValueError(
            f"posterior has no row for the items {brief(crowd.items[absent].unique())}."
        )
    columns = positions(crowd.classes, posterior.columns.to_numpy())
    if (columns == MISSING).any():
        raise ValueError(f"posterior has no column for {brief(crowd.classes[columns == MISSING])}.")
    belief = posterior.to_numpy(float)
    if not ((belief > -1e-9).all() and np.allclose(belief.sum(axis=1), 1, atol=0.01)):
        raise ValueError("Each row of posterior must hold probabilities that sum to 1.")
    belief = belief.clip(0, 1)
    row = rows[crowd.item]
    return judge_sources(crowd, belief[row, columns[crowd.label]], belief.max(axis=1)[row])


def judge_sources(
    crowd: Answers, p_right: np.ndarray, p_best: np.ndarray, is_tested: np.ndarray | bool = True
) -> pd.DataFrame:
    """``source_table`` from the probability of each answer, and of its item's likeliest class.

    An answer is not tested if it is all that is known of its item. It then narrows no range.
    """
    votes = np.bincount(crowd.source, crowd.weight)
    error = np.bincount(crowd.source, crowd.weight * (1 - p_right)) / votes
    # Half of the posterior's doubt was margin enough on the crowds of the benchmarks.
    doubt = np.bincount(crowd.source, crowd.weight * (1 - p_best)) / votes / 2
    weight = crowd.weight * is_tested
    wrong = np.bincount(crowd.source, weight * (1 - p_right))
    right = np.bincount(crowd.source, weight * p_right)
    # Clopper and Pearson's limits, whose quantiles are undefined where a count is 0.
    lower = np.nan_to_num(beta.ppf(TAIL, wrong, right + 1), nan=0)
    upper = np.nan_to_num(beta.ppf(1 - TAIL, wrong + 1, right), nan=1)
    # The posterior's mistakes may all favour one source, so more votes do not shrink this part.
    lower, upper = np.minimum(lower, error) - doubt, np.maximum(upper, error) + doubt
    table = pd.DataFrame(
        {
            "answers": np.bincount(crowd.source),
            "error": error,
            "lower": lower.clip(0, 1),
            "upper": upper.clip(0, 1),
            "no_better_than_chance": _is_guessing(crowd, weight, 1.0 * (p_right >= p_best)),
        },
        index=crowd.sources.rename("source"),
    )
    # Rounded, so that ties fall the same way on every processor.
    return table.iloc[np.lexsort((-votes.round(9), -error.round(9)))]


def _is_guessing(crowd: Answers, weight: np.ndarray, agrees: np.ndarray) -> np.ndarray:
    """Whether guessing fits far better than a useful skill, and no slight skill shows either."""
    guessing = _log_likelihood(crowd, weight, agrees, 0)
    gains = np.array([_log_likelihood(crowd, weight, agrees, s) - guessing for s in SKILLS])
    # A rule that always gives its one class looks like a guesser, however often it is right.
    right, votes = np.bincount(crowd.source, weight * agrees), np.bincount(crowd.source, weight)
    may_be_chance = binomial_lower(right, votes, TAIL) <= 1 / len(crowd.classes)
    return may_be_chance & (gains[-1] < -STRONG_EVIDENCE) & (gains.max(axis=0) < STRONG_EVIDENCE)


def _log_likelihood(
    crowd: Answers, weight: np.ndarray, agrees: np.ndarray, skill: float
) -> np.ndarray:
    """For a source that knows a share ``skill`` of the items, and else guesses by its own habit.

    The habit is any distribution over the labels, and is fitted by EM.
    """
    source, _, pair = crowd.pairs
    guessed = np.ones(len(pair))
    for _ in range(10):
        habit = np.bincount(pair, weight * guessed) + 1e-12
        by_guess = (1 - skill) * (habit / np.bincount(source, habit)[source])[pair]
        likelihood = skill * agrees + by_guess
        guessed = by_guess / likelihood
    return np.bincount(crowd.source, weight * np.log(likelihood))
