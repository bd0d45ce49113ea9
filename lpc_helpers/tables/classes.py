"""Columns of labels, in which one class may be spelt in several ways."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import pandas as pd

from ..features.numbers import take_apart
from ..features.spelling import GAP_MARKS, map_distinct, quote, quote_all, value_key

LIST_OF_ONE = re.compile(r"""\[\s*(?:"([^"]*)"|'([^']*)'|(-?\d+))?\s*\]""")


def unlisted(text: str) -> str:
    """The entry of a list of one, such as ['spam'], in which labelling tools write a label."""
    found = LIST_OF_ONE.fullmatch(text)
    return "".join(found.groups("")) if found else text


def class_key(text: str) -> str:
    """Equal for all spellings of one class. Programs write True and False as 1 and 0 too."""
    key = value_key(unlisted(text))
    return {"true": "1", "false": "0"}.get(key, key)


def class_names(
    cells: Iterable[str], no_label: Iterable[str] = ()
) -> tuple[dict[str, str], list[str]]:
    """Each class's commonest spelling by its ``class_key``, and notes on those that were merged."""
    spellings, gaps = defaultdict(list), {*GAP_MARKS, *map(class_key, no_label)}
    for text, _ in Counter(cells).most_common():
        if (key := class_key(text)) not in gaps:
            spellings[key].append(unlisted(text))
    notes = [
        f"The spellings {quote_all(texts)} were merged into {quote(texts[0])}."
        for texts in spellings.values()
        if len(texts) > 1
    ]
    return {key: texts[0] for key, texts in spellings.items()}, notes


def read_classes(cells: pd.Series, names: dict[str, str]) -> pd.Series:
    """Each cell's class under ``class_names``, or None."""
    return map_distinct(cells, lambda text: names.get(class_key(text)))


def read_scores(cells: pd.Series, scale: tuple[float, float], where: str) -> pd.Series:
    """Each text as a score on the scale. A comma is a decimal mark, as in 3,5."""
    lowest, highest = scale

    def read(text: str) -> float:
        number = take_apart(text)
        if number is None or number.unit or ("," in text and highest >= 1000):
            return float("nan")
        return number.value("," if "," in text else ".")

    scores = map_distinct(cells, read, float)
    if len(stray := cells[~scores.between(lowest, highest)]):
        others = f" So are {len(stray) - 1:,} more." if len(stray) > 1 else ""
        raise ValueError(
            f"{quote(stray.iloc[0])} in row {stray.index[0]} of {where} is no score from "
            f"{lowest:g} to {highest:g}.{others} Correct it or empty it, or change scale."
        )
    return scores
