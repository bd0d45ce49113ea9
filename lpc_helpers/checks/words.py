"""Verdicts as people type them."""

import difflib
from typing import Any

import pandas as pd

from ..features.spelling import GAP_MARKS, GAP_WORDS, map_distinct, quote, quote_all
from ..noise.labels import CANNOT_TELL as CANNOT_TELL
from ..tables import class_key, read_scores

CANNOT_TELL_SPELLINGS = {CANNOT_TELL, "cant tell", "cannot tell", "?", *GAP_WORDS}


def meanings(classes: list[str]) -> dict[str, str | None]:
    """What each word means, by its ``class_key``: a class, ``CANNOT_TELL``, or None for nothing."""
    words: dict[str, str | None] = dict.fromkeys(GAP_MARKS)
    words |= dict.fromkeys(CANNOT_TELL_SPELLINGS, CANNOT_TELL)
    # Our CSV files, and some spreadsheets, put an apostrophe before what could be a formula.
    words |= {class_key(f"'{name}"): name for name in classes}
    return words | {class_key(name): name for name in classes}


def read_words(cells: pd.Series, classes: list[str], where: str, scale: Any = None) -> pd.Series:
    """The meaning of each cell. An unknown word is refused, with the class that is nearest.

    With a ``scale``, a verdict is a score, which is kept as text in one spelling.
    """
    known, keys = meanings([] if scale else classes), map_distinct(cells, class_key)
    if scale:
        scores = read_scores(cells[~keys.isin(list(known))], scale, where).map("{:.12g}".format)
        return map_distinct(keys, known.get).mask(cells.index.isin(scores.index), scores)
    if len(unknown := cells[~keys.isin(list(known))]):
        word, names = unknown.iloc[0], {class_key(name): name for name in classes}
        nearest = difflib.get_close_matches(class_key(word), names, n=1)
        hint = f"The classes are {quote_all(classes)}."
        if nearest:
            hint = f"Did you mean {quote(names[nearest[0]])}?"
        others = f" So are {len(unknown) - 1:,} more." if len(unknown) > 1 else ""
        raise ValueError(
            f"The verdict {quote(word)} in row {unknown.index[0]} of {where} is no class.{others} "
            f'{hint} For a row that cannot be judged, write "{CANNOT_TELL}". If the word is a new '
            "class, name it in new_classes."
        )
    return map_distinct(keys, known.get)
