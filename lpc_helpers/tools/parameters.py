"""Every parameter of the tools: what it means, and how its value is checked.

A name means the same in every tool. A value may come as typed on a command line, or as any of
the types that papermill guesses.
"""

import csv
import math
import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from ..assess.auditing.scale import read_scale
from ..checks.draw import MAX_SHEET_ROWS
from ..checks.teams import MAX_CHECKERS
from ..features.frames import as_plain
from .gate import split_requirement


def read_text(name: str, value: Any) -> str:
    if not pd.api.types.is_scalar(value) and not isinstance(value, os.PathLike | None):
        raise ValueError(f"{name} takes one name, not a {type(value).__name__}.")
    return "" if value is None else str(value).strip()


def read_names(name: str, value: Any) -> list[str]:
    """Names from a list, or from text such as "a, b" or "['a', 'b']"."""
    if not pd.api.types.is_list_like(value):
        text = read_text(name, value)
        text = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        value = [each.strip("' ") for each in next(csv.reader([text], skipinitialspace=True))]
    return [text for each in value if (text := read_text(name, each))]


def _label(name: str, value: Any) -> str | list[str]:
    """A text stays whole, since a column's name may hold a comma."""
    return read_names(name, value) if pd.api.types.is_list_like(value) else read_text(name, value)


def _table(name: str, value: Any) -> Any:
    if isinstance(value := as_plain(value), pd.DataFrame):
        return value
    if pd.api.types.is_list_like(value):
        raise ValueError(f"{name} must be a path or a DataFrame, not a {type(value).__name__}.")
    return read_text(name, value)


def _tables(name: str, value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_table(name, each) for each in value]
    return _table(name, value)


def _model(name: str, value: Any) -> Any:
    return value if hasattr(value, "document") else read_text(name, value)


def _number(value: Any) -> float:
    """NaN, which fails every check of range, for anything that is no number."""
    try:
        return float(str(value))
    except ValueError:
        return math.nan


def _optional(read: Callable[[str, Any], Any], name: str, value: Any) -> Any:
    return None if str(value).strip().lower() in ("", "none", "null", "~") else read(name, value)


def _flip_rate(name: str, value: Any) -> float:
    if not 0 <= _number(value) < 1:
        raise ValueError(
            f"{name} must be at least 0 and below 1, such as 0.15 for 15%; not {value!r}."
        )
    return _number(value)


def _share(example: float, name: str, value: Any) -> float:
    if not 0 < _number(value) < 1:
        raise ValueError(f"{name} must lie between 0 and 1, such as {example}; not {value!r}.")
    return _number(value)


def _scale(name: str, value: Any) -> list[float]:
    ends = (
        value
        if pd.api.types.is_list_like(value)
        else re.split(r",|to|(?<=\d) ?-", str(value).strip("[]()"))
    )
    return list(read_scale(ends))


def _requirement(name: str, value: Any) -> str:
    if text := read_text(name, value):
        split_requirement(text)
    return text


def _whole(least: int, most: int, name: str, value: Any) -> int:
    if not (least <= _number(value) <= most and _number(value).is_integer()):
        raise ValueError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
    return int(_number(value))


def _jobs(name: str, value: Any) -> int:
    if not (_number(value) == -1 or (1 <= _number(value) <= 1024 and _number(value).is_integer())):
        raise ValueError(f"{name} must be -1 for every core, or from 1 to 1024; not {value!r}.")
    return int(_number(value))


def _one_of(choices: dict[str, Any], name: str, value: Any) -> Any:
    if (word := read_text(name, value).lower()) not in choices:
        named = " or ".join(f'"{choice}"' for choice in choices if choice)
        raise ValueError(f"{name} must be {named}, not {value!r}.")
    return choices[word]


class Parameter(NamedTuple):
    """``read`` takes the name and a value, and returns the checked value."""

    read: Callable[[str, Any], Any]
    help: str


