"""A model as it is kept in model.lpc: opened, checked, and ready to predict."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..assess.routing import least_confidence
from ..classifiers.saved.archive import MODEL_NAME, Damaged, refusing_damage, unpack, write_model
from ..classifiers.saved.scoring import Scorer, embedding_probe
from ..features.columns import Column
from ..features.frames import as_plain
from ..features.reading import Reading
from ..features.spelling import as_text
from ..features.text import EMBEDDED, with_embeddings
from ..tables import Table, read_table
from .columns import read_features, without_styles
from .drift import Profile
from .pages import read_messages, render

# Vectors have length 1. Other hardware moves one by far less than this, and another model by more.
SAME_VECTOR = 0.01


class SavedModel:
    """A fitted model, reduced to the numbers that it predicts with. ``load_model`` gives one.

    In a notebook it shows what it learnt from, and its error if that was measured.

    Attributes
    ----------
    classes_ : array
        The classes, in the order of the columns of ``predict_proba``.
    error : dict or None
        The ``estimate``, ``lower`` and ``upper`` of its error, from verdicts on rows that it did
        not learn from. None if there were none.

    Examples
    --------
    >>> import pandas as pd
    >>> from lpc_helpers import LabelReport
    >>> table = pd.DataFrame({"size": [row / 10 for row in range(100)]})
    >>> table["kind"] = ["small"] * 50 + ["large"] * 50
    >>> model = LabelReport(table, "kind").model
    >>> model.predict(pd.DataFrame({"size": [1.0, 9.0]})).tolist()
    ['small', 'large']
    """

    def __init__(self, document: dict[str, Any], embeddings: str = "") -> None:
        self.document, self.embeddings, self.error = document, embeddings, document["error"]
        self.columns = [Column(**each) for each in document["columns"]]
        self.profiles = [Profile(**each) for each in document["profiles"]]
        classes = pd.Series(document["classes"])
        self.classes_, self.class_names = classes.to_numpy(), as_text(classes).tolist()
        self._scorer = Scorer(document)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Estimated probabilities of the true classes.

        ``X`` is a DataFrame or a file with the model's columns, which are found by name. An array
        or a list of texts has them in the order in which the model was fitted.

        Returns
        -------
        (n, K) array
            A row for each row of X, and a column for each of ``classes_``.
        """
        if self._scorer.takes_matrix:
            return self._scorer.matrix_probabilities(self._as_matrix(X))
        return self.probabilities(self.read(self._as_table(X))).to_numpy()

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest true class of each row of ``X``, which is as for ``predict_proba``.

        Returns
        -------
        (n,) array
            One of ``classes_`` for each row.
        """
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def save(self, path: str | os.PathLike) -> None:
        """Write the model to a file that ``load_model`` opens."""
        write_model(path, self.document)

    def read(self, table: Table, decimal: str = "") -> Reading:
        """The model's columns of a table, each as its type."""
        if self._scorer.takes_matrix:
            raise ValueError(
                "This model learnt from a wide matrix. Give one to its predict method."
            )
        # Numbers and dates that fit either style follow the first table, if it was saved alike.
        is_alike = table.decimal == self.document["decimal"]
        columns = self.columns if is_alike else without_styles(self.columns)
        return read_features(table, columns, decimal)

    def probabilities(self, reading: Reading) -> pd.DataFrame:
        """A column for each class, by its name. One that the model never saw has probability 0."""
        return self.score_typed(with_embeddings(reading, self.embeddings).values)

    def score_typed(self, X: pd.DataFrame) -> pd.DataFrame:
        """The same for columns that have their types and embeddings already."""
        learnt = self.document["learnt_classes"]
        chances = pd.DataFrame(self._scorer.probabilities(X), X.index, learnt)
        chances = chances.reindex(columns=self.document["classes"], fill_value=0.0)
        return chances.set_axis(self.class_names, axis=1)

    def least_confidence(self, max_wrong: float) -> float | None:
        """The probability from which on at most ``max_wrong`` of predictions are wrong, if any."""
        if not (counts := self.document.get("errors_by_confidence")):
            raise ValueError(
                "max_wrong needs a model that was tested on an even random sample. Run your_data "
                "without aim, fill in to_check.xlsx, and run it again with that sheet as checked. "
                "Then use the second run's model."
            )
        with refusing_damage("The model"):
            return least_confidence(counts, max_wrong, self.error["confidence"])

    @property
    def facts(self) -> dict[str, Any]:
        """What the model learnt from, and how good it is, as plain data."""
        origin = self.document["origin"]
        return {
            "table": str(origin["table"]),
            "rows": int(origin["rows"]),
            "label": str(origin["label"]),
            "classes": self.class_names,
            "columns": {column.name: column.kind for column in self.columns},
            "error": self.error,
            "is_from_format_1": self.document.get("lacks_error", False),
        }

    def __repr__(self) -> str:
        messages = read_messages("model.txt", {"model": self.facts})
        return render("terminal.txt", messages=messages, command=None)

    def _repr_html_(self) -> str:
        messages = read_messages("model.txt", {"model": self.facts})
        return render("model.html", model=self.facts, messages=messages, command=None)

    def _as_table(self, X: Any) -> Table:
        order = self.document["column_order"]
        if isinstance(X, str | os.PathLike):
            return read_table(X, order)
        if not isinstance(X := as_plain(X), pd.DataFrame):
            X = pd.DataFrame(X.toarray() if hasattr(X, "toarray") else X)
            _check_width(X.shape[1], len(order))
            X.columns = order
        if not len(X):
            raise ValueError("X has no rows.")
        return Table("X", X.rename(columns=str).reset_index(drop=True), "a DataFrame")

    def _as_matrix(self, X: Any) -> Any:
        order = self.document["column_order"]
        if isinstance(X := as_plain(X), pd.DataFrame):
            X = X.rename(columns=str)[order].to_numpy(float, na_value=np.nan)
        _check_width(np.shape(X)[-1], len(order))
        return X

    def _check(self) -> None:
        """Find now what would otherwise fail, or mislead, halfway through a user's file."""
        names = {column.name for column in self.columns}
        if self.document["embeddings"] is not None:
            names |= {name + EMBEDDED for name in names}
        needed = {column.name for column in self._scorer.columns}
        learnt, classes = (set(self.document[key]) for key in ("learnt_classes", "classes"))
        if not (needed <= names and learnt <= classes):
            raise Damaged("its lists of columns or of classes disagree")
        if self.profiles:
            for column, profile in zip(self.columns, self.profiles, strict=True):
                profile.check(column)
        self._scorer.check()
        repr(self)


