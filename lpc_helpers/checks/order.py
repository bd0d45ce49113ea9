"""The random order in which rows are drawn.

Each row's number comes from its key. So the order of two rows is the same after the table is
sorted, or gains or loses others, and the first rows of the order stay a random sample of it.
"""

import numpy as np
import pandas as pd

from .keys import Rows, random_numbers


def random_order(rows: Rows, copy: pd.Series, salt: str, weights: pd.Series | float) -> pd.Index:
    """The drawable rows, each drawn from those left with a chance in proportion to its weight."""
    numbers = random_numbers(rows.seen + " " + copy.astype(str), salt)
    times = -np.log(numbers) / weights
    if rows.units is not None:
        times = random_numbers(rows.units, salt)[times.sort_values(kind="stable").index]
    return times[times.index.isin(rows.drawable)].sort_values(kind="stable").index


def renumber_copies(rows: Rows, kept: pd.Series) -> pd.Series:
    """Each row's number among equal rows. Those on a sheet have ``kept`` theirs."""
    keys = pd.DataFrame({"seen": rows.seen, "copy": rows.copy})
    taken = pd.MultiIndex.from_arrays([rows.seen[kept.index], kept])
    free, others = keys[~pd.MultiIndex.from_frame(keys).isin(taken)], keys.drop(kept.index)
    numbers = free.set_index(["seen", free.groupby("seen").cumcount()])["copy"]
    wanted = pd.MultiIndex.from_arrays([others["seen"], others.groupby("seen").cumcount()])
    given = pd.Series(numbers.reindex(wanted).to_numpy(), others.index)
    return given.combine_first(kept).astype(int)
