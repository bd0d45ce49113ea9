"""A table as the two blocks of numbers that the learners take."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder

from ..minimax.features import NARROW_COLUMNS
from .columns import CATEGORY, COUNTER, IDENTIFIER, LEFT_OUT, NUMBER, TEXT, VECTOR, type_columns
from .dense import MAX_CATEGORIES, DenseEncoder
from .reading import Reading, read_columns
from .spelling import as_text, is_filled, quote_all
from .text import NGrams, with_embeddings

# The dense learners hold square matrices of this order.
MAX_DENSE_COLUMNS = 3_000


class ColumnWarning(UserWarning):
    """A column was left out, or was read in a way that may not be the one you meant.

    Examples
    --------
    >>> import warnings
    >>> import pandas as pd
    >>> from lpc_helpers import ColumnWarning, NoisyLabelClassifier
    >>> X = pd.DataFrame({"size": [1.5, 2.5, 7.5, 8.5] * 10, "notes": None})
    >>> y = ["small", "small", "large", "large"] * 10
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     model = NoisyLabelClassifier(random_state=0).fit(X, y)
    >>> any(each.category is ColumnWarning for each in caught)
    True
    >>> model.columns_.loc["notes", "reason"]
    'empty'
    """


class Encoded(NamedTuple):
    """Standardised ``dense`` columns, and ``wide`` sparse ones, such as n-grams, if any."""

    dense: np.ndarray
    wide: sparse.csr_matrix | None = None

    def rows(self, chosen: np.ndarray) -> "Encoded":
        if np.array_equal(chosen, np.arange(len(self.dense))):
            return self  # a copy could double the memory
        return Encoded(self.dense[chosen], None if self.wide is None else self.wide[chosen])


class TableEncoder:
    """Type the columns of ``X``, and code each by its type. ``read`` comes before ``encode``.

    A matrix of numbers needs no typing. If it is sparse, or very wide, it is the wide block.
    """

    def __init__(self, embeddings: str | None = None) -> None:
        self.embeddings = embeddings

    def read(self, X: Any, *, fit: bool = False) -> Any:
        """A ``Reading`` of a table, with a warning for each change; a matrix as numbers."""
        if fit:
            dtypes = X.dtypes if isinstance(X, pd.DataFrame) else [X.dtype]
            all_numbers = all(dtype.kind in "biuf" for dtype in dtypes)
            limit = NARROW_COLUMNS if sparse.issparse(X) else MAX_DENSE_COLUMNS
            self.is_wide_ = all_numbers and X.shape[1] > limit
            is_matrix = self.is_wide_ or (all_numbers and not isinstance(X, pd.DataFrame))
            if is_matrix and self.embeddings:
                raise ValueError("embeddings was given, but X holds no text. Leave it out.")
            self.columns_ = None if is_matrix else type_columns(_as_frame(X), X.shape[0])
        if self.columns_ is None:
            return _as_matrix(X, wide=self.is_wide_)

        used = [place for place, column in enumerate(self.columns_) if column.kind != LEFT_OUT]
        cells = _as_frame(X).iloc[:, used]
        reading = read_columns(cells, [self.columns_[place] for place in used])
        _check_numbers(_as_frame(X), cells, reading)
        if fit:
            for place, column in zip(used, reading.columns, strict=True):
                self.columns_[place] = column
        reading = with_embeddings(reading, self.embeddings)
        for message in [*(self._decisions() if fit else []), *reading.notes, *reading.cautions]:
            warnings.warn(message, ColumnWarning, stacklevel=3)
        return reading

    def encode(self, table: Any, *, fit: bool = False, dtype: type = float) -> Encoded:
        """Code the result of ``read``. ``dtype`` is that of the dense block."""
        if fit:
            self.coders_: dict[int, Any] = {}
        narrow, blocks = [], []

        def code(place: int, coder: Any, values: Any) -> None:
            if fit:
                self.coders_[place] = coder
            blocks.append((coder.fit_transform if fit else self.coders_[place].transform)(values))

        if isinstance(table, Reading):
            n_rows = len(table.values)
            for place, (_, cells) in enumerate(table.values.items()):
                kind, size = table.columns[place].kind, table.columns[place].values
                if kind == TEXT:
                    code(place, NGrams(), cells)
                else:
                    narrow += _split(_stack(cells, size)) if kind == VECTOR else [cells]
                if kind == CATEGORY and size > MAX_CATEGORIES:
                    every_value = OneHotEncoder(handle_unknown="ignore", dtype=np.float32)
                    code(place, every_value, cells.to_numpy(object)[:, None])
        else:
            n_rows = table.shape[0]
            if self.is_wide_:
                code(0, MaxAbsScaler(), table)
            else:
                narrow = _split(table)
        if fit:
            self.dense_ = DenseEncoder().fit(narrow, n_rows)
        dense = self.dense_.transform(narrow, n_rows, dtype)
        if not blocks:
            # With no usable column, one of zeros lets the learners fit the class shares.
            return Encoded(dense if dense.shape[1] else np.zeros((n_rows, 1)))
        return Encoded(dense, sparse.hstack(blocks, format="csr") if blocks[1:] else blocks[0])

    def _decisions(self) -> list[str]:
        """The doubtful decisions, and the columns that are left out for a plain reason."""
        columns = self.columns_ or []
        by_reason: dict[str, list[str]] = {}
        for column in columns:
            if column.reason and not column.caution:
                by_reason.setdefault(column.reason, []).append(column.name)
        remedies = {COUNTER: " To use it, make it a float.", IDENTIFIER: " To use it, rename it."}
        return [column.caution for column in columns if column.caution] + [
            f"Left out, being {reason}: {quote_all(names, 40)}.{remedies.get(reason, '')}"
            for reason, names in by_reason.items()
        ]


def _as_frame(X: Any) -> pd.DataFrame:
    return (
        X if isinstance(X, pd.DataFrame) else pd.DataFrame(X.toarray() if sparse.issparse(X) else X)
    )


def _as_matrix(X: Any, *, wide: bool) -> Any:
    if isinstance(X, pd.DataFrame) and hasattr(X, "sparse"):
        X = X.sparse.to_coo()
    if not sparse.issparse(X):
        X = X.to_numpy(float, na_value=np.nan) if isinstance(X, pd.DataFrame) else X
    if wide:
        matrix = sparse.csr_matrix(X, dtype=np.float32, copy=True)
    else:
        matrix = X.toarray() if sparse.issparse(X) else X
        matrix = matrix if matrix.dtype.kind in "biuf" else _as_frame(matrix).to_numpy(float)
    entries = matrix.data if wide else matrix
    if np.isinf(entries).any():
        raise ValueError("X contains infinity. Replace it, perhaps by NaN.")
    if wide:
        np.nan_to_num(entries, copy=False)
    return matrix


def _check_numbers(X: pd.DataFrame, used: pd.DataFrame, reading: Reading) -> None:
    """Refuse infinity, and a column of numbers in which none is left."""
    for name, cells in X.items():
        if cells.dtype.kind == "f" and np.isinf(cells).any():
            raise ValueError(f"Column {name!r} contains infinity. Replace it, perhaps by NaN.")
    for place, column in enumerate(reading.columns):
        is_blank = column.kind == NUMBER and reading.values.iloc[:, place].isna().all()
        if is_blank and is_filled(as_text(used.iloc[:, place])).any():
            raise ValueError(
                f"Column {column.name!r} held numbers when the model was fitted, but now holds "
                "text."
            )


def _stack(vectors: pd.Series, length: int) -> np.ndarray:
    return np.array([np.full(length, np.nan) if each is None else each for each in vectors])


def _split(matrix: np.ndarray) -> list[pd.Series]:
    return [pd.Series(column, copy=False) for column in matrix.T]
