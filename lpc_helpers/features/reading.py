"""Convert each column to the type that was decided for it, and say what that changed."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from .columns import CATEGORY, DATE, NUMBER, TEXT, Column, as_vector, category_key, stored_kind
from .dates import century_cautions, in_utc, read_dates
from .numbers import WrittenColumn
from .spelling import as_text, cite, is_filled, map_distinct, quote, quote_all


@dataclass
class Reading:
    """``values`` holds floats, dates, categoricals, text and arrays, under the ``columns``.

    ``notes`` tell of changes that are almost surely right; ``cautions`` of those that may not be.
    """

    values: pd.DataFrame
    columns: list[Column] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)


def read_columns(cells: pd.DataFrame, columns: list[Column], decimal: str | None = ".") -> Reading:
    """Read the cells under ``columns``, one for one. ``decimal`` is the format's usual mark."""
    reading, values = Reading(cells), []
    given = [own.rename(c.name) for c, (_, own) in zip(columns, cells.items(), strict=True)]
    numbers = _written_numbers(given, columns, decimal, reading)
    for place, (column, own) in enumerate(zip(columns, given, strict=True)):
        found, style = numbers.get(place) or _read_column(own, column, reading)
        values.append(pd.Series(found, own.index, name=column.name))
        reading.columns.append(replace(column, style=style))
        if column.kind not in (CATEGORY, TEXT):
            reading.cautions += _unread(own, values[-1], column.kind)
    reading.values = pd.concat(values, axis=1) if values else cells
    return reading


def _written_numbers(
    given: list[pd.Series], columns: list[Column], decimal: str | None, reading: Reading
) -> dict[int, tuple[np.ndarray, str]]:
    """The values and decimal mark of each column of numbers that holds text, by its place."""
    found, doubtful, shown = {}, {}, set()

    def finish(place: int, written: WrittenColumn, mark: str) -> None:
        values, cautions = written.values(mark or ".")
        found[place] = values, mark
        reading.cautions += cautions

    for place, (cells, column) in enumerate(zip(given, columns, strict=True)):
        if column.kind == NUMBER and stored_kind(cells) != NUMBER:
            written = WrittenColumn(cells, column.unit)
            shown |= {written.mark} - {""}
            if written.doubtful and not (written.mark or column.style):
                doubtful[place] = written
            else:
                finish(place, written, written.mark or column.style)
    for place, written in doubtful.items():
        mark, cautions = written.settle(shown, decimal)
        (reading.notes if len(shown) == 1 else reading.cautions).extend(cautions)
        finish(place, written, mark)
    return found


def _read_column(cells: pd.Series, column: Column, reading: Reading) -> tuple[object, str]:
    """The column's values, and the style in which they were written."""
    is_stored = stored_kind(cells) == column.kind
    if column.kind == NUMBER:
        numbers = cells.dt.total_seconds() if cells.dtype.kind == "m" else cells
        values = numbers.to_numpy(float, na_value=np.nan)
        return np.where(np.isinf(values), np.nan, values), column.style
    if column.kind == DATE and is_stored:
        return in_utc(cells), column.style
    if column.kind == DATE:
        dates, order = read_dates(text := as_text(cells), column.style)
        if dates is None:
            raise ValueError(
                f"The dates in column {quote(column.name)} could be day first or month first. "
                "Write them year first, as in 2024-01-31."
            )
        reading.cautions += century_cautions(text, dates)
        return dates.array, order
    if column.kind == CATEGORY:
        # A categorical's values are the user's own choice, here and in every later table.
        as_given = column.style == CATEGORY or (is_stored and not column.style)
        keys = _categories(as_text(cells), as_given, reading)
        return pd.Categorical(keys), CATEGORY if as_given else TEXT
    if column.kind == TEXT:
        return as_text(cells).to_numpy(), ""
    vectors = map(as_vector, cells)
    return pd.array(
        [v if v is not None and len(v) == column.values else None for v in vectors], object
    ), ""


def _categories(text: pd.Series, as_given: bool, reading: Reading) -> pd.Series:
    if as_given:
        return text
    spellings = pd.Series(text.unique())
    keys = spellings.map(category_key)
    if (merged := keys.duplicated() & (keys != "")).any():
        alike = quote_all(spellings[keys == keys[merged].iloc[0]])
        reading.notes.append(f"In column {quote(text.name)}, spellings like {alike} were merged.")
    return map_distinct(text, category_key)


def _unread(cells: pd.Series, values: pd.Series, kind: str) -> list[str]:
    lost = as_text(cells[values.isna().to_numpy() & cells.notna().to_numpy()])
    odd = lost[is_filled(lost)]
    if odd.empty:
        return []
    others = f" So were {len(odd) - 1:,} more in that column." if len(odd) > 1 else ""
    return [
        f"{cite(odd, True)} is not a {kind} like the rest of column {quote(cells.name)}, and was "
        f"taken as missing.{others}"
    ]
