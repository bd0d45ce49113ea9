"""A verdict is never lost, and never lands on another row."""

import numpy as np
import pandas as pd
import pytest

from lpc_helpers.checks.keys import cell_keys, random_numbers, row_digests


def are_right(found):
    return found.verdicts.classes.eq(found.cells["truth"][found.verdicts.classes.index]).all()


def correct_others(table, sheet):
    is_drawn = table["text"].isin(sheet["text"])
    return table.assign(label=table["label"].where(is_drawn, table["truth"]))


CHANGES = {
    "sorted": lambda table, _, __: table.sort_values("amount"),
    "appended": lambda table, more, _: pd.concat([table, more]),
    "inserted above": lambda table, more, _: pd.concat([more, table]),
    "appended and sorted": lambda table, more, _: pd.concat([table, more]).sort_values("amount"),
    "others deleted": lambda t, _, sheet: t[t["text"].isin(sheet["text"]) | (t.index % 2 == 0)],
    "others corrected": lambda table, _, sheet: correct_others(table, sheet),
    "column added": lambda table, _, __: table.assign(region="north"),
    "columns reversed": lambda table, _, __: table.iloc[:, ::-1].rename(columns={"text": "Text"}),
}


@pytest.mark.parametrize("hide", [(), ("key",)])
@pytest.mark.parametrize("change", CHANGES)
def test_every_verdict_follows_its_row_through_two_more_rounds(check, make_table, change, hide):
    table = make_table()
    sheet = check(table, hide=hide).filled
    changed = CHANGES[change](table, make_table(20, seed=1), sheet)
    second = check(changed, sheet, hide=hide)
    assert (second.counts["drawn"], second.counts["set_aside"]) == (100, 0)
    assert are_right(second)
    third = check(changed.iloc[::-1], second.filled, hide=hide)
    assert [third.counts[key] for key in ("drawn", "skipped", "round")] == [200, 0, 2]
    assert are_right(third)


def test_sorting_changes_no_draw_and_new_rows_enter_it_in_their_share(check, make_table):
    table, more = make_table(2000), make_table(1000, seed=1)
    first = check(table, budget=400)
    assert check(table.iloc[::-1], budget=400).sheet["key"].tolist() == first.sheet["key"].tolist()
    second = check(pd.concat([table, more]), first.filled)
    is_new = second.draw.sample > 2001
    assert is_new.mean() == pytest.approx(1 / 3, abs=0.05)
    assert second.counts["skipped"] == is_new.sum()
    assert second.draw.to_do[: is_new.sum()].equals(second.draw.sample[is_new])


@pytest.mark.parametrize("hide", [(), ("key",)])
def test_a_verdict_on_a_changed_row_is_set_aside_and_asked_again(check, make_table, hide):
    table = make_table()
    sheet = check(table, hide=hide).filled
    row, edited = sheet["row"][5], table.copy()
    edited.loc[row - 2, "text"] = "something else"
    second = check(edited, sheet, hide=hide)
    assert (second.counts["verified"], second.counts["set_aside"]) == (99, 1)
    assert second.sheet.iloc[0][["row", "text"]].tolist() == [row, "something else"]
    assert row in check(edited, second.filled, hide=hide).verdicts.classes

    restored = check(table, [second.sheet, second.verdicts.set_aside], hide=hide)
    assert (restored.counts["drawn"], restored.counts["set_aside"]) == (100, 0)


def test_a_deleted_rows_verdict_goes_to_no_other(check, make_table):
    table = make_table()
    sheet = check(table).filled
    second = check(table.drop(sheet["row"][:7] - 2), sheet)
    assert [second.counts[key] for key in ("drawn", "set_aside", "withdrawn")] == [93, 7, 0]
    assert are_right(second) and second.verdicts.edited.empty


@pytest.mark.parametrize("seed", range(3))
def test_rows_that_look_equal_keep_their_own_verdicts(check, make_table, seed):
    table = make_table(seed=seed).assign(text=np.arange(400) % 7)[["text", "label", "truth"]]
    sheet = check(table).filled
    for changed in (table.sample(frac=1, random_state=seed), table.assign(region="north")):
        second = check(changed, sheet)
        assert (second.counts["drawn"], second.counts["skipped"]) == (100, 0)
        assert are_right(second) and second.verdicts.relabelled.empty


