"""Write out what a fitted model needs in order to predict, in the terms of ``scoring``.

Only this module knows the estimator's attributes. When they change, it changes, and files do not.
"""

from pathlib import Path
from typing import Any

import numpy as np

from ...features.columns import CATEGORY, LEFT_OUT, NUMBER, TEXT, VECTOR, Column
from ...features.encoder import TableEncoder
from ...features.text import EMBEDDED
from ..blend.forest import Forest
from ..blend.ridge import Ridge
from ..blend.wide import WideRidge
from .scoring import embedding_probe


def describe_model(model: Any) -> dict[str, Any]:
    """The contents of model.json for a fitted ``NoisyLabelClassifier``."""
    encoder = model.encoder_
    if not isinstance(encoder, TableEncoder):
        raise ValueError(
            "Only the built-in models can be saved, and this one has an estimator of your own or "
            "comes from a pickle of the first release. Fit a new NoisyLabelClassifier to save."
        )
    names = list(getattr(model, "feature_names_in_", map(str, range(model.n_features_in_))))
    typed = encoder.columns_ or [Column(name, NUMBER) for name in names]
    columns = [column for column in typed if column.kind != LEFT_OUT]
    embeddings = describe_embeddings(encoder.embeddings)
    vectors = [
        Column(column.name + EMBEDDED, VECTOR, len(embeddings["probe"]))
        for column in columns
        if embeddings and column.kind == TEXT
    ]
    if encoder.is_wide_:
        columns, encoding = [], {"inputs": [], "matrix_scales": encoder.coders_[0].scale_}
    else:
        encoding = _encoding(encoder, columns + vectors)
    return {
        "origin": {"table": "", "rows": len(model.posterior_), "label": ""},
        "error": None,
        "id": "",
        "decimal": ".",
        "column_order": [column.name for column in typed],
        "columns": [describe_column(column) for column in columns],
        "profiles": [],
        "embeddings": embeddings,
        "classes": model.classes_.tolist(),
        "learnt_classes": model.classes_.tolist(),
        "encoding": encoding,
        "learners": [_learner(learner) for learner in model.learners_],
        "weights": np.asarray(model.blend_.weights),
        "offsets": np.asarray(model.blend_.offsets),
    }


def describe_column(column: Column) -> dict[str, Any]:
    return {
        "name": column.name,
        "kind": column.kind,
        "values": int(column.values),
        "unit": column.unit,
        "style": column.style,
    }


def describe_embeddings(name: str | None) -> dict[str, Any] | None:
    if not name:
        return None
    # A folder's whole path means nothing on another machine, and tells of this one.
    shown = Path(name).resolve().name if Path(name).is_dir() else name
    return {"name": shown, "probe": embedding_probe(name)}


def _encoding(encoder: TableEncoder, columns: list[Column]) -> dict[str, Any]:
    dense = encoder.dense_
    # The encoder numbers its inputs with one for each entry of a vector, and none for text.
    owners = [
        place
        for place, column in enumerate(columns)
        for _ in range({VECTOR: column.values, TEXT: 0}.get(column.kind, 1))
    ]
    values = {owners[index]: known.tolist() for index, known in dense.categories_.items()}
    inputs = []
    for place, column in enumerate(columns):
        entry, coder = {"column": describe_column(column)}, encoder.coders_.get(place)
        inputs.append(entry | _vocabularies(column, coder, values.get(place)))
    return {
        "inputs": inputs,
        "medians": np.array(list(dense.medians_.values()), float),
        "kept": np.asarray(dense.scaler_.kept_, np.int32),
        "means": dense.scaler_.mean_,
        "scales": dense.scaler_.scale_,
        "flagged": np.flatnonzero(np.isin(list(dense.medians_), dense.flagged_)).astype(np.int32),
        "indicators": np.array(dense.distinct_, np.int32),
    }


def _vocabularies(column: Column, coder: Any, common: list[str] | None) -> dict[str, Any]:
    if column.kind == CATEGORY:
        return {"common": common, "every": coder.categories_[0].tolist() if coder else []}
    if column.kind != TEXT:
        return {}
    parts = (part for _, part in coder.vectoriser_.transformer_list)
    return {
        name: {"terms": list(part.vocabulary_), "idf": part.weights_.idf_}
        for name, part in zip(("words", "characters"), parts, strict=True)
    }


def _learner(learner: Any) -> dict[str, Any]:
    if isinstance(learner, Forest):
        return _forest([each.tree_ for each in learner.trees], learner.values)
    if not isinstance(learner, Ridge | WideRidge):
        raise TypeError(f"A {type(learner).__name__} cannot be saved.")
    shared = {"level": learner.level, "coefficients": learner.coefficients}
    if isinstance(learner, WideRidge):
        return {"kind": "wide", **shared}
    if learner.kernel is None:
        return {"kind": "linear", "centre": learner.centre, **shared}
    kernel = {"gamma": learner.kernel.gamma, "landmarks": learner.landmarks}
    return {"kind": learner.kernel.function, "centre": learner.centre, **kernel, **shared}


def _forest(trees: list[Any], values: list[np.ndarray]) -> dict[str, Any]:
    """All nodes in one list. A child is given by its distance from its parent, which packs well."""

    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(tree, field) for tree in trees])

    sizes = [tree.node_count for tree in trees]
    places = np.concatenate([np.arange(size) for size in sizes])
    children = np.array([joined("children_left"), joined("children_right")])
    is_leaf = children[0] < 0
    # Trees compare float32 values, so rounding a threshold down to float32 changes no answer.
    exact = joined("threshold")
    near = exact.astype(np.float32)
    return {
        "kind": "forest",
        "roots": np.cumsum([0, *sizes[:-1]], dtype=np.int32),
        "steps": np.where(is_leaf, 0, children - places).astype(np.int32),
        "features": np.where(is_leaf, 0, joined("feature")).astype(np.int32),
        "thresholds": np.where(near > exact, np.nextafter(near, np.float32(-np.inf)), near),
        "leaves": np.concatenate(values)[is_leaf],
    }
