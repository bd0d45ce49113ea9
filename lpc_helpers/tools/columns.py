"""Open a user's table, and sort its columns by their jobs."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ..checks.codes import CODE
from ..features.columns import DATE, LEFT_OUT, NUMBER, Column, as_vector
from ..features.reading import Reading, read_columns
from ..features.spelling import name_key, quote, quote_all
from ..tables import Table, read_table
from ..tables.writing import without_apostrophe

MENDING_COLUMNS = MARK, ORIGINAL, CHANCE = ("mend", "original_label", "p_wrong")
ADDED = " (added)"


def open_table(data: Any, wanted: list[str], encoding: str) -> Table:
    """The table. A mended.csv reads as the table that it was made from, with the mended labels."""
    wanted = [name for name in wanted if name]
    table = read_table(data, wanted, encoding=encoding)
    names = list(table.cells)
    last = {name.replace(ADDED, ""): name for name in names}
    if table.has(CODE):
        raise ValueError(
            f"{table.name} has a column {quote(CODE)}, so it is a sheet or a suspects.csv. Give it "
            "as checked, and your own table as data."
        )
    if ORIGINAL not in last or CHANCE not in last:
        return table
    ours = [last[name] for name in MENDING_COLUMNS if name in last]
    for name, base in ((names[0], "row"), (names[names.index(ours[0]) - 1], "label")):
        if name.replace(ADDED, "") == base:
            ours.append(name)
    ours = [name for name in ours if name_key(name) not in map(name_key, wanted)]
    cells = table.cells.drop(columns=ours).map(without_apostrophe)
    note = f"This is a mended.csv, so its columns {quote_all(ours)} were not read."
    if table.frame is None:
        cells = cells.rename(columns=without_apostrophe)
    return replace(table, cells=cells, notes=(*table.notes, note))


def assign_roles(table: Table, asked: list[tuple[str, str]], ignore: list[str]) -> dict[str, str]:
    """Each named column's role, from pairs of a role and a name as the user typed it."""
    roles: dict[str, str] = {}
    for role, wanted in asked:
        if wanted:
            name = table.find(wanted, f"given as {role}")
            if roles.setdefault(name, role) != role:
                raise ValueError(
                    f"Column {quote(name)} was given as both {roles[name]} and {role}. "
                    "Each needs a column of its own."
                )
    for wanted in ignore:
        roles.setdefault(table.find(wanted, "given in ignore"), "ignore")
    return roles | {name: "ignore" for name in table.bookkeeping if name not in roles}


def with_role(roles: dict[str, str], *wanted: str) -> list[str]:
    return [name for name in roles if roles[name] in wanted]


def shown_columns(cells: pd.DataFrame, roles: dict[str, str]) -> list[str]:
    """What a checker sees: the id, and each column that has no role and holds no vectors."""
    others = [
        name
        for name, column in cells.items()
        if name not in roles and all(as_vector(cell) is None for cell in column.dropna().head(20))
    ]
    return with_role(roles, "id") + others


def read_features(table: Table, columns: list[Column], decimal: str = "") -> Reading:
    """The usable columns, each as its type. They are found by name, and may be in any order."""
    used = [column for column in columns if column.kind != LEFT_OUT]
    if len(absent := [column.name for column in used if not table.has(column.name)]) > 1:
        raise ValueError(
            f"{table.name} lacks the columns {quote_all(absent, 40)}, which the model uses. Add "
            f"them, or rename yours to match. Its columns are {quote_all(table.cells, 40)}."
        )
    cells = table.cells[[table.find(column.name, "which the model uses") for column in used]]
    if decimal:
        used = [replace(c, style=decimal) if c.kind == NUMBER else c for c in used]
    return read_columns(cells, used, table.decimal)


def without_styles(columns: list[Column]) -> list[Column]:
    """The columns with no custom for the decimal mark, or for the order of day and month."""
    return [replace(c, style="") if c.kind in (NUMBER, DATE) else c for c in columns]
