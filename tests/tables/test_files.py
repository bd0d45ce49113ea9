"""Encodings and typed files. tests/released holds the forms that the first release read."""

import datetime
import tracemalloc
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lpc_helpers.features.spelling import as_text
from lpc_helpers.tables import csv_bytes, limits, read_table

FILES = Path(__file__).parent / "files"


@pytest.mark.parametrize("cell", ["€5", "猫", "½", "ƙasa", "😀"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_never_taken_for_anything_else(cell, encoding, tmp_path):
    (tmp_path / "t.csv").write_text("BMI,x\n" + f"1,{cell}\n" * 5, encoding=encoding)
    table = read_table(tmp_path / "t.csv")
    assert table.cells.to_dict("list") == {"BMI": ["1"] * 5, "x": [cell] * 5}
    assert encoding.removesuffix("-sig").upper() in table.form
    assert not table.cautions


@pytest.mark.parametrize("name", ["cp1250.csv", "one_stray_byte.csv"])
def test_an_assumed_encoding_is_named_with_the_remedy(name):
    (caution,) = read_table(FILES / name).cautions
    assert "WINDOWS-1252" in caution and "set encoding" in caution


def test_a_stated_encoding_is_used_or_refused():
    table = read_table(FILES / "cp1250.csv", encoding="cp1250")
    assert set(table.cells["status"]) == {"střední", "dobrý", "špatný"}
    assert "cp1250" in table.form and not table.cautions
    with pytest.raises(ValueError, match="Line 2 .* not in the encoding utf-8"):
        read_table(FILES / "one_stray_byte.csv", encoding="utf-8")
    with pytest.raises(ValueError, match='No encoding is called "czech"'):
        read_table(FILES / "cp1250.csv", encoding="czech")


def test_a_class_called_total_is_no_row_of_totals():
    assert len(read_table(FILES / "class_called_total.csv", ["damage"]).cells) == 40


def test_parquet_columns_keep_their_types_and_their_data(tmp_path):
    far = pa.array([3_000_000, 0], pa.int32()).cast(pa.date32())
    columns = [[1.234, 2.0], ["0,5", " a "], [7, 8], far, [2**60 + 1, None], [[1.0, 2.0], None]]
    names = ["x", "y", "x", "day", "key", "v"]
    pq.write_table(pa.table([pa.array(c) for c in columns], names), tmp_path / "t.parquet")
    cells = read_table(tmp_path / "t.parquet").cells
    assert cells.iloc[:, :3].to_dict("list") == {
        "x": [1.234, 2.0],
        "y": ["0,5", "a"],
        "x (column 3)": [7, 8],
    }
    assert as_text(cells["day"]).tolist() == ["10183-09-21", "1970-01-01"]
    assert as_text(cells["key"]).tolist() == [str(2**60 + 1), ""]
    np.testing.assert_array_equal(cells["v"][2], [1, 2])


def test_a_workbook_keeps_types_and_fills_merged_cells(tmp_path):
    book, day = openpyxl.Workbook(), datetime.datetime(2024, 1, 2, 3, 4)
    title, header = ["Loans"], ["x", "day", "status"]
    for row in [title, header, [1.234, day, "good_x000D_\n"], [0, day, None], [None, day, "bad"]]:
        book.active.append(row)
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("C3:C4")
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", ["status"])
    np.testing.assert_array_equal(table.cells["x"].to_numpy(), [1.234, 0, np.nan])
    assert table.cells["day"].dtype.kind == "M"
    assert table.cells["status"].tolist() == ["good", "good", "bad"]
    assert "Merged cells, first in row 3" in table.notes[-1]


def test_a_table_past_the_limit_is_refused_before_its_cells_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 500_000)
    size = (tmp_path / "t.csv").write_text(("1.25," * 99 + "x\n") * 6000)
    tracemalloc.start()
    with pytest.raises(ValueError, match="more than 500,000 cells"):
        read_table(tmp_path / "t.csv")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5 * size  # as Python strings, the cells would take over ten times the file


def test_no_cell_or_name_can_run_as_a_formula():
    table = pd.DataFrame({"=a": ["\t=1", "-1"], "b": pd.Categorical(["@x", "y"]), "c": [-0.5, 1]})
    assert csv_bytes(table).decode().splitlines() == ["'=a,b,c", "'\t=1,'@x,-0.5", "-1,y,1.0"]
