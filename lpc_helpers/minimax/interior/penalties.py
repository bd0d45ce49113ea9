"""The term of the objective that the uncertainty set contributes.

Each penalty has an ``offset``: where inside the set, relative to its centre, the worst-case
moments lie. ``linearise`` adds minus its derivative in mu to the Newton matrix.
"""

import numpy as np

from .cone import Orthant, Step
from .matrix import add_outer

# The penalty's products sum to this share of the masses'. Counted as one pair among the
# anchors' thousands, a constraint would be pressed to its boundary too early.
EMPHASIS = 0.5


class Box(Orthant):
    """``t . w`` with ``w >= |mu|``; the slacks are ``w - mu`` and ``w + mu``.

    With ``unit``, the term ``(unit . w)^2 / 2`` is added. That lets every half-width grow by
    ``growth * unit``, at the price of ``growth^2 / 2``.
    """

    def __init__(
        self, half_width: np.ndarray, product: float, unit: np.ndarray | None = None
    ) -> None:
        self.size = half_width.size
        self.used = np.flatnonzero(half_width if unit is None else half_width + unit)
        self.half_width = half_width.ravel()[self.used]
        self.unit = 0 * self.half_width if unit is None else unit.ravel()[self.used]
        self.dual = np.tile((self.half_width + self.unit) / 2, (2, 1))
        self.emphasis = max(1, EMPHASIS / product / max(self.dual.size, 1))
        self.degree = self.emphasis * self.dual.size
        self.slack = np.minimum(self.emphasis * product / self.dual, 1.0)

    @property
    def growth(self) -> float:
        return float((self.slack @ self.unit).sum() / 2)

    def offset(self, dual: np.ndarray) -> np.ndarray:
        result = np.zeros(self.size)
        result[self.used] = dual[1] - dual[0]
        return result

    def linearise(self, hessian: np.ndarray) -> None:
        self.ratio = self.dual / self.slack
        self.total, self.lean = self.ratio.sum(axis=0), self.ratio[0] - self.ratio[1]
        self.spread = self.unit / self.total / np.sqrt(1 + self.unit @ (self.unit / self.total))
        hessian[self.used, self.used] += 4 * self.ratio.prod(axis=0) / self.total
        if self.unit.any():
            coupling = np.zeros(self.size)
            coupling[self.used] = self.lean * self.spread
            add_outer(hessian, 1, coupling)

    def step(self, change: np.ndarray) -> Step:
        change = change[self.used]
        force = (self.pull + self.dual).sum(axis=0) + self.lean * change
        force -= self.half_width + self.growth * self.unit
        bound = force / self.total - self.spread * (self.spread @ force)
        slack = np.array([bound - change, bound + change])
        return Step(slack, self.pull - self.ratio * slack)


class Ridge(Orthant):
    """``|mu|^2 / 2``, under which the optimal mu points from the hull to the centre."""

    def __init__(self, size: int) -> None:
        self.slack, self.dual = np.zeros(0), np.zeros(size)
        self.degree = 0

    def offset(self, dual: np.ndarray) -> np.ndarray:
        return dual

    def linearise(self, hessian: np.ndarray) -> None:
        indices = np.arange(len(self.dual))
        hessian[indices, indices] += 1

    def step(self, change: np.ndarray) -> Step:
        return Step(self.slack, -change[: len(self.dual)])

    def aim(self, target: float, predictor: Step | None) -> None:
        """There is no inequality to centre."""

    def recentre(self, target: float, step: Step, primal: float, dual: float) -> None:
        """Nor one to correct."""

    def complementarity(
        self, step: Step | None = None, primal: float = 0, dual: float = 0
    ) -> float:
        return 0.0

    def reach(self, step: Step) -> tuple[float, float]:
        return np.inf, np.inf


class Ball(Orthant):
    """``radius * w`` with ``w >= |mu|``: a second-order cone, in Nesterov-Todd scaling.

    The slack is ``(w, mu)`` and the dual is ``(radius, offset)``.
    """

    def __init__(self, radius: float, size: int, product: float) -> None:
        self.slack, self.dual = np.zeros(size + 1), np.zeros(size + 1)
        self.emphasis = self.degree = max(1, EMPHASIS / product)
        self.slack[0], self.dual[0] = self.degree * product / radius, radius

    def offset(self, dual: np.ndarray) -> np.ndarray:
        return dual[1:]

    def linearise(self, hessian: np.ndarray) -> None:
        slack_size, dual_size = _size(self.slack), _size(self.dual)
        slack, dual = self.slack / slack_size, self.dual / dual_size
        self.axis = (dual + _reflect(slack)) / np.sqrt(2 + 2 * slack @ dual)
        self.stretch = np.sqrt(dual_size / slack_size)
        diagonal = np.arange(len(self.axis) - 1)
        hessian[diagonal, diagonal] += self.stretch**2
        add_outer(hessian, -2 * self.stretch**2 / (2 * self.axis[0] ** 2 - 1), self.axis[1:])

    def aim(self, target: float, predictor: Step | None) -> None:
        self.pull = -self.dual
        if predictor is not None:
            point, left = self._scale(self.slack), self._scale(predictor.slack)
            right = _reflect(self._scale(_reflect(predictor.dual))) / self.stretch**2
            wanted = -left[0] * right - right[0] * left
            # Divide by the scaled point, in the cone's Jordan algebra.
            head = target * self.degree - left @ right
            first = (point[0] * head - point[1:] @ wanted[1:]) / _size(point) ** 2
            quotient = (wanted - first * point) / point[0]
            quotient[0] = first
            self.pull += self._scale(quotient)

    def recentre(self, target: float, step: Step, primal: float, dual: float) -> None:
        """Its emphasis keeps the cone central enough."""

    def step(self, change: np.ndarray) -> Step:
        slack = np.zeros(len(self.slack))
        slack[1:] = change[: len(slack) - 1]
        head, along, square = self.axis[0], self.axis @ slack, self.stretch**2
        slack[0] = (self.pull[0] / square - 2 * head * along) / (2 * head**2 - 1)
        dual = self.pull - square * (slack + 2 * (along + head * slack[0]) * self.axis)
        dual[0] = 0
        return Step(slack, dual)

    def _scale(self, vector: np.ndarray) -> np.ndarray:
        along = self.axis @ vector
        scaled = vector + (along + vector[0]) / (1 + self.axis[0]) * self.axis
        scaled[0] = along
        return self.stretch * scaled

    @staticmethod
    def _reach(point: np.ndarray, direction: np.ndarray) -> float:
        size = _size(point)
        head = (point[0] * direction[0] - point[1:] @ direction[1:]) / size
        tail = direction[1:] - (head + direction[0]) / (point[0] + size) * point[1:]
        return 1 / max(float((np.sqrt(tail @ tail) - head) / size), 1e-30)


def _reflect(vector: np.ndarray) -> np.ndarray:
    reflected = -vector
    reflected[0] = vector[0]
    return reflected


def _size(vector: np.ndarray) -> float:
    """The root of the determinant."""
    length = np.sqrt(vector[1:] @ vector[1:])
    return float(np.sqrt((vector[0] - length) * (vector[0] + length)))
