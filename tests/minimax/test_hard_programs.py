"""Every fast method against cvxpy, on the programs that break solvers."""

from dataclasses import replace

import numpy as np
import pytest

from lpc_helpers import LPC, EmptySetError, SolverError, TransitionSet, corrupt_labels
from lpc_helpers.minimax import FeatureMap, Program, estimate_moments, solve, solve_with_repair
from lpc_helpers.minimax import solver as solver_module
from lpc_helpers.minimax.interior import (
    project_by_interior,
    shortfall_by_interior,
    solve_by_interior,
)
from lpc_helpers.minimax.progress import Progress
from lpc_helpers.minimax.projection import project_onto_hull
from lpc_helpers.minimax.simplex import shortfall_by_simplex, solve_by_simplex
from lpc_helpers.noise import read_labels

SINGULAR = np.array([[2, 0, 1], [0, 2, 1], [1, 1, 1]]) / 3
FLAWS = ["none", "duplicate rows", "collinear", "singular", "lone row", "wide", "clean", "discrete"]


def flawed_program(flaw, seed, width):
    rng = np.random.default_rng(seed)
    n, d, n_classes = (
        (20, 25, 3) if flaw == "wide" else (70, 3, 3 if flaw == "singular" else 2 + seed % 4)
    )
    y = np.arange(n) % n_classes
    X = rng.normal(size=(n_classes, d))[y] + rng.normal(size=(n, d))
    transition = 0.6 * np.eye(n_classes) + 0.4 * rng.dirichlet(np.ones(n_classes), n_classes).T
    transition = {"singular": SINGULAR, "clean": np.eye(n_classes)}.get(flaw, transition)
    y = corrupt_labels(y, transition, random_state=rng)
    if flaw == "duplicate rows":
        X = X[np.arange(n) % 9]
    if flaw == "collinear":
        X = np.column_stack([X, X[:, 0] + X[:, 1], X[:, 2] + 1e-7 * X[:, 0]])
    if flaw == "discrete":
        X = (X > 0.5).astype(float)
    if flaw == "lone row":
        y = np.append(0, np.maximum(y[1:], 1))
    psi = FeatureMap().fit_transform(X)
    moments = estimate_moments(psi, read_labels(y, transition, classes=np.arange(n_classes)))
    error = moments.standard_error
    return Program(psi, moments.mixing, moments.mean, width * error), error


def risk_or_empty(method, *arguments):
    try:
        return method(*arguments).minimax_risk
    except EmptySetError:
        return -1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("width", [0, 0.3, 3])
@pytest.mark.parametrize("flaw", FLAWS)
class TestAgainstCvxpy:
    def test_box(self, flaw, width, seed):
        program, error = flawed_program(flaw, seed, width)
        repaired, _, _ = solve_with_repair(program, error, "widen")
        for each in [program] if repaired is program else [program, repaired]:
            expected = pytest.approx(risk_or_empty(solve, each, "cvxpy"), abs=1e-6)
            assert risk_or_empty(solve_by_simplex, each, Progress()) == expected
            assert risk_or_empty(solve_by_interior, each, Progress()) == expected

    @pytest.mark.parametrize(("ball", "fixed"), [(False, True), (True, False), (True, True)])
    def test_ball_and_fixed_marginal(self, flaw, width, seed, ball, fixed):
        program, error = flawed_program(flaw, seed, 0 if ball else width)
        radius = ball * width * np.linalg.norm(error)
        program = replace(program, radius=radius, fixed_marginal=fixed)
        repaired, solution, repair = solve_with_repair(program, error, "widen")
        assert solution.minimax_risk == pytest.approx(
            solve(repaired, "cvxpy").minimax_risk, abs=1e-6
        )
        # If nothing was repaired, cvxpy has just solved this very program.
        is_empty = repaired is not program and risk_or_empty(solve, program, "cvxpy") == -1
        assert (repair.kind == "widen") == is_empty


@pytest.mark.parametrize("flaw", FLAWS)
def test_both_methods_measure_the_same_distance_to_the_hull(flaw):
    program, error = flawed_program(flaw, seed=1, width=0)
    by_simplex = shortfall_by_simplex(program, error + 0.01, Progress())
    assert shortfall_by_interior(program, error + 0.01, Progress()) == pytest.approx(
        by_simplex, abs=1e-5
    )
    distance = project_onto_hull(program, Progress()).distance
    assert project_by_interior(program, Progress()).distance == pytest.approx(distance, abs=1e-4)


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("flaw", FLAWS)
def test_a_projected_set_can_be_solved(flaw, fixed):
    program, error = flawed_program(flaw, seed=1, width=0)
    repaired, solution, _ = solve_with_repair(
        replace(program, fixed_marginal=fixed), error, "project"
    )
    np.testing.assert_allclose(repaired.moments(solution.worst_case), repaired.centre, atol=1e-6)


def test_a_failed_method_hands_over_and_the_model_says_so(monkeypatch, noisy_mixture):
    def fail(*arguments):
        raise SolverError("failed")

    X, y, transition = noisy_mixture
    expected = LPC(transition).fit(X, y)
    monkeypatch.setattr(solver_module, "solve_by_simplex", fail)
    model = LPC(transition).fit(X, y)
    assert (expected.method_, model.method_) == ("simplex", "interior-point")
    assert model.minimax_risk_ == pytest.approx(expected.minimax_risk_, abs=1e-6)
    monkeypatch.setattr(solver_module, "solve_by_interior", fail)
    with pytest.raises(SolverError):
        LPC(transition).fit(X, y)


@pytest.mark.parametrize("seed", range(6))
def test_a_set_of_matrices_agrees_with_cvxpy_and_costs_more_than_any_member(seed, random_problem):
    X, y, transition = random_problem(seed, n=200)
    members = [transition, 0.8 * transition + 0.2 * np.eye(len(transition))]
    models = [
        LPC(matrix, uncertainty=2, on_empty="raise", solver=solver).fit(X, y).minimax_risk_
        for matrix in (TransitionSet.spanning(members), *members)
        for solver in ("auto", "cvxpy")
    ]
    assert models[0] == pytest.approx(models[1], abs=1e-6)
    assert models[0] >= max(models[2:]) - 1e-6


def test_a_range_of_rates_by_hand():
    # A noisy frequency of 0.7 is least decisive if no positive is lost and 0.2 of negatives turn.
    rates = TransitionSet.from_rates(rho_plus=(0, 0.2), rho_minus=(0.1, 0.2))
    model = LPC(rates, uncertainty="point").fit(np.zeros((10, 1)), [0] * 3 + [1] * 7)
    assert model.minimax_risk_ == pytest.approx(1 - (0.7 - 0.2) / 0.8)


def test_progress_is_shown_on_request(capsys, noisy_mixture):
    X, y, transition = noisy_mixture
    LPC(transition, verbose=True).fit(X, y)
    assert "steps" in capsys.readouterr().err
