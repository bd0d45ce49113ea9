"""What every estimator does at its door."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from ..features.frames import as_plain, check_numeric
from ..noise.labels import MISSING, as_column, encode_labels
from ..noise.parsing import Transition, by_source, parse_transition
from ..noise.probabilities import Probabilities
from ..noise.sources import NoisyLabels, align_labels


class NoisyClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that learns from noisy labels, some of which may be missing."""

    transition: Any
    transition_: Any
    classes_: np.ndarray

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of labelled rows on which ``predict`` agrees with ``y``.

        Returns
        -------
        float
            From 0 to 1. It is the true accuracy only if ``y`` holds true labels.
        """
        labels, codes = encode_labels(y)
        predicted = self.predict(X)
        labelled = codes != MISSING
        if len(codes) != len(predicted) or not labelled.any():
            raise ValueError("score needs one entry of y per row of X, and at least one label.")
        agrees = predicted[labelled] == labels[codes[labelled]]
        weights = None if sample_weight is None else np.asarray(sample_weight)[labelled]
        return float(np.average(agrees, weights=weights))

    def _check_target(self, y: Any, n_rows: int) -> Any:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        if np.ndim(y if hasattr(y, "ndim") else np.asarray(y, dtype=object)) == 2:
            y = as_column(y, "y")
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected.",
                DataConversionWarning,
                stacklevel=4,
            )
        y = as_column(y, "y")
        if len(y) != n_rows:
            raise ValueError(f"X and y have inconsistent numbers of rows: {n_rows} and {len(y)}.")
        return y

    def _parse_labels(
        self, y: Any, sources: Any, n_rows: int, given: Probabilities | None = None
    ) -> tuple[NoisyLabels, Transition]:
        """The ``given`` probabilities may add classes that no label has."""
        labels, codes = encode_labels(self._check_target(y, n_rows))
        if sources is not None and None in by_source(self.transition):
            _check_not_weights(pd.Series(as_column(sources, "sources")).infer_objects(), codes)
        parsed = parse_transition(self.transition, sources, codes != MISSING)
        aligned = align_labels(labels, codes, parsed, given and given.classes_with(labels, codes))
        if given is None or len(labels) > 1:
            aligned.check_learnable()
        return aligned, parsed

    def _read_features(self, X: Any, *, reset: bool) -> Any:
        if not reset:
            check_is_fitted(self, "classes_")
        check_numeric(X := as_plain(X), type(self).__name__)
        return validate_data(self, X, reset=reset, dtype=np.float64, accept_sparse="csr")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _check_not_weights(sources: pd.Series, codes: np.ndarray) -> None:
    """Most estimators take weights as the third argument of ``fit``. These take sources."""
    if sources.dtype.kind != "f" or sources.hasnans or len(sources) != len(codes):
        return
    message = (
        "sources holds floats that look like weights. The third argument of fit says who gave "
        "each label. Name the sources by integers or text. Only NoisyLabelClassifier takes "
        "weights, as sample_weight=."
    )
    if (sources % 1 > 0).any() or sources.groupby(codes).nunique().max() == 1:
        raise ValueError(message)
    warnings.warn(message, stacklevel=5)


def check_count(name: str, value: Any) -> None:
    if not (isinstance(value, int | np.integer) and value >= 1):
        raise ValueError(f"{name} must be a positive integer, not {value!r}.")


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {choices}, not {value!r}.")


def check_positive(name: str, value: Any) -> None:
    if not (isinstance(value, int | float | np.number) and 0 < value < np.inf):
        raise ValueError(f"{name} must be a positive number, not {value!r}.")
