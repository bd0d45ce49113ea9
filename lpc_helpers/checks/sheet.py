"""The next sheet, and the workbook in which a person fills it in."""

import re
from datetime import date
from io import BytesIO
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from ..features.spelling import as_text, shorten
from .codes import CODE, DRAW_FIELDS, OWN_COLUMNS, ROW, VERDICT, Code
from .draw import Draw
from .returned import name_on_sheet
from .verdicts import Verdicts
from .words import CANNOT_TELL

SHEET_NAME = "to_check.xlsx"
MAX_CELL_CHARACTERS, MAX_PROMPT_CHARACTERS, WIDEST, LINE_HEIGHT = 32_767, 250, 80, 18
NOT_IN_XML = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"
)


def next_sheet(draw: Draw, shown: list[str]) -> pd.DataFrame:
    """The rows to do, above every verdict so far. It is indexed by row number."""
    verdicts, earlier = draw.verdicts, draw.verdicts.sheet
    done = earlier.dropna(subset="verdict").drop(draw.to_do, errors="ignore")
    rows = draw.to_do.append(done.index)
    # A drawn row whose verdict came from elsewhere stays marked as not drawn.
    rounds = pd.Series((draw.round + 1) * draw.to_do.isin(draw.asked), draw.to_do)
    codes = check_codes(
        verdicts,
        rows,
        rounds=rounds.combine_first(done["round"].where(done["is_answered"], 0)),
        places=earlier["place"],
        labels=done["labels"][done["labels"] != ""],
        sheets=draw.sheets,
    )
    cells = cells_to_show(verdicts, rows, shown)
    parts = [
        pd.DataFrame({ROW: rows, VERDICT: done["verdict"].reindex(rows).astype(object)}, rows),
        cells.rename(columns=lambda name: name_on_sheet(name, OWN_COLUMNS)),
        verdicts.notes.reindex(rows),
        codes,
    ]
    return pd.concat(parts, axis=1)


def cells_to_show(verdicts: Verdicts, rows: pd.Index, shown: list[str]) -> pd.DataFrame:
    """Every file of a draw has the same columns, since they make the keys.

    One that is no longer to be ``shown`` stays empty.
    """
    cells = verdicts.rows.cells.loc[rows, verdicts.rows.shown]
    return cells.assign(**{name: None for name in cells if name not in shown})


def check_codes(verdicts: Verdicts, rows: pd.Index, **given: pd.Series) -> pd.Series:
    """Each row's check code. Without ``rounds``, the rows count as not drawn."""
    keys = verdicts.rows
    parts = {
        "rounds": pd.Series(0, keys.seen.index),
        "places": pd.Series(0, keys.seen.index),
        "copy": verdicts.copy,
        "seen": keys.seen,
        "hidden": keys.hidden,
        "labels": keys.label_digests.sum(axis=1),
        "sheets": pd.Series(0, keys.seen.index),
    }
    for name, values in given.items():
        parts[name] = values.combine_first(parts[name]).astype(parts[name].dtype)
    lines = pd.DataFrame(parts).loc[rows].itertuples(index=False)
    draw = [*verdicts.plan[: len(DRAW_FIELDS)], verdicts.withdrawn]
    codes = [str(Code._make([*draw, *line, *verdicts.test])) for line in lines]
    return pd.Series(codes, rows, object, CODE)


def sheet_bytes(
    table: pd.DataFrame, classes: list[str], question: str, instructions: list[str], is_scored: bool
) -> bytes:
    """The workbook. The ``question`` shows beside each verdict, and the rest on a second tab."""
    book = Workbook()
    sheet, guide = book.active, book.create_sheet("instructions")
    sheet.title, sheet.freeze_panes = "to check", "C2"
    wrapped, marked = Alignment(wrap_text=True, vertical="top"), PatternFill("solid", "FFF8E1")
    choices = [*classes, CANNOT_TELL]
    for across, (title, column) in enumerate(table.astype(object).items(), start=1):
        _put(sheet.cell(1, across), title).font = Font(bold=True)
        for down, value in enumerate(column, start=2):
            cell = _put(sheet.cell(down, across), value)
            if title != CODE:
                cell.alignment = wrapped
            if title == VERDICT:
                cell.fill, cell.number_format = marked, "@"
        texts = [title, *(choices if title == VERDICT else as_text(column))]
        width = len(CODE) if title == CODE else min(max(map(len, texts)), WIDEST)
        sheet.column_dimensions[get_column_letter(across)].width = width + 3

    guide.column_dimensions["A"].width = WIDEST
    for down, line in enumerate([*instructions, *choices], start=1):
        _put(guide.cell(down, 1), line).alignment = wrapped
        guide.row_dimensions[down].height = LINE_HEIGHT * (1 + len(line) // WIDEST)
    menu = DataValidation(
        "list",
        f"instructions!$A${len(instructions) + 1}:$A${len(instructions) + len(choices)}",
        showInputMessage=True,
        prompt=NOT_IN_XML.sub(" ", shorten(question, MAX_PROMPT_CHARACTERS)),
        showErrorMessage=not is_scored,
        errorStyle="warning",
        error="This is not one of the known classes. Keep it only if it is a new one.",
    )
    menu.add(f"B2:B{len(table) + 1}")
    sheet.add_data_validation(menu)
    # With the first verdict's cell selected, the question shows as soon as the file opens.
    sheet.views.sheetView[0].selection[-1].activeCell = "B2"
    sheet.views.sheetView[0].selection[-1].sqref = "B2"
    book.save(stream := BytesIO())
    return stream.getvalue()


def _put(cell: Any, value: Any) -> Any:
    """Numbers and dates keep their types. All else is text, which no spreadsheet will run."""
    if pd.api.types.is_scalar(value) and (pd.isna(value) or value == ""):
        return cell
    is_exact = isinstance(value, int | float) and abs(value) < 1e15
    # Spreadsheets disagree on the dates of 1900, and Excel has no earlier ones.
    is_date = isinstance(value, date) and value.year > 1900 and not getattr(value, "tzinfo", None)
    if is_exact or is_date:
        cell.value = value
        return cell
    text = NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
    cell.value = text if len(text) <= MAX_CELL_CHARACTERS else text[: MAX_CELL_CHARACTERS - 1] + "…"
    cell.data_type, cell.quotePrefix = "s", text.startswith(("=", "+", "-", "@"))
    return cell
