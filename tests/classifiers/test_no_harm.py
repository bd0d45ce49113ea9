"""The default model beside the simple method, on inputs that could mislead it."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from lpc_helpers import NoisyLabelClassifier, binary_transition, corrupt_labels, rank_suspects


def quick(transition="estimate"):
    return NoisyLabelClassifier(transition, estimator=LogisticRegression(), random_state=0)


def clusters(n, n_classes, gap, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_classes, size=n)
    return gap * rng.normal(size=(n_classes, 8))[truth] + rng.normal(size=(n, 8)), truth


@pytest.mark.parametrize("plateau", [0.45, 0.6])
def test_a_class_that_is_never_certain_is_not_taken_for_noise(plateau):
    """The labels are right. Class 1 levels off, which looks like flips from it to class 0."""
    rng = np.random.default_rng(0)
    X = rng.choice([-3, 0.5, 4], (6000, 1)) + rng.normal(scale=0.1, size=(6000, 1))
    y = (rng.random(6000) < plateau * expit(X[:, 0])).astype(int)
    simple = NoisyLabelClassifier(None, random_state=0).fit(X[:3000], y[:3000])
    ours = NoisyLabelClassifier(random_state=0).fit(X[:3000], y[:3000])
    assert ours.score(X[3000:], y[3000:]) > simple.score(X[3000:], y[3000:]) - 0.02


def test_lopsided_noise_on_separated_classes_is_still_corrected():
    X, truth = clusters(2000, 2, gap=1)
    y = corrupt_labels(truth, binary_transition(0.35, 0.05), random_state=0)
    assert quick().fit(X, y).score(X, truth) > quick(None).fit(X, y).score(X, truth) + 0.02


def test_one_sided_rules_teach_as_much_as_their_vote():
    X, truth = clusters(900, 3, gap=0.7)
    own = np.arange(9) % 3
    fires = np.random.default_rng(0).random((900, 9)) < np.where(truth[:, None] == own, 0.3, 0.04)
    item, rule = np.nonzero(fires)
    ours = quick().fit(X[item], own[rule], rule, item)
    simple = LogisticRegression().fit(X[item], own[rule])
    assert ours.score(X, truth) > simple.score(X, truth) - 0.02


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_verdicts_do_no_harm_with_many_classes():
    X, truth = clusters(3000, 100, gap=1.5)
    y = np.where(np.arange(3000) % 10 == 0, (truth + np.arange(3000)) % 100, truth)[:1500]
    verified = pd.Series(truth[:1500]).sample(200, random_state=0)
    overwritten = verified.combine_first(pd.Series(y))
    ours, simple = quick().fit(X[:1500], y, verified=verified), quick().fit(X[:1500], overwritten)
    assert ours.score(X[1500:], truth[1500:]) > simple.score(X[1500:], truth[1500:]) - 0.01


def network(n=3000, n_classes=10):
    """Calibrated probabilities, the truth, and labels of which a tenth are drawn at random."""
    rng = np.random.default_rng(0)
    chances = softmax(4 * rng.normal(size=(n, n_classes)), axis=1)
    truth = (chances.cumsum(axis=1) < rng.random((n, 1))).sum(axis=1)
    return chances, truth, np.where(rng.random(n) < 0.1, rng.integers(n_classes, size=n), truth)


def test_given_probabilities_rank_labels_by_their_own_probability_and_count_them():
    chances, truth, y = network()
    table = rank_suspects(None, y, probabilities=chances)
    assert (np.diff(chances[np.arange(len(y)), y][table.index]) >= 0).all()
    assert table["p_wrong"].mean() == pytest.approx(np.mean(y != truth), abs=0.02)


def test_verdicts_do_not_spoil_the_ranking_of_a_good_model():
    chances, truth, y = network()
    verified = pd.Series(truth[:200])
    before, after = (
        rank_suspects(None, y, probabilities=chances, verified=given).sort_index()["p_wrong"]
        for given in (None, verified)
    )
    precision = [average_precision_score((y != truth)[200:], p[200:]) for p in (before, after)]
    assert precision[1] > precision[0] - 0.005


def test_rounded_probabilities_and_classes_that_no_label_has():
    chances, truth, y = network(n=300, n_classes=400)
    chances[0] = 1 / 400
    for given in chances.round(2), pd.DataFrame(chances, columns=[*range(400)]).iloc[:, ::-1]:
        table = rank_suspects(None, y, probabilities=given).sort_index()
        assert average_precision_score(y != truth, table["p_wrong"]) > 0.4
    assert set(table["suggested"]) - set(y)


def test_soft_labels_are_learnt_as_they_are():
    X = np.random.default_rng(0).normal(size=(400, 2))
    shares = pd.DataFrame({"yes": expit(X[:, 0]), "no": expit(-X[:, 0])})
    shares.iloc[:5] = np.nan
    model = NoisyLabelClassifier(random_state=0).fit(X, shares)
    assert model.classes_.tolist() == ["no", "yes"]
    assert np.abs(model.predict_proba(X)[:, 1] - expit(X[:, 0])).mean() < 0.02
    np.testing.assert_allclose(model.posterior_[5:, 1], shares["yes"][5:])
    verified = pd.Series(np.where(X[:100, 0] > 0, "yes", "no"))
    assert model.fit(X, shares, verified=verified).predict([[2, 0], [-2, 0]]).tolist() == [
        "yes",
        "no",
    ]


@pytest.mark.parametrize(
    ("transition", "value", "cause"),
    [("estimate", 1, "must sum to 1"), (np.eye(2), 0.5, "leave out")],
)
def test_bad_soft_labels_are_refused(transition, value, cause):
    with pytest.raises(ValueError, match=cause):
        quick(transition).fit(np.eye(30), np.full((30, 2), value))


def test_blank_labels_are_missing_and_minus_one_must_be_a_class():
    X, truth = clusters(600, 3, gap=1)
    is_gap = np.arange(600) % 3 == 0
    expected = quick().fit(X, np.where(is_gap, np.nan, truth)).predict_proba(X)
    for blank in "", "?":
        y = pd.Series(truth, dtype=object).mask(is_gap, blank)
        np.testing.assert_allclose(quick().fit(X, y).predict_proba(X), expected)
    with pytest.raises(ValueError, match="Replace it by NaN"):
        quick().fit(X, np.where(is_gap, -1, truth))
    assert quick().fit(X, truth - 1).score(X, truth - 1) > 0.9


def test_unnamed_columns_are_not_matched_to_labels_that_count_from_one():
    chances, _, y = network(n=300, n_classes=3)
    with pytest.raises(ValueError, match="name the columns"):
        rank_suspects(None, y[y < 2] + 1, probabilities=chances[y < 2])
    assert 0 in set(rank_suspects(None, y[y > 0], probabilities=chances[y > 0])["suggested"])


def test_many_classes_do_not_excuse_two_certain_ones():
    with pytest.raises(ValueError, match="sums to 2"):
        rank_suspects(None, range(300), probabilities=np.eye(300) + np.eye(300)[::-1])


def test_soft_labels_of_a_class_that_is_never_the_likeliest():
    X = np.arange(200)[:, None] % 2
    share = 0.05 + 0.4 * X
    model = NoisyLabelClassifier(random_state=0).fit(X, np.hstack([1 - share, share]))
    np.testing.assert_allclose(model.predict_proba([[0], [1]])[:, 1], [0.05, 0.45], atol=0.02)


def test_a_fit_needs_no_stderr(monkeypatch):
    monkeypatch.setattr("sys.stderr", None)
    X, truth = clusters(100, 2, gap=2)
    assert quick().fit(X, truth).score(X, truth) > 0.9
