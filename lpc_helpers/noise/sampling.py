"""Whether verified rows look like a random sample. Only a clear departure can be seen."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import hypergeom, rankdata

# A random sample is taken for a chosen one at most this often.
FALSE_ALARM = 0.001


def looks_random(is_verified: Any, traits: Any, alarm: float = FALSE_ALARM) -> bool:
    """False if some trait is too common or too rare among the verified rows, by Fisher's test.

    ``traits`` has a column of Booleans for each, and must not depend on the verdicts.
    """
    is_verified, traits = np.asarray(is_verified, bool), np.asarray(traits, bool)
    seen = traits[is_verified].sum(axis=0)
    by_chance = hypergeom(len(traits), traits.sum(axis=0), is_verified.sum())
    tails = np.minimum(by_chance.cdf(seen), by_chance.sf(seen - 1))
    return bool(min(2 * len(tails) * tails.min(), 1) >= alarm)


def extremes(scores: Any, count: int) -> np.ndarray:
    """The traits of being among the ``count`` highest scores, the top quarter, and the top half."""
    # Ties share a rank. Split by position, they would make the first rows look picked.
    rank = rankdata(-np.nan_to_num(np.asarray(scores, float), nan=-np.inf), "min") - 1
    return rank[:, None] < [count, len(rank) / 4, len(rank) / 2]


def is_bunched(is_verified: np.ndarray, places: Any) -> bool:
    """Whether they lean toward one end of the table, which is fair only if it was shuffled."""
    return not looks_random(is_verified, extremes(-places, is_verified.sum()))


def traits_of_guesses(guesses: pd.DataFrame) -> pd.DataFrame:
    """The traits of having each answer from each guess, and of guesses that differ."""
    do_differ = guesses.ne(guesses.iloc[:, 0], axis=0).any(axis=1)
    return pd.concat([*(pd.get_dummies(own) for _, own in guesses.items()), do_differ], axis=1)
