"""Audit as it is used: known answers, verdicts as they come back, and saving."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_fscore_support

from lpc_helpers import Audit, SampleWarning
from lpc_helpers.assess.auditing import belief, intervals

CLASSES = np.array(["cat", "dog", "owl"])
SAVED = Path(__file__).parent / "files" / "audit_format_1.parquet"


def table(n=300, seed=0):
    """A crowd that is right 80% of the time, a model's probabilities, and the truth."""
    rng = np.random.default_rng(seed)
    index = pd.Index([f"r{i}" for i in rng.permutation(n)])
    true = rng.integers(3, size=n)
    crowd = np.where(rng.random(n) < 0.8, true, (true + 1) % 3)
    odds = np.exp(2.5 * np.eye(3)[true] + rng.normal(size=(n, 3)))
    model = pd.DataFrame(odds / odds.sum(axis=1, keepdims=True), index, CLASSES)
    guesses = {"crowd": pd.Series(CLASSES[crowd], index), "model": model}
    return guesses, pd.Series(CLASSES[true], index)


def audited(budget=60, **options):
    guesses, truth = table()
    audit = Audit(guesses, budget=budget, random_state=1, **options)
    return audit.record(truth[audit.next()])


@pytest.mark.parametrize("aim", [None, "owl"])
def test_a_census_gives_scikit_learns_values(aim):
    guesses, truth = table(40)
    audit = Audit(guesses, aim=aim)
    audit.record(truth[audit.next()])
    crowd, model = guesses["crowd"], guesses["model"].idxmax(axis=1)
    errors = [(crowd != truth).mean(), (model != truth).mean()]
    by_class = [np.transpose(precision_recall_fscore_support(truth, g)[:3]) for g in (crowd, model)]
    shares = truth.value_counts(normalize=True)[CLASSES]
    expected = [*errors, errors[0] - errors[1], *shares, *np.ravel(by_class)]
    for end in ("estimate", "lower", "upper"):
        np.testing.assert_allclose(audit.summary()[end], expected)


def test_rows_that_the_user_picked_count_only_as_themselves():
    guesses, truth = table()
    audit = Audit(guesses, random_state=0)
    is_wrong = (guesses["crowd"] != truth).drop(audit.next(1))
    audit.record(truth[is_wrong.index[is_wrong][:30]])
    assert (audit.error("crowd").lower, audit.error("crowd").upper) == (30 / 300, 1)


@pytest.mark.parametrize("new_rows", [False, True])
@pytest.mark.parametrize("aim", [None, "owl"])
def test_before_any_verdict_nothing_is_claimed(new_rows, aim):
    found = Audit(table()[0], aim=aim).summary(new_rows=new_rows).set_index("quantity")
    rates = found.loc[["error", "share", "precision", "recall"]]
    assert set(rates["lower"]) == {0}
    assert set(rates["upper"]) == {1}


def test_good_guesses_beat_clopper_pearson():
    guesses, truth = table(5_000)
    audit = Audit(guesses, budget=300, random_state=0)
    rows = audit.next()
    audit.record(truth[rows])
    exact = binomtest(int((truth[rows] == "cat").sum()), 300).proportion_ci()
    assert audit.share("cat").width < 0.8 * (exact.high - exact.low)


def test_order_batches_and_looks_change_nothing():
    guesses, truth = table()
    audit = Audit(guesses, budget=60, random_state=1)
    rows = audit.next(25).union(audit.next(60), sort=False)
    for batch in (rows[40:], rows[:20][::-1], rows[10:40]):
        audit.record(truth[batch].to_dict()).error("crowd")
    assert audit.next().empty
    pd.testing.assert_frame_equal(audit.summary(["cat"]), audited().summary(["cat"]))


def test_a_corrected_verdict_leaves_no_trace_of_an_earlier_look():
    guesses, truth = table()
    audit = Audit(guesses, budget=60, random_state=1)
    verdicts = truth[audit.next()]
    mistaken = audit.record(verdicts.replace("cat", "dog")).error("crowd")
    assert audit.record(verdicts, correct=True).error("crowd") == audited().error("crowd")
    assert mistaken != audited().error("crowd")


