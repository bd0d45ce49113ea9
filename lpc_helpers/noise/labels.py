"""Read labels as users hold them."""

from typing import Any

import numpy as np
import pandas as pd

MISSING = -1
# The verdict on a row that the checker cannot judge.
CANNOT_TELL = "can't tell"
# These texts can be nothing but a gap.
GAP_MARKS = {"", "?", "#n/a", "#value!", "#div/0!", "#ref!", "#name?", "#num!", "#null!"}


def encode_labels(y: Any, name: str = "y") -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct labels, and each row's position among them or ``MISSING``."""
    values = as_column(y, name)
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:
        raise ValueError(f"{name} must hold one label per row, such as a number or text.") from None
    if (is_gap := np.array([_is_gap(label) for label in distinct], bool)).any():
        kept = np.where(is_gap, MISSING, np.cumsum(~is_gap) - 1)
        codes, distinct = np.append(kept, MISSING)[codes], distinct[~is_gap]
    labels = plain_labels(distinct, name)
    if labels.dtype.kind == "f":
        if np.isinf(labels).any():
            raise ValueError(f"{name} contains infinity, which is not a label.")
        if (labels != labels.round()).any():
            raise ValueError(
                f"Unknown label type: {name} looks continuous, as it holds "
                f"{labels[labels != labels.round()][0]:g}. Labels are whole numbers or text."
            )
    order = np.argsort(labels)
    # The appended entry is the one that code -1 picks.
    return labels[order], np.append(np.argsort(order), MISSING)[codes]


def _is_gap(label: Any) -> bool:
    return isinstance(label, str) and label.strip().lower() in GAP_MARKS


def as_column(values: Any, name: str) -> Any:
    """One value per row, without numpy's habit of turning NaN among strings into ``"nan"``."""
    if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return values
    column = np.array(values, dtype=object) if isinstance(values, list | tuple) else values
    column = np.asarray(column)
    if column.ndim == 2 and column.shape[1] == 1:
        return column[:, 0]
    if column.ndim != 1:
        raise ValueError(f"{name} should be a 1d array, one value per row; got {column.shape}.")
    return column


def plain_labels(labels: Any, name: str) -> np.ndarray:
    """Distinct labels as a numpy array of their natural type."""
    array = np.asarray(labels)
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported in {name}.")
    if array.dtype != object:
        return array
    is_text = [isinstance(label, str) for label in array]
    if any(is_text) and not all(is_text):
        raise ValueError(f"{name} mixes text with other labels: {brief(array)}. Use one kind.")
    return pd.Series(array, dtype=object).infer_objects().to_numpy()


def positions(labels: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Where each label stands in ``among``, or ``MISSING``. 1, 1.0 and True are one label."""
    position = {label: index for index, label in enumerate(among.tolist())}
    return np.array([position.get(label, MISSING) for label in labels.tolist()], dtype=int)


def class_columns(y: Any, classes: np.ndarray) -> np.ndarray:
    """Each row's position in ``classes``; ``MISSING`` if its label is absent or no class."""
    labels, codes = encode_labels(y)
    return np.append(positions(labels, classes), MISSING)[codes]


def brief(values: Any, limit: int = 8) -> str:
    """A list short enough for an error message."""
    items = np.asarray(values, dtype=object).tolist()
    shown = ", ".join(repr(item) for item in items[:limit])
    return f"[{shown}{', ...' if len(items) > limit else ''}]"
