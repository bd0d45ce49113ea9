"""Transition matrices from files: observed labels down the side, true labels across the top."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from ..features.numbers import take_apart
from ..features.spelling import as_text, quote, quote_all
from ..noise.transition import check_transition
from .classes import class_key
from .files import read_table
from .table import Table

SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".parquet"}


def read_matrices(
    path: Any, names: dict[str, str], source_column: str = "", *, encoding: str = ""
) -> dict[str | None, pd.DataFrame]:
    """Matrices by the ``class_key`` of their source, or one under None for every row.

    ``path`` is a DataFrame, a file, a file with a source column, or a folder with a file for each
    source. Labels take their spelling from ``names``, as ``class_names`` gives them.
    """
    names = dict(names)
    if isinstance(path, pd.DataFrame):
        path = path.reset_index()
    elif (path := Path(os.path.expanduser(path))).is_dir():
        files = [f for f in sorted(path.iterdir()) if f.suffix.lower() in SUFFIXES]
        tables = {
            f.stem: read_table(f, encoding=encoding)
            for f in files
            if not f.name.startswith((".", "~$"))
        }
        if not tables:
            raise ValueError(f"The folder {path} holds no matrix. Add one <source>.csv a source.")
        return {class_key(s): _matrix(t.cells, t.name, names) for s, t in tables.items()}
    table = read_table(path, encoding=encoding)
    column = _source_column(table, source_column, names)
    if column is None:
        return {None: _matrix(table.cells, table.name, names)}
    groups = table.cells.drop(columns=column).groupby(as_text(table.cells[column]).map(class_key))
    return {
        str(source): _matrix(cells, f"source {quote(source)} in {table.name}", names)
        for source, cells in groups
    }


def _source_column(table: Table, called: str, names: dict[str, str]) -> str | None:
    for name in (called, "source"):
        if name and table.has(name) and class_key(name) not in names:
            return table.find(name, "the source")
    return None


def _matrix(cells: pd.DataFrame, title: str, names: dict[str, str]) -> pd.DataFrame:
    """A label that is new to ``names`` is added, so that all sources spell it alike."""
    observed, true = (
        [names.setdefault(class_key(label), label) for label in axis]
        for axis in (as_text(cells.iloc[:, 0]), cells.columns[1:])
    )
    if len(true) < 2 or not set(true) <= set(observed):
        raise ValueError(
            f"The matrix of {title} needs the true labels across the top, and each of them down "
            f"the first column too. It has {quote_all(true) or 'none'} across and "
            f"{quote_all(observed)} down. For two classes, its first row is like: observed,no,yes"
        )
    entries = [
        [_probability(text, f"row {number} of {title}") for text in row]
        for number, *row in cells.iloc[:, 1:].itertuples()
    ]
    matrix = pd.DataFrame(entries, index=observed, columns=true)
    checked = check_transition(matrix, f"the matrix of {title}")
    return pd.DataFrame(checked, observed, true).sort_index().sort_index(axis=1)


def _probability(text: Any, place: str) -> float:
    if isinstance(text, float):
        return text
    number = take_apart(str(text))
    if number is None or number.unit not in ("", "%") or number.digits.count(".") > 1:
        raise ValueError(f"{quote(text)} in {place} is not a probability. Write one such as 0.15.")
    # No probability has thousands, so a comma can only be the decimal mark.
    return number.value("," if number.digits.count(",") == 1 else ".")
