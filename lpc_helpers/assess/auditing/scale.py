"""Scores on a scale. Inside an audit they run from 0 to 1, so that a negative one is a gap."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...noise.labels import MISSING


class Scale(NamedTuple):
    lowest: float
    highest: float

    @property
    def span(self) -> float:
        return self.highest - self.lowest

    def shrink(self, scores: pd.Series, title: str) -> np.ndarray:
        """From 0 to 1, or ``MISSING``."""
        numbers = pd.to_numeric(scores, errors="coerce").astype(float)
        if len(stray := scores[scores.notna() & ~numbers.between(*self)]):
            raise ValueError(
                f"{title} has {stray.tolist()[0]!r} in row {stray.index.tolist()[0]!r}, which is "
                f"no score from {self.lowest:g} to {self.highest:g}. Correct it, or empty it."
            )
        return ((numbers - self.lowest) / self.span).fillna(MISSING).to_numpy()

    def stretch(self, shrunk: np.ndarray) -> np.ndarray:
        return (self.lowest + self.span * shrunk).round(12)


def read_scale(scale: Any) -> Scale:
    try:
        found = Scale(*map(float, scale))
    except (TypeError, ValueError):
        found = Scale(0, 0)
    if not 0 < found.span < np.inf:
        raise ValueError(f"scale must be the lowest and highest score, as in 1, 5; not {scale!r}.")
    return found
