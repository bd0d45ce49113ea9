"""Numbers, dates and categories as one standardised matrix."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..minimax.features import Standardiser
from .dates import as_seconds
from .spelling import as_text

MAX_CATEGORIES = 30
# Standardised values are softly capped near this size, so that one outlier cannot steer a fit.
SOFT_CAP = 4.0
PART_ENTRIES = 2_000_000


class DenseEncoder:
    """Numbers are imputed by their median and flagged where missing. Categories are one-hot
    coded by their 30 commonest values that occur twice or more; a gap counts as a value."""

    def fit(self, columns: list[pd.Series], n_rows: int) -> "DenseEncoder":
        self.categories_: dict[int, pd.Index] = {}
        self.medians_: dict[int, float] = {}
        self.flagged_: list[int] = []
        for index, column in enumerate(columns):
            if column.dtype != "category":
                values = _as_numbers(column)
                gaps = np.isnan(values)
                self.medians_[index] = 0.0 if gaps.all() else float(np.median(values[~gaps]))
                if gaps.any():
                    self.flagged_.append(index)
            else:
                counts = as_text(column).value_counts().sort_index()
                common = counts[counts > 1].sort_values(ascending=False, kind="stable")
                self.categories_[index] = common.index[:MAX_CATEGORIES]
        self.scaler_ = Standardiser().fit_parts(self._parts(columns, n_rows))
        first_of: dict[bytes, int] = {}
        for position, indicator in enumerate(self._indicators(columns)):
            if not indicator.all():
                first_of.setdefault(np.packbits(indicator).tobytes(), position)
        self.distinct_ = list(first_of.values())
        return self

    def transform(self, columns: list[pd.Series], n_rows: int, dtype: type = float) -> np.ndarray:
        """The result is filled a column at a time, so that it is the only large array."""
        scaler, places = self.scaler_, list(self.medians_)
        dense: np.ndarray = np.empty((n_rows, len(scaler.kept_) + len(self.distinct_)), dtype)
        moments = zip(scaler.kept_, scaler.mean_, scaler.scale_, strict=True)
        for place, (kept, mean, scale) in enumerate(moments):
            standard = (self._filled(columns, places[kept]) - mean) / scale
            dense[:, place] = SOFT_CAP * np.arcsinh(standard / SOFT_CAP)
        indicators = list(self._indicators(columns))
        for place, position in enumerate(self.distinct_, len(scaler.kept_)):
            dense[:, place] = indicators[position]
        return dense

    def _filled(self, columns: list[pd.Series], index: int) -> np.ndarray:
        values = _as_numbers(columns[index])
        return np.where(np.isnan(values), self.medians_[index], values)

    def _parts(self, columns: list[pd.Series], n_rows: int) -> Iterator[np.ndarray]:
        """The columns of numbers, a few at a time."""
        for part in np.array_split(
            [*self.medians_], 1 + n_rows * len(self.medians_) // PART_ENTRIES
        ):
            yield np.array([self._filled(columns, index) for index in part]).reshape(-1, n_rows).T

    def _indicators(self, columns: list[pd.Series]) -> Iterator[np.ndarray]:
        for index in self.flagged_:
            yield np.isnan(_as_numbers(columns[index]))
        for index, categories in self.categories_.items():
            codes = categories.get_indexer(as_text(columns[index]))
            yield from (codes == code for code in range(len(categories)))


def _as_numbers(column: pd.Series) -> np.ndarray:
    return as_seconds(column) if column.dtype.kind == "M" else column.to_numpy(float)
