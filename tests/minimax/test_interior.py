"""The Newton matrix against its definition, and the working set against cvxpy on all anchors."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

from lpc_helpers import LPC, EmptySetError
from lpc_helpers.minimax import solve
from lpc_helpers.minimax.interior import (
    matrix,
    newton,
    project_by_interior,
    shortfall_by_interior,
    solve_by_interior,
    working_set,
)
from lpc_helpers.minimax.progress import Progress


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize(
    ("blocks", "classes", "width"), [(3, 2, 11), (12, 3, 4), (5, 5, 6), (5, 6, 2)]
)
def test_the_newton_matrix_is_the_sum_of_its_kronecker_products(
    blocks, classes, width, fixed, monkeypatch
):
    monkeypatch.setattr(matrix, "BLOCK_SIZE", 1)
    rng, n = np.random.default_rng(0), 300
    mixing, psi = rng.normal(size=(blocks, classes)), rng.normal(size=(width, n))
    diagonal, factor = rng.random((2, classes, n))
    squares = [(1, factor)]
    if fixed:  # the rows of M then sum to zero
        squares = [(1, factor - factor.mean(axis=0)), (-1, diagonal / diagonal.sum(axis=0) ** 0.5)]
    expected = 0
    for i in range(n):
        inner = np.diag(diagonal[:, i]) + sum(s * np.outer(f[:, i], f[:, i]) for s, f in squares)
        expected += np.kron(mixing @ inner @ mixing.T, np.outer(psi[:, i], psi[:, i]))
    found = matrix.NewtonMatrix(mixing, width, fixed=fixed).fill(psi, diagonal, squares)
    size = blocks * width
    np.testing.assert_allclose(np.triu(found[:size, :size]), np.triu(expected), atol=1e-9)


@pytest.fixture
def tall_program(random_problem, monkeypatch):
    """Small programs that get the working set and the corrections of a large one."""
    monkeypatch.setattr(working_set, "FEW_ANCHORS", 8)
    monkeypatch.setattr(newton, "MOMENTS_PER_CORRECTION", 4)

    def make(seed):
        X, y, transition = random_problem(seed, n=150)
        return LPC(transition, uncertainty=1.0).fit(X, y).program_

    return make


@pytest.mark.parametrize("ball", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_the_working_set_finds_the_optimum_over_all_anchors(seed, ball, tall_program):
    program = tall_program(seed)
    if ball:
        radius = np.linalg.norm(program.half_width)
        program = replace(program, half_width=0 * program.half_width, radius=radius)
    found = solve_by_interior(program, Progress())
    assert found.minimax_risk == pytest.approx(solve(program, "cvxpy").minimax_risk, abs=1e-6)
    assert not found.worst_case.any(axis=1).all()  # some anchors were left out


@pytest.mark.parametrize("seed", range(3))
def test_the_working_set_measures_an_empty_set(seed, tall_program):
    program = tall_program(seed)
    program = replace(program, centre=program.centre * [1, 9, 9, 9])
    with pytest.raises(EmptySetError):
        solve_by_interior(program, Progress())
    p, growth = cp.Variable((150, program.n_classes), nonneg=True), cp.Variable()
    residual = program.mixing @ p.T @ program.anchors - program.centre
    nearest = cp.Problem(cp.Minimize(cp.norm(residual, "fro")), [cp.sum(p) == 1])
    distance = project_by_interior(program, Progress()).distance
    assert distance == pytest.approx(nearest.solve(cp.CLARABEL), abs=1e-6)
    covers = [cp.sum(p) == 1, cp.abs(residual) <= program.half_width + growth]
    least = cp.Problem(cp.Minimize(growth), covers).solve(cp.CLARABEL)
    unit = np.ones_like(program.centre)
    assert shortfall_by_interior(program, unit, Progress()) == pytest.approx(least, abs=1e-6)


def test_a_warm_start_that_breaks_down_is_replaced_by_a_cold_one(tall_program, monkeypatch):
    def ruin(path, *arguments, **keywords):
        path.anchors.slack[:] = 0

    monkeypatch.setattr(newton.Path, "resume", ruin)
    program = tall_program(1)
    expected = solve(program, "cvxpy").minimax_risk
    assert solve_by_interior(program, Progress()).minimax_risk == pytest.approx(expected, abs=1e-6)
