"""The minimax program (2.12) as data, and the check that every solution must pass."""

from dataclasses import dataclass

import numpy as np

from ..migrations import classes_by_old_name
from ..noise.sets import best_columns
from .rule import simplex_threshold

GAP_TOLERANCE = 1e-6


class EmptySetError(ValueError):
    """No distribution on the support points has moments inside the uncertainty set.

    Examples
    --------
    If 40% of labels are flipped, no label can make up more than 60% in the long run. Here one
    makes up 90%. By default ``LPC`` widens such a set, but it can be told to stop.

    >>> from lpc_helpers import LPC, EmptySetError, symmetric_transition
    >>> X, y = [[x] for x in range(10)], [0] * 9 + [1]
    >>> try:
    ...     LPC(symmetric_transition(0.4), on_empty="raise").fit(X, y)
    ... except EmptySetError:
    ...     print("These labels do not fit that matrix.")
    These labels do not fit that matrix.
    """


class SolverError(RuntimeError):
    """The solver hit a limit, or its answer failed the final check.

    Examples
    --------
    >>> from lpc_helpers import LPC, SolverError
    >>> from lpc_helpers.data import make_mixture
    >>> X, y = make_mixture(2000, random_state=0)
    >>> try:
    ...     LPC(features="cubic", time_limit=1e-9).fit(X, y)
    ... except SolverError:
    ...     print("A nanosecond is too short.")
    A nanosecond is too short.
    """


@dataclass(frozen=True)
class UncertainMixing:
    """A part ``readout @ T`` of the mixing matrix whose ``T`` is only known within bounds."""

    readout: np.ndarray
    matrix: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    def shift(self, block_scores: np.ndarray, label: int) -> np.ndarray:
        """The change to one column of the mixing matrix that raises each row's score most."""
        best = best_columns(block_scores @ self.readout, self.lower[:, label], self.upper[:, label])
        return (best - self.matrix[:, label]) @ self.readout.T


__getattr__ = classes_by_old_name(__name__)


def class_scores(
    psi: np.ndarray,
    weights: np.ndarray,
    mixing: np.ndarray,
    doubts: tuple[UncertainMixing, ...] = (),
) -> np.ndarray:
    """The scores ``Phi(x, y) . mu``, before the offset: the highest that the doubts allow."""
    # Column-major output makes sums over a few classes fast.
    scores = ((mixing.T @ weights) @ psi.T).T
    for doubt in doubts:
        block_scores = psi @ weights.T
        for label in range(mixing.shape[1]):
            scores[:, label] += (doubt.shift(block_scores, label) * block_scores).sum(axis=1)
    return scores


@dataclass(frozen=True)
class Program:
    r"""The minimax program (2.12) as data, with a ball or a fixed marginal as options.

    It maximises :math:`\tau^\top\mu - t^\top|\mu| - \varepsilon\|\mu\| + \gamma` subject to
    :math:`\sum_y (\Phi(x,y)^\top\mu + \gamma)^+ \le 1` at every support point.
    Here :math:`\Phi(x,y)` is ``outer(mixing[:, y], psi(x))``.

    Attributes
    ----------
    anchors : (n, d) array
        The support points, as psi(x): those at which the constraint is imposed. They are not the
        anchor points by which a transition matrix is estimated.
    mixing : (blocks, K) array
        The transition matrix; with several sources, its counterpart for their statistic.
    centre, half_width : (blocks, d) arrays
        tau and t: the box of noisy moments.
    radius : float
        epsilon: the set is a ball instead, and ``half_width`` is zero.
    fixed_marginal : bool
        Give every support point mass 1/n. Each then has its own gamma, and their mean is maximised.
    doubts : tuple
        Parts of ``mixing`` that are known only within bounds.

    Examples
    --------
    There are two support points, with an indicator for each, and a fifth of the labels is flipped.
    If each point is of one class, its noisy labels split its mass of 0.5 into 0.4 and 0.1. So
    these moments allow a perfect rule.

    >>> import numpy as np
    >>> from lpc_helpers import symmetric_transition
    >>> from lpc_helpers.minimax import Program, solve
    >>> program = Program(
    ...     anchors=np.eye(2),
    ...     mixing=symmetric_transition(0.2),
    ...     centre=np.array([[0.4, 0.1], [0.1, 0.4]]),
    ...     half_width=np.zeros((2, 2)),
    ... )
    >>> program.moments(np.array([[0.5, 0], [0, 0.5]])).round(2).tolist()
    [[0.4, 0.1], [0.1, 0.4]]
    >>> round(solve(program).minimax_risk, 3)
    0.0
    """

    anchors: np.ndarray
    mixing: np.ndarray
    centre: np.ndarray
    half_width: np.ndarray
    radius: float = 0.0
    fixed_marginal: bool = False
    doubts: tuple[UncertainMixing, ...] = ()

    @property
    def n_classes(self) -> int:
        return self.mixing.shape[1]

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """``Phi(x, y) . mu`` at every support point, as an (n, K) array."""
        return class_scores(self.anchors, weights, self.mixing, self.doubts)

    def moments(self, distribution: np.ndarray) -> np.ndarray:
        """``Phi p`` for an (n, K) distribution on support points and true classes.

        Returns
        -------
        (blocks, d) array
            The noisy moments, shaped as the centre is.
        """
        return self.mixing @ (distribution.T @ self.anchors)

    def gain(self, weights: np.ndarray) -> float:
        """The objective without its offset: the least ``tau . mu`` over the set of moments."""
        penalty = (self.half_width * np.abs(weights)).sum() + self.radius * np.linalg.norm(weights)
        return float((self.centre * weights).sum() - penalty)

    def separation(self, weights: np.ndarray) -> float:
        """By how much these weights part the set from all attainable moments, if positive."""
        best = self.scores(weights).max(axis=1)
        return self.gain(weights) - float(best.mean() if self.fixed_marginal else best.max())

    def best_offset(self, weights: np.ndarray) -> float:
        """The largest gamma (or mean gamma) that is feasible at every support point."""
        scores = self.scores(weights)
        if self.fixed_marginal:
            return -float(simplex_threshold(scores).mean())
        # A threshold lies within 1 of its row's best score, which rules out most rows unsorted.
        best = scores.max(axis=1)
        floor = simplex_threshold(scores[[best.argmax(), scores.sum(axis=1).argmax()]]).max()
        rivals = np.maximum(scores - floor, 0).sum(axis=1) > 1
        return -float(simplex_threshold(scores[rivals]).max(initial=floor))


