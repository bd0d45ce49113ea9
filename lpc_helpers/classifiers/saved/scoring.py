"""The arithmetic of a saved model, which book/saved_models.md states in words.

It shares no code with the learners, so that they can be rewritten and old files still predict as
they did. Add a kind of learner if need be, with a new format version, but change none.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize

from ...features.columns import CATEGORY, DATE, TEXT, VECTOR, Column
from ...features.dates import as_seconds
from ...features.reading import Reading, read_columns
from ...features.text import count_runs, count_words, with_embeddings
from .archive import Damaged

Part = dict[str, Any]
SOFT_CAP = 4.0
COUNTERS = {"words": count_words, "characters": count_runs}
PROBE = "The same sentence gives the same vector."
BLOCK_ROWS = 10_000


class Scorer:
    """From typed columns to the probabilities of the classes that the model learnt."""

    def __init__(self, document: Part) -> None:
        self.document, self.encoding = document, document["encoding"]
        self.inputs = self.encoding["inputs"]
        self.columns = [Column(**each["column"]) for each in self.inputs]
        self.vocabularies = {
            (column.name, kind): {term: place for place, term in enumerate(each[kind]["terms"])}
            for column, each in zip(self.columns, self.inputs, strict=True)
            for kind in COUNTERS
            if column.kind == TEXT
        }

    def probabilities(self, X: pd.DataFrame) -> np.ndarray:
        """For a table that has the model's columns, each read as its type."""
        values = read_columns(X[[column.name for column in self.columns]], self.columns).values
        starts = range(0, len(values), BLOCK_ROWS)
        blocks = (self._encode(values.iloc[at : at + BLOCK_ROWS]) for at in starts)
        return np.vstack([self._combine(*block) for block in blocks])

    @property
    def takes_matrix(self) -> bool:
        """Whether the model learnt from a wide matrix, whose columns have no types."""
        return "matrix_scales" in self.encoding

    def matrix_probabilities(self, X: Any) -> np.ndarray:
        wide = sparse.csr_matrix(X, dtype=np.float32, copy=True)
        wide.data = np.nan_to_num(wide.data) / self.encoding["matrix_scales"][wide.indices]
        return self._combine(np.zeros((wide.shape[0], 0)), wide)

    def check(self) -> None:
        """Refuse trees that lead nowhere, and score a blank row to try every other shape."""
        if self.takes_matrix:
            if any(learner["kind"] != "wide" for learner in self.document["learners"]):
                raise Damaged("a learner has no columns")
            found = self.matrix_probabilities(np.zeros((1, len(self.encoding["matrix_scales"]))))
        else:
            blank = pd.DataFrame({column.name: [None] for column in self.columns}, [0])
            dense, wide = self._encode(read_columns(blank, self.columns).values)
            for learner in self.document["learners"]:
                if learner["kind"] == "forest":
                    _check_forest(learner, dense.shape[1])
            found = self._combine(dense, wide)
        if found.shape[1] != len(self.document["learnt_classes"]) or np.isnan(found).any():
            raise Damaged("it gives no probability for each class")

    def _combine(self, dense: np.ndarray, wide: Any) -> np.ndarray:
        scores = [
            LEARNERS[each["kind"]](each, wide if each["kind"] == "wide" else dense)
            for each in self.document["learners"]
        ]
        logits = np.tensordot(self.document["weights"], scores, axes=1) + self.document["offsets"]
        return softmax(logits, axis=1)

    def _encode(self, values: pd.DataFrame) -> tuple[np.ndarray, Any]:
        """The dense block and the sparse one."""
        numbers, flags, wide = [np.empty((len(values), 0))], [], []
        for column, each in zip(self.columns, self.inputs, strict=True):
            cells = values[column.name]
            if column.kind == TEXT:
                for kind, count in COUNTERS.items():
                    counts = count(cells, self.vocabularies[column.name, kind])
                    wide.append(_tf_idf(counts, each[kind]["idf"]))
            elif column.kind == CATEGORY:
                flags.append(_one_hot(cells, each["common"]).toarray())
                wide += [_one_hot(cells, each["every"])] if each["every"] else []
            else:
                numbers.append(_numbers(cells, column))
        dense = _standardise(np.column_stack(numbers), flags, self.encoding)
        if wide:
            return dense, sparse.hstack(wide, format="csr")
        return dense if dense.shape[1] else np.zeros((len(values), 1)), None


