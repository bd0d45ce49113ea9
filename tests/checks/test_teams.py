"""Several checkers share a draw, and other programs carry the sheet."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from lpc_helpers import Evaluation
from lpc_helpers.run.cli import main


@pytest.fixture
def table(make_table):
    table = make_table().set_axis(range(2, 402))
    table.drop(columns="truth").to_csv("t.csv", index=False)
    return table


def fill(path, table, lines=None):
    """Answer the first so many lines in place, as a person would."""
    book = openpyxl.load_workbook(path)
    for row, verdict, *_ in list(book.active.iter_rows(min_row=2))[:lines]:
        verdict.value = verdict.value or table["truth"][row.value]
    book.save(path)


def run(command):
    assert main(words := shlex.split(command.removeprefix("lpc-run"))) == 0
    return json.loads(Path(words[-1], "summary.json").read_text())


START = "evaluate -p data t.csv -p guesses label -p id key -p budget 150 -p checkers 3 --out e1"


def test_parts_overlap_a_little_and_disputes_go_back_to_one_checker(table):
    command = run(START)["next_command"]
    parts = [pd.read_excel(f"e1/to_check_{number}.xlsx")["row"] for number in (1, 2, 3)]
    assert pd.concat(parts).value_counts().value_counts().to_dict() == {1: 140, 3: 10}
    assert Path("e1/to_check_3.html").exists() and not Path("e1/to_check.xlsx").exists()
    contrary = table.copy()
    contrary.loc[parts[0][:2], "truth"] = np.where(
        table["truth"][parts[0][:2]] == "no", "yes", "no"
    )
    for number, view in enumerate([table, contrary, table], start=1):
        fill(f"e1/to_check_{number}.xlsx", view)
    summary = run(command)
    assert (summary["checks"]["checked_twice"], summary["checks"]["disputed"]) == (10, 2)
    assert "disagree on 2 of the 10 rows checked twice (20%)" in summary["cautions"][0]
    again = [set(pd.read_excel(f"e2/to_check_{n}.xlsx")["row"]) & set(parts[0][:2]) for n in (1, 2)]
    assert list(map(len, again)) == [2, 0]

    for number in (1, 2, 3):
        fill(f"e2/to_check_{number}.xlsx", table)
    last = run(summary["next_command"])
    # The earlier verdicts stand on every part, and are no second opinion.
    assert [last["checks"][name] for name in ("drawn", "checked_twice", "disputed")] == [300, 10, 0]
    assert "The checkers agree on all 10 rows checked twice." in last["findings"]


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_late_part_and_a_half_done_one_widen_nothing(is_lost, table):
    command = run(START)["next_command"]
    fill("e1/to_check_2.xlsx", table, 30)
    fill("e1/to_check_3.xlsx", table)
    if is_lost:
        Path("e1/to_check_1.xlsx").unlink()
    checks = run(command)["checks"]
    assert (checks["drawn"], checks["skipped"], checks["to_check"]) == (76, 0, 74)


def test_the_question_and_guidelines_reach_the_sheet_and_the_page(table):
    Path("rules.txt").write_text("Sarcasm counts as no.\n\n=SUM(A1) is text.", encoding="utf-8")
    Evaluation("t.csv", "label", question="Is it polite?", guidelines="rules.txt").write("e1")
    book, page = openpyxl.load_workbook("e1/to_check.xlsx"), Path("e1/to_check.html").read_text()
    lines = [(cell.value, cell.data_type) for cell in book["instructions"]["A"][:3]]
    assert lines == [
        ("Is it polite?", "s"),
        ("Sarcasm counts as no.", "s"),
        ("=SUM(A1) is text.", "s"),
    ]
    assert book.active.data_validations.dataValidation[0].prompt.startswith("Is it polite?")
    assert "<h1>Is it polite?</h1>" in page and "Sarcasm counts as no." in page
    with pytest.raises(ValueError, match=r"no file 'other\.txt'"):
        Evaluation("t.csv", "label", guidelines="other.txt")


def test_verdicts_on_a_second_tab_are_not_lost_in_silence(table):
    sheet = Evaluation("t.csv", "label").to_check
    with pd.ExcelWriter("both.xlsx") as book:
        for name in ("Ann", "Bo"):
            sheet.assign(verdict="no").to_excel(book, sheet_name=name, index=False)
    with pytest.raises(ValueError, match='several tabs, such as "Bo"'):
        Evaluation("t.csv", "label", checked="both.xlsx")


def test_a_sheet_goes_through_label_studio_twice(table):
    """The export has the form that Label Studio documents. Its data are the imported lines."""
    found = Evaluation("t.csv", "label", budget=50)
    for expected in (50, 100):
        tasks = []
        for number, data in enumerate(json.loads(found.to_check.to_json(orient="records"))):
            value = {"choices": [table["truth"][data["row"]]]}
            result = [{"from_name": "verdict", "type": "choices", "value": value}]
            annotations = [] if data["verdict"] else [{"completed_by": 1, "result": result}]
            tasks.append({"id": number, "data": data, "annotations": annotations})
        Path("export.json").write_text(json.dumps(tasks))
        found = Evaluation("t.csv", "label", checked="export.json")
        assert found.summary["checks"]["drawn"] == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "form",
    [
        "xlsx:Calc MS Excel 2007 XML",
        "csv:Text - txt - csv (StarCalc):44,34,76",
        "csv:Text - txt - csv (StarCalc):59,34,1",
    ],
    ids=["xlsx", "CSV in UTF-8", "CSV with semicolons in Windows-1252"],
)
def test_every_verdict_survives_libreoffice(form, tmp_path):
    program = shutil.which(named := os.environ.get("LPC_OFFICE", "soffice"))
    if not program:
        (pytest.fail if "LPC_OFFICE" in os.environ else pytest.skip)(f"{named} is not on the path.")
    rng, classes = np.random.default_rng(0), ["=no", "007", "1-2", "sí"]
    table = pd.DataFrame(
        {
            "key": [f"{row:04d}" for row in range(80)],
            "text": [f'+line "{row}";\nand_x0020_more 😀' for row in range(80)],
            "amount": rng.normal(size=80) * 1e6,
            "day": pd.date_range("1899-12-01", periods=80, freq="37h"),
            "label": rng.choice(classes, 80),
            "truth": rng.choice(classes, 80),
        }
    ).set_axis(range(2, 82))
    options = {"data": table.drop(columns="truth"), "guesses": "label", "id": "key"}
    Evaluation(**options).write("e1")
    book = openpyxl.load_workbook("e1/to_check.xlsx")
    for row, verdict, *_ in book.active.iter_rows(min_row=2):
        verdict.value, verdict.data_type = table["truth"][row.value], "s"
    book.save("e1/to_check.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [program, profile, "--headless", "--convert-to", form, "--outdir", "saved"]
    subprocess.run([*command, "e1/to_check.xlsx"], check=True, capture_output=True)
    back = Evaluation(**options, checked="saved").to_check
    assert back["verdict"].sort_index().tolist() == table["truth"].tolist()
