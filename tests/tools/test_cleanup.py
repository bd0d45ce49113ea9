"""The report with max_wrong, and predict's rows for review."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lpc_helpers import LabelReport, load_model
from lpc_helpers.run.cli import main
from lpc_helpers.tools import Labelling


def simulate(n, seed, start=0):
    """The labeller draws the line elsewhere. Near the true line, the class is a toss-up."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"key": range(start, start + n), "size": rng.random(n).round(5)})
    truth = np.where(table["size"] + rng.normal(0, 0.15, n) > 0.5, "large", "small")
    table = table.assign(kind=np.where(table["size"] > 0.7, "large", "small"), truth=truth)
    return table.set_axis(table["key"].tolist())


TABLE = simulate(500, 0)


def run(checked=None, table=TABLE, **parameters):
    parameters = {"id": "key", "max_wrong": 0.05, "n_jobs": 1} | parameters
    return LabelReport(table.drop(columns="truth"), "kind", checked=checked, **parameters)


def filled(report, table=TABLE):
    return report.to_check.assign(verdict=table["truth"])


def rounds_from(report, table=TABLE, **parameters):
    reports = [report]
    while len(reports[-1].to_check) and len(reports) < 12:
        reports.append(run(filled(reports[-1], table), table, **parameters))
    return reports


def asked(report):
    return set(report.to_check.index[report.to_check["verdict"].isna()])


@pytest.fixture(scope="module")
def reports():
    return rounds_from(run())


@pytest.fixture(scope="module")
def tested(reports):
    """The report that hands out the test. From there on, the codes end in its numbers."""
    return next(r for r in reports if not r.to_check["check code"].iloc[0].endswith("-0"))


def test_each_page_shows_progress_and_the_last_makes_the_claim(reports, codes, short_page):
    *earlier, last = reports
    assert 3 <= len(earlier) <= 7
    for report in earlier:
        assert "cannot be promised yet" in short_page(report)
        assert "promise" not in codes(report, "finding") and not codes(report)
        is_passed = report.summary["cleanup"]["passed"] > 0
        assert is_passed or report.summary["mended"]["changed"] == 0
    done = last.summary["cleanup"]
    assert "With 95% confidence, at most 5% of the 500 labelled rows" in short_page(last)
    assert done["verified"] + done["passed"] == 500 and done["passed"] > 150
    assert last.summary["mended"]["changed"] > 0 and last.summary["next_command"] is None
    is_verified = last.mended["mend"] == "verified"
    assert last.mended["kind"][is_verified].equals(TABLE["truth"][is_verified])


def test_the_printed_commands_lead_to_the_same_table_and_the_last_writes_no_sheet(reports):
    TABLE.drop(columns="truth").to_csv("t.csv", index=False)
    command = "lpc-run your_data -p data t.csv -p label kind -p id key -p max_wrong 0.05 --out r1"
    while command:
        assert main((words := shlex.split(command))[1:]) == 0
        folder = Path(words[words.index("--out") + 1])
        if command := json.loads((folder / "summary.json").read_text())["next_command"]:
            sheet = pd.read_excel(folder / "to_check.xlsx")
            sheet["verdict"] = sheet["key"].map(TABLE["truth"])
            sheet.to_excel(folder / "to_check.xlsx", index=False)
    assert not (folder / "to_check.xlsx").exists()
    assert pd.read_csv(folder / "mended.csv")["kind"].tolist() == list(reports[-1].mended["kind"])


def test_sorting_the_table_changes_nothing(reports):
    again = run(filled(reports[-2]), TABLE.sample(frac=1, random_state=0))
    assert again.to_check.empty
    assert again.mended["kind"].sort_index().equals(reports[-1].mended["kind"])


def test_a_test_that_is_half_done_passes_nothing_and_asks_for_the_rest(tested):
    rest = sorted(asked(tested))[::2]
    report = run(filled(tested).drop(rest))
    assert asked(report) == set(rest) and report.summary["cleanup"]["passed"] == 0


def test_the_tests_verdicts_do_not_teach_the_guesses_that_it_tests(tested):
    """A checker who contradicts every guess must stop the test almost at once."""
    sheet = filled(tested)
    rows = sorted(asked(tested))
    sheet.loc[rows, "verdict"] = np.where(TABLE["size"][rows] > 0.5, "small", "large")
    assert run(sheet).summary["cleanup"]["passed"] < 100


