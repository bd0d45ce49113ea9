"""Find the header among a file's rows, and the rows of data under it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import pandas as pd

from ..features.numbers import take_apart
from ..features.spelling import as_text, fold, name_key, quote_all
from .limits import SPARE_ROWS, check_size

# A file's rows by their number in a spreadsheet. An empty cell is "".
Rows = dict[int, list[Any]]
# The header is looked for among this many rows that are not blank.
TOP_ROWS = 50
TOTAL = re.compile(r"(grand )?totals?:?|sum:?")
RULE = re.compile(r"[-=_*]{3,}")


def filled_rows(
    name: str, rows: Iterable[list[Any]], *, limited: bool = True
) -> Iterator[tuple[int, list[Any]]]:
    """Number the rows and pass over blank ones, stopping as soon as there are too many."""
    count = width = 0
    for number, row in enumerate(rows, start=1):
        if filled := _filled_width(row):
            count, width = count + 1, max(width, filled)
            if limited:
                check_size(name, count - SPARE_ROWS, width)
            yield number, row


def count_names(row: list[Any], wanted: Iterable[str]) -> int:
    """How many of the wanted column names the row holds."""
    return len({name_key(str(cell)) for cell in row} & {*map(name_key, wanted)})


def arrange(
    name: str,
    rows: Rows,
    wanted: Sequence[str],
    *,
    check_lengths: bool = False,
    merged: Sequence[tuple[int, int, int, int]] = (),
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The cells under their column names, indexed by row number, and notes on what was skipped.

    ``merged`` gives the left, top, right and bottom of each merged range, counting from 1.
    """
    if not rows:
        raise ValueError(f"{name} is empty. Give a table with a header row.")
    start = _header_row({n: _texts(rows[n]) for n in islice(rows, TOP_ROWS)}, wanted)
    header = _texts(rows[start])
    body = {number: row for number, row in rows.items() if number > start}
    skipped = _not_data(rows[start], body)
    for number in skipped:
        del body[number]
    if not body:
        raise ValueError(f"{name} has no rows under its header, {quote_all(header)}. Add the data.")
    unfilled = _check_lengths(name, header, body, wanted) if check_lengths else []

    width = max(map(_filled_width, [header, *body.values()]))
    check_size(name, len(body), width)
    lines = [row if len(row) == width else _padded(row, width) for row in body.values()]
    header = _padded(header, width)
    cells = pd.DataFrame(lines, index=list(body), columns=unique_names(header), dtype=object)
    used = [bool(title) or (cells.iloc[:, place] != "").any() for place, title in enumerate(header)]

    notes = [] if start == next(iter(rows)) else [f"Row {start} was taken as the header."]
    if unfilled:
        notes.append(f"Every row ends before {quote_all(unfilled)}, which was read as empty.")
    for reason, count in Counter(skipped.values()).items():
        first = next(number for number in skipped if skipped[number] == reason)
        others = f", as were {count - 1:,} more like it" if count > 1 else ""
        notes.append(f"Row {first} is {reason} and was skipped{others}.")
    spans = [each for each in merged if each[1] in body and each[0] <= width]
    for left, top, right, bottom in spans:
        cells.loc[top:bottom, cells.columns[left - 1 : right]] = cells.loc[top].iloc[left - 1]
    if spans:
        notes.append(f"Merged cells, first in row {spans[0][1]}, fill every cell that they span.")
    return cells.loc[:, used], tuple(notes)


def _texts(row: list[Any]) -> list[str]:
    return as_text(pd.Series(row, dtype=object)).tolist()


def _filled_width(row: list[Any]) -> int:
    """The length of a row without its trailing empty cells."""
    return next((len(row) - back for back, c in enumerate(reversed(row)) if str(c).strip()), 0)


