"""A table's recorded labels, who gave them, and any noise that the user stated."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...features.spelling import GAP_WORDS, as_text, quote, quote_all
from ...noise import symmetric_transition
from ...noise.sources import UNNAMED_SOURCE
from ...tables import Table, class_key, class_names, read_classes, read_matrices
from ...tables.limits import MAX_CLASSES
from ..classes import check_classes
from ..columns import with_role
from ..parameters import is_given
from .own_model import read_chances

MAX_MATRIX_ENTRIES = 200_000


@dataclass(frozen=True)
class Labels:
    """The labels as they were recorded.

    Attributes
    ----------
    answers : DataFrame
        Each ``label`` and its ``source``, by row number; None where there is no label. With
        several columns of labels, each row appears once for each.
    classes : list of str
    has_sources : bool
        Whether the table says who gave each label.
    stated : dict
        The user's noise matrix for each source, if any.
    notes : list of str
        What was merged or dropped.
    chances : DataFrame or None
        The probabilities of the user's own model, with the classes as columns.
    """

    answers: pd.DataFrame
    classes: list[str]
    has_sources: bool
    stated: dict[str, pd.DataFrame]
    notes: list[str]
    chances: pd.DataFrame | None


def read_labels(table: Table, roles: dict[str, str], given: dict[str, Any]) -> Labels:
    """``given`` holds the checked parameters of a ``LabelReport``."""
    flip_rate, transition = given["flip_rate"], given["transition"]
    raters, source_columns = with_role(roles, "label"), with_role(roles, "source")
    recorded = pd.concat(as_text(table.cells[name]) for name in raters).rename(", ".join(raters))
    sources = as_text(table.cells[source_columns[0]]) if source_columns else None
    if len(raters) > 1:
        if sources is not None:
            raise ValueError("Each of several label columns is a source. Leave source out.")
        names_of_raters = pd.Series(raters, name=recorded.name)
        sources = names_of_raters.repeat(len(table.cells)).set_axis(recorded.index)
    names, notes = class_names(recorded.tolist(), given["no_label"])
    _check_classes(names, recorded)

    files: dict[str | None, pd.DataFrame] = {}
    if is_given(transition):
        files = read_matrices(transition, names, *source_columns, encoding=given["encoding"])
        names, dropped = _names_under(files, names)
        notes += dropped
        if None not in files and sources is None:
            raise ValueError(
                "transition has a matrix for each source. Set source to the column that says who "
                "labelled each row."
            )
    answers = pd.DataFrame({"label": read_classes(recorded, names)})
    classes = sorted(next(iter(files.values())).columns if files else names.values())
    chances = None
    if columns := with_role(roles, "probabilities"):
        chances = read_chances(table, columns, classes, given["decimal"])
        if files and sorted(chances) != classes:
            raise ValueError("transition and probabilities must name the same true classes.")
        classes = sorted(chances)
    answers["source"], merged = _sources(sources, answers["label"], len(classes))
    if flip_rate is not None:
        matrix = symmetric_transition(flip_rate, len(classes))
        files = {None: pd.DataFrame(matrix, classes, classes)}
    said = answers.dropna(subset="label").groupby("source")["label"].unique()
    stated = {s: _matrix_for(s, labels, files, classes) for s, labels in said.items() if files}
    return Labels(answers, classes, sources is not None, stated, [*notes, *merged], chances)


def majority(labels: pd.Series, keys: Any) -> pd.Series:
    """The commonest label of each key that has one. A tie goes to the first in the alphabet."""
    given = pd.DataFrame({"key": pd.Index(keys), "label": labels.to_numpy()}).dropna()
    counts = given.groupby(["key", "label"]).size().sort_values(ascending=False, kind="stable")
    first = counts.index.to_frame(index=False).drop_duplicates("key")
    return pd.Series(first["label"].to_numpy(object), first["key"].to_numpy(), object).sort_index()


def _check_classes(names: dict[str, str], cells: pd.Series) -> None:
    title = f"The label column {quote(cells.name)}"
    if len(names) < 2:
        held = f"only one class, {quote_all(names.values())}" if names else "no label"
        raise ValueError(f"{title} holds {held}. It needs rows of at least two classes.")
    check_classes(names, len(cells), title)


def _names_under(
    files: dict[str | None, pd.DataFrame], names: dict[str, str]
) -> tuple[dict[str, str], list[str]]:
    """The labels that the matrices name. "NA" and the like are gaps unless they are among them."""
    known = {class_key(label): label for matrix in files.values() for label in matrix.index}
    if len(known) > MAX_CLASSES:
        raise ValueError(f"transition has over {MAX_CLASSES} labels, the limit. Merge rare ones.")
    gaps = [key for key in names if key in GAP_WORDS and key not in known]
    notes = [
        f"The label {quote(names[key])} is not in the noise matrix, and was taken as no label."
        for key in gaps
    ]
    return known | {key: name for key, name in names.items() if key not in gaps}, notes


def _sources(
    cells: pd.Series | None, labels: pd.Series, n_classes: int
) -> tuple[pd.Series, list[str]]:
    if cells is None:
        return pd.Series(UNNAMED_SOURCE, index=labels.index, dtype=object), []
    names, notes = class_names(cells[labels.notna()].tolist())
    if len(names) > (limit := max(MAX_MATRIX_ENTRIES // n_classes**2, 1)):
        raise ValueError(
            f"The source column {quote(cells.name)} has {len(names):,} sources, and the limit "
            f"with {n_classes} classes is {limit}. Merge the small ones, or leave source out."
        )
    sources = read_classes(cells, names)
    if (lacking := sources.isna() & labels.notna()).any():
        raise ValueError(
            f"Row {lacking.idxmax()} has a label but no source in column {quote(cells.name)}. "
            "Give every labelled row a source."
        )
    return sources, notes


def _matrix_for(
    source: str, labels: list[str], files: dict[str | None, pd.DataFrame], classes: list[str]
) -> pd.DataFrame:
    matrix = files.get(None, files.get(class_key(source)))
    if matrix is None:
        raise ValueError(
            f"transition has no matrix for source {quote(source)}, only for {quote_all(files)}. "
            "Add one for each source."
        )
    title = "transition" if None in files else f"The matrix of source {quote(source)}"
    if unknown := sorted(set(labels) - set(matrix.index)):
        raise ValueError(
            f"{title} has no row for the label {quote_all(unknown)}, only for "
            f"{quote_all(matrix.index)}. Give it a row for every label in the table."
        )
    if list(matrix.columns) != classes:
        raise ValueError(
            f"{title} has the true classes {quote_all(matrix.columns)}, but another has "
            f"{quote_all(classes)}. Give all sources the same ones."
        )
    if impossible := [label for label in labels if matrix.loc[label].max() == 0]:
        raise ValueError(
            f"{title} says that {quote(impossible[0])} is never recorded, but the table holds it. "
            "Correct that row of the matrix."
        )
    return matrix
