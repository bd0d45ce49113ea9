"""The true level of each group, and the differences between groups, as plain data.

A *level* is a mean score, or the share of one class. The groups' intervals hold together, and so
do those of the differences.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ..assess import Audit, Interval, Questions
from ..assess.audit import compared_rows
from ..checks.intervals import Range, as_range

FORECAST_VERDICTS = (100, 300, 1000)


@contextmanager
def together(audit: Audit, count: int) -> Iterator[None]:
    """Split the risk among so many intervals, so that the winner may be picked from them."""
    confidence = audit.confidence
    audit.confidence = 1 - (1 - confidence) / max(count, 1)
    yield
    audit.confidence = confidence


def plain(found: Interval, sample: pd.Series) -> Range:
    return as_range(found.estimate, found.lower, found.upper, sample, found.span)


def level(part: Questions, label: str | None, new_rows: bool) -> Interval:
    if label is None:
        return part.mean(new_rows=new_rows)
    return part.share(label, new_rows=new_rows)


def measure_systems(
    audit: Audit,
    said: pd.DataFrame,
    by: pd.Series,
    label: str | None,
    sample: pd.Series,
    new_rows: bool,
) -> dict[str, Any]:
    """``said`` holds each guess's value for each row of the audit, and ``sample`` the verdicts."""

    def bias(means: pd.Series, truth: Any) -> dict[str, dict]:
        """What each guess said, less the truth."""
        ends = {"estimate": truth["estimate"], "lower": truth["upper"], "upper": truth["lower"]}
        return {
            name: {end: value if value is None else mean - value for end, value in ends.items()}
            for name, mean in means.dropna().items()
        }

    def describe(part: Questions, rows: pd.Index) -> dict[str, Any]:
        own, means = sample[sample.index.isin(rows)], said.loc[rows].mean()
        found = {"rows": len(rows), "verdicts": int(own.count()), "said": means.dropna().to_dict()}
        if sample.isna().all():
            return found | {"truth": None, "bias": {}}
        truth = plain(level(part, label, new_rows), own)
        in_table = plain(level(part, label, False), own) if new_rows else truth
        return found | {"truth": truth, "bias": bias(means, in_table)}

    members = by.groupby(by).groups
    overall = describe(audit, said.index)
    with together(audit, len(members)):
        groups = {name: describe(audit.within(name), rows) for name, rows in members.items()}
    results: dict[str, Any] = {
        "label": label,
        "overall": overall,
        "groups": groups,
        "gaps": [],
        "closest": None,
    }
    if sample.isna().all():
        return results

    middle = {n: g["truth"]["lower"] + g["truth"]["upper"] for n, g in groups.items()}
    ranked = sorted(groups, key=lambda name: (groups[name]["verdicts"] == 0, -middle[name]))
    pairs, waits = list(combinations(ranked, 2)), []
    with together(audit, len(pairs)):
        for a, b in pairs:
            rows, is_paired = compared_rows(audit, a, b)
            found = audit.compare(a, b, label, new_rows=new_rows)
            in_table = audit.compare(a, b, label) if new_rows else found
            means = said.iloc[rows].groupby(by.iloc[rows]).mean()
            pair = {"group": a, "versus": b}
            favours = bias(means.loc[a] - means.loc[b], plain(in_table, sample))
            line = {"rows": len(rows), "is_paired": is_paired, "favours": favours}
            results["gaps"].append(pair | plain(found, sample) | line)
            if found.lower <= 0 <= found.upper and found.width > 0:
                waits.append(pair | {"verdicts": verdicts_to_settle(found)})
    closest = min(waits, key=lambda each: each["verdicts"] or np.inf, default=None)
    return results | {"groups": {name: groups[name] for name in ranked}, "closest": closest}


def verdicts_to_settle(gap: Interval) -> int | None:
    """About how many more would show that a difference is not 0, if it is as it seems."""
    return gap.more_verdicts(min(2 * abs(gap.estimate), gap.width / 1.2, gap.span))


def widest_intervals(
    units: pd.Series, by: pd.Series, confidence: float, new_rows: bool, scale: list[float] | None
) -> list[dict]:
    """Hoeffding's widths, given each row's unit in the order of the draw.

    They are for a judge that tells nothing, and a truth that varies as much as it can.
    """
    n_groups = by.nunique()

    def width(rows: pd.Series, drawn: pd.Index, count: int) -> float:
        size, seen = rows.nunique(), rows[rows.index.isin(drawn)].nunique()
        left = 1 if new_rows else (size - seen + (seen < size)) / size
        share = np.sqrt(2 * np.log(2 * count / (1 - confidence)) * left / max(seen, 1))
        return min(share, 1) * np.ptp(scale or [0, 1])

    lines = []
    for count in sorted({min(count, len(units)) for count in FORECAST_VERDICTS}):
        drawn = units.index[:count]
        line = {"verdicts": count, "overall": width(units, drawn, 1), "group": None, "gap": None}
        if n_groups > 1:
            pairs = n_groups * (n_groups - 1) // 2
            line["group"] = units.groupby(by).apply(width, drawn, n_groups).max()
            one_side = units.groupby(by).apply(width, drawn, pairs).max()
            line["gap"] = 2 * one_side
        lines.append(line)
    return lines
