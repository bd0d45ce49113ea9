"""From each drawn row, an unbiased estimate of a quantity's numerator and denominator.

A *line* is such a pair. At a candidate value m it is worth ``numerator - m * denominator``, which
has mean 0 if m is the true value.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial

import numpy as np
import pandas as pd

from .draw import Draw
from .quantities import SIDES, Quantity

# For new rows, this share of the rows past the budget lend their guesses and are never bet on.
LENT_SHARE = 0.8


@dataclass(frozen=True)
class Steps:
    """One entry for each drawn row, or unit of rows, that counts for the quantity.

    ``lines[t, side, bet]`` is what step t gave, with a skipped row at its worst for that side.
    Bet 0 leans on the belief. Bet 1 does not: it varies more, but can lose less. ``worst`` has
    one more axis, of lines among which is the worst that the step could have given.

    ``neutral`` leaves a skipped row at its belief. ``scale`` is proportional to the step's
    deviation. ``rate`` is the chance of a row that counts, and ``left`` the number of them.
    """

    position: np.ndarray
    lines: np.ndarray
    worst: np.ndarray
    neutral: np.ndarray
    scale: np.ndarray
    rate: np.ndarray
    left: np.ndarray

    def keep(self, steps: np.ndarray) -> "Steps":
        return Steps(*(getattr(self, each.name)[steps] for each in fields(self)))


def join(parts: list[Steps]) -> Steps:
    return Steps(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Steps)))


def before(values: np.ndarray) -> np.ndarray:
    """The sum of the earlier entries."""
    return np.cumsum(values, axis=0) - values


def table_steps(quantity: Quantity, draw: Draw, expected: np.ndarray, span: range) -> Steps:
    """Steps for the table's own value, given the score ``expected`` of each row.

    A step is the believed total, corrected by the surprises so far, plus the new row's surprise
    over its chance of being drawn.
    """
    position, rows, first = _drawn_units(quantity, draw, span.stop)
    size, kind, weight = quantity.rows.sum(), quantity.kind[rows], draw.weights[rows[first]]
    n_units, total_weight = size, draw.weights[quantity.rows].sum()
    if draw.unit is not None:  # such a draw is even
        n_units = total_weight = len(pd.unique(draw.unit[quantity.rows]))
    weight_left = total_weight - before(weight)
    scale = weight_left / size

    total, means, reach = np.zeros(2), np.zeros(2), np.zeros((2, 2, len(quantity.slope)))
    for k, (slope, offset) in enumerate(zip(quantity.slope, quantity.offset, strict=True)):
        if (members := quantity.rows & (quantity.kind == k)).any():
            own, weights = expected[members], draw.weights[members]
            means[k] = own.mean()
            total += len(own) * (slope * means[k] + offset)
            for place, side in enumerate(SIDES):
                worst_score = quantity.worst_scores(side)[k]
                misses, lightest = (worst_score - own) / weights, weights.min()
                if draw.unit is not None:
                    misses = np.bincount(draw.unit[members], misses)
                    lightest /= np.bincount(draw.unit[members]).max()
                farthest = misses[np.abs(misses).argmax()]
                reach[place, :, k] = farthest, (worst_score - means[k]) / lightest

    def follow(score: np.ndarray, believed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        surprise = np.add.reduceat(quantity.slope[kind] * (score - believed)[:, None], first)
        base = (total + before(surprise)) / size
        return base, base + surprise * (scale / weight)[:, None]

    lines, worst = np.zeros((len(first), 2, 2, 2)), np.zeros((len(first), *reach.shape, 2))
    for place, side in enumerate(SIDES):
        score = quantity.pessimistic_scores(draw.truth, rows, side)
        for bet, believed in enumerate((expected[rows], means[kind])):
            base, lines[:, place, bet] = follow(score, believed)
            falls = quantity.slope * reach[place, bet][:, None]
            if draw.unit is not None:  # a unit may hold rows of every kind
                falls = falls.sum(axis=0, keepdims=True)
            worst[:, place, bet] = base[:, None] + scale[:, None, None] * falls
    neutral = follow(quantity.scores(draw.truth, rows, expected[rows]), expected[rows])[1]
    rate = (
        weight_left / (draw.weights.sum() - before(draw.weights[draw.order[: span.stop]]))[position]
    )
    deviation, left = quantity.spread * weight_left / n_units, n_units - np.arange(len(first))
    return Steps(position, lines, worst, neutral, deviation, rate, left).keep(
        position >= span.start
    )


def source_steps(quantity: Quantity, draw: Draw, expected: np.ndarray, span: range) -> Steps:
    """Steps for the value on new rows, if the table is an independent sample drawn evenly.

    A step is the new row's surprise, plus the mean belief over that row and a few fresh ones from
    the far end of the order. Nothing else of the table may be looked at, its ranges included.
    """
    position, queue, first = _drawn_units(quantity, draw, len(draw.order))
    planned = int(np.searchsorted(position, draw.budget))
    fresh = int(LENT_SHARE * (len(first) - planned) / max(planned, 1))
    step = np.arange(len(first) - fresh * planned)
    step = step[(span.start <= position[step]) & (position[step] < span.stop)]
    position, sizes = position[step], np.diff(first, append=len(queue))

    def terms(units: np.ndarray, scores: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        own = before(sizes[units])
        rows = queue[np.repeat(first[units] - own, sizes[units]) + np.arange(sizes[units].sum())]
        return np.add.reduceat(quantity.terms(scores(rows), rows), own) / sizes.max(initial=1)

    lean = np.where(step < planned, fresh / (fresh + 1), 0)[:, None]
    lent = len(first) - 1 - np.minimum(step, planned - 1)[:, None] * fresh - np.arange(fresh)
    blocks = terms(lent.ravel(), expected.take).reshape(len(step), fresh, 2)
    shift = lean * blocks.sum(axis=1) / max(fresh, 1) - lean * terms(step, expected.take)

    kinds = len(quantity.slope)
    lines, worst = np.zeros((len(step), 2, 2, 2)), np.zeros((len(step), 2, 2, kinds**2, 2))
    for place, side in enumerate(SIDES):
        plain = terms(step, partial(quantity.pessimistic_scores, draw.truth, side=side))
        lines[:, place] = np.stack([plain + shift, plain], axis=1)
        low, high = (
            quantity.slope * quantity.worst_scores(each)[:, None] + quantity.offset
            for each in (side, -side)
        )
        worst[:, place] = np.repeat(low, kinds, axis=0)
        worst[:, place, 0] += lean[..., None] * (low[None] - high[:, None]).reshape(-1, 2)
    neutral = terms(step, lambda rows: quantity.scores(draw.truth, rows, expected[rows])) + shift
    rate, ones = (len(first) - step) / (len(draw.order) - position), np.ones(len(step))
    return Steps(position, lines, worst, neutral, quantity.spread * ones, rate, np.inf * ones)


def _drawn_units(quantity: Quantity, draw: Draw, stop: int) -> tuple[np.ndarray, ...]:
    """Where each unit begins in the order, the rows that count, and each unit's first of those."""
    position = np.flatnonzero(quantity.rows[draw.order[:stop]])
    rows = draw.order[position]
    first = draw.starts(rows)
    return draw.whole(position[first]), rows, first
