"""What each column holds: a number, a date, a category, free text, a vector, or nothing of use."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .dates import looks_like_date, read_dates
from .numbers import in_one_unit, take_apart
from .spelling import GAP_MARKS, as_text, cite, is_filled, quote, value_key

NUMBER, DATE, CATEGORY, TEXT, VECTOR = "number", "date", "category", "text", "vector"
LEFT_OUT = "left out"
EMPTY, CONSTANT, IDENTIFIER, COUNTER = "empty", "constant", "an identifier", "a row counter"
# A column is of one kind if this share of its filled cells are.
MAJORITY = 0.9
FEW_VALUES = 10
SAMPLE_CELLS = 20_000
ID_NAME = re.compile(r"(?i:(.*[ _.-])?(id|uuid|guid)|row|index|unnamed.*)|.*[a-z](Id|ID)")
CODE = re.compile(r"(?=.*\d)[\w.:#-]{1,80}", re.ASCII)
# A file's name with a folder before it, or with the ending of a picture, a sound or a film.
PATH = re.compile(
    r"(?i)(?!https?:)[^\s/\\]*[/\\].{1,250}\.[a-z]\w{1,3}"
    r"|.{1,250}\.(jpe?g|png|gif|bmp|tiff?|webp|wav|mp3|flac|ogg|mp4|mov)"
)
WRITTEN_VECTOR = re.compile(r"\[[-+\s]*\d[-+\d\s.e]*[,\s][-+\d\s.,e]+\]")
# By pandas' name for what a column holds.
NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "timedelta64"}
DATED = {"datetime64", "datetime", "date"}


@dataclass(frozen=True)
class Column:
    """What was decided about one column.

    ``values`` counts the distinct ones, or a vector's entries. ``reason`` says why the column is
    left out, and ``caution`` why the decision may be wrong. ``style`` is the decimal mark, or the
    order of day and month, to use where the cells fit either.
    """

    name: str
    kind: str
    values: int = 0
    unit: str = ""
    reason: str = ""
    caution: str = ""
    style: str = ""


def type_columns(cells: pd.DataFrame, table_rows: int) -> list[Column]:
    """Type each column from these rows alone, which are some of a table's ``table_rows``."""
    columns = [_type_column(str(name), column, table_rows) for name, column in cells.items()]
    if len(columns) == 1 and columns[0].reason == COUNTER:
        return [Column(columns[0].name, NUMBER, len(cells))]  # it can only be meant as a feature
    return columns


def stored_kind(cells: pd.Series) -> str | None:
    """The kind of a column whose cells are typed already."""
    held = pd.api.types.infer_dtype(cells)
    if held == "categorical":
        return CATEGORY
    return NUMBER if held in NUMERIC else DATE if held in DATED else None


def as_vector(cell: object) -> np.ndarray | None:
    """A list or array of numbers, or its spelling such as "[0.1, 2]", as an array."""
    if isinstance(cell, str) and WRITTEN_VECTOR.fullmatch(cell):
        cell = cell[1:-1].replace(",", " ").split()
    elif not isinstance(cell, list | tuple | np.ndarray):
        return None
    try:
        vector = np.asarray(cell, dtype=float)
    except (TypeError, ValueError):
        return None
    return vector if vector.ndim == 1 and len(vector) and not np.isinf(vector).any() else None


def category_key(cell: str) -> str:
    key = value_key(cell)
    return "" if key in GAP_MARKS else key


def _type_column(name: str, cells: pd.Series, table_rows: int) -> Column:
    kind = stored_kind(cells)
    if kind is None and (length := _vector_length(cells)):
        return Column(name, VECTOR, length)
    filled = cells.dropna() if kind else (text := as_text(cells))[is_filled(text)]
    distinct = filled.nunique()
    if not distinct or (distinct == 1 and len(filled) == len(cells)):
        return Column(name, LEFT_OUT, reason=CONSTANT if distinct else EMPTY)
    seldom_repeats = distinct > max(FEW_VALUES, len(filled) / 2)
    has_fractions = filled.dtype.kind == "f" and (filled % 1 > 0).any()
    if seldom_repeats and ID_NAME.fullmatch(name) and not has_fractions:
        return Column(name, LEFT_OUT, reason=IDENTIFIER)
    if distinct == len(filled) and _is_counter(filled, table_rows):
        return Column(name, LEFT_OUT, reason=COUNTER)
    if kind == CATEGORY and seldom_repeats:
        return _type_text(name, as_text(filled))
    return Column(name, kind, distinct) if kind else _type_text(name, filled)


