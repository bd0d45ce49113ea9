"""What an audit measures. Each quantity is a ratio of two sums over the table's rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...noise.labels import MISSING

# A lower bound bets that the quantity is larger than a candidate, and an upper bound, smaller.
SIDES = (1, -1)


@dataclass(frozen=True)
class Quantity:
    """The sum of a numerator over that of a denominator, both linear in a row's score.

    Only ``rows`` count. A row scores 1 if its true class is ``plus``, -1 if it is ``minus``, and
    else 0. A row of kind k adds ``slope[k] * score + offset[k]`` to the (numerator, denominator).
    """

    rows: np.ndarray
    kind: np.ndarray
    plus: np.ndarray
    slope: np.ndarray
    offset: np.ndarray
    minus: np.ndarray | None = None

    @property
    def least(self) -> int:
        """The least that a score, and the quantity, can be. The most is 1."""
        return 0 if self.minus is None else -1

    def scores(self, truth: np.ndarray, rows: np.ndarray, unknown: Any) -> np.ndarray:
        """The scores of these rows, with ``unknown`` for those that have no verdict."""
        verdict = truth[rows]
        against = 0 if self.minus is None else verdict == self.minus[rows]
        return np.where(verdict >= 0, (verdict == self.plus[rows]).astype(float) - against, unknown)

    def worst_scores(self, side: int) -> np.ndarray:
        """For each kind, the score that makes the quantity least (side 1) or most (side -1)."""
        return np.where(side * (self.slope @ [1, -0.5]) > 0, self.least, 1)

    def pessimistic_scores(self, truth: np.ndarray, rows: np.ndarray, side: int) -> np.ndarray:
        return self.scores(truth, rows, self.worst_scores(side)[self.kind[rows]])

    def expected_scores(self, chances: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """These rows' mean scores under a belief. A class that no guess names is its last."""
        flat, each = chances.ravel("F"), np.arange(len(chances))
        expected = flat[np.minimum(self.plus[rows], chances.shape[1] - 1) * len(each) + each]
        return (
            expected if self.minus is None else expected - flat[self.minus[rows] * len(each) + each]
        )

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
    slope: list[list[int]],
    offset: list[list[int]],
    minus: np.ndarray | None = None,
) -> Quantity:
    kinds = np.broadcast_to(np.asarray(kind, np.int8), rows.shape)
    classes = np.broadcast_to(plus, rows.shape)
    return Quantity(rows, kinds, classes, np.array(slope, float), np.array(offset, float), minus)
