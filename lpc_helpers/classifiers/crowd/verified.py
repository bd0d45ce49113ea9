"""Let verified items teach the models, unless they were picked for being wrong."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import binom, mannwhitneyu

from ...noise.labels import MISSING
from .answers import Answers
from .models import average_posterior, write_in

OVERTURNED_LEVEL = 0.01
# Lenient, since learning from corrections can turn every label over, and keeping them cannot.
DISPUTED_LEVEL = 0.1


def taught_posterior(
    crowd: Answers, rng: np.random.Generator, n_jobs: int | None, on_round: Callable[[], object]
) -> np.ndarray:
    """``average_posterior``, or for a set of corrections, the untaught one with those written in.

    Picking items by their answers, such as the most disputed, leaves the likelihood as it is.
    Keeping only those whose verdict overturned the consensus makes good sources look bad.
    """
    average = partial(average_posterior, n_jobs=n_jobs, on_round=on_round)
    known = crowd.verified != MISSING
    if known.all() or not known.any():
        return average(crowd, rng)
    blind = replace(crowd, verified=np.full(len(known), MISSING))
    untaught = average(blind, deepcopy(rng))
    rounded = untaught.round(9)
    confirmed = (rounded.argmax(axis=1) == crowd.verified).sum()
    if binom.cdf(confirmed, known.sum(), 1 / len(crowd.classes)) > OVERTURNED_LEVEL:
        return average(crowd, rng)

    # A crowd that is mostly wrong is overturned too, but as often on the items that it is sure of.
    sureness = rounded.max(axis=1)
    ranks = mannwhitneyu(sureness[known], sureness[~known], alternative="less")
    are_corrections = ranks.pvalue < DISPUTED_LEVEL
    reading = (
        "They look like corrections only, so they are kept but nothing is learnt from them."
        if are_corrections
        else "This is taken to mean that the crowd is mostly wrong."
    )
    warnings.warn(
        f"Only {confirmed} of the {known.sum()} verified labels agree with the consensus. "
        f"{reading} If you left out checked items whose label was right, add them.",
        stacklevel=3,
    )
    return write_in(crowd, untaught) if are_corrections else average(crowd, rng)
