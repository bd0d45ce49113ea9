"""What the random sample of verdicts says, as plain data. Without one, nothing is claimed."""

from typing import Any

import numpy as np
import pandas as pd

from ...assess import certify
from ...checks import Draw
from ...checks.intervals import Range, share_of_source, share_of_table
from ..grading import rare_class

# Another round is worth it if one check in twenty should correct a label.
LEAST_YIELD = 0.05


def is_wrong(labels: pd.Series, verdicts: pd.Series) -> pd.Series:
    """For each item, 1 if its label is wrong, 0 if it is right, and NaN if it has no verdict."""
    verdicts = verdicts.reindex(labels.index)
    return (labels != verdicts).astype(float).where(verdicts.notna())


def measure_labels(
    original: pd.Series, if_unchecked: pd.Series, draw: Draw, risk: float
) -> dict[str, Any]:
    """How many items had a wrong label, and how many still have. Both Series are by item."""
    verdicts = draw.verdicts.untouched
    before = share_of_table(is_wrong(original, verdicts), draw.sample, risk)
    would_be_wrong = is_wrong(if_unchecked, verdicts)
    if (if_unchecked == original).all():
        without_overwriting = before
    else:
        # Other verdicts would have changed other labels, so a sample that is a large part of the
        # table is no more exact for that.
        sample = draw.sample
        without_overwriting = share_of_source(would_be_wrong[sample], sample.to_series(), risk)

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
    predicted: pd.Series, labels: pd.Series, groups: pd.Series, draw: Draw, risk: float
) -> dict[str, Any]:
    """The model's error, from the sample's verdicts on the held-out items that it ``predicted``.

    If the ``labels`` have a rare class, its precision and recall are measured too.
    """
    tested = draw.sample.intersection(predicted.index)
    # If labels were mended from these verdicts, the model has learnt from its own test.
    predicted, verdicts = predicted[tested], draw.verdicts.untouched.reindex(tested)
    if verdicts.isna().all():
        return {}
    wrong = is_wrong(predicted, verdicts)

    def share_right(is_counted: pd.Series) -> Range | None:
        if not (is_counted & verdicts.notna()).any():
            return None
        return share_of_source(1 - wrong[is_counted], groups[tested][is_counted], risk)

    found: dict[str, Any] = {"clean_error": share_of_source(wrong, groups[tested], risk)}
    if name := rare_class(labels):
        found["rare_class"] = {
            "name": name,
            "precision": share_right(predicted == name),
            "recall": share_right((verdicts == name) | verdicts.isna()),
        }
    return found | {"audited": True, "certified": True}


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
