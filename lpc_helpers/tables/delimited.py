"""Delimited text: its separator and its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from .layout import TOP_ROWS, arrange, count_names, filled_rows
from .limits import MAX_BYTES
from .table import Table

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
SAMPLE_CHARACTERS = 1_000_000


def read_delimited(name: str, text: str, encoding: str, wanted: Sequence[str]) -> Table:
    # The default stops at 128 KB a cell, which a column of documents can pass.
    earlier_limit = csv.field_size_limit(MAX_BYTES)
    try:
        if hint := re.match(r'"?sep=([,;\t|])"?[,;\t]*(\r\n?|\n)', text):
            separator, text = hint[1], text[hint.end() :]
        else:
            separator = max(SEPARATORS, key=lambda s: _fit(text[:SAMPLE_CHARACTERS], s, wanted))
        # A first pass keeps nothing, so that a table past the limits is refused in little memory.
        for _ in filled_rows(name, _parse(name, text, separator)):
            pass
        numbered = filled_rows(name, _parse(name, text, separator))
        rows = {number: [cell.strip() for cell in row] for number, row in numbered}
    finally:
        csv.field_size_limit(earlier_limit)
    cells, notes = arrange(name, rows, wanted, check_lengths=True)
    form = f"{encoding} text, separated by {SEPARATORS[separator]}"
    # Semicolons are the custom where 1.234 means a thousand and more.
    return Table(name, cells, form, None if separator == ";" else ".", notes)


def _fit(sample: str, separator: str, wanted: Sequence[str]) -> tuple[int, int, int]:
    """How well a separator explains the first rows. ``csv.Sniffer`` is misled by decimal commas."""
    reader = csv.reader(_lines(sample), delimiter=separator, skipinitialspace=True)
    top = list(islice(filter(any, reader), TOP_ROWS))
    if not (rows := [row for row in top if len(row) > 1]):
        # A file to label may be one column of texts, whose punctuation separates nothing.
        return int(len(wanted) == 1 and bool(top) and count_names(top[0], wanted)), 0, 0
    width, agreeing = Counter(map(len, rows)).most_common(1)[0]
    return max(count_names(row, wanted) for row in rows), agreeing, width


def _lines(text: str) -> Iterator[str]:
    """``io.StringIO`` would copy the text at four bytes a character."""
    return (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))


def _parse(name: str, text: str, separator: str) -> Iterator[list[str]]:
    # Strict, because otherwise one stray quote swallows the rows after it.
    lines = _lines(re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    last_line = 0
    try:
        for row in reader:
            last_line = reader.line_num
            yield row
    except csv.Error:
        raise ValueError(
            f"Line {last_line + 1} of {name} opens a quotation mark that does not close at the "
            "end of its cell. Close it or remove it."
        ) from None
