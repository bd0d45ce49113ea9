"""A cleanup as its user meets it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from lpc_helpers import Audit, Cleanup
from lpc_helpers.assess.routing import count_errors, least_confidence
from lpc_helpers.classifiers.blend import forest

pytestmark = pytest.mark.filterwarnings("ignore:This target needs nearly")

N = 600
RNG = np.random.default_rng(0)
INDEX = pd.Index([f"row {number}" for number in range(N)])
SIZE = pd.Series(RNG.random(N), INDEX, name="size")
TRUTH = pd.Series(np.where(SIZE > 0.5, "large", "small"), INDEX)
# This labeller draws the line elsewhere. The second is wrong where it says that it is unsure.
BIASED = pd.Series(np.where(SIZE > 0.8, "large", "small"), INDEX)
STATED = pd.Series(RNG.random(N), INDEX, name="confidence")
UNSURE = TRUTH.mask(RNG.random(N) / 2 > STATED, TRUTH.map({"large": "small", "small": "large"}))
TEXTS = [f"a box of about {int(10 * size)} litres, number {n}" for n, size in enumerate(SIZE)]
CHANCES = pd.DataFrame({"p_small": 1 - SIZE, "p_large": SIZE})


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setattr(forest, "TREES", 10)


def finish(job, truth=TRUTH):
    for _ in range(15):
        if not len(rows := job.next()):
            return job
        job.record(truth[rows])
    raise AssertionError("The sheets do not end.")


@pytest.mark.parametrize(
    ("y", "X"),
    [
        (BIASED, SIZE.to_frame()),
        (BIASED, TEXTS),
        (BIASED, sparse.csr_matrix(SIZE.to_numpy()[:, None])),
        (BIASED, CHANCES),
        (BIASED, TRUTH.rename("other labels")),
        (UNSURE, STATED),
    ],
    ids=["numbers", "texts", "sparse", "probabilities", "other labels", "confidence"],
)
def test_whatever_x_holds_saves_checks_and_survives_saving_at_every_sheet(y, X, tmp_path):
    job, resumed = Cleanup(y, X, random_state=0), Cleanup(y, X, random_state=0)
    while len(rows := job.next()):
        assert resumed.next().equals(rows)
        job.record(TRUTH[rows])
        resumed.record(TRUTH[rows]).save(tmp_path / "job")
        resumed = Cleanup.load(tmp_path / "job")
    assert resumed.labels.equals(job.labels) and resumed.progress == job.progress
    # Overwriting random rows would take over 80% of them.
    assert job.progress.verified < 0.65 * N
    assert job.progress.is_met and job.progress.sheet <= 7
    assert set(job.status) == {"verified", "passed"}
    assert job.labels[job.status == "verified"].equals(TRUTH[job.status == "verified"])


def test_a_saved_job_of_format_1_goes_on_as_it_did():
    """It was saved with its test half done. Never rewrite the file."""
    job = Cleanup.load(Path(__file__).parent / "files" / "cleanup_format_1.parquet")
    stored = pd.read_csv(Path(__file__).parent / "files" / "cleanup_format_1.csv", index_col=0)
    assert job.next().equals(stored.index[stored["is_next"]])
    finish(job, stored["truth"])
    assert job.labels.tolist() == stored["label"].tolist()
    assert job.status.tolist() == stored["status"].tolist()


def test_another_file_is_refused(tmp_path):
    Audit({"a": TRUTH}).save(tmp_path / "audit")
    with pytest.raises(ValueError, match=r"not written by Cleanup\.save"):
        Cleanup.load(tmp_path / "audit")


def test_verdicts_may_come_in_parts_and_unsettled_rows_keep_their_labels():
    job = Cleanup(BIASED, SIZE, random_state=0)
    rows = job.next()
    assert job.progress.checks_left is None
    job.record(TRUTH[rows[:30]])
    for done in (60, 70):
        job.record(TRUTH[rows[:done]].reindex(rows))
        assert job.next().equals(rows[done:])
    now = job.record(TRUTH[rows].to_dict()).progress
    assert (now.verified, now.passed, now.unsettled) == (100, 0, N - 100)
    assert len(job.next()) <= now.checks_left < N - 100
    assert job.labels.drop(rows).equals(BIASED.drop(rows))
    assert "100 verified" in repr(job) and "checks left" in repr(job)


@pytest.mark.parametrize("word", ["can't tell", None])
def test_rows_that_nobody_can_tell_count_as_wrong(word):
    is_hard = SIZE.between(0.5, 0.52)
    job = finish(Cleanup(BIASED, SIZE, random_state=0), TRUTH.astype(object).mask(is_hard, word))
    is_unclear = job.status == "can't tell"
    assert is_unclear.any() and is_hard[is_unclear].all()
    assert ((job.labels != TRUTH) | is_unclear).mean() <= 0.05


def test_too_many_such_rows_stop_the_job_until_some_are_settled():
    job = Cleanup(BIASED, SIZE, random_state=0)
    rows = job.next()
    job.record(pd.Series("can't tell", rows[:31]))
    with pytest.raises(ValueError, match="cannot tell 31 rows, and only 30 may"):
        job.next()
    assert not job.progress.is_met
    assert job.record(TRUTH[rows[:31]]).next().equals(rows[31:])


def test_a_stricter_target_after_the_end_gets_a_new_test():
    job = finish(Cleanup(UNSURE, STATED, max_wrong=0.2, random_state=0))
    job.max_wrong = 0.05
    assert not job.progress.is_met
    assert finish(job).progress.passed > N / 4


def test_a_second_job_with_the_same_seed_does_not_test_the_corrected_rows():
    first = finish(Cleanup(UNSURE, max_wrong=0.2, random_state=0))
    second = finish(Cleanup(first.labels, max_wrong=0.02, random_state=0))
    assert (first.labels != TRUTH).mean() > 0.05
    assert (second.labels != TRUTH).mean() <= 0.02


def test_a_new_class_and_missing_labels_are_learnt():
    truth = TRUTH.mask(SIZE < 0.2, "tiny")
    job = finish(Cleanup(TRUTH.mask(STATED < 0.3), SIZE, random_state=0), truth)
    assert job.labels.notna().all()
    assert (job.labels[job.status == "passed"] == "tiny").sum() > 50


@pytest.mark.parametrize("y", [[1], ["a", "b"], [True] * 30, [0, 1, 2] * 12, list(range(60))])
def test_tiny_and_odd_tables_end(y):
    job = finish(Cleanup(y, random_state=0), pd.Series(y))
    assert job.labels.tolist() == y


def test_a_target_that_needs_nearly_every_row_says_so_after_the_first_sheet():
    job = Cleanup(UNSURE, max_wrong=0.01, random_state=0)
    job.record(TRUTH[job.next()])
    with pytest.warns(UserWarning, match=r"nearly every row.* at max_wrong=0\.02"):
        now = job.progress
    assert now.checks_left > now.looser[0.02] > now.looser[0.04]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"max_wrong": 5}, "max_wrong must lie between"),
        ({"max_wrong": 0.0}, "max_wrong must lie between"),
        ({"confidence": 95}, "confidence must lie"),
        ({"X": SIZE[:10]}, "X has 10 rows"),
        ({"X": SIZE[::-1]}, "different indexes"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        Cleanup(BIASED, **arguments)


def test_a_refused_call_changes_nothing():
    job = Cleanup(BIASED, random_state=0)
    first, second = job.next()[:2]
    job.record({first: "large"})
    for wrong in ({first: "small"}, {"no such row": "small"}, {first: "Large"}):
        with pytest.raises(ValueError, match="Nothing was changed"):
            job.record({second: "large"} | wrong)
    assert job.progress.verified == 1
    assert job.record({first: "small"}, correct=True).labels[first] == "small"


def routing_counts(rng, error_at, n_tested=400):
    confidence = rng.uniform(0.5, 1, n_tested)
    is_wrong = rng.random(n_tested) < error_at(confidence)
    tested = pd.DataFrame({"confidence": confidence, "is_wrong": is_wrong})
    return count_errors(pd.Series(rng.uniform(0.5, 1, 200)), tested.assign(group=tested.index))


def test_a_threshold_for_new_rows_is_seldom_too_loose():
    """With an error of 1 - confidence, the rows above 0.8 are 10% wrong."""
    rng = np.random.default_rng(0)
    found = [least_confidence(routing_counts(rng, lambda c: 1 - c), 0.1, 0.8) for _ in range(60)]
    found = np.array(found, float)
    assert (found < 0.8).sum() <= 20 and np.nanmedian(found) < 0.87


def test_a_model_that_is_wrong_where_it_is_sure_gets_no_threshold():
    counts = routing_counts(np.random.default_rng(0), lambda c: 0.5 * (c > 0.9))
    assert least_confidence(counts, 0.05, 0.95) is None
