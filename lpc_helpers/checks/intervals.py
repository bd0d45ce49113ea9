"""Exact intervals on a share of rows, from a random sample in which some rows were skipped."""

from bisect import bisect_left
from typing import TypedDict

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from ..noise.binomial import binomial_lower, binomial_upper

# One number could be far off if more of the sample was skipped than this, or than that number.
MOST_SKIPPED = 0.05
# The same holds if the interval is wider than this.
WIDEST_WITH_ESTIMATE = 0.5


class Range(TypedDict):
    """An interval, with a best guess where the verdicts allow one."""

    estimate: float | None
    lower: float
    upper: float


def risk_of_round(confidence: float, number: int) -> float:
    """Each round spends half of the risk that is left, so the user may stop after any."""
    return (1 - confidence) / 2**number


def share_of_table(is_wrong: pd.Series, sample: pd.Index, risk: float) -> Range:
    """The share of the table's rows that is wrong. ``is_wrong`` is 1, 0 or NaN for each row.

    The ends invert the hypergeometric distribution, with each skipped row at its worst.
    """
    seen, n_rows = is_wrong[sample], len(is_wrong)

    def fewest(value: int) -> int:
        def is_plausible(total: int) -> bool:
            return hypergeom.sf((seen == value).sum() - 1, n_rows, total, len(seen)) > risk / 2

        known = int((is_wrong == value).sum())
        return bisect_left(range(n_rows), True, lo=known, key=is_plausible)

    return as_range(seen.mean(), fewest(1) / n_rows, (n_rows - fewest(0)) / n_rows, seen)


def share_of_source(is_wrong: pd.Series, groups: pd.Series, risk: float) -> Range:
    """Clopper and Pearson's interval for all rows like these, with skipped ones at their worst.

    Rows of one group may all be alike, so the sample counts as Kish's effective number of rows.
    """
    size = len(is_wrong) ** 2 / (groups.value_counts() ** 2).sum()
    lower = binomial_lower(size * (is_wrong == 1).mean(), size, risk / 2)
    upper = binomial_upper(size * (is_wrong != 0).mean(), size, risk / 2)
    return as_range(is_wrong.mean(), float(lower), float(upper), is_wrong)


def as_range(
    estimate: float, lower: float, upper: float, sample: pd.Series, span: float = 1
) -> Range:
    """The interval, without the estimate if that says little. ``sample`` is NaN where skipped.

    ``span`` is the length of the scale.
    """
    is_steady = sample.isna().mean() <= min(MOST_SKIPPED, abs(estimate) / span)
    is_useful = is_steady and upper - lower <= WIDEST_WITH_ESTIMATE * span
    if np.isnan(estimate) or not (is_useful or lower == upper):
        return Range(estimate=None, lower=lower, upper=upper)
    return Range(estimate=float(np.clip(estimate, lower, upper)), lower=lower, upper=upper)
