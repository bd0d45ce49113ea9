"""The figures of an ``Evaluation``, as plain data."""

from itertools import combinations
from typing import Any

import pandas as pd

from ..assess import Audit, Interval
from ..checks import Draw
from ..checks.intervals import Range, as_range

REPORTED_CLASSES = 10
# With two classes, one is rare below 15%. Fewer labels than the least may be typing slips.
RARE_BESIDE_EVEN, LEAST_LABELS = 0.3, 10
BY_CLASS = ("share", "precision", "recall", "f1")


def grade(
    audit: Audit, guesses: pd.DataFrame, draw: Draw, aim: str | None, new_rows: bool
) -> dict[str, Any]:
    """Each guess's error, their differences, and figures by class. Without a sample, none."""
    said = guesses.stack().dropna()
    focus = aim or rare_class(said)
    results: dict[str, Any] = {
        "answers": {
            name: {"rows": int(own.count()), "classes": own.value_counts().to_dict()}
            for name, own in guesses.items()
        },
        "errors": {name: dict.fromkeys(Range.__annotations__) for name in guesses},
        "differences": [],
        **{quantity: {} for quantity in BY_CLASS},
        "rare_class": focus,
        "more_verdicts": None,
    }
    sample = audit.verdicts.reindex(draw.sample)
    if sample.isna().all():
        return results

    def plain(found: Any) -> Range:
        return as_range(found.estimate, found.lower, found.upper, sample)

    errors = {name: audit.error(name, new_rows=new_rows) for name in guesses}
    ranked = sorted(errors, key=lambda name: errors[name].estimate)
    differences = _differences(audit, list(errors), new_rows)
    results["errors"] = {name: plain(errors[name]) for name in ranked}
    results["differences"] = [
        {"guess": a, "versus": b, **plain(each)} for (a, b), each in differences.items()
    ]
    results["more_verdicts"] = _more_verdicts(errors, ranked, differences)

    common = pd.concat([said, audit.verdicts]).value_counts().index[:REPORTED_CLASSES]
    summary = audit.summary(sorted({*common, focus} - {None}), new_rows=new_rows)
    for each in summary.dropna(subset="label").itertuples():
        own = results[each.quantity]
        if each.guess is not None:
            own = own.setdefault(each.guess, {})
        own[each.label] = plain(each)
    return results


def rare_class(labels: pd.Series) -> str | None:
    """The class with the fewest labels, if its share is far below an even one."""
    counts = labels.value_counts().sort_index()
    counts = counts[counts >= LEAST_LABELS]
    if len(counts) > 1 and counts.min() < RARE_BESIDE_EVEN * counts.mean():
        return counts.idxmin()
    return None


def _differences(audit: Audit, names: list[str], new_rows: bool) -> dict[tuple[str, str], Interval]:
    """The risk is split among the pairs, so that the winner may be picked from them."""
    pairs, confidence = list(combinations(names, 2)), audit.confidence
    audit.confidence = 1 - (1 - confidence) / max(len(pairs), 1)
    found = {pair: audit.difference(*pair, new_rows=new_rows) for pair in pairs}
    audit.confidence = confidence
    return found


def _more_verdicts(
    errors: dict[str, Interval], ranked: list[str], differences: dict[tuple[str, str], Interval]
) -> dict[str, Any]:
    """About how many more would tell the best guess from a ``rival``, or halve its interval."""
    best, *others = ranked
    for rival in others:
        pair = differences.get((best, rival)) or differences[rival, best]
        if pair.lower <= 0 <= pair.upper and pair.width > 0:
            wanted = min(2 * abs(pair.estimate), pair.width / 1.2, 1)
            return {"rival": rival, "count": pair.more_verdicts(wanted)}
    return {"rival": None, "count": errors[best].more_verdicts(errors[best].width / 2)}
