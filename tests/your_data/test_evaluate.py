"""lpc-run evaluate: a sheet goes out, and comes back as people return it."""

import json
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import openpyxl
import pandas as pd
import pytest

from lpc_helpers.run.cli import main
from lpc_helpers.your_data import page
from lpc_helpers.your_data.evaluation import (
    EvaluationSettings,
    evaluate,
    sections,
    write_evaluation,
)

SHEET_1 = Path(__file__).parent / "files" / "to_check_format_1.xlsx"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LPC_RESULTS_DIR", raising=False)


def simulate(n=400, classes=("refused", "answered"), share=0.5, seed=3):
    """A judge that is wrong 5% of the time, a rule 35%, and the truth by row number."""
    rng, names = np.random.default_rng(seed), np.array(classes, object)
    true = (rng.random(n) >= share).astype(int)
    table = pd.DataFrame({"reply": [f"reply {i}" for i in range(n)]}, range(2, n + 2))
    for name, rate in {"judge": 0.05, "rule": 0.35}.items():
        table[name] = names[true ^ (rng.random(n) < rate)]
    return table, pd.Series(names[true], table.index)


def run(table, out, **parameters):
    table.to_csv("t.csv", index=False)
    found = evaluate(EvaluationSettings("t.csv", **{"guesses": "judge,rule"} | parameters, out=out))
    write_evaluation(found)
    return json.loads(Path(out, "summary.json").read_text()) | {"found": found}


def filled(out, truth):
    sheet = pd.read_excel(f"{out}/to_check.xlsx")
    return sheet.assign(verdict=truth[sheet["row"]].to_numpy())


def returned(sheet, table, out="second", **parameters):
    sheet.to_excel("back.xlsx", index=False)
    return run(table, out, checked="back.xlsx", **parameters)


@pytest.fixture(scope="module")
def plain_round(tmp_path_factory):
    """A folder in which a sheet went out and came back untouched, and the errors that it gave."""
    folder, (table, truth) = tmp_path_factory.mktemp("plain"), simulate()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("LPC_RESULTS_DIR", raising=False)
        summary = run(table, "first", budget=60)
        assert summary["errors"]["judge"] == {"estimate": None, "lower": 0, "upper": 1}
        return folder, returned(filled("first", truth), table)["errors"]


@pytest.fixture
def plain_errors(plain_round):
    return plain_round[1]


@pytest.fixture
def first(plain_round):
    shutil.copytree(plain_round[0] / "first", "first")
    table, truth = simulate()
    return table, truth, filled("first", truth)


def test_the_sheet_shows_the_content_and_a_menu_and_hides_the_guesses(first):
    book = openpyxl.load_workbook("first/to_check.xlsx")
    header, *rows = book.active.values
    assert header == ("row", "verdict", "reply", "check code")
    assert [row[1:3] for row in rows] == [(None, f"reply {row[0] - 2}") for row in rows]
    (menu,) = book.active.data_validations.dataValidation
    assert (menu.sqref, menu.formula1) == ("B2:B61", "classes!$A$1:$A$2")
    assert list(book["classes"].values) == [("answered",), ("refused",)]


def test_the_command_goes_round_the_loop():
    table, truth = simulate()
    table.to_csv("t.csv", index=False)
    command = "evaluate -p data t.csv -p guesses judge,rule"
    assert main(f"{command} -p budget 100 --out first".split()) == 0
    filled("first", truth).to_csv("back.csv", index=False)
    assert main(f"{command} -p checked back.csv --out second".split()) == 0
    errors = json.loads(Path("second/summary.json").read_text())["errors"]
    for name, error in errors.items():
        assert error["lower"] <= (table[name] != truth).mean() <= error["upper"] < 0.5
    assert "&quot;judge&quot; beats &quot;rule&quot;" in Path("second/report.html").read_text()


@pytest.mark.parametrize(
    "save",
    [
        lambda s: s.sort_values("reply").to_excel("back", index=False, engine="openpyxl"),
        lambda s: s.assign(verdict=s["verdict"].str.upper() + " ").to_csv("back", sep=";"),
        lambda s: s.rename(columns=str.title).iloc[:, ::-1].to_csv("back", encoding="utf-16"),
        lambda s: s.astype({"row": float}).assign(note="ok").to_csv("back", sep="\t", index=False),
        lambda s: s[["row", "verdict"]].to_csv("back", index=False),
        lambda s: pd.concat([s, s]).map(lambda cell: str(cell).upper()).to_csv("back"),
    ],
)
def test_a_sheet_as_people_return_it_gives_the_same_result(first, plain_errors, save):
    table, _, sheet = first
    save(sheet)
    assert run(table, "other", checked="back")["errors"] == plain_errors


