"""A table that was read from a file, and its columns by name."""

import difflib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from ..features.spelling import name_key, quote, quote_all

# Rows are numbered as in a spreadsheet, under a header.
FIRST_ROW = 2


@dataclass(frozen=True)
class Table:
    """``cells`` is indexed by the row numbers that a spreadsheet shows.

    A cell is stripped text, unless the file gave it a type. ``form`` describes the file, and
    ``decimal`` is the mark to assume in a number such as 1.234, if the format suggests one.
    ``frame`` is the user's own DataFrame, if the table came from one. ``other_sheets`` names a
    workbook's unread sheets that have the same columns. Paths in the cells start at ``folder``.
    """

    name: str
    cells: pd.DataFrame
    form: str
    decimal: str | None = "."
    notes: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    frame: pd.DataFrame | None = None
    other_sheets: tuple[str, ...] = ()
    folder: Path = Path()

    @property
    def bookkeeping(self) -> list[str]:
        """In a Mechanical Turk batch, the columns that hold neither an input nor an answer."""
        if not {"HITId", "AssignmentId", "WorkerId"} <= set(self.cells):
            return []
        return [name for name in self.cells if not name.startswith(("Input.", "Answer."))]

    def index_of(self, rows: pd.Index) -> pd.Index:
        """These rows' names in Python: the DataFrame's own, or else their places from 0."""
        if self.frame is None:
            return pd.Index(self.cells.index.get_indexer(rows))
        return self.frame.index[rows - FIRST_ROW]

    def has(self, wanted: str) -> bool:
        return bool(self._matches(wanted))

    def find(self, wanted: str, role: str) -> str:
        """The column with this name, whatever its case and spacing."""
        matches = self._matches(wanted)
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise ValueError(
                f"{self.name} has {len(matches)} columns called {quote(wanted)} ({role}). "
                "Rename or delete all but one."
            )
        keys = {name_key(name): name for name in self.cells}
        near = difflib.get_close_matches(name_key(wanted), keys, n=1)
        hint = f" Did you mean {quote(keys[near[0]])}?" if near else ""
        raise ValueError(
            f"{self.name} has no column {quote(wanted)} ({role}).{hint} "
            f"Its columns are {quote_all(self.cells, 40)}."
        )

    def _matches(self, wanted: str) -> list[str]:
        exact = [name for name, title in self._titles.items() if wanted in (name, title)]
        return exact or [n for n in self._titles if name_key(self._titles[n]) == name_key(wanted)]

    @cached_property
    def _titles(self) -> dict[str, str]:
        """Each column's name as it was typed, without the number that tells equal names apart."""
        return {name: re.sub(r" \(column \d+\)$", "", name) for name in self.cells}
