"""JSON, the files of labelling tools, and what the formats' specifications ask."""

import io
import json
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lpc_helpers import Evaluation, LabelReport
from lpc_helpers.checks.sheet import sheet_bytes
from lpc_helpers.features.spelling import as_text
from lpc_helpers.tables import class_names, read_table, records

RECORDS = [
    {
        "id": 2**60 + 1,
        "in": {"text": "a 😀"},
        "by": {"judge": ["yes"], "rule": None},
        "v": [1, 2.5],
    },
    {
        "in": {"text": " b"},
        "by": {"judge": [], "rule": {"value": "no"}},
        "v": [3, 4],
        "t": ["x", "y"],
    },
]
FLAT = {
    "id": [str(2**60 + 1), ""],
    "in.text": ["a 😀", "b"],
    "by.judge": ["yes", ""],
    "v": ["[1, 2.5]", "[3, 4]"],
    "by.rule.value": ["", "no"],
    "t": ["", '["x", "y"]'],
}


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(content, wanted=()):
    Path("file").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table("file", wanted)


def texts(table):
    return table.cells.apply(as_text).to_dict("list")


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2, ensure_ascii=False).encode("utf-16"),
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
        json.dumps({"version": 2, "results": RECORDS}),
    ],
    ids=["list", "indented in UTF-16", "lines", "inside an object"],
)
def test_nested_keys_become_dotted_names(content):
    assert texts(read(content)) == FLAT


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}\n{"a": 2,\n{"a": 3}', "Line 3 of file is not valid JSON"),
        ('```json\n[{"a": 1}]\n```', "Line 1 of file is not valid JSON"),
        ('[{"a": 1, "a": 2}]', 'has "a" twice'),
        ('[{"a.b": 1, "a": {"b": 2}}]', r'has "a\.b" twice'),
        ('{"a": {"0": 1, "1": 2}, "b": {"0": 3, "1": 4}}', "an object for each row"),
        ("[[1, 2], [3, 4]]", "an object for each row"),
        ('{"train": [{"a": 1}], "test": [{"a": 2}]}', "several lists"),
        ("[]", "no rows"),
        ('{"x": 1, "a": ' + '{"a": ' * 20 + "1" + "}" * 21, "more than 20 levels"),
        ('{"x": 1, "a": [1, ' + "[" * 30 + "]" * 31 + "}", "more than 20 levels"),
        ("[" * 100_000, "more than 20 levels"),
        ("\n".join(f'{{"key {n}": 1}}' for n in range(5001)), "cells|columns"),
    ],
    ids=lambda text: text[:20],
)
def test_json_that_is_no_table_is_refused_with_the_cause(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_json_past_the_limit_is_not_parsed(monkeypatch):
    monkeypatch.setattr(records, "MAX_JSON_CHARACTERS", 1_000_000)
    with pytest.raises(ValueError, match="more than 1 million characters"):
        read('{"not even valid' + " " * 1_000_000)


def test_a_title_in_brackets_is_not_json():
    assert texts(read("[Draft]\na,b\n1,2\n3,4\n")) == {"a": ["1", "3"], "b": ["2", "4"]}


def test_label_studio_gives_a_row_for_each_annotation():
    def annotation(who, choice, **others):
        result = {"from_name": "topic", "type": "choices", "value": {"choices": [choice]}}
        return {"completed_by": who, "lead_time": 3.5, "result": [result]} | others

    both = [annotation(1, "x"), annotation({"email": "a@example.com"}, "y", was_cancelled=True)]
    tasks = [
        {"id": 7, "data": {"text": "one", "topic": "old"}, "annotations": both},
        {"id": 8, "data": {"text": "two", "topic": "older"}, "annotations": []},
    ]
    assert texts(read(json.dumps(tasks))) == {
        "text": ["one", "one", "two"],
        "data.topic": ["old", "old", "older"],
        "task": ["7", "7", "8"],
        "annotator": ["user 1", "a@example.com", ""],
        "topic": ["x", "", ""],
    }


def test_a_mechanical_turk_batch_is_a_crowd_as_it_comes():
    lines = ["HITId,AssignmentId,WorkerId,WorkTimeInSeconds,Answer.topic,Approve,Reject"]
    lines += [f"H{n // 3},A{n},W{n % 7},{n % 50},{'xy'[n // 3 % 2]}" for n in range(90)]
    assert "ends before" in read("\n".join(lines)).notes[0]
    report = LabelReport("file", "Answer.topic", id="HITId", source="WorkerId")
    assert report.consensus["label"].tolist() == ["x", "y"] * 15
    assert list(report.to_check) == ["row", "verdict", "HITId", "check code"]
    with pytest.raises(ValueError, match="has 5 cells, but the header has 7"):
        read("\n".join(lines), ["Reject"])


def test_a_list_of_one_is_that_label():
    assert class_names(["['a']", '["a"]', "a", "[]", "[3]", "[UNK]"])[0] == {
        "a": "a",
        "3": "3",
        "[unk]": "[UNK]",
    }
    table = pd.DataFrame({"judge": [["a"], np.array(["b"]), []] * 10})
    assert Evaluation(table, "judge").summary["answers"]["judge"]["classes"] == {"a": 10, "b": 10}


def test_the_cells_never_choose_the_encoding():
    with pytest.raises(ValueError, match="Line 3 of file is not in the encoding utf-8"):
        read("a,b\né,1\n".encode("utf-8-sig") + b"\xe9,2\n")
    with pytest.raises(ValueError, match="Line 2 of file is not in the encoding windows-1252"):
        read(b'a,b\n<meta charset="koi8-r">,\x81\xe9\n')


def workbook(*changes, **sheets):
    """A workbook, with each (part, old, new) of the ``changes`` made to its XML."""
    with pd.ExcelWriter(stream := io.BytesIO()) as book:
        for name, cells in (sheets or {"only": {"text": ["MARK", "b"], "y": [1, 2]}}).items():
            pd.DataFrame(cells).to_excel(book, sheet_name=name, index=False)
    with (
        zipfile.ZipFile(stream) as before,
        zipfile.ZipFile(edited := io.BytesIO(), "w", 8) as after,
    ):
        for name in before.namelist():
            content = before.read(name)
            for part, old, new in changes:
                content = content.replace(old, new) if part in name else content
            after.writestr(name, content)
    return edited.getvalue()


def test_the_other_sheets_are_named():
    cells = {"text": ["a", "b"], "y": [1, 2]}
    table = read(workbook(first=cells, second=cells, about={"what": ["this"]}), ["y"])
    assert 'not "second"' in table.cautions[0] and "copy their rows" in table.cautions[0]
    assert '"second", "about"' in table.notes[0]


@pytest.mark.parametrize(
    ("stored", "meant"),
    [(b"_xD83D__xDE00_", "😀"), (b"a_x0020_b", "a b"), (b"a_x005F_x0020_b", "a_x0020_b")],
)
def test_escapes_are_read_as_the_specification_says(stored, meant):
    assert read(workbook(("xml", b"MARK", stored))).cells["text"].iloc[0] == meant


def test_a_workbook_that_cannot_be_read_gets_one_message():
    main = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    related = b"http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    strict = [
        ("", main, b"http://purl.oclc.org/ooxml/spreadsheetml/main"),
        ("", related, b"http://purl.oclc.org/ooxml/officeDocument/relationships"),
    ]
    whole = workbook()
    at = whole.index(b"sheet1.xml") + 40
    damaged = whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :]
    for content in (
        workbook(*strict),
        workbook(("styles", b"</fills>", b"<fill/></fills>")),
        damaged,
    ):
        with pytest.raises(ValueError, match="is damaged, or is not an xlsx workbook of the usual"):
            read(content)


def test_our_sheet_keeps_early_dates_and_typed_escapes():
    days = [datetime(1850, 3, 4), datetime(1899, 12, 31), datetime(1950, 1, 1)]
    table = pd.DataFrame({"row": [2, 3, 4], "verdict": "a", "day": days, "text": "a_x0020_b"})
    back = texts(read(sheet_bytes(table, ["a"], "Which?", ["Say."], False), ["day"]))
    assert [day[:10] for day in back["day"]] == ["1850-03-04", "1899-12-31", "1950-01-01"]
    assert back["text"] == ["a_x0020_b"] * 3


def test_parquet_keeps_distant_dates_and_a_named_range_index():
    days = np.array(["1500-01-02", "9999-12-31"], "datetime64[us]")
    table = pd.DataFrame({"day": days}, pd.RangeIndex(10, 30, 10, name="key"))
    found = read(table.to_parquet(use_deprecated_int96_timestamps=True))
    assert texts(found) == {"key": ["10", "20"], "day": ["1500-01-02", "9999-12-31"]}
