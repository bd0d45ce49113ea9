"""A sheet comes back as people fill it in, share it out and save it."""

from io import BytesIO

import numpy as np
import openpyxl
import pandas as pd
import pytest

from lpc_helpers.checks import sheet_bytes


@pytest.fixture(scope="module")
def table(make_table):
    return make_table()


@pytest.fixture
def sheet(check, table):
    return check(table).filled


def state(found, *keys):
    return [found.counts[key] for key in keys]


@pytest.mark.parametrize(
    "save",
    [
        lambda s: s.sort_values("text").to_excel("back", index=False, engine="openpyxl"),
        lambda s: s.assign(verdict=s["verdict"].str.upper() + " ").to_csv("back", sep=";"),
        lambda s: s.rename(columns=str.title).iloc[:, ::-1].to_csv("back", encoding="utf-16"),
        lambda s: s.astype({"row": float}).assign(note="ok").to_csv("back", sep="\t", decimal=","),
        lambda s: s.map(lambda cell: str(cell).upper()).to_csv("back"),
        lambda s: s[["verdict", "check code"]].to_csv("back", index=False),
        lambda s: s.drop(columns="check code").to_csv("back", index=False),
        lambda s: s[["key", "verdict"]].to_csv("back", index=False),
        lambda s: s[["row", "verdict"]].to_csv("back", index=False),
    ],
)
def test_any_form_gives_the_same_sample(check, table, sheet, save):
    save(sheet)
    found = check(table, "back")
    assert found.draw.sample.tolist() == sheet["row"].tolist()
    assert found.verdicts.classes[sheet["row"]].tolist() == sheet["verdict"].tolist()


@pytest.mark.parametrize("saved_as", ["utf-8", "cp1250"])
def test_a_sheet_may_be_in_utf_8_or_in_the_tables_encoding(check, table, saved_as):
    table = table.replace("yes", "žádost")
    check(table, classes=["no", "žádost"]).filled.to_csv("back.csv", encoding=saved_as)
    found = check(table, "back.csv", classes=["no", "žádost"], encoding="cp1250")
    assert set(found.verdicts.classes) == {"no", "žádost"}


def blank(sheet, lines):
    return sheet.assign(verdict=sheet["verdict"].mask(sheet.index.isin(lines)))


@pytest.mark.parametrize(
    "share_out",
    [
        lambda s: [blank(s[:50], range(25, 50)), blank(s[50:], range(75, 100))],
        lambda s: [blank(s, range(25, 100)), blank(s, [*range(50), *range(75, 100)])],
        lambda s: [blank(s, [*range(25, 50), *range(75, 100)])],
        lambda s: [blank(s[::2], range(70, 100)), blank(s[1::2], range(30, 100))],
    ],
)
def test_the_undone_halves_of_shared_parts_are_still_to_do(check, table, sheet, share_out):
    found = check(table, share_out(sheet))
    assert state(found, "drawn", "skipped", "to_check", "left_over") == [50, 0, 50, 50]


def test_scattered_gaps_count_as_skipped_in_every_round(check, table, sheet):
    gaps = np.flatnonzero(np.random.default_rng(0).random(99) < 0.5)
    found = check(table, blank(sheet, gaps))
    assert state(found, "drawn", "skipped") == [100 - len(gaps), len(gaps)]
    assert found.draw.to_do.tolist() == sheet["row"][gaps].tolist()
    assert check(table, found.sheet).counts == found.counts
    assert check(table, sheet.drop(gaps)).counts["skipped"] == len(gaps)


def test_cannot_tell_counts_as_the_worst_case_and_is_not_asked_again(check, table, sheet):
    sheet.loc[[3, 4, 5, 99], "verdict"] = ["Can’t tell", "?", "n/a", "can't tell"]
    sheet.loc[6, "verdict"] = "  "
    found = check(table, sheet)
    assert state(found, "drawn", "skipped", "left_over") == [95, 5, 1]
    assert check(table, found.sheet).counts["skipped"] == 5


