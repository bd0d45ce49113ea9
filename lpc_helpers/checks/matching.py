"""Find the row that each returned line is about, in a table that may have changed since."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..features.spelling import quote
from .codes import CODE
from .keys import LONG_DIGEST, Rows, cell_keys, row_digests
from .returned import Returned

# Checkers err, so this share of the sets of equal rows may have verdicts that differ.
MOST_DIFFERING = 0.2


def keyed_as_before(rows: Rows, returned: Returned) -> Rows:
    """The rows under the columns that the sheet was drawn with.

    The user may since have added a column, or named one in ``ignore``.
    """
    seen, columns = returned.lines["seen"], list(returned.cells)
    if (seen == "").all() or set(columns) == set(rows.shown):
        return rows
    earlier = replace(rows, shown=columns)
    return max([rows, earlier], key=lambda each: seen.isin(each.seen).sum())


def refuse_shuffled_columns(rows: Rows, returned: Returned) -> None:
    """If only some columns of a sheet were sorted, its verdicts stand beside other rows' codes."""
    coded = returned.lines[returned.lines["seen"] != ""]
    if coded.empty or not set(rows.shown) <= set(returned.cells):
        return
    shown = row_digests(returned.cells.loc[coded.index, rows.shown], LONG_DIGEST)
    if ((shown != coded["seen"]) & shown.isin(coded["seen"])).any():
        raise ValueError(
            f"In {returned.name}, some lines do not belong with their {quote(CODE)}. This happens "
            "when only some columns are sorted. Undo that, and sort all columns together."
        )


def match_by_code(rows: Rows, lines: pd.DataFrame) -> pd.Series:
    """The row of each line whose code has a key. A line whose row is gone is left out.

    Among rows that look equal, the hidden cells decide, and then the row number.
    """
    if lines.empty:
        return pd.Series(dtype=int)
    candidates = pd.DataFrame({"seen": rows.seen, "hidden": rows.hidden, "row": rows.cells.index})
    candidates = candidates[candidates["seen"].isin(lines["seen"])]
    key = ["salt", "seen", "copy"]
    waiting = lines[lines["seen"] != ""].drop_duplicates(key)
    matched = [lines[key].head(0).assign(found=0)]
    for _, of_draw in waiting.groupby("salt"):
        free = candidates
        for equal in (["hidden", "row"], ["hidden"], ["row"], []):
            if not equal:
                free = free.drop_duplicates("seen", keep=False)  # else it would be a guess
            on = ["seen", *equal]
            asked = of_draw.assign(turn=of_draw.groupby(on, dropna=False).cumcount())
            offered = free.assign(turn=free.groupby(on).cumcount(), found=free.index)
            pairs = asked.reset_index().merge(offered, on=[*on, "turn"])
            matched.append(pairs[[*key, "found"]])
            of_draw, free = of_draw.drop(pairs["index"]), free.drop(pairs["found"])
    found = lines[key].reset_index().merge(pd.concat(matched), on=key)
    return found.set_index("index")["found"].astype(int)


def unclear_matches(rows: Rows, lines: pd.DataFrame, found: pd.Series) -> pd.Index:
    """The lines that may have been matched with a row that only equals their own.

    That is harmless if equal rows have one class. But if their verdicts often differ, the checker
    went by the row number. Once the rows have moved, nothing then tells them apart.
    """
    lines = lines.loc[found.index].assign(found=found, equal=found.map(rows.seen + rows.hidden))
    if (lines["row"].dropna() == found[lines["row"].notna()]).all():
        return found.index[:0]
    said = lines.dropna(subset="verdict").drop_duplicates("found").groupby("equal")["verdict"]
    do_differ = said.nunique()[said.size() > 1] > 1
    if do_differ.empty or do_differ.mean() <= MOST_DIFFERING:
        return found.index[:0]
    return found.index[found.map((rows.seen + rows.hidden).duplicated(keep=False))]


def match_by_cells(rows: Rows, lines: pd.DataFrame, cells: pd.DataFrame) -> pd.Series:
    """The row of each line that has no key, going by the cells that the line has filled in."""
    columns = [name for name in rows.shown if name in cells]
    if lines.empty or not columns:
        return pd.Series(dtype=int)
    both = pd.concat([rows.cells[columns].astype(object), cells.loc[lines.index, columns]])
    keys = both.reset_index(drop=True).apply(cell_keys)
    codes = np.column_stack([pd.factorize(keys[name].replace("", None))[0] for name in columns])
    table, found = codes[: len(rows.cells)], {}
    for line, own in zip(lines.index, codes[len(table) :], strict=True):
        is_filled = own >= 0
        if is_filled.any():
            equal = rows.cells.index[(table[:, is_filled] == own[is_filled]).all(axis=1)]
            if lines.at[line, "row"] in equal:
                found[line] = int(lines.at[line, "row"])
            elif len(equal) == 1:
                found[line] = equal[0]
    return pd.Series(found, dtype=int)


def edited_rows(
    rows: Rows, numbers: pd.Series, cells: pd.DataFrame, taken: pd.Series, is_unmoved: bool
) -> pd.Index:
    """The rows that lines with no match were about, as far as their ids or row ``numbers`` tell."""
    free = rows.cells.drop(taken.astype(int))
    if rows.id in cells and len(cells):
        ids = cell_keys(free[rows.id])
        return ids.index[ids.isin(cell_keys(cells[rows.id])) & (ids != "")]
    return free.index[free.index.isin(numbers) & is_unmoved]
