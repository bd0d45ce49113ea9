"""Where the chapters' notebooks are, in a checkout or a wheel, and how they mark their values."""

import re
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
GLUE_PREFIX = "application/papermill.record/"
LEDGER_PREFIX = "ledger: "


def chapter_paths() -> dict[str, Path]:
    """Each notebook by its name without the number, in the order of the numbers."""
    shipped = PACKAGE / "notebooks"
    folder = shipped if shipped.is_dir() else PACKAGE.parent / "notebooks"
    return {chapter_name(path): path for path in sorted(folder.glob("[0-9][0-9]_*.ipynb"))}


def chapter_name(path: str | Path) -> str:
    """A notebook's name without its folder, its number and its extension."""
    return re.sub(r"^\d+_(?=.)", "", Path(path).name.removesuffix(".ipynb"))
