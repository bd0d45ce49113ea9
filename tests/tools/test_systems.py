"""evaluate with groups, scores, prompts and a requirement, against the simulated truth."""

import json
import os
import re
import shlex
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from lpc_helpers import Evaluation
from lpc_helpers.report.chapters import PACKAGE
from lpc_helpers.run.cli import main


def simulate(n_prompts=400, systems=("old", "<b>new-2</b>"), seed=0):
    """The second system is a point better, and the judge takes two points off it."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(product(range(n_prompts), systems), columns=["prompt", "system"])
    is_new = table["system"] == systems[1]
    truth = (
        rng.integers(1, 4, n_prompts)[table["prompt"]] + is_new + rng.integers(2, size=len(table))
    )
    table["reply"] = [f"reply {row}" for row in table.index]
    return table.assign(judge=(truth - 2 * is_new).clip(1, 5)), truth


TABLE, TRUTH = simulate()
OLD, NEW = TABLE["system"].unique()
SCORED = {"by": "system", "scale": "1,5"}


def as_class(scores):
    return scores.map(lambda score: "pass" if score >= 3 else "fail")


def two_rounds(table=TABLE, truth=TRUTH, guesses="judge", **parameters):
    first = Evaluation(table, guesses, **parameters)
    parameters.pop("budget", None)
    sheet = first.to_check.assign(verdict=truth)
    return first, Evaluation(table, guesses, checked=sheet, **parameters)


def covers(interval, value):
    return interval["lower"] <= value <= interval["upper"]


@pytest.mark.parametrize("items", ["", "prompt"])
@pytest.mark.parametrize("is_scored", [True, False])
def test_verdicts_put_right_a_judge_that_ranks_the_wrong_way_round(is_scored, items, short_page):
    table, truth, values, options = TABLE, TRUTH, TRUTH, SCORED
    if not is_scored:
        table, truth = TABLE.assign(judge=as_class(TABLE["judge"])), as_class(TRUTH)
        values, options = truth == "pass", {"by": "system"}
    first, second = two_rounds(table, truth, items=items, **options)
    assert "system" not in first.to_check and "What would verdicts buy?" in short_page(first)
    assert not items or set(first.to_check["prompt"].value_counts()) == {2}

    found, means = second.summary["systems"], values.groupby(table["system"]).mean()
    assert list(found["groups"]) == [NEW, OLD]
    for name, group in found["groups"].items():
        assert covers(group["truth"], means[name])
        assert covers(group["bias"]["judge"], group["said"]["judge"] - means[name])
    assert found["groups"][OLD]["said"]["judge"] > found["groups"][NEW]["said"]["judge"]
    (gap,) = found["gaps"]
    assert covers(gap, means[NEW] - means[OLD]) and gap["is_paired"] == bool(items)
    page = short_page(second)
    assert f'"{NEW}" is above "{OLD}" by' in page and f'It favours "{OLD}" over "{NEW}"' in page


def test_a_paired_sheet_survives_sorting_and_needs_its_parameters():
    first, second = two_rounds(items="prompt", **SCORED)
    sheet, table = first.to_check.assign(verdict=TRUTH), TABLE.sample(frac=1, random_state=0)
    again = Evaluation(table, "judge", checked=sheet, items="prompt", **SCORED)
    expected = pytest.approx(second.summary["systems"]["gaps"][0]["lower"])
    assert again.summary["systems"]["gaps"][0]["lower"] == expected
    with pytest.raises(ValueError, match="drawn with by and items"):
        Evaluation(TABLE, "judge", checked=sheet, **SCORED)


def test_groups_may_be_named_after_the_draw():
    sheet = Evaluation(TABLE, "judge", scale="1,5").to_check.assign(verdict=TRUTH)
    found = Evaluation(TABLE, "judge", checked=sheet, items="prompt", **SCORED).summary
    assert found["checks"]["drawn"] == 300 and not found["systems"]["gaps"][0]["is_paired"]


def test_prompts_that_were_passed_over_count_as_the_worst_case():
    table, truth = simulate(200, tuple("abcde"))
    first = Evaluation(table, "judge", items="prompt", **SCORED)
    is_hard = first.to_check["prompt"].isin(first.to_check["prompt"].unique()[5:50:15])
    sheet = first.to_check.assign(verdict=truth.astype(object)).mask(is_hard, first.to_check)
    found = Evaluation(table, "judge", checked=sheet, items="prompt", **SCORED)
    assert found.summary["checks"]["skipped"] == 15


def test_equal_systems_are_not_told_apart_and_no_affordable_number_would(short_page):
    _, found = two_rounds(TABLE.assign(judge=3), 1 + TABLE["prompt"] % 5, items="prompt", **SCORED)
    page = short_page(found)
    assert "cannot yet be told from" in page and "No affordable number" in page


@pytest.mark.parametrize("options", [{}, {"items": "prompt"}, {"new_rows": True}])
@pytest.mark.parametrize("budget", [100, 300])
def test_no_interval_is_wider_than_the_first_page_said(budget, options):
    """The truth is a coin toss between the ends of the scale, and the judge knows nothing."""
    for seed in range(3):
        truth = pd.Series(np.random.default_rng(seed).choice([1, 5], len(TABLE)))
        first, second = two_rounds(truth=truth, budget=budget, seed=seed, **SCORED, **options)
        (most,) = (each for each in first.summary["widest"] if each["verdicts"] == budget)
        found = second.summary["systems"]
        kinds = {"overall": found["overall"]["truth"], "gap": found["gaps"][0]}
        for kind, each in (kinds | {"group": found["groups"][OLD]["truth"]}).items():
            assert most[kind] / 3 < each["upper"] - each["lower"] <= most[kind]


@pytest.mark.parametrize(
    ("require", "status"),
    [
        (f"{NEW} - old >= -0.1", 0),
        (f"OLD-{NEW}≥0", 3),
        (f"{NEW} - old >= 1,0", 4),
        ("error(judge) <= 0.5", 3),
        ("all rows > 2", 0),
    ],
)
def test_the_exit_status_tells_met_from_failed_from_undecided(require, status):
    TABLE.to_csv("t.csv", index=False)
    words = shlex.split("evaluate -p data t.csv -p guesses judge -p by system -p scale 1,5")
    assert main([*words, "-p", "require", require, "--out", "e1"]) == 4
    sheet = pd.read_excel("e1/to_check.xlsx")
    sheet.assign(verdict=TRUTH[sheet["row"] - 2].to_numpy()).to_excel("e1/to_check.xlsx")
    command = json.loads(Path("e1/summary.json").read_text())["next_command"]
    assert main(shlex.split(command)[1:]) == status
    assert Path("e2/report.html").exists()


def test_the_books_ci_step_runs_as_pasted():
    page = (PACKAGE.parent / "book" / "how_to" / "gate.md").read_text(encoding="utf-8")
    (step,) = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    table = TABLE.assign(judge=as_class(TABLE["judge"])).replace({"system": {NEW: "new"}})
    table.to_csv("replies.csv", index=False)
    sheet = Evaluation("replies.csv", "judge", by="system").to_check
    sheet.to_excel("verdicts.xlsx", index=False)
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", step["run"]], env=os.environ | path, capture_output=True)
    assert done.returncode == 4 and b"Not decided" in done.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"require": "new is better"}, "require cannot be read"),
        ({"require": "newest >= 3"}, 'names "newest", which is not measured'),
        ({"require": "old >= 80%"}, "units of the scale"),
        ({"require": "error(judge) <= 10", "scale": None}, "0.1 or 10%"),
        ({"require": "old >= 80%", "scale": None}, "Set passing"),
        ({"scale": "1,3"}, r'"4" in row \d+ of the guess "judge" is no score from 1 to 3'),
        ({"require": "old >= 1"}, "between 1 and 5"),
        ({"require": "old >= 1,500"}, "two ways"),
        ({"scale": "5"}, "lowest and highest"),
        ({"by": "prompt"}, "400 groups"),
        ({"items": "reply"}, "No two rows share an item"),
        ({"aim": "disagreements"}, "needs two guesses"),
    ],
)
def test_bad_parameters_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Evaluation(TABLE, "judge", **SCORED | options)


def test_a_decimal_comma_is_read_and_a_verdict_beyond_the_scale_is_refused():
    def with_commas(scores):
        return scores.astype(str).str.replace(".", ",")

    table, truth = TABLE.assign(judge=TABLE["judge"].clip(1.5)), TRUTH.clip(upper=4.25)
    first, clean = two_rounds(table, truth, **SCORED)
    _, typed = two_rounds(
        table.assign(judge=with_commas(table["judge"])), with_commas(truth), **SCORED
    )
    assert typed.summary["systems"] == clean.summary["systems"]
    with pytest.raises(ValueError, match='"35" in row 2 .* no score from 1 to 5'):
        Evaluation(table, "judge", checked=first.to_check.assign(verdict=35), **SCORED)


def test_rows_that_no_guess_answers_count_toward_a_level():
    """The judge gives up on the bad replies of one system."""
    table = TABLE.assign(judge=TRUTH.mask((TABLE["system"] == NEW) & (TRUTH < 4)))
    _, found = two_rounds(table, **SCORED)
    group = found.summary["systems"]["groups"][NEW]
    assert group["rows"] == 400 and covers(group["truth"], TRUTH[TABLE["system"] == NEW].mean())


@pytest.mark.parametrize(("n_shared", "n_compared"), [(3, 800), (300, 600)])
def test_a_few_shared_prompts_do_not_stand_for_all(n_shared, n_compared, short_page):
    is_moved = (TABLE["system"] == NEW) & (TABLE["prompt"] >= n_shared)
    table = TABLE.assign(prompt=TABLE["prompt"] + 1000 * is_moved)
    _, found = two_rounds(table, items="prompt", **SCORED)
    assert found.summary["systems"]["gaps"][0]["rows"] == n_compared
    assert ("On the items that both have" in short_page(found)) == (n_compared < 800)


def test_every_reply_to_a_shared_prompt_counts():
    rows = [*TABLE.index, *TABLE.index[TABLE["system"] == NEW]]
    table = TABLE.loc[rows].assign(truth=[*TRUTH, *[1] * 400], reply=range(1200))
    found = Evaluation(
        table.reset_index(drop=True), "judge", trusted="truth", items="prompt", **SCORED
    )
    (gap,), means = found.summary["systems"]["gaps"], table.groupby("system")["truth"].mean()
    assert gap["estimate"] == pytest.approx(means[OLD] - means[NEW])


@pytest.mark.parametrize(("relation", "status"), [(">=", 0), (">", 3), ("<", 3), ("<=", 0)])
def test_a_strict_limit_is_not_met_by_an_equal_value(relation, status, short_page):
    table = pd.DataFrame({"judge": ["pass", "fail", "partial"] * 10})
    table["truth"] = ["pass"] * 9 + ["fail"] * 21
    found = Evaluation(table, "judge", trusted="truth", require=f"all rows {relation} 30%")
    assert found.exit_status == status and 'true share of "pass" is 30%' in short_page(found)


def test_f1_follows_from_the_precision_and_recall_beside_it():
    table = TABLE.assign(judge=as_class(TABLE["judge"]))
    found = two_rounds(table, as_class(TRUTH))[1].summary
    for label in ("pass", "fail"):
        p, r, f1 = (
            found[kind]["judge"][label]["estimate"] for kind in ("precision", "recall", "f1")
        )
        assert f1 == pytest.approx(2 * p * r / (p + r))


def test_a_group_with_no_verdicts_may_be_anywhere_on_the_scale(codes, short_page):
    table = TABLE.assign(system=TABLE["system"].mask(TABLE.index == 7, "rare"))
    _, found = two_rounds(table, budget=30, **SCORED)
    truth = found.summary["systems"]["groups"]["rare"]["truth"]
    assert truth == {"estimate": None, "lower": 1, "upper": 5}
    assert "groups_without_verdicts" in codes(found) and "1.00 to 5.00" in short_page(found)


def test_only_disagreements_are_drawn_and_only_the_difference_is_given():
    rng, truth = np.random.default_rng(0), pd.Series(np.arange(3000) % 2)
    table = pd.DataFrame({"key": truth.index, "a": truth ^ (rng.random(3000) < 0.2)})
    table["b"] = table["a"].mask(rng.random(3000) < 0.1, truth)
    options = {"guesses": "a,b", "budget": 40, "require": "error(b) - error(a) <= -1%"}
    first, aimed = two_rounds(table, truth, aim="disagreements", **options)
    _, even = two_rounds(table, truth, **options)
    assert (table["a"] != table["b"])[first.to_check.index].all()
    assert covers(aimed.summary["differences"][0], (table["a"] != table["b"]).mean())
    assert aimed.summary["errors"]["a"]["upper"] is None
    assert (aimed.exit_status, even.exit_status) == (0, 4)


def test_runs_of_one_prompt_are_not_independent():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(product(range(100), range(4)), columns=["prompt", "run"])
    truth = pd.Series(rng.choice(["pass", "fail"], 100)[table["prompt"]])
    widths = []
    for name in ("", "prompt"):
        _, found = two_rounds(
            table.assign(judge=["pass"] * 396 + ["fail"] * 4), truth, id=name, new_rows=True
        )
        error = found.summary["errors"]["judge"]
        widths.append(error["upper"] - error["lower"])
    assert widths[1] > 1.6 * widths[0]


def test_a_gold_set_with_equal_classes_gives_errors_by_class_and_none_overall(short_page):
    rng = np.random.default_rng(0)
    truth = pd.Series(np.where(rng.random(2000) < 0.62, "fine", "toxic"))
    is_wrong = rng.random(2000) < np.where(truth == "fine", 0.02, 0.3)
    table = pd.DataFrame({"judge": np.where((truth == "fine") ^ is_wrong, "fine", "toxic")})
    table["gold"] = truth.groupby(truth).sample(100, random_state=0)
    found = Evaluation(table, "judge", trusted="gold")
    by_class = found.summary["errors_by_class"]["judge"]
    assert covers(by_class["fine"], 0.02) and covers(by_class["toxic"], 0.3)
    assert found.summary["errors"]["judge"]["upper"] is None
    assert "Overall, that is not known until somebody checks random rows" in short_page(found)


def test_a_judge_that_skips_the_hard_rows_is_compared_where_both_answer(short_page):
    truth = pd.Series(["a", "b"] * 200)
    steady = truth.mask(truth.index % 8 == 0, "b")
    table = pd.DataFrame(
        {"steady": steady, "patchy": steady.mask(truth.index % 4 == 0), "t": truth}
    )
    page = short_page(Evaluation(table, "steady,patchy", trusted="t"))
    assert "of the 300 rows that it answers" in page and "patchy, on 75%" in page
    assert "wrong equally often where both answer" in page
