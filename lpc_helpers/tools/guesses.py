"""An evaluation's columns of guesses: classes, or scores on a scale."""

import pandas as pd

from ..features.numbers import take_apart
from ..features.spelling import GAP_MARKS, GAP_WORDS, as_text, map_distinct, quote, quote_all
from ..tables import Table, class_key, class_names, read_classes, read_scores
from .classes import check_classes

MOST_CHOICES = 11


def read_guesses(
    table: Table, names: list[str], no_label: list[str]
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """Each guess's class by row, all the classes, and notes on spellings that were merged."""
    typed = {name: as_text(table.cells[name]) for name in names}
    keys = {name: class_names(cells, no_label)[0] for name, cells in typed.items()}
    for name, own in keys.items():
        if not own:
            raise ValueError(f"The guess {quote(name)} is empty. Leave it out of guesses.")
        check_classes(own, len(table.cells), f"The guess {quote(name)}")
    for name, own in keys.items():
        others = {key: text for other in keys if other != name for key, text in keys[other].items()}
        if min(len(own), len(others)) > 1 and not own.keys() & others.keys():
            raise ValueError(
                f"The guess {quote(name)} shares no class with the others. It has "
                f"{quote_all(own.values(), 4)}, and they have {quote_all(others.values(), 4)}. "
                "Write each class in the same way in every column."
            )
    spelt, notes = class_names(pd.concat(typed.values()), no_label)
    check_classes(spelt, len(table.cells) * len(typed), "The set of guesses")
    guesses = pd.DataFrame({name: read_classes(cells, spelt) for name, cells in typed.items()})
    return guesses, sorted(spelt.values()), notes


def read_scored_guesses(
    table: Table, names: list[str], no_label: list[str], scale: tuple[float, float]
) -> pd.DataFrame:
    gaps, scores = [*GAP_MARKS, *GAP_WORDS, *map(class_key, no_label)], {}
    for name in names:
        cells = as_text(table.cells[name])
        if (filled := cells[~map_distinct(cells, class_key).isin(gaps)]).empty:
            raise ValueError(f"The guess {quote(name)} is empty. Leave it out of guesses.")
        try:
            scores[name] = read_scores(filled, scale, f"the guess {quote(name)}")
        except ValueError as error:
            raise ValueError(f"{error} If it means no answer, name it in no_label.") from None
    return pd.DataFrame(scores, table.cells.index)


def score_choices(lowest: float, highest: float) -> list[str]:
    """The sheet's list: each whole score if there are few, and else the two ends."""
    is_whole = lowest % 1 == highest % 1 == 0 and highest - lowest < MOST_CHOICES
    scores = range(int(lowest), int(highest) + 1) if is_whole else (lowest, highest)
    return [f"{score:g}" for score in scores]


def giveaways(content: pd.DataFrame, classes: list[str]) -> list[str]:
    """Columns of class names that the sheet would show. Numbers and flags match by chance."""
    words = {class_key(name) for name in classes if not take_apart(name)} - {"yes", "no"}
    found = {name: class_names(as_text(cells.head(200)))[0] for name, cells in content.items()}
    return [name for name, keys in found.items() if len(keys) > 1 and set(keys) <= words]
