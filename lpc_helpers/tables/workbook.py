"""xlsx workbooks. Numbers and dates keep their types."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS
from openpyxl.xml.functions import iterparse

from ..features.spelling import quote, quote_all, whole_characters
from .layout import TOP_ROWS, Rows, arrange, count_names, filled_rows
from .limits import TooLarge, check_cells
from .table import Table


def read_workbook(name: str, path: Path, wanted: Sequence[str]) -> Table:
    """The first visible sheet that holds the most of the wanted columns."""

    def merit(sheet: Any) -> tuple[int, bool]:
        top = [row for _, row in islice(filled_rows(name, _rows(sheet), limited=False), TOP_ROWS)]
        return max((count_names(row, wanted) for row in top), default=0), len(top) > 1

    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            # openpyxl warns of styles and validation rules that it would lose on saving.
            warnings.filterwarnings("ignore", module="openpyxl")
            with closing(_Reader(file, read_only=True).open()) as book:
                visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
                merits = {each: merit(each) for each in visible or book.worksheets}
                sheet = max(merits, key=merits.__getitem__)
                merged = _scan(name, sheet)
                rows = dict(filled_rows(name, _rows(sheet)))
            if any(str(cell).startswith("=") for row in rows.values() for cell in row):
                with closing(_Reader(file, read_only=True, data_only=True).open()) as book:
                    rows = dict(filled_rows(name, _results(book[sheet.title], rows)))
    except TooLarge:
        raise
    except Exception:  # openpyxl has no error of its own for a file that it cannot read
        raise ValueError(
            f"{name} is damaged, or is not an xlsx workbook of the usual kind; Strict Open XML is "
            'not read. Open it in a spreadsheet, and save it as "Excel Workbook" or as CSV.'
        ) from None
    cells, notes = arrange(name, rows, wanted, merged=merged)
    others = {
        each.title: count
        for each, (count, has_rows) in merits.items()
        if has_rows and each is not sheet
    }
    alike = tuple(title for title, count in others.items() if count >= max(merits[sheet][0] / 2, 1))
    if others:
        notes += (f"Not read: the other sheets, {quote_all(others)}.",)
    caution = (
        f"Only the sheet {quote(sheet.title)} of {name} was read, and not {quote_all(alike)}. To "
        "use them all, copy their rows onto one sheet, with a column that says where each is from."
    )
    form, typed = (
        f'sheet "{sheet.title}" of an xlsx workbook',
        cells.mask(cells == "").infer_objects(),
    )
    return Table(name, typed, form, ".", notes, (caution,) if alike else (), other_sheets=alike)


class _Reader(ExcelReader):
    """openpyxl drops the escape of a typed "_x0020_", which could then not be told from a space."""

    def open(self) -> Any:
        self.read()
        return self.wb

    def read_strings(self) -> None:
        if (part := self.package.find(SHARED_STRINGS)) is not None:
            with self.archive.open(part.PartName[1:]) as source:
                for _, node in iterparse(source):
                    if node.tag.endswith("}si"):
                        self.shared_strings.append(Text.from_tree(node).content)
                        node.clear()


def _scan(name: str, sheet: Any) -> list[tuple[int, int, int, int]]:
    """The merged ranges, which openpyxl skips when it streams. Refuses too many cells quickly."""
    merged: dict[bytes, None] = {}
    cells, tail = 0, b""
    with sheet._get_source() as xml:
        while chunk := xml.read(1 << 22):
            cells += chunk.count(b"</c>")
            check_cells(name, cells)
            merged |= dict.fromkeys(re.findall(rb'mergeCell ref="(\w+:\w+)"', tail + chunk))
            tail = chunk[-50:]
    return [range_boundaries(reference.decode()) for reference in merged]


def _rows(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # Some programs store a wrong size, which would cut the sheet short.
    return ([_value(cell) for cell in row] for row in sheet.iter_rows())


def _results(sheet: Any, typed: Rows) -> Iterator[list[Any]]:
    """Each formula's stored result. One that no spreadsheet has worked out stays as typed."""
    sheet.reset_dimensions()
    for number, row in enumerate(sheet.iter_rows(), start=1):
        yield [
            text if cell.value is None and cell.data_type == "n" else _value(cell)
            for cell, text in zip(row, typed.get(number, []), strict=False)
        ]


def _value(cell: Any) -> Any:
    if cell.data_type == "f":
        return str(getattr(cell.value, "text", cell.value))
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))  # 7, shown as 007
    if isinstance(cell.value, str):
        return whole_characters(unescape(cell.value)).strip()
    return "" if cell.value is None else cell.value
