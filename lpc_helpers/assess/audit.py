"""True error from a few verified rows, with intervals that assume nothing about the noise."""

import os
import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ..classifiers import SampleWarning
from ..noise.estimate import check_confidence
from ..noise.labels import as_column, brief
from ..noise.sampling import is_bunched, looks_random, traits_of_guesses
from .auditing import quantities
from .auditing.draw import SKIPPED, UNSEEN, Draw, aimed_weights, own_generator, weighted_order
from .auditing.groups import matched_sets, read_items, units_of_sample
from .auditing.guesses import read_guesses
from .auditing.intervals import Beliefs, Interval, fit_beliefs
from .auditing.questions import Part, Questions
from .auditing.saving import read_state, write_state
from .auditing.scale import read_scale
from .auditing.verdicts import add_verdicts, find_rows

PICKED = (
    "The verified rows are no random sample, since their guesses differ from the other rows'. Each "
    "tells nothing of other rows, so the intervals are wide. Verify the rows that next() draws."
)
BUNCHED = (
    "The verified rows are bunched at one end of the table. The intervals hold only if the table "
    "was shuffled. Otherwise use Audit(guesses), and verify the rows that next() draws."
)


class Audit(Questions):
    """Choose rows to verify, and bound the true error of any cheap guesses from the verdicts.

    A *guess* is a cheap answer for each row, such as a label or a model's prediction. A *verdict*
    is a row's true class. Call ``next`` for the rows to verify, ``record`` with their verdicts, and
    then ``error`` or another question, which returns an ``Interval``.

    Each interval covers its quantity with probability at least ``confidence``, at all times at
    once and at any sample size, if

    - the verdicts are right;
    - the guesses were fixed before any verdict was seen;
    - whether a drawn row is skipped does not depend on the rows drawn after it. It may depend
      on the row and on its true class.

    The confidence is for one quantity at a time. A drawn row with no verdict counts as the worst
    case. If its verdict comes later, the confidence is for the interval before or the one after,
    and not for both at once. Intervals are about this table, unless ``new_rows=True`` asks about
    the source of which it is an independent sample.

    The intervals come from betting, after Waudby-Smith and Ramdas (2024) and, for a finite table,
    Shekhar et al. (2023). The guesses narrow them as in the prediction-powered inference of
    Angelopoulos et al. (2023).

    Parameters
    ----------
    guesses : dict by name
        Each is a Series of labels, or a DataFrame of probabilities with the classes as columns,
        which is judged by its likeliest class. All share one index. An array follows its order,
        and has the sorted classes as columns. A guess with gaps is judged where it has an answer.
    by : one for each row, optional
        Each row's group, such as the system that wrote the reply. See ``within`` and ``compare``.
    scale : (lowest, highest), optional
        The guesses and the verdicts are then scores between these ends, and not classes.
    items : one for each row, or a DataFrame of several columns, optional
        Rows with one item, such as a prompt, belong together. With ``by``, each draw takes one row
        of the item from every group, and the groups are compared on those. That helps with
        two or three groups, and widens the intervals about all rows. With ``new_rows``, the
        independent sample is one of items.
    covariates : one for each row, or a DataFrame, optional
        Categories that may predict the truth, such as a prompt's topic. They narrow the intervals.
    budget : int
        The number of rows that you plan to verify. Intervals are about as narrow there as a
        fixed sample's. Before and after it they are valid, but wider for their size.
    aim : class, optional
        A rare class whose precision and recall matter most. Rows that any guess puts in it are
        drawn more often. That narrows its precision, may narrow its recall, and widens the rest.
    confidence : float
        The probability with which each interval holds.
    random_state : int, Generator or None
        Fixes the draw. Choose it before you see a result.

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

    A judge scores two systems alike, though the new one is a point better.

    >>> system = pd.Series(["old", "new"] * 500)
    >>> truth = system.map({"old": 3, "new": 4})
    >>> scores = {"judge": [3] * 1000}
    >>> audit = Audit(scores, by=system, scale=(1, 5), random_state=0)
    >>> gap = audit.record(truth[audit.next()]).compare("new", "old")
    >>> 0.8 < gap.lower < 1 < gap.upper
    True
    """

    def __init__(
        self,
        guesses: Any,
        *,
        by: Any = None,
        scale: Any = None,
        items: Any = None,
        covariates: Any = None,
        budget: int = 300,
        aim: Any = None,
        confidence: float = 0.95,
        random_state: Any = None,
    ) -> None:
        check_confidence(confidence)
        _check_count("budget", budget, least=1)
        self.confidence, self.aim, self._is_sample = confidence, aim, False
        if aim is not None and not (scale is None and (by is None or items is None)):
            raise ValueError("aim draws single rows of a class. Leave it out, or scale and items.")
        scale = None if scale is None else read_scale(scale)
        self._guesses = read_guesses(guesses, by, covariates, scale)
        self._labels, n_rows = self._guesses.classes, len(self._guesses.index)
        weights = np.ones(n_rows) if aim is None else aimed_weights(self._guesses, self._code(aim))
        rng = own_generator(random_state)
        truth = np.full(n_rows, UNSEEN, self._guesses.choices.dtype)
        draw = Draw(weighted_order(weights, rng), weights, truth, min(int(budget), n_rows))
        if items is not None:
            draw.item = read_items(items, self._guesses.index)
            if by is not None:
                draw.unit = matched_sets(draw.item, self._guesses.kinds[0])
                draw.order = np.argsort(rng.permutation(n_rows)[draw.unit], kind="stable")
        self._draw = draw

    @classmethod
    def from_sample(
        cls, guesses: Any, verified: Any, *, random_state: Any = 0, **options: Any
    ) -> Self:
        """An audit in which a uniform random sample has been verified already.

        ``verified`` holds the true classes on the guesses' index, and NaN for the other rows. Rows
        that were chosen because they looked wrong, or left out because they were hard, void the
        guarantee. Fix the sample's size, and ``random_state``, which orders it, before you see an
        interval. To go on, use ``next``: each new call on a larger sample is a new chance to miss.

        Rows that clearly lean toward certain guesses are no random sample. Their verdicts are then
        used for those rows alone, with a ``SampleWarning``. Rows from one end of the table are used
        as a sample, but get a warning too.

        The ``options`` are ``confidence``, ``by``, ``scale``, ``items`` and ``covariates``. With
        items, the sample may be one of whole items.

        Returns
        -------
        Audit
            With the verdicts recorded, and their number as its budget.
        """
        if stray := {"aim", "budget"} & options.keys():
            raise ValueError(f"The sample is drawn already, so leave {min(stray)} out.")
        audit = cls(guesses, random_state=random_state, **options)
        index, draw = audit._guesses.index, audit._draw
        if not isinstance(verified, pd.Series | Mapping):
            verified = as_column(verified, "verified")
            if len(verified) != len(index):
                raise ValueError(
                    f"verified has {len(verified):,} rows, and the guesses {len(index):,}. Give "
                    "NaN for a row that was not verified, or a Series that names its rows."
                )
            verified = pd.Series(verified, index)
        is_verified = audit.record(verified)._draw.truth >= 0
        if draw.item is not None:
            draw.unit = units_of_sample(is_verified, draw.item, draw.unit)
            unit = np.arange(len(index)) if draw.unit is None else draw.unit
            draw.order = np.argsort(own_generator(random_state).permutation(len(index))[unit])
        if not is_verified.any():
            raise ValueError("verified has no verdict. To draw rows, use Audit(guesses).next().")
        if not _may_be_random(audit):
            return audit
        draw.order = draw.order[np.argsort(~is_verified[draw.order], kind="stable")]
        draw.budget = draw.handed_out = int(is_verified.sum())
        audit._is_sample = True
        return audit

    @property
    def budget(self) -> int:
        """The planned number of verdicts, which is at most the number of rows."""
        return self._draw.budget

    @property
    def verdicts(self) -> pd.Series:
        """All verdicts so far, in the table's order."""
        rows = np.flatnonzero(self._draw.truth >= 0)
        as_given = self._labels.take if self.scale is None else self.scale.stretch
        return pd.Series(as_given(self._draw.truth[rows]), self._guesses.index[rows])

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
            n = int(
                np.searchsorted(
                    waiting, max(draw.whole(draw.budget) or draw.budget, draw.handed_out)
                )
            )
        _check_count("n", n, least=0)
        draw.handed_out = max(draw.handed_out, int(waiting[:n].max(initial=-1)) + 1)
        return self._guesses.index[draw.order[waiting[:n]]]

    def record(self, truth: Any, *, correct: bool = False) -> Self:
        """Add verdicts, as a Series or dict by row, in any order. A refused call adds none.

        NaN marks a drawn row as skipped, and it counts as the worst case until it gets a verdict.
        A row that you picked is not used to judge other rows, until the draw comes to it.
        ``correct`` lets a verdict replace another.

        Returns
        -------
        self
            The same audit, so that calls can be chained.
        """
        if not isinstance(truth, pd.Series | Mapping):
            raise ValueError("Verdicts must name their rows. Pass pd.Series(verdicts, index=rows).")
        draw, index = self._draw, self._guesses.index
        self._labels, updated, blank = add_verdicts(
            pd.Series(truth), index, self._labels, draw.truth, correct=correct, scale=self.scale
        )
        skipped = np.intersect1d(blank, draw.order[: draw.handed_out])
        updated[skipped[updated[skipped] == UNSEEN]] = SKIPPED
        draw.update(updated)
        return self

    def within(self, group: Any) -> Questions:
        """The same questions, such as ``mean``, ``share`` and ``error``, about one group's rows.

        Returns
        -------
        Questions
            It uses all verdicts, also those that are recorded later.
        """
        return Part(self, np.flatnonzero(self._group(group)))

    def compare(self, a: Any, b: Any, label: Any = None, *, new_rows: bool = False) -> Interval:
        """Group ``a`` less group ``b``: in mean true score, or in the share of the class ``label``.

        With ``items``, only the items that both have count, if those hold most rows of either.

        Returns
        -------
        Interval
            If it lies wholly above 0, then ``a`` is the higher.
        """
        rows, is_paired = compared_rows(self, a, b)
        is_second = self._group(b)[rows]
        if new_rows and not is_paired:
            # The groups' sizes are then a matter of chance, so each is measured alone.
            halved = 1 - (1 - self.confidence) / 2
            parts = Part(self, rows[~is_second]), Part(self, rows[is_second])
            first, second = (part._level(label, True, halved) for part in parts)
            ends = first.lower - second.upper, first.upper - second.lower
            estimate = first.estimate - second.estimate
            return Interval(estimate, *ends, self.confidence, span=first.span)
        gap = quantities.contrast(np.ones(len(rows), bool), is_second, self._top(label))
        return Part(self, rows)._measure([gap], new_rows)[0]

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

    def _look(self, new_rows: bool) -> tuple[Draw, Beliefs]:
        return self._draw, fit_beliefs(self._guesses, self._draw)

    def _group(self, name: Any) -> np.ndarray:
        if not (groups := self._guesses.groups):
            raise ValueError("This audit has no groups. Give each row's as by=.")
        if name not in groups:
            raise ValueError(f"No group is called {name!r}. The groups are {brief(groups)}.")
        return self._guesses.kinds[0] == groups.index(name)


