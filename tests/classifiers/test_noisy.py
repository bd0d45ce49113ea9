import threading

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from lpc_helpers import (
    LPC,
    ColumnWarning,
    NoisyLabelClassifier,
    binary_transition,
    certify,
    corrupt_labels,
    symmetric_transition,
)
from lpc_helpers.classifiers.blend import ridge, stack, workers
from lpc_helpers.data import make_mixture
from lpc_helpers.minimax import progress

ASYMMETRIC = binary_transition(0.3, 0.1)


def overlapping(n, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    return X, (rng.random(n) < expit(2 * X[:, 0])).astype(int)


def test_probabilities_are_those_of_the_clean_class():
    X, y_true = overlapping(3000, 0)
    y_noisy = corrupt_labels(y_true, ASYMMETRIC, random_state=0)
    predicted = NoisyLabelClassifier(ASYMMETRIC, random_state=0).fit(X, y_noisy).predict_proba(X)
    clean = expit(2 * X[:, 0])
    assert np.abs(predicted[:, 1] - clean).mean() < np.abs(0.1 + 0.6 * clean - clean).mean() / 2


def test_overlap_is_not_taken_for_noise():
    model = NoisyLabelClassifier(random_state=0).fit(*overlapping(1500, 0))
    assert np.diag(model.transition_).min() > 0.97


def test_an_estimated_matrix_is_close_but_certifies_nothing():
    X, y_true = make_mixture(2000, 0)
    y_noisy = corrupt_labels(y_true, ASYMMETRIC, random_state=0)
    model = LPC("estimate", features="cubic", random_state=0).fit(X, y_noisy)
    np.testing.assert_allclose(model.transition_, ASYMMETRIC, atol=0.05)
    with pytest.raises(ValueError, match="noisy labels alone"):
        certify(model.predict(X), y_noisy, model.transition_)


def test_some_sources_may_be_estimated_beside_known_ones():
    X, y_true = make_mixture(1500, 0)
    trusted = np.arange(1500) < 100
    y = np.where(trusted, y_true, corrupt_labels(y_true, ASYMMETRIC, random_state=0))
    model = NoisyLabelClassifier({True: None, False: "estimate"}, random_state=0).fit(X, y, trusted)
    np.testing.assert_array_equal(model.transition_[True], np.eye(2))
    np.testing.assert_allclose(model.transition_[False], ASYMMETRIC, atol=0.06)


def test_a_crowds_rates_come_from_its_disagreements_and_its_items_are_not_split():
    # The features are pure noise, so any held-out skill would have leaked from a fellow answer.
    rng, rates = np.random.default_rng(0), [0.05, 0.2, 0.3, 0.4]
    X, y_true = rng.normal(size=(500, 4)), rng.integers(2, size=500)
    answers = [
        corrupt_labels(y_true, symmetric_transition(rate), random_state=rng) for rate in rates
    ]
    model = NoisyLabelClassifier(random_state=0)
    model.fit(np.tile(X, (4, 1)), np.concatenate(answers), np.repeat(range(4), 500))
    assert model.n_items_ == 500
    found = [1 - np.diag(model.transition_[worker]).mean() for worker in range(4)]
    np.testing.assert_allclose(found, rates, atol=0.08)
    assert np.abs(model.predict_proba(rng.normal(size=(200, 4))) - 0.5).mean() < 0.1


def test_rows_that_repeat_by_chance_stay_separate_examples_unless_told():
    X = np.arange(200)[:, None] % 2
    model = NoisyLabelClassifier(None, random_state=0)
    assert model.fit(X, X[:, 0]).n_items_ == 200
    assert model.score(X, X[:, 0]) == 1
    assert model.fit(X, X[:, 0], items=np.arange(200) % 50).n_items_ == 50


def test_mixed_columns_gaps_and_unseen_values():
    rng = np.random.default_rng(0)
    colour = rng.choice(["red", "blue", None], 200)
    table = pd.DataFrame(
        {
            "colour": pd.Categorical(colour),
            "count": pd.array(rng.choice([1, 2, None], 200), dtype="Int64"),
            "flag": pd.array(rng.choice([True, False, None], 200), dtype="boolean"),
            "day": pd.Series(pd.date_range("2020-01-01", periods=200)).mask(colour == "blue"),
            "id": [f"id{row}" for row in range(200)],
            "empty": np.nan,
        }
    )
    y = colour == "red"
    with pytest.warns(ColumnWarning, match='"id"|"empty"'):
        model = NoisyLabelClassifier(None, random_state=0).fit(table, y)
    assert model.score(table, y) == 1
    assert np.isfinite(model.predict_proba(table.assign(colour="green", count=None))).all()
    with pytest.raises(ValueError, match="'count' held numbers"):
        model.predict(table.assign(count="many"))
    with pytest.raises(ValueError, match="'empty' contains infinity"):
        model.fit(table.assign(empty=np.inf), y)


def test_a_singular_matrix_still_separates_what_it_can():
    singular = np.array([[2, 0, 1], [0, 2, 1], [1, 1, 1]]) / 3
    y_true = np.arange(600) % 3
    X = np.random.default_rng(0).normal(scale=0.1, size=(600, 3)) + np.eye(3)[y_true]
    model = NoisyLabelClassifier(singular, random_state=0)
    model.fit(X, corrupt_labels(y_true, singular, random_state=0))
    assert model.score(X[y_true < 2], y_true[y_true < 2]) > 0.95


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_any_number_of_threads_gives_the_same_bits(estimator, monkeypatch):
    monkeypatch.setattr(ridge, "ROWS_PER_FEATURE", 0)
    X, y = overlapping(150, 0)
    words = [f"row {number} leans {value:.0f}" for number, value in enumerate(X[:, 0])]
    X = X if estimator else pd.DataFrame(X).rename(columns=str).assign(text=words)
    one, three = (
        NoisyLabelClassifier(estimator=estimator, random_state=0, n_jobs=n_jobs).fit(X, y)
        for n_jobs in (1, 3)
    )
    np.testing.assert_array_equal(one.posterior_, three.posterior_)
    np.testing.assert_array_equal(one.predict_proba(X), three.predict_proba(X))


def test_n_jobs_starts_threads():
    meeting = threading.Barrier(2, timeout=60)
    with workers.working("test", 2, False, own_threads=False):
        assert set(workers.each_of(lambda _: meeting.wait(), range(2), "meeting")) == {0, 1}


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_a_bad_number_of_threads_is_named(n_jobs):
    with pytest.raises(ValueError, match="n_jobs must be"):
        NoisyLabelClassifier(n_jobs=n_jobs).fit(*overlapping(20, 0))


@pytest.mark.parametrize(
    ("quiet_seconds", "verbose", "is_watched", "is_shown"),
    [
        (1e6, False, True, False),
        (0, False, True, True),
        (0, False, False, False),
        (1e6, True, False, True),
    ],
)
def test_progress_is_shown_if_asked_for_or_late(
    quiet_seconds, verbose, is_watched, is_shown, bars, monkeypatch, capsys
):
    monkeypatch.setattr(progress, "is_watched", lambda: is_watched)
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet_seconds)
    NoisyLabelClassifier(verbose=verbose).fit(*overlapping(20, 0))
    assert ("weighing the models" in capsys.readouterr().err) == is_shown


def test_a_sample_of_a_long_table_weighs_the_models_as_all_of_it_does(monkeypatch):
    X, y_true = overlapping(6000, 0)
    y_noisy = corrupt_labels(y_true, ASYMMETRIC, random_state=0)
    model = NoisyLabelClassifier(ASYMMETRIC, estimator=LogisticRegression(), random_state=0)
    whole = model.fit(X, y_noisy).posterior_
    monkeypatch.setattr(stack, "ENOUGH", 3000)
    assert 0 < np.abs(model.fit(X, y_noisy).posterior_ - whole).mean() < 0.02


def test_constant_and_repeated_text_columns_change_nothing(noisy_mixture):
    X, y, transition = noisy_mixture
    table = pd.DataFrame({"x": X[:, 1], "side": np.where(X[:, 0] < 2, "left", "right")})
    padded = table.assign(again=table["side"], same="always", empty=np.nan)
    model = NoisyLabelClassifier(transition, random_state=0)
    expected = model.fit(table, y).predict_proba(table)
    with pytest.warns(ColumnWarning, match='"same"|"empty"'):
        model.fit(padded, y)
    np.testing.assert_allclose(model.predict_proba(padded), expected)
