"""A user's own estimator or probabilities, groups of rows, and weights."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from lpc_helpers import NoisyLabelClassifier, rank_suspects, symmetric_transition

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=400)
X = RNG.normal(size=(400, 2)) + 4 * TRUTH[:, None]
IS_WRONG = RNG.random(400) < 0.2
Y = TRUTH ^ IS_WRONG


@pytest.mark.parametrize(
    "estimator",
    [LogisticRegression(), KNeighborsClassifier(25), RandomForestClassifier(20, max_depth=3)],
    ids=type,
)
def test_any_classifier_finds_the_flips_and_is_left_unfitted(estimator):
    model = NoisyLabelClassifier(estimator=estimator, random_state=0).fit(X, Y)
    assert model.score(X, TRUTH) > 0.95
    assert ((model.doubt_ > 0.5) == IS_WRONG).mean() > 0.95
    assert not hasattr(estimator, "classes_")
    again = NoisyLabelClassifier(estimator=estimator, random_state=0).fit(X, Y)
    np.testing.assert_array_equal(again.posterior_, model.posterior_)


def test_a_pipeline_is_given_the_texts_and_learns_from_verdicts():
    rng = np.random.default_rng(0)
    topics = {"rain": "weather", "snow": "weather", "goal": "sport", "race": "sport"}
    word = pd.Series(rng.choice(list(topics), 400))
    texts, truth = word + " number" + word.index.astype(str), word.map(topics)
    label = truth.mask(word == "race", "weather")
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression())
    model = NoisyLabelClassifier(estimator=pipeline, random_state=0)
    assert model.fit(texts, label).predict(["race"]) == ["weather"]
    assert model.fit(texts, label, verified=truth[:80]).predict(["race"]) == ["sport"]


def test_probabilities_stand_in_for_the_features():
    chance = 0.2 + 0.6 * TRUTH
    array = np.column_stack([1 - chance, chance])
    table = rank_suspects(None, Y, probabilities=array, random_state=0)
    assert set(table.index[: IS_WRONG.sum()]) == set(np.flatnonzero(IS_WRONG))
    shuffled = pd.DataFrame(array)[[1, 0]].sample(frac=1, random_state=0)
    again = rank_suspects(None, pd.Series(Y), probabilities=shuffled, random_state=0)
    np.testing.assert_allclose(again["p_wrong"].sort_index(), table["p_wrong"].sort_index())


def test_verdicts_correct_probabilities_from_elsewhere():
    """The model copies the labels, so it doubts none. The features and the verdicts do."""
    copied = np.eye(2)[Y] * 0.8 + 0.1
    verified = pd.Series(TRUTH[:100])
    table = rank_suspects(X, Y, probabilities=copied, verified=verified, random_state=0)
    assert ((table["p_wrong"].sort_index() > 0.5) == IS_WRONG).mean() > 0.95


@pytest.mark.parametrize("estimator", [None, KNeighborsClassifier(5)], ids=["ours", "own"])
def test_a_group_cannot_vouch_for_itself(estimator):
    """A patient's rows are alike and share a label, which is a toss of a coin."""
    rng, patient = np.random.default_rng(0), np.arange(480) // 6
    features = rng.normal(size=(80, 6))[patient] + rng.normal(scale=0.05, size=(480, 6))
    label = rng.integers(2, size=80)[patient]
    model = NoisyLabelClassifier(symmetric_transition(0.2, 2), estimator=estimator, random_state=0)
    assert model.fit(features, label).doubt_.mean() < 0.1
    assert model.fit(features, label, groups=patient).doubt_.mean() == pytest.approx(0.2, abs=0.05)


def test_a_group_may_hold_several_classes():
    model = NoisyLabelClassifier(random_state=0).fit(X, Y, groups=np.arange(400) // 10)
    assert (model.posterior_.argmax(axis=1) == TRUTH).mean() > 0.95


@pytest.mark.parametrize("estimator", [None, LogisticRegression()], ids=["ours", "own"])
def test_weights_decide_between_two_halves_that_disagree(estimator):
    is_first = np.arange(400) < 200
    label = np.where(is_first, TRUTH, 1 - TRUTH)
    model = NoisyLabelClassifier(estimator=estimator, random_state=0)
    assert model.fit(X, label, sample_weight=1 + 9 * is_first).score(X, TRUTH) > 0.95
    assert model.fit(X, label, sample_weight=10 - 9 * is_first).score(X, TRUTH) < 0.05


def test_a_row_of_no_weight_is_scored_but_teaches_nothing():
    weight, model = np.arange(400) < 300, NoisyLabelClassifier(random_state=0)
    first = model.fit(X, Y, sample_weight=weight).predict_proba(X)
    assert ((model.doubt_ > 0.5) == IS_WRONG)[300:].mean() > 0.95
    second = model.fit(X, np.where(weight, Y, 1 - Y), sample_weight=7 * weight).predict_proba(X)
    np.testing.assert_allclose(first, second, atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"estimator": LinearSVC()}, "predict_proba"),
        ({"estimator": LogisticRegression}, "predict_proba"),
        ({"estimator": KNeighborsClassifier(), "sample_weight": 1 + Y}, "takes none"),
        ({"sample_weight": -np.ones(400)}, "Negative"),
        ({"sample_weight": np.zeros(400)}, "weight"),
        ({"sample_weight": np.ones(3)}, "400 rows"),
        ({"groups": np.zeros(400)}, "group"),
        ({"groups": [1, 2]}, "groups"),
        ({"probabilities": np.ones((400, 1))}, "a column for each"),
        ({"probabilities": np.ones((40, 2)) / 2}, "a row for each"),
        ({"probabilities": np.full((400, 2), 0.45)}, "sums to 0.9"),
        ({"probabilities": pd.DataFrame(0.5, range(400), ["a", "b"])}, "Name each column"),
        ({"probabilities": np.full((400, 2), 3.0)}, "probabilities"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        rank_suspects(X, Y, **arguments)
