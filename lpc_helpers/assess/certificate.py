"""A finite-sample interval on clean error, from held-out noisy labels."""

import itertools
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..minimax.progress import progress_bar
from ..noise.channel import Channel
from ..noise.estimate import check_confidence
from ..noise.parsing import Transition
from .estimates import unbiased_error
from .evidence import Evidence, read_evidence
from .one_side import OneSide

# Each of the two ranges of a binary matrix is cut into this many parts.
RANGE_PARTS = 6
# This many of the most informative groups of sources are considered on their own.
SOLO_CANDIDATES = 3


@dataclass(frozen=True)
class Certificate:
    """The clean error lies in ``[lower, upper]`` with probability at least ``confidence``.

    That is so only if wrong labels do not depend on the row. Real ones usually do: see ``Audit``.

    Attributes
    ----------
    estimate : float
        The unbiased estimate, moved into the interval if it lies outside. Under a singular
        matrix none exists, and this is the middle of what the labels allow.
    n : int
        The number of independent examples used. Poor sources are left out if they would widen it.
    consistent : bool
        False when no error between 0 and 1 explains the labels. Then suspect the matrix, or
        that the classifier has seen these rows, and do not use the interval.

    Examples
    --------
    If a fifth of the labels is flipped, even a perfect model disagrees with about a fifth. One
    that agrees with all 1,000 has probably seen them.

    >>> from lpc_helpers import certify, symmetric_transition
    >>> y_noisy = [0, 1] * 500
    >>> found = certify(y_noisy, y_noisy, symmetric_transition(0.2))
    >>> found.n, found.confidence, found.consistent
    (1000, 0.95, False)
    """

    estimate: float
    lower: float
    upper: float
    confidence: float
    n: int
    consistent: bool

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return (
            f"Certificate({fields})\n"
            "This assumes that wrong labels do not depend on the row. Real labels usually break "
            "that assumption,\nand then the true error tends to be higher. For those, use Audit."
        )


def certify(
    predicted: Any,
    y_noisy: Any,
    transition: Any,
    *,
    sources: Any = None,
    confidence: float = 0.95,
    items: Any = None,
) -> Certificate:
    """Bound a classifier's error on true labels, using noisy ones.

    Real labels usually break the second assumption below, and then the interval tends to be too
    low, with no warning. ``Audit`` needs a few hundred verified rows, and no such assumption.

    The interval is a guarantee at every sample size if

    - the rows are an independent sample that played no part in making or choosing the classifier;
    - given the true class, a label follows its source's matrix whatever the features;
    - who labels an example, and how often, depends neither on its features and class nor on its
      other answers. Asking again only after a tie breaks this.

    Each end is an exact binomial bound, after Clopper and Pearson (1934), or comes from bets on the
    corrected losses, after Waudby-Smith and Ramdas (2024).

    Parameters
    ----------
    predicted : (n,) labels or (n, K) probabilities
        Probabilities stand for the randomised rule that draws a label from them. Their columns
        follow the sorted classes, unless a DataFrame names them.
    y_noisy : (n,) labels
        Rows with a missing label are left out.
    transition : array, DataFrame, TransitionSet, dict by source, or None
        A singular matrix or a set gives a wider interval. A set's own failure probability is
        counted: a result of ``estimate_transition`` is widened if need be, to use at most half.
        The rows behind such an estimate must not be among these.
    sources : (n,) array, optional
        Each row's key in a dict of transitions.
    items : (n,) array, optional
        An id for each row. Pass it whenever several rows are answers about one example.

    Returns
    -------
    Certificate
        The interval from ``lower`` to ``upper``, and an ``estimate``. Use it only if it is
        ``consistent``.

    Examples
    --------
    A fifth of the labels is flipped, and 260 of 1,000 disagree with the model. An error of 0.1
    explains that, since 0.1 * 0.8 + 0.9 * 0.2 = 0.26.

    >>> from lpc_helpers import certify, symmetric_transition
    >>> predicted = [0, 1] * 500
    >>> y_noisy = [1, 0] * 130 + [0, 1] * 370
    >>> found = certify(predicted, y_noisy, symmetric_transition(0.2))
    >>> round(found.estimate, 2), round(found.lower, 2), round(found.upper, 2)
    (0.1, 0.06, 0.15)
    """
    check_confidence(confidence)
    prepare = partial(_with_room, failure=1 - confidence)
    evidence = read_evidence(predicted, y_noisy, transition, sources, items, prepare)
    failure = 1 - confidence - sum(channel.failure_probability for channel in evidence.channels)
    if failure <= 1e-12:
        raise ValueError(
            f"The set of matrices itself fails with probability {1 - confidence - failure:g}, "
            f"which leaves nothing for a certificate at {confidence:g}. Lower the confidence."
        )
    if len(evidence.labels.classes) < 2:
        raise ValueError("There is only one class. Name the others in a DataFrame transition.")

    error_cost = 1 - np.eye(len(evidence.labels.classes))
    with progress_bar("certify") as bar:

        def plan(evidence: Evidence, channels: tuple[Channel, ...]) -> list[OneSide]:
            costs = error_cost, 1 - error_cost
            return [OneSide(evidence, channels, cost, bar.update) for cost in costs]

        wholes = (plan(each, each.channels) for each in _candidates(evidence))
        whole = max(wholes, key=lambda sides: sum(side.promise for side in sides))
        used = whole[0].evidence
        plans = [plan(used, part) for part in _parts(used.channels)] or [whole]
        sides = list(zip(*plans, strict=True))
        error, accuracy = (_least_bound(parts, failure / 2) for parts in sides)
    lower, upper = sorted([min(error, 1.0), 1 - min(accuracy, 1.0)])

    estimate = unbiased_error(used)
    if estimate is None:
        least_error, least_accuracy = (min(side.mean_charge for side in parts) for parts in sides)
        estimate = (least_error + 1 - least_accuracy) / 2
    estimate = float(np.clip(estimate, lower, upper))
    return Certificate(estimate, lower, upper, confidence, used.n_items, error + accuracy <= 1)


