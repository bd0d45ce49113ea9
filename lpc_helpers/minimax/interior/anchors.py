"""The constraints at the anchors, and their share of the Newton system.

With the rule h as a variable, anchor i has ``s = h - v >= 0`` (multiplier p, the worst-case
mass) and ``h >= 0`` (multiplier q), where h sums to 1 and p + q is the same for all classes.
Eliminating h leaves ``dp = constant + M dv``, with M diagonal plus rank one. For questions
about the convex hull, h is fixed at zero and M is diagonal. Arrays are (K, n).

A Newton step calls ``linearise``, then ``aim``, ``resting_mass`` and ``step``, in that order.
"""

import numpy as np

from ..program import Program
from ..rule import randomised_rule
from .cone import Orthant, Step
from .matrix import NewtonMatrix


class Anchors(Orthant):
    """``slack`` stacks s and h, ``dual`` stacks p and q. Scores start at -1."""

    def __init__(self, program: Program, *, hull: bool) -> None:
        self.psi, self.mixing = np.ascontiguousarray(program.anchors.T), program.mixing
        self.hull, self.fixed = hull, program.fixed_marginal
        classes, n = program.n_classes, len(program.anchors)
        self.matrix = NewtonMatrix(self.mixing, len(self.psi), fixed=self.fixed)
        levels = np.array([1.0] if hull else [1 + 1 / classes, 1 / classes])
        self.slack = levels[:, None, None] * np.ones((classes, n))
        self.product = levels[0] / (n * classes)
        self.dual = self.product / self.slack
        self.degree = self.slack.size

    @property
    def mass(self) -> np.ndarray:
        return self.dual[0]

    def resume(
        self, earlier: "Anchors", kept: np.ndarray, share: float, scores: np.ndarray
    ) -> None:
        """Move the first anchors this share of the way to ``kept``. The rest have these scores."""
        old, new = np.s_[..., : len(kept)], np.s_[..., len(kept) :]
        self.slack[old] = (1 - share) * self.slack[old] + share * earlier.slack[..., kept]
        self.dual[old] = (1 - share) * self.dual[old] + share * earlier.dual[..., kept]
        self.slack[new] = 0 if self.hull else randomised_rule(scores.T).T
        self.slack[0][new] -= scores
        # For these p + q is not yet the same for all classes. The steps make it so.
        self.dual[new] = np.mean(self.slack[old] * self.dual[old]) / self.slack[new]

    def moments(self, mass: np.ndarray) -> np.ndarray:
        """The flattened moments, then the total mass unless each anchor has its own offset."""
        flat = (self.mixing @ (mass @ self.psi.T)).ravel()
        return flat if self.fixed else np.concatenate([flat, [mass.sum()]])

    def linearise(self) -> np.ndarray:
        """The derivative of ``moments`` in (mu, gamma) at the current point: its upper triangle."""
        self.ratio = self.dual / self.slack
        # Holding the heavy anchors further from their boundaries allows longer steps.
        roots = np.sqrt(self.mass if self.hull else self.mass.sum(axis=0))
        self.emphasis = roots * (roots.size / roots.sum())
        if self.hull:
            diagonal = self.row_sums = self.ratio[0]
            squares = []
        else:
            self.give = 1 / (self.ratio[0] + self.ratio[1])
            total_give = self.give.sum(axis=0)
            self.share = self.give / total_give
            factor = self.ratio[0] * self.give
            diagonal = factor * self.ratio[1]
            factor /= np.sqrt(total_give)
            weight = factor.sum(axis=0)
            self.row_sums = diagonal + factor * weight
            squares = [(1, factor)]
        if not self.fixed:
            hessian = self.matrix.fill(self.psi, diagonal, squares)
            hessian[:, -1] = self.moments(self.row_sums)
            return hessian
        # Eliminating each anchor's offset too, in a form with no subtraction of large terms.
        self.stiffness, total = self.row_sums.sum(axis=0), diagonal.sum(axis=0)
        if squares:
            squares = [(1, (factor - diagonal * (weight / total)) / np.sqrt(1 + weight**2 / total))]
        return self.matrix.fill(self.psi, diagonal, [(-1, diagonal / np.sqrt(total)), *squares])

    def resting_mass(self) -> np.ndarray:
        """The masses after a full step in which (mu, gamma) stay where they are."""
        mass = self.mass + self.pull[0]
        if not self.hull:
            self.rest = (mass + self.pull[1] + self.dual[1]) * self.give
            self.rest -= self.share * self.rest.sum(axis=0)
            mass -= self.ratio[0] * self.rest
        if self.fixed:
            self.offsets = (1 / self.psi.shape[1] - mass.sum(axis=0)) / self.stiffness
            mass += self.row_sums * self.offsets
        return mass

    def step(self, change: np.ndarray) -> Step:
        """How the anchors' variables answer a change in (mu, gamma)."""
        weights = change[: len(self.mixing) * len(self.psi)].reshape(len(self.mixing), -1)
        scores = (self.mixing.T @ weights) @ self.psi
        if self.fixed:
            scores += self.offsets - (self.row_sums * scores).sum(axis=0) / self.stiffness
        else:
            scores += change[-1]
        slack = np.empty_like(self.slack)
        if self.hull:
            np.negative(scores, out=slack[0])
        else:
            rule = np.multiply(self.ratio[0], scores, out=slack[1])
            rule *= self.give
            rule -= self.share * rule.sum(axis=0)
            rule += self.rest
            np.subtract(rule, scores, out=slack[0])
        dual = self.ratio * slack
        return Step(slack, np.subtract(self.pull, dual, out=dual))
