"""The bundled examples, which a tool runs when it is given no table."""

from functools import cache
from typing import Any

import pandas as pd
from sklearn.datasets import load_digits
from sklearn.metrics import pairwise_distances_argmin

from ..data import load_nwtco
from ..tables import Table
from ..tables.table import FIRST_ROW

# The labeller has seen one image of each digit.
SEEN_IMAGES = 10
FIRST_IMAGES = 1_500


def digits() -> tuple[Table, pd.Series]:
    """Images of handwritten digits with model-labelled classes, and the true ones."""
    cells, truth = _labelled_images()
    return Table("digits.csv", cells.head(FIRST_IMAGES), "the bundled example"), truth


def new_digits() -> Table:
    """The images that ``digits`` leaves out, without their labels."""
    cells = _labelled_images()[0].iloc[FIRST_IMAGES:].drop(columns="digit")
    return Table("more_digits.csv", _numbered(cells), "the bundled example")


def tumours() -> tuple[Table, pd.Series]:
    """Tumours as a hospital and a rule of ours class them, and as a central laboratory did."""
    X, hospital, truth = load_nwtco()
    is_grave = (X["relapse"] == 1) & (X["stage"] > 2)
    rule = is_grave.map({True: "unfavourable", False: "favourable"})
    cells = X.assign(hospital=hospital, rule=rule).rename_axis("patient").reset_index()
    return Table("nwtco.csv", _numbered(cells), "the bundled example"), _numbered(truth)


@cache
def _labelled_images() -> tuple[pd.DataFrame, pd.Series]:
    """Each image gets the class of the nearest among the first few."""
    pixels, truth = load_digits(return_X_y=True)
    nearest = pairwise_distances_argmin(pixels, pixels[:SEEN_IMAGES])
    cells = pd.DataFrame({"image": range(len(truth)), "pixels": list(pixels)})
    return _numbered(cells.assign(digit=truth[nearest])), _numbered(pd.Series(truth).astype(str))


def _numbered(rows: Any) -> Any:
    return rows.set_axis(range(FIRST_ROW, FIRST_ROW + len(rows)))