def test_batches_of_rows_and_quantities_change_nothing(monkeypatch):
    whole = audited().summary([])
    monkeypatch.setattr(belief, "BATCH_ENTRIES", 30)
    monkeypatch.setattr(intervals, "GROUP_ENTRIES", 300)
    pd.testing.assert_frame_equal(audited().summary([]), whole, rtol=1e-12)


def test_a_skipped_row_widens_until_it_gets_a_verdict():
    guesses, truth = table()
    audit = Audit(guesses, budget=60, random_state=1)
    rows = audit.next()
    audit.record(truth[rows].mask(np.arange(60) % 10 == 3))
    assert audit.skipped.equals(rows[3::10])
    assert audit.next(100).intersection(rows).empty
    assert audit.error("crowd").width > audited().error("crowd").width + 0.05
    assert audit.record(truth[audit.skipped]).error("crowd") == audited().error("crowd")


def test_a_verdict_may_name_a_class_that_no_guess_has():
    audit = Audit({"a": ["cat", "dog", "dog", "cat"]}).record(
        pd.Series(["cat", "ant", "dog", "cat"])
    )
    assert audit.classes.tolist() == ["ant", "cat", "dog"]
    assert audit.share("ant").lower == audit.error("a").upper == 0.25
    assert audit.recall("a", "ant").upper == 0
    assert np.isnan(audit.precision("a", "ant").estimate)


def test_a_guess_with_gaps_is_judged_where_it_answers():
    audit = Audit({"a": [1, None, 0, 0], "b": [0, 0, 0, None]}).record(pd.Series([1, 1, 1, 0]))
    assert audit.error("a").estimate == pytest.approx(1 / 3)
    assert audit.difference("a", "b").estimate == -1 / 2


@pytest.mark.parametrize("form", [lambda model: model.iloc[::-1, ::-1], np.array])
def test_a_frame_is_matched_by_name_and_an_array_by_position(form):
    guesses, truth = table()
    guesses["model"] = form(guesses["model"])
    audit = Audit(guesses, budget=60, random_state=1)
    assert audit.record(truth[audit.next()]).error("model") == audited().error("model")


def test_the_forecast_is_about_right_also_past_the_budget():
    guesses, truth = table(20_000)
    audit = Audit(guesses, budget=100, random_state=0)
    now = audit.record(truth[audit.next()]).error("crowd")
    more = now.more_verdicts(0.07)
    later = audit.record(truth[audit.next(more)]).error("crowd")
    assert 0.04 < later.width < 0.09
    assert now.more_verdicts(now.width) == 0
    assert now.more_verdicts(0) == 19_900
    assert audit.error("crowd", new_rows=True).more_verdicts(0.001) is None


def test_from_sample_takes_gaps_or_only_the_verified_rows():
    guesses, truth = table()
    sample = truth.sample(80, random_state=0)
    forms = sample, sample.reindex(truth.index), sample.reindex(truth.index).to_numpy()
    assert len({Audit.from_sample(guesses, form).error("crowd") for form in forms}) == 1
    assert Audit.from_sample(guesses, sample).next(50).intersection(sample.index).empty


