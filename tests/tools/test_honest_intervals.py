"""Tables on which a careless test flatters the model, each judged on fresh rows."""

import numpy as np
import pandas as pd
import pytest

from lpc_helpers import LabelReport, corrupt_labels, symmetric_transition
from lpc_helpers.data import load_uci
from lpc_helpers.tools.label_report import near_copies

CLASSES = np.array(["no", "yes"], object)
GOODS = [
    "lamp",
    "desk",
    "sofa",
    "chair",
    "shelf",
    "rug",
    "bed",
    "mirror",
    "clock",
    "vase",
    "stool",
    "bench",
]
COMPLAINTS = np.array(["I was charged twice for the", "the courier has lost my"], object)


def points(rng, n, gap=1.0, share=0.5):
    true = (rng.random(n) < share).astype(int)
    X = pd.DataFrame(rng.normal(size=(n, 5)), columns=list("abcde"))
    return X.assign(a=X["a"] + gap * true).round(4), true


def flipped(rng, true, rate):
    return CLASSES[true ^ (rng.random(len(true)) < rate)]


def run(table, **parameters):
    return LabelReport(table.reset_index(drop=True), "status", n_jobs=1, **parameters)


def holds(interval, value):
    return interval["lower"] <= value <= interval["upper"]


def covers(report, fresh, true):
    error = (report.model.predict(fresh) != CLASSES[true]).mean()
    return holds(report.summary["clean_error"], error)


def jittered(rng):
    X, true = points(rng, 100)
    X = X.assign(status=flipped(rng, true, 0.05)).loc[np.repeat(X.index, 4)]
    X[list("abcde")] += rng.normal(0, 0.01, (400, 5))
    return X


def test_near_copies_stay_on_one_side_and_count_once():
    rng = np.random.default_rng(0)
    table, (fresh, true) = jittered(rng), points(rng, 3000)
    report = run(table, flip_rate=0.05, confidence=0.99)
    sides = report.predictions["held_out"].groupby(table.index.to_numpy())
    assert (sides.nunique() == 1).all()
    assert covers(report, fresh, true)


def test_texts_that_differ_in_one_word_stay_on_one_side():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghijklmnop"), 6)) for _ in range(2000)]
    texts = [" ".join(rng.choice(words, 20)) for _ in range(150)]
    table = pd.DataFrame({"text": texts + [f"{text} thanks" for text in texts[:50]]})
    held_out = run(table.assign(status=CLASSES[np.arange(200) % 2])).predictions["held_out"]
    assert held_out[:50].tolist() == held_out[150:].tolist()
    assert held_out[:150].sum() == 45


def test_near_copies_in_a_table_too_large_to_search_void_the_interval(monkeypatch, codes):
    monkeypatch.setattr(near_copies, "MAX_GROUPED_ROWS", 399)
    report = run(jittered(np.random.default_rng(0)), flip_rate=0.05)
    assert report.summary["clean_error"]["upper"] is None
    assert "near_copies" in codes(report)


@pytest.mark.parametrize("n", [100, 1000])
def test_blank_rows_are_separate_examples(n):
    rng = np.random.default_rng(0)
    (X, y), (fresh, true) = points(rng, n, gap=6), points(rng, 3000, gap=6)
    for each in (X, fresh):
        each[rng.random(len(each)) < 0.3] = 0
    report = run(X.assign(status=flipped(rng, y, 0.05)), flip_rate=0.05, confidence=0.99)
    assert report.summary["data"]["held_out_examples"] == 0.3 * n
    assert covers(report, fresh, true)


