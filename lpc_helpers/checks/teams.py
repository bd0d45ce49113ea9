"""Share a sheet among several checkers."""

import numpy as np
import pandas as pd

from .codes import VERDICT

CHECKER, EARLIER_VERDICTS = "check part", "earlier verdicts"
MAX_CHECKERS = 20
# All checkers get the first rows, so that this share of extra verdicts shows how they agree.
OVERLAP, LEAST_OVERLAP = 0.1, 10


def share_out(sheet: pd.DataFrame, count: int) -> list[pd.DataFrame]:
    """A part for each checker, which holds all earlier verdicts too, since any part may be late.

    Each gets one stretch of the draw. A stretch that never comes back leaves a random sample.
    """
    is_done = sheet[VERDICT].notna().to_numpy()
    is_disputed = sheet.reindex(columns=[EARLIER_VERDICTS])[EARLIER_VERDICTS].notna().to_numpy()
    fresh = np.flatnonzero(~is_done & ~is_disputed)
    size = min(max(round(OVERLAP * len(fresh) / (count - 1)), LEAST_OVERLAP), len(fresh) // count)
    earlier = sheet.reindex(columns=[CHECKER])[CHECKER].astype(object).fillna("earlier")
    # One person settles the disputes.
    disputes, parts = np.flatnonzero(~is_done & is_disputed), []
    for number, own in enumerate(np.array_split(fresh[size:], count), start=1):
        lines = [*(disputes if number == 1 else []), *fresh[:size], *own, *np.flatnonzero(is_done)]
        named = sheet.assign(**{CHECKER: earlier.where(is_done, f"checker {number}")})
        parts.append(named.iloc[lines])
    return parts
