"""The evaluation of guesses, against the simulated truth."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lpc_helpers import Evaluation
from lpc_helpers.run.cli import main


def simulate(n=400, classes=("refused", "answered"), share=0.5, seed=3):
    """A judge that is wrong 5% of the time, a rule 35%, and the truth."""
    rng, names = np.random.default_rng(seed), np.array(classes, object)
    true = (rng.random(n) >= share).astype(int)
    table = pd.DataFrame({"reply": [f"reply {i}" for i in range(n)]})
    for name, rate in {"judge": 0.05, "rule": 0.35}.items():
        table[name] = names[true ^ (rng.random(n) < rate)]
    return table, pd.Series(names[true], table.index)


TABLE, TRUTH = simulate()


def run(table=TABLE, guesses="judge,rule", **parameters):
    return Evaluation(table, guesses, **parameters)


def covers(interval, value):
    return interval["lower"] <= value <= interval["upper"]


@pytest.fixture
def sheet():
    return run(budget=60).to_check.assign(verdict=TRUTH)


def test_the_first_page_claims_nothing_and_its_sheet_hides_the_guesses(short_page):
    found = run()
    assert list(found.to_check) == ["row", "verdict", "reply", "check code"]
    assert len(found.to_check) == 300
    assert set(found.summary["errors"]["judge"].values()) == {None}
    assert found.summary["precision"] == {} and "not known until" in short_page(found)


def test_the_command_goes_round_the_loop(capsys):
    TABLE.to_csv("t.csv", index=False)
    command = "evaluate -p data t.csv -p guesses rule,judge -p budget 100 --out first"
    assert main(command.split()) == 0
    sheet = pd.read_excel("first/to_check.xlsx")
    sheet.assign(verdict=TRUTH[sheet["row"] - 2].to_numpy()).to_excel("first/to_check.xlsx")
    TABLE.sort_values("rule").to_csv("t.csv", index=False)
    assert main(capsys.readouterr().out.splitlines()[-1].split()[1:]) == 0
    summary = json.loads(Path("first-2/summary.json").read_text())
    for name, error in summary["errors"].items():
        assert covers(error, (TABLE[name] != TRUTH).mean()) and error["upper"] < 0.5
    (gap,) = summary["differences"]
    points = f"{int(100 * gap['lower'])} to {int(100 * gap['upper']) + 1} points"
    assert f'"judge" beats "rule", by {points}' in summary["findings"][1]


def test_rounds_add_up_to_the_whole_table(sheet, short_page):
    second = run(checked=sheet, budget=400)
    last = run(checked=second.to_check.assign(verdict=TRUTH))
    assert set(last.summary["errors"]["rule"].values()) == {(TABLE["rule"] != TRUTH).mean()}
    assert "Is another round" in short_page(second) and "No row is left" in short_page(last)


def test_skipped_rows_widen_the_intervals_and_take_the_estimate_away(sheet):
    is_hard = (TABLE["rule"] != TRUTH)[sheet.index]
    error = run(checked=sheet.assign(verdict=TRUTH[sheet.index[~is_hard]])).summary["errors"][
        "rule"
    ]
    assert error["estimate"] is None and covers(error, (TABLE["rule"] != TRUTH).mean())


def test_a_later_guess_can_use_the_same_verdicts_but_a_corrected_one_cannot(sheet, codes):
    found = run(TABLE.assign(oracle=TRUTH), "oracle,rule,judge", checked=sheet)
    assert (found.summary["errors"]["oracle"]["lower"], codes(found)) == (
        0,
        ["guess_added_after_draw"],
    )
    corrected = TABLE.assign(rule=sheet["verdict"].combine_first(TABLE["rule"]))
    found = run(corrected, checked=sheet)
    assert covers(found.summary["errors"]["rule"], (corrected["rule"] != TRUTH).mean())
    assert codes(found) == ["relabelled_after_draw"]
    with pytest.raises(ValueError, match='"fixed" seems to have been made from the verdicts'):
        run(TABLE.assign(fixed=corrected["rule"]), "judge,rule,fixed", checked=sheet)


@pytest.mark.parametrize(
    "withdraw",
    [
        lambda table, rows: table.drop(rows),
        lambda table, rows: table.assign(rule=table["rule"].drop(rows)),
        lambda table, rows: table.assign(
            reply=table["reply"].mask(table.index.isin(rows), "fixed")
        ),
    ],
)
def test_removing_the_rows_that_were_found_wrong_flatters_no_round(sheet, withdraw, codes):
    table = withdraw(TABLE, sheet.index[sheet["verdict"] != TABLE["rule"][sheet.index]])
    wrong = (table["rule"] != TRUTH[table.index])[table["rule"].notna()].mean()
    for _ in range(2):
        found = run(table, "rule", ignore="judge", checked=sheet)
        assert covers(found.summary["errors"]["rule"], wrong) and "rows_withdrawn" in codes(found)
        assert found.summary["errors"]["rule"]["estimate"] is None
        sheet = found.to_check.assign(verdict=TRUTH)


def test_a_missing_earlier_sheet_is_asked_for(sheet, codes):
    newer = run(checked=sheet).to_check.assign(verdict=TRUTH)[:60]
    assert codes(run(checked=newer)) == ["sheet_missing"]
    assert codes(run(checked=[sheet, newer])) == []


def test_a_trusted_sample_needs_no_sheet_and_a_sheet_extends_it():
    table = TABLE.assign(gold=TRUTH.sample(100, random_state=0))
    before = run(table, trusted="gold")
    after = run(table, trusted="gold", checked=before.to_check.assign(verdict=TRUTH))
    assert [each.summary["checks"]["drawn"] for each in (before, after)] == [100, 400]
    assert before.summary["errors"]["rule"]["lower"] > 0.15


def test_with_every_row_trusted_the_figures_are_exact(short_page):
    found = run(TABLE.assign(gold=TRUTH)[:40], trusted="gold")
    found.write("out")
    wrong = (TABLE["rule"] != TRUTH)[:40].mean()
    assert list(found.summary["errors"]["rule"].values()) == pytest.approx([wrong] * 3)
    assert "No row is left" in short_page(found) and not Path("out/to_check.xlsx").exists()


def test_true_and_1_are_one_class():
    gold = (1 * (TRUTH == "refused")).sample(200, random_state=0)
    table = TABLE.assign(judge=TABLE["judge"] == "refused", rule=1 * (TABLE["rule"] == "refused"))
    errors = run(table.assign(gold=gold), trusted="gold").summary["errors"]
    assert all(covers(errors[name], (TABLE[name] != TRUTH).mean()) for name in errors)


def test_trusted_rows_that_were_picked_count_only_as_themselves(codes):
    table = TABLE.assign(gold=TRUTH[TABLE["judge"] != TABLE["rule"]])
    first = run(table, trusted="gold", budget=100)
    assert codes(first) == ["trusted_not_random"]
    assert first.summary["errors"]["rule"]["upper"] is None
    sheet = first.to_check.assign(verdict=TRUTH[first.to_check.index[:30]])
    summary = run(table, trusted="gold", checked=sheet).summary
    assert summary["checks"]["skipped"] == 0
    assert covers(summary["errors"]["rule"], (TABLE["rule"] != TRUTH).mean())


def test_the_first_rows_are_a_sample_only_if_the_table_is_shuffled(codes):
    table = TABLE.assign(gold=TRUTH.head(50))
    assert codes(run(table, trusted="gold")) == ["trusted_bunched"]
    by_month = table.assign(month=np.repeat(["May", "June"], 200))
    assert codes(run(by_month, trusted="gold")) == ["trusted_not_random"]


def test_an_aim_travels_with_the_sheet():
    table, truth = simulate(2_000, share=0.03)
    sheet = run(table, "judge", aim="REFUSED", budget=150).to_check.assign(verdict=truth)
    summary = run(table, "judge", checked=sheet).summary
    assert (sheet["verdict"] == "refused").mean() > 0.09
    assert (summary["checks"]["drawn"], summary["checks"]["skipped"]) == (150, 0)
    assert covers(summary["share"]["refused"], (truth == "refused").mean())
    grown = pd.concat([table, table[:1].assign(reply="new", judge="blocked")], ignore_index=True)
    assert run(grown, "judge", checked=sheet).summary["rare_class"] == "refused"
    with pytest.raises(ValueError, match="another aim"):
        run(table, "judge", checked=sheet, aim="answered")


def test_users_text_stays_text_and_gaps_in_a_guess_are_named(short_page):
    table, truth = simulate(60, classes=("=1+1", "<b>$x$"))
    table = table.assign(rule=table["rule"][:40], judge=table["judge"][:50])
    table, guesses = table.rename(columns={"rule": "<i>$\\x$"}), "judge,<i>$\\x$"
    found = run(table, guesses, checked=run(table, guesses).to_check.assign(verdict=truth))
    assert "the 40 rows that it answers" in short_page(found)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda t: t.assign(other=t["rule"]), "sheet_shows_classes"),
        (lambda t: t.assign(rule=t["rule"].mask(t.index < 9, "None")), "gap_read_as_class"),
    ],
)
def test_doubtful_columns_are_named(change, code, codes):
    assert codes(run(change(TABLE))) == [code]


@pytest.mark.parametrize(
    ("change", "parameters", "message"),
    [
        (lambda t: t, {"guesses": ""}, "Set guesses"),
        (lambda t: t, {"guesses": "jugde"}, 'Did you mean "judge"'),
        (lambda t: t, {"guesses": "reply"}, "400 classes"),
        (lambda t: t.assign(rule=t.index / 999), {}, "looks continuous"),
        (lambda t: t.assign(rule=""), {}, "is empty"),
        (lambda t: t.assign(rule=t.index % 2), {}, "shares no class"),
        (lambda t: t.assign(gold=t.index % 2), {"trusted": "gold"}, "is no class"),
        (lambda t: run(t).to_check, {}, "Give it as checked"),
        (lambda t: t, {"aim": "spam"}, 'aim is "spam"'),
        (lambda t: t, {"trusted": "judge"}, "both guesses and trusted"),
        (lambda t: t, {"budget": 0.5}, "whole number"),
        (lambda t: t, {"checked": "nowhere.xlsx"}, "does not exist"),
    ],
)
def test_bad_inputs_are_refused_by_cause(change, parameters, message):
    with pytest.raises(ValueError, match=message):
        run(change(TABLE), **parameters)