def test_equal_rows_of_different_classes_get_no_verdict_once_they_have_moved(check, make_table):
    table = make_table().assign(text=np.arange(400) % 7)[["text", "label", "truth"]]
    sheet, table = check(table).filled, table.assign(truth="")
    sheet["check code"] = check(table).sheet["check code"].to_numpy()
    assert check(table, sheet).counts["drawn"] == 100
    with pytest.raises(ValueError, match="rows that look equal were moved"):
        check(table[1:], sheet)


def test_rows_that_differ_by_seconds_keep_their_own_verdicts(check, make_table):
    table = make_table()[["label", "truth"]]
    table["when"] = pd.date_range("2024-01-01", periods=400, freq="5s")
    first = check(table.assign(truth=""))
    sheet = first.sheet.assign(verdict=table["truth"][first.sheet["row"] - 2].to_numpy())
    verdicts = check(table.assign(truth="")[::-1], sheet).verdicts.classes
    assert verdicts.tolist() == table["truth"][401 - verdicts.index].tolist()
    assert len(verdicts) == 100


def test_correcting_only_unchecked_labels_is_noticed_and_sorting_is_not(check, make_table):
    table = make_table()
    sheet = check(table).filled
    assert check(correct_others(table, sheet), sheet).verdicts.is_rewritten
    assert not check(table[::-1], sheet, seed=5).verdicts.is_rewritten


def test_a_column_that_is_hidden_later_stays_empty_and_loses_no_verdict(check, make_table):
    table = make_table()
    second = check(table, check(table).filled, hide=["amount"])
    assert second.sheet["amount"].isna().all()
    assert check(table, second.filled, hide=["amount"]).counts["drawn"] == 200


def test_labels_that_were_corrected_from_the_sheet_are_no_sample(check, make_table):
    table = make_table()
    sheet = check(table).filled
    corrected = table.copy()
    corrected.loc[sheet["row"] - 2, "label"] = sheet["verdict"].to_numpy()
    second = check(corrected, sheet)
    assert (second.verdicts.relabelled - 2).sort_values().tolist() == (
        table.index[table["label"] != corrected["label"]].tolist()
    )
    assert len(check(corrected, second.filled).verdicts.relabelled) == second.counts["relabelled"]
    assert check(corrected).sheet["row"].isin(sheet["row"]).mean() < 0.5


def test_a_sheet_of_other_data_is_refused(check, make_table):
    with pytest.raises(ValueError, match="made from other data"):
        check(make_table(seed=1), check(make_table()).filled)


@pytest.mark.parametrize(
    "spellings",
    [
        [0.8, "0.80", "0,8", "80%", np.float32(0.8), float(np.float32(0.8))],
        [7, 7.0, "007", "7.0", "+7"],
        ["=A b", "'=a  B "],
        [True, "TRUE", "true"],
        [None, "", "NA", np.nan],
        [pd.Timestamp("2024-09-21 02:00:30"), "21/09/2024 02:00", "2024-09-21T02:00:30"],
    ],
)
def test_a_spreadsheets_respelling_is_no_change(spellings):
    keys = cell_keys(pd.Series([*spellings, "0.81", 70, "=A c", "2024-09-22 02:00"], dtype=object))
    assert keys[: len(spellings)].nunique() == 1
    assert keys.nunique() == 5


def test_the_digests_of_saved_sheets_never_change():
    """By hand: printf '\\n0.8\\nhello there' | sha256sum, and printf 'salt key' | sha256sum."""
    cells = pd.DataFrame({"Text": ["Hello  there"], "amount": ["0,80"]})
    assert row_digests(cells, 12).tolist() == ["5517a1037600"]
    assert random_numbers(pd.Series(["key"]), "salt")[0] == pytest.approx(0xFEB2FE0C / 16**8)