def _type_text(name: str, filled: pd.Series) -> Column:
    sample = filled.iloc[:: 1 + len(filled) // SAMPLE_CELLS]
    counts = Counter(sample.tolist())

    def share(texts: Iterable[str]) -> float:
        return sum(counts[text] for text in texts) / len(sample)

    numbers, unit = in_one_unit(counts)
    # Postcodes and the like are told by their leading zeros.
    has_codes = share(text for text in numbers if re.fullmatch(r"0\d+", text)) >= 0.02
    if share(numbers) >= MAJORITY and not has_codes:
        return Column(name, NUMBER, filled.nunique(), unit)
    dated = [*filter(looks_like_date, counts)]
    if share(dated) >= MAJORITY:
        dates, _ = read_dates(filled)
        if dates is None:
            reason = "dates that could be day first or month first"
            return _left_out(name, reason, filled, "Write them year first, as in 2024-01-31.")
        if dates.count() >= MAJORITY * len(filled):
            return Column(name, DATE, dates.nunique())

    distinct = len({*map(category_key, filled.unique())})
    # Sentences, or in a script without spaces as many bytes as a few words have.
    is_prose = share(t for t in counts if len(t.split()) > 2 or len(t.encode()) >= 20) > 0.5
    most = min(FEW_VALUES, len(filled) / 2) if is_prose else max(FEW_VALUES, len(filled) / 2)
    kind = CATEGORY if distinct <= most else TEXT
    if kind == TEXT and share(filter(PATH.fullmatch, counts)) >= MAJORITY:
        remedy = "To learn from the files, add a column of vectors that describe them."
        return _left_out(name, "paths of files", filled, remedy)
    if kind == TEXT and share(filter(CODE.fullmatch, counts)) >= MAJORITY:
        if distinct > len(filled) / 2:
            remedy = "If they say something about a row, split that part into a column of its own."
            return _left_out(name, "codes that seldom repeat", filled, remedy)
        kind = CATEGORY
    caution = ""
    for what, readable, near in (
        ("numbers", numbers, filter(take_apart, counts)),
        ("dates", dated, dated),
    ):
        if distinct > FEW_VALUES and share(near) > 0.5 and share(readable) < MAJORITY:
            caution = (
                f"Column {quote(name)} was read as {kind}, not as {what}. Too many cells are "
                f"unlike the rest, such as {cite(sample, ~sample.isin([*readable]))}. Write them "
                "all in one way."
            )
    return Column(name, kind, distinct, caution=caution)


def _left_out(name: str, reason: str, filled: pd.Series, remedy: str) -> Column:
    caution = f"Column {quote(name)} was left out. It holds {reason}, such as {cite(filled, True)}."
    return Column(name, LEFT_OUT, reason=reason, caution=f"{caution} {remedy}")


def _vector_length(cells: pd.Series) -> int:
    """The length of the column's vectors, judged by its first filled cells; 0 if it has none."""
    first = [cell for cell in cells.dropna().head(100) if not (isinstance(cell, str) and not cell)]
    vectors = [vector for vector in map(as_vector, first) if vector is not None]
    if not vectors or len(vectors) < MAJORITY * len(first):
        return 0
    length, count = Counter(map(len, vectors)).most_common(1)[0]
    return length if count >= MAJORITY * len(vectors) else 0


def _is_counter(distinct: pd.Series, table_rows: int) -> bool:
    """Whole numbers that never repeat, though their range leaves them little room."""
    is_whole = distinct.dtype.kind in "iu" or all(
        isinstance(cell, str) and cell.isdecimal() for cell in distinct
    )
    if len(distinct) < 2 * FEW_VALUES or not is_whole:
        return False
    return bool(np.ptp(distinct.to_numpy().astype(float)) < 1.5 * table_rows)
