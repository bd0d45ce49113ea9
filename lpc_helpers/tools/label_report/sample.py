"""Intervals from the random sample, whether it was drawn evenly or with an aim."""

from dataclasses import dataclass

import pandas as pd

from ...assess import Audit, Interval
from ...checks import Draw
from ...checks.intervals import Range, as_range, risk_of_round, share_of_source, share_of_table
from ..aiming import audit_of


def is_wrong(labels: pd.Series, verdicts: pd.Series) -> pd.Series:
    """For each item, 1 if its label is wrong, 0 if it is right, and NaN if it has no verdict."""
    verdicts = verdicts.reindex(labels.index)
    return (labels != verdicts).astype(float).where(verdicts.notna())


@dataclass(frozen=True)
class Sample:
    """Judges ``guesses``: a class for each of some items, such as its label or a prediction.

    An even sample has exact intervals. An aimed one needs ``Audit``, which allows for the weights.
    With ``groups`` of items that may be alike, an even sample's interval is for new rows too.
    """

    draw: Draw
    confidence: float

    def error(self, guesses: pd.Series, groups: pd.Series | None = None) -> Range:
        if self._is_aimed:
            found = self._audit(guesses).error("guess", new_rows=groups is not None)
            return self._as_range(found, guesses)
        wrong, rows = is_wrong(guesses, self.draw.verdicts.untouched), self._rows(guesses)
        if groups is None:
            return share_of_table(wrong, rows, self._risk)
        return share_of_source(wrong[rows], groups[rows], self._risk)

    def of_class(self, guesses: pd.Series, name: str, groups: pd.Series | None = None) -> dict:
        """The ``precision`` and ``recall``. Each is None until a verdict bears on it."""
        rows = self._rows(guesses)
        verdicts = self.draw.verdicts.untouched.reindex(rows)
        right = 1 - is_wrong(guesses[rows], verdicts)
        groups = rows.to_series() if groups is None else groups[rows]
        found: dict = {"name": name}
        counted = {"precision": guesses[rows] == name, "recall": verdicts.fillna(name) == name}
        for quantity, is_counted in counted.items():
            if not (is_counted & verdicts.notna()).any():
                found[quantity] = None
            elif self._is_aimed:
                interval = getattr(self._audit(guesses), quantity)("guess", name)
                found[quantity] = self._as_range(interval, guesses)
            else:
                found[quantity] = share_of_source(right[is_counted], groups[is_counted], self._risk)
        return found

    @property
    def _is_aimed(self) -> bool:
        return isinstance(self.draw.verdicts.weights, pd.Series)

    @property
    def _risk(self) -> float:
        return risk_of_round(self.confidence, self.draw.round)

    def _rows(self, guesses: pd.Series) -> pd.Index:
        return self.draw.sample.intersection(guesses.index, sort=False)

    def _audit(self, guesses: pd.Series) -> Audit:
        return audit_of(guesses.to_frame("guess"), self.draw, self.confidence)

    def _as_range(self, found: Interval, guesses: pd.Series) -> Range:
        verdicts = self.draw.verdicts.untouched.reindex(self._rows(guesses))
        return as_range(found.estimate, found.lower, found.upper, verdicts)