@dataclass(frozen=True)
class Solution:
    """A checked optimum of a ``Program``.

    Attributes
    ----------
    weights, offset
        mu, shaped as the centre is, and gamma.
    minimax_risk
        One minus the optimum.
    worst_case : (n, K) array
        The least favourable distribution on support points and true classes, from the dual values.
    gap
        How far the primal and dual values can be apart.
    method
        The algorithm that found it.

    Examples
    --------
    With an indicator for each of two points, the moments are the probabilities themselves. The
    worst case moves each by 0.05, to bring the classes as near to a tie as the box allows.

    >>> import numpy as np
    >>> from lpc_helpers.minimax import Program, solve
    >>> centre = np.array([[0.4, 0.1], [0.1, 0.4]])
    >>> program = Program(np.eye(2), np.eye(2), centre, np.full((2, 2), 0.05))
    >>> solution = solve(program)
    >>> solution.worst_case.round(3).tolist()
    [[0.35, 0.15], [0.15, 0.35]]
    >>> round(solution.minimax_risk, 3), solution.gap <= 1e-6
    (0.3, True)
    """

    weights: np.ndarray
    offset: float
    minimax_risk: float
    worst_case: np.ndarray
    gap: float
    method: str


def checked_solution(
    program: Program,
    weights: np.ndarray,
    distribution: np.ndarray,
    method: str,
    moments: np.ndarray | None = None,
) -> Solution:
    """Verify a solver's answer from scratch, or raise ``SolverError``.

    The offset is recomputed, so the weights are feasible at every support point and their value is
    a lower bound. The distribution gives an upper bound once it is inside the set; any excess is
    paid for at the weights' prices. Under doubts the solver states the ``moments``, which
    then depend on the matrix chosen at each support point.
    """
    distribution = np.maximum(distribution, 0)
    if program.fixed_marginal:
        distribution /= distribution.sum(axis=1, keepdims=True)
    distribution /= distribution.sum()
    residual = (program.moments(distribution) if moments is None else moments) - program.centre
    excess = np.maximum(np.abs(residual) - program.half_width, 0)
    if program.radius:
        excess *= 1 - program.radius / max(float(np.linalg.norm(excess)), program.radius)

    offset = program.best_offset(weights)
    value = program.gain(weights) + offset
    gap = abs(distribution.max(axis=1).sum() - value) + (excess * np.abs(weights)).sum()
    if not (gap <= GAP_TOLERANCE and excess.max() <= GAP_TOLERANCE):
        raise SolverError(
            f"The {method} solver stopped at a duality gap of {gap:.1e}, with moments "
            f"{excess.max():.1e} outside the set; both must be at most {GAP_TOLERANCE:g}. "
            "Use a wider uncertainty set or fewer nearly collinear features."
        )
    return Solution(weights, offset, max(1 - value, 0.0), distribution, float(gap), method)
