"""Results with a line for each row: for a file, for Python, and for the page."""

from typing import Any

import numpy as np
import pandas as pd

from ..features.spelling import as_text
from ..tables import Table, csv_bytes

DIGITS = 4
PREDICTIONS = "predictions.csv"
# A row is a close call if its two likeliest classes are no further apart than this.
CLOSE_CALL = 0.2


def list_predictions(chances: pd.DataFrame, ids: pd.Series | None) -> pd.DataFrame:
    """The lines of predictions.csv, from each row's probabilities."""
    ranked = two_likeliest(chances)
    listed = pd.DataFrame({"row": chances.index, "id": ids, "predicted": ranked["predicted"]})
    listed = pd.concat([listed, chances.round(DIGITS).add_prefix("p_")], axis=1)
    listed["close_call"] = ranked["margin"] <= CLOSE_CALL
    return listed.drop(columns="id") if ids is None else listed


def two_likeliest(chances: pd.DataFrame) -> pd.DataFrame:
    order = np.argsort(-chances.to_numpy(), axis=1, kind="stable")[:, :2]
    best, second = np.take_along_axis(chances.to_numpy(), order, axis=1).T
    columns = {
        "predicted": chances.columns[order[:, 0]],
        "p_predicted": best,
        "runner_up": chances.columns[order[:, 1]],
        "p_runner_up": second,
        "margin": best - second,
    }
    return pd.DataFrame(columns, chances.index)


def table_bytes(results: pd.DataFrame, own: pd.DataFrame | None = None) -> bytes:
    """Our results as CSV, with a fixed number of decimals. The user's ``own`` columns follow."""
    parts = [with_fixed_decimals(results), *([] if own is None else [as_typed(own)])]
    return csv_bytes(pd.concat([part.reset_index(drop=True) for part in parts], axis=1))


def with_fixed_decimals(results: pd.DataFrame) -> pd.DataFrame:
    numbers = results.select_dtypes(float)
    return results.assign(**numbers.map(f"{{:.{DIGITS}f}}".format, na_action="ignore"))


def as_typed(cells: pd.DataFrame) -> pd.DataFrame:
    """Every cell as a person would type it."""

    def whole(cell: Any) -> Any:
        """numpy would print a long vector with dots in its middle."""
        return str(cell.tolist()) if isinstance(cell, np.ndarray) else cell

    def column(own: pd.Series) -> pd.Series:
        has_arrays = own.dtype == object and any(isinstance(cell, np.ndarray) for cell in own)
        return as_text(own.map(whole) if has_arrays else own)

    return pd.DataFrame({name: column(own) for name, own in cells.items()}, cells.index)


def for_python(
    results: pd.DataFrame, table: Table, values: dict[str, Any], class_columns: list[str]
) -> pd.DataFrame:
    """Results on the index of the user's DataFrame, with the classes as its own ``values``."""
    results = results.set_axis(table.index_of(results.index))
    for name in results.columns.intersection(class_columns):
        own = results[name].astype(object).map(lambda text: values.get(text, text))
        results[name] = own.infer_objects().array
    return results


def row_names(table: Table, ids: pd.Series | None, rows: pd.Index) -> dict[str, Any]:
    """How a page calls these rows: the ``title`` of its first column, and their ``names``."""
    if ids is not None:
        return {"title": ids.name, "names": ids[rows].tolist()}
    if table.frame is not None:
        return {"title": "index", "names": list(map(str, table.index_of(rows)))}
    return {"title": "row", "names": list(map(str, rows))}
