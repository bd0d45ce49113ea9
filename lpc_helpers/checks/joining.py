"""Join the lines that several files, or several checkers, have about one row."""

import pandas as pd

from ..tables.writing import without_apostrophe
from .returned import Returned
from .teams import CHECKER, EARLIER_VERDICTS
from .words import CANNOT_TELL


def with_notes(returned: Returned, lines: pd.DataFrame) -> pd.DataFrame:
    """The lines with their ``checker``, if named, and whether each ``is_ruling`` on a dispute."""
    notes = returned.notes.reindex(lines.index, columns=[CHECKER, EARLIER_VERDICTS], fill_value="")
    return lines.assign(checker=notes[CHECKER], is_ruling=notes[EARLIER_VERDICTS] != "")


def one_line_a_row(lines: pd.DataFrame, order: pd.Index) -> pd.DataFrame:
    """The ``sheet`` of ``Verdicts``. A row that got two different classes has no verdict."""
    is_answer = lines["verdict"].notna()
    is_drawn = lines["round"] > 0
    place = pd.Series(order.get_indexer(lines["found"]), lines.index)
    last_of_file = place.where(is_answer & is_drawn, -1).groupby(lines["file"]).transform("max")
    lines = lines.assign(is_answered=is_answer & is_drawn, is_below=place > last_of_file)
    best_first = lines.sort_values(["is_answered", "round"], ascending=False, kind="stable")
    sheet = best_first.drop_duplicates("found").set_index("found").rename_axis(None)
    sheet["is_below"] = (lines["is_below"] | ~is_drawn).groupby(lines["found"]).all()
    sheet["sheet"] = lines.groupby("found")["sheet"].max()

    # A later round's verdict settles a dispute of an earlier one.
    given = lines[is_answer & (lines["verdict"] != CANNOT_TELL)]
    given = given[given["is_ruling"] == given.groupby("found")["is_ruling"].transform("max")]
    # A verdict that a later sheet merely repeats is no second opinion.
    age = lines.groupby("file")["round"].transform("max")[given.index]
    same = [given["found"], given["round"], given["verdict"]]
    given = given[age == age.groupby(same).transform("min")]
    given = given[(given["checker"] == "") | ~given.duplicated(["found", "verdict", "checker"])]
    latest = given.groupby("found")["round"].transform("max")
    said = given[(given["round"] == latest) | (given["round"] == 0)].groupby("found")["verdict"]
    sheet["verdict"] = said.first().combine_first(lines.groupby("found")["verdict"].first())
    sheet["is_repeated"] = said.size().reindex(sheet.index) > 1
    sheet["is_disputed"] = said.nunique().reindex(sheet.index) > 1
    sheet["verdict"] = sheet["verdict"].astype(object).mask(sheet["is_disputed"])
    return sheet


def notes_by_row(returned: Returned, lines: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    """The checkers' own columns by row, and the verdicts on which they disagreed."""
    notes = returned.notes.reindex(lines.index).replace("", None).map(without_apostrophe)
    if CHECKER in notes:
        notes[CHECKER] = notes[CHECKER].where(lines["verdict"].notna())
    notes = notes.groupby(lines["found"]).first()
    disputed = lines[lines["found"].isin(sheet.index[sheet["is_disputed"]])]
    if len(disputed):
        said = disputed.dropna(subset="verdict").groupby("found")["verdict"].unique()
        notes[EARLIER_VERDICTS] = said.map(" or ".join)
    return notes
