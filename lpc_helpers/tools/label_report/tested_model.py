"""The model that is fitted without the held-out rows, tested on them, and saved."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...assess.routing import SHARES, count_errors
from ...checks import Draw, Rows
from ...classifiers.saved.writing import describe_column, describe_embeddings, describe_model
from ...features.spelling import as_text
from ...tables import Table
from ..columns import open_table, with_role
from ..drift import find_drift, profile_columns
from ..listings import list_predictions
from ..parameters import is_given
from ..saved_model import SavedModel
from .features import Features
from .fits import fit_model
from .inputs import Inputs
from .items import hold_out


@dataclass(frozen=True)
class TestedModel:
    """The model, and what it says.

    Attributes
    ----------
    on_held_out : Series
        Its prediction for each labelled item that it did not learn from.
    confidence : Series
        Its highest probability for each row.
    labelled_table, predictions
        The table that it was asked to label, and the lines of predictions.csv.
    second_table : dict or None
        If that is not the first table: its ``name``, ``drift`` and ``cautions``.
    """

    model: SavedModel
    on_held_out: pd.Series
    confidence: pd.Series
    labelled_table: Table
    predictions: pd.DataFrame
    second_table: dict[str, Any] | None = None

    def with_error(
        self, facts: dict[str, Any], draw: Draw, groups: pd.Series, confidence: float
    ) -> SavedModel:
        """The model with its error, if verdicts have measured that."""
        if not facts["audited"]:
            return self.model
        basis = {"confidence": confidence, "verdicts": facts["checks"]["drawn_held_out"]}
        document = self.model.document | {"error": facts["clean_error"] | basis}
        if not isinstance(draw.verdicts.weights, pd.Series):  # an aimed sample is not even
            document["errors_by_confidence"] = self._errors_by_confidence(draw, groups)
        return SavedModel(document, self.model.embeddings)

    def _errors_by_confidence(self, draw: Draw, groups: pd.Series) -> list[dict[str, float]]:
        """A sampled row that has no verdict counts as wrong."""
        held_out = self.on_held_out.index
        rows = draw.sample.intersection(held_out)
        is_wrong = self.on_held_out[rows] != draw.verdicts.untouched.reindex(rows)
        columns = {"confidence": self.confidence[rows], "group": groups[rows], "is_wrong": is_wrong}
        others = held_out.difference(rows)
        if len(others) < len(SHARES):
            others = self.confidence.index.difference(rows)
        return count_errors(self.confidence[others], pd.DataFrame(columns))


def train_model(
    inputs: Inputs,
    features: Features,
    answers: pd.DataFrame,
    rows: Rows,
    classes: list[str],
    given: dict[str, Any],
) -> TestedModel:
    is_held_out = hold_out(rows, inputs.items.group, given["seed"])
    training = answers[~is_held_out[answers.index].to_numpy()]
    fitted = fit_model(features.X.loc[training.index], training, inputs.labels.stated, given)
    model = SavedModel(_document(fitted, inputs, classes, given), given["embeddings"])
    chances = model.score_typed(features.X)
    predictions, confidence = list_predictions(chances, inputs.ids), chances.max(axis=1)
    labelled = rows.labels.dropna().index
    on_held_out = predictions["predicted"][labelled[is_held_out[labelled]]].astype(object)
    if not is_given(given["predict"]):
        predictions.insert(predictions.shape[1] - 1, "held_out", is_held_out)
        return TestedModel(model, on_held_out, confidence, inputs.table, predictions)

    wanted = [*(column.name for column in model.columns), given["id"]]
    table = open_table(given["predict"], wanted, given["encoding"])
    reading, ids = model.read(table, given["decimal"]), None
    if given["id"] and table.has(given["id"]):
        ids = as_text(table.cells[table.find(given["id"], "given as id")])
    predictions = list_predictions(model.probabilities(reading), ids)
    second = {
        "name": table.name,
        "drift": find_drift(model.profiles, reading),
        "cautions": [*table.cautions, *reading.cautions],
        "notes": [*table.notes, *reading.notes],
    }
    return TestedModel(model, on_held_out, confidence, table, predictions, second)


def _document(fitted: Any, inputs: Inputs, classes: list[str], given: dict[str, Any]) -> dict:
    """The estimator's contents, with what is needed to read a file as this one was read."""
    assert inputs.features is not None
    table, columns, values = inputs.table, inputs.features.reading.columns, inputs.class_values
    label, used = ",".join(with_role(inputs.roles, "label")), {column.name for column in columns}
    return describe_model(fitted) | {
        "origin": {"table": table.name, "rows": len(table.cells), "label": label},
        "id": "".join(with_role(inputs.roles, "id")),
        "decimal": table.decimal,
        "column_order": [name for name in table.cells if name in used],
        "columns": [describe_column(column) for column in columns],
        "profiles": [vars(profile) for profile in profile_columns(inputs.features.reading)],
        "embeddings": describe_embeddings(given["embeddings"]),
        "classes": [values.get(name, name) for name in classes],
        "learnt_classes": [values.get(name, name) for name in fitted.classes_.tolist()],
    }
