"""to_check.html: the sheet as one page, which shows a row at a time and needs no network."""

import base64
import hashlib
import json
import os
import re
import urllib.parse
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

from ..checks.codes import CODE, ROW, VERDICT
from ..checks.keys import digest
from ..checks.teams import CHECKER
from ..noise.labels import CANNOT_TELL
from .listings import as_typed
from .pages import render

NOTE = "check note"
# Two slashes would lead to another machine.
IMAGE_PATH = re.compile(
    r"(?i)(?![/\\]{2}|\w{2,}:)[^\0\n]{1,1000}\.(jpe?g|png|gif|bmp|webp|avif|svg)"
)


def page_bytes(
    sheet: pd.DataFrame, images_at: Path, folder: Path, answering: dict[str, Any], **words: Any
) -> bytes:
    """The page for ``folder``. Paths in the cells start at ``images_at``.

    ``answering`` has the ``choices``, the ``scale``, and the name of the ``file`` to save.
    """
    cells = as_typed(sheet if NOTE in sheet else sheet.assign(**{NOTE: ""})).reset_index(drop=True)
    shown = [name for name in cells if name not in (ROW, VERDICT, CODE, NOTE, CHECKER)]
    to_do = cells.index[cells[VERDICT] == ""]
    contents: dict[str, Any] = answering | {
        "columns": list(cells),
        "rows": cells.to_numpy().tolist(),
        "shown": cells.columns.get_indexer([*shown, ROW]).tolist(),
        "toDo": to_do.tolist(),
        "cannotTell": CANNOT_TELL,
    }
    # The browser keeps the verdicts under this name, so no other sheet may have it.
    contents["id"] = digest(json.dumps([contents, words["question"], words["guidelines"]]))[:20]
    contents["images"] = {}
    for text in filter(IMAGE_PATH.fullmatch, set(cells.loc[to_do, shown].to_numpy().flat)):
        contents["images"][text] = _address(images_at / text.replace("\\", "/"), folder)
    script = (files(__package__) / "templates" / "to_check.js").read_text("utf-8")
    words["script_digest"] = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = render("to_check.html", sheet=contents, script=script, folder=folder, **words)
    return page.encode(errors="replace")


def _address(image: Path, folder: Path) -> str:
    """Relative, so that the page and the images may move together."""
    image, folder = Path(os.path.realpath(image)), folder.resolve()
    if image.anchor != folder.anchor:
        return image.as_uri()
    return urllib.parse.quote(os.fsencode(Path(os.path.relpath(image, folder)).as_posix()))
