"""Label a new table with a saved model."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..features.columns import CATEGORY
from ..features.reading import Reading
from ..features.spelling import as_text
from ..tables import Table
from .columns import open_table
from .drift import filled_cells, find_drift
from .examples import new_digits
from .label_report.report import LabelReport
from .listings import (
    DIGITS,
    PREDICTIONS,
    for_python,
    list_predictions,
    row_names,
    table_bytes,
    two_likeliest,
)
from .parameters import is_given
from .saved_model import SavedModel, load_model
from .tool import Tool


@dataclass(eq=False, repr=False)
class Labelling(Tool):
    """Label a table with a saved model, and check that its columns are like the old ones.

    This is ``lpc-run predict``. In a notebook it shows its page.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    predictions : DataFrame
        Each row's ``predicted`` class, each class's probability, and whether the row is a
        ``close_call``: one whose two likeliest classes are within 0.2 of each other. With
        ``max_wrong``, also whether it ``needs_review``.
    summary : dict
        The results as plain data, as in summary.json.

    Examples
    --------
    >>> import pandas as pd
    >>> from lpc_helpers import LabelReport
    >>> from lpc_helpers.tools import Labelling
    >>> table = pd.DataFrame({"size": [row / 10 for row in range(100)]})
    >>> table["kind"] = ["small"] * 50 + ["large"] * 50
    >>> model = LabelReport(table, "kind").model
    >>> new = pd.DataFrame({"size": [1.0, 9.0]})
    >>> Labelling(model, new).predictions["predicted"].tolist()
    ['small', 'large']
    """

    NAME, FILES = "predict", (PREDICTIONS,)
    NEED_DATA = ("model", "id", "encoding", "decimal", "embeddings")

    model: Any = ""
    data: Any = ""
    _: KW_ONLY
    max_wrong: float | None = None
    id: str = ""
    n_unsure: int = 10
    encoding: str = ""
    decimal: str = ""
    embeddings: str = ""

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        values = super().check(given)
        if is_given(values["data"]) and not is_given(values["model"]):
            raise ValueError(
                "data was given without model. Set model to the results folder of a your_data run."
            )
        return values

    def _run(self) -> tuple[dict[str, Any], dict[str, Any]]:
        model, table = self._open()
        threshold = self.max_wrong and model.least_confidence(self.max_wrong)
        reading = model.read(table, self.decimal)
        ids = self._ids(model, table)
        chances = model.probabilities(reading)
        self._listed = list_predictions(chances, ids)
        blank_rows, drift = _blank_rows(reading), find_drift(model.profiles, reading)
        review = None
        if self.max_wrong:
            # The promise is about rows like the tested ones.
            is_sure = chances.max(axis=1) >= (np.inf if threshold is None or drift else threshold)
            self._listed["needs_review"] = ~is_sure | chances.index.isin(blank_rows)
            review = {"rows": int(self._listed["needs_review"].sum()), "threshold": threshold}
        values = dict(zip(model.class_names, model.classes_, strict=True))
        self.predictions = for_python(self._listed, table, values, ["predicted"])

        least_sure = two_likeliest(chances).sort_values("margin", kind="stable")
        least_sure = least_sure.head(self.n_unsure).drop(columns="margin").round(DIGITS)
        least_sure.insert(0, "row", least_sure.index)
        if ids is not None:
            least_sure.insert(1, "id", ids)
        counts = self._listed["predicted"].value_counts().reindex(chances.columns, fill_value=0)
        used = [table.find(column.name, "which the model uses") for column in model.columns]
        used += [] if ids is None else [ids.name]
        facts = {
            "model": model.facts,
            "data": {
                "form": table.form,
                "rows": len(chances),
                "notes": [*table.notes, *reading.notes],
                "unused_columns": [name for name in table.cells if name not in used],
                "blank_rows": blank_rows.tolist(),
                "new_values": _new_values(model, reading),
            },
            "predicted": counts.sort_values(ascending=False, kind="stable").to_dict(),
            "drift": drift,
            "needs_review": review,
            "close_calls": int(self._listed["close_call"].sum()),
            "least_sure": least_sure.to_dict("records"),
        }
        shown = {
            "name": table.name,
            "reading_cautions": [*table.cautions, *reading.cautions],
            "is_example": not is_given(self.data),
            "is_compared": bool(model.profiles),
            "row_names": row_names(table, ids, least_sure.index),
        }
        return facts, shown

    def _open(self) -> tuple[SavedModel, Table]:
        if not is_given(self.data):
            return LabelReport(checked=LabelReport().to_check).model, new_digits()
        model = self.model
        if not isinstance(model, SavedModel):
            model = load_model(model, embeddings=self.embeddings)
        wanted = [*(column.name for column in model.columns), self.id]
        return model, open_table(self.data, wanted, self.encoding)

    def _ids(self, model: SavedModel, table: Table) -> pd.Series | None:
        """The column that the user names, or else the one that the first table had."""
        name = self.id or str(model.document["id"])
        if not name or not (self.id or table.has(name)):
            return None
        return as_text(table.cells[table.find(name, "given as id")])

    def _files(self) -> Iterator[tuple[str, bytes]]:
        yield PREDICTIONS, table_bytes(self._listed)

    def _next_parameters(self) -> dict[str, Any] | None:
        return {} if is_given(self.data) else None


def _blank_rows(reading: Reading) -> pd.Index:
    """The rows that are empty in every column of the model."""
    rows = reading.values.index
    for column in reading.columns:
        cells = reading.values.loc[rows, column.name]
        rows = rows.difference(filled_cells(cells, column.kind).index)
    return rows


def _new_values(model: SavedModel, reading: Reading) -> dict[str, list[str]]:
    """For each column of categories, the values that the model never met."""
    found = {}
    for column, profile in zip(reading.columns, model.profiles, strict=False):
        if column.kind == CATEGORY:
            cells = filled_cells(reading.values[column.name], CATEGORY)
            if new := sorted(set(cells) - set(profile.known)):
                found[column.name] = new
    return found
