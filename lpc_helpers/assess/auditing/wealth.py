"""Bets against each candidate value. One is dropped for good when its wealth reaches the goal.

Every stake is set before its step, and none can lose all. So against a true candidate the wealth
is a nonnegative supermartingale, and Ville's inequality bounds the chance that it ever multiplies
by ``1 / failure``. All else here bears on the width alone.
"""

from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import ndtri

from .quantities import SIDES
from .steps import Steps, before

# The share of the wealth that aims at each multiple of the budget. Farther ones share the rest.
SHARES = {0.5: 0.015, 0.75: 0.01, 1: 0.85, 2: 0.08, 4: 0.025}
EARLY_SHARE, LATE_SHARE, FIRST_HORIZON = 0.005, 0.015, 12
MOST_LOST = 0.97
# Stakes a little above those of the normal approximation leave less wealth unused at the horizon.
BOLDNESS = 1.25
FIRST_VARIANCE = 0.4
# An account stays idle while its horizon is more than this many times the rows planned or seen.
FORESIGHT = 8
# The terms of this many steps are worked out together, for the candidates that still stand.
BLOCK = 8
# Wealth counts as at least this. The hedge is tabulated so finely that it is right to 11 digits.
LEAST_WEALTH, KNOTS_PER_UNIT = 1e-300, 512


def accounts(budget: int, n_rows: int, *, is_sample: bool) -> dict[int, float]:
    """The share of the wealth that aims at each number of drawn rows, in rising order."""
    early = [0.5**k for k in range(2, 40) if budget * 0.5**k >= FIRST_HORIZON]
    late = {2.0 ** (k + 2): LATE_SHARE / 2**k for k in range(1, 40)}
    planned = {multiple: EARLY_SHARE / len(early) for multiple in early} | SHARES | late
    shares: dict[int, float] = {}
    for multiple, share in planned.items():
        horizon = int(np.ceil(budget * multiple))
        # Nobody looks before a given sample is whole, and a census needs no bets.
        if (is_sample and multiple < 1) or horizon >= n_rows:
            horizon = budget
        shares[horizon] = shares.get(horizon, 0) + share
    return dict(sorted(shares.items()))


def candidates(least: int, budget: int) -> np.ndarray:
    """Values fixed in advance, closest together where an interval can be narrowest."""
    count = max(2_000, int(100 * np.sqrt(budget)))
    if least == 0:
        return np.sin(np.linspace(0, np.pi / 2, count + 1)) ** 2
    half = np.linspace(0, 1, count + 1) ** 2
    return np.concatenate([-half[:0:-1], half])