def test_a_dispute_goes_back_on_the_sheet_and_a_later_verdict_settles_it(check, table, sheet):
    other = sheet[:10].copy()
    other.loc[:1, "verdict"] = other["verdict"].map({"no": "yes", "yes": "no"})
    found = check(table, [sheet, other])
    assert state(found, "drawn", "skipped", "checked_twice", "disputed") == [98, 2, 10, 2]
    assert set(found.sheet["row"][:2]) == set(sheet["row"][:2])
    assert found.sheet["earlier verdicts"].count() == 2
    settled = check(table, [sheet, other, found.filled])
    assert state(settled, "drawn", "disputed") == [200, 0]
    assert check(table, [sheet, check(table, sheet).filled]).counts["checked_twice"] == 0


def test_rows_that_were_added_by_hand_are_verified_but_not_drawn(check, table, sheet):
    own = table[~table["key"].isin(sheet["key"])].head(30).rename(columns={"truth": "verdict"})
    by_id, by_number = own[["key", "verdict"]][:15], own[["verdict"]].assign(row=own.index + 2)[15:]
    found = check(table, pd.concat([blank(sheet, range(50, 100)), by_id, by_number]))
    assert state(found, "verified", "drawn", "skipped") == [80, 50, 0]
    assert state(check(table, found.sheet), "verified", "drawn", "skipped") == [80, 50, 0]


def test_the_verdicts_of_another_draw_are_kept(check, table, sheet):
    other = check(table, seed=1).filled[:20]
    found = check(table, [other, sheet])
    assert found.draw.sample.tolist() == sheet["row"].tolist()
    assert found.counts["verified"] == len({*sheet["row"], *other["row"]})


def test_notes_stay_with_their_rows(check, table, sheet):
    found = check(table[::-1], sheet.assign(note=["ask Ann", *[None] * 99]))
    assert found.sheet.dropna(subset="note")["key"].tolist() == [sheet["key"][0]]


def test_sheets_double_the_sample_until_the_table_ends(check, table):
    found, sizes = check(table), []
    while len(found.draw.to_do):
        sizes.append(len(found.draw.to_do))
        found = check(table, found.filled)
    assert (sizes, found.counts["round"]) == ([100, 100, 200], 3)
    assert check(table, check(table).filled, budget=30).counts["to_check"] == 30


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s.replace({"verdict": {"yes": "yse"}}), '"yse" in row .* Did you mean "yes"'),
        (lambda s: s.assign(verdict="not sure"), "can't tell.*new_classes"),
        (lambda s: s.assign(answer=s["verdict"], verdict=None), 'column "answer" holds classes'),
        (lambda s: s.rename(columns={"verdict": "label"}), 'column "label" holds classes'),
        (lambda s: s.drop(columns="verdict"), 'no column "verdict"'),
        (lambda s: s.assign(**{"check code": "v3-x"}), "later version"),
        (lambda s: s.assign(**{"check code": sorted(s["check code"])}), "sort all columns"),
        (lambda s: s[["row", "verdict"]][50:], "nothing shows which rows"),
    ],
)
def test_a_sheet_that_is_unclear_is_refused(check, table, sheet, change, message):
    with pytest.raises(ValueError, match=message):
        check(table, change(sheet))


def test_the_workbook_keeps_text_as_text_and_comes_back_whole(check, table):
    texts = ["=HYPERLINK(1)", "@a", "007", "bell\x07", "#N/A", "x" * 40_000, "a\ufffe\uffffb"]
    classes = ["=1+1", "<b>"]
    table = table.head(7).assign(text=texts).rename(columns={"text": "Verdict"})
    table = table.replace(["no", "yes"], classes).drop(columns="key")
    content = sheet_bytes(
        check(table, classes=classes).filled, classes, "Which class?", ["Do it."], False
    )
    book = openpyxl.load_workbook(BytesIO(content))
    cells = [*book.active["B"], *book.active["C"], *book["instructions"]["A"]]
    assert {cell.data_type for cell in cells} == {"s"}
    assert {"=HYPERLINK(1)", "007", "bell_x0007_", "a_xFFFE__xFFFF_b"} < {c.value for c in cells}
    (menu,) = book.active.data_validations.dataValidation
    assert (menu.sqref, menu.prompt) == ("B2:B8", "Which class?")
    choices = book["instructions"][menu.formula1.partition("!")[2].replace("$", "")]
    assert [cell.value for (cell,) in choices] == [*classes, "can't tell"]
    book.save("back.xlsx")
    found = check(table, "back.xlsx", classes=classes)
    assert found.verdicts.classes.tolist() == table["truth"].tolist()
