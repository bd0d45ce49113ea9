"""The columns that the model learns from."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

from ...features.columns import CATEGORY, DATE, LEFT_OUT, NUMBER, TEXT, VECTOR, Column
from ...features.dense import MAX_CATEGORIES
from ...features.encoder import Encoded, TableEncoder
from ...features.reading import Reading
from ...features.spelling import as_text, is_filled, name_key, quote
from ...features.text import with_embeddings
from ...tables import Table, class_key, read_classes
from ...tables.limits import MAX_CLASS_ENTRIES, MAX_COLUMNS
from .labels import Labels

MAX_ENCODED_CELLS = 150_000_000
# A column of classes that agrees with the labels this far beyond chance may be another rater's.
RATER_KAPPA = 0.4
NUMBERING = re.compile(r"\d+|(?<=[ _.-])\w$")


@dataclass(frozen=True)
class Features:
    """The usable columns, read and encoded once.

    Attributes
    ----------
    reading : Reading
        Each column as its type.
    X : DataFrame
        The same with any embeddings, by row number.
    encoded, rows
        X as the learners' numbers, and the row number of each of its lines.
    """

    reading: Reading
    X: pd.DataFrame
    encoded: Encoded
    rows: pd.Index

    def of_rows(self, rows: pd.Index) -> Encoded:
        return self.encoded.rows(self.rows.get_indexer(rows))


def encode_features(reading: Reading, embeddings: str) -> Features:
    whole = with_embeddings(reading, embeddings)
    # In the order of the texts, so that sorting the table does not change the vocabulary's order.
    texts = [column.name for column in reading.columns if column.kind == TEXT]
    ordered = Reading(whole.values.sort_values(texts), whole.columns)
    encoded = TableEncoder().encode(ordered, fit=True, dtype=np.float32)
    return Features(reading, whole.values, encoded, ordered.values.index)


def check_width(table: Table, columns: list[Column]) -> None:
    """Refuse more features than the model can hold."""
    width = 0
    for column in columns:
        sizes = {CATEGORY: min(column.values, MAX_CATEGORIES), VECTOR: column.values}
        width += 1 if column.kind in (NUMBER, DATE) else sizes.get(column.kind, 0)
    if width > (limit := min(MAX_COLUMNS, MAX_ENCODED_CELLS // len(table.cells))):
        raise ValueError(
            f"With one column for each category and vector entry, {table.name} has {width:,} "
            f"columns, and the limit at {len(table.cells):,} rows is {limit:,}. Name some columns "
            "in ignore."
        )


def check_n_grams(table: Table, features: Features, n_classes: int) -> None:
    """Refuse a text model that would not fit in memory. It has a weight for each class."""
    count = 0 if features.encoded.wide is None else features.encoded.wide.shape[1]
    if count * n_classes > MAX_CLASS_ENTRIES:
        raise ValueError(
            f"The texts of {table.name} have {count:,} n-grams, and the limit with {n_classes:,} "
            f"classes is {MAX_CLASS_ENTRIES // n_classes:,}. Merge rare classes, or replace the "
            "texts by vectors."
        )


def no_features(table: Table, columns: list[Column]) -> ValueError:
    """The refusal of a table that has neither features nor several answers for an item."""
    left_out = [column for column in columns if column.kind == LEFT_OUT][:5]
    reasons = "".join(
        f" {quote(each.name)} was left out, being {each.reason}." for each in left_out
    )
    return ValueError(
        f"{table.name} has no column to learn from.{reasons} Add columns of numbers, dates, "
        "categories or text that describe each row. If each item has several answers, set id to "
        "the column that names the item, or label to all the columns of answers."
    )


def other_raters(table: Table, columns: list[Column], labels: Labels, label: str) -> list[str]:
    """Features that hold the classes, and are named like the ``label`` column or agree with it."""
    names, raters = {class_key(name): name for name in labels.classes}, []
    for column in columns:
        if column.kind not in (CATEGORY, NUMBER) or column.values > 4 * len(names):
            continue
        text = as_text(table.cells[column.name])
        theirs: pd.Series = read_classes(text, names)
        pairs = labels.answers.assign(theirs=theirs)[["label", "theirs"]].dropna()
        if theirs.count() < 0.9 * is_filled(text).sum() or pairs.nunique().min() < 2:
            continue
        stems = {name_key(NUMBERING.sub("", name)) for name in (column.name, label)}
        if len(stems) == 1 or cohen_kappa_score(pairs["label"], pairs["theirs"]) > RATER_KAPPA:
            raters.append(column.name)
    return raters