PARAMETERS = {
    "data": Parameter(
        _table,
        "The table: a CSV, JSON, xlsx or parquet file, or a DataFrame. Empty runs an example.",
    ),
    "label": Parameter(_label, "The column of doubtful labels, or one for each rater: a,b,c."),
    "guesses": Parameter(read_names, "Up to 12 columns of answers to judge: a,b,c."),
    "by": Parameter(read_text, "A column of groups to compare, such as the system that replied."),
    "scale": Parameter(
        partial(_optional, _scale),
        "The lowest and highest score, as in 1,5, if guesses are scores.",
    ),
    "items": Parameter(
        read_names, "The column that names each row's prompt, or several: a,b. By default, id."
    ),
    "passing": Parameter(
        read_text,
        "The class whose share the groups are compared on. By default a word such as pass.",
    ),
    "require": Parameter(
        _requirement,
        'A requirement that sets the exit status, such as "error(judge) <= 10%" or "B - A >= -2%".',
    ),
    "model": Parameter(_model, "The results folder of a your_data run, or its model.lpc."),
    "probabilities": Parameter(
        read_names,
        "Columns of out-of-sample probabilities from a model of your own, one named after each "
        "class, as in p_cat. List them, or give the start that their names share.",
    ),
    "no_label": Parameter(read_names, "Values that mean no label or no answer, such as Skip."),
    "checked": Parameter(
        _tables,
        "The sheet with its verdicts filled in. Commas separate several files, and a folder stands "
        "for the sheets in it.",
    ),
    "checkers": Parameter(
        partial(_whole, 1, MAX_CHECKERS), "How many people share the checking. Each gets a sheet."
    ),
    "question": Parameter(read_text, "What the checker is asked about each row."),
    "guidelines": Parameter(read_text, "More for the checker to read, or a .txt file of that."),
    "budget": Parameter(
        partial(_optional, partial(_whole, 0, MAX_SHEET_ROWS)),
        "The rows to draw for checking; 0 draws none. By default the first sheet has 200, or 300 "
        "in evaluate, and each later one doubles the sample.",
    ),
    "max_wrong": Parameter(
        partial(_optional, partial(_share, 0.05)),
        "The share of wrong labels that you can accept, such as 0.05. your_data hands out sheets "
        "until mended.csv meets it. predict flags rows for review, so that the others meet it.",
    ),
    "new_classes": Parameter(read_names, "Classes that verdicts may name, though no label does."),
    "trusted": Parameter(
        read_text, "A column of verified labels, filled in for a random sample of the rows."
    ),
    "id": Parameter(read_text, "A column that names each row, or the item that a row answers."),
    "source": Parameter(read_text, "A column that says who gave each label."),
    "ignore": Parameter(read_names, "Columns that neither the model nor the checker may see."),
    "flip_rate": Parameter(
        partial(_optional, _flip_rate),
        "The chance that a label is wrong, such as 0.15, if you know it to be the same for all.",
    ),
    "transition": Parameter(
        _table, "In place of flip_rate: a noise matrix, or a folder with one for each source."
    ),
    "predict": Parameter(_table, "A second table for the model to label."),
    "aim": Parameter(
        read_text,
        "A rare class, whose likely rows are then drawn more often. In evaluate, the word "
        "disagreements draws only rows on which two guesses differ.",
    ),
    "new_rows": Parameter(
        partial(_one_of, {"true": True, "false": False}),
        "True for intervals about further rows from the same source, and not about this table.",
    ),
    "n_unsure": Parameter(partial(_whole, 1, 1_000), "How many of the least sure rows to list."),
    "encoding": Parameter(
        read_text, "The encoding of a text file that is not Unicode or Windows-1252, as in cp1250."
    ),
    "decimal": Parameter(
        partial(_one_of, {"": "", ".": ".", ",": ","}),
        'The decimal mark, "." or ",", of columns in which numbers such as 1,234 leave it open.',
    ),
    "embeddings": Parameter(
        read_text, "A sentence-transformers model for free text, by its name or its folder."
    ),
    "confidence": Parameter(partial(_share, 0.95), "The chance with which each interval holds."),
    "seed": Parameter(
        partial(_whole, 0, 2**32 - 1),
        "Fixes all that is random. Choose it before you see a result.",
    ),
    "n_jobs": Parameter(_jobs, "Threads for the model; -1 is one for each core."),
}


def is_given(value: Any) -> bool:
    """Whether a checked value is anything but empty."""
    return isinstance(value, pd.DataFrame) or value not in (None, "", [])
