"""How narrow an interval is likely to become. This is a rule of thumb, and no guarantee."""

import numpy as np
from scipy.special import ndtri

from .draw import Draw
from .quantities import Quantity
from .steps import LENT_SHARE, Steps
from .wealth import covariances

# Past the budget, an account also inherits what earlier ones did not use.
INHERITANCE = 2


def likely_widths(
    quantity: Quantity,
    steps: Steps,
    estimate: float,
    draw: Draw,
    shares: dict[int, float],
    failure: float,
    for_source: bool,
) -> dict[int, float]:
    """The width after each number of further verdicts, if later rows are like these.

    It is the normal approximation at each horizon, with a term for rare events, plus the gap
    that skipped rows leave.
    """
    n_rows, seen, drawn = len(draw.order), len(steps.position), draw.length
    last = n_rows - LENT_SHARE * (n_rows - draw.budget) if for_source else n_rows
    census = {} if for_source else {int((draw.truth < 0).sum()): 0.0}
    at = np.array([1, -estimate])
    denominator = steps.neutral[:, 1].mean() if seen else 1.0
    if denominator <= 0:
        return census
    variance = at @ covariances(steps.neutral, steps.scale)[-1] @ at if seen else 0.25
    variance *= quantity.spread**2
    gap = (steps.lines[:, 1, 1] - steps.lines[:, 0, 1]).sum(axis=0) @ at / max(seen, 1)
    rate = steps.rate[-1] if seen else quantity.rows.mean()
    size = np.inf if for_source else steps.left[0] if seen else quantity.rows.sum()
    widths = {}
    for horizon, share in shares.items():
        count = seen + (horizon - drawn) * rate
        if drawn < horizon <= last and 0 < count < size:
            risk = failure * share * (INHERITANCE if horizon > draw.budget else 1)
            worth = count / (1 - count / size)
            spread = np.hypot(2 * ndtri(risk) * np.sqrt(variance / worth), np.log(risk) / worth)
            widths[horizon - drawn] = (spread + gap) / denominator
    narrowest = np.minimum.accumulate([*widths.values()]).tolist()
    return dict(zip(widths, narrowest, strict=True)) | census
