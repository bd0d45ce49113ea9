"""The three programs that the interior-point method solves."""

import numpy as np

from ..program import Program, Solution, SolverError, checked_solution
from ..progress import Progress
from ..projection import Projection
from .newton import STALLED_ERROR, Iterate, Penalty
from .penalties import Ball, Box, Ridge
from .working_set import on_working_set


def solve_by_interior(program: Program, progress: Progress) -> Solution:
    """Solve a program with a box or a ball, and a free or fixed marginal."""

    def penalty(product: float) -> Box | Ball:
        if program.radius:
            return Ball(program.radius, program.centre.size, product)
        return Box(program.half_width, product)

    found = on_working_set(program, penalty, progress, hull=False)
    return checked_solution(program, found.weights, found.mass, "interior-point")


def shortfall_by_interior(program: Program, unit: np.ndarray, progress: Progress) -> float:
    """The least c for which half-widths ``half_width + c * unit`` give a non-empty set."""
    found = _on_hull(program, lambda product: Box(program.half_width, product, unit), progress)
    # Read from the separating direction, so that a positive answer proves the set empty.
    separation = program.separation(found.weights)
    return separation / float((unit * np.abs(found.weights)).sum()) if separation > 0 else 0.0


def project_by_interior(program: Program, progress: Progress) -> Projection:
    """The attainable moments nearest to the centre."""
    mass = _on_hull(program, lambda _: Ridge(program.centre.size), progress).mass
    moments = program.moments(mass / mass.sum())
    return Projection(moments, mass / mass.sum(), float(np.linalg.norm(moments - program.centre)))


def _on_hull(program: Program, penalty: Penalty, progress: Progress) -> Iterate:
    found = on_working_set(program, penalty, progress, hull=True)
    if found.error > STALLED_ERROR:
        raise SolverError(f"Repairing the empty set stopped at an error of {found.error:.1e}.")
    return found
