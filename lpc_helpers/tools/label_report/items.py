"""Which rows are one item, which must stay together, and which are held out.

No label's value is looked at, and the order of the rows does not matter.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...checks.keys import Rows, cell_keys, random_numbers
from ...features.columns import VECTOR
from ...features.examples import find_copies
from .features import Features
from .near_copies import MIN_EXAMPLES, group_near_copies

HELD_OUT_SHARE = 0.3


@dataclass(frozen=True)
class Items:
    """Each Series has an entry for each row of the table.

    Attributes
    ----------
    item : Series
        The first row that has the same id and the same features. An item has one true class, and
        its rows are answers about it. Without an id, each row is an item.
    copy : Series
        One number for rows that are equal in every feature, if chance would not repeat them.
    group : Series
        One number for rows that share an id, or are copies or near-copies. A group is held out
        whole, so that the model is not tested on what it has learnt.
    varying : list of str
        The features in which rows with one id differ.
    is_leaky : bool
        Whether there are near-copies, in too large a table to find them all.
    """

    item: pd.Series
    copy: pd.Series
    group: pd.Series
    varying: list[str]
    is_leaky: bool


def find_items(rows: pd.Index, ids: pd.Series | None, features: Features | None) -> Items:
    reading = None if features is None else features.reading
    alone = np.arange(len(rows))
    by_id = alone if ids is None else np.where(ids != "", pd.factorize(ids)[0], -1 - alone)
    parts, varying = pd.DataFrame({0: by_id}), []
    if reading is not None and pd.Index(by_id).has_duplicates:
        for place, column in enumerate(reading.columns, start=1):
            cells = reading.values[column.name]
            parts[place] = pd.factorize(cell_keys(cells) if column.kind == VECTOR else cells)[0]
            if parts.groupby(0)[place].nunique().max() > 1:
                varying.append(column.name)
    item = pd.Series(rows).groupby([parts[place] for place in parts]).transform("first")

    copy = alone if reading is None else find_copies(reading)
    group = _join(by_id, copy)
    near = group if features is None else group_near_copies(features, group)
    return Items(
        item.set_axis(rows),
        pd.Series(copy, rows),
        pd.Series(group if near is None else near, rows),
        varying,
        is_leaky=near is None,
    )


def hold_out(rows: Rows, group: pd.Series, seed: int) -> pd.Series:
    """For each row, whether its group is among a random 30% of the labelled ones."""
    keys = (rows.seen + " " + rows.copy.astype(str))[rows.labels.notna().any(axis=1)]
    numbers = random_numbers(keys, f"split {seed}")
    # One number for each group, whatever its size.
    first = keys.sort_values().index
    numbers = numbers[first].groupby(group[first]).first()
    if len(numbers) < MIN_EXAMPLES:
        raise ValueError(
            f"The table has {len(numbers)} labelled examples, and the report needs at least "
            f"{MIN_EXAMPLES}. Rows that share an id count as one. Add more labelled rows."
        )
    return group.isin(numbers.nsmallest(round(HELD_OUT_SHARE * len(numbers))).index)


def _join(*numberings: np.ndarray) -> np.ndarray:
    """One number for rows that share a number in any of these, in order of appearance."""
    n = len(numberings[0])
    firsts = [pd.Series(np.arange(n)).groupby(each).transform("first") for each in numberings]
    ends = np.tile(np.arange(n), len(numberings)), np.concatenate(firsts)
    links = sparse.coo_array((np.ones(len(ends[0])), ends), shape=(n, n))
    return pd.factorize(connected_components(links, directed=False)[1])[0]
