"""A finite-sample lower bound on a mean, from a mixture of constant bets.

If independent ``X_i`` have means that sum to at most 0, and ``1 + stake * X_i`` is never
negative, the wealth ``prod(1 + stake * X_i)`` has expectation at most 1, by the inequality of
arithmetic and geometric means. So does an average over stakes fixed in advance, and by Markov's
inequality it reaches ``1 / failure`` with probability at most ``failure``. A product does not
depend on the order of its factors.
"""

from functools import cache

import numpy as np
from scipy.optimize import brentq, linprog

# Stakes suit the variance, which depends on the mean under test. They are constant within each
# of these cells, where the wealth then falls as the tested mean rises.
CELL_EDGES = np.sin(np.linspace(0, np.pi / 2, 41)) ** 2
STEPS_PER_OCTAVE = 8
# A little wealth goes on bolder stakes, for data that vary far less than foreseen.
BOLD_FACTORS = np.array([2.0, 4, 8, 16])
BOLD_SHARE = 0.01


def betting_lower_bound(
    values: np.ndarray,
    slopes: np.ndarray,
    spread: tuple[np.ndarray, np.ndarray],
    worst_loss: np.ndarray,
    failure: float,
    ceiling: float = np.inf,
) -> float:
    """The least m in [0, 1] that bets on ``values - m * slopes`` fail to reject, or ``ceiling``.

    Only an m below ``ceiling`` is looked for. ``spread`` is the range foreseen for the standard
    deviation in each cell; it affects the width only. ``worst_loss`` must bound
    ``m * slope - value`` in each cell, for all that could have been observed.
    """
    least, most = spread
    stakes, weights = _portfolios(np.round(STEPS_PER_OCTAVE * np.log2(most / least)), failure)
    stakes = np.minimum(stakes / (most * np.sqrt(len(values)))[:, None], 0.99 / worst_loss[:, None])
    starts, ends = CELL_EDGES[:-1], np.minimum(CELL_EDGES[1:], ceiling)
    # Two moments settle most cells, which saves a pass over the rows for each stake.
    assured = _least_log_wealth(values, slopes, ends, stakes, worst_loss)
    is_open = (weights * np.exp(np.minimum(assured, 700))).sum(axis=1) * failure <= 1 + 1e-6
    cells = np.flatnonzero(is_open & (starts < ceiling)).tolist()
    if not cells:
        return ceiling
    distinct, counts = np.unique(values + 1j * slopes, return_counts=True)

    def evidence_against(mean: float, cell: int) -> float:
        used = weights[cell] > 0
        gains = stakes[cell, used, None] * (distinct.real - mean * distinct.imag)
        log_wealth = np.log1p(gains, out=gains) @ counts + np.log(weights[cell, used] * failure)
        return np.logaddexp.reduce(log_wealth)

    for cell in cells:
        if evidence_against(ends[cell], cell) <= 0:
            if evidence_against(starts[cell], cell) <= 0:
                return float(starts[cell])
            return brentq(evidence_against, starts[cell], ends[cell], (cell,), xtol=1e-12)
    return ceiling


def _least_log_wealth(
    values: np.ndarray, slopes: np.ndarray, means: np.ndarray, stakes: np.ndarray, loss: np.ndarray
) -> np.ndarray:
    """A floor under the log wealth of each cell's stakes, at that cell's mean.

    ``(x - log(1 + x)) / x**2`` falls as x rises, so it is greatest at the worst loss.
    """
    total = values.sum() - means * slopes.sum()
    squares = values @ values - 2 * means * (values @ slopes) + means**2 * (slopes @ slopes)
    lost = np.maximum(stakes * loss[:, None], 1e-3)
    curvature = (-lost - np.log1p(-lost)) / lost**2
    # The last term outweighs what the squares can lose to rounding.
    squares += 1e-12 * (values @ values + slopes @ slopes)
    return stakes * total[:, None] - curvature * stakes**2 * squares[:, None]


def _portfolios(steps: np.ndarray, failure: float) -> np.ndarray:
    """A ``_portfolio`` for each cell, padded with zeros."""
    found = {step: _portfolio(int(step), failure) for step in set(steps.tolist())}
    padded = np.zeros((2, len(steps), max(each.shape[1] for each in found.values())))
    for step, each in found.items():
        padded[:, steps == step, : each.shape[1]] = each[:, None]
    return padded


@cache
def _portfolio(steps: int, failure: float) -> np.ndarray:
    """Stakes times ``sqrt(n)``, and their weights, for deviations from 1 down by so many steps.

    The best stake for one deviation is ``z / (sd * sqrt(n))``. The weights maximise the least
    wealth over the range, as a normal approximation predicts it.
    """
    deviations = 2 ** (-np.arange(steps + 1) / STEPS_PER_OCTAVE)
    z = np.sqrt(-2 * np.log(failure) - np.log(deviations[-1]))
    wealth = np.exp(-((z * (deviations[:, None] / deviations - 1)) ** 2) / 2)
    ones = np.ones(len(deviations))
    weights = linprog(ones, A_ub=-wealth, b_ub=-ones).x
    used = weights > 0
    main = (1 - BOLD_SHARE) * weights[used] / weights[used].sum()
    bold = np.full(len(BOLD_FACTORS), BOLD_SHARE / len(BOLD_FACTORS))
    stakes = z / np.append(deviations[used], deviations[-1] / BOLD_FACTORS)
    return np.array([stakes, np.append(main, bold)])