def test_two_people_may_share_a_sheet(first, plain_errors):
    table, _, sheet = first
    sheet.iloc[::2].to_csv("a.csv")
    sheet.iloc[1::2].to_csv("b.csv")
    assert run(table, "x", checked="a.csv, b.csv")["errors"] == plain_errors


def test_stopping_early_is_no_skip_and_gaps_come_first_on_the_next_sheet(first):
    table, _, sheet = first
    sheet.loc[[3, 7, *range(40, 60)], "verdict"] = ["?", "n/a", *[None] * 20]
    summary = returned(sheet, table)
    assert [summary["data"][key] for key in ("verified", "skipped", "to_check")] == [38, 2, 22]
    assert "2 rows that you passed over" in summary["next_steps"][0]
    assert '"n/a" in back.xlsx was taken as no verdict' in summary["cautions"][0]
    again = pd.read_excel("second/to_check.xlsx")
    assert again["row"][:3].tolist() == sheet["row"][[3, 7, 40]].tolist()


def test_rounds_add_up_to_the_whole_table_with_rows_that_the_user_added(first):
    table, truth, sheet = first
    own = truth.drop(sheet["row"]).iloc[:30].rename_axis("row").reset_index(name="verdict")
    assert returned(pd.concat([sheet, own]), table, "r2")["data"]["verified"] == 90
    returned(filled("r2", truth), table, "r3", budget=400)
    last = returned(filled("r3", truth), table, "r4")
    assert set(last["errors"]["rule"].values()) == {(table["rule"] != truth).mean()}
    assert "Nothing is left" in last["next_steps"][0]


def test_a_later_guess_can_use_the_same_verdicts(first):
    table, truth, sheet = first
    summary = returned(sheet, table.assign(oracle=truth), guesses="oracle,rule,judge")
    assert summary["errors"]["oracle"]["lower"] == 0
    (confidence,) = {each.confidence for each in summary["found"].differences.values()}
    assert confidence == pytest.approx(1 - 0.05 / 3)


def test_a_slip_is_named(first):
    table, _, sheet = first
    sheet.loc[5, "verdict"] = "refsued"
    assert 'slip for "refused"' in returned(sheet, table)["cautions"][0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s, t: (s, simulate(seed=4)[0]), "made from other data"),
        (lambda s, t: (s, t.iloc[::-1]), "made from other data"),
        (lambda s, t: (s[["row", "verdict"]], simulate(seed=4)[0]), "may be from other data"),
        (lambda s, t: (s.assign(row=sorted(s["row"])), t), "Sort all columns together"),
        (lambda s, t: (s.assign(row=s["row"] + 1000), t), "rows run from 2 to 401"),
        (lambda s, t: (s.assign(**{"check code": "v2-x"}), t), "later version"),
        (lambda s, t: (s.drop(columns="verdict"), t), 'no column "verdict"'),
        (lambda s, t: (pd.concat([s, s[:1].assign(verdict="x")]), t), "Correct one of them"),
    ],
)
def test_a_sheet_that_does_not_fit_is_refused(first, change, message):
    table, _, sheet = first
    with pytest.raises(ValueError, match=message):
        returned(*change(sheet, table))
    assert not Path("second").exists()


def test_a_new_order_that_leaves_the_guesses_in_place_is_refused():
    table, truth = simulate()
    table = table.sort_values("judge", kind="stable")
    run(table, "first", guesses="judge", ignore="rule", budget=60)
    resorted = table.sort_values(["judge", "reply"])
    with pytest.raises(ValueError, match='one "reply" in back.xlsx, and another in the table'):
        returned(filled("first", truth), resorted, guesses="judge", ignore="rule")


def test_the_verifiers_notes_stay_on_the_sheet(first):
    table, _, sheet = first
    returned(sheet.assign(note=["unsure", *[None] * 59]), table)
    notes = pd.read_excel("second/to_check.xlsx").set_index("row")["note"].dropna()
    assert notes.to_dict() == {sheet["row"][0]: "unsure"}


def test_format_1_opens_whole():
    summary = run(simulate()[0], "out", checked=str(SHEET_1))
    assert [summary["data"][key] for key in ("verified", "skipped")] == [60, 0]
    assert summary["cautions"] == []


def test_a_trusted_sample_needs_no_sheet_and_a_sheet_extends_it():
    table, truth = simulate()
    table["gold"] = truth.sample(100, random_state=0)
    before = run(table, "first", trusted="gold")
    after = returned(filled("first", truth), table, trusted="gold")
    assert (before["data"]["verified"], after["data"]["verified"]) == (100, 200)
    assert before["errors"]["rule"]["lower"] > 0.15


