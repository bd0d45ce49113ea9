"""The parts of NoisyLabelClassifier, each against a second formulation."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import check_grad
from scipy.special import logsumexp, softmax
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge as ReferenceRidge
from sklearn.tree import ExtraTreeRegressor

from lpc_helpers.classifiers.blend import folds, forest, likelihood, ridge, wide
from lpc_helpers.classifiers.blend.items import Items
from lpc_helpers.classifiers.blend.targets import regression_targets, restate
from lpc_helpers.classifiers.blend.unknown import MATRICES, ONE_RATE, RATES, UnknownMatrices
from lpc_helpers.classifiers.kernels import Kernel

CYCLE = 0.7 * np.eye(3) + 0.3 * np.roll(np.eye(3), 1, axis=0)


def items_of(counts):
    rows = np.arange(len(counts))
    return Items(rows, rows, sparse.csr_array(counts), np.ones(len(counts)), None)


def test_leave_one_out_scores_equal_refitting(monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", np.array([3.0]))
    rng = np.random.default_rng(0)
    X, targets, weights = rng.normal(size=(20, 3)), rng.normal(size=(20, 2)), rng.random(20) + 0.5
    scores = ridge.Ridge(None, X).fit_held_out(X, targets, weights)
    reference = ReferenceRidge(alpha=3 * np.cov(X.T, aweights=weights, ddof=0).trace())
    for row, rest in enumerate(~np.eye(20, dtype=bool)):
        reference.fit(X[rest], targets[rest], weights[rest])
        # The level stays that of all rows.
        moved = np.average(targets, 0, weights) - np.average(targets[rest], 0, weights[rest])
        np.testing.assert_allclose(scores[row], reference.predict(X[[row]])[0] + moved)


def test_cross_validated_sparse_scores_equal_scikit_learns(monkeypatch):
    monkeypatch.setattr(wide, "PENALTIES", np.array([0.5]))
    monkeypatch.setattr(folds, "FOLDS", 20)
    monkeypatch.setattr(wide, "TOLERANCE", 1e-12)
    rng = np.random.default_rng(0)
    X = rng.random((20, 50)) * (rng.random((20, 50)) < 0.2)
    targets, weights = rng.normal(size=(20, 3)), rng.random(20) + 0.5
    targets -= targets.mean(axis=1, keepdims=True)
    learner = wide.WideRidge(0)
    scores = learner.fit_held_out(sparse.csr_matrix(X), targets, weights)
    reference = ReferenceRidge(alpha=0.5 * X.var(axis=0).sum())
    for row, rest in enumerate(~np.eye(20, dtype=bool)):
        reference.fit(X[rest], targets[rest], weights[rest])
        np.testing.assert_allclose(scores[row], reference.predict(X[[row]])[0], atol=1e-8)
    expected = reference.fit(X, targets, weights).predict(X)
    np.testing.assert_allclose(learner.predict(sparse.csr_matrix(X)), expected, atol=1e-8)


@pytest.mark.parametrize("form", [ONE_RATE, RATES, MATRICES])
def test_the_gradient_of_the_matrices_matches_finite_differences(form):
    rng, free = np.random.default_rng(0), UnknownMatrices(2, 3, form)
    counts = rng.random(free.shape)

    def total(parameters):
        return free.cost(parameters, counts)[0] - (counts * np.log(free.matrices(parameters))).sum()

    point = rng.normal(scale=0.5, size=sum(free.sizes))
    assert check_grad(total, lambda parameters: free.cost(parameters, counts)[1], point) < 1e-5


@pytest.mark.parametrize("gamma", [None, 0.5])
def test_scores_from_the_sums_of_folds_equal_refitting(gamma, monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", np.array([3.0]))
    monkeypatch.setattr(ridge, "BLOCK_ROWS", 4)
    rng = np.random.default_rng(0)
    X, targets, weights = rng.normal(size=(90, 3)), rng.normal(size=(90, 2)), rng.random(90) + 0.5
    groups = np.arange(90) // 9
    learner = ridge.Ridge(gamma and Kernel("rbf", gamma), X[:8])
    scores = learner.fit_held_out(X, targets, weights, groups)

    psi = Nystroem(gamma=gamma, n_components=8).fit(X[:8]).transform(X) if gamma else X
    tuning = folds.draw_folds(90, groups, 0, count=10) >= 3
    variance = np.cov(psi[tuning].T, aweights=weights[tuning], ddof=0).trace()
    reference = ReferenceRidge(alpha=3 * variance)
    for out in groups == np.arange(10)[:, None]:
        reference.fit(psi[~out], targets[~out], weights[~out])
        np.testing.assert_allclose(scores[out], reference.predict(psi[out]), atol=1e-6)
    expected = reference.fit(psi, targets, weights).predict(psi)
    np.testing.assert_allclose(learner.predict(X), expected, atol=1e-6)


def test_folds_choose_a_small_penalty_only_for_clean_targets():
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(300, 30)), rng.normal(size=(300, 1))
    learner = ridge.Ridge(None, X[:0])
    learner.fit_held_out(X, X[:, :1], np.ones(300))
    np.testing.assert_allclose(learner.predict(X), X[:, :1], atol=0.01)
    learner.fit_held_out(X, noise, np.ones(300))
    # With no penalty, 30 columns would explain a tenth of the noise.
    assert learner.predict(X).var() < 0.02


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_forest_scores_a_group_without_seeing_it(n_classes, monkeypatch):
    monkeypatch.setattr(forest, "SPLIT_ROWS", 50)
    rng, groups = np.random.default_rng(0), np.arange(200) // 4
    X, targets = rng.normal(size=(50, 3))[groups], np.eye(n_classes)[groups % n_classes]

    def scores(targets):
        learner = forest.Forest(ExtraTreeRegressor, 1, 2, 0)
        return learner.fit_held_out(X, targets, np.ones(200), groups)

    first, second = scores(targets), scores(np.vstack([targets[4:8], targets[4:]]))
    np.testing.assert_allclose(first[:4], second[:4], atol=1e-6)
    assert np.abs(first - second).max() > 0.1


def test_a_leaf_is_the_mean_of_its_whole_bag(monkeypatch):
    monkeypatch.setattr(forest, "SPLIT_ROWS", 5)
    rng = np.random.default_rng(0)
    X, targets = rng.integers(2, size=(4000, 1)), rng.normal(size=(4000, 2))
    learner = forest.Forest(ExtraTreeRegressor, 1, 1, 0)
    learner.fit_held_out(X, targets + X, np.ones(4000))
    means = [(targets + X)[X[:, 0] == value].mean(axis=0) for value in (0, 1)]
    # Means of the 30 rows that found the splits would miss these by about 0.03.
    np.testing.assert_allclose(learner.predict([[0], [1]]), means, atol=0.01)


@pytest.mark.parametrize(("rival_skill", "trees"), [(0, 100), (1, 3)])
def test_a_wide_forest_grows_only_if_it_beats_its_rivals(rival_skill, trees, monkeypatch):
    monkeypatch.setattr(forest, "TRIAL_ENTRIES", 1)
    X = np.random.default_rng(0).normal(size=(200, 4))
    targets, learner = np.sign(X[:, :2]), forest.Forest(ExtraTreeRegressor, 2, 2, 0)
    learner.fit_held_out(X, targets, np.ones(200), rivals=[rival_skill * targets])
    assert len(learner.trees) == trees


def test_restating_equals_fitting_to_the_corrected_targets(monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", np.array([3.0]))
    rng = np.random.default_rng(0)
    X, items = rng.normal(size=(60, 3)), items_of(np.eye(3)[rng.integers(3, size=60)])
    before, after = (regression_targets(items, [matrix]) for matrix in (np.eye(3), CYCLE))
    restated, refitted = ridge.Ridge(None, X), ridge.Ridge(None, X)
    scores = restated.fit_held_out(X, *before)[None]
    assert restate([restated], scores, before, after)
    np.testing.assert_allclose(scores[0], refitted.fit_held_out(X, *after), atol=1e-3)
    np.testing.assert_allclose(restated.predict(X), refitted.predict(X), atol=1e-3)
    assert not restate([restated], scores, before, (after[0], rng.random(60)))


def test_a_few_copies_leave_the_targets_unbiased():
    counts = np.vstack([np.tile(np.eye(3), (10, 1)), [1, 1, 0]])
    targets, _ = regression_targets(items_of(counts), [CYCLE])
    np.testing.assert_allclose(CYCLE.T @ targets[:3], np.eye(3) - 1 / 3, atol=2e-3)


@pytest.mark.parametrize("is_soft", [False, True])
def test_the_likelihood_in_batches_equals_its_definition(is_soft, monkeypatch):
    monkeypatch.setattr(likelihood, "BATCH_ENTRIES", 21)
    rng = np.random.default_rng(0)
    scores, counts = rng.normal(size=(2, 20, 3)), rng.integers(3, size=(20, 3))
    soft = rng.dirichlet(np.ones(3), 20) if is_soft else None
    batched = likelihood.Likelihood(scores, items_of(counts), soft)

    def cost(point):
        logs = np.log(softmax(np.tensordot(point[:2], scores, 1) + point[2:], axis=1))
        said = counts @ np.log(CYCLE + 0.1)
        return -(soft * logs).sum() if is_soft else -logsumexp(logs + said, axis=1).sum()

    def misfit(point):
        return batched.misfit(point[:2], point[2:], [CYCLE + 0.1])

    point = rng.normal(size=5)
    assert misfit(point).cost == pytest.approx(cost(point))
    assert check_grad(cost, lambda point: np.append(*misfit(point)[1:3]), point) < 1e-4
