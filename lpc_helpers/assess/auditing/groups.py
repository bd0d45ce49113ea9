"""Groups and items: which rows belong together, and which are drawn together."""

from typing import Any

import numpy as np
import pandas as pd

from ...noise.labels import MISSING, as_column

MAX_KINDS = 1_000


def read_column(values: Any, index: pd.Index, name: str) -> tuple[np.ndarray, list[Any]]:
    """Each row's place among the distinct values, or ``MISSING``; and those values."""
    if isinstance(values, pd.Series | pd.DataFrame):
        if len(values) != len(index) or not index.isin(values.index).all():
            raise ValueError(f"{name} is not on the index of the guesses.")
        values = values.reindex(index)
        if values.ndim == 2:
            values = values.groupby(list(values)).ngroup().replace(MISSING, np.nan)
    elif len(values := as_column(values, name)) != len(index):
        raise ValueError(f"{name} has {len(values):,} rows, and the guesses {len(index):,}.")
    codes, distinct = pd.factorize(values)
    return codes, distinct.tolist()


def read_kinds(by: Any, covariates: Any, index: pd.Index) -> tuple[np.ndarray, list[Any]]:
    """A line of numbers for the groups, if any, and one for each covariate; and the groups' names.

    No number occurs in two lines.
    """
    lines: list[np.ndarray] = []
    names: list[Any] = []
    if by is not None:
        codes, names = read_column(by, index, "by")
        if (codes == MISSING).any():
            raise ValueError(f"by names no group for row {index[codes == MISSING].tolist()[0]!r}.")
        lines.append(codes)
    columns = [covariates] * (covariates is not None)
    if isinstance(covariates, pd.DataFrame):
        columns = [cells for _, cells in covariates.items()]
    for cells in columns:
        codes = pd.factorize(read_column(cells, index, "covariates")[0])[0]
        lines.append(codes + (lines[-1].max() + 1 if lines else 0))
    if lines and lines[-1].max() >= MAX_KINDS:
        raise ValueError(f"by and covariates have over {MAX_KINDS:,} values. Merge rare ones.")
    return np.array(lines, np.int16).reshape(-1, len(index)), names


def read_items(items: Any, index: pd.Index) -> np.ndarray:
    """A number for each item. A row that names none is an item of its own."""
    codes = read_column(items, index, "items")[0]
    return pd.factorize(np.where(codes == MISSING, -1 - np.arange(len(codes)), codes))[0]


def matched_sets(item: np.ndarray, group: np.ndarray) -> np.ndarray:
    """One number for the first row of each group in an item, one for their second, and so on."""
    rows = pd.DataFrame({"item": item, "group": group})
    rows["turn"] = rows.groupby(["item", "group"]).cumcount()
    return rows.groupby(["item", "turn"]).ngroup().to_numpy()


def units_of_sample(is_verified: np.ndarray, *choices: Any) -> Any:
    """The first of these keys for the rows whose units were each verified whole or not at all."""
    for unit in choices:
        if unit is not None and set(unit[is_verified]).isdisjoint(unit[~is_verified]):
            return unit if len(set(unit)) < len(unit) else None
    return None
