"""The report's results as plain data: the fields of summary.json, and what only the page shows."""

from typing import Any

import pandas as pd

from ...checks import Draw
from ...checks.intervals import Range
from ...features.columns import LEFT_OUT
from ...features.spelling import as_text
from ..classes import doubtful_classes
from ..columns import with_role
from ..grading import LEAST_LABELS, rare_class
from ..listings import row_names
from .features import other_raters
from .fits import Opinion, likeliest
from .inputs import Inputs
from .labels import majority
from .measurements import agreement, certify_model, measure_labels, measure_model
from .mending import MARKS, VERIFIED
from .sample import Sample
from .tables import list_sources

LISTED_ROWS = 10
NEED_VERDICTS = (
    *("wrong_labels", "wrong_label_share", "still_wrong_labels", "still_wrong_share"),
    *("next_round", "consensus_error", "rare_class", "aimed_labels"),
)


def summarise(
    inputs: Inputs,
    answers: pd.DataFrame,
    opinion: Opinion,
    draw: Draw,
    mended: pd.DataFrame,
    predicted: pd.Series | None,
    aim: str | None,
    confidence: float,
) -> dict[str, Any]:
    """``predicted`` is the model's class for each labelled item that it has not learnt from."""
    votes, verdicts = draw.verdicts.rows.labels["label"].dropna(), draw.verdicts.classes
    counts, sample = draw.counts, Sample(draw, confidence)
    held_out = votes.index[:0] if predicted is None else predicted.index
    counts["drawn_held_out"] = len(draw.sample.intersection(held_out).intersection(verdicts.index))
    is_corrected = (mended["mark"] == VERIFIED) & (mended["label"] != mended["original"])
    facts: dict[str, Any] = {
        **dict.fromkeys(NEED_VERDICTS),
        "clean_error": dict.fromkeys(Range.__annotations__),
        **dict.fromkeys(("audited", "certified", "is_contradicted"), False),
        "checks": counts,
        "mended": {mark: int((mended["mark"] == mark).sum()) for mark in MARKS},
        "no_better_than_chance": [],
        "noise": _stated_noise(inputs.labels.stated),
        "data": _describe_table(inputs, list(opinion.posterior), len(votes), len(held_out)),
    }
    facts["mended"]["corrected"] = int(is_corrected.sum())
    if inputs.labels.has_sources:
        sources = list_sources(answers, opinion.posterior)
        facts["no_better_than_chance"] = sources["source"][
            sources["no_better_than_chance"]
        ].tolist()
    if counts["drawn"]:
        if_unchecked = majority(mended["if_unchecked"], inputs.items.item)[votes.index]
        facts |= measure_labels(votes, if_unchecked, sample)
        if aim:
            facts["aimed_labels"] = sample.of_class(votes, aim)

    if predicted is None:
        consensus = likeliest(opinion.held_out)
        facts["agreement"] = agreement(answers["label"], answers["item"].map(consensus))
        if counts["drawn"]:
            facts["consensus_error"] = sample.error(consensus[votes.index])
        return facts
    facts["agreement"] = agreement(votes[held_out], predicted)
    if inputs.is_leaky:
        return facts
    if counts["drawn_held_out"]:
        rare = aim or rare_class(mended["label"])
        facts |= measure_model(predicted, rare, inputs.items.group, sample)
    elif inputs.labels.stated:
        held = answers[answers["item"].isin(held_out)]
        facts |= certify_model(predicted, held, inputs.labels.stated, confidence)
    return facts


def describe_for_page(
    inputs: Inputs,
    suspects: pd.DataFrame,
    answers: pd.DataFrame,
    opinion: Opinion,
    shown: list[str],
) -> dict[str, Any]:
    table, labels, columns = inputs.table, inputs.labels, inputs.columns
    raters, sizes = with_role(inputs.roles, "label"), answers["label"].value_counts()
    unchecked = suspects[suspects["verified"].isna()] if "verified" in suspects else suspects
    top = unchecked.dropna(subset="p_wrong").head(LISTED_ROWS)
    content = table.cells.loc[top.index, [name for name in shown if name not in inputs.roles]]
    agrees = answers["label"] == answers["item"].map(likeliest(opinion.posterior))
    by_source = agrees[answers["label"].notna()].groupby(answers.dropna(subset="label")["source"])
    return {
        "has_model": inputs.for_model is not None or labels.chances is not None,
        "is_own_model": labels.chances is not None,
        "is_crowd": inputs.is_crowd,
        "is_leaky": inputs.is_leaky,
        "varying": inputs.items.varying,
        "raters": raters,
        "features": [column.name for column in columns if column.kind != LEFT_OUT],
        "left_out": {column.name: column.reason for column in columns if column.reason},
        "other_raters": other_raters(table, columns, labels, raters[0]),
        "gap_classes": doubtful_classes(labels.classes),
        "scarce_classes": sizes.index[sizes < min(LEAST_LABELS, sizes.median() / 3)].tolist(),
        "reading_cautions": [
            *table.cautions,
            *(column.caution for column in columns if column.caution),
            *(inputs.features.reading.cautions if inputs.features else []),
        ],
        "suspects": top.to_dict("records"),
        "suspect_names": row_names(table, inputs.ids, top.index),
        "suspect_cells": {name: as_text(cells).tolist() for name, cells in content.items()},
        "sources": by_source.agg(rows="size", share="mean").sort_values("share").to_dict("index"),
        "has_sources": labels.has_sources,
    }


def _stated_noise(stated: dict[str, pd.DataFrame]) -> dict[str, Any] | None:
    matrices = {
        source: {"observed": list(m.index), "true": list(m.columns), "matrix": m.values.tolist()}
        for source, m in stated.items()
    }
    return {"basis": "stated", "transitions": matrices} if stated else None


def _describe_table(
    inputs: Inputs, classes: list[str], n_items: int, n_held_out: int
) -> dict[str, Any]:
    table = inputs.table
    kinds = {column.name: column.kind for column in inputs.columns} | inputs.roles
    return {
        "form": table.form,
        "rows": len(table.cells),
        "examples": n_items,
        "held_out_examples": n_held_out,
        "classes": classes,
        "columns": {name: kinds[name] for name in table.cells},
        "notes": [
            *table.notes,
            *inputs.labels.notes,
            *(inputs.features.reading.notes if inputs.features else []),
        ],
    }
