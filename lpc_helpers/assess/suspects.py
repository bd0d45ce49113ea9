"""Which labels to re-check."""

from typing import Any

import numpy as np
import pandas as pd

from ..classifiers.blend.verdicts import index_of
from ..classifiers.noisy import NoisyLabelClassifier, chance_of_other
from ..features.frames import as_plain
from ..noise.labels import as_column, class_columns
from ..noise.probabilities import Probabilities, read_probabilities


def rank_suspects(
    X: Any,
    y: Any,
    transition: Any = "estimate",
    *,
    sources: Any = None,
    random_state: Any = None,
    items: Any = None,
    embeddings: str | None = None,
    verified: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    estimator: Any = None,
    probabilities: Any = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """The probability that each label is wrong, given the features, the labels and any verdicts.

    A row is scored by models that never saw its example, as in the confident learning of Northcutt
    et al. (2021). Only the few weights that combine the models, and any estimated matrix, are
    fitted on all rows. The other arguments are those of ``NoisyLabelClassifier`` and its ``fit``.

    Parameters
    ----------
    probabilities : DataFrame with the classes as columns, or array with them sorted, optional
        From a model that was trained elsewhere, and has seen neither the row that it scores nor
        any verdict. They replace our models of the labels. X then serves only to learn from
        ``verified`` rows and to find copies, and may be None. There may be columns for classes that
        no label has. Without verdicts, sources or stated noise, the labels are ranked by their own
        probability.

    Returns
    -------
    DataFrame
        On the index of ``y`` (or of ``X``), likeliest errors first: the ``label``, the
        ``suggested`` class, and ``p_wrong``, whose sum estimates the number of wrong labels. With
        estimated noise and no verified rows, that is a lower estimate, and often far too low.
        Where a label is missing or names no single class, ``p_wrong`` is NaN. With ``verified``,
        a column of that name marks the checked rows, whose ``p_wrong`` is 0 or 1.

    Examples
    --------
    Numbers from 50 up are "high", but those that end in 5 have the wrong label. They come first.

    >>> import numpy as np
    >>> from lpc_helpers import rank_suspects
    >>> X = np.arange(100)[:, None]
    >>> is_wrong = X[:, 0] % 10 == 5
    >>> y = np.where((X[:, 0] >= 50) ^ is_wrong, "high", "low")
    >>> suspects = rank_suspects(X, y, random_state=0)
    >>> sorted(suspects.index[:10].tolist())
    [5, 15, 25, 35, 45, 55, 65, 75, 85, 95]
    >>> suspects.loc[15, ["label", "suggested"]].tolist()
    ['high', 'low']
    """
    index, n_rows = index_of(y, X), len(as_column(y, "y"))
    if X is None and probabilities is None:
        raise ValueError("Pass the features as X, or a model's probabilities as probabilities=.")
    chances = None if probabilities is None else _aligned(probabilities, index, n_rows)
    model = NoisyLabelClassifier(
        transition,
        estimator=estimator,
        random_state=random_state,
        embeddings=embeddings,
        n_jobs=n_jobs,
    )
    with model._working(verbose):
        model._fit(X, y, sources, items, verified, groups, sample_weight, chances)
    table = _unsorted(model, y, index)
    if verified is not None:
        table["verified"] = model.is_verified_
    return table.sort_values("p_wrong", ascending=False, kind="stable")


def suspects_of(model: NoisyLabelClassifier, y: Any, index: Any = None) -> pd.DataFrame:
    """The table of ``rank_suspects`` for a model that is already fitted to ``y``."""
    return _unsorted(model, y, index).sort_values("p_wrong", ascending=False, kind="stable")


def _unsorted(model: NoisyLabelClassifier, y: Any, index: Any) -> pd.DataFrame:
    columns = {
        "label": pd.Series(as_column(y, "y")).infer_objects().array,
        "suggested": model.classes_[model.posterior_.argmax(axis=1)],
        "p_wrong": chance_of_other(model.posterior_, class_columns(y, model.classes_)),
    }
    return pd.DataFrame(columns, index=index)


def _aligned(given: Any, index: pd.Index | None, n_rows: int) -> Probabilities:
    """The probabilities in the order of the rows of y."""
    given = as_plain(given)
    if np.shape(given)[:-1] != (n_rows,):
        raise ValueError(
            f"probabilities has shape {np.shape(given)}, but needs a row for each of the {n_rows} "
            "labels, and a column for each class."
        )
    if isinstance(given, pd.DataFrame) and index is not None and not given.index.equals(index):
        if not (given.index.is_unique and index.is_unique and given.index.isin(index).all()):
            raise ValueError(
                "probabilities is not on the index of y. Give it that index, or pass an array "
                "whose rows are in the order of y."
            )
        given = given.loc[index]
    return read_probabilities(given, "probabilities")
