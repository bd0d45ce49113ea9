"""Dates written as text. pandas parses them, once the order of day and month is known."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from .spelling import cite, fold, quote

DAY_FIRST, MONTH_FIRST = "day first", "month first"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_PART = rf"(\d{{1,4}}|{_MONTH})"
_TIME = r"(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?[-+]\d\d:?\d\d)?)"
_DATE = re.compile(rf"{_PART}[-/., ]+{_PART}[-/., ]+(\d{{1,4}})(?:[t ,]+{_TIME}[ a-z]{{0,6}})?")
# POSIX's rule for two-digit years: 69 is 1969, and 68 is 2068.
FIRST_YEAR = 1969


def read_dates(text: pd.Series, order: str = "") -> tuple[pd.Series | None, str]:
    """The dates in UTC, and the order of day and month; no dates if that cannot be told.

    ``order`` applies where the cells fit either.
    """
    codes, distinct = pd.factorize(text)
    matches = [_DATE.fullmatch(fold(cell)) for cell in distinct]
    pairs = [(int(m[1]), int(m[2])) for m in matches if m and _has_open_order(m)]
    lead = sum((first > 12) - (second > 12) for first, second in pairs)
    if lead:
        order = DAY_FIRST if lead > 0 else MONTH_FIRST
    if not order and any(first != second for first, second in pairs):
        return None, order
    spelt = [match and _year_first(match, order) for match in matches]
    return pd.Series(in_utc(pd.Series(spelt))[codes], text.index, name=text.name), order


def in_utc(dates: pd.Series) -> np.ndarray:
    """Dates, or texts with the year first, to the microsecond. Any other cell becomes NaT."""
    parsed = pd.to_datetime(dates, format="mixed", utc=True, errors="coerce")
    moments = parsed.dt.tz_localize(None).to_numpy("datetime64[us]", copy=True)
    # pandas 2 holds a date outside the years 1678 to 2261 only if it is read by itself.
    for place in np.flatnonzero(np.isnat(moments) & dates.notna().to_numpy()):
        with suppress(ValueError):
            moments[place] = pd.Timestamp(dates.iloc[place]).to_datetime64()
    return moments


def looks_like_date(cell: str) -> bool:
    return len(cell) < 60 and bool(_DATE.fullmatch(fold(cell)))


def century_cautions(text: pd.Series, dates: pd.Series) -> list[str]:
    """Name the latest date whose century had to be assumed."""
    is_short = dates.notna() & ~text.str.contains(r"(?<![\d.])\d{4}|\.\d{4}\b(?!:)")
    if not is_short.any():
        return []
    latest = dates[is_short].max()
    return [
        f"Column {quote(text.name)} has years of two digits. They were read as {FIRST_YEAR} to "
        f"{FIRST_YEAR + 99}, so {cite(text, is_short & (dates == latest))} is in {latest.year}. "
        "If that is wrong, write the years in full."
    ]


def as_seconds(dates: pd.Series) -> np.ndarray:
    """Seconds since 1970, or NaN."""
    return (in_utc(dates) - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def _has_open_order(match: re.Match[str]) -> bool:
    return match[1].isdigit() and len(match[1]) <= 2 and match[2].isdigit()


def _year_first(match: re.Match[str], order: str) -> str | None:
    first, second, third, time = match.groups("")
    if first.isdigit() and len(first) > 2:
        year, month, day = first, second, third
    elif first.isalpha() or (second.isdigit() and order == MONTH_FIRST):
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    if len(year) == 2:
        year = str(FIRST_YEAR + (int(year) - FIRST_YEAR) % 100)
    # Given a month above 12, the parser would swap it with the day.
    if len(year) != 4 or (month.isdigit() and int(month) > 12):
        return None
    return f"{year}-{month[:3]:0>2}-{day:0>2} {time}".strip()
