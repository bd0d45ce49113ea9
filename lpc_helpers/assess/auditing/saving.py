"""An audit as one parquet file: a line for each row, and the rest as JSON in its metadata."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from ...migrations import ADDED_TO_AUDIT
from ...noise.labels import plain_labels
from .draw import Draw
from .guesses import Guesses
from .scale import Scale

FORMAT_VERSION = 2
DRAW_COLUMNS = ("order", "weights", "truth", "unit", "item")
DRAW_COUNTS = ("budget", "handed_out", "returned")


def write_state(
    path: str | os.PathLike, guesses: Guesses, draw: Draw, labels: np.ndarray, settings: dict
) -> None:
    columns = {name: own for name in DRAW_COLUMNS if (own := getattr(draw, name)) is not None}
    columns |= {f"kind {j}": kind for j, kind in enumerate(guesses.kinds)}
    for j, (choice, chances) in enumerate(zip(guesses.choices, guesses.chances, strict=True)):
        columns[f"choice {j}"] = choice
        if chances is not None:
            columns |= {f"chance {j} {k}": column for k, column in enumerate(chances.T)}
    table = pd.DataFrame(columns, guesses.index)
    table.attrs = {
        "names": [*map(plain, guesses.names)],
        "labels": [*map(plain, labels)],
        "groups": [*map(plain, guesses.groups)],
        "scale": guesses.scale,
        "n_guessed_classes": len(guesses.classes),
        **{name: getattr(draw, name) for name in DRAW_COUNTS},
        "settings": {name: plain(value) for name, value in settings.items()},
    }
    write_parquet(path, table, "Audit", FORMAT_VERSION)


def read_state(path: str | os.PathLike) -> tuple[Guesses, Draw, np.ndarray, dict]:
    table = read_parquet(path, "Audit", FORMAT_VERSION)
    stored = ADDED_TO_AUDIT | table.attrs
    labels = plain_labels(np.array(stored["labels"], object), "labels")
    chances = [table.filter(like=f"chance {j} ") for j in range(len(stored["names"]))]
    guesses = Guesses(
        table.index,
        stored["names"],
        labels[: stored["n_guessed_classes"]],
        table.filter(like="choice ").to_numpy().T,
        [None if each.empty else each.to_numpy() for each in chances],
        table.filter(like="kind ").to_numpy(np.int16).T,
        stored["groups"],
        stored["scale"] and Scale(*stored["scale"]),
    )
    columns = {name: table[name].to_numpy() for name in DRAW_COLUMNS if name in table}
    draw = Draw(**columns, **{name: stored[name] for name in DRAW_COUNTS})
    return guesses, draw, labels, stored["settings"]


def write_parquet(path: str | os.PathLike, table: pd.DataFrame, owner: str, version: int) -> None:
    """``owner`` names the class that saves it."""
    table.attrs[f"{owner.lower()}_format_version"] = version
    # A failed write must not spoil the verdicts that were saved before.
    with TemporaryDirectory(dir=Path(path).parent) as scratch:
        table.to_parquet(Path(scratch, owner))
        Path(scratch, owner).replace(path)


def read_parquet(path: str | os.PathLike, owner: str, latest: int) -> pd.DataFrame:
    try:
        table = pd.read_parquet(path)
        version = table.attrs[f"{owner.lower()}_format_version"]
    except (KeyError, ValueError):
        raise ValueError(f"{path} is damaged, or was not written by {owner}.save.") from None
    if version not in range(1, latest + 1):
        raise ValueError(f"{path} has format {version}. Upgrade lpc-helpers to open it.")
    return table


def plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float | None):
        raise ValueError(
            f"Only names and classes that are text or numbers can be saved: {value!r}."
        )
    return value
