"""A file's bytes as text."""

import re
from pathlib import Path

from bs4.dammit import EncodingDetector

from ..features.spelling import quote

REMEDY = 'Save it as "CSV UTF-8", or set encoding to a name such as cp1250 or utf-16-le.'


def read_text(
    name: str, path: Path, encoding: str = "", code_page: str = ""
) -> tuple[str, str, tuple[str, ...]]:
    """The text, its encoding, and any caution about that. What the cells say is never a clue."""
    content = path.read_bytes()
    used = encoding or EncodingDetector.strip_byte_order_mark(content[:8])[1]
    if not used:
        is_utf8 = content.decode(errors="replace").encode() == content
        used = "utf-8" if is_utf8 else code_page or "windows-1252"
    try:
        text = content.decode(used)
    except LookupError:
        raise ValueError(f"No encoding is called {quote(used)}. {REMEDY}") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"Line {line} of {name} is not in the encoding {used}. Retype that line, or set "
            "encoding to the one in which the file was saved. Or the file is not text at all."
        ) from None
    used = encoding or used.upper()
    if len(re.findall(r"[\x01-\x08\x0e-\x19]", text[:2000])) > 1 + len(text[:2000]) / 50:
        raise ValueError(f"{name} is not text in {used}, nor an xlsx or parquet file. {REMEDY}")
    cautions = () if encoding else _encoding_cautions(name, text, used)
    return text.replace("\0", "").lstrip("\ufeff").rstrip("\x1a"), used, cautions


def _encoding_cautions(name: str, text: str, used: str) -> tuple[str, ...]:
    """Bytes that are not Unicode fit many encodings, and only the reader can tell which."""
    if used.startswith("UTF") and "\0" not in text[:100] and "\ufffd" not in text:
        return ()
    odd = re.search(r"[^\x00-\x7f]", text)
    around = text[max(odd.start() - 15, 0) : odd.end() + 20] if odd else text[:60]
    return (
        f"{name} is not plain UTF-8, and was read as {used}. That gives text such as "
        f"{quote(around.replace(chr(0), ''))}. If any letters look wrong, the encoding is another, "
        f"or the file mixes two. {REMEDY}",
    )
