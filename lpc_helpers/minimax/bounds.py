"""The generalisation bounds of the thesis's Section 2.2, and the range of a rule's risk over a box.

All are about the randomised rule, and bound its true risk only if the support points include
every x that can occur.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from ..noise.transition import SUM_TOLERANCE, check_probabilities
from .classical_bounds import finite_class_margin
from .program import EmptySetError, Program, SolverError
from .solver import column_sizes, solve


@dataclass(frozen=True)
class OracleBounds:
    """Bounds on the minimax value of a box, which need the true distribution.

    When the box holds the true moments, ``population_risk`` is below the minimax value (2.52),
    and the three bounds are above it in increasing order.

    Attributes
    ----------
    population_risk, weights
        R^tau and mu*: the minimax value and a solution of (2.56), at the true moments.
    sample_bound
        (2.58) and (2.60). It holds for any box that is not empty.
    width_bound
        ``R^tau + 2 t . |mu*|``.
    norm_bound
        ``R^tau + 2 ||t|| ||mu*||``: for Hoeffding's widths, (2.61), (2.62) and (2.73).

    Examples
    --------
    There is one point, whose rarer class has the probability 0.2. The sample says 0.25, give or
    take 0.1, so the minimax value is 0.35. It lies between the population's and the bounds.

    >>> import numpy as np
    >>> from lpc_helpers.minimax import Program
    >>> from lpc_helpers.minimax.bounds import oracle_bounds
    >>> centre, width = np.array([[0.75], [0.25]]), np.full((2, 1), 0.1)
    >>> program = Program(np.ones((1, 1)), np.eye(2), centre, width)
    >>> found = oracle_bounds(program, [[0.8, 0.2]])
    >>> round(found.population_risk, 3), round(found.sample_bound, 3)
    (0.2, 0.35)
    >>> round(found.width_bound, 3)
    0.4
    """

    population_risk: float
    weights: np.ndarray
    sample_bound: float
    width_bound: float
    norm_bound: float


def deviation_bound(ranges: Any, n: int, alpha: float = 0.05) -> float:
    """The bound (2.47) on the distance from the estimated moments to the true ones.

    ``ranges`` holds the range c of each of the m statistics, known before the ``n`` rows are seen.

    Returns
    -------
    float
        A Euclidean distance that is exceeded with probability at most ``alpha``.

    Examples
    --------
    For four statistics of range 1, it is 2 * sqrt(ln(8 / 0.05) / 2000).

    >>> from lpc_helpers.minimax.bounds import deviation_bound
    >>> round(deviation_bound([1, 1, 1, 1], n=1000), 3)
    0.101
    """
    ranges = np.asarray(ranges, dtype=float)
    if not (ranges.size and np.isfinite(ranges).all() and ranges.min() >= 0):
        raise ValueError("ranges must hold one finite number, 0 or more, for each moment.")
    return float(np.linalg.norm(ranges.ravel())) * finite_class_margin(ranges.size, n, alpha)


def oracle_bounds(program: Program, truth: Any) -> OracleBounds:
    """The bounds (2.52) and (2.58) to (2.62) on a program's minimax value.

    ``truth`` is the true distribution on support points and classes, as an (n, K) array.

    Returns
    -------
    OracleBounds
        The minimax value at the true moments, and three bounds on the program's.

    Examples
    --------
    At each of two points, the rarer class has a mass of 0.1. With the true moments, the best rule
    errs on those alone.

    >>> import numpy as np
    >>> from lpc_helpers.minimax import Program, solve
    >>> from lpc_helpers.minimax.bounds import oracle_bounds
    >>> truth = np.array([[0.4, 0.1], [0.1, 0.4]])
    >>> program = Program(np.eye(2), np.eye(2), truth.T, np.full((2, 2), 0.05))
    >>> found = oracle_bounds(program, truth)
    >>> round(found.population_risk, 3)
    0.2
    >>> found.population_risk < solve(program).minimax_risk < found.width_bound
    True
    """
    _check_box(program)
    if program.fixed_marginal:
        raise ValueError("The bounds of Section 2.2 need a program with a free marginal.")
    truth = _read_table(program, truth, "truth")
    if abs(truth.sum() - 1) > SUM_TOLERANCE:
        raise ValueError(f"truth is a joint distribution and must sum to 1, not {truth.sum():g}.")
    moments = program.moments(truth / truth.sum())
    population = solve(replace(program, centre=moments, half_width=np.zeros_like(moments)))
    risk, weights = population.minimax_risk, population.weights
    penalty = float((program.half_width * np.abs(weights)).sum())
    return OracleBounds(
        risk,
        weights,
        sample_bound=risk + float(((moments - program.centre) * weights).sum()) + penalty,
        width_bound=risk + 2 * penalty,
        norm_bound=risk + 2 * float(np.linalg.norm(program.half_width) * np.linalg.norm(weights)),
    )


def noise_factor(rho_plus: Any, rho_minus: Any) -> Any:
    """``max(1 - rho_plus, 1 - rho_minus) / (1 - rho_plus - rho_minus)``, from (2.72).

    The rates may be arrays. The numerator is the constant of (2.71).

    Returns
    -------
    float or array
        How many times noise multiplies the bound: 1 for clean labels, and more otherwise.

    Examples
    --------
    >>> from lpc_helpers.minimax.bounds import noise_factor
    >>> round(float(noise_factor(0.3, 0.1)), 2)  # 0.9 / 0.6
    1.5
    >>> noise_factor([0, 0.25, 0.4], [0, 0.25, 0.4]).round(2).tolist()
    [1.0, 1.5, 3.0]
    """
    plus, minus = np.asarray(rho_plus, dtype=float), np.asarray(rho_minus, dtype=float)
    if not ((plus >= 0) & (minus >= 0) & (plus + minus < 1)).all():
        raise ValueError("rho_plus and rho_minus must be 0 or more, with a sum below 1.")
    return (1 - np.minimum(plus, minus)) / (1 - (plus + minus))


def noise_bound(program: Program, truth: Any, n: int, alpha: float = 0.05) -> float:
    """The bound (2.76), for a two-class Hoeffding box built from ``n`` rows at level ``alpha``.

    It is never below ``oracle_bounds(program, truth).norm_bound``.

    Returns
    -------
    float
        An upper bound on the minimax value, if the box holds the true moments. It may exceed 1.

    Examples
    --------
    There is one point. Its rarer class has the probability 0.25, and a fifth of the labels is
    flipped, so that label has a share of 0.35. The bound falls towards 0.25 as n grows.

    >>> from lpc_helpers import LPC, symmetric_transition
    >>> from lpc_helpers.minimax.bounds import noise_bound
    >>> model = LPC(symmetric_transition(0.2), uncertainty="hoeffding")
    >>> for n in (1000, 100_000):
    ...     y = ([0] * 13 + [1] * 7) * (n // 20)
    ...     program = model.fit([[0]] * n, y).program_
    ...     bound = noise_bound(program, [[0.75 / n, 0.25 / n]] * n, n)
    ...     print(round(model.minimax_risk_, 2), round(bound, 2))
    0.33 0.59
    0.26 0.28
    """
    _check_box(program)
    mixing = program.mixing
    if mixing.shape != (2, 2) or np.abs(mixing.sum(axis=0) - 1).max() > SUM_TOLERANCE:
        raise ValueError("(2.76) needs two classes and one 2 x 2 transition matrix.")
    factor = noise_factor(mixing[0, 1], mixing[1, 0])
    oracle = oracle_bounds(program, truth)
    largest_entry = mixing.max() * np.abs(program.anchors).max()
    ranges = np.full(program.centre.size, 2 * factor * largest_entry)  # (2.74)
    excess = 2 * float(np.linalg.norm(oracle.weights)) * deviation_bound(ranges, n, alpha)
    return oracle.population_risk + excess


def risk_range(program: Program, rule: Any) -> tuple[float, float]:
    r"""The lowest and the highest risk of a rule over the program's uncertainty set.

    It minimises and maximises :math:`1 - h^\top p` over the distributions on the support points
    with :math:`|\Phi p - \tau| \le t`. ``rule`` is h(y | x) at those points, as an (n, K) array.
    For the program's own rule, the highest risk is the minimax value.

    Returns
    -------
    lowest, highest : float
        The two ends of the range.

    Examples
    --------
    There is one point, whose second class has the probability 0.25, give or take 0.1. That is the
    risk of always answering the first.

    >>> import numpy as np
    >>> from lpc_helpers.minimax import Program
    >>> from lpc_helpers.minimax.bounds import risk_range
    >>> centre, width = np.array([[0.75], [0.25]]), np.full((2, 1), 0.1)
    >>> program = Program(np.ones((1, 1)), np.eye(2), centre, width)
    >>> [round(end, 3) for end in risk_range(program, [[1, 0]])]
    [0.15, 0.35]
    """
    _check_box(program)
    rule = _read_table(program, rule, "rule")
    if np.abs(rule.sum(axis=1) - 1).max() > SUM_TOLERANCE:
        raise ValueError("Each row of rule is a distribution over the classes and must sum to 1.")
    scale = column_sizes(program.anchors)
    # The masses are ordered by class, then by support point.
    phi = np.kron(program.mixing, (program.anchors / scale).T)
    centre, width = (program.centre / scale).ravel(), (program.half_width / scale).ravel()
    n_anchors = len(rule)
    groups = sparse.eye(n_anchors) if program.fixed_marginal else np.ones((1, n_anchors))
    totals = sparse.kron(np.ones((1, program.n_classes)), groups)

    def extreme(sign: int) -> float:
        result = linprog(
            sign * (1 - rule).T.ravel(),
            A_ub=np.vstack([phi, -phi]),
            b_ub=np.append(centre + width, width - centre),
            A_eq=totals,
            b_eq=np.full(totals.shape[0], 1 / totals.shape[0]),
            options={"presolve": False, "primal_feasibility_tolerance": 1e-9},
        )
        if result.status == 2:
            raise EmptySetError("The uncertainty set is empty, so no rule has a risk over it.")
        if not result.success:
            raise SolverError(f"HiGHS failed: {result.message}")
        return float(sign * result.fun)

    return extreme(1), extreme(-1)


def _check_box(program: Program) -> None:
    if not isinstance(program, Program):
        kind = type(program).__name__
        raise ValueError(f"program must be a Program, such as LPC.program_, not {kind}.")
    if program.radius or program.doubts:
        raise ValueError("These bounds need a box of moments and a known transition matrix.")


def _read_table(program: Program, table: Any, name: str) -> np.ndarray:
    shape = (len(program.anchors), program.n_classes)
    if np.shape(table) != shape:
        raise ValueError(
            f"{name} needs a row for each support point and a column for each class, {shape}, "
            f"but its shape is {np.shape(table)}."
        )
    return check_probabilities(np.asarray(table), name)
