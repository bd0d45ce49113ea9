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

    Examples
    --------
    >>> from lpc_helpers import Cleanup
    >>> now = Cleanup(["yes", "no"] * 500, max_wrong=0.05).progress
    >>> now.is_met, now.unsettled, now.allowed
    (False, 1000, 50)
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


def allowed_rows(max_wrong: float, n_rows: int) -> int:
    return math.floor(round(max_wrong * n_rows, 9))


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
        return self._most_wrong() <= allowed_rows(self.max_wrong, len(self.rows))

    @property
    def is_stuck(self) -> bool:
        """Whether the rows that the checker cannot tell are alone too many."""
        return self._n_skipped() > allowed_rows(self.max_wrong, len(self.rows))

    @property
    def is_asked(self) -> np.ndarray:
        """The rows whose verdicts are awaited."""
        is_going = not (self.is_met or self.is_stuck)
        return self._is_open() & ((self._column("sheet") > 0) | self._is_tested()) & is_going

    @property
    def needs_sheet(self) -> bool:
        return not (self.is_asked.any() or self.is_met or self.is_stuck)

    @property
    def is_passed(self) -> np.ndarray:
        """The rows that keep their guess, and need no check."""
        return self._is_open() & (self._passes_test() | self.is_met)

    def advance(self) -> None:
        """Draw the next sheet, if the last is done and the promise is not yet met."""
        sheet, is_open = self._column("sheet").copy(), self._is_open()
        if self.needs_sheet and not self.test.sheet:
            sheet[~is_open & (sheet == 0)] = 1
            done, plan = int(sheet.max()), self._plan(self.max_wrong)
            # A forecast from few verdicts must not order very many.
            size = int(min(TEACHING_SHARE * (is_open.sum() - plan.reached), done * sum(~is_open)))
            if done < SHEETS_BEFORE_TEST and size >= SMALLEST_SHEET:
                sheet[self._by_doubt(is_open)[:size]] = done + 1
            else:
                self.test = Test(done + 1, plan.stop, plan.allowed)
        sheet[self._is_tested()] = self.test.sheet
        self.rows["sheet"] = sheet
        if self.needs_sheet:
            sheet[self._last_rows()] = max(sheet.max(), self.test.sheet) + 1
            self.rows["sheet"] = sheet

    def progress(self) -> Progress:
        n_open, passed, asked = (
            int(each.sum()) for each in (self._is_open(), self.is_passed, self.is_asked)
        )

        def forecast(max_wrong: float) -> int:
            return max(n_open - round(self._plan(max_wrong).unchecked), asked)

        checks_left, looser = None, {}
        if self.is_met or self._is_test_done():
            checks_left = asked
        elif self.rows["doubt"].notna().all():
            checks_left = forecast(self.max_wrong)
            if n_open - checks_left < (1 - NEARLY_ALL) * len(self.rows) and not self.test.sheet:
                targets = self.max_wrong * 2, self.max_wrong * 4
                looser = {target: forecast(target) for target in targets if target < 1}
        return Progress(
            is_met=self.is_met,
            sheet=len({*self._column("sheet")} - {0}),
            verified=len(self.rows) - n_open - self._n_skipped(),
            passed=passed,
            cannot_tell=self._n_skipped(),
            unsettled=n_open - passed,
            allowed=allowed_rows(self.max_wrong, len(self.rows)),
            checks_left=checks_left,
            looser=looser,
        )

    def _column(self, name: str) -> np.ndarray:
        return self.rows[name].to_numpy()

    def _is_open(self) -> np.ndarray:
        return self._column("truth") == UNSEEN

    def _n_skipped(self) -> int:
        return int((self._column("truth") == SKIPPED).sum())

    def _by_doubt(self, is_wanted: np.ndarray) -> np.ndarray:
        """The places of these rows, the most doubtful first."""
        order = np.argsort(-self._column("doubt"), kind="stable")
        return order[is_wanted[order]]

    def _is_in_pool(self) -> np.ndarray:
        """The rows that had no verdict when the test was drawn, or have none if it is not yet."""
        if not self.test.sheet:
            return self._is_open()
        sheet = self._column("sheet")
        return self._is_open() | (sheet == 0) | (sheet >= self.test.sheet)

    def _is_tested(self) -> np.ndarray:
        chance = chance_of_check(self.test.stop, self.test.allowed, self.confidence)
        return self._is_in_pool() & (self._column("coin") < chance)

    def _is_test_done(self) -> bool:
        return bool(self.test.sheet) and not (self._is_tested() & self._is_open()).any()

    def _passes_test(self) -> np.ndarray:
        """The untested rows that come before the error at which the test stops."""
        passes = np.zeros(len(self.rows), bool)
        if self._is_test_done():
            is_tested, surest_first = self._is_tested(), self._by_doubt(self._is_in_pool())[::-1]
            is_found = is_tested & (self._column("truth") != self._column("guess"))
            passes[surest_first] = is_found[surest_first].cumsum() < self.test.stop
            passes[is_tested] = False
        return passes

    def _most_wrong(self) -> int:
        """Every row counts as wrong, unless it is verified or the test has passed it."""
        passes, truth = self._passes_test(), self._column("truth")
        n_passed = (passes & (truth == UNSEEN)).sum()
        since_corrected = (passes & (truth >= 0) & (truth != self._column("guess"))).sum()
        among_passed = self.test.allowed - since_corrected
        if not 0 <= among_passed <= n_passed:
            among_passed = n_passed
        return int((truth < 0).sum() - n_passed + among_passed)

    def _plan(self, max_wrong: float) -> Plan:
        """Rows that the checker cannot tell count as wrong, so room is left for more of them."""
        rate = self._n_skipped() / max((~self._is_open()).sum(), 1)
        doubt = rate + (1 - rate) * self._column("doubt")[self._is_in_pool()]
        room = max(allowed_rows(max_wrong, len(self.rows)) - self._n_skipped(), 0)
        plan = plan_test(doubt, room, self.confidence)
        if to_come := rate * (len(doubt) - plan.unchecked):
            spare = math.ceil(to_come + 2 * math.sqrt(to_come))
            plan = plan_test(doubt, max(room - spare, 0), self.confidence)
        return plan

    def _last_rows(self) -> np.ndarray:
        excess = self._most_wrong() - allowed_rows(self.max_wrong, len(self.rows))
        if len(beyond_stop := self._by_doubt(self._is_open() & ~self._passes_test())):
            return beyond_stop[:excess]
        # Only a passed row that proves wrong now lowers the bound.
        passed = self._by_doubt(self._is_open())
        size = (self._column("doubt")[passed].cumsum() < 2 * excess).sum()
        return passed[: max(size, SMALLEST_SHEET)]