def load_model(path: str | os.PathLike, *, embeddings: str = "") -> SavedModel:
    """Open a saved model. No code in the file is run.

    Parameters
    ----------
    path
        The results folder of a ``LabelReport``, or a file from ``NoisyLabelClassifier.save``.
    embeddings
        The embeddings model again, if the model was trained with one. For safety, the name in the
        file is never loaded unless you pass it here.

    Returns
    -------
    SavedModel
        It has ``predict``, ``predict_proba`` and ``classes_``.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from lpc_helpers import NoisyLabelClassifier, load_model
    >>> X, y = [[row] for row in range(100)], ["low"] * 50 + ["high"] * 50
    >>> with TemporaryDirectory() as folder:
    ...     fitted = NoisyLabelClassifier(random_state=0).fit(X, y)
    ...     fitted.save(f"{folder}/model.lpc")
    ...     model = load_model(f"{folder}/model.lpc")
    >>> model.predict([[15], [85]]).tolist()
    ['low', 'high']
    """
    file, name = _find_file(path)
    with file.open("rb") as stream:
        document = unpack(stream, name)
    with refusing_damage(name):
        model = SavedModel(document, embeddings)
        model._check()
    _check_embeddings(document["embeddings"], embeddings, name)
    return model


def _find_file(given: str | os.PathLike) -> tuple[Path, str]:
    """The model's file, and its name for messages."""
    path = Path(os.path.expanduser(given))
    # A name need not be valid text, and this one goes into the report.
    name = os.fsencode(path.name or path.resolve().name).decode(errors="replace")
    if path.is_dir():
        if not (path := path / MODEL_NAME).is_file():
            raise ValueError(
                f"The folder {name} holds no {MODEL_NAME}. Give the results folder of a your_data "
                "run. If this is one, run your_data again, on a table with columns to learn from."
            )
        name = f"{name}/{MODEL_NAME}"
    if not path.is_file():
        raise ValueError(f"model: there is no file {str(given)!r}.")
    return path, name


def _check_embeddings(saved: dict[str, Any] | None, given: str, file_name: str) -> None:
    if saved is None:
        if given:
            raise ValueError(f"{file_name} uses no embeddings. Leave embeddings out.")
        return
    name, probe = saved["name"], saved["probe"]
    if not given:
        raise ValueError(
            f"{file_name} needs the embeddings model {name!r}, which is not inside it. If you "
            "trust that model, set embeddings to its name, and it will be downloaded if need "
            "be; or to a folder that holds it."
        )
    found = embedding_probe(given)
    if found.shape != probe.shape or np.linalg.norm(found - probe) > SAME_VECTOR:
        raise ValueError(
            f"{given!r} gives other vectors than the {name!r} that {file_name} was trained "
            "with. Set embeddings to that very model, or run your_data again with this one."
        )


def _check_width(given: int, fitted: int) -> None:
    if given != fitted:
        raise ValueError(f"X has {given:,} columns, and the model was fitted to {fitted:,}.")
