"""Open the sheets that came back, in whatever form people saved them."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..features.spelling import as_text, name_key, quote, value_key
from ..tables import Table, class_key, read_table
from ..tables.writing import without_apostrophe
from .codes import CODE, DRAW_FIELDS, OWN_COLUMNS, ROW, VERDICT, Code, read_code
from .keys import Rows
from .words import meanings, read_words

IN_THE_TABLE = " (in the table)"
SUSPECT_COLUMNS = ["id", "label", "suggested", "p_wrong", "source", "verified", "likeliest_other"]


@dataclass(frozen=True)
class Returned:
    """All lines of the returned files. The three tables share one index.

    Attributes
    ----------
    name : str
        The files' names, for messages.
    lines : DataFrame
        Each line's ``file``, ``row`` number and ``verdict``, and the parts of its check code.
    cells : DataFrame
        Its cells in the columns that the table has too, under the table's names.
    notes : DataFrame
        Its cells in the columns that the checker added.
    """

    name: str
    lines: pd.DataFrame
    cells: pd.DataFrame
    notes: pd.DataFrame

    @property
    def main_draw(self) -> Code | None:
        """The fields that fix the draw that has the most verdicts, if any."""
        coded = self.lines[self.lines["salt"] != ""]
        if coded.empty:
            return None
        is_drawn = coded["round"] + coded["sheet"] > 0
        merit = coded.assign(answers=is_drawn & coded["verdict"].notna(), drawn=is_drawn)
        totals = merit.groupby(DRAW_FIELDS)[["answers", "drawn"]].sum()
        salt, budget, aim, size = totals.sort_values(["answers", "drawn"], kind="stable").index[-1]
        return Code(salt, int(budget), int(aim), int(size))


def list_files(checked: Any) -> list[Any]:
    """The paths or DataFrames in ``checked``. In a text, commas separate paths.

    A folder stands for the sheets in it, and the files that were saved from the checking page.
    """
    if isinstance(checked, str) and not os.path.lexists(os.path.expanduser(checked)):
        checked = [path.strip() for path in checked.split(",") if path.strip()]
    found = []
    for each in checked if isinstance(checked, list) else [checked]:
        if isinstance(each, str) and (folder := Path(os.path.expanduser(each))).is_dir():
            inside = [*folder.glob("to_check*.xlsx"), *folder.glob("to_check*.csv")]
            if not (inside := sorted([*inside, *folder.glob("verdicts*")])):
                raise ValueError(f"No file in the folder {each} starts with to_check or verdicts.")
            found += inside
        else:
            found.append(each)
    return found


def read_sheets(
    checked: Any, rows: Rows, classes: list[str], encoding: str, scale: Any = None
) -> Returned:
    """Read the files of ``checked``. A CSV may be in UTF-8, or in the table's ``encoding``."""
    names, lines, cells, notes = [], [], [], []
    for number, file in enumerate(list_files(checked)):
        table = read_table(file, OWN_COLUMNS, code_page=encoding)
        if table.other_sheets:
            raise ValueError(
                f"{table.name} has verdicts on several tabs, such as "
                f"{quote(table.other_sheets[0])}. Save each as a file, and give them all."
            )
        shared, added = _sort_columns(table, rows)
        names.append(table.name)
        lines.append(_read_lines(table, added, classes, scale).assign(file=number))
        cells.append(shared)
        notes.append(added.drop(columns=[name for name in added if _is_in(name, rows.cells)]))
    if not names:
        no_lines = pd.DataFrame([Code()]).assign(row=0.0, verdict=None, file=0).head(0)
        return Returned("", no_lines, pd.DataFrame(), pd.DataFrame())
    return Returned(
        " with ".join(dict.fromkeys(names)),
        pd.concat(lines, ignore_index=True),
        pd.concat(cells, ignore_index=True).fillna(""),
        pd.concat(notes, ignore_index=True).fillna(""),
    )


def name_on_sheet(name: str, taken: list[str]) -> str:
    """The name under which a table's column cannot pass for one of ours, which are ``taken``."""
    return name + IN_THE_TABLE if _is_in(name, taken) else name


def _is_in(name: str, names: Any) -> bool:
    return name_key(name) in {name_key(each) for each in names}


def _sort_columns(table: Table, rows: Rows) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The file's columns that come from the user's table, and those that the checker added."""
    texts = table.cells.apply(as_text).rename(columns=without_apostrophe)
    ours = list(OWN_COLUMNS)
    shared = {}
    if table.has("suggested") and table.has("p_wrong"):
        ours += SUSPECT_COLUMNS
        if rows.id and "id" in texts:
            shared[rows.id] = "id"
    by_key = {name_key(title): title for title in texts}
    for name in rows.cells:
        if title := by_key.get(name_key(name_on_sheet(name, ours))):
            shared[name] = title
    shown = {title for name, title in shared.items() if name in rows.shown}
    added = [title for title in texts if title not in shown and not _is_in(title, ours)]
    cells = pd.DataFrame({name: texts[title] for name, title in shared.items()}, texts.index)
    return cells, texts[added]


def _read_lines(table: Table, added: pd.DataFrame, classes: list[str], scale: Any) -> pd.DataFrame:
    def column(name: str) -> pd.Series:
        if not table.has(name):
            return pd.Series("", table.cells.index, object)
        return as_text(table.cells[table.find(name, "on a sheet of verdicts")])

    verdicts = read_words(column(VERDICT), classes, table.name, scale)
    _refuse_misplaced_verdicts(added[verdicts.isna()], classes, table.name)
    table.find(VERDICT, "which holds the true class of each row")
    codes = pd.DataFrame([read_code(text, table.name) for text in column(CODE)], verdicts.index)
    numbers = pd.to_numeric(column(ROW).map(value_key), errors="coerce")
    return codes.assign(row=numbers, verdict=verdicts)


def _refuse_misplaced_verdicts(added: pd.DataFrame, classes: list[str], file_name: str) -> None:
    """``added`` holds the checker's own columns, on the lines that have no verdict."""
    keys = [key for key, meaning in meanings(classes).items() if meaning in classes]
    for title, cells in added.items():
        filled = cells[cells != ""].map(class_key)
        is_flag = set(filled) == {"0"}
        if len(filled) and filled.isin(keys).mean() > 0.9 and not is_flag:
            raise ValueError(
                f"In {file_name}, the column {quote(title)} holds classes where the column "
                f"{quote(VERDICT)} has none. If they are verdicts, move them there. Otherwise "
                "delete that column."
            )
