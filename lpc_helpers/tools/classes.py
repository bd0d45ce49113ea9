"""Whether the values of a column of labels are really classes."""

import re
from collections import Counter

import numpy as np

from ..features.numbers import take_apart
from ..features.spelling import GAP_WORDS, quote
from ..noise.abstention import place_of_minus_one
from ..noise.labels import MISSING
from ..tables import class_key
from ..tables.limits import MAX_CLASS_ENTRIES, MAX_CLASSES, MAX_ROWS

# More distinct fractions than this are measurements, not classes.
MAX_FRACTIONS = 12
LIST_OF_SEVERAL = re.compile(r"""\[\s*(?:"[^"]*"|'[^']*')[\s,]+["'].*\]""")
BETWEEN_TAGS = re.compile(r"[#|;,]")
SKIP_WORDS = {"skip", "skipped", "ignore", "abstain", "unsure", "not sure", "unknown", "can't tell"}


def check_classes(names: dict[str, str], n_rows: int, title: str) -> None:
    """Refuse a column whose distinct values, ``names``, are too many, too fine, or lists."""
    sample = list(names)[: MAX_CLASSES + 1]
    fractions = [text for text in sample if take_apart(text) and {".", ","} & set(text)]
    if len(fractions) > MAX_FRACTIONS:
        raise ValueError(
            f"{title} looks continuous: it holds {len(names):,} values such as "
            f"{quote(fractions[0])}. Group them into classes, or name another column."
        )
    limit = min(MAX_CLASSES, MAX_CLASS_ENTRIES // min(n_rows, MAX_ROWS))
    if len(names) > min(limit, max(n_rows // 2, 10)):
        raise ValueError(
            f"{title} has {len(names):,} classes in {n_rows:,} rows. The limit is "
            f"{limit:,}, with two rows a class on average. Merge rare classes, or name "
            "another column."
        )
    sets = Counter(map(_tags, names.values()))
    if tagged := [text for text in names.values() if _has_several_tags(text, sets)]:
        raise ValueError(
            f"{title} has several tags in one cell, as in {quote(tagged[0])}. A row takes one "
            "label. Make a column of yes and no for each tag, and run on one at a time. If that is "
            "one class, give it a plain name."
        )


def doubtful_classes(classes: list[str]) -> list[str]:
    """The classes whose names suggest that they mean no label."""
    words = GAP_WORDS | SKIP_WORDS
    if len(classes) > 3 and place_of_minus_one(np.array(classes)) != MISSING:
        words.add("-1")
    return [name for name in classes if class_key(name) in words]


def _has_several_tags(text: str, sets: Counter[frozenset[str]]) -> bool:
    """Whether it is a list, joins other classes, or occurs in another order. 1,5 is a number."""
    if LIST_OF_SEVERAL.fullmatch(text):
        return True
    tags = _tags(text)
    are_classes = all(frozenset([tag]) in sets for tag in tags)
    return len(tags) > 1 and (are_classes or sets[tags] > 1) and not take_apart(text)


def _tags(text: str) -> frozenset[str]:
    return frozenset(class_key(tag.strip(" []")) for tag in BETWEEN_TAGS.split(text))