def draw_weights(audit: Audit) -> pd.Series:
    """Each row's weight in the draw. All are 1, unless the audit has an aim."""
    return pd.Series(audit._draw.weights, audit._guesses.index)


def follow_draw(
    audit: Audit, weights: pd.Series, reached: int, verdicts: pd.Series, unit: np.ndarray | None
) -> Audit:
    """Give a new audit a draw that was made elsewhere: the rows' ``weights``, in the order drawn.

    The checker has come as far as the ``reached``-th row. A verdict on a later one was picked.
    """
    draw = audit.record(verdicts)._draw
    draw.order = find_rows(audit._guesses.index, weights.index)
    draw.weights[draw.order] = weights / weights.mean()
    sample = draw.order[:reached]
    draw.join_units(unit)
    reached = int(np.flatnonzero(np.isin(draw.order, sample)).max(initial=-1)) + 1
    draw.handed_out = draw.returned = reached
    return audit


def compared_rows(audit: Audit, a: Any, b: Any) -> tuple[np.ndarray, bool]:
    """The rows on which two groups are compared, and whether they come in pairs."""
    first, second, draw = audit._group(a), audit._group(b), audit._draw
    if a == b:
        raise ValueError(f"Both groups are {a!r}. Name two different ones.")
    rows = np.flatnonzero(first | second)
    if draw.item is None:
        return rows, False
    is_shared = np.isin(draw.item, np.intersect1d(draw.item[first], draw.item[second]))
    if max(is_shared[first].mean(), is_shared[second].mean()) > 0.5:
        rows = rows[is_shared[rows]]
    if draw.unit is None:
        return rows, False
    surplus = np.bincount(draw.unit[rows], np.where(first[rows], 1, -1))
    return rows, not surplus.any()


def _may_be_random(audit: Audit) -> bool:
    """Whether the verified rows may be a uniform sample, with a warning if they look otherwise."""
    # Scores count by the fifths of their scale. Rows that were drawn together count as one.
    draw, guesses = audit._draw, pd.DataFrame(audit._guesses.choices.T * 5 // 1)
    rows = np.sort(draw.order[draw.starts(draw.order)])
    is_verified = draw.truth[rows] >= 0
    if not looks_random(is_verified, traits_of_guesses(guesses).iloc[rows]):
        warnings.warn(PICKED, SampleWarning, stacklevel=3)
        return False
    if is_bunched(is_verified, np.arange(len(is_verified))):
        warnings.warn(BUNCHED, SampleWarning, stacklevel=3)
    return True


def _check_count(name: str, count: Any, least: int) -> None:
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or count < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {count!r}.")
