"""When two spellings mean the same, and how to quote users' text in a message."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from ..noise.labels import GAP_MARKS, MISSING, plain_labels, positions

# Unlike the marks, these words for a gap can also be the name of a class.
GAP_WORDS = {"na", "n/a", "n.a.", "nan", "none", "null", "<na>", "nat", "\\n", ".", "-", "--", "—"}
GAPS = GAP_MARKS | GAP_WORDS

_PUNCTUATION = str.maketrans("−–‘’“”", "--''\"\"", "\u200b\ufeff\0")
_WHOLE_NUMBER = re.compile(r"(?:\+|(-))?(\d+)(?:[.,]00?)?")


def fold(text: str) -> str:
    """Text without differences of case, spacing or Unicode form."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)
    return " ".join(text.casefold().split())


def value_key(text: str) -> str:
    """Equal for "Yes", "yes " and "yes.", and for 1, +1 and 1.0; but not for 7 and 007."""
    folded = fold(text)
    if folded.endswith(".") and folded[-3:-1].isalpha():
        folded = folded[:-1]
    number = _WHOLE_NUMBER.fullmatch(folded)
    return (number[1] or "") + number[2] if number else folded


def name_key(text: str) -> str:
    """Equal for "Loan status" and "loan_status"."""
    return re.sub(r"[ _-]", "", fold(text)) or fold(text)


def as_text(cells: pd.Series) -> pd.Series:
    """Each cell as a person would type it, for labels, ids and categories. A gap is empty."""
    if pd.api.types.infer_dtype(cells) == "string":
        return cells.astype(object).where(cells.notna(), "")
    texts = [
        "" if is_gap else _spell(cell)
        for cell, is_gap in zip(cells.array, cells.isna().to_numpy(), strict=True)
    ]
    return pd.Series(texts, cells.index, object, cells.name)


def _spell(cell: Any) -> str:
    # A gap turns a column of integer codes into floats; 3.0 must still be the code 3.
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def is_filled(text: pd.Series) -> pd.Series:
    """Which cells hold more than a mark or a word for a gap."""
    return map_distinct(text, lambda cell: len(cell) > 20 or fold(cell) not in GAPS, bool)


def map_distinct(
    cells: pd.Series, function: Callable[[str], Any], dtype: Any = object
) -> pd.Series:
    """Apply a function once to each distinct cell."""
    codes, distinct = pd.factorize(cells.to_numpy())
    values = np.array([function(text) for text in distinct], dtype=dtype)
    return pd.Series(values[codes], index=cells.index, name=cells.name, dtype=dtype)


def whole_characters(text: str) -> str:
    """Join the two halves in which a file may escape an emoji. A lone half is replaced."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def shorten(text: str, length: int = 40) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1] + "…"


def with_new_classes(classes: np.ndarray, verdicts: np.ndarray, title: str) -> np.ndarray:
    """The classes, and after them any new ones. A known class in another spelling is refused."""
    new = verdicts[positions(verdicts, classes) == MISSING].tolist()
    spelt = {value_key(str(label)): label for label in classes.tolist()}
    for label in new:
        if (key := value_key(str(label))) in spelt:
            raise ValueError(
                f"The verdict {label!r} is not the class {spelt[key]!r}, but looks like it. "
                "Write it in the same way. Nothing was changed."
            )
    return plain_labels(np.array([*classes.tolist(), *new], object), title)


def quote(text: Any) -> str:
    return f'"{shorten(str(text))}"'


def cite(cells: pd.Series, where: Any) -> str:
    """The first of the cells that the mask picks, with its row."""
    first = int(np.argmax(where))
    return f"{quote(cells.iloc[first])} in row {cells.index[first]}"


def quote_all(texts: Iterable[Any], limit: int = 8) -> str:
    texts = list(texts)
    more = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(map(quote, texts[:limit])) + more
