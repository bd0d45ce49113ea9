"""How often each column of cheap answers is wrong, from verdicts on a random sample."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

import pandas as pd

from ..assess import Audit
from ..assess.audit import draw_weights
from ..checks import SHEET_NAME, Draw, Rows, Verdicts, read_sheets
from ..checks.codes import Code
from ..features.numbers import take_apart
from ..features.spelling import as_text, quote, quote_all
from ..migrations import table_stamps
from ..noise.sampling import looks_random, traits_of_guesses
from ..tables import Table, class_key, class_names, read_classes
from .aiming import audit_of, read_aim
from .checking import SET_ASIDE, CheckingTool, read_trusted, with_new_classes
from .classes import check_classes, doubtful_classes
from .columns import assign_roles, open_table, shown_columns, with_role
from .examples import tumours
from .grading import grade
from .parameters import is_given

FIRST_BUDGET, MAX_GUESSES = 300, 12
# A column with no more values than this can show that the trusted rows lean toward one.
MOST_KINDS = 20


@dataclass(eq=False, repr=False)
class Evaluation(CheckingTool):
    """Measure how often each column of guesses is wrong, by verifying a random sample of rows.

    A guess is any cheap answer for each row, such as an LLM judge's, a rule's or a crowd's. Make
    an ``Evaluation``, fill in the verdicts of its ``to_check``, and make another with that as
    ``checked``. This is ``lpc-run evaluate``. In a notebook it shows its page.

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

    NAME, FILES = "evaluate", (SHEET_NAME, SET_ASIDE)
    NEED_DATA = ("guesses", "trusted", "id", "encoding")

    data: Any = ""
    guesses: Any = ()
    _: KW_ONLY
    checked: Any = None
    budget: int | None = None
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

    def _run(self) -> tuple[dict[str, Any], dict[str, Any]]:
        table, roles, truth = self._open()
        guesses, classes, notes = _read_guesses(table, with_role(roles, "guesses"), self.no_label)
        choices = with_new_classes(classes, self.new_classes)
        trusted = read_trusted(table, with_role(roles, "trusted"), choices, self.no_label)
        cells = table.cells.drop(columns=with_role(roles, "trusted"))
        shown = shown_columns(cells, roles)
        rows = Rows(cells, shown, guesses, *with_role(roles, "id"))

        returned = read_sheets(self.checked, rows, choices, self.encoding)
        aim, aim_number = read_aim(self.aim, classes, returned)
        weights = draw_weights(Audit(guesses, aim=aim))
        new_draw = Code(str(self.seed), self.budget or FIRST_BUDGET, aim_number)
        stamps = table_stamps(cells[list(guesses)]) if returned.name else ()
        verdicts = Verdicts(rows, returned, trusted, new_draw, weights, stamps)
        draw = Draw(verdicts, _traits(guesses, cells[shown]), self.budget)

        if aim is None:
            _refuse_tuned_guesses(guesses, verdicts)
        results = grade(audit_of(guesses, draw, self.confidence), guesses, draw, aim, self.new_rows)
        counts = draw.counts
        data = {"form": table.form, "rows": len(guesses), "notes": [*table.notes, *notes]}
        data |= {key: counts[key] for key in ("verified", "skipped", "to_check")}
        data["classes"] = sorted({*classes, *verdicts.classes})
        page = self._hand_out(draw, table, shown, choices, truth) | {
            "reading_cautions": list(table.cautions),
            "gap_classes": doubtful_classes(classes),
            "giveaways": _giveaways(cells[shown], classes),
            "aim": aim,
            "new_guesses": verdicts.new_columns,
        }
        return results | {"checks": counts, "data": data}, page

    def _open(self) -> tuple[Table, dict[str, str], pd.Series | None]:
        """The table, its columns' roles, and for the example each row's true class."""
        names, id_name, truth = self.guesses, self.id, None
        if is_given(self.data):
            wanted = [*names, self.trusted, self.id, *self.ignore]
            table = open_table(self.data, wanted, self.encoding)
        else:
            (table, truth), names, id_name = tumours(), ["hospital", "rule"], "patient"
        if not 1 <= len(names) <= MAX_GUESSES:
            raise ValueError(
                f"Set guesses to between 1 and {MAX_GUESSES} columns to judge, with commas between "
                f"them. The columns of {table.name} are {quote_all(table.cells, 40)}."
            )
        asked = [*(("guesses", name) for name in names), ("trusted", self.trusted), ("id", id_name)]
        return table, assign_roles(table, asked, self.ignore), truth

    def _files(self) -> Iterator[tuple[str, bytes]]:
        return self._sheet_files()


def _read_guesses(
    table: Table, names: list[str], no_label: list[str]
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """Each guess's class by row, all the classes, and notes on spellings that were merged."""
    typed = {name: as_text(table.cells[name]) for name in names}
    keys = {name: class_names(cells, no_label)[0] for name, cells in typed.items()}
    for name, own in keys.items():
        if not own:
            raise ValueError(f"The guess {quote(name)} is empty. Leave it out of guesses.")
        check_classes(own, len(table.cells), f"The guess {quote(name)}")
    for name, own in keys.items():
        others = {key: text for other in keys if other != name for key, text in keys[other].items()}
        if min(len(own), len(others)) > 1 and not own.keys() & others.keys():
            raise ValueError(
                f"The guess {quote(name)} shares no class with the others. It has "
                f"{quote_all(own.values(), 4)}, and they have {quote_all(others.values(), 4)}. "
                "Write each class in the same way in every column."
            )
    spelt, notes = class_names(pd.concat(typed.values()), no_label)
    check_classes(spelt, len(table.cells) * len(typed), "The set of guesses")
    guesses = pd.DataFrame({name: read_classes(cells, spelt) for name, cells in typed.items()})
    return guesses, sorted(spelt.values()), notes


def _refuse_tuned_guesses(guesses: pd.DataFrame, verdicts: Verdicts) -> None:
    """A new guess that was corrected from the sheet differs from the old ones on its rows."""
    is_drawn = guesses.index.isin(verdicts.sheet.index[verdicts.sheet["is_answered"]])
    for name in verdicts.new_columns:
        if not looks_random(is_drawn, guesses.ne(guesses[name], axis=0)):
            raise ValueError(
                f"The guess {quote(name)} seems to have been made from the verdicts, so they "
                "cannot judge it. Name it in ignore, or start again without checked."
            )


def _traits(guesses: pd.DataFrame, content: pd.DataFrame) -> pd.DataFrame:
    """What is known of every row: its guesses, whether they differ, and its categories."""
    texts = (as_text(cells) for _, cells in content.items())
    categories = [cells for cells in texts if cells.nunique() <= MOST_KINDS]
    return pd.concat([traits_of_guesses(guesses), *map(pd.get_dummies, categories)], axis=1)


def _giveaways(content: pd.DataFrame, classes: list[str]) -> list[str]:
    """Columns of class names that the sheet would show. Numbers and flags match by chance."""
    words = {class_key(name) for name in classes if not take_apart(name)} - {"yes", "no"}
    found = {name: class_names(as_text(cells.head(200)))[0] for name, cells in content.items()}
    return [name for name, keys in found.items() if len(keys) > 1 and set(keys) <= words]
