"""The random order in which rows are verified, and the verdicts so far."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .guesses import Guesses

UNSEEN, SKIPPED = -1, -3
# With an aim, this share of the weight is spread evenly: only it can find what every guess missed.
EVEN_SHARE = 0.6


@dataclass
class Draw:
    """Each row of ``order`` was drawn from those left, with a chance proportional to its weight.

    ``truth`` holds each row's class, ``UNSEEN`` or ``SKIPPED``. The user has been shown the first
    ``handed_out`` rows of the order, and has come back with one as late as the ``returned``-th.
    Rows of one ``unit`` are drawn together, and follow each other in the order. Rows of one
    ``item`` come from the source together.
    """

    order: np.ndarray
    weights: np.ndarray
    truth: np.ndarray
    budget: int
    handed_out: int = 0
    returned: int = 0
    unit: np.ndarray | None = None
    item: np.ndarray | None = None

    @property
    def length(self) -> int:
        """How far the order has been followed. Verdicts on later rows were the user's own picks."""
        later = self.truth[self.order[self.returned :][: np.count_nonzero(self.truth >= 0)]]
        return self.returned + int(np.argmin(np.append(later >= 0, False)))

    @property
    def is_even(self) -> bool:
        return np.ptp(self.weights) == 0

    def starts(self, rows: np.ndarray) -> np.ndarray:
        """The places among these rows of the order at which a unit begins."""
        if self.unit is None:
            return np.arange(len(rows))
        return np.flatnonzero(np.diff(self.unit[rows], prepend=-1))

    def whole(self, counts: Any) -> np.ndarray:
        """Each number of drawn rows, less those of a unit that it would cut."""
        if self.unit is None:
            return np.asarray(counts)
        ends = np.append(self.starts(self.order[: np.max(counts, initial=0) + 1]), len(self.order))
        return ends[ends.searchsorted(counts, "right") - 1]

    def join_units(self, unit: np.ndarray | None) -> None:
        """Let each unit's other rows follow its first."""
        self.unit = unit
        if unit is not None:
            self.order = self.order[np.argsort(pd.factorize(unit[self.order])[0], kind="stable")]

    def update(self, truth: np.ndarray) -> None:
        shown = self.order[: self.handed_out]
        is_new = (self.truth[shown] == UNSEEN) & (truth[shown] != UNSEEN)
        self.returned = max(self.returned, int(np.flatnonzero(is_new).max(initial=-1)) + 1)
        self.truth = truth


def own_generator(random_state: Any) -> np.random.Generator:
    """A stream of its own for a seed, since the user's table may come from that very seed."""
    if isinstance(random_state, int | np.integer):
        random_state = np.random.SeedSequence(int(random_state), spawn_key=(2024,))
    return np.random.default_rng(random_state)


def weighted_order(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A race of exponential clocks draws without replacement, in proportion to the weights."""
    return np.argsort(rng.exponential(size=len(weights)) / weights)


def aimed_weights(guesses: Guesses, label: int) -> np.ndarray:
    """Weights with a mean of 1, which favour the rows that any guess puts in this class."""
    shares = []
    for choice, chances in zip(guesses.choices, guesses.chances, strict=True):
        for suspicion in (choice == label, None if chances is None else chances[:, label]):
            if suspicion is not None and suspicion.any():
                shares.append(suspicion / suspicion.mean(dtype=float))
    if not shares:
        return np.ones(len(guesses.index))
    favour = np.max(shares, axis=0)
    return EVEN_SHARE + (1 - EVEN_SHARE) * favour / favour.mean()
