"""Point estimates of clean error. They carry no guarantee, so any matrix may be used."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import make_scorer

from ..noise.parsing import by_source, parse_matrix
from ..noise.sources import SINGULAR_MESSAGE
from .corrected_costs import unbiased_charges
from .evidence import Evidence, read_evidence


def estimate_clean_error(
    predicted: Any, y_noisy: Any, transition: Any, *, sources: Any = None, items: Any = None
) -> float:
    """An estimate of the error on true labels, unbiased if the matrix is right.

    It is the mean of the 0-1 loss, corrected as by Natarajan et al. (2013). The arguments are those
    of ``certify``.

    Returns
    -------
    float
        The estimate. It is not clipped, so it can leave [0, 1].

    Examples
    --------
    A fifth of the labels is flipped, and 26% disagree with the model: (0.26 - 0.2) / 0.6 = 0.1.

    >>> from lpc_helpers import estimate_clean_error, symmetric_transition
    >>> predicted = [0, 1] * 50
    >>> y_noisy = [1, 0] * 13 + [0, 1] * 37
    >>> T = symmetric_transition(0.2)
    >>> round(estimate_clean_error(predicted, y_noisy, T), 3)
    0.1
    """
    estimate = unbiased_error(read_evidence(predicted, y_noisy, transition, sources, items))
    if estimate is None:
        raise ValueError(f"{SINGULAR_MESSAGE} certify accepts it and gives an interval.")
    return estimate


def noise_sensitivity(
    predicted: Any,
    y_noisy: Any,
    transition: Any,
    *,
    sources: Any = None,
    items: Any = None,
    factors: Iterable[float] = (0, 0.5, 0.75, 1, 1.25, 1.5),
) -> pd.DataFrame:
    """How the estimate of clean error moves when every flip rate is multiplied by a factor.

    The other arguments are those of ``certify``.

    Returns
    -------
    DataFrame
        A row for each ``factor``, with the mean ``flip_rate`` over classes and rows, and the
        ``clean_error``. The last is NaN where the scaled matrix is singular or no transition, and
        is not clipped: a value far below 0 speaks against that much noise.

    Examples
    --------
    The labels disagree with the model on 26% of the rows, so a flip rate of 0.3 is too high.

    >>> from lpc_helpers import noise_sensitivity, symmetric_transition
    >>> predicted = [0, 1] * 50
    >>> y_noisy = [1, 0] * 13 + [0, 1] * 37
    >>> T = symmetric_transition(0.2)
    >>> noise_sensitivity(predicted, y_noisy, T, factors=[0, 1, 1.5]).round(2)
       factor  flip_rate  clean_error
    0     0.0        0.0         0.26
    1     1.0        0.2         0.10
    2     1.5        0.3        -0.10
    """
    evidence = read_evidence(predicted, y_noisy, transition, sources, items)
    if any(c.observed.tolist() != c.classes.tolist() for c in evidence.channels):
        raise ValueError("Flip rates need a square matrix with the same labels on both axes.")
    identity, rows = np.eye(len(evidence.labels.classes)), []
    for factor in factors:
        matrices = np.array([identity + factor * (c.matrix - identity) for c in evidence.channels])
        channels = tuple(
            replace(c, matrix=m) for c, m in zip(evidence.channels, matrices, strict=True)
        )
        scaled = replace(evidence, labels=replace(evidence.labels, channels=channels))
        estimate = unbiased_error(scaled) if matrices.min() >= -1e-12 else None
        rate = 1 - evidence.shares @ matrices.diagonal(axis1=1, axis2=2).mean(axis=1)
        rows.append((factor, rate, estimate))
    return pd.DataFrame(rows, columns=["factor", "flip_rate", "clean_error"], dtype=float)


def clean_accuracy_scorer(transition: Any) -> Any:
    """A scikit-learn scorer of estimated clean accuracy, for tuning any model on noisy labels.

    With a dict of matrices, enable metadata routing and call ``set_score_request(sources=True)``.
    ``items`` can be requested in the same way.

    Returns
    -------
    callable
        ``scorer(model, X, y_noisy)`` is one minus ``estimate_clean_error``. Pass it as ``scoring=``
        to ``GridSearchCV`` or ``cross_val_score``.

    Examples
    --------
    A fifth of the labels is flipped. The model agrees with the other four fifths, as a perfect one
    would.

    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.model_selection import cross_val_score
    >>> from lpc_helpers import clean_accuracy_scorer, symmetric_transition
    >>> X = ([[0]] * 5 + [[1]] * 5) * 4
    >>> y = [0, 0, 0, 0, 1, 1, 1, 1, 1, 0] * 4
    >>> model = LogisticRegression()
    >>> cross_val_score(model, X, y, cv=2).round(2).tolist()
    [0.8, 0.8]
    >>> scorer = clean_accuracy_scorer(symmetric_transition(0.2))
    >>> cross_val_score(model, X, y, cv=2, scoring=scorer).round(2).tolist()
    [1.0, 1.0]
    """
    # Checked now, since a search would turn a later error into scores of NaN.
    for given in by_source(transition).values():
        parse_matrix(given).require_matrix()
    return make_scorer(_clean_accuracy, transition=transition)


def unbiased_error(evidence: Evidence) -> float | None:
    """The mean unbiased charge, or None where the matrices are singular."""
    tables = unbiased_charges(evidence.channels, evidence.shares)
    return None if tables is None else float(evidence.charges(tables).mean())


def _clean_accuracy(
    y_noisy: Any, predicted: Any, transition: Any, sources: Any = None, items: Any = None
) -> float:
    return 1 - estimate_clean_error(predicted, y_noisy, transition, sources=sources, items=items)
