"""However a table is saved, it reads as the values that were typed, or is refused by name."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from lpc_helpers.features.columns import type_columns
from lpc_helpers.features.spelling import as_text
from lpc_helpers.tables import limits, read_table
from lpc_helpers.tools.columns import read_features

ROWS = [
    ["id", "amount", "city", "status"],
    ["007", "1234.5", "Köln", "good"],
    ["008", "-20.25", "Rome", "bad"],
    ["009", "", "Köln", "good"],
    ["010", "7", "Rome", "bad"],
]


def text(separator=",", rows=ROWS, end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def spelt(*amounts):
    body = [[row[0], amount, *row[2:]] for row, amount in zip(ROWS[1:], amounts, strict=True)]
    return [ROWS[0], *body]


def read(tmp_path, content, wanted=("status",)):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, wanted)


def assert_as_typed(table):
    assert list(table.cells) == ROWS[0]
    assert table.cells["id"].tolist() == ["007", "008", "009", "010"]
    assert table.cells["city"].tolist() == ["Köln", "Rome"] * 2
    assert table.cells["status"].tolist() == ["good", "bad"] * 2
    reading = read_features(table, type_columns(table.cells[["amount"]], 4))
    np.testing.assert_array_equal(reading.values["amount"], [1234.5, -20.25, np.nan, 7])
    assert not reading.cautions


SAVED = {
    "plain": text(),
    "tabs": text("\t"),
    "bars": text("|"),
    "decimal commas": text(";", spelt("1234,5", "-20,25", "", "7")),
    "thousands points": text(";", spelt("1.234,50", "-20,25", "?", "7,00")),
    "thousands commas": text(",", spelt('"1,234.50"', "(20.25)", "NA", "7")),
    "thousands spaces": text(";", spelt("1\u202f234,5 €", "−20,25 €", "#N/A", "7 €")),
    "crlf": text(end="\r\n"),
    "cr": text(end="\r"),
    "bom": text().encode("utf-8-sig"),
    "utf-16": text("\t").encode("utf-16"),
    "utf-16 unmarked": text().encode("utf-16-be"),
    "windows-1252": text().encode("cp1252"),
    "sep line": "sep=;\n" + text(";"),
    "title": "Loans, 2024\nTarget,status\n\n" + text(),
    "padded title": "Loans;;;\n;;;\n" + text(";"),
    "empty rows": text(end="\n,,,\n  \n"),
    "empty column": text(end=",\n"),
    "spaces": text(" , ", end=" \n"),
    "quoted": text(" , ", [[f'"{cell}"' for cell in row] for row in ROWS]),
    "total": text() + "Total,1221.25,,\n",
    "units": text(rows=[ROWS[0], ["", "EUR", "", ""], *ROWS[1:]]),
    "two files joined": text(rows=[*ROWS[:3], ROWS[0], *ROWS[3:]]),
    "code fence": f"```csv\n{text()}```\n",
}


@pytest.mark.parametrize("name", SAVED)
def test_text_files(name, tmp_path):
    assert_as_typed(read(tmp_path, SAVED[name]))


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Loans")
    sheet.append(["Loans of 2024"])
    sheet.append(ROWS[0])
    for number, amount, *rest in ROWS[1:]:
        sheet.append([int(number), float(amount) if amount else None, *rest])
        sheet.cell(sheet.max_row, 1).number_format = "000"
    book.save(tmp_path / "table.xlsx")
    table = read_table(tmp_path / "table.xlsx", ["status"])
    assert_as_typed(table)
    assert table.cells.index.tolist() == [3, 4, 5, 6]


def test_a_formula_with_no_stored_result_stays_as_typed(tmp_path):
    frame = pd.DataFrame({"a": ["=1+1", None], "b": [datetime.datetime(2024, 1, 31), True]})
    frame.to_excel(tmp_path / "table.xlsx", index=False)
    cells = read_table(tmp_path / "table.xlsx").cells.apply(as_text)
    assert cells.to_numpy().tolist() == [["=1+1", "2024-01-31"], ["", "True"]]


def test_parquet_and_a_dataframe(tmp_path):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0], index=[5, 3, 9, 1])
    frame["amount"] = pd.to_numeric(frame["amount"]).astype("float32")
    frame.astype({"city": "category"}).to_parquet(tmp_path / "table.parquet")
    assert_as_typed(read_table(tmp_path / "table.parquet"))
    assert_as_typed(read_table(frame.set_index("id"), ["id"]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,status\n", "no rows under its header"),
        (text() + "011,5,Rome\n", "Row 6 .* 3 cells, but the header has 4"),
        (text() + "011,5,5,Rome,bad\n", "Row 6 .* 5 cells"),
        (text() + "011,5,5,Rome,\n", "Row 6 .* 5 cells"),
        (text() + '011,5,Rome,"bad\n012,5,Rome,bad\n', "Line 6 .* quotation mark"),
        (b"\xd0\xcf\x11\xe0rest", "Save it as xlsx or CSV"),
        (b"PK\x03\x04rest", "not an xlsx workbook"),
        (b"PAR1\x15rest", "damaged parquet"),
        (bytes(range(256)) * 4, "is not text"),
    ],
)
def test_refusals(content, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(ValueError, match="does not exist"):
        read_table(tmp_path / "nowhere.csv")


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_limits(limit, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(ValueError, match=r"limit is 3|more than 3 "):
        read(tmp_path, text())


def test_columns_are_found_whatever_their_case(tmp_path):
    table = read(tmp_path, "Loan Status,x,x\na,1,2\nb,3,4\n")
    assert table.find("loan_status", "label") == "Loan Status"
    with pytest.raises(ValueError, match='Did you mean "Loan Status".*columns are "Loan Status"'):
        table.find("loan_state", "label")
    with pytest.raises(ValueError, match='2 columns called "x"'):
        table.find("x", "label")


@pytest.mark.parametrize("wanted", ["spam", "ham"])
def test_a_cell_that_spells_the_wanted_name_is_no_header(wanted, tmp_path):
    table = read(tmp_path, ",length,spam\n0,12,ham\n1,40,spam\n2,7,ham\n", [wanted])
    assert list(table.cells) == ["column 1", "length", "spam"]
    assert len(table.cells) == 3


def test_a_very_long_cell_with_line_breaks(tmp_path):
    essay = "word,\n" * 50_000 + "end"
    table = read(tmp_path, f'note,status\n"{essay}",good\nshort,bad\n')
    assert table.cells["note"].to_dict() == {2: essay, 3: "short"}
