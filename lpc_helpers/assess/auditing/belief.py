"""A belief about each row's true class, pooled from the guesses and fitted to verdicts.

The log-odds of class y are a weighted sum of what the guesses say for y, plus a table for each
guess from its choice to y, and one from each of the row's kinds. A bad belief widens an interval,
and cannot make it invalid.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from ...noise.labels import MISSING
from .guesses import Guesses

# Normal priors, as a mean and a standard deviation. They start out wary of every guess.
LOG_CHANCE_WEIGHT = (0.55, 0.5)
CHOICE_WEIGHT = (1.5, 1.0)
CHOICE_BESIDE_CHANCES_WEIGHT = (0.0, 0.3)
TABLE_DEVIATION, BIAS_DEVIATION, KIND_DEVIATION = 0.5, 1.0, 0.5
LEAST_CHANCE = 1e-3
# The last class stands for all those that no guess names.
UNNAMED_BIAS = -4.0
# Rows are taken in batches of this many entries, which fit in the processor's cache.
BATCH_ENTRIES = 50_000


@dataclass(frozen=True)
class Belief:
    """Each guess has one of ``tables[class, choice]``, and ``weights`` on its log-probabilities.

    A gap is the last choice. Here and below, classes run down and rows across: sums over a few
    classes are much faster that way.
    """

    weights: np.ndarray
    tables: np.ndarray
    bias: np.ndarray
    by_kind: np.ndarray

    def chances(self, guesses: Guesses) -> Iterator[tuple[slice, np.ndarray]]:
        """By batch, each row's probability of each class, and last of one that no guess names."""
        batch = BATCH_ENTRIES // len(self.bias)
        for start in range(0, len(guesses.index), batch):
            rows = slice(start, start + batch)
            said = guesses.choices[:, rows], _log_chances(guesses, rows), guesses.kinds[:, rows]
            odds = np.exp(self.scores(*said))
            yield rows, (odds / odds.sum(axis=0)).T

    def scores(
        self, choices: np.ndarray, logs: dict[int, np.ndarray], kinds: np.ndarray
    ) -> np.ndarray:
        """The log-odds of each class against the row's likeliest."""
        scores = np.repeat(self.bias[:, None], choices.shape[1], axis=1)
        for kind in kinds:
            scores += self.by_kind.take(kind, axis=1)
        for table, choice in zip(self.tables, choices, strict=True):
            scores += table.take(choice, axis=1)
        for j, log in logs.items():
            scores[:-1] += self.weights[j] * log
        scores -= scores.max(axis=0)
        return scores


def fit_belief(guesses: Guesses, rows: np.ndarray, truth: np.ndarray) -> Belief:
    """The posterior mode, given the position in ``classes`` of each of these rows' verdicts."""
    n_guesses, size = len(guesses.names), len(guesses.classes) + 1
    weights = [
        [CHOICE_WEIGHT if chances is None else CHOICE_BESIDE_CHANCES_WEIGHT, LOG_CHANCE_WEIGHT]
        for chances in guesses.chances
    ]
    biases = [(0, BIAS_DEVIATION)] * (size - 1) + [(UNNAMED_BIAS, BIAS_DEVIATION)]
    entries = np.tile([0, TABLE_DEVIATION], (n_guesses * size**2, 1))
    has_kind = guesses.has_kind(rows)
    of_kinds = np.tile([0, KIND_DEVIATION], (size * has_kind.shape[1], 1))
    mean, deviation = np.concatenate([*weights, biases, entries, of_kinds]).T.copy()
    own = np.diag(np.arange(size) < size - 1)

    def parts(flat: np.ndarray) -> tuple[np.ndarray, ...]:
        weights, bias, tables, kinds = np.split(
            flat, np.cumsum([2 * n_guesses, size, len(entries)])
        )
        return (
            weights.reshape(-1, 2),
            bias,
            tables.reshape(-1, size, size),
            kinds.reshape(size, -1),
        )

    def belief(standard: np.ndarray) -> Belief:
        weights, bias, tables, kinds = parts(mean + deviation * standard)
        return Belief(weights[:, 1], tables + weights[:, 0, None, None] * own, bias, kinds)

    start = np.zeros(len(mean))
    if not len(rows):
        return belief(start)
    choices, logs = guesses.choices[:, rows], _log_chances(guesses, rows)
    verdicts = np.minimum(truth, size - 1), np.arange(len(rows))
    cells = size * np.arange(size)[:, None] + choices[:, None] % size

    def loss(standard: np.ndarray) -> tuple[float, np.ndarray]:
        scores = belief(standard).scores(choices, logs, guesses.kinds[:, rows])
        excess = np.exp(scores)
        totals = excess.sum(axis=0)
        excess /= totals
        excess[verdicts] -= 1
        gradient = np.zeros(len(standard))
        weights, bias, tables, kinds = parts(gradient)
        kinds[:] = excess @ has_kind
        bias[:] = excess.sum(axis=1)
        for table, cell in zip(tables, cells, strict=True):
            table.flat = np.bincount(cell.ravel(), excess.ravel(), size**2)
        weights[:, 0] = tables[:, :-1].trace(axis1=1, axis2=2)
        for j, log in logs.items():
            weights[j, 1] = np.vdot(excess[:-1], log)
        misfit = (np.log(totals) - scores[verdicts]).sum()
        return standard @ standard / 2 + misfit, standard + deviation * gradient

    return belief(minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-11}).x)


def _log_chances(guesses: Guesses, rows: np.ndarray | slice) -> dict[int, np.ndarray]:
    """For each guess that has them. Measured from a uniform guess, so that a gap says nothing."""
    logs = {}
    for j, chances in enumerate(guesses.chances):
        if chances is not None:
            logs[j] = np.log((chances[rows].T + LEAST_CHANCE).astype(float, order="C"))
            logs[j] -= np.log(1 / len(guesses.classes))
            logs[j][:, guesses.choices[j, rows] == MISSING] = 0
    return logs