def embedding_probe(model: str) -> np.ndarray:
    """One sentence's vector, by which the embeddings model is known again under any name."""
    reading = Reading(pd.DataFrame({"probe": [PROBE]}), [Column("probe", TEXT)])
    return with_embeddings(reading, model).values.iloc[0, 1]


def _tf_idf(counts: sparse.csr_matrix, idf: np.ndarray) -> sparse.csr_matrix:
    counts.data = (1 + np.log(counts.data)) * idf[counts.indices].astype(np.float32)
    return normalize(counts, copy=False)


def _one_hot(cells: pd.Series, known: list[str]) -> sparse.csr_matrix:
    codes = pd.Index(known, dtype=object).get_indexer(cells.to_numpy(object))
    rows = np.flatnonzero(codes >= 0)
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_matrix((ones, (rows, codes[rows])), (len(cells), len(known)))


def _numbers(cells: pd.Series, column: Column) -> np.ndarray:
    if column.kind == VECTOR:
        return np.array([np.full(column.values, np.nan) if v is None else v for v in cells])
    return as_seconds(cells) if column.kind == DATE else cells.to_numpy(float)


def _standardise(numbers: np.ndarray, flags: list[np.ndarray], encoding: Part) -> np.ndarray:
    gaps = np.isnan(numbers)
    filled = np.where(gaps, encoding["medians"], numbers)[:, encoding["kept"]]
    capped = SOFT_CAP * np.arcsinh((filled - encoding["means"]) / encoding["scales"] / SOFT_CAP)
    indicators = np.hstack([gaps[:, encoding["flagged"]], *flags])
    return np.hstack([capped, indicators[:, encoding["indicators"]]])


def _linear(learner: Part, X: np.ndarray) -> np.ndarray:
    return learner["level"] + (X - learner["centre"]) @ learner["coefficients"]


def _rbf(learner: Part, X: np.ndarray) -> np.ndarray:
    return _linear(learner, rbf_kernel(X, learner["landmarks"], gamma=learner["gamma"]))


def _wide(learner: Part, X: sparse.csr_matrix) -> np.ndarray:
    return X @ learner["coefficients"] + learner["level"]


def _forest(forest: Part, X: np.ndarray) -> np.ndarray:
    """The mean of the trees' leaves. A row goes right where its value is above the threshold."""
    steps, features, thresholds = forest["steps"], forest["features"], forest["thresholds"]
    is_split, X = steps[0] > 0, X.astype(np.float32)
    leaf_of, total = np.cumsum(~is_split) - 1, np.zeros((len(X), forest["leaves"].shape[1]))
    for root in forest["roots"]:
        node, rows = np.full(len(X), root, np.intp), np.arange(len(X))
        while len(rows := rows[is_split[node[rows]]]):
            at = node[rows]
            node[rows] = at + steps[(X[rows, features[at]] > thresholds[at]).view(np.int8), at]
        total += forest["leaves"][leaf_of[node]]
    return total / len(forest["roots"])


def _check_forest(forest: Part, width: int) -> None:
    """Every step must go forward and stay inside, so that each walk ends at a leaf."""
    steps, features = forest["steps"], forest["features"]
    size, is_split = len(features), steps[0] > 0
    if not (
        steps.shape == (2, size) == (2, len(forest["thresholds"]))
        and (steps[:, is_split] > 0).all()
        and (steps + np.arange(size) < size).all()
        and 0 <= features.min() <= features.max() < width
        and 0 <= forest["roots"].min() <= forest["roots"].max() < size
        and len(forest["leaves"]) == (~is_split).sum()
    ):
        raise Damaged("a tree points outside itself")


LEARNERS: dict[str, Callable[[Part, Any], np.ndarray]] = {
    "linear": _linear,
    "rbf": _rbf,
    "wide": _wide,
    "forest": _forest,
}
