"""Slacks and their multipliers, kept strictly positive."""

from typing import NamedTuple

import numpy as np

# A product within this factor of its target needs no correction.
CENTRAL_FACTOR = 10


class Step(NamedTuple):
    slack: np.ndarray
    dual: np.ndarray


class Orthant:
    """Pairs whose products are driven to zero together, in proportion to their ``emphasis``."""

    slack: np.ndarray
    dual: np.ndarray
    pull: np.ndarray
    emphasis: float | np.ndarray = 1.0
    # The sum of the emphasis over all pairs.
    degree: float

    def aim(self, target: float, predictor: Step | None) -> None:
        """Set ``pull``: the change in the duals that meets the target if no slack moves."""
        if predictor is None:
            self.pull = -self.dual
        else:
            wanted = target * self.emphasis - predictor.slack * predictor.dual
            self.pull = wanted / self.slack - self.dual

    def recentre(self, target: float, step: Step, primal: float, dual: float) -> None:
        """Pull also on the products that a step of these lengths would leave far from target."""
        products = (self.slack + primal * step.slack) * (self.dual + dual * step.dual)
        wanted = target * self.emphasis
        low, high = wanted / CENTRAL_FACTOR, wanted * CENTRAL_FACTOR
        self.pull += np.maximum(products.clip(low, high) - products, -high) / self.slack

    def complementarity(
        self, step: Step | None = None, primal: float = 0, dual: float = 0
    ) -> float:
        """The sum of the products, now or after a step of these lengths."""
        total = np.vdot(self.slack, self.dual)
        if step is not None:
            total += primal * np.vdot(step.slack, self.dual) + dual * np.vdot(self.slack, step.dual)
            total += primal * dual * np.vdot(step.slack, step.dual)
        return float(total)

    def reach(self, step: Step) -> tuple[float, float]:
        """The primal and dual lengths at which the step meets the boundary."""
        return self._reach(self.slack, step.slack), self._reach(self.dual, step.dual)

    def advance(self, step: Step, primal: float, dual: float) -> None:
        self.slack += primal * step.slack
        self.dual += dual * step.dual

    def step_to(self, other: "Orthant") -> Step:
        return Step(other.slack - self.slack, other.dual - self.dual)

    @staticmethod
    def _reach(point: np.ndarray, direction: np.ndarray) -> float:
        return -1 / float((direction / point).min(initial=-1e-30))
