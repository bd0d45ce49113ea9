"""Which rows form the random sample so far, and which come next."""

import numpy as np
import pandas as pd
from scipy.stats import multinomial

from ..noise.sampling import FALSE_ALARM, is_bunched, looks_random
from .verdicts import Verdicts

MAX_SHEET_ROWS = 20_000
# Scattered gaps make a run of empty lines that is taken for unfinished work this seldom.
CHANCE_OF_RUN = 0.01
# A random sample is taken for a gold set at most this often.
GOLD_ALARM, LEAST_IN_GOLD_SET = 0.01, 10


class Draw:
    """The state of the draw.

    Parameters
    ----------
    verdicts : Verdicts
    traits : DataFrame of Booleans
        What was known of each row before any verdict. If the trusted rows lean toward a trait,
        they are no random sample, and each counts only as itself.
    budget : int or None
        The number of rows to add to the sheet. None doubles the sample, and 0 draws none.

    Attributes
    ----------
    sample : Index
        The rows of the random sample, in the order drawn. One that has no verdict was skipped,
        and counts as the worst case.
    missing : Index
        Long runs of drawn rows that no returned file lists.
    round : int
        The number of rounds that the sample has taken.
    asked : Index
        The drawn rows of all sheets, with the next one.
    to_do : Index
        The rows that the next sheet asks about, in order.
    sheets : Series
        In a cleanup, the number of the sheet that asked for each row.
    """

    def __init__(self, verdicts: Verdicts, traits: pd.DataFrame, budget: int | None) -> None:
        self.verdicts, order, known = verdicts, verdicts.order, verdicts.classes.index
        is_trusted = order.isin(verdicts.trusted.index)
        is_first = ~verdicts.rows.unit_of(order).duplicated()
        firsts, sizes = order[is_first], verdicts.trusted.value_counts().to_numpy()
        # A gold set is often made to have equally many of each class. Chance seldom does that.
        is_even = len(sizes) > 1 and sizes.max() == sizes.min() >= LEAST_IN_GOLD_SET
        alarm = FALSE_ALARM
        if is_even:
            alarm = GOLD_ALARM / multinomial.pmf(sizes, sizes.sum(), sizes / sizes.sum())
        self.is_picked = is_trusted.any() and not looks_random(
            is_trusted[is_first], traits.loc[firsts], alarm
        )
        self.is_gold_set = is_even and self.is_picked and not is_trusted.all()
        self.trusted = order[is_trusted & (not self.is_picked)]
        self.is_bunched = len(self.trusted) > 0 and is_bunched(is_trusted[is_first], firsts)

        if len(self.trusted) and verdicts.plan.aim:  # a sample that began evenly must go on so
            verdicts.put_in_order(1.0)
            order = verdicts.order
            self.trusted = order[order.isin(self.trusted)]

        queue = order.difference(self.trusted, sort=False)
        drawn = verdicts.sheet[verdicts.sheet["round"] > 0]
        answered = drawn[drawn["is_answered"]]
        reached = _as_far_as(queue, answered.index).difference(
            drawn.index[drawn["is_below"]], sort=False
        )
        units = verdicts.rows.unit_of(reached)
        kept = _without_long_gaps(units.unique(), verdicts.rows.unit_of(answered.index))
        sample = reached[units.isin(kept)]
        self.missing = reached.difference(sample).difference(verdicts.sheet.index)
        if verdicts.plan.aim and len(self.missing):
            # The weights may have changed. Rows beyond the gap were then drawn with other chances.
            sample = sample.intersection(reached[: reached.isin(self.missing).argmax()], sort=False)
        # An unchecked row stands in for each that was withdrawn, and so counts as the worst case.
        # They come first, since an audit draws conclusions from every start of the sample.
        stand_ins = queue.difference(sample.union(known), sort=False)[: verdicts.withdrawn]
        self.sample = stand_ins.append(self.trusted).append(sample)
        if order.isin(known).all():  # however they were chosen, all rows are a fair sample
            self.sample, self.is_picked = order, False
        self.round = max([*answered["round"], int(len(self.sample) > 0)])

        done = known.union(verdicts.sheet["verdict"].dropna().index)
        asked = _as_far_as(queue, drawn.index)
        if budget is None:
            budget = self._rows_to_double(len(asked), len(asked.difference(done)))
        fresh = queue[len(asked) :].difference(done, sort=False)[:budget]
        self.asked = _as_far_as(queue, asked.append(fresh))
        again = verdicts.edited.union(verdicts.sheet.index[verdicts.sheet["is_disputed"]])
        self.to_do = again.append(self.asked).unique().difference(done, sort=False)
        self.sheets = verdicts.sheet["sheet"]

    @property
    def counts(self) -> dict[str, int]:
        """How many rows are in each state, for summary.json."""
        verdicts = self.verdicts
        drawn = int(self.sample.isin(verdicts.classes.index).sum())
        return {
            "round": int(self.round),
            "verified": len(verdicts.classes),
            "drawn": drawn,
            "skipped": len(self.sample) - drawn,
            "to_check": len(self.to_do),
            "left_over": len(self.left_over),
            "set_aside": len(verdicts.set_aside),
            "missing": len(self.missing),
            "withdrawn": int(verdicts.withdrawn),
            "relabelled": len(verdicts.relabelled),
            "checked_twice": int(verdicts.sheet["is_repeated"].sum()),
            "disputed": int(verdicts.sheet["is_disputed"].sum()),
        }

    @property
    def left_over(self) -> pd.Index:
        """The rows of a returned sheet that are still to do."""
        return self.to_do.intersection(self.verdicts.sheet.index, sort=False)

    def _rows_to_double(self, asked: int, waiting: int) -> int:
        """The rows that take the sample to its next size; none while many are still to do."""
        if waiting > asked / 10:
            return 0
        size, first = asked + len(self.trusted), self.verdicts.plan.budget
        goal = len(self.trusted) or max(first, 1)
        while goal < max(1.5 * size, first):
            goal *= 2
        return min(goal - size, MAX_SHEET_ROWS)


def _as_far_as(queue: pd.Index, rows: pd.Index) -> pd.Index:
    return queue[: queue.get_indexer(rows).max(initial=-1) + 1]


def _without_long_gaps(reached: pd.Index, answered: pd.Index) -> pd.Index:
    """Leave out each run of empty lines that is too long to be chance.

    The rows come in random order, so those that a checker finds hard are scattered. A long run is
    the unfinished end of somebody's part of the sheet.
    """
    is_answered = reached.isin(answered)
    if not is_answered.any():
        return reached[:0]
    gap = np.cumsum(is_answered) - is_answered
    lengths = np.bincount(gap[~is_answered], minlength=gap.max() + 1)
    chance_of_gap = (np.count_nonzero(lengths) + 1) / (len(lengths) + 2)
    longest = np.log(CHANCE_OF_RUN / len(lengths)) / np.log(chance_of_gap)
    return reached[is_answered | (lengths[gap] <= longest)]
