"""Mehrotra's predictor-corrector iteration, with Gondzio's centrality corrections."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dpotrf

from ..program import Program
from ..progress import Progress
from .anchors import Anchors
from .cone import Step
from .penalties import Ball, Box, Ridge

MAX_STEPS = 300
TARGET_ERROR = 1e-9
# Rounding can stall the last digits; this many steps without progress end the iteration.
PATIENCE, STALLED_ERROR = 4, 1e-6
# How much of the way to the boundary a step goes, after a short predictor and after a long one.
CAUTIOUS_FRACTION, BOLD_FRACTION = 0.9, 0.99
# A correction reuses the factorisation, so larger systems can afford more of them.
MOMENTS_PER_CORRECTION, MAX_CORRECTIONS = 220, 4
# Each correction tries to lengthen a step by this much.
AMBITION = 0.2

Penalty = Callable[[float], Box | Ball | Ridge]


class Iterate(NamedTuple):
    """mu, gamma, the (n, K) masses, and their error."""

    weights: np.ndarray
    offset: float
    mass: np.ndarray
    error: float


class _Move(NamedTuple):
    """A change in (mu, gamma), the steps that go with it, and how far each side can take them."""

    change: np.ndarray
    steps: tuple[Step, Step]
    primal: float
    dual: float


class Path:
    """The iteration on one program. It can pause, and another can start from where it is."""

    def __init__(self, program: Program, penalty: Penalty, *, hull: bool) -> None:
        self.program = program
        self.anchors = Anchors(program, hull=hull)
        self.penalty = penalty(self.anchors.product)
        self.parts = self.anchors, self.penalty
        self.wanted = np.append(program.centre, [] if program.fixed_marginal else 1)
        self.weights, self.offset = np.zeros(program.centre.shape), -1.0
        self.best = Iterate(self.weights, self.offset, self.anchors.mass.T.copy(), 1e300)
        self.steps = self.stalled = 0
        self.is_unbounded = False

    @property
    def gap(self) -> float:
        return self.anchors.complementarity() + self.penalty.complementarity()

    def resume(self, earlier: "Path", kept: np.ndarray, share: float) -> None:
        """Move this share of the way to where ``earlier`` is, whose ``kept`` anchors come first."""
        self.weights = share * earlier.weights
        self.offset += share * (earlier.offset - self.offset)
        self.penalty.advance(self.penalty.step_to(earlier.penalty), share, share)
        scores = self.program.scores(self.weights)[len(kept) :].T + self.offset
        self.anchors.resume(earlier.anchors, kept, share, scores)

    def follow(self, progress: Progress, steps: int) -> bool:
        """Take this many steps, or fewer once it ``is_unbounded``. Say if the iteration ended."""
        task = "distance to attainable moments" if self.anchors.hull else "interior point"
        with _stopping_at_breakdown():
            for _ in range(steps):
                gap = self.gap
                miss = np.abs(self._residual(self.anchors.mass, self.penalty.dual))
                cost = miss[: self.weights.size] @ np.abs(self.weights).ravel()
                error = max(gap, miss.max(), cost)
                progress.step(f"{task}, error {error:.1e}")
                if error < self.best.error:
                    self.best = Iterate(
                        self.weights, self.offset, self.anchors.mass.T.copy(), error
                    )
                    self.stalled = 0
                elif self.best.error < STALLED_ERROR:
                    self.stalled += 1
                self.steps += 1
                if error < TARGET_ERROR or self.stalled >= PATIENCE or self.steps >= MAX_STEPS:
                    return True
                self._advance(self._plan(gap))
                if not self.anchors.hull and proves_emptiness(self.program, self.weights):
                    self.is_unbounded = True
                    break
            return False
        return True

    def _plan(self, gap: float) -> _Move:
        hessian = self.anchors.linearise()
        self.penalty.linearise(hessian)
        factor = _factorise(hessian)
        for part in self.parts:
            part.aim(0, None)
        _, steps, primal, dual = self._solve(factor, rounds=1, fraction=1)
        pairs = list(zip(self.parts, steps, strict=True))
        predicted = sum(part.complementarity(step, primal, dual) for part, step in pairs)
        target = (predicted / gap) ** 3 * gap / (self.anchors.degree + self.penalty.degree)
        for part, step in pairs:
            part.aim(target, step)
        rounds = 1 if gap > 1e-4 else 4
        fraction = CAUTIOUS_FRACTION if min(primal, dual) < 0.5 else BOLD_FRACTION
        move = self._solve(factor, rounds, fraction)
        for _ in range(min(self.weights.size // MOMENTS_PER_CORRECTION, MAX_CORRECTIONS)):
            if min(move.primal, move.dual) > 0.9:
                break
            primal, dual = min(move.primal + AMBITION, 1), min(move.dual + AMBITION, 1)
            for part, step in zip(self.parts, move.steps, strict=True):
                part.recentre(target, step, primal, dual)
            longer = self._solve(factor, rounds, fraction)
            if longer.primal + longer.dual < 1.01 * (move.primal + move.dual):
                break
            move = longer
        return move

    def _solve(self, factor: np.ndarray, rounds: int, fraction: float) -> _Move:
        """Newton's step. Further rounds correct the rounding of the linear solve."""
        anchors, penalty = self.parts
        change = np.zeros(len(self.wanted))
        miss = self._residual(anchors.resting_mass(), penalty.dual + penalty.step(change).dual)
        for left in reversed(range(rounds)):
            change += dtrsv(factor, dtrsv(factor, miss, lower=1), lower=1, trans=1)
            steps = anchors.step(change), penalty.step(change)
            if left:
                miss = self._residual(anchors.mass + steps[0].dual[0], penalty.dual + steps[1].dual)
                if np.abs(miss).max() < TARGET_ERROR / 100:
                    break
        primal, dual = map(min, anchors.reach(steps[0]), penalty.reach(steps[1]))
        if anchors.hull:
            # Quadratic terms tie the duals to mu, so both must then move alike.
            primal = dual = min(primal, dual)
        return _Move(change, steps, min(fraction * primal, 1), min(fraction * dual, 1))

    def _advance(self, move: _Move) -> None:
        for part, step in zip(self.parts, move.steps, strict=True):
            part.advance(step, move.primal, move.dual)
        change = move.primal * move.change
        self.weights = self.weights + change[: self.weights.size].reshape(self.weights.shape)
        self.offset += change[self.weights.size :].sum()

    def _residual(self, mass: np.ndarray, penalty_dual: np.ndarray) -> np.ndarray:
        miss = self.wanted - self.anchors.moments(mass)
        miss[: self.weights.size] += self.penalty.offset(penalty_dual)
        return miss


def proves_emptiness(program: Program, weights: np.ndarray) -> bool:
    """Over a non-empty set the optimum is an accuracy, so no feasible value can exceed 1."""
    if program.separation(weights) <= 0:
        return False
    return program.gain(weights) + program.best_offset(weights) > 1 + 1e-7


@contextmanager
def _stopping_at_breakdown() -> Iterator[None]:
    """End the iteration when its arithmetic fails. The caller judges the best iterate so far."""
    with (
        np.errstate(over="raise", divide="raise", invalid="raise"),
        suppress(FloatingPointError, LinAlgError),
    ):
        yield


def _factorise(hessian: np.ndarray) -> np.ndarray:
    """Cholesky, with the least damping that works: collinear features make the matrix singular."""
    diagonal = np.abs(hessian.diagonal())
    for damping in (1e-14, 1e-12, 1e-10, 1e-8):
        np.fill_diagonal(hessian, diagonal + damping * (diagonal + 10))
        factor, failed = dpotrf(hessian.T, lower=True, clean=False)
        if not failed:
            return factor
    raise LinAlgError("The Newton matrix is not positive definite.")
