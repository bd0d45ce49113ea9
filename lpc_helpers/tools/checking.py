"""What the two tools that hand out a sheet share."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..checks import SHEET_NAME, Draw, next_sheet, sheet_bytes
from ..checks.teams import share_out
from ..checks.words import CANNOT_TELL, read_words
from ..features.spelling import as_text, map_distinct, quote
from ..tables import Table, class_key, csv_bytes
from ..tables.text import read_text
from .checking_page import page_bytes
from .listings import row_names
from .pages import render
from .repeating import Expression
from .tool import Tool

SET_ASIDE = "set_aside.csv"
SHEET_FILES = (SHEET_NAME, "to_check.html", SET_ASIDE)
LISTED_ROWS = 30


@dataclass(eq=False, repr=False)
class CheckingTool(Tool):
    """A tool that draws rows for a person to verify."""

    def _hand_out(
        self,
        draw: Draw,
        table: Table,
        shown: list[str],
        classes: list[str],
        truth: pd.Series | None,
        is_finished: bool = False,
    ) -> dict[str, Any]:
        """Make the next sheet, and return what the page says of it.

        Only a bundled example knows its ``truth``, with which its sheet comes filled in.
        """
        self._draw, self._choices = draw, classes
        self._images_at, self._guidelines = (
            table.folder,
            read_guidelines(self.parameters["guidelines"]),
        )
        sheet = next_sheet(draw, shown)
        if self.parameters["budget"] == 0 or is_finished:
            sheet = sheet.head(0)
        if truth is not None:
            sheet["verdict"] = truth[sheet.index]
        self.to_check = sheet.set_axis(table.index_of(sheet.index))
        rows = draw.verdicts.rows
        ids = as_text(rows.cells[rows.id]) if rows.id else None
        return {
            "name": table.name,
            "is_example": truth is not None,
            "is_picked": draw.is_picked,
            "is_bunched": draw.is_bunched,
            "is_rewritten": draw.verdicts.is_rewritten and not draw.verdicts.new_columns,
            "is_outdated": draw.verdicts.is_outdated,
            "has_empty_sheet": bool(draw.verdicts.name) and not draw.verdicts.has_answers,
            "left_over": row_names(table, ids, draw.left_over[:LISTED_ROWS]),
            "shown_columns": shown,
        }

    def _sheet_files(self) -> Iterator[tuple[str, bytes]]:
        given, count = self.parameters, self.parameters["checkers"]
        assert self._folder is not None
        scale = given.get("scale")
        question = " ".join(given["question"].split())
        words: dict[str, Any] = {
            "question": question
            or f"What is the true {'score' if scale else 'class'} of this row?",
            "guidelines": self._guidelines,
        }
        prompt, *lines = render(
            "sheet.txt", cannot_tell=CANNOT_TELL, given=given, **words
        ).splitlines()
        saved = self._folder if count > 1 else self._folder / "verdicts.csv"
        words |= {"name": self._shown["name"], "command": self._next_command(checked=str(saved))}
        parts = {"": self.to_check}
        if count > 1:
            parts = {f"_{n}": part for n, part in enumerate(share_out(self.to_check, count), 1)}
        for ending, part in parts.items() if len(self.to_check) else ():
            answering = {"choices": self._choices, "scale": scale, "file": f"verdicts{ending}.csv"}
            yield (
                f"to_check{ending}.xlsx",
                sheet_bytes(part, self._choices, prompt, lines, bool(scale)),
            )
            page = page_bytes(part, self._images_at, self._folder, answering, **words)
            yield f"to_check{ending}.html", page
        if len(set_aside := self._draw.verdicts.set_aside):
            yield SET_ASIDE, csv_bytes(set_aside)

    def _next_parameters(self) -> dict[str, Any] | None:
        if self.parameters["budget"] == 0:
            return {"budget": None}
        if self._draw.to_do.empty:
            return None
        if self._folder is None:
            return {"checked": Expression("report.to_check"), "budget": None}
        returned = self._folder if self.parameters["checkers"] > 1 else self._folder / SHEET_NAME
        return {"checked": str(returned), "budget": None}


def read_guidelines(given: str) -> list[str]:
    """The lines of a text, or of the .txt or .md file that it names."""
    if "\n" not in given and given.lower().endswith((".txt", ".md")):
        if not (path := Path(os.path.expanduser(given))).is_file():
            raise ValueError(f"guidelines: there is no file {given!r}.")
        given = read_text(path.name, path)[0]
    return [line for line in given.splitlines() if line.strip()]


def with_new_classes(classes: list[str], new: list[str]) -> list[str]:
    """The classes that a verdict may name."""
    return sorted({class_key(name): name for name in [*new, *classes]}.values())


def read_trusted(
    table: Table, names: list[str], classes: list[str], no_label: list[str], scale: Any = None
) -> pd.Series:
    """The verified labels by row number, from the column in ``names``, if there is one."""
    if not names:
        return pd.Series(index=table.cells.index[:0], dtype=object)
    title = f"the trusted column {quote(names[0])}"
    cells = as_text(table.cells[names[0]])
    is_gap = map_distinct(cells, class_key).isin([*map(class_key, no_label)])
    verdicts = read_words(cells[~is_gap], classes, title, scale).dropna()
    verdicts = verdicts[verdicts != CANNOT_TELL]
    if verdicts.empty:
        raise ValueError(f"There is no verdict in {title}. Fill some in, or leave trusted out.")
    return verdicts
