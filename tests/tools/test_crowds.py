"""The report on several answers about each item, with and without features."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lpc_helpers import LabelReport

CLASSES = np.array(["cat", "dog", "fox"], object)
# The last two know nothing: they are wrong as often as a guess.
RATES = {"ann": 0.05, "bob": 0.15, "cy": 0.25, "di": 0.3, "<b>ed": 2 / 3, "flo": 2 / 3}
LONG = {"label": "answer", "id": "key", "source": "who"}
WIDE = {"label": ",".join(RATES), "id": "key"}


def simulate(n=200):
    """A row for each item and a column for each source, and the truth by id."""
    rng = np.random.default_rng(0)
    true = rng.integers(3, size=n)
    table = pd.DataFrame({"key": [f"{i:03d}" for i in range(n)]})
    table["size"] = (2 * true + rng.normal(size=n)).round(4)
    for name, rate in RATES.items():
        answers = CLASSES[(true + (rng.random(n) < rate) * rng.integers(1, 3, n)) % 3]
        table[name] = np.where(rng.random(n) < 0.8, answers, None)
    return table, pd.Series(CLASSES[true], table["key"])


TABLE, TRUTH = simulate()
ANSWERS = TABLE.melt(["key", "size"], var_name="who", value_name="answer").dropna()


def run(table, out="out", **parameters):
    table.to_csv("t.csv", index=False)
    report = LabelReport("t.csv", n_jobs=1, **parameters)
    report.write(out)
    return report


def written(name, out="out"):
    return pd.read_csv(Path(out, name), dtype={"id": str, "key": str})


def error_of(out):
    return (written("consensus.csv", out).set_index("id")["label"][TRUTH.index] != TRUTH).mean()


@pytest.mark.parametrize("ignore", ["size", ""])
@pytest.mark.parametrize(("table", "layout"), [(ANSWERS, LONG), (TABLE, WIDE)])
def test_the_consensus_beats_a_vote_and_guessers_are_named(table, layout, ignore, short_page):
    report = run(table, **layout, ignore=ignore)
    consensus, sources = written("consensus.csv"), written("sources.csv").set_index("source")
    assert sorted(consensus["id"]) == TRUTH.index.tolist()
    assert consensus["answers"].sum() == len(ANSWERS)
    vote = ANSWERS.groupby("key")["answer"].agg(lambda answers: answers.mode()[0])
    assert error_of("out") < (vote != TRUTH).mean()

    actual = (ANSWERS["answer"] != ANSWERS["key"].map(TRUTH)).groupby(ANSWERS["who"]).mean()
    assert actual[sources.index].between(sources["lower"], sources["upper"]).all()
    assert sources["error"].is_monotonic_decreasing
    assert sorted(report.summary["no_better_than_chance"]) == ["<b>ed", "flo"]
    assert "<b>ed" in short_page(report)
    assert Path("out/predictions.csv").exists() == (report.model is not None) == (not ignore)
    pd.testing.assert_frame_equal(written("mended.csv")[list(table)], written("../t.csv"))
    assert report.summary["mended"]["changed"] == 0


@pytest.mark.parametrize("ignore", ["size", ""])
def test_the_sheet_has_a_line_for_each_item_and_measures_the_consensus(ignore, short_page):
    run(ANSWERS, "first", **LONG, ignore=ignore, budget=80)
    sheet = pd.read_excel("first/to_check.xlsx", dtype={"key": str})
    assert sheet["key"].nunique() == len(sheet) == 80
    assert not {"who", "answer"} & set(sheet)
    sheet.assign(verdict=sheet["key"].map(TRUTH)).to_csv("back.csv", index=False)
    report = run(ANSWERS[::-1], **LONG, ignore=ignore, checked="back.csv")
    summary, mended = report.summary, report.mended
    assert (mended["answer"] != mended["key"].map(TRUTH)).mean() < 0.1
    assert "majority votes were wrong" in short_page(report)
    verified = written("consensus.csv").query("verified").set_index("id")["label"]
    assert verified.to_dict() == TRUTH[sheet["key"]].to_dict()
    if ignore:
        found = summary["consensus_error"]
        assert found["lower"] <= error_of("first") <= found["upper"] < 0.2
    else:
        assert summary["audited"]


def test_an_item_that_nobody_answered_gets_no_class_unless_it_is_verified():
    table = TABLE.drop(columns="size").assign(gold=[None, "fox", *[None] * 198])
    table.loc[:1, list(RATES)] = None
    run(table, **WIDE, trusted="gold")
    assert written("consensus.csv")["label"].head(2).fillna("").tolist() == ["", "fox"]


def test_answers_of_unknown_origin_still_have_a_consensus():
    run(ANSWERS[["key", "answer"]].sample(frac=1, random_state=0), label="answer", id="key")
    assert error_of("out") < 0.25
    assert not Path("out/sources.csv").exists()


def test_only_a_model_is_limited_to_500_sources():
    crowd = ANSWERS.assign(who=np.arange(len(ANSWERS)) % 600)
    run(crowd, **LONG, ignore="size")
    assert len(written("sources.csv")) == 600
    with pytest.raises(ValueError, match="600 sources, and the limit for a model is 500"):
        run(crowd, "other", **LONG)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"id": "", "ignore": "size,key"}, "set id to the column that names the item"),
        ({"flip_rate": 0.0}, "flip_rate is for a model"),
        ({"predict": "t.csv"}, "predict is for a model"),
    ],
)
def test_what_needs_features_is_refused_without_them(parameters, message):
    with pytest.raises(ValueError, match=message):
        run(ANSWERS, **LONG | {"ignore": "size"} | parameters)


def test_a_crowd_that_was_not_described_is_left_as_it_is_and_told_how(short_page):
    report = run(ANSWERS, label="answer")
    assert report.mended["answer"].tolist() == ANSWERS["answer"].tolist()
    assert "set id to the column that names the item, and source" in short_page(report)


def test_a_column_that_differs_between_an_items_answers_is_named(codes):
    timed = ANSWERS.assign(lead_time=np.random.default_rng(0).random(len(ANSWERS)))
    report = run(timed, **LONG)
    assert codes(report) == ["one_id_several_items"]
    assert '"lead_time"' in report.summary["findings"][0]
    counted = ANSWERS.assign(answer_id=range(len(ANSWERS)))
    assert list(run(counted, "other", **LONG).to_check)[2:-1] == ["key", "size"]
