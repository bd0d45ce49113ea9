"""One verdict for each row, from all returned lines and any column of verified labels."""

from collections.abc import Collection

import pandas as pd

from ..features.spelling import quote
from .codes import CODE, DRAW_FIELDS, NO_TEST, ROW, TEST_FIELDS, VERDICT, Code
from .joining import notes_by_row, one_line_a_row, with_notes
from .keys import SHORT_DIGEST, Rows, digest, table_digest
from .matching import (
    edited_rows,
    keyed_as_before,
    match_by_cells,
    match_by_code,
    refuse_shuffled_columns,
    unclear_matches,
)
from .order import random_order, renumber_copies
from .returned import Returned
from .tampering import compare_labels, count_withdrawn, is_test_changed
from .words import CANNOT_TELL


class Verdicts:
    """What the checkers have said, row by row.

    Parameters
    ----------
    rows, returned
        The table as it is now, and the sheets that came back.
    trusted : Series
        Verified labels from a column of the table, by row number.
    new_draw : Code
        The ``budget`` and ``aim`` to use, with the seed as ``salt``, if no sheet has a draw.
    weights : Series or float
        Each row's weight in the draw.
    stamps : collection of str
        The digests by which a sheet of format 1 would know this very table.

    Attributes
    ----------
    classes : Series
        The true class of each row that has a verdict.
    plan : Code
        The fields that fix the draw.
    order : Index
        All labelled rows, in the order of the draw.
    sheet : DataFrame
        For each row on a returned sheet: its ``verdict``, its ``round``, ``place`` and ``labels``
        as in ``Code``, whether it ``is_answered``, ``is_repeated`` or ``is_disputed``, and whether
        it ``is_below`` the last verdict of every file that lists it.
    set_aside : DataFrame
        The lines whose row has changed or is gone, in the form of a sheet.
    edited : Index
        The changed rows, which must be asked again.
    relabelled, new_columns
        The drawn rows whose label has changed since they were asked, and new columns of labels.
    withdrawn : int
        The checked rows that were deleted, edited or unlabelled because of their verdicts.
    is_rewritten : bool
        Whether rows or labels have changed since the draw, in a table that has not grown.
    is_outdated : bool
        Whether a sample from a sheet of format 1 is no longer one, since its table has changed.
    test, is_test_changed
        The ``TEST_FIELDS`` of a cleanup's latest test, and whether its rows have changed since.
    """

    def __init__(
        self,
        rows: Rows,
        returned: Returned,
        trusted: pd.Series,
        new_draw: Code,
        weights: pd.Series | float = 1.0,
        stamps: Collection[str] = (),
    ) -> None:
        self.rows = rows = keyed_as_before(rows, returned)
        self.name, self.trusted, self.weights = returned.name, trusted, weights
        self.has_answers = bool(returned.lines["verdict"].notna().any())
        refuse_shuffled_columns(rows, returned)
        lines = self._follow_draw(returned, new_draw, stamps)
        lines = self._find_rows(returned, lines)
        self._set_aside(returned, lines)
        is_gone = ~lines["found"].isin(rows.drawable)
        if is_gone.any():  # no_label takes a row out of the draw, and leaves its cells as they were
            is_gone &= lines["found"].map(rows.hidden) != lines["hidden"]
        self.withdrawn = max(lines["withdrawn"], default=0)
        self.withdrawn += count_withdrawn(lines, is_gone, list(rows.labels))

        self.test = max(map(tuple, lines[TEST_FIELDS].to_numpy().tolist()), default=NO_TEST)
        self.is_test_changed = is_test_changed(rows, lines[lines["sheet"] == (self.test[0] or -1)])

        lines = lines.dropna(subset="found").astype({"found": int})
        is_keyed = (lines["round"] + lines["sheet"] > 0) & (lines["seen"] != "")
        self.copy = renumber_copies(rows, lines[is_keyed].groupby("found")["copy"].first())
        self._lines = with_notes(returned, lines)
        self.put_in_order(weights)
        self.notes = notes_by_row(returned, lines, self.sheet)
        self.classes = self._with_trusted()
        self.relabelled, self.new_columns = compare_labels(
            rows, self.sheet[self.sheet.index.isin(self.order)]
        )

    def put_in_order(self, weights: pd.Series | float) -> None:
        """Set ``order`` and ``sheet`` for a draw with these weights."""
        order = random_order(self.rows, self.copy, self.plan.salt, weights)
        carried = self._lines[self._lines["place"] > 0].sort_values("place")["found"]
        first = pd.Index(carried[carried.isin(order)].unique())
        self.weights, self.order = weights, first.append(order.difference(first, sort=False))
        self.sheet = one_line_a_row(self._lines, self.order)

    @property
    def untouched(self) -> pd.Series:
        """The verdicts that can judge the labels. One whose label was changed since cannot."""
        return self.classes.drop(self.relabelled, errors="ignore")

    def _follow_draw(
        self, returned: Returned, new_draw: Code, stamps: Collection[str]
    ) -> pd.DataFrame:
        """Set ``plan``, and return the lines. Those of any other draw count as not drawn."""
        lines, plan = returned.lines, returned.main_draw
        # Labels that were corrected on an earlier sheet must not make up the next sample.
        labels = table_digest(self.rows.label_digests.sum(axis=1))
        salt = digest(new_draw.salt)[:SHORT_DIGEST] + labels
        self.plan = new_draw._replace(salt=salt, size=len(self.rows.cells))
        self.is_outdated = self.is_rewritten = self._is_same_table = False
        if plan is None:
            return lines
        self.plan = plan
        self.is_rewritten = len(self.rows.cells) <= plan.size and not plan.salt.endswith(labels)
        is_drawn = (lines[DRAW_FIELDS] == list(plan[: len(DRAW_FIELDS)])).all(axis=1)
        is_carried = is_drawn & (lines["place"] > 0)
        if is_carried.any():
            content = table_digest(self.rows.seen)
            self._is_same_table = plan.salt in stamps
            self.is_outdated = not self._is_same_table and plan.salt != content
            if self.is_outdated:
                is_drawn &= ~is_carried
            else:
                self.plan = plan._replace(salt=content)
        of_draw = ["round", "place", "withdrawn", "sheet", *TEST_FIELDS]
        return lines.assign(**lines[of_draw].mul(is_drawn, axis=0))

    def _find_rows(self, returned: Returned, lines: pd.DataFrame) -> pd.DataFrame:
        """The lines that matter, with the row that each was ``found`` to be about, if any."""
        rows, has_key = self.rows, lines["seen"] != ""
        matters = lines["verdict"].notna() | (lines["round"] + lines["sheet"] > 0)
        by_code = match_by_code(rows, lines[has_key & matters])
        by_code = by_code.drop(unclear_matches(rows, lines, by_code))
        by_cells = match_by_cells(rows, lines[~has_key & matters], returned.cells)
        lines = lines.assign(found=by_code.combine_first(by_cells))
        is_bare = ~has_key & (returned.cells.reindex(lines.index) == "").all(axis=1)

        # A row number alone says which row is meant only if the rows have not moved.
        found = lines.dropna(subset=["found", "row"])
        is_in_place = len(found) > 0 and (found["found"] == found["row"]).all()
        is_unmoved = self._is_same_table or is_in_place
        if len(lines) and returned.main_draw is None:
            order = random_order(rows, rows.copy, self.plan.salt, self.weights)
            order = order.difference(self.trusted.index, sort=False)
            listed = lines["found"].fillna(lines["row"]).dropna()
            if len(lines) < len(order) and listed.isin(order[: len(lines)]).all():
                lines["round"], is_unmoved = 1, True  # the first sheet, without its codes
                self.plan = self.plan._replace(budget=len(lines))
        if is_unmoved:
            lines.loc[is_bare & lines["row"].isin(rows.cells.index), "found"] = lines["row"]
        if (is_lost := is_bare & lines["verdict"].notna() & lines["found"].isna()).any():
            raise ValueError(
                f"{returned.name} has {is_lost.sum():,} verdicts with no {quote(CODE)} and no cell "
                "of the table, so nothing shows which rows they are about. Give the sheet with all "
                "its columns, or add the column of ids."
            )
        return lines[matters]

    def _set_aside(self, returned: Returned, lines: pd.DataFrame) -> None:
        found = lines.dropna(subset="found")
        lost = lines[lines["found"].isna() & lines["verdict"].notna()]
        if len(lost) and found.empty:
            raise ValueError(
                "The verdicts match no row of the table. Either they were made from other data, or "
                "a column that the sheet shows was since changed, renamed or removed, or rows that "
                "look equal were moved. Give the table as it was."
            )
        cells = returned.cells.reindex(lost.index)
        codes = [str(Code(*parts)) for parts in lost[list(Code._fields)].to_numpy().tolist()]
        codes = pd.Series(codes, lost.index, object).where(lost["seen"] != "")
        own = pd.DataFrame({ROW: lost["row"].astype("Int64"), VERDICT: lost["verdict"]})
        self.set_aside = pd.concat([own, cells, codes.rename(CODE)], axis=1).drop_duplicates()
        is_unmoved = (found["found"] == found["row"]).mean() > 0.5
        self.edited = edited_rows(self.rows, lost["row"], cells, found["found"], is_unmoved)

    def _with_trusted(self) -> pd.Series:
        given = self.sheet["verdict"].dropna()
        given = given[given != CANNOT_TELL]
        both = given.index.intersection(self.trusted.index)
        if len(clash := both[given[both] != self.trusted[both]]):
            raise ValueError(
                f"Row {clash[0]} has one verdict in {self.name}, and another in the trusted "
                "column. Correct one of them."
            )
        return given.combine_first(self.trusted).sort_index().astype(object)
