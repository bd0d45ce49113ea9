"""The anchors' share of the Newton matrix: the sum of ``(T M T^T) kron (psi psi^T)``.

T is the mixing matrix. Each anchor's M is diagonal plus a few signed outer squares.
"""

import numpy as np
from scipy.linalg.blas import dsyr, dsyrk

# Products of features are formed in blocks of about this many numbers.
BLOCK_SIZE = 200_000

Squares = list[tuple[int, np.ndarray]]


def add_outer(matrix: np.ndarray, scale: float, vector: np.ndarray) -> None:
    """Add ``scale * outer(vector, vector)`` to the upper triangle's leading rows, in place."""
    padded = np.zeros(len(matrix))
    padded[: len(vector)] = vector
    dsyr(scale, padded, lower=1, a=matrix.T, overwrite_a=True)


class NewtonMatrix:
    """Only the upper triangle of ``values`` counts. Unless ``fixed``, gamma has the last column."""

    def __init__(self, mixing: np.ndarray, width: int, *, fixed: bool) -> None:
        self.mixing, self.fixed = mixing, fixed
        size = len(mixing) * width
        # Reused at every step: fresh memory of this size costs as much as the arithmetic.
        self.values = np.zeros((size + (not fixed),) * 2)
        self._blocks = self.values[:size, :size].reshape((len(mixing), width) * 2)
        self._pairs = np.triu_indices(mixing.shape[1], 1)

    def fill(self, psi: np.ndarray, diagonal: np.ndarray, squares: Squares) -> np.ndarray:
        """``psi`` is (d, n). ``diagonal`` and each square's factor are (K, n)."""
        mixing = self.mixing
        # A Gram matrix for each pair of classes is less work, unless mixing them outweighs that.
        if len(psi) < len(diagonal) or len(squares) * psi.shape[1] < 5 * len(mixing) ** 2:
            self._set(mixing, self._grams(psi, diagonal))
            for sign, factor in squares:
                self._add_square(psi, sign, mixing @ factor)
            return self.values
        # M is also diag(M 1) less the sum over pairs of M[y, z] (e_y - e_z) (e_y - e_z)^T.
        y, z = self._pairs
        contrasts = mixing[:, y] - mixing[:, z]
        weights = np.asarray(sum(-sign * factor[y] * factor[z] for sign, factor in squares))
        if not self.fixed:  # or M 1 is zero
            sums = diagonal + sum(sign * factor * factor.sum(axis=0) for sign, factor in squares)
            contrasts, weights = np.hstack([contrasts, mixing]), np.vstack([weights, sums])
        self._set(contrasts, self._grams(psi, weights))
        return self.values

    def _set(self, columns: np.ndarray, grams: np.ndarray) -> None:
        """The sum of ``outer(columns[:, t], columns[:, t]) kron grams[t]``."""
        grams = grams.transpose(1, 0, 2)
        for row, shares in enumerate(columns):
            np.matmul(columns[row:] * shares, grams, out=self._blocks[row, :, row:])

    def _add_square(self, psi: np.ndarray, sign: int, factor: np.ndarray) -> None:
        size, n = len(factor) * len(psi), psi.shape[1]
        stride = max(BLOCK_SIZE // size, 256)
        for start in range(0, n, stride):
            rows = slice(start, start + stride)
            products = np.empty((len(self.values), min(stride, n - start)))
            products[size:] = 0
            out = products[:size].reshape(len(factor), len(psi), -1)
            np.multiply(factor[:, None, rows], psi[:, rows], out=out)
            dsyrk(sign, products.T, beta=1.0, c=self.values.T, trans=1, lower=1, overwrite_c=True)

    def _grams(self, psi: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each row of weights, the sum over anchors of ``weight * psi psi^T``."""
        width = len(psi)
        grams = np.empty((len(weights), width, width))
        if width < len(weights):
            for j, feature in enumerate(psi):
                grams[:, j, j:] = grams[:, j:, j] = weights @ (feature * psi[j:]).T
            return grams
        scaled = np.empty_like(psi)
        for gram, weight in zip(grams, weights, strict=True):
            if (is_negative := weight.min() < 0) and weight.max() > 0:
                np.matmul(np.multiply(psi, weight, out=scaled), psi.T, out=gram)
                continue
            np.multiply(psi, np.sqrt(np.abs(weight)), out=scaled)
            np.matmul(scaled, scaled.T, out=gram)
            if is_negative:
                gram *= -1
        return grams
