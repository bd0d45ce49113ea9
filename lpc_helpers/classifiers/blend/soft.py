"""Soft labels: for each row, a share for each class."""

from typing import Any

import numpy as np
import pandas as pd

from ...features.frames import as_plain
from ...noise.parsing import ESTIMATE
from ...noise.probabilities import Probabilities, read_probabilities


def is_soft(y: Any) -> bool:
    shape = y.shape if hasattr(y, "shape") else np.asarray(y, dtype=object).shape
    return len(shape) == 2 and shape[1] > 1


def read_soft_labels(y: Any, transition: Any, sources: Any) -> tuple[Any, Probabilities]:
    """Each row's likeliest class, and the shares. A row that is all gaps has no label."""
    is_unstated = transition is None or (isinstance(transition, str) and transition == ESTIMATE)
    if sources is not None or not is_unstated:
        raise ValueError("Soft labels are taken as they are, so leave out transition and sources.")
    table = pd.DataFrame(as_plain(y))
    is_blank = table.isna().all(axis=1).to_numpy()
    filled = table.mask(np.broadcast_to(is_blank[:, None], table.shape), 1 / table.shape[1])
    shares = read_probabilities(filled, "y, which has several columns and so holds soft labels,")
    classes = np.arange(table.shape[1]) if shares.named is None else shares.named
    likeliest = classes[shares.chances.argmax(axis=1)]
    return np.where(is_blank, None, likeliest) if is_blank.any() else likeliest, shares
