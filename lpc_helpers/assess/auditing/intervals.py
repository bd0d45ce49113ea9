"""Intervals for several quantities at once, from a draw and its verdicts."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import rel_entr

from .belief import Belief, fit_belief
from .draw import Draw
from .forecast import likely_widths
from .guesses import Guesses
from .quantities import SIDES, Quantity
from .scores import ScoreBelief, fit_score_belief
from .steps import Steps, join, source_steps, table_steps
from .wealth import candidates, rule_out

# The belief is refitted after this many rows, and then whenever their number has doubled.
FIRST_REFIT = 8
# Quantities share a pass over the table, as many as have this many expected scores: 160 MB.
GROUP_ENTRIES = 20_000_000
# The beliefs of each audit's last look, by the verdicts behind them. The next look needs them too.
_FITTED: WeakKeyDictionary[Guesses, dict[bytes, Belief | ScoreBelief]] = WeakKeyDictionary()

Beliefs = list[tuple[range, Belief | ScoreBelief]]


@dataclass(frozen=True)
class Interval:
    """The quantity lies in ``[lower, upper]`` with probability at least ``confidence``.

    Attributes
    ----------
    estimate : float
        The best single value. Before any relevant verdict it is the middle of the interval. It is
        NaN if the quantity is 0 / 0.
    forecast : dict
        The likely width, by the number of further verdicts.
    span : float
        The length of the scale, which is 1 for a share.

    Examples
    --------
    A model is wrong on a fifth of 5,000 rows, and 100 are verified.

    >>> import pandas as pd
    >>> from lpc_helpers import Audit
    >>> truth = pd.Series([0, 1] * 2500)
    >>> guess = truth.where(truth.index % 5 > 0, 1 - truth)
    >>> audit = Audit({"model": guess}, budget=100, random_state=0)
    >>> found = audit.record(truth[audit.next()]).error("model")
    >>> found.lower < 0.2 < found.upper, found.confidence
    (True, 0.95)

    Halving the width takes at least four times the verdicts.

    >>> found.more_verdicts(found.width)
    0
    >>> found.more_verdicts(found.width / 2) >= 300
    True
    """

    estimate: float
    lower: float
    upper: float
    confidence: float
    forecast: dict[int, float] = field(default_factory=dict, repr=False, compare=False)
    span: float = field(default=1.0, repr=False, compare=False)

    @property
    def width(self) -> float:
        """The upper end less the lower."""
        return self.upper - self.lower

    def more_verdicts(self, width: float) -> int | None:
        """About how many more verdicts would reach this width. None if the table cannot.

        Past the budget an interval narrows in steps, each time that the verdicts have doubled.

        Returns
        -------
        int or None
            A forecast, not a guarantee. It is 0 if the interval is narrow enough already.
        """
        if not 0 <= width <= self.span:
            raise ValueError(
                f"width must be from 0 to {self.span:g}, such as {self.span / 20:g} for 5% of "
                f"that; not {width!r}."
            )
        ahead = {0: self.width} | self.forecast
        return next((more for more, likely in ahead.items() if likely <= width), None)


def intervals(
    quantities: Iterable[Quantity],
    guesses: Guesses,
    draw: Draw,
    beliefs: Beliefs,
    shares: dict[int, float],
    confidence: float,
    *,
    new_rows: bool,
) -> list[Interval]:
    is_independent = _independent_rows(draw) if new_rows else None
    is_direct = is_independent is not None
    make_steps = source_steps if is_direct else table_steps
    # Other draws speak for their table alone. The step from there to new rows takes half the risk.
    is_relayed = new_rows and not is_direct
    failure = (1 - confidence) / (4 if is_relayed else 2)
    if is_direct:
        quantities = (replace(each, rows=each.rows & is_independent) for each in quantities)
    found = []
    for quantity, steps in _with_steps(iter(quantities), guesses, draw, beliefs, make_steps):
        known = (quantity.least, 1) if is_direct else quantity.known_range(draw.truth)
        estimate, *ends = _bet(quantity, steps, known, draw, shares, failure)
        forecast = likely_widths(quantity, steps, estimate, draw, shares, failure, is_direct)
        if is_relayed:
            width, ends = ends[1] - ends[0], _beyond_table(quantity, ends, draw, failure)
            forecast = {more: own + ends[1] - ends[0] - width for more, own in forecast.items()}
        if not quantity.count(draw.truth, unknown=1):
            estimate = np.nan
        found.append(
            Interval(float(estimate), float(ends[0]), float(ends[1]), confidence, forecast)
        )
    return found


def _independent_rows(draw: Draw) -> np.ndarray | None:
    """Rows whose units come in the order of an independent sample: the first unit of each item.

    There are none if some items are drawn sooner than others, for their weight or their size.
    """
    if draw.item is None or not draw.is_even:
        return np.ones(len(draw.order), bool) if draw.is_even else None
    unit = np.arange(len(draw.order)) if draw.unit is None else draw.unit
    by_item = pd.Series(unit[draw.order]).groupby(draw.item[draw.order])
    return np.isin(unit, by_item.first()) if np.ptp(by_item.nunique()) == 0 else None


def _with_steps(
    quantities: Iterator[Quantity],
    guesses: Guesses,
    draw: Draw,
    beliefs: Beliefs,
    make_steps: Callable[..., Steps],
) -> Iterator[tuple[Quantity, Steps]]:
    n_rows = len(guesses.index)
    while group := list(islice(quantities, 1 + GROUP_ENTRIES // n_rows)):
        parts: list[list[Steps]] = [[] for _ in group]
        expected = np.empty((len(group), n_rows))
        for span, belief in beliefs:
            for rows, chances in belief.chances(guesses):
                expected[:, rows] = [quantity.expected_scores(chances, rows) for quantity in group]
            for place, quantity in enumerate(group):
                parts[place].append(make_steps(quantity, draw, expected[place], span))
        del expected
        yield from zip(group, map(join, parts), strict=True)


def fit_beliefs(guesses: Guesses, draw: Draw) -> Beliefs:
    """Stretches of the order, each with a belief that has seen only the verdicts before it."""
    length = int(draw.whole(draw.length))
    starts = np.append(draw.starts(draw.order[:length]), length)
    refits = starts[starts.searchsorted(np.minimum(FIRST_REFIT * 2 ** np.arange(40), length))]
    fit = fit_belief if guesses.scale is None else fit_score_belief
    earlier, fitted, beliefs = _FITTED.get(guesses, {}), {}, []
    for start, end in pairwise([0, *np.unique(refits).tolist()]):
        rows = draw.order[:start][draw.truth[draw.order[:start]] >= 0]
        key = np.array([rows, draw.truth[rows]]).tobytes()
        fitted[key] = earlier.get(key) or fit(guesses, rows, draw.truth[rows])
        beliefs.append((range(start, end), fitted[key]))
    _FITTED[guesses] = fitted
    return beliefs


def _bet(
    quantity: Quantity,
    steps: Steps,
    known: tuple[float, float],
    draw: Draw,
    shares: dict[int, float],
    failure: float,
) -> tuple[float, float, float]:
    """The estimate, and the last candidate on each side up to which all are ruled out."""
    numerator, denominator = steps.scale**-2 @ steps.neutral
    if denominator <= 0 or not (draw.truth[draw.order[steps.position]] >= 0).any():
        estimate = np.mean(known)
    else:
        estimate = np.clip(numerator / denominator, *known)
    grid, ends = candidates(quantity.least, draw.budget), list(known)
    inwards = [
        grid[(side * grid >= side * end) & (side * grid < side * estimate)][::side]
        for side, end in zip(SIDES, known, strict=True)
    ]
    sides = np.repeat(SIDES, [len(values) for values in inwards])
    is_out = rule_out(steps, sides, np.concatenate(inwards), shares, failure)
    for place, (side, values) in enumerate(zip(SIDES, inwards, strict=True)):
        if count := int(np.append(is_out[sides == side], False).argmin()):
            ends[place] = values[count - 1]
    return float(estimate), ends[0], ends[1]


def _beyond_table(quantity: Quantity, ends: list[float], draw: Draw, failure: float) -> list[float]:
    """Add the table's own sampling error, by the Chernoff bound for a mean of values in [0, 1]."""
    trials: float = quantity.count(draw.truth, unknown=0)
    if draw.item is not None:  # an item's rows may all be alike
        trials /= np.bincount(draw.item[quantity.rows]).max(initial=1)
    # F1 counts a hit twice. As a function of the share J of hits, it is 2 J / (1 + J).
    extra, least = (quantity.slope + quantity.offset)[:, 1].max() - 1, quantity.least

    def widen(end: float, limit: float) -> float:
        mean = (end / (1 + extra - extra * end) - least) / (1 - least)

        def excess(true: float) -> float:
            divergence = rel_entr(mean, true) + rel_entr(1 - mean, 1 - true)
            return trials * divergence + np.log(failure)

        edge = float(np.clip(limit, 1e-15, 1 - 1e-15))
        is_open = abs(mean - limit) < 1e-12 or excess(edge) <= 0
        share = least + (1 - least) * (limit if is_open else brentq(excess, *sorted([mean, edge])))
        return share * (1 + extra) / (1 + extra * share)

    return [widen(ends[0], 0), widen(ends[1], 1)]
