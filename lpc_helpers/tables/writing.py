"""Results as CSV that a spreadsheet opens safely."""

import re
from typing import Any

import pandas as pd

SIGNED_NUMBER = re.compile(r"[-+][.,]?\d[\d.,]*([eE][-+]?\d+)?%?")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """The table without its index. No cell or column name can run as a formula."""
    words = table.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"])
    safe = table.copy(deep=False)
    for name, column in words.items():
        safe[name] = column.map(_as_text)
    # With both characters in the terminator, a cell that holds either is quoted.
    text = safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\r\n")
    # Without the mark, Excel takes UTF-8 for the local code page.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def without_apostrophe(cell: Any) -> Any:
    """A cell of one of our CSV files as it was before ``csv_bytes`` made it safe."""
    if isinstance(cell, str) and cell.startswith("'") and _as_text(cell[1:]) == cell:
        return cell[1:]
    return cell


def _as_text(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula and not SIGNED_NUMBER.fullmatch(cell) else cell
