"""True error from a few verified rows, with intervals that assume nothing about the noise."""

import os
import warnings
from collections.abc import Iterable, Mapping
from itertools import combinations, product, starmap
from typing import Any, Self

import numpy as np
import pandas as pd

from ..classifiers import SampleWarning
from ..noise.estimate import check_confidence
from ..noise.labels import as_column, brief
from ..noise.sampling import is_bunched, looks_random, traits_of_guesses
from .auditing import quantities
from .auditing.draw import SKIPPED, UNSEEN, Draw, aimed_weights, own_generator, weighted_order
from .auditing.guesses import read_guesses
from .auditing.intervals import Interval, intervals
from .auditing.quantities import Quantity
from .auditing.saving import read_state, write_state
from .auditing.verdicts import add_verdicts, find_rows
from .auditing.wealth import accounts

PICKED = (
    "The verified rows are no random sample, since their guesses differ from the other rows'. Each "
    "counts only as itself, so the intervals are wide. Verify the rows that next() draws."
)
BUNCHED = (
    "The verified rows are bunched at one end of the table. The intervals hold only if the table "
    "was shuffled. Otherwise use Audit(guesses), and verify the rows that next() draws."
)


class Audit:
    """Choose rows to verify, and bound the true error of any cheap guesses from the verdicts.

    Each interval covers its quantity with probability at least ``confidence``, at all times at
    once and at any sample size, if

    - the verdicts are right;
    - the guesses were fixed before any verdict was seen;
    - whether a drawn row is skipped does not depend on the rows drawn after it. It may depend
      on the row and on its true class.

    A row that is still out counts as skipped. Looks with different gaps each hold, but not jointly.
    Quantities also hold one at a time. They are about this table, unless ``new_rows=True`` asks
    about the source of which it is an independent sample.

    The intervals come from betting, after Waudby-Smith and Ramdas (2024) and, for a finite table,
    Shekhar et al. (2023). The guesses narrow them as in the prediction-powered inference of
    Angelopoulos et al. (2023).

    Parameters
    ----------
    guesses : dict by name
        Each is a Series of labels, or a DataFrame of probabilities with the classes as columns,
        which is judged by its likeliest class. All share one index. An array follows its order,
        and has the sorted classes as columns. A guess with gaps is judged where it has an answer.
    budget : int
        The number of rows that you plan to verify. Intervals are about as narrow there as a
        fixed sample's. Before and after it they are valid, but wider for their size.
    aim : class, optional
        A rare class whose precision and recall matter most. Rows that any guess puts in it are
        drawn more often. That narrows precision much, recall less surely, and widens the rest.

    Examples
    --------
    Of 1,000 messages, 300 are spam. A filter flags 200 of those and no other, so its error is
    0.1. We verify the 200 rows that the audit draws.

    >>> import pandas as pd
    >>> from lpc_helpers import Audit
    >>> truth = pd.Series(["spam"] * 300 + ["ham"] * 700)
    >>> guess = pd.Series(["spam"] * 200 + ["ham"] * 800)
    >>> audit = Audit({"filter": guess}, budget=200, random_state=0)
    >>> rows = audit.next()
    >>> error = audit.record(truth[rows]).error("filter")
    >>> error.lower < 0.1 < error.upper, round(error.width, 1)
    (True, 0.1)

    You may look, and go on. With every row verified, nothing is left in doubt.

    >>> audit = audit.record(truth[audit.next(800)])
    >>> recall = audit.recall("filter", "spam")
    >>> round(recall.lower, 3), round(recall.upper, 3)
    (0.667, 0.667)
    >>> found = audit.summary(["spam"]).set_index("quantity")["estimate"]
    >>> found[["error", "share", "precision", "f1"]].round(2).tolist()
    [0.1, 0.3, 1.0, 0.8]
    """

    def __init__(
        self,
        guesses: Any,
        *,
        budget: int = 300,
        aim: Any = None,
        confidence: float = 0.95,
        random_state: Any = None,
    ) -> None:
        check_confidence(confidence)
        _check_count("budget", budget, least=1)
        self.confidence, self.aim, self._is_sample = confidence, aim, False
        self._guesses = read_guesses(guesses)
        self._labels, n_rows = self._guesses.classes, len(self._guesses.index)
        weights = np.ones(n_rows) if aim is None else aimed_weights(self._guesses, self._code(aim))
        order = weighted_order(weights, own_generator(random_state))
        self._draw = Draw(order, weights, np.full(n_rows, UNSEEN), min(int(budget), n_rows))

    @classmethod
    def from_sample(
        cls, guesses: Any, verified: Any, *, confidence: float = 0.95, random_state: Any = 0
    ) -> Self:
        """An audit in which a uniform random sample has been verified already.

        ``verified`` holds the true classes on the guesses' index, and NaN for the other rows. Rows
        that were chosen because they looked wrong, or left out because they were hard, void the
        guarantee. Fix the sample's size, and ``random_state``, which orders it, before you see an
        interval. To go on, use ``next``: each new call on a larger sample is a new chance to miss.

        Rows that clearly lean toward certain guesses are no random sample. Each then counts only as
        itself, and there is a ``SampleWarning``. Rows from one end of the table get a warning too.

        Returns
        -------
        Audit
            With the verdicts recorded, and their number as its budget.
        """
        audit = cls(guesses, confidence=confidence, random_state=random_state)
        index, draw = audit._guesses.index, audit._draw
        if not isinstance(verified, pd.Series | Mapping):
            verified = as_column(verified, "verified")
            if len(verified) != len(index):
                raise ValueError(
                    f"verified has {len(verified):,} rows, and the guesses {len(index):,}. Give "
                    "NaN for a row that was not verified, or a Series that names its rows."
                )
            verified = pd.Series(verified, index)
        is_verified = audit.record(verified)._draw.truth[draw.order] >= 0
        if not is_verified.any():
            raise ValueError("verified has no verdict. To draw rows, use Audit(guesses).next().")
        if not _may_be_random(audit):
            return audit
        draw.order = draw.order[np.argsort(~is_verified, kind="stable")]
        draw.budget = draw.handed_out = int(is_verified.sum())
        audit._is_sample = True
        return audit

    @property
    def budget(self) -> int:
        """The planned number of verdicts, which is at most the number of rows."""
        return self._draw.budget

    @property
    def classes(self) -> np.ndarray:
        """Every class that a guess or a verdict names."""
        return np.sort(self._labels)

    @property
    def verdicts(self) -> pd.Series:
        """All verdicts so far, in the table's order."""
        rows = np.flatnonzero(self._draw.truth >= 0)
        return pd.Series(self._labels[self._draw.truth[rows]], self._guesses.index[rows])

    @property
    def skipped(self) -> pd.Index:
        """The drawn rows that were passed over. A verdict on each would narrow the intervals."""
        drawn = self._draw.order[: self._draw.length]
        return self._guesses.index[drawn[self._draw.truth[drawn] < 0]]

    def next(self, n: int | None = None) -> pd.Index:
        """The next ``n`` rows to verify, or by default all that are left of the budget.

        A row is offered again until it is recorded, so asking twice gives the same rows.

        Returns
        -------
        Index
            The rows' names in the guesses' index, in the order drawn.
        """
        draw = self._draw
        waiting = np.flatnonzero(draw.truth[draw.order] == UNSEEN)
        if n is None:
            n = int(np.searchsorted(waiting, max(draw.budget, draw.handed_out)))
        _check_count("n", n, least=0)
        draw.handed_out = max(draw.handed_out, int(waiting[:n].max(initial=-1)) + 1)
        return self._guesses.index[draw.order[waiting[:n]]]

    def record(self, truth: Any, *, correct: bool = False) -> Self:
        """Add verdicts, as a Series or dict by row, in any order. A refused call adds none.

        NaN marks a drawn row as skipped, and it counts as the worst case until it gets a verdict.
        A row that you picked counts only as itself, until the draw comes to it. ``correct`` lets a
        verdict replace another.

        Returns
        -------
        self
            The same audit, so that calls can be chained.
        """
        if not isinstance(truth, pd.Series | Mapping):
            raise ValueError("Verdicts must name their rows. Pass pd.Series(verdicts, index=rows).")
        draw, index = self._draw, self._guesses.index
        self._labels, updated, blank = add_verdicts(
            pd.Series(truth), index, self._labels, draw.truth, correct=correct
        )
        skipped = np.intersect1d(blank, draw.order[: draw.handed_out])
        updated[skipped[updated[skipped] == UNSEEN]] = SKIPPED
        draw.update(updated)
        return self

    def error(self, name: Any, *, new_rows: bool = False) -> Interval:
        """The share of this guess's answers that are wrong.

        Returns
        -------
        Interval
            Within 0 and 1.
        """
        return self._measure([quantities.error(self._guesses.choice(name))], new_rows)[0]

    def difference(self, a: Any, b: Any, *, new_rows: bool = False) -> Interval:
        """The error of ``a`` less that of ``b``, on the rows where both have an answer.

        Returns
        -------
        Interval
            Within -1 and 1. If it lies wholly below 0, then ``a`` is the better guess.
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
            return self._share(label) if kind == "share" else self._for_class(kind, a, label)

        # Each holds a few bytes for every row, so they are made only as they are needed.
        found = self._measure(starmap(quantity, wanted), new_rows)
        keys = ["quantity", "guess", "versus", "label"]
        table = pd.DataFrame(wanted, columns=keys, dtype=object)
        ends = ("estimate", "lower", "upper")
        return table.assign(**{end: [getattr(each, end) for each in found] for end in ends})

    def save(self, path: str | os.PathLike) -> None:
        """Write the guesses, the draw and the verdicts to one parquet file."""
        settings = {"confidence": self.confidence, "aim": self.aim, "_is_sample": self._is_sample}
        write_state(path, self._guesses, self._draw, self._labels, settings)

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        """Resume a saved audit. No code in the file is run.

        Returns
        -------
        Audit
            As it was saved: it draws the same rows next.
        """
        audit = cls.__new__(cls)
        audit._guesses, audit._draw, audit._labels, settings = read_state(path)
        audit.confidence, audit.aim = settings["confidence"], settings["aim"]
        audit._is_sample = settings["_is_sample"]
        return audit

    def __repr__(self) -> str:
        return (
            f"<Audit of {brief(self._guesses.names)} on {len(self._guesses.index):,} rows: "
            f"{len(self.verdicts):,} verdicts of {self.budget:,}, {len(self.skipped):,} skipped>"
        )

    def _measure(self, wanted: Iterable[Quantity], new_rows: bool) -> list[Interval]:
        shares = accounts(self.budget, len(self._draw.order), is_sample=self._is_sample)
        return intervals(
            wanted, self._guesses, self._draw, shares, self.confidence, new_rows=new_rows
        )

    def _share(self, label: Any) -> Quantity:
        return quantities.share(np.ones(len(self._draw.order), bool), self._code(label))

    def _for_class(self, kind: str, name: Any, label: Any) -> Quantity:
        return quantities.FOR_CLASS[kind](self._guesses.choice(name), self._code(label))

    def _code(self, label: Any) -> int:
        if label not in (labels := self._labels.tolist()):
            raise ValueError(
                f"No class is called {label!r}. The classes are {brief(self.classes)}."
            )
        return labels.index(label)


def draw_weights(audit: Audit) -> pd.Series:
    """Each row's weight in the draw. All are 1, unless the audit has an aim."""
    return pd.Series(audit._draw.weights, audit._guesses.index)


def follow_draw(audit: Audit, weights: pd.Series, reached: int, verdicts: pd.Series) -> Audit:
    """Give a new audit a draw that was made elsewhere: the rows' ``weights``, in the order drawn.

    The checker has come as far as the ``reached``-th row. A verdict on a later one was picked.
    """
    draw = audit.record(verdicts)._draw
    draw.order = find_rows(audit._guesses.index, weights.index)
    draw.weights[draw.order] = weights / weights.mean()
    draw.handed_out = draw.returned = reached
    return audit


def _may_be_random(audit: Audit) -> bool:
    """Whether the verified rows may be a uniform sample, with a warning if they look otherwise."""
    is_verified, guesses = audit._draw.truth >= 0, pd.DataFrame(audit._guesses.choices.T)
    if not looks_random(is_verified, traits_of_guesses(guesses)):
        warnings.warn(PICKED, SampleWarning, stacklevel=3)
        return False
    if is_bunched(is_verified, np.arange(len(is_verified))):
        warnings.warn(BUNCHED, SampleWarning, stacklevel=3)
    return True


def _check_count(name: str, count: Any, least: int) -> None:
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or count < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {count!r}.")