@pytest.mark.parametrize("drawn", ["items", "answers"])
def test_items_with_many_answers_weigh_no_more_than_the_rest(drawn, codes):
    """The items that got nine answers are the hard ones, for the labellers and the model alike."""
    rng = np.random.default_rng(0)

    def items(n):
        X, true = points(rng, n, gap=6)
        is_hard = rng.random(n) < 0.3
        return X.assign(a=X["a"].mask(is_hard, rng.normal(3, 0.5, n))), true, is_hard

    (X, y, is_hard), (fresh, true, _) = items(600), items(3000)
    each = np.repeat(X.index, np.where(is_hard, 9, 1))
    is_drawn = (rng.random(len(X)) < 0.4)[each] if drawn == "items" else rng.random(len(each)) < 0.4
    table = X.loc[each].assign(
        key=each,
        status=flipped(rng, y[each], np.where(is_hard[each], 0.4, 0.02)),
        checked=np.where(is_drawn, CLASSES[y[each]], None),
    )
    report = run(table, id="key", trusted="checked", confidence=0.99)
    if drawn == "items":
        assert covers(report, fresh, true)
    else:
        assert "trusted_not_random" in codes(report) and not report.summary["audited"]


def test_trusting_the_top_suspects_measures_nothing(codes):
    X, true = load_uci("german", coded=False)
    table = X.assign(status=corrupt_labels(true, symmetric_transition(0.15), random_state=0))
    top = run(table).suspects.index[:200]
    report = run(table.assign(checked=true[top]), trusted="checked")
    assert codes(report) == ["trusted_not_random"]
    assert (report.summary["wrong_labels"], report.summary["audited"]) == (None, False)
    assert report.summary["data"]["held_out_examples"] == 300  # no row was taken for a near-copy


def test_an_interval_is_about_rows_where_wrong_texts_recur():
    """A few texts recur 15 times each, and their labels are wrong. They are half of the rows."""
    true = np.arange(320) % 2
    texts = COMPLAINTS[true] + [f" {GOODS[n % 12]} of {n} euros" for n in range(320)]
    each = np.repeat(np.arange(320), np.where(np.arange(320) < 20, 15, 1))
    truth = pd.Series(CLASSES[true[each]])
    table = pd.DataFrame({"text": texts[each], "status": CLASSES[true[each] ^ (each < 20)]})
    report = run(table.assign(gold=truth.sample(frac=0.4, random_state=0)), trusted="gold")
    assert holds(report.summary["wrong_label_share"], 0.5)
    assert holds(report.summary["still_wrong_labels"], (report.mended["status"] != truth).sum())
    assert (report.predictions["held_out"].groupby(each).nunique() == 1).all()


@pytest.mark.parametrize("shared", ["message", "customer"])
def test_rows_that_share_a_text_or_an_id_keep_their_own_labels(shared):
    rng, n = np.random.default_rng(0), 240
    true, sixes = rng.integers(2, size=n), np.arange(n) // 6
    if shared == "message":
        days = pd.to_timedelta(200 * true + rng.random(n) * 100, "D").round("min")
        columns = {"message": [f"my {GOODS[k % 12]} number {k} is late" for k in sixes]}
        columns["opened"] = pd.Timestamp("2024-01-01") + days
    else:
        columns = {
            "customer": sixes,
            "message": COMPLAINTS[true] + [f" item {k}" for k in range(n)],
        }
    table, options = pd.DataFrame(columns).assign(status=CLASSES[true]), {"budget": 60}
    options |= {"id": "customer"} if shared == "customer" else {}
    first = run(table, **options)
    second = run(table, checked=first.to_check.assign(verdict=table["status"]), **options)
    for report in (first, second):
        assert report.mended["status"].equals(table["status"])
        assert (report.predictions["held_out"].groupby(sixes).nunique() == 1).all()


def test_a_rare_class_gets_its_precision_and_recall_and_is_not_mended_away(short_page):
    rng = np.random.default_rng(0)
    (X, y), (fresh, true) = (points(rng, n, gap=1.9, share=0.06) for n in (2000, 20_000))
    truth = pd.Series(CLASSES[y])
    table = X.assign(status=flipped(rng, y, 0.01), gold=truth.sample(600, random_state=0))
    report = run(table, trusted="gold", confidence=0.99)
    found = (report.model.predict(fresh)[true == 1] == "yes").mean()
    assert holds(report.summary["rare_class"]["recall"], found)
    assert 'The rare class "yes"' in short_page(report)
    was_right = (table["status"] == "yes") & (truth == "yes")
    assert (report.mended["status"][was_right] == "yes").all()
