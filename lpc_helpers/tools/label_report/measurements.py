"""What the random sample of verdicts says, as plain data. Without one, nothing is claimed."""

from typing import Any

import numpy as np
import pandas as pd

from ...assess import certify
from ...checks.intervals import Range
from .sample import Sample, is_wrong

# Another round is worth it if one check in twenty should correct a label.
LEAST_YIELD = 0.05


def measure_labels(original: pd.Series, if_unchecked: pd.Series, sample: Sample) -> dict[str, Any]:
    """How many items had a wrong label, and how many still have. Both Series are by item."""
    draw, before = sample.draw, sample.error(original)
    would_be_wrong = is_wrong(if_unchecked, draw.verdicts.untouched)
    if (if_unchecked == original).all():
        without_overwriting = before
    else:
        # Other verdicts would have changed other labels, so a sample that is a large part of the
        # table is no more exact for that.
        without_overwriting = sample.error(if_unchecked, original.index.to_series())

    n_items, overwritten = len(original), would_be_wrong.sum()
    unchecked = len(original.index.difference(draw.verdicts.classes.index))
    counts_before = _each_end(before, lambda share: round(share * n_items))
    counts_after = _each_end(
        without_overwriting,
        lambda share: int(np.clip(round(share * n_items - overwritten), 0, unchecked)),
    )
    most = counts_after["upper"] if counts_after["estimate"] is None else counts_after["estimate"]
    yield_per_check = most / max(unchecked, 1)
    return {
        "wrong_labels": counts_before,
        "wrong_label_share": before,
        "still_wrong_labels": counts_after,
        "still_wrong_share": _each_end(counts_after, lambda count: count / n_items),
        "next_round": {
            "is_worthwhile": bool(len(draw.to_do) and yield_per_check >= LEAST_YIELD),
            "corrections": counts_after["estimate"] and round(yield_per_check * len(draw.to_do)),
        },
    }


def measure_model(
    predicted: pd.Series, rare: str | None, groups: pd.Series, sample: Sample
) -> dict[str, Any]:
    """The model's error, from the sample's verdicts on the held-out items that it ``predicted``.

    If there is a ``rare`` class, its precision and recall are measured too.
    """
    # If labels were mended from these verdicts, the model has learnt from its own test.
    tested = sample.draw.sample.intersection(sample.draw.verdicts.untouched.index)
    if not tested.isin(predicted.index).any():
        return {}
    return {
        "clean_error": sample.error(predicted, groups),
        "rare_class": rare and sample.of_class(predicted, rare, groups),
        "audited": True,
        "certified": True,
    }


def certify_model(
    predicted: pd.Series, answers: pd.DataFrame, stated: dict[str, pd.DataFrame], confidence: float
) -> dict[str, Any]:
    """The model's error if the stated noise is right, from the held-out ``answers``."""
    given = answers.dropna(subset="label")
    # The items of a group may be alike, so one stands for them all.
    given = given[given["item"] == given.groupby("group")["item"].transform("first")]
    first, *others = stated.values()
    guesses = predicted[given["item"]]
    if not guesses.isin(first.columns).all():
        return {}  # a verdict has named a class that the matrix lacks
    is_shared = all(map(first.equals, others))
    found = certify(
        guesses.to_numpy(),
        given["label"],
        first if is_shared else stated,
        sources=None if is_shared else given["source"],
        items=given["item"],
        confidence=confidence,
    )
    if not found.consistent:
        return {"is_contradicted": True}
    error = Range(estimate=found.estimate, lower=found.lower, upper=found.upper)
    return {"clean_error": error, "certified": True}


def agreement(labels: pd.Series, opinions: pd.Series) -> dict[str, Any]:
    """How often the opinions are the recorded labels, in all and for each label. It is no error."""
    pairs = pd.DataFrame({"label": labels.to_numpy(), "opinion": opinions.to_numpy()}).dropna()
    agrees = pairs["label"] == pairs["opinion"]
    by_label = agrees.groupby(pairs["label"]).agg(rows="size", share="mean")
    by_label = by_label.sort_values("rows", ascending=False, kind="stable")
    return {"rows": len(pairs), "share": agrees.mean(), "by_label": by_label.to_dict("index")}


def _each_end(interval: Any, change: Any) -> dict[str, Any]:
    return {end: None if value is None else change(value) for end, value in interval.items()}
