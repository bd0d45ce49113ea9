"""What can be asked of an audit, about all of its rows or about some."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations, product, starmap
from typing import Any

import numpy as np
import pandas as pd

from ...noise.labels import brief
from . import quantities
from .draw import Draw
from .guesses import Guesses
from .intervals import Beliefs, Interval, intervals
from .quantities import Quantity
from .scale import Scale
from .wealth import accounts


class Questions:
    """The questions that an ``Audit`` answers. ``Audit.within`` asks them about one group.

    Examples
    --------
    >>> import pandas as pd
    >>> from lpc_helpers import Audit
    >>> truth = pd.Series(["pass", "pass", "pass", "fail"] * 100)
    >>> system = ["old", "new"] * 200
    >>> audit = Audit({"judge": ["pass"] * 400}, by=system, budget=400)
    >>> audit.record(truth).within("new").share("pass").estimate
    0.5
    """

    confidence: float
    _guesses: Guesses
    _draw: Draw
    _labels: np.ndarray
    _is_sample: bool

    @property
    def classes(self) -> np.ndarray:
        """Every class that a guess or a verdict names."""
        return np.sort(self._labels)

    @property
    def scale(self) -> Scale | None:
        """The lowest and highest score, or None for an audit of classes."""
        return self._guesses.scale

    def mean(self, *, new_rows: bool = False) -> Interval:
        """The mean of the true scores. Classes that are 0 and 1, or Booleans, count as scores too.

        Returns
        -------
        Interval
            Within the ends of the scale.
        """
        return self._level(None, new_rows, self.confidence)

    def error(self, name: Any, *, new_rows: bool = False) -> Interval:
        """The share of this guess's answers that are wrong. On a scale, their mean absolute error.

        Returns
        -------
        Interval
            Within 0 and 1, or the length of the scale.
        """
        return self._measure([quantities.error(self._guesses.choice(name))], new_rows)[0]

    def difference(self, a: Any, b: Any, *, new_rows: bool = False) -> Interval:
        """The error of ``a`` less that of ``b``, on the rows where both have an answer.

        Returns
        -------
        Interval
            If it lies wholly below 0, then ``a`` is the better guess.
        """
        choices = map(self._guesses.choice, (a, b))
        return self._measure([quantities.difference(*choices)], new_rows)[0]

    def share(self, label: Any, *, new_rows: bool = False) -> Interval:
        """The share of rows whose true class is ``label``.

        Returns
        -------
        Interval
            Within 0 and 1.
        """
        return self._measure([self._share(label)], new_rows)[0]

    def precision(self, name: Any, label: Any, *, new_rows: bool = False) -> Interval:
        """Of the rows that the guess puts in the class, the share that belong there.

        Returns
        -------
        Interval
            Its ``estimate`` is NaN if the guess puts no row in the class.
        """
        return self._measure([self._for_class("precision", name, label)], new_rows)[0]

    def recall(self, name: Any, label: Any, *, new_rows: bool = False) -> Interval:
        """Of the rows that belong in the class, the share that the guess puts there.

        Returns
        -------
        Interval
            It is wide for a rare class, whose missed members few draws can reveal.
        """
        return self._measure([self._for_class("recall", name, label)], new_rows)[0]

    def f1(self, name: Any, label: Any, *, new_rows: bool = False) -> Interval:
        """The harmonic mean of precision and recall.

        Returns
        -------
        Interval
            Within 0 and 1.
        """
        return self._measure([self._for_class("f1", name, label)], new_rows)[0]

    def summary(self, labels: Any = None, *, new_rows: bool = False) -> pd.DataFrame:
        """Every quantity, one to a row. ``labels`` limits the classes that are reported.

        Returns
        -------
        DataFrame
            The columns ``quantity``, ``guess``, ``versus`` and ``label`` say what a row measures.
            ``estimate``, ``lower`` and ``upper`` are those of its ``Interval``.
        """
        names, choice = self._guesses.names, self._guesses.choice
        labels = self.classes.tolist() if labels is None else list(labels)
        for label in labels:
            self._code(label)
        wanted = [
            *(("error", a, None, None) for a in names),
            *(("difference", a, b, None) for a, b in combinations(names, 2)),
            *([("mean", None, None, None)] if self.scale else []),
            *(("share", None, None, label) for label in labels),
            *(
                (kind, a, None, label)
                for a, label, kind in product(names, labels, quantities.FOR_CLASS)
            ),
        ]

        def quantity(kind: str, a: Any, b: Any, label: Any) -> Quantity:
            if kind == "error":
                return quantities.error(choice(a))
            if kind == "difference":
                return quantities.difference(choice(a), choice(b))
            if kind in ("mean", "share"):
                return self._share(label)
            return self._for_class(kind, a, label)

        # Each holds a few bytes for every row, so they are made only as they are needed.
        found = self._measure(starmap(quantity, wanted), new_rows)
        keys = ["quantity", "guess", "versus", "label"]
        table = pd.DataFrame(wanted, columns=keys, dtype=object)
        ends = ("estimate", "lower", "upper")
        start = (table["quantity"] == "mean") * (self.scale.lowest if self.scale else 0)
        return table.assign(**{end: start + [getattr(each, end) for each in found] for end in ends})

    def _look(self, new_rows: bool) -> tuple[Draw, Beliefs]:
        """The draw among these rows, and the belief for each stretch of it."""
        raise NotImplementedError

    def _measure(
        self, wanted: Iterable[Quantity], new_rows: bool, confidence: float | None = None
    ) -> list[Interval]:
        draw, beliefs = self._look(new_rows)
        shares = accounts(draw.budget, len(draw.order), is_sample=self._is_sample)
        wanted = (replace(each, is_scored=self.scale is not None) for each in wanted)
        level, span = confidence or self.confidence, self.scale.span if self.scale else 1.0
        found = intervals(wanted, self._guesses, draw, beliefs, shares, level, new_rows=new_rows)
        return [self._stretch(each, span) for each in found]

    def _stretch(self, found: Interval, span: float, verdicts_per_row: float = 1) -> Interval:
        ends = span * found.estimate, span * found.lower, span * found.upper
        ahead = {round(more * verdicts_per_row): span * w for more, w in found.forecast.items()}
        return Interval(*ends, found.confidence, ahead, span)

    def _level(self, label: Any, new_rows: bool, confidence: float) -> Interval:
        """The mean score, or the share of a class."""
        (found,) = self._measure([self._share(label)], new_rows, confidence)
        lowest = self.scale.lowest if self.scale else 0
        ends = {end: lowest + getattr(found, end) for end in ("estimate", "lower", "upper")}
        return replace(found, **ends)

    def _top(self, label: Any) -> int:
        """What a verdict must be to score 1: this class, or else the top of the scale."""
        if label is not None:
            return self._code(label)
        if self.scale is None and {*self._labels.tolist()} != {0, 1}:
            raise ValueError(
                f"The classes {brief(self.classes)} have no mean. Name one of them, or give the "
                "audit a scale if they are scores."
            )
        return 1 if self.scale else self._code(1)

    def _share(self, label: Any) -> Quantity:
        return quantities.share(np.ones(len(self._guesses.index), bool), self._top(label))

    def _for_class(self, kind: str, name: Any, label: Any) -> Quantity:
        return quantities.FOR_CLASS[kind](self._guesses.choice(name), self._code(label))

    def _code(self, label: Any) -> int:
        if self.scale is not None:
            raise ValueError("With a scale there are no classes. Ask for the mean or the error.")
        if label not in (labels := self._labels.tolist()):
            raise ValueError(
                f"No class is called {label!r}. The classes are {brief(self.classes)}."
            )
        return labels.index(label)


class Part(Questions):
    """Some rows of an audit. Their order is a draw among them, and shares the audit's belief."""

    def __init__(self, audit: Questions, rows: np.ndarray) -> None:
        self._audit, self._rows, self._guesses = audit, rows, audit._guesses.of_rows(rows)
        is_own = np.zeros(len(audit._draw.order), bool)
        is_own[rows] = True
        self._places = np.flatnonzero(is_own[audit._draw.order])
        position = np.empty(len(is_own), np.int32)
        position[rows] = np.arange(len(rows))
        self._order = position[audit._draw.order[self._places]].astype(int)

    def __getattr__(self, name: str) -> Any:
        if name not in ("confidence", "_labels", "_is_sample"):
            raise AttributeError(f"Only the whole audit has {name!r}.")
        return getattr(self._audit, name)

    def _look(self, new_rows: bool) -> tuple[Draw, Beliefs]:
        whole, beliefs = self._audit._look(new_rows)
        rows, count = self._rows, self._places.searchsorted
        # In an even draw of single rows, how many are ours says nothing of which they are.
        budget = whole.budget * len(rows) / len(whole.order)
        if whole.unit is None and whole.is_even:
            budget = int(count(whole.budget))
        weights = whole.weights[rows] / whole.weights[rows].mean()
        reached = int(count(whole.length))
        draw = Draw(self._order, weights, whole.truth[rows], max(round(budget), 1), 0, reached)
        draw.unit, draw.item = (
            None if own is None else own[rows] for own in (whole.unit, whole.item)
        )
        if (
            new_rows
            and whole.item is not None
            and len(whole.starts(whole.order)) > whole.item.max() + 1
        ):
            # Another group's row may have shown the belief an item before our turn came.
            beliefs = [(span, beliefs[0][1]) for span, _ in beliefs]
        return draw, [(range(*count([span.start, span.stop])), each) for span, each in beliefs]

    def _stretch(self, found: Interval, span: float, verdicts_per_row: float = 1) -> Interval:
        return super()._stretch(found, span, len(self._audit._draw.order) / len(self._rows))
