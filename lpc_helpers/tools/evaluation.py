"""How often each column of cheap answers is wrong, from verdicts on a random sample."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..assess import Audit
from ..assess.audit import draw_weights
from ..checks import Draw, Rows, Verdicts, read_sheets
from ..checks.codes import Code
from ..features.spelling import quote, quote_all
from ..migrations import table_stamps
from ..noise.sampling import looks_random, traits_of_guesses
from ..tables import Table
from .aiming import DISAGREEMENTS, PAIRS, read_aim
from .checking import SHEET_FILES, CheckingTool, read_trusted, with_new_classes
from .classes import doubtful_classes
from .columns import assign_roles, open_table, shown_columns, with_role
from .design import Design, categories, read_design
from .examples import tumours
from .grading import asks_for_levels, measure
from .guesses import giveaways, read_guesses, read_scored_guesses, score_choices
from .parameters import is_given

FIRST_BUDGET, MAX_GUESSES = 300, 12


@dataclass(eq=False, repr=False)
class Evaluation(CheckingTool):
    """Measure how often each column of guesses is wrong, by verifying a random sample of rows.

    A guess is any cheap answer for each row, such as an LLM judge's, a rule's or a crowd's. Make
    an ``Evaluation``, fill in the verdicts of its ``to_check``, and make another with that as
    ``checked``. This is ``lpc-run evaluate``. In a notebook it shows its page.

    With ``by``, it also measures each group's true pass rate or mean score, and compares them.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    to_check : DataFrame
        The next sheet, on the index of ``data``. Write each row's true class in ``verdict``.
    summary : dict
        The results as plain data, as in summary.json.

    Examples
    --------
    A filter misses a third of the 300 spam messages, so it is wrong on a tenth of all.

    >>> import pandas as pd
    >>> from lpc_helpers import Evaluation
    >>> truth = pd.Series(["spam"] * 300 + ["ham"] * 700)
    >>> table = pd.DataFrame({"message": range(1000)})
    >>> table["filter"] = ["spam"] * 200 + ["ham"] * 800
    >>> sheet = Evaluation(table, "filter").to_check
    >>> sheet["verdict"] = truth[sheet.index]
    >>> found = Evaluation(table, "filter", checked=sheet)
    >>> error = found.summary["errors"]["filter"]
    >>> error["lower"] < 0.1 < error["upper"]
    True
    """

    NAME, FILES = "evaluate", SHEET_FILES
    NEED_DATA = ("guesses", "by", "scale", "items", "passing", "trusted", "id", "encoding")

    data: Any = ""
    guesses: Any = ()
    _: KW_ONLY
    by: str = ""
    scale: Any = None
    items: Any = ()
    passing: str = ""
    require: str = ""
    checked: Any = None
    budget: int | None = None
    checkers: int = 1
    question: str = ""
    guidelines: str = ""
    new_classes: Any = ()
    no_label: Any = ()
    trusted: str = ""
    aim: str = ""
    new_rows: bool = False
    id: str = ""
    ignore: Any = ()
    encoding: str = ""
    confidence: float = 0.95
    seed: int = 0

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        values = super().check(given)
        stray = [name for name in ("passing", "new_classes") if values[name]]
        if values["scale"] and stray:
            raise ValueError(f"With a scale there are no classes. Leave {stray[0]} out.")
        return values

    def _run(self) -> tuple[dict[str, Any], dict[str, Any]]:
        table, roles, truth = self._open()
        names, scale = with_role(roles, "guesses"), self.scale
        classes: list[str] = []
        notes: list[str] = []
        if scale:
            guesses = read_scored_guesses(table, names, self.no_label, scale)
            choices = score_choices(*scale)
        else:
            guesses, classes, notes = read_guesses(table, names, self.no_label)
            choices = with_new_classes(classes, self.new_classes)
        design = read_design(table, with_role(roles, "by"), self.items, with_role(roles, "id"))
        trusted = read_trusted(table, with_role(roles, "trusted"), choices, self.no_label, scale)
        cells = table.cells.drop(columns=with_role(roles, "trusted"))
        shown = shown_columns(cells, roles)
        # A true share or mean score is about every row, also those that no guess answers.
        has_levels = asks_for_levels(self.parameters)
        rows = Rows(cells, shown, guesses, *with_role(roles, "id"), draws_unlabelled=has_levels)
        draw, aim = self._follow_sheets(rows, design, trusted, classes, choices)

        facts, counts = measure(draw, design, guesses, aim, choices, self.parameters), draw.counts
        data = {"form": table.form, "rows": len(guesses)}
        data |= {key: counts[key] for key in ("verified", "skipped", "to_check")}
        data["classes"] = [] if self.scale else sorted({*classes, *draw.verdicts.classes})
        data["notes"] = [*table.notes, *notes, *design.notes]
        page = self._hand_out(draw, table, shown, choices, truth) | {
            "reading_cautions": list(table.cautions),
            "gap_classes": doubtful_classes(classes),
            "giveaways": giveaways(cells[shown], classes),
            "aim": aim if aim in classes else None,
            "new_guesses": draw.verdicts.new_columns,
        }
        return facts | {"checks": counts, "data": data}, page

    def _follow_sheets(
        self, rows: Rows, design: Design, trusted: pd.Series, classes: list[str], choices: list[str]
    ) -> tuple[Draw, str | None]:
        """The draw, and its aim: a class, ``DISAGREEMENTS`` or ``PAIRS``. A sheet keeps its own."""
        returned = read_sheets(self.checked, rows, choices, self.encoding, self.scale)
        guesses, asked = rows.labels, self.aim
        if design.can_pair and not asked and returned.main_draw is None:
            asked = PAIRS
        aim, aim_number = read_aim(asked, classes, returned, [DISAGREEMENTS, PAIRS])
        weights: pd.Series | float = 1.0
        rows = replace(rows, units=design.units(rows, trusted.index, aim == PAIRS))
        if aim in classes:
            weights = draw_weights(Audit(guesses, aim=aim))
        elif aim == PAIRS and not design.can_pair:
            raise ValueError(f"{returned.name} was drawn with by and items. Give both again.")
        elif aim == DISAGREEMENTS:
            if guesses.shape[1] != 2 or design.by is not None or self.new_rows:
                raise ValueError(f"aim {aim} needs two guesses, and neither by nor new_rows.")
            do_differ = guesses.nunique(axis=1) == 2
            if not do_differ.any():
                raise ValueError("The two guesses never disagree, so they are wrong equally often.")
            rows = replace(rows, labels=guesses.where(do_differ, axis=0), draws_unlabelled=False)
        new_draw = Code(str(self.seed), self.budget or FIRST_BUDGET, aim_number)
        stamps = table_stamps(rows.cells[list(guesses)]) if returned.name else ()
        verdicts = Verdicts(rows, returned, trusted, new_draw, weights, stamps)
        if aim is None and rows.units is None:
            _refuse_tuned_guesses(guesses, verdicts)
        # Scores count by their quarters.
        said = np.ceil(4 * guesses.rank(pct=True)) if self.scale else guesses
        kinds = [design.by, *(cells for _, cells in categories(rows.cells[rows.shown]).items())]
        traits = [traits_of_guesses(said), *(pd.get_dummies(c) for c in kinds if c is not None)]
        return Draw(verdicts, pd.concat(traits, axis=1), self.budget), aim

    def _open(self) -> tuple[Table, dict[str, str], pd.Series | None]:
        """The table, its columns' roles, and for the example each row's true class."""
        names, id_name, truth = self.guesses, self.id, None
        if is_given(self.data):
            wanted = [*names, self.by, *self.items, self.trusted, self.id, *self.ignore]
            table = open_table(self.data, wanted, self.encoding)
        else:
            (table, truth), names, id_name = tumours(), ["hospital", "rule"], "patient"
        if not 1 <= len(names) <= MAX_GUESSES:
            raise ValueError(
                f"Set guesses to between 1 and {MAX_GUESSES} columns to judge, with commas between "
                f"them. The columns of {table.name} are {quote_all(table.cells, 40)}."
            )
        asked = [*(("guesses", name) for name in names), ("trusted", self.trusted), ("id", id_name)]
        return table, assign_roles(table, [*asked, ("by", self.by)], self.ignore), truth

    def _files(self) -> Iterator[tuple[str, bytes]]:
        return self._sheet_files()


def _refuse_tuned_guesses(guesses: pd.DataFrame, verdicts: Verdicts) -> None:
    """A new guess that was corrected from the sheet differs from the old ones on its rows."""
    is_drawn = guesses.index.isin(verdicts.sheet.index[verdicts.sheet["is_answered"]])
    for name in verdicts.new_columns:
        if not looks_random(is_drawn, guesses.ne(guesses[name], axis=0)):
            raise ValueError(
                f"The guess {quote(name)} seems to have been made from the verdicts, so they "
                "cannot judge it. Name it in ignore, or start again without checked."
            )