@pytest.mark.parametrize(
    ("verdicts", "message"),
    [
        (pd.Series({"r1": "cat", "nobody": "cat"}), "Unknown rows: .'nobody'"),
        (pd.Series(["cat", "dog"], ["r7", "r7"]), "'r7' has verdicts that conflict"),
        (pd.Series({"r7": "cat", "r0": "dog"}), "'r0' has verdicts that conflict"),
        (pd.Series({"r7": "Cat "}), "looks like it"),
        (pd.Series({"r7": 1}), "truth"),
        (["cat"], "must name their rows"),
    ],
)
def test_a_refused_batch_changes_nothing(verdicts, message):
    audit = Audit(table()[0]).record({"r0": "owl"})
    with pytest.raises(ValueError, match=message):
        audit.record(verdicts)
    assert audit.verdicts.to_dict() == {"r0": "owl"}
    assert audit.classes.tolist() == CLASSES.tolist()
    assert audit.record({"r0": "dog"}, correct=True).verdicts["r0"] == "dog"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Audit({}), "at least one guess"),
        (lambda: Audit({"a": []}), "no rows"),
        (lambda: Audit({"a": [0, 1], "b": [0, 1, 1]}), "not on one index"),
        (lambda: Audit({"a": pd.Series([0, 1], [5, 5])}), "repeats"),
        (lambda: Audit({"a": [0.2, 0.9]}), "probability of one class"),
        (lambda: Audit({"a": [[2.0, 1.0], [0.5, 0.5]]}), "above 1"),
        (lambda: Audit({"a": np.eye(3), "b": [1, 3, 3]}), "3 columns, and the others name 2"),
        (lambda: Audit({"a": [None, None]}), "missing"),
        (lambda: Audit({"a": [0, 1], "b": ["0", "1"]}), "guesses"),
        (lambda: Audit({"a": np.arange(5_000)}), "no guess is an id"),
        (lambda: Audit({"a": [0, 1]}, budget=0.5), "whole number"),
        (lambda: Audit({"a": [0, 1]}, confidence=95), "confidence"),
        (lambda: Audit({"a": [0, 1]}, aim=2), "No class is called 2"),
        (lambda: Audit({"a": [0, 1]}).error("b"), "No guess is called 'b'"),
        (lambda: Audit({"a": [0, 1]}).next(-1), "whole number"),
        (lambda: Audit.from_sample({"a": [0, 1]}, [None, None]), "no verdict"),
        (lambda: Audit.from_sample({"a": [0, 1]}, [1]), "has 1 rows"),
    ],
)
def test_bad_input_is_refused_by_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_saved_audit_goes_on_where_it_stopped(tmp_path):
    audit = audited(aim="owl")
    rows = audit.next(3)
    audit.record(pd.Series(["ant", None], rows[:2])).save(tmp_path / "audit")
    resumed = Audit.load(tmp_path / "audit")
    assert resumed.next(20).equals(audit.next(20))
    assert resumed.skipped.equals(audit.skipped)
    for each in (audit, resumed):
        each.record(table()[1][each.next(20)])
    pd.testing.assert_frame_equal(resumed.summary(["ant"]), audit.summary(["ant"]))


def test_format_1_opens_whole():
    audit, (_, truth) = Audit.load(SAVED), table()
    assert (audit.aim, audit.budget, len(audit.verdicts)) == ("owl", 60, 60)
    assert audit.verdicts.to_dict() == truth[audit.verdicts.index].to_dict()
    assert audit.record(truth).error("crowd").upper == (table()[0]["crowd"] != truth).mean()


def test_another_file_is_refused(tmp_path):
    pd.DataFrame({"a": [1]}).to_parquet(tmp_path / "table")
    (tmp_path / "cut").write_bytes(SAVED.read_bytes()[:500])
    for name in ("table", "cut"):
        with pytest.raises(ValueError, match="not written by Audit.save"):
            Audit.load(tmp_path / name)


def test_from_sample_does_not_trust_rows_that_were_picked():
    guess = pd.Series(["rare"] * 100 + ["common"] * 900).sample(frac=1, random_state=0)
    truth = guess.mask((guess == "common") & (guess.index % 2 == 0), "rare")
    gold = truth.groupby(guess).sample(100, random_state=0)
    with pytest.warns(SampleWarning, match="no random sample"):
        audit = Audit.from_sample({"guess": guess}, gold)
    error = audit.error("guess")
    assert error.lower <= 0.45 <= error.upper
    assert len(audit.verdicts) == 200 and audit.next(10).intersection(gold.index).empty
    with pytest.warns(SampleWarning, match="bunched"):
        Audit.from_sample({"guess": guess}, truth.head(200))
