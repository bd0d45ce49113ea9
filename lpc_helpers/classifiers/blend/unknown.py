"""The matrices that are to be estimated, as smooth functions of free parameters with a prior.

The log-odds that a source turns class y into label k is a sum of four terms: an overall level,
one for the pair (k, y), one for the source, and one for the source and pair together. All but
the first are shrunk to zero, so a source with few answers borrows from the others.
Each is the sinh of a standard normal: heavy tails let a few confusions be far commoner than others.
"""

import numpy as np
from scipy.special import softmax

START_LEVEL = -1.0
# The overall rate stays between about 0.5% and 60%.
LEVEL_BOUNDS = (-5.3, 0.4)
# An exponential prior on the mean flip rate settles flat likelihoods in favour of less noise.
RATE_PRICE = 1.5
# The other terms stay within four standard deviations.
MOST = np.sinh(4)
# What is estimated: one flip rate for all, a flip rate for each source, or each one's matrix.
ONE_RATE, RATES, MATRICES = "one rate", "rates", "matrices"


class UnknownMatrices:
    def __init__(self, n_sources: int, n_classes: int, form: str = MATRICES) -> None:
        self.shape = n_sources, n_classes, n_classes
        self.off_diagonal = 1 - np.eye(n_classes)
        # One source cannot differ from the others.
        n_own = n_sources if n_sources > 1 and form != ONE_RATE else 0
        n_pairs = n_classes**2 if form == MATRICES else 0
        self.sizes = [1, n_pairs, n_own, n_own * n_pairs]
        self.term_shapes = [(1, 1, 1), (1, n_classes, n_classes), (n_sources, 1, 1), self.shape]

    def kinds(self) -> list[tuple[int, float, float, float, float]]:
        """For each of the four terms: how many, their start, bounds, and the prior's weight."""
        return [
            (1, START_LEVEL, *LEVEL_BOUNDS, 1),
            *((n, 0, -MOST, MOST, 1) for n in self.sizes[1:]),
        ]

    def matrices(self, parameters: np.ndarray) -> np.ndarray:
        terms = zip(np.split(parameters, np.cumsum(self.sizes[:-1])), self.term_shapes, strict=True)
        odds = np.zeros(self.shape)
        for term, shape in terms:
            if len(term):
                odds += term.reshape(shape)
        return softmax(self.off_diagonal * (odds - np.log(self.shape[1] - 1)), axis=1)

    def cost(self, parameters: np.ndarray, counts: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log prior, and the gradient of that minus the log-likelihood.

        ``counts[source, observed, true]`` are the expected counts at these parameters.
        """
        matrices = self.matrices(parameters)
        price = RATE_PRICE * self.off_diagonal / (self.shape[0] * self.shape[1])
        pull = price * matrices - counts
        slope = self.off_diagonal * (pull - matrices * pull.sum(axis=1, keepdims=True))
        by_term = slope.sum(), slope.sum(axis=0), slope.sum(axis=(1, 2)), slope
        gradient = np.concatenate(
            [each.ravel()[:size] for each, size in zip(by_term, self.sizes, strict=True)]
        )
        normal = np.arcsinh(parameters[1:])
        gradient[1:] += normal / np.cosh(normal)
        return (price * matrices).sum() + normal @ normal / 2, gradient
