"""Take in verdicts that name their rows."""

import numpy as np
import pandas as pd

from ...features.spelling import with_new_classes
from ...noise.labels import MISSING, brief, encode_labels, positions
from .scale import Scale


def find_rows(index: pd.Index, names: pd.Index) -> np.ndarray:
    rows = index.get_indexer(names)
    if (rows == MISSING).any():
        raise ValueError(
            f"Unknown rows: {brief(names[rows == MISSING])} are not in the table's index, "
            f"which starts {brief(index[:3])}. Nothing was changed."
        )
    return rows


def add_verdicts(
    truth: pd.Series,
    index: pd.Index,
    classes: np.ndarray,
    known: np.ndarray,
    *,
    correct: bool,
    scale: Scale | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The classes with any new ones, each row's class number, and the rows that were left blank.

    ``known`` holds the numbers so far, and is negative where there is no verdict. With a ``scale``,
    they are scores from 0 to 1.
    """
    rows = find_rows(index, truth.index)
    if scale is None:
        named, codes = encode_labels(truth, "truth")
        classes = with_new_classes(classes, named, "truth with guesses")
        verdicts = np.append(positions(named, classes), MISSING)[codes]
    else:
        verdicts = scale.shrink(truth, "truth")
    is_given, updated = verdicts != MISSING, known.copy()
    blank, rows, verdicts = rows[~is_given], rows[is_given], verdicts[is_given]
    updated[rows] = verdicts
    for others in [updated[rows]] if correct else [updated[rows], known[rows]]:
        if len(clashes := np.flatnonzero((others >= 0) & (others != verdicts))):
            first = clashes[0]
            both = np.array([others[first], verdicts[first]])
            raise ValueError(
                f"Row {index[rows[[first]]].tolist()[0]!r} has verdicts that conflict: "
                f"{brief(classes[both] if scale is None else scale.stretch(both))}. Nothing was "
                "changed. To replace an earlier verdict, record one with correct=True."
            )
    return classes, updated, blank