def _least_bound(parts: tuple[OneSide, ...], failure: float) -> float:
    """The true matrix lies in one part, so covering every part needs no union bound."""
    least = np.inf
    # With the likeliest part first, the others need only show that they are no lower.
    for side in sorted(parts, key=lambda side: side.mean_charge):
        least = side.bound(failure, least)
    return least


def _with_room(transition: Transition, failure: float) -> Transition:
    """Refuse guessed matrices, and keep half of the failure probability from estimated ones."""
    if any(noise.is_guessed for noise in transition.noises):
        raise ValueError(
            "A matrix estimated from noisy labels alone cannot give a certificate. Use "
            "estimate_clean_error and noise_sensitivity, or state a range in a TransitionSet."
        )
    measured = sum(noise.counts is not None for noise in transition.noises)
    needed = 1 - failure / (2 * max(measured, 1))
    return replace(transition, noises=tuple(n.at_confidence(needed) for n in transition.noises))


def _candidates(evidence: Evidence) -> list[Evidence]:
    """All informative sources together, and the best groups of equal ones alone.

    A group alone can allow the exact binomial bound, which is worth more than a few poor labels.
    """
    channels = evidence.channels
    informative = [index for index, channel in enumerate(channels) if channel.is_informative]
    groups = {
        tuple(
            other
            for other in informative
            if other == index or channels[other].equals(channels[index])
        )
        for index in informative
    }
    # The share of the rows, times how far the matrix's columns lie apart.
    worth = evidence.shares * [channel.matrix.var(axis=1).sum() for channel in channels]
    best = sorted(sorted(groups), key=lambda group: -worth[list(group)].sum())[:SOLO_CANDIDATES]
    choices = sorted({*best, tuple(informative)}) if informative else [range(len(channels))]
    return [evidence.from_sources(list(choice)) for choice in choices]


def _parts(channels: tuple[Channel, ...]) -> list[tuple[Channel, ...]]:
    """Cut a lone set of 2 x 2 matrices into small ones, which allow nearly exact charges."""
    doubtful = [index for index, channel in enumerate(channels) if not channel.is_known]
    if len(doubtful) != 1 or channels[doubtful[0]].matrix.shape != (2, 2):
        return []
    index, whole = doubtful[0], channels[doubtful[0]]
    low, high = (
        np.maximum(whole.lower[0], 1 - whole.upper[1]),
        np.minimum(whole.upper[0], 1 - whole.lower[1]),
    )
    edges = np.linspace(low, high, RANGE_PARTS + 1)
    parts = []
    for first, second in itertools.product(range(RANGE_PARTS), repeat=2):
        start, end = edges[[first, second], [0, 1]], edges[[first + 1, second + 1], [0, 1]]
        lower, upper = np.array([start, 1 - end]), np.array([end, 1 - start])
        part = replace(whole, matrix=(lower + upper) / 2, lower=lower, upper=upper)
        parts.append((*channels[:index], part, *channels[index + 1 :]))
    return parts