def _header_row(top: dict[int, list[str]], wanted: Sequence[str]) -> int:
    """The first row that is about as wide as the table and names the most wanted columns."""
    # The first column often has no name.
    filled = {number: 1 + sum(map(bool, row[1:])) for number, row in top.items()}
    usual = sorted(filled.values())[len(filled) // 2]
    widest = next(number for number in top if filled[number] >= usual)
    # Further down, a row with numbers is data, even if one of its cells spells a wanted name.
    wide = [
        number
        for number, row in top.items()
        if filled[number] > usual / 2 and (number <= widest or not any(map(take_apart, row)))
    ]
    # "Target: status" in a title block names a column too, but is narrower than the header.
    best = max(wide, key=lambda n: (count_names(top[n], wanted), min(filled[n], usual)))
    if count_names(top[best], wanted):
        return best
    return next(number for number in wide if filled[number] >= usual - 1)


def _not_data(header: list[Any], body: Rows) -> dict[int, str]:
    """Rows that a person would read past, with what each one is."""
    found = {}
    for number, row in body.items():
        if row == header:
            found[number] = "a repeat of the header"
        elif str(row[0]).startswith(("#", "```")) and len(row) == 1 < len(header):
            found[number] = "a comment"
        elif RULE.fullmatch(str(row[0])) and all(RULE.fullmatch(c) for c in _texts(row) if c):
            found[number] = "a dividing line"
    numbers = [number for number in body if number not in found]
    if len(numbers) > 2 and _is_total(
        _texts(body[numbers[-1]]), map(body.__getitem__, numbers[:-1])
    ):
        found[numbers[-1]] = "a total"
    if len(numbers) > 2 and _is_units(*(_texts(body[n]) for n in numbers[:TOP_ROWS])):
        found[numbers[0]] = "a row of units"
    return found


def _is_total(last: list[str], before: Iterable[list[Any]]) -> bool:
    """A total starts with the word, which is no value of its column, and holds no other words."""
    first, *rest = filter(None, last)
    if not TOTAL.fullmatch(fold(first)) or any(re.search(r"[^\W\d_]{2}", cell) for cell in rest):
        return False
    place = last.index(first)
    return all(fold(str(cell)) != fold(first) for row in before for cell in row[place : place + 1])


def _is_units(first: list[str], *following: list[str]) -> bool:
    """Units are bracketed, or are words that stand only above columns of numbers."""
    filled = {place: cell for place, cell in enumerate(first) if cell}
    if any(re.match(r"[-+(]?[\d.,]", cell) for cell in filled.values()):
        return False

    def above(place: int, pattern: str) -> bool:
        return all(re.fullmatch(pattern, "".join(row[place : place + 1])) for row in following)

    return all(
        above(place, r"[^(\[].*|" if re.fullmatch(r"[(\[].*[)\]]", cell) else r"[-+\d.,e ]*")
        for place, cell in filled.items()
    )


def _check_lengths(name: str, header: list[str], body: Rows, wanted: Sequence[str]) -> list[str]:
    """Refuse ragged rows. Return any last columns that every row leaves off, as some programs do.

    A trailing separator is harmless only if the header has it too, or most rows do.
    """
    (usual, count), named = (
        Counter(map(len, body.values())).most_common(1)[0],
        _filled_width(header),
    )
    if (
        count == len(body) > 1
        and named / 2 < usual < named
        and not count_names(header[usual:], wanted)
    ):
        return header[usual:named]
    for number, row in body.items():
        if len(row) != len(header) and not (
            len(row) == usual and named <= len(row) and _filled_width(row) <= len(header)
        ):
            remedy = (
                "Put quotation marks around any cell that holds the separator."
                if len(row) > len(header)
                else "Complete the row or delete it."
            )
            raise ValueError(
                f"Row {number} of {name} has {len(row)} cell{'s' * (len(row) != 1)}, but the "
                f"header has {len(header)}. {remedy}"
            )
    return []


def _padded(row: list[Any], width: int) -> list[Any]:
    return row[:width] + [""] * (width - len(row))


def unique_names(header: list[str]) -> list[str]:
    """Tidy names, with its place added to any that is empty or repeats."""
    names: list[str] = []
    for place, title in enumerate(header, start=1):
        name = " ".join(title.split()) or f"column {place}"
        while name in names:
            name += f" (column {place})"
        names.append(name)
    return names
