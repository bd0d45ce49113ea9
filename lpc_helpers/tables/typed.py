"""Parquet files and DataFrames, in which each column has its type already."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow
import pyarrow.parquet

from .layout import unique_names
from .limits import check_size
from .table import FIRST_ROW, Table


def read_parquet(name: str, path: Path) -> Table:
    try:
        with path.open("rb") as stream:
            file = pyarrow.parquet.ParquetFile(stream, coerce_int96_timestamp_unit="us")
            check_size(name, file.metadata.num_rows, len(file.schema_arrow))
            stored = file.read()
    except (pyarrow.ArrowException, OSError):
        raise ValueError(f"{name} is a damaged parquet file. Export it again.") from None
    # Column by column, since two may share a name.
    columns = {
        title: column.to_pandas(date_as_object=False, integer_object_nulls=True)
        for title, column in zip(unique_names(stored.column_names), stored.columns, strict=True)
        if not title.startswith("__index_level_")
    }
    has_index = len(columns) < stored.num_columns
    # pandas keeps an index of evenly spaced numbers in the metadata alone.
    for index in (stored.schema.pandas_metadata or {}).get("index_columns", []):
        if (
            isinstance(index, dict)
            and index["name"] is not None
            and str(index["name"]) not in columns
        ):
            numbers = range(index["start"], index["stop"], index["step"])
            if len(numbers) == stored.num_rows:
                columns = {str(index["name"]): pd.Series(numbers)} | columns
    notes = ("The unnamed index that pandas stored was not read.",) if has_index else ()
    return Table(name, tidy(name, pd.DataFrame(columns)), "a parquet file", notes=notes)


def read_frame(frame: pd.DataFrame, wanted: Sequence[str]) -> Table:
    """The DataFrame as a table. Its index counts as a column only if that is ``wanted``."""
    name = "the DataFrame"
    check_size(name, *frame.shape)
    frame = frame.set_axis(unique_names([str(title) for title in frame.columns]), axis=1)
    if frame.index.name in wanted and frame.index.name not in frame:
        frame = frame.reset_index().set_axis(frame.index)
    return Table(name, tidy(name, frame), "a DataFrame", frame=frame)


def tidy(name: str, cells: pd.DataFrame) -> pd.DataFrame:
    """Number the rows, strip the texts, and pass over empty rows, as in a file of text."""
    cells = cells.set_axis(range(FIRST_ROW, len(cells) + FIRST_ROW))
    for title, column in cells.items():
        if pd.api.types.infer_dtype(column) == "string":
            cells[title] = column.str.strip().replace("", None)
    if (cells := cells.dropna(how="all")).empty:
        raise ValueError(f"{name} has no rows. Add the data.")
    return cells
