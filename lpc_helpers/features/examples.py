"""Which rows are the same example. No label is looked at."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .columns import DATE, TEXT, VECTOR
from .reading import Reading

MIN_DISTINCT_ROWS = 20
# A row that occurs this many times as often as the typical one is a common value, such as a blank.
# In a small table, a smaller factor does.
COMMON_FACTOR = 20
# A sparse row with fewer entries, such as a few one-hot categories, can repeat by chance.
RICH_ENTRIES = 10


def find_copies(table: Reading | np.ndarray | sparse.csr_matrix) -> np.ndarray:
    """One number for rows that are equal in every feature, if chance would not repeat them.

    That takes a text or a vector, or else one column that tells most rows apart while the
    others together do too. Coarser rows stay separate: joining them would bias a held-out sample.
    """
    columns = _columns(table)
    alone = np.arange(table.values.shape[0] if isinstance(table, Reading) else table.shape[0])
    # A row's hash is a sum over its cells, so that only one column is held at a time.
    hashes, values = np.zeros(len(alone), np.uint64), np.zeros(len(columns), int)
    for place, (cells, _) in enumerate(columns):
        own, values[place] = _hash(cells, place)
        hashes += own
        # In most large tables, the first few columns show that no row is a copy.
        if place.bit_count() < 2 and len(pd.unique(hashes)) == len(alone):
            return alone
    sizes = np.bincount(group := pd.factorize(hashes)[0])
    if not MIN_DISTINCT_ROWS <= len(sizes) < len(alone):
        return alone
    is_fine = values > len(sizes) / 2
    if not (is_fine & [is_rich for _, is_rich in columns]).any():
        finest = int(values.argmax())
        others = hashes - _hash(columns[finest][0], finest)[0]
        if not is_fine.any() or len(pd.unique(others)) <= len(sizes) / 2:
            return alone
    is_common = sizes[group] > min(COMMON_FACTOR, max(len(sizes) / 10, 5)) * np.median(sizes)
    return pd.factorize(np.where(is_common, -1 - alone, group))[0]


def _columns(table: Reading | np.ndarray | sparse.csr_matrix) -> list[tuple[Any, bool]]:
    """Each column's cells, and whether it holds a text or a vector."""
    if isinstance(table, np.ndarray):
        return [(column, False) for column in table.T]
    if not isinstance(table, Reading):
        probe = np.random.default_rng(0).random(table.shape[1])
        return [(table @ probe, table.nnz >= RICH_ENTRIES * table.shape[0])]
    return [
        (cells.map(_digest, "ignore") if c.kind == VECTOR else cells, c.kind in (TEXT, VECTOR))
        for c, (_, cells) in zip(table.columns, table.values.items(), strict=True)
        # A time stamp on each answer would hide every copy.
        if not (c.kind == DATE and cells.is_unique)
    ]


def _digest(vector: np.ndarray) -> bytes:
    return hashlib.sha256(vector.tobytes()).digest()


def _hash(cells: Any, seed: int) -> tuple[np.ndarray, int]:
    """A random number for each cell, equal for equal cells; and how many of those differ."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return np.random.PCG64(seed).random_raw(len(distinct))[codes], len(distinct)
