"""A program that is too large is refused before it is built, and a long fit shows one bar."""

import re
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures

from lpc_helpers import LPC, KernelLPC, NoisyLabelClassifier, symmetric_transition
from lpc_helpers.minimax import FeatureMap, estimate_moments, progress, solver
from lpc_helpers.minimax.moments import COMBINATIONS, count_blocks
from lpc_helpers.noise import read_labels


@pytest.fixture
def no_estimate(monkeypatch):
    monkeypatch.setattr(NoisyLabelClassifier, "fit", lambda *_: pytest.fail("It estimated first."))


@pytest.mark.usefixtures("no_estimate")
@pytest.mark.parametrize(
    ("model", "rows", "columns", "classes"),
    [
        (LPC("estimate", features="quadratic"), 1000, 384, 2),
        (LPC("estimate", features="cubic"), 500, 384, 2),
        (LPC("estimate", features="threshold"), 2000, 200, 6),
        (LPC("estimate", features="kernel"), 30_000, 2, 100),
        (LPC("estimate", features=PolynomialFeatures()), 1000, 384, 2),
        (LPC(symmetric_transition(0.2), features="quadratic"), 1000, 384, 2),
        (LPC("estimate"), 6000, 2, 6000),
        (KernelLPC("estimate", n_components=300), 20_000, 8, 40),
    ],
)
def test_a_refusal_for_size_comes_before_the_memory_is_spent(model, rows, columns, classes):
    X, y = np.random.default_rng(0).normal(size=(rows, columns)), np.arange(rows) % classes
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="the limit is 10,000"):
            model.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4 * X.nbytes + 5e6


@pytest.mark.usefixtures("no_estimate")
@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LPC("estimate", combine="mean"), "combine"),
        (LPC("estimate", uncertainty="hoeffding", feature_range=(0, 1)), "feature_range"),
        (KernelLPC("estimate", kernel=lambda a, b: -a @ b.T), "positive semi-definite"),
    ],
)
def test_other_refusals_come_before_the_noise_is_estimated(model, message, noisy_mixture):
    with pytest.raises(ValueError, match=message):
        model.fit(*noisy_mixture[:2])


def test_landmarks_that_add_no_rank_do_not_count(noisy_mixture, monkeypatch):
    monkeypatch.setattr(solver, "MAX_MOMENTS", 4)
    X, y, transition = noisy_mixture
    assert KernelLPC(transition, kernel="linear").fit(X, y).weights_.shape == (2, 2)


@pytest.mark.parametrize("container", [np.asarray, sparse.coo_matrix])
@pytest.mark.parametrize(
    "features", ["linear", "quadratic", "cubic", "threshold", "kernel", FunctionTransformer()]
)
def test_the_count_of_features_is_that_of_the_map(features, container):
    X = np.random.default_rng(0).integers(4, size=(30, 3))
    X = container(np.column_stack([X, 2 * X[:, 0], np.ones(30)]))
    feature_map = FeatureMap(features).fit(X)
    assert feature_map.count_features(X) == feature_map.transform(X).shape[1]


@pytest.mark.parametrize("combine", COMBINATIONS)
@pytest.mark.parametrize("last", [1, None])
@pytest.mark.parametrize("rate", [0.1, 0.2])
def test_the_count_of_blocks_is_that_of_the_moments(combine, last, rate):
    transition = {"a": symmetric_transition(0.1), "b": symmetric_transition(rate)}
    labels = read_labels([0, 1, 0, 1, last], transition, list("aabbb"))
    moments = estimate_moments(np.ones((5, 1)), labels, combine)
    assert count_blocks(labels, combine) == len(moments.mean)


@pytest.mark.parametrize("on_empty", ["widen", "project"])
@pytest.mark.parametrize("estimator", [LPC, KernelLPC])
def test_a_long_fit_counts_its_repair_in_the_same_bar(
    estimator, on_empty, bars, monkeypatch, capsys
):
    states, show = [], progress.tqdm.set_postfix_str
    monkeypatch.setattr(
        progress.tqdm, "set_postfix_str", lambda *a, **k: (states.append(a[1]), show(*a, **k))
    )
    X, y = np.random.default_rng(0).normal(size=(50, 40)), np.repeat([0, 1], [5, 45])
    model = estimator(symmetric_transition(0.4), on_empty=on_empty).fit(X, y)
    assert model.repair_.kind == on_empty
    assert any(state.startswith("distance") for state in states)
    shown = capsys.readouterr().err
    assert shown.count("\n") == 1
    assert re.findall(r"(\d+) steps \[", shown)[-1] == str(len(states))


def test_a_bar_inside_another_adds_to_it(bars, capsys):
    with progress.one_bar("outer", verbose=True), progress.progress_bar("inner", True) as bar:
        bar.update(3)
    shown = capsys.readouterr().err
    assert "outer: 3 steps" in shown
    assert "inner" not in shown
