"""What to do when the uncertainty set is empty."""

from dataclasses import dataclass, replace

import numpy as np

from .program import EmptySetError, Program, Solution
from .progress import Progress
from .solver import column_sizes, project, shortfall, solve

REPAIRS = ("widen", "project", "raise")
# At the least sufficient width the set only touches the hull and the optimum is degenerate.
# This many standard errors more, the default width of a set, puts it inside.
WIDENING_MARGIN = 0.3
# A projected point lies on the hull's boundary, where rounding alone could put it outside again.
# It keeps this half-width, relative to the size of each feature.
PROJECTION_WIDTH = 1e-7


@dataclass(frozen=True)
class Repair:
    """What was done to the uncertainty set.

    Attributes
    ----------
    kind : "none", "widen" or "project"
    amount : float
        The standard errors added to the width, or the distance that the centre moved.

    Examples
    --------
    If a fifth of the labels is flipped, no label has a share above 0.8. A share of 0.9 in 100 rows
    has a standard error of 0.03, so the box needs 3.33 of those, and gets 0.3 more.

    >>> from lpc_helpers import LPC, symmetric_transition
    >>> X, y = [[0]] * 100, [0] * 90 + [1] * 10
    >>> model = LPC(symmetric_transition(0.2), uncertainty="point").fit(X, y)
    >>> model.repair_.kind, round(model.repair_.amount, 2)
    ('widen', 3.63)
    """

    kind: str = "none"
    amount: float = 0.0


def solve_with_repair(
    program: Program,
    standard_error: np.ndarray,
    on_empty: str,
    solver: str = "auto",
    progress: Progress | None = None,
) -> tuple[Program, Solution, Repair]:
    """Solve the program, first repairing its set if that is empty.

    ``on_empty`` is as for ``LPC``. ``standard_error``, shaped as the centre is, is the unit in
    which the set is widened.

    Returns
    -------
    program : Program
        The one that was solved, after any repair.
    solution : Solution
        Its optimum.
    repair : Repair
        What was done to the set.

    Examples
    --------
    If a fifth of the labels is flipped, no label has a share above 0.8. A share of 0.9 is moved
    there.

    >>> import numpy as np
    >>> from lpc_helpers import symmetric_transition
    >>> from lpc_helpers.minimax import Program, solve_with_repair
    >>> T, shares = symmetric_transition(0.2), np.array([[0.9], [0.1]])
    >>> program = Program(np.ones((1, 1)), T, shares, np.zeros((2, 1)))
    >>> errors = np.full((2, 1), 0.03)
    >>> solved, solution, repair = solve_with_repair(program, errors, "project")
    >>> repair.kind, solved.centre.round(3).tolist()
    ('project', [[0.8], [0.2]])
    """
    progress = progress or Progress()
    try:
        return program, solve(program, solver, progress), Repair()
    except EmptySetError:
        if on_empty == "raise":
            raise EmptySetError(
                "The uncertainty set is empty: under this transition, no distribution on the "
                "training points has such moments. Use a larger uncertainty, or on_empty='widen'."
            ) from None

    if on_empty == "project":
        projection = project(program, progress)
        if program.radius:
            program = replace(program, centre=projection.moments)
        else:
            least = PROJECTION_WIDTH * column_sizes(program.anchors)
            half_width = np.maximum(program.half_width, least)
            program = replace(program, centre=projection.moments, half_width=half_width)
        solution = solve(program, solver, progress, projection.support)
        return program, solution, Repair("project", projection.distance)

    # The sample understates the error of a rare feature's moment, perhaps as zero. Without a
    # floor of one row's influence, that moment would force all others to widen enormously.
    largest = np.abs(program.anchors).max(axis=0)
    unit = np.maximum(standard_error, np.where(largest > 0, largest, 1) / len(program.anchors))
    if program.radius:
        length = float(np.linalg.norm(unit))
        missing = max(project(program, progress).distance - program.radius, 0) / length
        amount = missing + WIDENING_MARGIN
        program = replace(program, radius=program.radius + amount * length)
    else:
        amount = shortfall(program, unit, progress) + WIDENING_MARGIN
        program = replace(program, half_width=program.half_width + amount * unit)
    return program, solve(program, solver, progress), Repair("widen", amount)
