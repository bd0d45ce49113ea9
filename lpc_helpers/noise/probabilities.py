"""Read a table with a row for each example, and a probability for each class."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .labels import MISSING, brief, plain_labels, positions
from .transition import check_probabilities

# How far a probability moves when it is rounded to three decimals.
ROUNDING = 5.01e-4


class Probabilities(NamedTuple):
    """``chances`` has rows that sum to 1. ``named`` holds the columns' classes, if it has names."""

    chances: np.ndarray
    named: np.ndarray | None

    def classes_with(self, labels: np.ndarray, codes: np.ndarray) -> np.ndarray | None:
        """The columns' classes, if they are these labels and more. Unnamed ones count from 0."""
        classes = np.arange(self.chances.shape[1]) if self.named is None else np.sort(self.named)
        columns, rows = positions(labels, classes), np.flatnonzero(codes != MISSING)
        if len(classes) <= len(labels) or (columns == MISSING).any():
            return None
        # Labels that count from 1 fit the column before their own better.
        own, before = (self.chances[rows, columns[codes[rows]] - shift].sum() for shift in (0, 1))
        return None if self.named is None and columns.min() > 0 and before >= own else classes

    def of_classes(self, classes: np.ndarray) -> np.ndarray:
        """The chances with their columns in this order."""
        if self.chances.shape[1] != len(classes):
            raise ValueError(
                f"probabilities has shape {self.chances.shape}, but needs a column for each of the "
                f"classes {brief(classes)}. To include others, name the columns in a DataFrame. "
                "A row with no label must have NaN."
            )
        if self.named is None:
            return self.chances
        if ((columns := positions(classes, self.named)) == MISSING).any():
            raise ValueError(
                f"probabilities has the columns {brief(self.named)}, but the classes are "
                f"{brief(classes)}. Name each column after its class."
            )
        return self.chances[:, columns]


def read_probabilities(table: Any, name: str) -> Probabilities:
    """Check that each row sums to 1, as nearly as rounding allows, and make it do so exactly."""
    named = None
    if isinstance(table, pd.DataFrame):
        # A rising range is pandas' default, and names nothing. A falling one was reordered.
        is_default = isinstance(table.columns, pd.RangeIndex) and table.columns.step > 0
        named = None if is_default else plain_labels(table.columns, name)
    chances = check_probabilities(np.asarray(table), name)
    totals, slack = chances.sum(axis=1), ROUNDING
    # Any entry may have been rounded down, but a zero not up.
    misses = np.abs(totals - 1) / np.where(totals > 1, (chances > 0).sum(axis=1), chances.shape[1])
    if misses.max() > slack and np.allclose(chances, chances.round(2), rtol=0, atol=1e-6):
        slack *= 10
    if misses.max() > slack:
        row = int(misses.argmax())
        place = table.index[row] if isinstance(table, pd.DataFrame) else row
        raise ValueError(f"Each row of {name} must sum to 1; row {place} sums to {totals[row]:g}.")
    # Over hundreds of classes, every entry of a row may round to zero.
    chances[totals == 0] = 1
    chances /= chances.sum(axis=1, keepdims=True)
    return Probabilities(chances, named)
