"""The figures of an ``Evaluation``, as plain data."""

from itertools import combinations, product
from statistics import harmonic_mean
from typing import Any

import pandas as pd

from ..assess import Audit, Interval
from ..checks import Draw
from ..checks.intervals import Range, as_range, share_of_source
from .aiming import DISAGREEMENTS, audit_of
from .design import Design, categories, passing_class
from .gate import decide, is_on_level
from .systems import measure_systems, plain, together, verdicts_to_settle, widest_intervals

REPORTED_CLASSES = 10
# With two classes, one is rare below 15%. Fewer labels than the least may be typing slips.
RARE_BESIDE_EVEN, LEAST_LABELS = 0.3, 10
BY_CLASS = ("share", "precision", "recall", "f1")


def asks_for_levels(given: dict[str, Any]) -> bool:
    """Whether the parameters ask for a true mean score or share."""
    return bool(given["by"] or given["scale"] or given["passing"] or is_on_level(given["require"]))


def measure(
    draw: Draw,
    design: Design,
    guesses: pd.DataFrame,
    aim: str | None,
    classes: list[str],
    given: dict[str, Any],
) -> dict[str, Any]:
    """All figures. ``given`` holds the checked parameters."""
    rows, order, scale = draw.verdicts.rows, draw.verdicts.order, given["scale"]
    confidence, new_rows, own = given["confidence"], given["new_rows"], order.sort_values()
    has_levels = asks_for_levels(given)
    covariates = categories(rows.cells[rows.shown]) if has_levels else None
    options = {"by": design.by, "scale": scale, "items": design.items, "covariates": covariates}
    audit, rare = audit_of(guesses, draw, confidence, **options), aim if aim in classes else None
    facts = grade(audit, guesses, draw, rare, new_rows)
    facts |= dict.fromkeys(["systems", "gate", "widest", "errors_by_class", "disagreements"])

    by = pd.Series(index=own, dtype=object) if design.by is None else design.by[own]
    label, part = None, None
    if aim == DISAGREEMENTS:
        part = len(order) / len(guesses.dropna())
        facts |= _only_difference(facts, part) | {"disagreements": len(order)}
    elif has_levels:
        said = guesses.loc[own]
        if not scale:
            needs_class = is_on_level(given["require"])
            label = passing_class(given["passing"], audit.classes.tolist(), said, needs_class)
            said = (said == label).astype(float).where(said.notna())
        sample = audit.verdicts.reindex(draw.sample)
        facts["systems"] = measure_systems(audit, said, by, label, sample, new_rows)
    if given["require"]:
        names = list(guesses), list(by.dropna().unique())
        facts["gate"] = decide(given["require"], audit, *names, label, new_rows, part)
    if draw.is_gold_set and not scale:
        facts["errors_by_class"] = errors_by_class(guesses, draw.verdicts.trusted, confidence)
    if not (
        len(draw.sample)
        or aim in (rare or "", DISAGREEMENTS)
        or (new_rows and design.items is not None)
    ):
        units = pd.Series(rows.unit_of(order), order)
        facts["widest"] = widest_intervals(units, by, confidence, new_rows, scale)
    return facts


def _only_difference(facts: dict[str, Any], part: float) -> dict[str, Any]:
    """Two guesses differ in error only on the ``part`` of the rows where they disagree."""
    ends = list(Range.__annotations__)
    return {
        "errors": {name: dict.fromkeys(ends) for name in facts["errors"]},
        "differences": [
            pair | {end: pair[end] and part * pair[end] for end in ends}
            for pair in facts["differences"]
        ],
        **{quantity: {} for quantity in BY_CLASS},
        "rare_class": None,
    }


def grade(
    audit: Audit, guesses: pd.DataFrame, draw: Draw, aim: str | None, new_rows: bool
) -> dict[str, Any]:
    """Each guess's error, their differences, and figures by class. Without a sample, none."""
    named = guesses.head(0) if audit.scale else guesses
    said = named.stack().dropna()
    focus = aim or rare_class(said)
    results: dict[str, Any] = {
        "answers": {
            name: {"rows": int(own.count()), "classes": named[name].value_counts().to_dict()}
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

    errors = {name: audit.error(name, new_rows=new_rows) for name in guesses}
    ranked = sorted(errors, key=lambda name: errors[name].estimate)
    with together(audit, len(pairs := list(combinations(errors, 2)))):
        differences = {pair: audit.difference(*pair, new_rows=new_rows) for pair in pairs}
    results["errors"] = {name: plain(errors[name], sample) for name in ranked}
    results["differences"] = [
        {"guess": a, "versus": b, **plain(each, sample)} for (a, b), each in differences.items()
    ]
    results["more_verdicts"] = _more_verdicts(errors, ranked, differences)
    if audit.scale:
        return results

    common = pd.concat([said, audit.verdicts]).value_counts().index[:REPORTED_CLASSES]
    summary = audit.summary(sorted({*common, focus} - {None}), new_rows=new_rows)
    for each in summary.dropna(subset="label").itertuples():
        own = results[each.quantity]
        if each.guess is not None:
            own = own.setdefault(each.guess, {})
        own[each.label] = as_range(each.estimate, each.lower, each.upper, sample)
    for name, by_class in results["f1"].items():
        for label, f1 in by_class.items():
            f1["estimate"] = _f1_of(
                results["precision"][name][label], results["recall"][name][label], f1
            )
    return results


def _f1_of(precision: Range, recall: Range, f1: Range) -> float | None:
    """The F1 that follows from the two estimates beside it. The audit estimates each by itself."""
    if precision["estimate"] is None or recall["estimate"] is None:
        return f1["estimate"] if f1["lower"] == f1["upper"] else None
    mean = harmonic_mean([precision["estimate"], recall["estimate"]])
    return float(mean) if f1["lower"] - 1e-9 <= mean <= f1["upper"] + 1e-9 else None


def rare_class(labels: pd.Series) -> str | None:
    """The class with the fewest labels, if its share is far below an even one."""
    counts = labels.value_counts().sort_index()
    counts = counts[counts >= LEAST_LABELS]
    if len(counts) > 1 and counts.min() < RARE_BESIDE_EVEN * counts.mean():
        return counts.idxmin()
    return None


def errors_by_class(guesses: pd.DataFrame, gold: pd.Series, confidence: float) -> dict[str, dict]:
    """Each guess's error within each true class, if the ``gold`` rows are random within it."""
    found: dict[str, dict] = {name: {} for name in guesses}
    for name, label in product(guesses, sorted(set(gold))):
        said = guesses[name][gold.index[gold == label]].dropna()
        if len(said):
            found[name][label] = share_of_source(
                1.0 * (said != label), said.index.to_series(), 1 - confidence
            )
    return found


def _more_verdicts(
    errors: dict[str, Interval], ranked: list[str], differences: dict[tuple[str, str], Interval]
) -> dict[str, Any]:
    """About how many more would tell the best guess from a ``rival``, or halve its interval."""
    best, *others = ranked
    for rival in others:
        pair = differences.get((best, rival)) or differences[rival, best]
        if pair.lower <= 0 <= pair.upper and pair.width > 0:
            return {"rival": rival, "count": verdicts_to_settle(pair)}
    return {"rival": None, "count": errors[best].more_verdicts(errors[best].width / 2)}
