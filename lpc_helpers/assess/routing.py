"""Which predictions need no person: those above a threshold on the model's own confidence.

Thresholds are tested from strict to loose, and the first failure ends the search. That is Learn
then Test (Angelopoulos et al., 2021), which needs the thresholds and their order to be chosen
without the tested rows.
"""

import numpy as np
import pandas as pd

from ..noise.binomial import binomial_upper

SHARES = np.linspace(0.05, 1, 39)


def count_errors(others: pd.Series, tested: pd.DataFrame) -> list[dict[str, float]]:
    """For each threshold, the ``verdicts`` and ``errors`` above it, and the forecast of both.

    ``tested`` has each verified row's ``confidence``, ``group`` and whether it ``is_wrong``. The
    confidences of ``others`` set the thresholds. Groups count as in Kish's effective size.
    """
    counts = []
    for threshold in [*np.unique(np.quantile(others, 1 - SHARES[:-1]))[::-1], 0.0]:
        above, like = tested[tested["confidence"] >= threshold], others[others >= threshold]
        size = len(above) ** 2 / max((above["group"].value_counts() ** 2).sum(), 1)
        expected = len(tested) * len(like) / len(others)
        line = {
            "threshold": threshold,
            "verdicts": size,
            "errors": size * above["is_wrong"].sum() / max(len(above), 1),
            "expected_verdicts": expected,
            "expected_errors": expected * (1 - like.mean()),
        }
        counts.append({name: float(value) for name, value in line.items()})
    return counts


def least_confidence(counts: list[dict], max_wrong: float, confidence: float) -> float | None:
    """The loosest threshold above which at most ``max_wrong`` of rows are wrong, if any."""
    table, risk = pd.DataFrame(counts), 1 - confidence
    # Start where the test is likeliest to pass: the strictest thresholds have too few verdicts.
    forecast = binomial_upper(table["expected_errors"], table["expected_verdicts"], risk)
    table = table.iloc[forecast.argmin() :]
    passes = binomial_upper(table["errors"], table["verdicts"], risk) <= max_wrong
    passed = table["threshold"][np.logical_and.accumulate(passes)]
    return float(passed.min()) if len(passed) else None
