"""The door to the solvers: scale the program, pick a method, and undo the scaling."""

from dataclasses import replace

import numpy as np

from .interior import project_by_interior, shortfall_by_interior, solve_by_interior
from .program import EmptySetError, Program, Solution, SolverError
from .progress import Progress, TimeLimitError
from .projection import Projection, project_onto_hull
from .separation import Cuts
from .simplex import shortfall_by_simplex, solve_by_simplex

SOLVERS = ("auto", "cvxpy")
# Up to this many moments row generation wins. Beyond it, pivots on dense rows cost too much.
SIMPLEX_MOMENTS = 64
# The solvers hold a few square matrices of this order, which then take several GB.
MAX_MOMENTS = 10_000
FEWER_FEATURES = "Use fewer features, such as features='kernel'."


def solve(
    program: Program,
    solver: str = "auto",
    progress: Progress | None = None,
    start: Cuts | None = None,
) -> Solution:
    """Solve the program to a checked duality gap of at most 1e-6.

    Raises ``EmptySetError`` if it is unbounded, and ``SolverError`` at a limit. ``start`` gives
    row generation constraints that are known to matter.

    Returns
    -------
    Solution
        The optimal weights, the minimax value and a least favourable distribution.

    Examples
    --------
    With an indicator for each of two points, the moments are the probabilities themselves. The
    rarer class has 0.1 at each point, and the box lets the adversary raise both to 0.15.

    >>> import numpy as np
    >>> from lpc_helpers.minimax import Program, solve
    >>> centre = np.array([[0.4, 0.1], [0.1, 0.4]])
    >>> program = Program(np.eye(2), np.eye(2), centre, np.full((2, 2), 0.05))
    >>> round(solve(program).minimax_risk, 3)
    0.3
    """
    if solver not in SOLVERS:
        raise ValueError(f"solver must be one of {SOLVERS}, not {solver!r}.")
    check_size(*program.centre.shape)
    if program.doubts and not _has_cuts(program):
        raise ValueError("A program with doubts needs a box and a free marginal.")
    progress = progress or Progress()
    scaled, scale = _with_unit_columns(program)
    if solver == "cvxpy":
        from .reference import solve_by_cvxpy  # importing cvxpy takes a second

        solution = solve_by_cvxpy(scaled, progress)
    else:
        if start is not None:
            row_scale = np.append(np.tile(scale, len(program.mixing)), 1)
            start = replace(start, rows=start.rows / row_scale)
        solution = _solve_fast(scaled, progress, start)
    return replace(solution, weights=solution.weights / scale)


def shortfall(program: Program, unit: np.ndarray, progress: Progress | None = None) -> float:
    """The least c >= 0 for which half-widths ``half_width + c * unit`` give a non-empty set.

    Returns
    -------
    float
        c, which is 0 if the set is not empty as it stands.

    Examples
    --------
    If a fifth of the labels is flipped, no label has a share above 0.8. A share of 0.9 is two
    units of 0.05 beyond that.

    >>> import numpy as np
    >>> from lpc_helpers import symmetric_transition
    >>> from lpc_helpers.minimax import Program, shortfall
    >>> T, shares = symmetric_transition(0.2), np.array([[0.9], [0.1]])
    >>> program = Program(np.ones((1, 1)), T, shares, np.zeros((2, 1)))
    >>> round(shortfall(program, unit=np.full((2, 1), 0.05)), 3)
    2.0
    """
    scaled, scale = _with_unit_columns(program)
    method = shortfall_by_simplex if _suits_simplex(program) else shortfall_by_interior
    return method(scaled, unit / scale, progress or Progress())


def project(program: Program, progress: Progress | None = None) -> Projection:
    """Solve the QP (2.26): the attainable moments nearest to the program's centre.

    Returns
    -------
    Projection
        The nearest ``moments``, their ``distance`` from the centre, and an (n, K) ``distribution``
        on support points and true classes that has them.

    Examples
    --------
    If a fifth of the labels is flipped, no label has a share above 0.8. That takes all rows to be
    of one class.

    >>> import numpy as np
    >>> from lpc_helpers import symmetric_transition
    >>> from lpc_helpers.minimax import Program, project
    >>> T, shares = symmetric_transition(0.2), np.array([[0.9], [0.1]])
    >>> found = project(Program(np.ones((1, 1)), T, shares, np.zeros((2, 1))))
    >>> found.moments.round(3).tolist(), found.distribution.round(3).tolist()
    ([[0.8], [0.2]], [[1.0, 0.0]])
    """
    method = project_onto_hull if _suits_simplex(program) else project_by_interior
    return method(program, progress or Progress())


def check_size(blocks: int, features: int, remedy: str = FEWER_FEATURES) -> None:
    """Refuse a program with more moments than the solvers can hold."""
    if blocks * features > MAX_MOMENTS:
        if 2 * blocks > MAX_MOMENTS:
            remedy = "Check that y holds class labels."
        raise ValueError(
            f"{features:,} features for each of {blocks:,} labels make {blocks * features:,} "
            f"moments; the limit is {MAX_MOMENTS:,}. {remedy}"
        )


def _solve_fast(program: Program, progress: Progress, start: Cuts | None) -> Solution:
    """Try the method that suits the program, and the other if that fails its check."""
    methods = [lambda: solve_by_simplex(program, progress, start)] if _has_cuts(program) else []
    if not program.doubts:
        position = 1 if _suits_simplex(program) else 0
        methods.insert(position, lambda: solve_by_interior(program, progress))
    for method in methods:
        try:
            return method()
        except TimeLimitError:
            raise
        except SolverError as error:
            failure = error
    # A set that is only just empty can stall the iteration before it proves so.
    if _is_empty(program, progress):
        raise EmptySetError("The uncertainty set is empty.")
    raise failure


def _is_empty(program: Program, progress: Progress) -> bool:
    if program.radius:
        return project(program, progress).distance > program.radius
    return shortfall(program, np.ones_like(program.centre), progress) > 1e-9


def _has_cuts(program: Program) -> bool:
    """Whether the program is an LP in mu and gamma alone, as row generation needs."""
    return not (program.fixed_marginal or program.radius)


def _suits_simplex(program: Program) -> bool:
    return _has_cuts(program) and (program.centre.size <= SIMPLEX_MOMENTS or bool(program.doubts))


def column_sizes(anchors: np.ndarray) -> np.ndarray:
    """The root mean square of each feature, or 1 where it is zero throughout."""
    sizes = np.sqrt(np.einsum("ij,ij->j", anchors, anchors) / len(anchors))
    return np.where(sizes > 0, sizes, 1.0)


def _with_unit_columns(program: Program) -> tuple[Program, np.ndarray]:
    """The same program with features of size 1, so that tolerances mean the same for all data."""
    scale = column_sizes(program.anchors)
    if program.radius:
        # A ball stays a ball only under one common factor.
        scale = np.full_like(scale, scale.max())
    scaled = replace(
        program,
        anchors=program.anchors / scale,
        centre=program.centre / scale,
        half_width=program.half_width / scale,
        radius=program.radius / scale[0],
    )
    return scaled, scale
