"""The check code, which ties a line of a sheet to its row and to its draw.

It stands in a cell, since nothing else survives sorting a sheet and saving it as CSV.
"""

import re
from typing import NamedTuple

from ..features.spelling import fold, quote
from ..migrations import upgrade_check_code

OWN_COLUMNS = ROW, VERDICT, CODE = ["row", "verdict", "check code"]
DRAW_FIELDS = ["salt", "budget", "aim", "size"]
TEST_FIELDS = ["test", "stop", "allowed", "before", "coins"]
NO_TEST = (0,) * len(TEST_FIELDS)
_NUMBER, _DIGEST = r"-(\d{1,7})", r"-([0-9a-f]*)"
CODE_FORM = re.compile(f"v2{_DIGEST}{_NUMBER * 7}{_DIGEST * 3}(?:{_NUMBER * 6})?")


class Code(NamedTuple):
    """The parts of a check code. The defaults describe a line that has none.

    Attributes
    ----------
    salt, budget, aim, size
        They describe the draw: its random numbers, the rows of its first sheet, the class that it
        favours (as a number, which is 0 for none), and the rows that its table had at first.
    withdrawn : int
        The checked rows that have left the table because of their verdicts, in earlier rounds.
    round : int
        The round in which the row was asked for. It is 0 for a row that was not drawn.
    place : int
        For a row that was drawn on a sheet of format 1, its place in that draw. Otherwise 0.
    copy, seen, hidden, labels
        The row's key and digests, as in ``Rows``.
    sheet, test, stop, allowed, before, coins
        Only in a cleanup: the number of the sheet that asked for the row, the three numbers of the
        ``Test``, how many verdicts came before it, and the salt of its random numbers.
    """

    salt: str = ""
    budget: int = 0
    aim: int = 0
    size: int = 0
    withdrawn: int = 0
    round: int = 0
    place: int = 0
    copy: int = 0
    seen: str = ""
    hidden: str = ""
    labels: str = ""
    sheet: int = 0
    test: int = 0
    stop: int = 0
    allowed: int = 0
    before: int = 0
    coins: int = 0

    def __str__(self) -> str:
        return "-".join(map(str, ["v2", *self])).removesuffix("-0" * 6)


def read_code(text: str, file_name: str) -> Code:
    if not text:
        return Code()
    if not (match := CODE_FORM.fullmatch(upgrade_check_code(fold(text)))):
        raise ValueError(
            f"{file_name} has the {CODE} {quote(text)}, which was altered, or was written by a "
            "later version of lpc-helpers. Restore it, or upgrade."
        )
    parts = zip(Code(), match.groups("0"), strict=True)
    return Code._make(int(part) if default == 0 else part for default, part in parts)
