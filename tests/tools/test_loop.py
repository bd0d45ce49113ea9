"""The report's sheet goes out and comes back, and its verdicts measure, teach and mend."""

import json
import shlex
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

from lpc_helpers import LabelReport, load_model
from lpc_helpers.run.cli import main

CLASSES = np.array(["no", "yes"], object)
FIGURES = ("wrong_labels", "wrong_label_share", "still_wrong_labels", "rare_class", "noise")


def simulate(n=300, seed=0):
    """The labeller also heeds a column that does not matter, so the mistakes follow a pattern."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n, 2)).round(4), columns=["a", "b"])
    truth = pd.Series(CLASSES[1 * (table["a"] > 0)])
    return table.assign(status=CLASSES[1 * (table["a"] + table["b"] > 0)]), truth


TABLE, TRUTH = simulate()
IS_WRONG = TABLE["status"] != TRUTH


def run(checked=None, table=TABLE, **parameters):
    return LabelReport(table, "status", checked=checked, n_jobs=1, **parameters)


def covers(interval, value):
    return interval["lower"] <= value <= interval["upper"]


@pytest.fixture(scope="module")
def first():
    return run(budget=100)


@pytest.fixture(scope="module")
def second(first):
    return run(first.to_check.assign(verdict=TRUTH))


@pytest.fixture
def sheet(first):
    return first.to_check.assign(verdict=TRUTH)


def assert_nothing_is_claimed(report, page):
    summary = report.summary
    assert [summary[name] for name in FIGURES] == [None] * len(FIGURES)
    assert set(summary["clean_error"].values()) == {None}
    assert "not known until" in page and "agreement with the recorded labels" in page
    assert summary["mended"]["changed"] == 0


def test_the_first_report_claims_nothing_and_changes_nothing(first, short_page):
    assert_nothing_is_claimed(first, short_page(first))
    pd.testing.assert_frame_equal(first.mended[list(TABLE)], TABLE)
    assert list(first.to_check) == ["row", "verdict", "a", "b", "check code"]
    held = first.predictions.query("held_out")
    agrees = held["predicted"] == TABLE["status"][held.index]
    assert (len(held), first.summary["agreement"]["share"]) == (90, agrees.mean())


def test_verdicts_on_the_top_suspects_mend_their_own_rows_and_give_no_figure(first, short_page):
    listed = first.suspects.assign(Verdict=TRUTH[first.suspects.index[:30]])
    moved = pd.concat([simulate(5, seed=1)[0].set_axis(range(300, 305)), TABLE])
    report = run(listed, moved)
    assert_nothing_is_claimed(report, short_page(report))
    verified = report.mended.query("mend == 'verified'")["status"]
    assert verified.to_dict() == TRUTH[listed.index[:30]].to_dict()
    assert set(report.suspects.index[-30:]) == set(verified.index)
    assert list(report.to_check) == list(first.to_check)


def test_the_second_report_answers_four_questions_rightly(first, second, short_page, codes):
    summary, (fresh, truth) = second.summary, simulate(5_000, seed=1)
    before, after = ((each.model.predict(fresh) != truth).mean() for each in (first, second))
    assert after < before - 0.05
    assert covers(summary["clean_error"], after)
    assert covers(summary["wrong_labels"], IS_WRONG.sum())
    assert covers(summary["still_wrong_labels"], (second.mended["status"] != TRUTH).sum())
    assert summary["still_wrong_labels"]["upper"] < summary["wrong_labels"]["lower"]
    assert codes(second, "finding")[1:] == [
        "wrong_labels",
        "still_wrong",
        "model_error",
        "next_round",
    ]
    assert "Is another round worth it?" in short_page(second)
    assert second.model.error["upper"] == summary["clean_error"]["upper"]


def test_mending_beats_overwriting_and_marks_each_change(second):
    unchecked = second.mended.query("mend != 'verified'")
    assert (unchecked["status"] != TRUTH[unchecked.index]).sum() < IS_WRONG[
        unchecked.index
    ].sum() / 2
    assert (unchecked["status"] != unchecked["original_label"]).equals(
        unchecked["mend"] == "changed"
    )


def test_held_out_verdicts_move_neither_the_split_nor_the_model(first, second, sheet):
    is_held = first.predictions["held_out"][sheet.index]
    sheet.loc[is_held, "verdict"] = sheet["verdict"].map({"no": "yes", "yes": "no"})
    spoilt = run(sheet)
    pd.testing.assert_frame_equal(spoilt.predictions, second.predictions)
    assert spoilt.summary["clean_error"]["lower"] > 0.5


def test_sorting_the_table_changes_no_result(second, sheet):
    report = run(sheet, TABLE.sort_values("b"))
    for field in ("wrong_labels", "still_wrong_labels", "clean_error", "mended", "checks"):
        assert report.summary[field] == second.summary[field]


def test_passing_over_wrong_rows_gives_an_interval_and_no_best_guess(sheet, codes):
    report = run(sheet.assign(verdict=sheet["verdict"].mask(IS_WRONG[sheet.index])))
    assert report.summary["wrong_label_share"]["estimate"] is None
    assert covers(report.summary["wrong_label_share"], IS_WRONG.mean())
    assert codes(report) == ["rows_skipped"]


def test_rounds_narrow_the_intervals_until_the_table_is_exact(second, short_page):
    third = run(second.to_check.assign(verdict=TRUTH))
    before, after = (each.summary["wrong_labels"] for each in (second, third))
    assert after["upper"] - after["lower"] < 0.7 * (before["upper"] - before["lower"])
    last = run(third.to_check.assign(verdict=TRUTH))
    assert set(last.summary["wrong_labels"].values()) == {IS_WRONG.sum()}
    assert set(last.summary["still_wrong_labels"].values()) == {0}
    assert last.mended["status"].tolist() == TRUTH.tolist()
    assert last.summary["next_command"] is None and "Every row was checked" in short_page(last)


def test_suspects_come_back_after_a_column_was_added(sheet):
    table = TABLE.assign(region=np.arange(300) % 3)
    report = run(sheet, table)
    suspects = report.suspects.assign(verdict=TRUTH[report.suspects.index[:10]])
    assert run([report.to_check, suspects], table).summary["checks"]["verified"] == 110


def test_a_sheet_extends_a_trusted_sample():
    table = TABLE.assign(gold=TRUTH.sample(60, random_state=0))
    before = run(table=table, trusted="gold", budget=80)
    assert table["gold"][before.to_check.index].isna().tolist() == [True] * 80
    after = run(before.to_check.assign(verdict=TRUTH), table, trusted="gold")
    assert [each.summary["checks"]["drawn"] for each in (before, after)] == [60, 140]


@pytest.mark.parametrize(("count", "parameters"), [(100, {}), (1, {"flip_rate": 0.2})])
def test_a_verdict_may_name_a_class_that_the_user_declares(sheet, count, parameters, short_page):
    sheet.iloc[:6, 1] = "maybe"
    report = run(sheet.head(count), new_classes="Maybe", **parameters)
    assert report.summary["data"]["classes"] == ["Maybe", "no", "yes"]
    assert (report.mended["status"][sheet.index[: min(count, 6)]] == "Maybe").all()
    short_page(report)


def test_mended_csv_keeps_each_cell_as_typed_and_reads_as_the_table_again():
    table = TABLE.assign(
        a=TABLE["a"].map("{:.5f}".format),
        status=TABLE["status"].mask(TABLE.index % 9 == 0, TABLE["status"].str.upper()),
        row=[f"{row:05d}" for row in TABLE.index],
        mend=["=1+1", 'é, "so"\non', *["NA"] * 298],
    )
    table.to_csv("t.csv", index=False)
    run(table="t.csv", ignore="mend", flip_rate=0.4).write("one")
    mended = pd.read_csv("one/mended.csv", dtype=str, keep_default_na=False)
    assert list(mended) == ["row (added)", *table, "mend (added)", "original_label", "p_wrong"]
    expected = table.astype(str).replace("=1+1", "'=1+1")
    assert mended[list(table)].to_numpy().tolist() == expected.to_numpy().tolist()

    again = run(table="one/mended.csv", ignore="mend", flip_rate=0.4)
    assert list(again.summary["data"]["columns"]) == list(table)
    assert again.mended["mend"][0] == "=1+1"
    again.write("two")
    assert Path("two/mended.csv").read_bytes() == Path("one/mended.csv").read_bytes()


def test_labels_that_were_mended_are_not_taken_for_a_clean_sample(second, sheet, codes):
    table = TABLE.assign(status=sheet["verdict"].combine_first(TABLE["status"]))
    report = run(sheet, table)
    assert covers(report.summary["still_wrong_labels"], (report.mended["status"] != TRUTH).sum())
    assert "relabelled_after_draw" in codes(report)
    assert report.summary["clean_error"]["estimate"] is None


def test_a_dataframe_keeps_its_index_and_its_classes():
    table = TABLE.assign(status=1 * (TABLE["status"] == "yes")).rename(index="r{}".format)
    truth = (1 * (TRUTH == "yes")).set_axis(table.index)
    report = run(run(table=table, budget=100).to_check.assign(verdict=truth), table)
    assert report.mended["status"].dtype == int and (report.mended["status"] == truth).mean() > 0.9
    assert report.suspects["label"].equals(table["status"][report.suspects.index])
    report.model.save("model.lpc")
    assert (load_model("model.lpc").predict(table) == report.predictions["predicted"]).all()
    assert report.summary["next_command"].startswith("LabelReport(data=data, label='status'")


def test_the_command_that_is_shown_runs_as_it_stands(capsys):
    table = TABLE.rename(columns={"status": "my label"}).assign(**{"x, y": 1})
    table[:250].to_csv("my table.csv", index=False)
    start = ["your_data", "-p", "data", "my table.csv", "-p", "label", "my label"]
    assert main([*start, "-p", "ignore", '"x, y"', "-p", "budget", "80", "--out", "r1"]) == 0
    command = capsys.readouterr().out.splitlines()[-1].strip()
    assert command == json.loads(Path("r1/summary.json").read_text())["next_command"]
    sheet = pd.read_excel("r1/to_check.xlsx")
    sheet.assign(verdict=TRUTH[sheet["row"] - 2].to_numpy()).to_excel("r1/to_check.xlsx")
    table.sort_values("a").to_csv("my table.csv", index=False)
    assert main(shlex.split(command)[1:]) == 0
    summary = json.loads(Path("r2/summary.json").read_text())
    assert summary["checks"]["drawn"] == 80 and covers(summary["wrong_labels"], IS_WRONG.sum())

    notebook, scope = nbformat.read("r2/report.ipynb", as_version=4), {}
    nbformat.validate(notebook)
    exec("\n".join(cell.source for cell in notebook.cells[:-1]), scope)
    assert eval(notebook.cells[-1].source, scope).summary["findings"] == summary["findings"]


def test_a_budget_of_0_draws_no_sheet_and_a_users_file_is_never_replaced(capsys):
    TABLE[:60].to_csv("t.csv", index=False)
    command = "your_data -p label status --out out --overwrite"
    assert main(f"{command} -p data t.csv -p budget 0".split()) == 0
    assert not Path("out/to_check.xlsx").exists()
    assert capsys.readouterr().out.endswith("-p data t.csv -p label status --out out-2\n")
    Path("out/mended.csv").write_bytes(before := Path("t.csv").read_bytes())
    assert main(f"{command} -p data out/mended.csv".split()) == 2
    assert "has been edited" in capsys.readouterr().err
    assert Path("out/mended.csv").read_bytes() == before
