"""What the two tools that hand out a sheet share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..checks import SHEET_NAME, Draw, next_sheet, sheet_bytes
from ..checks.words import CANNOT_TELL, read_words
from ..features.spelling import as_text, map_distinct, quote
from ..tables import Table, class_key, csv_bytes
from .listings import row_names
from .pages import render
from .repeating import Expression
from .tool import Tool

SET_ASIDE = "set_aside.csv"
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
        if len(self.to_check):
            words = render("sheet.txt", cannot_tell=CANNOT_TELL, given=self.parameters)
            question, *instructions = words.splitlines()
            is_scored = bool(self.parameters.get("scale"))
            yield (
                SHEET_NAME,
                sheet_bytes(self.to_check, self._choices, question, instructions, is_scored),
            )
        if len(set_aside := self._draw.verdicts.set_aside):
            yield SET_ASIDE, csv_bytes(set_aside)

    def _next_parameters(self) -> dict[str, Any] | None:
        if self.parameters["budget"] == 0:
            return {"budget": None}
        if self._draw.to_do.empty:
            return None
        if self._folder is None:
            return {"checked": Expression("report.to_check"), "budget": None}
        return {"checked": str(self._folder / SHEET_NAME), "budget": None}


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
