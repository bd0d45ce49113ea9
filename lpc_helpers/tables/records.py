"""JSON and JSONL: a row for each record, with dotted names for nested keys."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from ..features.spelling import quote, quote_all, whole_characters
from .label_studio import annotation_rows, is_export
from .layout import count_names, unique_names
from .limits import MAX_JSON_CHARACTERS, MAX_NESTING, check_size
from .table import Table
from .typed import tidy

# JSON under a comment or a Markdown fence is still JSON, and is refused as such.
JSON_START = re.compile(r'(\s*(```|//|#).*\n)*\s*(\{\s*"|\[\s*[\[\]{])')
_VALUE_START = re.compile(r"[^\s,]")


def read_json(name: str, text: str, wanted: Sequence[str]) -> Table:
    if len(text) > MAX_JSON_CHARACTERS:
        raise ValueError(
            f"{name} has more than {MAX_JSON_CHARACTERS // 10**6} million characters, which is the "
            "limit for JSON. Use a random sample of its rows, or save it as parquet."
        )
    records, notes = _records(name, list(_values(name, text)), wanted)
    form = "JSON"
    if is_export(records):
        form = "a Label Studio export, with a row for each annotation"
        if any(task.get("predictions") for task in records):
            notes.append("The tasks' predictions were not read.")
        records = annotation_rows(name, records)
    rows: list[dict[str, Any]] = []
    keys: dict[str, None] = {}
    for record in records:
        rows.append(_unique(name, list(_flat(name, record))))
        keys |= dict.fromkeys(rows[-1])
        check_size(name, len(records), len(keys))
    cells = pd.DataFrame(rows, columns=list(keys), dtype=object)
    # A null that stands for a whole object is a gap in each of that object's columns.
    parents = {key.rpartition(".")[0] for key in keys} & keys.keys()
    cells = cells.drop(columns=[key for key in parents if cells[key].isna().all()])
    cells = cells.set_axis(unique_names(list(cells)), axis=1)
    # With gaps, whole numbers would become floats, which cannot hold a long id.
    cells = cells.apply(
        lambda c: c if infer_dtype(c) == "integer" and c.hasnans else c.infer_objects()
    )
    return Table(name, tidy(name, cells), form, notes=tuple(notes))


def _values(name: str, text: str) -> Iterator[Any]:
    """The one value of a JSON file, or that of each line of a JSONL file."""
    decoder, end, count = (
        json.JSONDecoder(object_pairs_hook=lambda pairs: _unique(name, pairs)),
        0,
        0,
    )
    while start := _VALUE_START.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except RecursionError:
            raise _too_deep(name) from None
        except json.JSONDecodeError as error:
            raise ValueError(
                f"Line {error.lineno} of {name} is not valid JSON at character {error.colno}: "
                f"{error.msg.removesuffix(' at')}. Correct it, or export the file again."
            ) from None
        check_size(name, count := count + 1, 1)
        yield value


def _records(name: str, values: list[Any], wanted: Sequence[str]) -> tuple[list[dict], list[str]]:
    """The records, which may stand in a list, or in a list inside an object; and a note on that."""
    notes = []
    if (
        len(values) == 1
        and isinstance(whole := values[0], dict)
        and not count_names([*whole], wanted)
    ):
        lists = [
            k for k, v in whole.items() if isinstance(v, list) and v and isinstance(v[0], dict)
        ]
        if len(lists) > 1:
            raise ValueError(f"{name} holds several lists: {quote_all(lists)}. Save one by itself.")
        if lists and not is_export(values):
            values, notes = whole[lists[0]], [f"The rows are the list {quote(lists[0])}."]
    elif len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    is_by_column = (
        len(values) == 1
        and isinstance(values[0], dict)
        and all(isinstance(v, dict | list) for v in values[0].values())
    )
    if is_by_column or not all(isinstance(value, dict) for value in values):
        raise ValueError(
            f'{name} must hold an object for each row, as in {{"text": "Hello", "label": "spam"}}, '
            'in a list or one on each line. In pandas, save it with orient="records".'
        )
    return values, notes


def _flat(name: str, value: Any, key: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """A list of one is its entry, and one of numbers a vector. Any other list becomes text."""
    if depth > MAX_NESTING:
        raise _too_deep(name)
    if isinstance(value, dict):
        for own, inner in value.items():
            yield from _flat(name, inner, f"{key}.{own}" if depth else own, depth + 1)
    elif isinstance(value, list) and len(value) <= 1:
        yield from _flat(name, value[0] if value else None, key, depth + 1)
    elif isinstance(value, list) and not all(type(each) in (int, float) for each in value):
        for each in value:  # only to find any that is too deep
            list(_flat(name, each, key, depth + 1))
        yield key, whole_characters(json.dumps(value, ensure_ascii=False))
    else:
        yield key, whole_characters(value) if isinstance(value, str) else value


def _unique(name: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        keys = pd.Index([key for key, _ in pairs])
        raise ValueError(f"A record of {name} has {quote(keys[keys.duplicated()][0])} twice.")
    return found


def _too_deep(name: str) -> ValueError:
    return ValueError(f"{name} is nested more than {MAX_NESTING} levels deep. Flatten it first.")
