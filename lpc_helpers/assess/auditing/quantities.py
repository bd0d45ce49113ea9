"""What an audit measures. Each quantity is a ratio of two sums over the table's rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...noise.labels import MISSING

# A lower bound bets that the quantity is larger than a candidate, and an upper bound, smaller.
SIDES = (1, -1)
SCORE_SPREAD = 0.4


@dataclass(frozen=True)
class Quantity:
    """The sum of a numerator over that of a denominator, both linear in a row's score.

    Only ``rows`` count. A row scores 1 if its true class is ``plus``, -1 if it is ``minus``, and
    else 0. A row of kind k adds ``slope[k] * score + offset[k]`` to the (numerator, denominator).

    ``is_scored`` says that verdicts are scores from 0 to 1. A row then gets 1 for ``plus``, less
    its distance from that, and likewise for ``minus``. ``is_signed`` marks a difference of groups.
    """

    rows: np.ndarray
    kind: np.ndarray
    plus: np.ndarray
    slope: np.ndarray
    offset: np.ndarray
    minus: np.ndarray | None = None
    is_scored: bool = False
    is_signed: bool = False

    @property
    def least(self) -> int:
        """The least that the quantity can be. The most is 1, as for a score."""
        return -1 if self.is_signed or self.minus is not None else 0

    @property
    def spread(self) -> float:
        """How much a step is thought to vary at first, beside a step of classes."""
        return SCORE_SPREAD if self.is_scored else 1.0

    def scores(self, truth: np.ndarray, rows: np.ndarray, unknown: Any) -> np.ndarray:
        """The scores of these rows, with ``unknown`` for those that have no verdict."""
        verdict = truth[rows]

        def closeness(target: np.ndarray) -> np.ndarray:
            return 1 - np.abs(verdict - target) if self.is_scored else 1.0 * (verdict == target)

        against = 0 if self.minus is None else closeness(self.minus[rows])
        return np.where(verdict >= 0, closeness(self.plus[rows]) - against, unknown)

    def worst_scores(self, side: int) -> np.ndarray:
        """For each kind, the score that makes the quantity least (side 1) or most (side -1)."""
        return np.where(side * (self.slope @ [1, -0.5]) > 0, 0 if self.minus is None else -1, 1)

    def pessimistic_scores(self, truth: np.ndarray, rows: np.ndarray, side: int) -> np.ndarray:
        return self.scores(truth, rows, self.worst_scores(side)[self.kind[rows]])

    def expected_scores(self, chances: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """These rows' mean scores under a belief. A class that no guess names is its last."""
        flat, each = chances.ravel("F"), np.arange(len(chances))

        def closeness(target: np.ndarray) -> np.ndarray:
            if self.is_scored:  # the truth is seldom just where it is expected
                return 1 - np.sqrt((chances - target) ** 2 + np.abs(target * (1 - target)) / 10)
            return flat[np.minimum(target, chances.shape[1] - 1) * len(each) + each]

        against = 0 if self.minus is None else closeness(self.minus[rows])
        return closeness(self.plus[rows]) - against

    def terms(self, scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The numerator and denominator of each of these rows."""
        return self.slope[self.kind[rows]] * scores[:, None] + self.offset[self.kind[rows]]

    def known_range(self, truth: np.ndarray) -> tuple[float, float]:
        """The least and the most that the quantity can be, whatever the unverified rows are."""
        ends = []
        for side, limit in zip(SIDES, (self.least, 1), strict=True):
            counts, terms = self._tally(truth, self.worst_scores(side)[:, None])
            total = counts @ terms
            ends.append(total[0] / total[1] if total[1] else limit)
        return ends[0], ends[1]

    def count(self, truth: np.ndarray, unknown: int) -> int:
        """The rows that add to the denominator, if all unverified ones score ``unknown``."""
        counts, terms = self._tally(truth, unknown)
        return int(counts @ (terms[:, 1] != 0))

    def _tally(self, truth: np.ndarray, unknown: Any) -> tuple[np.ndarray, np.ndarray]:
        """How many rows have each of some terms: the verified singly, and the others by kind."""
        seen, is_unseen = np.flatnonzero(self.rows & (truth >= 0)), self.rows & (truth < 0)
        unseen = [np.count_nonzero(is_unseen & (self.kind == k)) for k in range(len(self.slope))]
        terms = self.terms(self.scores(truth, seen, 0), seen), self.slope * unknown + self.offset
        return np.append(np.ones(len(seen)), unseen), np.concatenate(terms)


def error(choice: np.ndarray) -> Quantity:
    return _quantity(choice != MISSING, False, choice, [[-1, 0]], [[1, 1]])


def difference(first: np.ndarray, second: np.ndarray) -> Quantity:
    rows = (first != MISSING) & (second != MISSING)
    return _quantity(rows, first == second, second, [[1, 0], [0, 0]], [[0, 1], [0, 1]], first)


def share(rows: np.ndarray, label: int) -> Quantity:
    return _quantity(rows, False, label, [[1, 0]], [[0, 1]])


def contrast(rows: np.ndarray, is_second: np.ndarray, label: int) -> Quantity:
    """The first group's share less the second's. Each row is scaled up to stand for its group."""
    first, second = (rows.sum() / (rows & own).sum() for own in (~is_second, is_second))
    slope, offset = [[first, 0], [-second, 0]], [[-first / 2, 1], [second / 2, 1]]
    return replace(_quantity(rows, is_second, label, slope, offset), is_signed=True)


def precision(choice: np.ndarray, label: int) -> Quantity:
    return share(choice == label, label)


def recall(choice: np.ndarray, label: int) -> Quantity:
    return _quantity(choice != MISSING, choice != label, label, [[1, 1], [0, 1]], [[0, 0], [0, 0]])


def f1(choice: np.ndarray, label: int) -> Quantity:
    return _quantity(choice != MISSING, choice != label, label, [[2, 1], [0, 1]], [[0, 1], [0, 0]])


FOR_CLASS = {"precision": precision, "recall": recall, "f1": f1}


def _quantity(
    rows: np.ndarray,
    kind: np.ndarray | bool,
    plus: np.ndarray | int,
    slope: list[list[float]],
    offset: list[list[float]],
    minus: np.ndarray | None = None,
) -> Quantity:
    kinds = np.broadcast_to(np.asarray(kind, np.int8), rows.shape)
    classes = np.broadcast_to(plus, rows.shape)
    return Quantity(rows, kinds, classes, np.array(slope, float), np.array(offset, float), minus)
