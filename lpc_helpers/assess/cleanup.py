"""Labels that are wrong on at most a given share of rows, with few checks."""

import os
import warnings
import zlib
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ..classifiers.blend.verdicts import index_of
from ..features.frames import as_table
from ..noise.estimate import check_confidence
from ..noise.labels import CANNOT_TELL, as_column, plain_labels
from .auditing.draw import SKIPPED, UNSEEN, own_generator
from .auditing.guesses import read_guesses
from .auditing.saving import plain, read_parquet, write_parquet
from .auditing.verdicts import add_verdicts, find_rows
from .cleaning.bound import Test
from .cleaning.guesses import encode, learn_guesses
from .cleaning.rounds import Progress, Rounds, allowed_rows, first_sheet_size
from .cleaning.saving import FORMAT_VERSION, as_columns, pop_features


class Cleanup:
    """Hand out rows to verify, until at most ``max_wrong`` of the labels are wrong.

    Each row is *verified* by a person, or *passed* with a model's best guess at its class. The
    promise holds with probability ``confidence``, however the labels go wrong and however poor the
    model is. It assumes only that the verdicts are right. It usually takes five to seven sheets.

    Parameters
    ----------
    y : one label for each row
        A row with a missing label gets one too.
    X : optional
        Anything that may tell a right label from a wrong one: texts, numbers, a stated confidence
        or other cheap labels, as for ``NoisyLabelClassifier``. Or a model's probabilities alone.
    max_wrong : float
        The share of all rows that may be wrong in the end. You may set it again, best after the
        first sheet.
    confidence : float
        The probability with which the promise holds.
    random_state : int, Generator or None
        Fixes all that is random. Choose it before you see a result.

    Examples
    --------
    Numbers from 500 up are "high", but the labeller drew the line at 700.

    >>> import pandas as pd
    >>> from lpc_helpers import Cleanup
    >>> X = pd.DataFrame({"size": [row / 2 for row in range(2000)]})
    >>> truth, y = X["size"] >= 500, X["size"] >= 700
    >>> job = Cleanup(y, X, max_wrong=0.05, random_state=0)
    >>> while len(rows := job.next()):
    ...     job = job.record(truth[rows])
    >>> bool((job.labels != truth).mean() <= 0.05), job.progress.verified < 400
    (True, True)
    """

    def __init__(
        self,
        y: Any,
        X: Any = None,
        *,
        max_wrong: float = 0.05,
        confidence: float = 0.95,
        random_state: Any = None,
    ) -> None:
        check_confidence(confidence)
        # One column, such as a stated confidence, may come as a Series or a list.
        is_flat = isinstance(X, list | tuple) or getattr(X, "ndim", 0) == 1
        index, y = index_of(X), as_column(y, "y")
        if X is not None and (X := as_table(pd.DataFrame(X) if is_flat else X)).shape[0] != len(y):
            raise ValueError(f"X has {X.shape[0]:,} rows, and y has {len(y):,}.")
        given = read_guesses({"y": pd.Series(y, getattr(y, "index", index)).infer_objects()})
        self._index, self._classes, label = given.index, given.classes, given.choices[0]
        if index is not None and not index.equals(self._index):
            raise ValueError("X and y have different indexes. Put them on one, in one order.")
        self._features, rng = encode(X, label), own_generator(random_state)
        self._seed = int(rng.integers(2**31))
        rows = pd.DataFrame({"label": label, "guess": label, "truth": UNSEEN, "sheet": 0})
        rows = rows.assign(doubt=np.nan, coin=np.nan, was_blank=False)
        rows.loc[rng.permutation(len(rows))[: first_sheet_size(len(rows))], "sheet"] = 1
        self._rounds = Rounds(rows, max_wrong, confidence)
        self.max_wrong = max_wrong

    @property
    def max_wrong(self) -> float:
        return self._rounds.max_wrong

    @max_wrong.setter
    def max_wrong(self, share: float) -> None:
        if not (isinstance(share, float | np.floating) and 0 < share < 1):
            raise ValueError(f"max_wrong must lie between 0 and 1, such as 0.05; not {share!r}.")
        self._rounds.max_wrong = float(share)
        if self._rounds.test.allowed > allowed_rows(share, len(self._index)):
            self._rounds.test = Test()  # which could never show the stricter target

    @property
    def progress(self) -> Progress:
        """How many rows are settled, and about how many checks remain."""
        return self._advance().progress()

    @property
    def labels(self) -> pd.Series:
        """Each row's verdict, or its guess if it has passed. Any other row keeps its label."""
        rounds = self._advance()
        rows = rounds.rows
        unverified = rows["guess"].where(rounds.is_passed, rows["label"])
        codes = rows["truth"].where(rows["truth"] >= 0, unverified)
        return pd.Series(self._classes).reindex(codes).set_axis(self._index)

    @property
    def status(self) -> pd.Series:
        """For each row: "verified", "passed", "can't tell" or "unsettled"."""
        rounds = self._advance()
        cases = rounds.rows["truth"] >= 0, rounds.is_passed, rounds.rows["truth"] == SKIPPED
        words = np.select(cases, ["verified", "passed", CANNOT_TELL], "unsettled")
        return pd.Series(words, self._index)

    def next(self) -> pd.Index:
        """The rows to verify now. A row is offered again until it is recorded.

        Returns
        -------
        Index
            Their names in the index of ``y``. It is empty once the promise is met.
        """
        if (rounds := self._advance()).is_stuck:
            now = self.progress
            raise ValueError(
                f"The checker cannot tell {now.cannot_tell:,} rows, and only {now.allowed:,} may "
                "be wrong. Record verdicts for some of them (see status), or raise max_wrong."
            )
        return self._index[rounds.is_asked]

    def record(self, truth: Any, *, correct: bool = False) -> Self:
        """Add verdicts, as a Series or dict by row. They may come in parts, and name new classes.

        A row whose verdict is "can't tell" counts as wrong. One left missing is offered again, and
        counts so too if it comes back in a call with no verdict at all. ``correct`` lets a verdict
        replace another. A refused call changes nothing.

        Returns
        -------
        self
            The same job, so that calls can be chained.
        """
        if not isinstance(truth, pd.Series | Mapping):
            raise ValueError("Verdicts must name their rows. Pass pd.Series(verdicts, index=rows).")
        truth, rows = pd.Series(truth, dtype=object), self._rounds.rows
        places, is_unclear = find_rows(self._index, truth.index), truth.isin([CANNOT_TELL])
        known = rows["truth"].to_numpy()
        self._classes, updated, blank = add_verdicts(
            truth.mask(is_unclear), self._index, self._classes, known, correct=correct
        )
        if len(blank) == len(truth):
            is_unclear |= rows["was_blank"].to_numpy()[places]
        skipped = places[is_unclear & (updated[places] == UNSEEN)]
        updated[skipped] = SKIPPED
        rows["truth"] = updated
        rows.loc[blank, "was_blank"] = rows["sheet"] > 0
        return self

    def save(self, path: str | os.PathLike) -> None:
        """Write the whole job, with X as numbers, to one parquet file."""
        rounds = self._rounds
        table = rounds.rows.assign(**as_columns(self._features)).set_axis(self._index)
        table.attrs = {
            "classes": [*map(plain, self._classes)],
            "seed": self._seed,
            "max_wrong": rounds.max_wrong,
            "confidence": float(rounds.confidence),
            "test": list(rounds.test),
        }
        write_parquet(path, table, "Cleanup", FORMAT_VERSION)

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        """Resume a saved job. No code in the file is run.

        Returns
        -------
        Cleanup
            As it was saved: it asks for the same rows next.
        """
        job, table = cls.__new__(cls), read_parquet(path, "Cleanup", FORMAT_VERSION)
        stored, table.attrs = table.attrs, {}
        job._index, job._features, job._seed = table.index, pop_features(table), stored["seed"]
        job._classes = plain_labels(np.array(stored["classes"], object), "classes")
        rows, test = table.reset_index(drop=True), Test(*stored["test"])
        job._rounds = Rounds(rows, stored["max_wrong"], stored["confidence"], test)
        return job

    def __repr__(self) -> str:
        now = self.progress
        left = "" if now.checks_left is None else f", about {now.checks_left:,} checks left"
        return (
            f"<Cleanup to {100 * self.max_wrong:g}% wrong: {now.verified:,} verified and "
            f"{now.passed:,} passed of {len(self._index):,} rows"
            f"{', promise met' if now.is_met else left}>"
        )

    def _advance(self) -> Rounds:
        """Learn and draw the next sheet if the last is done. After the test, the guesses stay."""
        rounds, rows = self._rounds, self._rounds.rows
        is_first = rows["doubt"].isna().all()
        if rounds.needs_sheet and not rounds.test.sheet:
            label, truth = rows["label"].to_numpy(), rows["truth"].to_numpy()
            rows["guess"], rows["doubt"] = learn_guesses(self._features, label, truth, self._seed)
            # A second job with this seed must not test the very rows that the first corrected.
            known = zlib.crc32(np.array([label, truth], "<i8").tobytes())
            rows["coin"] = np.random.default_rng([self._seed, known]).random(len(rows))
        if is_first and (now := rounds.progress()).looser:
            costs = (f"{count:,} at max_wrong={share:g}" for share, count in now.looser.items())
            warnings.warn(
                f"This target needs nearly every row checked: about {now.checks_left:,} more. It "
                f"would be about {', or '.join(costs)}.",
                stacklevel=3,
            )
        rounds.advance()
        return rounds
