"""Estimate a transition matrix from rows that have both a true and a noisy label."""

from typing import Any

import numpy as np
import pandas as pd

from .binomial import binomial_lower, binomial_upper
from .labels import MISSING, encode_labels, plain_labels, positions
from .sets import TransitionSet


class TransitionEstimate(TransitionSet):
    """A ``TransitionSet`` of exact simultaneous intervals, with the ``counts`` behind them.

    A class with no verified row gets a uniform column in ``matrix``, and bounds of 0 and 1.
    """

    def __init__(self, counts: pd.DataFrame, confidence: float) -> None:
        check_confidence(confidence)
        self.counts = counts
        cells = counts.to_numpy()
        totals = cells.sum(axis=0)
        # With two labels, a column's two intervals are one and the same event.
        intervals = cells.shape[1] * (len(cells) if len(cells) > 2 else 1)
        failure = (1 - confidence) / (2 * intervals)
        guess = np.divide(cells, totals, out=np.full(cells.shape, 1 / len(cells)), where=totals > 0)
        lower, upper, matrix = (
            pd.DataFrame(values, index=counts.index, columns=counts.columns)
            for values in (
                binomial_lower(cells, totals, failure),
                binomial_upper(cells, totals, failure),
                guess,
            )
        )
        super().__init__(lower, upper, matrix=matrix, confidence=confidence)


def estimate_transition(
    y_true: Any, y_noisy: Any, *, confidence: float = 0.95, classes: Any = None
) -> TransitionEstimate:
    """Estimate ``transition[observed, true]`` from rows that have both labels.

    ``y_true`` holds each row's verified class, and ``y_noisy`` its recorded label.

    All entries lie in their intervals at once with probability at least ``confidence``,
    provided that the rows were not picked for verification by looking at their noisy labels
    or features. The intervals are those of Clopper and Pearson (1934), with a union bound. Rows
    that lack either label are not counted.

    Parameters
    ----------
    classes : list, optional
        Labels to include even if neither argument shows them.

    Returns
    -------
    TransitionEstimate
        With ``matrix``, ``lower``, ``upper`` and ``counts``. Pass it as any ``transition``.

    Examples
    --------
    Of 100 cats, 10 were labelled "dog". Of 100 dogs, 30 were labelled "cat".

    >>> from lpc_helpers import estimate_transition
    >>> y_true = ["cat"] * 100 + ["dog"] * 100
    >>> y_noisy = ["cat"] * 90 + ["dog"] * 80 + ["cat"] * 30
    >>> found = estimate_transition(y_true, y_noisy)
    >>> found.matrix.to_numpy().round(2).tolist()
    [[0.9, 0.3], [0.1, 0.7]]
    >>> ends = found.lower.loc["cat", "dog"], found.upper.loc["cat", "dog"]
    >>> [round(float(end), 2) for end in ends]
    [0.2, 0.41]
    """
    true_labels, true_codes = encode_labels(y_true, "y_true")
    noisy_labels, noisy_codes = encode_labels(y_noisy, "y_noisy")
    if len(true_codes) != len(noisy_codes):
        raise ValueError(f"y_true has {len(true_codes)} rows and y_noisy has {len(noisy_codes)}.")
    both = (true_codes != MISSING) & (noisy_codes != MISSING)
    if not both.any():
        raise ValueError("No row has both a true and a noisy label.")
    named = [*noisy_labels.tolist(), *true_labels.tolist(), *([] if classes is None else classes)]
    distinct = np.array(list(dict.fromkeys(named)), dtype=object)
    labels = np.sort(plain_labels(distinct, "y_true with y_noisy"))
    counts = np.zeros((len(labels), len(labels)), dtype=int)
    rows = positions(noisy_labels, labels)[noisy_codes[both]]
    np.add.at(counts, (rows, positions(true_labels, labels)[true_codes[both]]), 1)
    axes = pd.Index(labels, name="observed"), pd.Index(labels, name="true")
    return TransitionEstimate(pd.DataFrame(counts, *axes), confidence)


def check_confidence(confidence: Any) -> None:
    if not (isinstance(confidence, float | np.floating) and 0 < confidence < 1):
        raise ValueError(f"confidence must lie strictly between 0 and 1, not {confidence!r}.")