def covariances(lines: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """The covariance of a line at unit scale, as seen before each step and after the last."""
    seen = np.arange(len(lines))
    deviation = (lines - before(lines) / np.maximum(seen, 1)[:, None]) / scale[:, None]
    squares = (seen / (seen + 1))[:, None, None] * deviation[:, :, None] * deviation[:, None, :]
    first = FIRST_VARIANCE * np.array([[[1.0, 0], [0, 0]]])
    return (
        np.concatenate([first, squares]).cumsum(axis=0)
        / np.arange(1, len(lines) + 2)[:, None, None]
    )


def rule_out(
    steps: Steps, sides: np.ndarray, values: np.ndarray, shares: dict[int, float], failure: float
) -> np.ndarray:
    """Which values the bets rule out: as too low where the side is 1, and too high where -1."""
    horizons, budget = np.array(list(shares)), max(shares, key=lambda horizon: shares[horizon])
    # The accounts in play at each step. One that reaches its horizon passes its wealth on.
    firsts = horizons[:-1].searchsorted(steps.position, "right")
    lasts = horizons.searchsorted(FORESIGHT * np.maximum(budget, steps.position), "right")
    rate, left = steps.rate[:, None], steps.left[:, None]
    to_come = np.minimum(1 + np.maximum(horizons - steps.position[:, None] - 1, 0) * rate, left)
    # Later steps vary less as the table runs out, so each is worth more than this one.
    worth = to_come / (1 - (to_come - 1) / left)
    boldness = (BOLDNESS / np.sqrt(worth))[:, :, None]

    odds = _Odds(steps)
    # Wealth is counted as a fraction of the goal.
    wealth = np.outer(list(shares.values()), np.full(len(values), failure))
    standing, first = np.arange(len(values)), 0
    for start in range(0, len(steps.position), BLOCK):
        if not len(standing):
            break
        terms = odds.at(slice(start, start + BLOCK), sides[standing], values[standing])
        peak = np.zeros(len(standing))
        for t, (deviation, cap, gain, knee, change) in enumerate(zip(*terms, strict=True), start):
            while first < firsts[t]:
                wealth[first + 1] += wealth[first]
                first += 1
            own = wealth[first : lasts[t]]
            stake = np.minimum(hedge(own) * boldness[t, first : lasts[t]] / deviation, cap)
            own *= 1 + stake * gain + np.maximum(stake - knee, 0) * change
            np.maximum(peak, wealth[first:].sum(axis=0), out=peak)
        wealth, standing = wealth.compress(peak < 1, axis=1), standing[peak < 1]
    is_out = np.ones(len(values), bool)
    is_out[standing] = False
    return is_out


class _Odds:
    """What each step offers to a bet against a candidate, whatever the wealth.

    The lines of the two sides stand next to each other, so that one product serves both.
    """

    def __init__(self, steps: Steps) -> None:
        count, leaning = len(steps.position), steps.lines[:, :, 0]
        self.lines = np.concatenate(steps.lines.swapaxes(0, 1), axis=-1)
        self.worst = np.concatenate(steps.worst.swapaxes(0, 1), axis=-1)
        self.means = before(self.lines[:, 0]) / np.maximum(np.arange(count), 1)[:, None]
        spreads = [covariances(own, steps.scale)[:-1] for own in leaning.swapaxes(0, 1)]
        self.spreads = np.hstack(spreads).reshape(count, 8) * steps.scale[:, None] ** 2

    def at(self, span: slice, sides: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
        """By step and candidate: the deviation, the ``cap`` on a stake, and what a stake earns.

        It earns the ``gain`` of the belief's bet. Above the ``knee`` that could lose too much, so
        some moves to the plain bet, and at the cap all has. That is a ``change`` in the slope.
        """
        at = np.equal.outer(SIDES, sides)[:, None] * np.array([sides, -sides * values])
        squares, at = (at[:, :, None] * at[:, None]).reshape(8, -1), at.reshape(4, -1)
        gains = self.lines[span] @ at
        losses = np.maximum(-(self.worst[span] @ at).min(axis=2), 1e-12)
        least = losses.min(axis=1)
        # Rare losses may not have been seen yet. If the candidate is true, they offset the gains.
        variance = self.spreads[span] @ squares + np.maximum(self.means[span] @ at, 0) * least
        cap, knee = MOST_LOST / least, MOST_LOST / losses[:, 0]
        change = (gains[:, 1] - gains[:, 0]) * cap / np.where(cap > knee, cap - knee, np.inf)
        return np.sqrt(variance), cap, gains[:, 0], knee, change


def hedge(wealth: np.ndarray) -> np.ndarray:
    """The stake, in deviations of the sum to come, that ends on the goal or on nothing.

    It is the normal density at the quantile ``wealth``, over ``wealth``. Quantiles would take most
    of an audit's time, so it is read from a spline.
    """
    tail = np.maximum(np.minimum(wealth, 1 - wealth), LEAST_WEALTH)
    place = np.sqrt(-(KNOTS_PER_UNIT**2) * np.log(tail))
    knot = place.astype(np.intp)
    place -= knot
    stake, *lower_terms = _hedge_spline().take(knot, axis=1, mode="clip")
    for term in lower_terms:
        stake *= place
        stake += term
    return stake * tail / np.maximum(wealth, tail)


@cache
def _hedge_spline() -> np.ndarray:
    """Cubics for the hedge of a wealth below a half, which is nearly linear in sqrt(-log(it))."""
    knots = np.arange(KNOTS_PER_UNIT * np.sqrt(-np.log(LEAST_WEALTH)) + 2)
    logs = -((knots / KNOTS_PER_UNIT) ** 2)
    return CubicSpline(knots, np.exp(-(ndtri(np.exp(logs)) ** 2) / 2 - logs) / np.sqrt(2 * np.pi)).c
