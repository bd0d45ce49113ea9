"""Build and check transition matrices: ``transition[observed, true]``, columns summing to 1."""

from typing import Any

import numpy as np
import pandas as pd

# Wide enough for float32, narrow enough to catch a mistyped entry.
SUM_TOLERANCE = 1e-6
ENTRY_TOLERANCE = 1e-9


def symmetric_transition(rate: float, n_classes: int = 2) -> np.ndarray:
    """A label is wrong with probability ``rate``, and all wrong labels are equally likely.

    Returns
    -------
    (n_classes, n_classes) array
        ``transition[observed, true]``.

    Examples
    --------
    >>> from lpc_helpers import symmetric_transition
    >>> symmetric_transition(0.2, n_classes=3).round(2).tolist()
    [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
    """
    _check_rate("rate", rate)
    if n_classes < 2:
        raise ValueError(f"n_classes must be at least 2, not {n_classes}.")
    matrix = np.full((n_classes, n_classes), rate / (n_classes - 1))
    np.fill_diagonal(matrix, 1 - rate)
    return matrix


def binary_transition(rho_plus: float, rho_minus: float) -> np.ndarray:
    """Flip positives with probability ``rho_plus`` and negatives with ``rho_minus``.

    The positive class is the one that sorts last, as +1 does after -1. The thesis's (1.13) is
    the same matrix with the positive class first.

    Returns
    -------
    (2, 2) array
        ``transition[observed, true]``, with the negative class first.

    Examples
    --------
    The second column is the positive class: 30% of it is observed as negative.

    >>> from lpc_helpers import binary_transition
    >>> binary_transition(rho_plus=0.3, rho_minus=0.1).round(2).tolist()
    [[0.9, 0.3], [0.1, 0.7]]
    """
    _check_rate("rho_plus", rho_plus)
    _check_rate("rho_minus", rho_minus)
    return np.array([[1 - rho_minus, rho_plus], [rho_minus, 1 - rho_plus]], dtype=float)


def check_transition(transition: Any, name: str = "transition") -> np.ndarray:
    """Check that a matrix holds probabilities, and that each of its columns sums to 1.

    Returns
    -------
    array
        The matrix as floats, with each column rescaled to sum to 1.

    Raises
    ------
    ValueError
        If it is no transition matrix. The message says why.

    Examples
    --------
    >>> from lpc_helpers.noise import check_transition
    >>> check_transition([[1, 0.25], [0, 0.75]]).tolist()
    [[1.0, 0.25], [0.0, 0.75]]
    >>> check_transition([[1, 0], [0.25, 0.75]])  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    ValueError: The rows of transition sum to 1 but its columns do not, ...
    """
    matrix = check_probabilities(transition, name)
    column_sums = matrix.sum(axis=0)
    if np.abs(column_sums - 1).max() <= SUM_TOLERANCE:
        return matrix / column_sums
    if np.abs(matrix.sum(axis=1) - 1).max() <= SUM_TOLERANCE:
        raise ValueError(
            f"The rows of {name} sum to 1 but its columns do not, so it looks transposed. "
            "Entry [observed, true] must be P(observed | true): pass its transpose."
        )
    sums = ", ".join(f"{total:.7g}" for total in column_sums[:10])
    raise ValueError(
        f"Each column of {name} holds P(observed | true) and must sum to 1; the sums are {sums}."
    )


def check_probabilities(table: Any, name: str) -> np.ndarray:
    """Return a two-dimensional table of numbers in [0, 1] as floats."""
    try:
        matrix = np.array(table, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a table of numbers with rows of equal length.") from None
    if matrix.ndim != 2 or matrix.size == 0:
        raise ValueError(
            f"{name} must be a matrix, but its shape is {matrix.shape}. "
            "symmetric_transition(rate, n_classes) turns a flip rate into one."
        )
    if not np.isfinite(matrix).all():
        raise ValueError(f"{name} holds NaN or infinity. Give a probability in every cell.")
    if matrix.min() < -ENTRY_TOLERANCE:
        raise ValueError(f"{name} holds the negative entry {matrix.min():g}; use probabilities.")
    if matrix.max() > 1 + SUM_TOLERANCE:
        raise ValueError(
            f"{name} holds {matrix.max():g}, which is above 1. If it is in percent, divide by 100."
        )
    if isinstance(table, pd.DataFrame):
        for axis in (table.index, table.columns):
            if axis.has_duplicates or axis.hasnans:
                raise ValueError(f"{name} must name each label once, but has {axis.tolist()}.")
    return matrix.clip(0, 1, out=matrix)


def _check_rate(name: str, rate: float) -> None:
    if not 0 <= rate <= 1:
        raise ValueError(f"{name} is a probability and must lie in [0, 1], not {rate}.")
