"""The containers that ``X`` comes in, reduced to pandas, numpy and scipy's."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array


def as_plain(X: Any) -> Any:
    """Any DataFrame as a pandas one without Arrow types. Other inputs stay as they are."""
    if not isinstance(X, pd.DataFrame) and nw.dependencies.is_into_dataframe(X):
        X = nw.from_native(X, eager_only=True).to_pandas()
    if not isinstance(X, pd.DataFrame):
        return X
    if any(isinstance(dtype, pd.ArrowDtype) for dtype in X.dtypes):
        X = X.copy(deep=False)
        for place, dtype in enumerate(X.dtypes):
            if isinstance(dtype, pd.ArrowDtype):
                arrow = X.iloc[:, place].array.__arrow_array__()
                X.isetitem(place, arrow.to_pandas(date_as_object=False).array)
    return X


def as_table(X: Any) -> Any:
    """A DataFrame, an array or a sparse matrix. A list of texts becomes one column."""
    X = as_plain(X)
    is_flat = isinstance(X, list | tuple) or getattr(X, "ndim", 0) == 1
    if is_flat and pd.api.types.infer_dtype(X) == "string":
        X = pd.Series(X).to_frame(0)
    if not isinstance(X, pd.DataFrame):
        # As objects, the numbers in a list of mixed rows are not turned into text.
        is_mixed = isinstance(X, list) and np.asarray(X).dtype.kind in "US"
        X = check_array(X, "csr", dtype=object if is_mixed else None, ensure_all_finite=False)
    elif X.size == 0:
        raise ValueError(f"X needs at least one row and one column, but has shape {X.shape}.")
    return X


def check_numeric(X: Any, estimator: str) -> None:
    """Name the first column of a DataFrame that an estimator of numbers cannot take."""
    for name, cells in X.items() if isinstance(X, pd.DataFrame) else ():
        if cells.dtype.kind not in "biuf" and (cells.dtype.kind in "mM" or not _converts(cells)):
            raise ValueError(
                f"{estimator} takes numbers only, but column {name!r} holds {cells.dtype} values. "
                "Encode it as numbers, or use NoisyLabelClassifier, which reads any column."
            )


def _converts(cells: pd.Series) -> bool:
    try:
        cells.dropna().astype(float)
    except (TypeError, ValueError):
        return False
    return True
