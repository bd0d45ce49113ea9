"""Which rows each sheet of a cleanup asks about, and which pass.

After a random first sheet come a few of doubtful rows, which teach the model. Then the guesses
are frozen and tested. The last sheet has the rows that the test did not pass.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..auditing.draw import SKIPPED, UNSEEN
from .bound import Plan, Test, chance_of_check, plan_test

SMALLEST_SHEET, FIRST_SHEET, SHEETS_BEFORE_TEST = 25, 100, 5
# Each teaching sheet takes this share of the rows that a test would not reach.
TEACHING_SHARE = 0.35
NEARLY_ALL = 0.85


class Progress(NamedTuple):
    """Where a cleanup stands.

    Attributes
    ----------
    is_met : bool
        Whether the promise holds, so that nothing is left to check.
    sheet : int
        The number of the latest sheet.
    verified, passed, cannot_tell, unsettled : int
        The rows with a verdict, those that need none, those that the checker could not tell, and
        the rest.
    allowed : int
        The most labels that may be wrong.
    checks_left : int or None
        A forecast, which is None until the first sheet is done.
    looser : dict
        If nearly every row needs a check: that forecast for some larger values of ``max_wrong``.
    """

    is_met: bool
    sheet: int
    verified: int
    passed: int
    cannot_tell: int
    unsettled: int
    allowed: int
    checks_left: int | None
    looser: dict[float, int]


def first_sheet_size(n_rows: int) -> int:
    return int(np.clip(n_rows // 5, SMALLEST_SHEET, FIRST_SHEET))


@dataclass
class Rounds:
    """The state of a cleanup.

    Each of the ``rows`` has its ``truth`` (a class's number, ``UNSEEN`` or ``SKIPPED``), the
    ``sheet`` that asked for it (or 0), a ``guess`` at its class, the ``doubt`` that this is wrong
    (or NaN), and a uniform random number, its ``coin``. The promise needs guesses and doubts that
    depend neither on the coins, nor on any verdict from the test's sheet or later.
    """

    rows: pd.DataFrame
    max_wrong: float
    confidence: float
    test: Test = field(default_factory=Test)

    @property
    def is_met(self) -> bool:
        return self._most_wrong() <= self._allowed(self.max_wrong)

    @property
    def is_stuck(self) -> bool:
        """Whether the rows that the checker cannot tell are alone too many."""
        return bool(self._is_skipped.sum() > self._allowed(self.max_wrong))

    @property
    def is_asked(self) -> pd.Series:
        """The rows whose verdicts are awaited."""
        is_going = not (self.is_met or self.is_stuck)
        return self._is_open & ((self.rows["sheet"] > 0) | self._is_tested()) & is_going

    @property
    def needs_sheet(self) -> bool:
        return not (self.is_met or self.is_stuck or self.is_asked.any())

    @property
    def is_passed(self) -> pd.Series:
        """The rows that keep their guess, and need no check."""
        return self._is_open & (self._passes_test() | self.is_met)

    def advance(self) -> None:
        """Draw the next sheet, if the last is done and the promise is not yet met."""
        rows, number = self.rows, int(self.rows["sheet"].max()) + 1
        if self.needs_sheet and not self.test.sheet:
            rows.loc[~self._is_open & (rows["sheet"] == 0), "sheet"] = 1
            number, plan = max(number, 2), self._plan(self.max_wrong)
            size = TEACHING_SHARE * (self._is_open.sum() - plan.reached)
            # A forecast from few verdicts must not order very many.
            size = int(min(size, (number - 1) * (~self._is_open).sum()))
            if number <= SHEETS_BEFORE_TEST and size >= SMALLEST_SHEET:
                rows.loc[rows["doubt"][self._is_open].nlargest(size).index, "sheet"] = number
            else:
                self.test = Test(number, plan.stop, plan.allowed)
        rows.loc[self._is_tested(), "sheet"] = self.test.sheet
        if self.needs_sheet:
            rows.loc[self._last_rows(), "sheet"] = max(number, self.test.sheet + 1)

    def progress(self) -> Progress:
        n_open, passed = int(self._is_open.sum()), int(self.is_passed.sum())

        def forecast(max_wrong: float) -> int:
            return max(n_open - round(self._plan(max_wrong).unchecked), int(self.is_asked.sum()))

        checks_left, looser = None, {}
        if self.is_met or self._is_test_done():
            checks_left = int(self.is_asked.sum())
        elif self.rows["doubt"].notna().all():
            checks_left = forecast(self.max_wrong)
            if n_open - checks_left < (1 - NEARLY_ALL) * len(self.rows) and not self.test.sheet:
                targets = self.max_wrong * 2, self.max_wrong * 4
                looser = {target: forecast(target) for target in targets if target < 1}
        return Progress(
            is_met=self.is_met,
            sheet=len({*self.rows["sheet"]} - {0}),
            verified=int((self.rows["truth"] >= 0).sum()),
            passed=passed,
            cannot_tell=int(self._is_skipped.sum()),
            unsettled=n_open - passed,
            allowed=self._allowed(self.max_wrong),
            checks_left=checks_left,
            looser=looser,
        )

    @property
    def _is_open(self) -> pd.Series:
        return self.rows["truth"] == UNSEEN

    @property
    def _is_skipped(self) -> pd.Series:
        return self.rows["truth"] == SKIPPED

    def _allowed(self, max_wrong: float) -> int:
        return math.floor(round(max_wrong * len(self.rows), 9))

    def _is_in_pool(self) -> pd.Series:
        """The rows that had no verdict when the test was drawn, or have none if it is not yet."""
        is_later = (self.rows["sheet"] == 0) | (self.rows["sheet"] >= self.test.sheet)
        return self._is_open | (is_later & bool(self.test.sheet))

    def _is_tested(self) -> pd.Series:
        chance = chance_of_check(self.test.stop, self.test.allowed, self.confidence)
        return self._is_in_pool() & (self.rows["coin"] < chance)

    def _is_test_done(self) -> bool:
        return bool(self.test.sheet) and not (self._is_tested() & self._is_open).any()

    def _passes_test(self) -> pd.Series:
        """The untested rows that come before the last error that the test allows."""
        is_tested = self._is_tested()
        is_found = is_tested & (self.rows["truth"] != self.rows["guess"])
        surest_first = self.rows["doubt"].sort_values(kind="stable").index
        is_reached = is_found[surest_first].cumsum().reindex(self.rows.index) < self.test.stop
        return self._is_in_pool() & ~is_tested & is_reached & self._is_test_done()

    def _most_wrong(self) -> int:
        """Every row counts as wrong, unless it is verified or the test has passed it."""
        passes, truth = self._passes_test(), self.rows["truth"]
        n_passed = (passes & self._is_open).sum()
        since_corrected = (passes & (truth >= 0) & (truth != self.rows["guess"])).sum()
        among_passed = self.test.allowed - since_corrected
        if not 0 <= among_passed <= n_passed:
            among_passed = n_passed
        return int((truth < 0).sum() - n_passed + among_passed)

    def _plan(self, max_wrong: float) -> Plan:
        """Rows that the checker cannot tell count as wrong, so room is left for more of them."""
        doubt = self.rows["doubt"][self._is_in_pool()].to_numpy()
        rate = self._is_skipped.sum() / max((~self._is_open).sum(), 1)
        doubt = doubt + rate * (1 - doubt)
        room = max(self._allowed(max_wrong) - int(self._is_skipped.sum()), 0)
        to_come = rate * (len(doubt) - plan_test(doubt, room, self.confidence).unchecked)
        spare = math.ceil(to_come + 2 * math.sqrt(to_come))
        return plan_test(doubt, max(room - spare, 0), self.confidence)

    def _last_rows(self) -> pd.Index:
        excess = self._most_wrong() - self._allowed(self.max_wrong)
        doubt = self.rows["doubt"][self._is_open].sort_values(ascending=False, kind="stable")
        if len(failed := doubt.index[~self._passes_test()[doubt.index]]):
            return failed[:excess]
        # Only a passed row that proves wrong now lowers the bound.
        return doubt.index[: max(SMALLEST_SHEET, (doubt.cumsum() < 2 * excess).sum())]
