"""Whether a column of a new table is so unlike the old one that predictions cannot be trusted.

Each comparison is of two counts, such as the empty cells then and now. A change is named only if
it is large, and if Fisher's exact test rules out chance.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from ..features.columns import CATEGORY, NUMBER, TEXT, VECTOR, Column
from ..features.examples import find_copies
from ..features.reading import Reading
from ..features.spelling import quote

EMPTY, RESCALED = "most cells are empty", "the values are on another scale"
MOSTLY_NEW, FOREIGN = "most values are new", "most words are new"
# The chance of a false alarm, which is shared out over a table's columns.
FALSE_ALARM = 0.01
# This many new numbers, with a spread this many times smaller, are likely to be in another unit.
ENOUGH_FOR_SPREAD, SPREAD_RATIO = 20, 30
SAMPLE_CHARACTERS = 3_000_000
# In Thai, Japanese and Chinese, which have no spaces, each character stands for a word. Saved
# profiles were counted by this pattern, so it must stay as it is.
WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\d\u0e00-\u0e7f\u3040-\u9fff]+")


@dataclass
class Profile:
    """What a saved model remembers of one column.

    Attributes
    ----------
    rows, filled : int
        The column's cells, and those that are not empty.
    percentiles : list
        The 1st, 50th and 99th of its numbers, or of its vectors' lengths.
    known : list
        Its categories, or the words of its texts.
    compared, unusual : int
        Of so many filled cells, those that would have seemed unusual had they been new: a number
        far outside the percentiles, an unknown category, or a text of mostly unknown words.
    """

    rows: int
    filled: int
    percentiles: list[float] = field(default_factory=list)
    known: list[str] = field(default_factory=list)
    compared: int = 0
    unusual: int = 0

    def check(self, column: Column) -> None:
        """Refuse a profile from a file that cannot be one of this column."""
        has_sizes = self.compared and column.kind in (NUMBER, VECTOR)
        if self.rows < max(self.filled, 1) or (has_sizes and len(self.percentiles) != 3):
            raise ValueError(f"The profile of {quote(column.name)} does not fit the column.")


def profile_columns(reading: Reading) -> list[Profile]:
    values = _without_copies(reading)
    return [_profile(values[column.name], column.kind) for column in reading.columns]


def find_drift(profiles: list[Profile], new: Reading) -> list[dict[str, Any]]:
    """For each ``column`` that has changed: the ``change`` in words, and its ``evidence``."""
    values, found = _without_copies(new), []
    for column, profile in zip(new.columns, profiles, strict=False):
        level = FALSE_ALARM / len(profiles)
        if change := _change(profile, values[column.name], column.kind, level):
            words, then, now = change
            evidence = f"{now:.0%} of its cells are empty or unusual, against {then:.0%} before."
            found.append(
                {"column": column.name, "change": words, "evidence": evidence, "severe": True}
            )
    return found


def filled_cells(cells: pd.Series, kind: str) -> pd.Series:
    return cells[cells != ""].astype(object) if kind in (CATEGORY, TEXT) else cells.dropna()


def _without_copies(reading: Reading) -> pd.DataFrame:
    """An example that several people labelled is still one piece of evidence."""
    return reading.values[~pd.Index(find_copies(reading)).duplicated()]


def _profile(cells: pd.Series, kind: str) -> Profile:
    filled = filled_cells(cells, kind)
    profile = Profile(len(cells), len(filled))
    if filled.empty:
        return profile
    if kind == CATEGORY:
        counts = filled.value_counts()
        profile.known = sorted(counts.index)
        # Values that were seen just once tell how often a fresh row brings a new one.
        is_unusual = filled.map(counts).to_numpy() == 1
    elif kind == TEXT:
        texts = _words(filled)
        seen = Counter(word for words in texts for word in words)
        profile.known = sorted(seen)
        is_unusual = _is_foreign(texts, {word for word in seen if seen[word] > 1})
    elif kind in (NUMBER, VECTOR):
        sizes = _sizes(filled, kind)
        profile.percentiles = np.quantile(sizes, [0.01, 0.5, 0.99]).tolist()
        is_unusual = _is_far(sizes, profile)
    else:
        return profile  # next week's rows have next week's dates, which is no fault
    profile.compared, profile.unusual = len(is_unusual), int(is_unusual.sum())
    return profile


def _change(
    known: Profile, cells: pd.Series, kind: str, level: float
) -> tuple[str, float, float] | None:
    filled = filled_cells(cells, kind)
    then, now = 1 - known.filled / known.rows, 1 - len(filled) / len(cells)
    gaps = known.rows - known.filled, known.rows, len(cells) - len(filled), len(cells)
    if now - then > 0.5 and _is_beyond_chance(*gaps, level):
        return EMPTY, then, now
    if filled.empty or not known.compared:
        return None
    if kind == CATEGORY:
        change, least_rise, is_unusual = MOSTLY_NEW, 0.5, ~filled.isin(known.known).to_numpy()
    elif kind == TEXT:
        change, least_rise, is_unusual = FOREIGN, 0.5, _is_foreign(_words(filled), {*known.known})
    elif kind in (NUMBER, VECTOR):
        sizes = _sizes(filled, kind)
        change, least_rise = RESCALED, 0.25
        is_unusual = _is_far(sizes, known) | (kind == NUMBER and _is_shrunk(sizes, known))
    else:
        return None
    then, now = known.unusual / known.compared, float(is_unusual.mean())
    counts = known.unusual, known.compared, int(is_unusual.sum()), len(is_unusual)
    if now - then > least_rise and _is_beyond_chance(*counts, level):
        return change, then, now
    return None


def _is_beyond_chance(then: int, rows_then: int, now: int, rows_now: int, level: float) -> bool:
    """What never happened before needs no test, so it is seen even in a table of one row."""
    return then == 0 or hypergeom.sf(now - 1, rows_then + rows_now, then + now, rows_now) < level


def _sizes(cells: pd.Series, kind: str) -> np.ndarray:
    return np.linalg.norm(cells.tolist(), axis=1) if kind == VECTOR else cells.to_numpy(float)


def _is_far(sizes: np.ndarray, known: Profile) -> np.ndarray:
    low, _, high = known.percentiles
    return np.abs(sizes - (low + high) / 2) > 1.5 * max(high - low, 1e-3 * abs(high))


def _is_shrunk(sizes: np.ndarray, known: Profile) -> bool:
    """A sample of a skewed column may have a small spread too, but has the old median in it."""
    low, middle, high = known.percentiles
    is_narrow = 0 < np.ptp(sizes) < (high - low) / SPREAD_RATIO
    return (
        len(sizes) >= ENOUGH_FOR_SPREAD and is_narrow and not sizes.min() <= middle <= sizes.max()
    )


def _words(texts: pd.Series) -> list[set[str]]:
    sample = texts.iloc[:: 1 + sum(map(len, texts)) // SAMPLE_CHARACTERS]
    return [set(WORD.findall(text.casefold())) for text in sample]


def _is_foreign(texts: list[set[str]], known: set[str]) -> np.ndarray:
    return np.array([len(words - known) > len(words) / 2 for words in texts])
