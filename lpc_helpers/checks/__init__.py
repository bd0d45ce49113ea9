"""Which rows to verify, the sheet that asks for their verdicts, and reading it back.

Every tool goes the same way. ``Rows`` gives each row a key, ``read_sheets`` opens what came back,
``Verdicts`` finds the row of each verdict, ``Draw`` says which rows form a random sample and which
come next, and ``next_sheet`` lists them.
"""

from .draw import Draw
from .keys import Rows
from .returned import read_sheets
from .sheet import SHEET_NAME, next_sheet, sheet_bytes
from .verdicts import Verdicts

__all__ = ["SHEET_NAME", "Draw", "Rows", "Verdicts", "next_sheet", "read_sheets", "sheet_bytes"]