def test_trusted_rows_that_were_picked_count_only_as_themselves():
    table, truth = simulate()
    table["gold"] = truth[table["judge"] != table["rule"]]
    summary = run(table, "out", trusted="gold")
    assert "no random sample" in summary["cautions"][0]
    assert summary["errors"]["rule"]["lower"] <= (table["rule"] != truth).mean()


def test_the_first_rows_are_a_sample_only_if_the_table_is_shuffled():
    table, truth = simulate()
    table["gold"] = truth.head(50)
    assert "bunched in one part" in run(table, "shuffled", trusted="gold")["cautions"][0]
    by_month = table.assign(month=np.repeat(["May", "June"], 200))
    assert "no random sample" in run(by_month, "sorted", trusted="gold")["cautions"][0]


def test_picked_rows_do_not_make_the_rest_of_a_sheet_look_skipped():
    table, truth = simulate()
    table["gold"] = truth[table["judge"] != table["rule"]]
    run(table, "first", trusted="gold", budget=100)
    sheet = filled("first", truth)
    sheet.loc[30:, "verdict"] = None
    assert returned(sheet, table, trusted="gold")["data"]["skipped"] == 0


def test_an_aim_travels_with_the_sheet():
    table, truth = simulate(2_000, share=0.03)
    run(table.drop(columns="rule"), "first", guesses="judge", aim="REFUSED", budget=150)
    sheet = filled("first", truth)
    summary = returned(sheet, table, guesses="judge")
    assert (sheet["verdict"] == "refused").mean() > 0.09
    assert 'For the class "refused"' in summary["findings"][-1]


def test_users_text_stays_text(monkeypatch):
    table, truth = simulate(12, classes=("=1+1", "<b>$x$"))
    texts = ["=HYPERLINK(1)", "@a", "007", "bell\x07", "#N/A", "x" * 40_000, *"abcdef"]
    table = table.assign(reply=texts).rename(columns={"reply": "Verdict", "rule": "<i>$\\x$"})
    parameters = {"guesses": "judge,<i>$\\x$"}
    run(table, "first", **parameters)
    book = openpyxl.load_workbook("first/to_check.xlsx")
    cells = [*book.active["C"], *book["classes"]["A"]]
    assert {cell.data_type for cell in cells} == {"s"}
    assert {"=HYPERLINK(1)", "007", "bell_x0007_", "=1+1"} < {cell.value for cell in cells}

    for row in book.active.iter_rows(min_row=2):
        row[1].value, row[1].data_type = truth[row[0].value], "s"
    book.save("back.xlsx")
    found, parts = run(table, "second", checked="back.xlsx", **parameters)["found"], []
    assert found.audit.verdicts.to_dict() == truth.to_dict()
    monkeypatch.setattr(page, "show_formats", lambda data: parts.append(data["text/html"]))
    plt.switch_backend("agg")
    for name in dir(sections):
        if name.startswith("show_") or name == "plot_errors":
            getattr(sections, name)(found)
    plt.gcf().canvas.draw()
    plt.close()
    assert not any(tag in "".join(parts) for tag in ("<b>", "<i>"))


@pytest.mark.parametrize(
    ("change", "caution"),
    [
        (lambda t: t.assign(rule=(t["rule"] == "refused").astype(int)), "shares no class"),
        (lambda t: t.assign(other=t["rule"]), 'shows "other"'),
        (lambda t: t.assign(rule=t["rule"].mask(t.index < 9, "None")), "read as a class"),
    ],
)
def test_doubtful_columns_are_named(change, caution):
    assert caution in run(change(simulate()[0]), "out", budget=5)["cautions"][0]


@pytest.mark.parametrize(
    ("change", "parameters", "message"),
    [
        (lambda t: t, {"guesses": ""}, "Set guesses"),
        (lambda t: t, {"guesses": "jugde"}, 'Did you mean "judge"'),
        (lambda t: t, {"guesses": "reply"}, "400 classes"),
        (lambda t: t.assign(rule=t.index / 999), {}, "looks continuous"),
        (lambda t: t.assign(rule=""), {}, "is empty"),
        (lambda t: t, {"aim": "spam"}, 'aim is "spam"'),
        (lambda t: t, {"trusted": "judge"}, "both guesses and trusted"),
        (lambda t: t, {"trusted": "reply"}, "no comments"),
        (lambda t: t, {"budget": 0.5}, "whole number"),
        (lambda t: t, {"checked": "nowhere.xlsx"}, "does not exist"),
    ],
)
def test_bad_inputs_are_refused_by_cause(change, parameters, message):
    with pytest.raises(ValueError, match=message):
        run(change(simulate()[0]), "out", **parameters)
