"""Columns that hold the probabilities of a model of the user's own."""

import os

import pandas as pd

from ...features.columns import NUMBER, Column
from ...features.spelling import fold, quote, quote_all
from ...noise.probabilities import read_probabilities
from ...tables import Table, class_key
from ..columns import read_features


def probability_columns(table: Table, given: list[str]) -> list[str]:
    """The names as they were given, or for a single prefix, all that start with it."""
    if len(given) != 1:
        return given
    start = fold(given[0]).removesuffix("*")
    if len(names := [name for name in table.cells if fold(name).startswith(start)]) < 2:
        raise ValueError(
            f"probabilities needs a column for each class, but {len(names)} of the columns of "
            f"{table.name} start with {quote(start)}. They are {quote_all(table.cells, 40)}."
        )
    return names


def read_chances(table: Table, names: list[str], classes: list[str], decimal: str) -> pd.DataFrame:
    """The probabilities by row number, under their classes. These may be more than the labels'."""
    values = read_features(table, [Column(name, NUMBER) for name in names], decimal).values
    if (is_gap := values.isna()).any(axis=None):
        row = is_gap.any(axis=1).idxmax()
        raise ValueError(
            f"Row {row} has no number in column {quote(is_gap.loc[row].idxmax())}. Give every row "
            "a probability for each class."
        )
    chances = read_probabilities(values, "probabilities").chances
    return pd.DataFrame(chances, values.index, pd.Index(_classes_of(names, classes), object))


def _classes_of(names: list[str], classes: list[str]) -> list[str]:
    """Each column's class: its name without a shared prefix, as cat is for p_cat."""
    known = {class_key(name): name for name in classes}
    for cut in range(len(os.path.commonprefix(names)) + 1):
        keys = [class_key(name[cut:]) for name in names]
        if known.keys() <= set(keys) and len(set(keys)) == len(keys):
            return [known.get(key, name[cut:]) for key, name in zip(keys, names, strict=True)]
    raise ValueError(
        f"The columns {quote_all(names)} do not name each of the classes {quote_all(classes)} "
        f"once. Call each column after its class, as in {quote('p_' + classes[-1])}. If a value "
        "means no label, name it in no_label."
    )
