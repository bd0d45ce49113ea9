"""Find the constraints (2.17) that a candidate violates, without listing the label subsets."""

from dataclasses import dataclass

import numpy as np

from .program import Program, class_scores

VIOLATION_TOLERANCE = 1e-9
POOL_SIZE = 2000


@dataclass(frozen=True)
class Cuts:
    """Constraints ``rows @ (mu, gamma) <= 1``, each for one anchor and one subset of labels."""

    anchors: np.ndarray
    subsets: np.ndarray
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.anchors)

    def __add__(self, other: "Cuts") -> "Cuts":
        return Cuts(
            np.concatenate([self.anchors, other.anchors]),
            np.vstack([self.subsets, other.subsets]),
            np.vstack([self.rows, other.rows]),
        )

    def __getitem__(self, keep: np.ndarray) -> "Cuts":
        return Cuts(self.anchors[keep], self.subsets[keep], self.rows[keep])


def spread_from_top(items: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """Up to ``count`` items, highest value first.

    The highest are often neighbours, so the ranking is sampled geometrically.
    """
    order = np.argsort(-values)
    if len(items) > count:
        places = np.arange(count)
        order = order[((len(items) - count + 1) ** (places / (count - 1))).astype(int) - 1 + places]
    return items[order]


class Separator:
    """Searches a small pool of likely anchors, and all anchors only when the pool is satisfied."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.batch = max(20, program.centre.size)
        n = len(program.anchors)
        self._pool = np.arange(0, n, -(-n // POOL_SIZE))
        self._pool_anchors = program.anchors[self._pool]

    def starting_cuts(self) -> Cuts:
        """Single labels at a few anchors spread through the table."""
        count, classes = len(self._pool), self.program.n_classes
        anchors = self._pool[np.linspace(0, count - 1, max(self.batch, classes)).astype(int)]
        subsets = np.eye(classes, dtype=bool)[np.arange(len(anchors)) % classes]
        return self._cuts(anchors, subsets, np.zeros_like(self.program.centre))

    def violated(self, point: np.ndarray, *, hull: bool = False, slack: float = 0.0) -> Cuts:
        """Cuts that ``point = (mu, gamma)`` violates; none only if no anchor is violated.

        With ``hull`` the constraints are ``score <= 0`` for single labels, which describe the
        directions that separate moments from the convex hull.
        """
        weights = point[:-1].reshape(self.program.centre.shape)
        tolerance = slack + VIOLATION_TOLERANCE * max(1, np.abs(point).max() / 1e4)

        def search(psi: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            scores = class_scores(psi, weights, self.program.mixing, self.program.doubts)
            scores += point[-1]
            if hull:
                return scores, scores.max(axis=1)
            return scores, np.maximum(scores, 0, out=scores).sum(axis=1) - 1

        scores, excess = search(self._pool_anchors)
        if excess.max() <= tolerance and len(self._pool) < len(self.program.anchors):
            _, everywhere = search(self.program.anchors)
            if everywhere.max() > tolerance:
                pooled = np.zeros(len(everywhere), dtype=bool)
                pooled[self._pool] = True
                pooled[np.argpartition(-everywhere, POOL_SIZE)[:POOL_SIZE]] = True
                self._pool = np.flatnonzero(pooled)
                self._pool_anchors = self.program.anchors[self._pool]
                scores, excess = search(self._pool_anchors)

        offenders = np.flatnonzero(excess > tolerance)
        offenders = spread_from_top(offenders, excess[offenders], self.batch)
        scores = scores[offenders]
        subsets = np.eye(scores.shape[1], dtype=bool)[scores.argmax(axis=1)] if hull else scores > 0
        return self._cuts(self._pool[offenders], subsets, weights)

    def _cuts(self, anchors: np.ndarray, subsets: np.ndarray, weights: np.ndarray) -> Cuts:
        psi = self.program.anchors[anchors]
        blocks = subsets @ self.program.mixing.T
        for doubt in self.program.doubts:
            for label in range(self.program.n_classes):
                blocks += subsets[:, [label]] * doubt.shift(psi @ weights.T, label)
        products = (blocks[:, :, None] * psi[:, None, :]).reshape(len(psi), weights.size)
        return Cuts(anchors, subsets, np.column_stack([products, subsets.sum(axis=1)]))
