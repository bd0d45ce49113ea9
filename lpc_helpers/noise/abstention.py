"""The label -1, which is a class here, but which other libraries write for "no label"."""

import numpy as np
from scipy.stats import rankdata

from .labels import MISSING

ABSTENTION = (
    'The label -1 behaves like "no label", and not like a class. Replace it by NaN, or in a '
    "report set no_label to -1. If it is a class after all, give it another name."
)
# An abstention is foreseen at most this share as well as the other labels, and so many standard
# errors worse.
MOST_SKILL, LEAST_ERRORS = 0.25, 3
LEAST_LABELS = 30


def place_of_minus_one(classes: np.ndarray) -> int:
    """Its position, if the classes are -1, 0, 1 and so on. Otherwise ``MISSING``."""
    names = [str(label).removesuffix(".0") for label in classes.tolist()]
    is_counted = len(names) > 2 and set(names) == set(map(str, range(-1, len(names) - 1)))
    return names.index("-1") if is_counted else MISSING


def check_no_abstention(place: int, said: np.ndarray, foreseen: np.ndarray) -> None:
    """Refuse the label at ``place`` if the others can be foreseen, and it cannot.

    ``foreseen`` has a row of chances for each label that was ``said``, made without that label.
    """
    counts = np.bincount(said, minlength=foreseen.shape[1])
    if not LEAST_LABELS <= counts[place] < len(said):
        return
    own_rank = rankdata(foreseen, axis=0)[np.arange(len(said)), said] - (len(said) + 1) / 2
    # For each label, the area under its ROC curve, less the half that chance gives.
    skill = np.bincount(said, own_rank, len(counts)) / (counts * (len(said) - counts)).clip(min=1)
    others = np.average(np.delete(skill, place), weights=np.delete(counts, place))
    error = np.sqrt((1 / counts[place] + 1 / (len(said) - counts[place])) / 12)
    if skill[place] < MOST_SKILL * others and max(skill[place], 0) < others - LEAST_ERRORS * error:
        raise ValueError(ABSTENTION)
