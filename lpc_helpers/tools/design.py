"""An evaluation's groups and items, and which of its rows are drawn together."""

from dataclasses import dataclass

import pandas as pd

from ..assess.auditing.groups import MAX_KINDS, units_of_sample
from ..checks import Rows
from ..checks.keys import LONG_DIGEST, row_digests
from ..features.spelling import as_text, quote, quote_all
from ..tables import Table, class_key, class_names, read_classes

MAX_GROUPS = 30
# A column with no more values than this is one of categories.
MOST_KINDS = 20
MOST_COLUMNS = (MAX_KINDS - MAX_GROUPS) // MOST_KINDS
PASS_WORDS = ["pass", "passed", "correct"]
# Among more than two classes, one of these may be no more than a middle grade.
BETTER_OF_TWO = ["1", "yes", "good", "right", "ok", "safe", "win"]


@dataclass(frozen=True)
class Design:
    """Each row's group and the key of its item, if there are any; and notes on merged spellings."""

    by: pd.Series | None
    items: pd.Series | None
    notes: list[str]

    @property
    def can_pair(self) -> bool:
        return self.by is not None and self.items is not None

    def units(self, rows: Rows, trusted: pd.Index, is_paired: bool) -> pd.Series | None:
        """A key for rows that are drawn together. A ``trusted`` sample shows how it was drawn."""
        if self.items is None:
            return None
        sets = None
        if self.by is not None:
            keys = pd.DataFrame({"item": self.items, "by": self.by, "row": rows.seen + rows.hidden})
            turn = keys.sort_values("row", kind="stable").groupby(["item", "by"]).cumcount()
            sets = self.items + " " + turn.astype(str)[self.items.index]
        if len(trusted):
            return units_of_sample(self.items.index.isin(trusted), self.items, sets)
        return sets if is_paired else None


def read_design(table: Table, by: list[str], items: list[str], ids: list[str]) -> Design:
    """Ids that repeat name items too."""
    groups, keys = None, None
    notes: list[str] = []
    for name in by:
        cells = as_text(table.cells[name])
        spelt, notes = class_names(cells)
        groups = read_classes(cells, spelt)
        if groups.hasnans:
            raise ValueError(f"Row {groups.isna().idxmax()} names no group in {quote(name)}.")
        if len(spelt) > MAX_GROUPS:
            raise ValueError(
                f"{quote(name)} has {len(spelt):,} groups, and the limit is {MAX_GROUPS}. Set by "
                "to the column that names the system, and items to the one that names the prompt."
            )
    if names := [table.find(name, "given as items") for name in items] or ids:
        cells = table.cells[names]
        is_blank = (cells.apply(as_text) == "").all(axis=1)
        if items and is_blank.any():
            raise ValueError(f"Row {is_blank.idxmax()} names no item in {quote_all(names)}.")
        if cells[~is_blank].astype(str).duplicated().any():
            keys = row_digests(cells, LONG_DIGEST).mask(is_blank, cells.index.astype(str))
        elif items:
            raise ValueError(f"No two rows share an item in {quote_all(names)}. Leave items out.")
    return Design(groups, keys, notes)


def categories(content: pd.DataFrame) -> pd.DataFrame:
    texts = {name: as_text(cells) for name, cells in content.items()}
    few = {name: cells for name, cells in texts.items() if cells.nunique() <= MOST_KINDS}
    return pd.DataFrame(few, content.index).iloc[:, :MOST_COLUMNS]


def passing_class(asked: str, classes: list[str], guesses: pd.DataFrame, must_be_sure: bool) -> str:
    """The class whose share is compared: as asked, a word such as pass, or else the commonest."""
    known = {class_key(name): name for name in classes}
    usual = PASS_WORDS + BETTER_OF_TWO if len(classes) == 2 else PASS_WORDS
    for word in [class_key(asked)] if asked else usual:
        if word in known:
            return known[word]
    if asked or must_be_sure:
        raise ValueError(f"Set passing to the class that counts as a pass: {quote_all(classes)}.")
    return guesses.stack().value_counts().sort_index().idxmax()