def test_added_rows_are_outside_the_promise_until_they_are_dealt_with(reports, codes):
    new = simulate(150, 1, start=500).assign(truth="other")
    table = pd.concat([TABLE, new])
    later = rounds_from(
        run(filled(reports[-2]), table, new_classes="other"), table, new_classes="other"
    )
    assert "rows_added" in codes(later[0]) and "promise" not in codes(later[0], "finding")
    assert "promise" in codes(later[-1], "finding") and "rows_added" not in codes(later[-1])
    assert (later[-1].mended["kind"][new.index] == "other").mean() > 0.7


@pytest.mark.parametrize("change", ["labels", "deleted", "column", "blank"])
def test_a_table_that_has_seen_the_tests_verdicts_is_tested_again(change, tested, codes):
    sheet, table = filled(tested), TABLE.copy()
    if change in ("labels", "blank"):
        table["kind"] = sheet["verdict"].combine_first(table["kind"])
        sheet = sheet if change == "labels" else tested.to_check
    elif change == "deleted":
        table = table.drop(min(asked(tested)))
    else:
        table["checked"] = sheet["verdict"]
    report = run(sheet, table)
    assert "test_drawn_again" in codes(report) and report.summary["cleanup"]["passed"] == 0
    assert report.summary["cleanup"]["verified"] >= sheet["verdict"].count() - 1 and asked(report)


def test_a_corrected_table_with_the_sheet_before_gets_other_coins(reports, tested):
    table, rows = TABLE.copy(), sorted(asked(tested))
    table.loc[rows, "kind"] = table["truth"]
    again = rounds_from(run(filled(reports[reports.index(tested) - 1]), table), table)
    new_test = next(r for r in again if not r.to_check["check code"].iloc[0].endswith("-0"))
    assert len(asked(new_test) & set(rows)) < len(rows) / 2


def test_a_dispute_is_settled_once_though_every_file_is_given(tested):
    first, second, row = filled(tested), filled(tested), min(asked(tested))
    second.loc[row, "verdict"] = {"large": "small", "small": "large"}[TABLE["truth"][row]]
    disputed = run([first, second])
    assert asked(disputed) == {row}
    assert run([first, second, filled(disputed)]).summary["cleanup"]["passed"] > 0


def test_a_stricter_target_gets_a_new_test(reports):
    stricter = rounds_from(run(filled(reports[-2]), max_wrong=0.03), max_wrong=0.03)
    assert len(stricter) > 1 and stricter[-1].summary["cleanup"]["passed"] > 100


def test_verdicts_without_codes_never_complete_a_test(tested, codes):
    report = run(filled(tested).drop(columns="check code"))
    assert "no_check_codes" in codes(report) and report.summary["cleanup"]["passed"] == 0


def test_too_many_unclear_rows_are_asked_again(reports, codes):
    sheet = filled(reports[0])
    sheet.iloc[:26, 1] = "can't tell"
    report = run(sheet)
    assert "too_many_unclear" in codes(report, "finding")
    assert asked(report) == set(sheet.index[:26])


def test_a_table_with_no_features_is_told_what_a_looser_target_costs(codes, short_page):
    table = TABLE.drop(columns="size")
    reports = rounds_from(run(table=table, max_wrong=0.005), table, max_wrong=0.005)
    assert "nearly_all_rows" in codes(reports[1], "finding")
    assert "With max_wrong 0.01, it would be about" in short_page(reports[1])
    assert "at most 0.5% of the 500" in short_page(reports[-1])


def test_predict_flags_rows_so_that_the_others_meet_the_target(codes, short_page):
    table, new = simulate(1500, 2), simulate(3000, 3)
    first = run(table=table, max_wrong=None, budget=1000)
    with pytest.raises(ValueError, match=r"fill in to_check\.xlsx"):
        Labelling(first.model, new, max_wrong=0.05)
    run(filled(first, table), table, max_wrong=None).write("r2")
    model = load_model("r2")

    result = Labelling(model, new, max_wrong=0.08)
    accepted = result.predictions[~result.predictions["needs_review"]]
    assert 0.4 * len(new) < len(accepted) < len(new)
    assert (accepted["predicted"] != new["truth"][accepted.index]).mean() <= 0.08
    assert "at most 8% of unflagged rows" in short_page(result)
    assert "needs_review" not in Labelling(model, new).predictions

    for changed, max_wrong in [(new, 0.001), (new.assign(size=new["size"] + 50), 0.08)]:
        result = Labelling(model, changed, max_wrong=max_wrong)
        assert result.predictions["needs_review"].all()
        assert "all_need_review" in codes(result, "finding")
