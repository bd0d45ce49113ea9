"""Open a file of any supported kind."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from .delimited import read_delimited
from .limits import MAX_BYTES
from .records import JSON_START, read_json
from .table import Table
from .text import read_text
from .typed import read_frame, read_parquet
from .workbook import read_workbook

UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "is an old or password-protected Excel file. Save it as xlsx or CSV",
    b"\x1f\x8b": "is compressed. Unpack it first",
    b"%PDF": "is a PDF. Export the table as xlsx or CSV",
}


def read_table(
    data: Any, wanted: Sequence[str] = (), *, encoding: str = "", code_page: str = ""
) -> Table:
    """Read a DataFrame, or a file of delimited text, JSON, xlsx or parquet.

    The ``wanted`` column names help to find the header. Text is read in ``encoding``. Without one
    it is read as Unicode if it can be, and else in ``code_page``, by default Windows-1252.
    """
    if isinstance(data, pd.DataFrame):
        return read_frame(data, wanted)
    path = Path(os.path.expanduser(data))
    # A name need not be valid text, and this one goes into the report.
    name = os.fsencode(path.name).decode(errors="replace")
    if not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise ValueError(f"{path.parent / name} {problem}. Give a CSV, JSON, xlsx or parquet file.")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(
            f"{name} is larger than {MAX_BYTES // 10**6} MB. Use a random sample of its rows."
        )
    return replace(_read_file(name, path, wanted, encoding, code_page), folder=path.parent)


def _read_file(
    name: str, path: Path, wanted: Sequence[str], encoding: str, code_page: str
) -> Table:
    # The first bytes tell the kind of file. Extensions are often wrong.
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(name, path, wanted)
    if start.startswith(b"PAR1\x15"):
        return read_parquet(name, path)
    if name.startswith("~$") and name.endswith(".xlsx"):
        raise ValueError(f"{name} is Excel's lock file. Give the workbook, {name[2:]}.")
    for mark, problem in UNREADABLE.items():
        if start.startswith(mark):
            raise ValueError(f"{name} {problem}.")
    text, used, cautions = read_text(name, path, encoding, code_page)
    if JSON_START.match(text):
        return replace(read_json(name, text, wanted), cautions=cautions)
    return replace(read_delimited(name, text, used, wanted), cautions=cautions)
