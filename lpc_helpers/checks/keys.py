"""A key for each row that depends on its cells, and not on its place in the table.

Saved sheets hold these digests, so the way in which they are computed must never change.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..features.dates import looks_like_date, read_dates
from ..features.numbers import take_apart
from ..features.spelling import GAPS, as_text, fold, map_distinct, name_key
from ..tables import class_key

# A cell of a workbook holds a little more than this.
COMPARED_CHARACTERS = 32_000
LONG_DIGEST, MIDDLE_DIGEST, SHORT_DIGEST = 12, 8, 4
# A spreadsheet drops the seconds when it saves a date as CSV.
TO_THE_MINUTE = "%Y-%m-%d %H:%M"


@dataclass(frozen=True)
class Rows:
    """The rows that can be checked, indexed by their row numbers.

    Attributes
    ----------
    cells : DataFrame
        The table's columns, without any column of verified labels.
    shown : list of str
        The columns that a checker sees. They make a row's key.
    labels : DataFrame
        The labels or guesses that the verdicts will judge.
    id : str
        The column that names each row, if there is one.
    units : Series or None
        One key for rows that are drawn together.
    draws_unlabelled : bool
        Whether a row that has no label may be drawn.
    """

    cells: pd.DataFrame
    shown: list[str]
    labels: pd.DataFrame
    id: str = ""
    units: pd.Series | None = None
    _: KW_ONLY
    draws_unlabelled: bool = False

    @cached_property
    def drawable(self) -> pd.Index:
        return self.labels.index[self.labels.notna().any(axis=1) | self.draws_unlabelled]

    @cached_property
    def seen(self) -> pd.Series:
        """A digest of what the checker sees. Equal rows share it."""
        return row_digests(self.cells[self.shown], LONG_DIGEST)

    @cached_property
    def hidden(self) -> pd.Series:
        """A digest of all the cells, to the second, which tells apart rows that look equal."""
        return row_digests(self.cells, MIDDLE_DIGEST, "%Y-%m-%d %H:%M:%S.%f")

    @cached_property
    def copy(self) -> pd.Series:
        """Each row's number among the rows that look equal to it, from 0."""
        return self.seen.groupby(self.seen).cumcount()

    def unit_of(self, rows: pd.Index) -> pd.Index:
        return rows if self.units is None else pd.Index(self.units[rows])

    @cached_property
    def label_digests(self) -> pd.DataFrame:
        """A digest of each label. It differs from row to row, so a checker cannot read it."""
        return pd.DataFrame({name: label_digests(self.seen, c) for name, c in self.labels.items()})


def label_digests(seen: pd.Series, labels: pd.Series) -> pd.Series:
    """For rows with these digests of their cells, and a named column of labels."""
    keys = name_key(str(labels.name)) + seen + map_distinct(as_text(labels), class_key)
    return keys.map(lambda key: digest(key)[:SHORT_DIGEST]).astype(object)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def row_digests(cells: pd.DataFrame, length: int, date_form: str = TO_THE_MINUTE) -> pd.Series:
    """A digest of each row's cells, whatever the order of the columns."""
    columns = [cell_keys(cells[name], date_form).tolist() for name in sorted(cells, key=name_key)]
    texts = map("\n".join, zip([""] * len(cells), *columns, strict=True))
    return pd.Series([digest(text)[:length] for text in texts], cells.index, object)


def table_digest(digests: Iterable[str]) -> str:
    """One digest of many, whatever their order."""
    return digest("".join(sorted(digests)))[:MIDDLE_DIGEST]


def random_numbers(keys: pd.Series, salt: str) -> pd.Series:
    """A number between 0 and 1 for each key. It is as good as random, and the same in every run."""
    return keys.map(lambda key: (int(digest(f"{salt} {key}")[:13], 16) + 0.5) / 16**13)


def cell_keys(cells: pd.Series, date_form: str = TO_THE_MINUTE) -> pd.Series:
    """Each cell in a spelling that survives being opened and saved in a spreadsheet."""
    if cells.dtype == object:
        cells = cells.map(_start_of_vector)
    text = as_text(cells)
    keys = map_distinct(text, _cell_key)
    is_date = map_distinct(text, looks_like_date, bool)
    if is_date.any() and (dates := read_dates(text[is_date])[0]) is not None:
        keys.update(dates.dropna().dt.strftime(date_form))
    return keys


def _start_of_vector(cell: object) -> object:
    return str(cell[:8].tolist()) if isinstance(cell, np.ndarray) and cell.ndim else cell


def _cell_key(text: str) -> str:
    key = fold(text[:COMPARED_CHARACTERS]).lstrip("'")
    if key in GAPS:
        return ""
    if key.isdecimal():
        return key.lstrip("0") or "0"
    if (number := take_apart(key)) is None:
        return key
    has_decimal_comma = number.digits.count(",") == 1 and "." not in number.digits.split(",")[1]
    value = number.value("," if has_decimal_comma else ".")
    spelt = f"{value:z.0f}" if value.is_integer() else f"{np.float32(value):.7g}"
    return spelt + number.unit.removesuffix("%")
